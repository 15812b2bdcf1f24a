"""A tiling of a row reduction or of pdist as code: its constants, and how the work falls on cores and tiles."""

from tiling_tui.core.catalogue import t, word
from tiling_tui.operators.listing import Listing
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.rows.kernel import RowProblem
from tiling_tui.terms.arithmetic import ceil_div


def code(problem: RowProblem, tiling: Tiling, language: str) -> str:
    kernel, listing = problem.row_kernel(), Listing(problem, language)
    title = t("vector.code.rows", type=problem.type, dtype=problem.dtype, soc=problem.chip.soc, **problem.shape)
    widening = [t("vector.code.widen", dtype=problem.dtype)] if kernel.widens else []
    listing.comment("\n".join([title, word(kernel.arithmetic()), *widening]))
    listing.constants(
        {
            **problem.shape,
            "element_bytes": kernel.element_bytes,
            **{field: tiling[field] for field in problem.result_fields},
            "chunks": ceil_div(problem.cols, tiling["tile_cols"]),
            "outputs": kernel.outputs(problem.rows),
            "output_run": kernel.run,
        }
    )
    listing.ub_budget(tiling)
    listing.template("rows")
    listing.template(kernel.outline)
    return listing.text()
