"""A tiling of a row reduction or of pdist as code: its constants, and how the work falls on cores and tiles."""

from tiling_tui.core.catalogue import t
from tiling_tui.operators.listing import Listing
from tiling_tui.operators.pdist.operator import path_of
from tiling_tui.operators.problems import PdistProblem, ReduceProblem, RowProblem, Tiling
from tiling_tui.operators.rows.kernels import kernel_of
from tiling_tui.terms.arithmetic import ceil_div


def rows_code(problem: RowProblem, tiling: Tiling, language: str) -> str:
    kernel, listing = kernel_of(problem), Listing(language)
    title = t("vector.code.rows", type=problem.type, dtype=problem.dtype, soc=problem.chip.soc, **problem.shape)
    widening = [t("vector.code.widen", dtype=problem.dtype)] if kernel.widens else []
    listing.comment("\n".join([title, _arithmetic(problem), *widening]))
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
    listing.ub_budget(problem, tiling)
    listing.template("rows")
    listing.template(problem.type)
    return listing.text()


def _arithmetic(problem: RowProblem) -> str:
    if isinstance(problem, ReduceProblem):
        return t("vector.code.reduction", op=problem.op)
    assert isinstance(problem, PdistProblem)
    return t(f"vector.code.path.{path_of(problem)}", p=repr(problem.p))
