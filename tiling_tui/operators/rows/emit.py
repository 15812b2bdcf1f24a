"""A tiling of rows as code: its constants, and how the work falls on cores and tiles."""

from tiling_tui.core.catalogue import t, word
from tiling_tui.operators.listing import filled, preamble
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.rows.kernel import RowProblem
from tiling_tui.terms.arithmetic import ceil_div


def code(problem: RowProblem, tiling: Tiling, language: str) -> str:
    kernel, chunks, soc = problem.row_kernel(), ceil_div(problem.cols, tiling["tile_cols"]), problem.chip.soc
    title = t("vector.code.rows", type=problem.type, dtype=problem.dtype, soc=soc, **problem.shape)
    widening = [t("vector.code.widen", dtype=problem.dtype)] if kernel.widens else []
    constants = {
        **problem.shape,
        "element_bytes": kernel.element_bytes,
        **{field: tiling[field] for field in problem.result_fields},
        "chunks": chunks,
        "outputs": kernel.outputs(problem.rows),
        "output_run": kernel.run,
    }
    heading = preamble(problem, tiling, language, "\n".join([title, word(kernel.arithmetic()), *widening]), constants)
    figures = {"pairs": kernel.shared_rows, "writes_rows": kernel.writes_rows, "pads": kernel.pads, "soc": soc}
    return heading + filled(__package__, "tiles", language, rereads=len(kernel.passes(chunks > 1)) - 1, **figures)
