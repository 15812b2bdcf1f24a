"""An elementwise tiling as code: its constants, and the tail handling if it needs any."""

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.core.catalogue import t
from tiling_tui.operators.common_rules import pads_copies
from tiling_tui.operators.listing import filled, preamble
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.vector.problem import VectorProblem


def code(problem: VectorProblem, tiling: Tiling, language: str) -> str:
    tensors = problem.inputs + problem.outputs
    dtypes, soc = list(dict.fromkeys(tensors)), problem.chip.soc
    title = t("vector.code.vector", total_length=problem.total_length, dtype=dtypes, soc=soc)
    title += "\n" + (t("vector.code.exact") if tiling["exact"] else t("vector.code.tailed"))
    read, written = BYTES[tensors[0]], BYTES[problem.outputs[0]]
    element_bytes = {"element_bytes": read} if read == written else {"x_bytes": read, "y_bytes": written}
    sizes = {field: tiling[field] for field in problem.result_fields if field != "exact"}
    names = [name.upper() for name in element_bytes]
    figures = {
        "exact": tiling["exact"],
        "pads": pads_copies(problem, dtypes),
        "x_bytes": names[0],
        "y_bytes": names[-1],
    }
    heading = preamble(problem, tiling, language, title, problem.shape | element_bytes | sizes)
    return heading + filled(__package__, "tiles", language, soc=soc, **figures)
