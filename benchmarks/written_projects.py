"""Whether `check` finds a fault in the projects that `solve --emit project` writes.

Method: each kind of operator below, in each dtype, is solved for a chip of each family and written as a project, which
is then checked over a full sweep. A combination that the chip cannot run is refused, and counted apart.
"""

import time
from collections import Counter
from itertools import product
from typing import Any

from tiling_tui.cann.project.cases import Request
from tiling_tui.jobs.emit import solved_project
from tiling_tui.jobs.project import check_project
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.project import NotWritable

CHIPS = ("Ascend910B3", "Ascend310P3", "Ascend310B1", "Ascend950PR_9579", "Ascend910A")
FLOATS = ("float16", "bfloat16", "float32")
VECTOR = {"type": "vector", "total_length": 1000003}
KINDS: list[tuple[dict[str, Any], tuple[str, ...]]] = [
    (VECTOR | {"ops": ["Muls", "Add"]}, (*FLOATS, "int8", "int64")),
    (VECTOR | {"ops": ["Sigmoid", "Mul", "Mul"], "total_length": "1..100000000"}, FLOATS),
    (VECTOR | {"ops": ["Compare"], "output_dtypes": ["bool"]}, ("float32",)),
    ({"type": "softmax", "rows": 4096, "cols": 1000}, FLOATS),
    ({"type": "rms_norm", "rows": "1..8192", "cols": 4096}, ("bfloat16", "float32")),
    ({"type": "layer_norm", "rows": 8, "cols": 152063}, ("float16",)),
    ({"type": "reduce", "rows": 1001, "cols": 7001, "op": "max"}, ("float16", "float32")),
    ({"type": "pdist", "rows": 1000, "cols": 100, "p": 0}, ("float16",)),
]


def verdict(document: dict[str, Any]) -> str:
    solved = solve(document)
    if solved.status != "ok":
        return "refused"
    try:
        # With no time limit the result is the same on any machine, but pdist's largest shapes would never end.
        request = Request() if document["type"] == "pdist" else Request(timeout_ms=0)
        checked = check_project(solved_project(solved.sure_detail).files, request)
    except NotWritable:
        return "refused"
    if checked.status != "ok":
        print(f"  {checked.status}: {document}: {[found.cause for found in checked.findings]}", flush=True)
    return checked.status


def main() -> None:
    started = time.process_time()
    documents = [kind | {"soc": soc, "dtype": dtype} for kind, dtypes in KINDS for soc, dtype in product(CHIPS, dtypes)]
    verdicts = Counter(map(verdict, documents))
    written = len(documents) - verdicts["refused"]
    print(f"| Written projects with an error under `check` | {verdicts['illegal']} of {written} | 0 |")
    print(f"| Written projects followed to the end of the sweep | {verdicts['ok']} of {written} | |")
    print(f"| Combinations refused; CPU time | {verdicts['refused']}; {time.process_time() - started:.0f} s | |")


if __name__ == "__main__":
    main()
