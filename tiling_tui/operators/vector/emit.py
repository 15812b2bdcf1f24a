"""An elementwise tiling as code: its constants, and the tail handling if it needs any."""

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.core.catalogue import t
from tiling_tui.operators.listing import Listing
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.vector.problem import VectorProblem


def code(problem: VectorProblem, tiling: Tiling, language: str) -> str:
    listing = Listing(problem, language)
    title = t("vector.code.vector", total_length=problem.total_length, dtype=problem.dtype, soc=problem.chip.soc)
    listing.comment(title + "\n" + (t("vector.code.exact") if tiling["exact"] else t("vector.code.tailed")))
    sizes = {field: tiling[field] for field in problem.result_fields if field != "exact"}
    listing.constants({**problem.shape, "element_bytes": BYTES[problem.dtype], **sizes})
    listing.ub_budget(tiling)
    listing.template("vector_exact" if tiling["exact"] else "vector_tailed")
    return listing.text()
