"""The CPU time and memory of solving MatMul problems, with the default search and with `extended`.

The 300 problems are generated with a seed: layers of language models at several batch sizes, odd shapes and small
ones, over five chips and four input types. Each is timed once, in this process, from its document to its report.

With a JSON Lines file as the argument, its problems are used instead. Each line holds `soc`, `api` and `calls`, as for
`tiling-tui check`, and may hold the `tiling` that CANN gave, which the extended answer is then compared with.
"""

import json
import random
import resource
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tiling_tui.cann.gettiling.as_problem import problem_document
from tiling_tui.cann.gettiling.calls import make_call
from tiling_tui.cann.gettiling.verdict import judge
from tiling_tui.chips.table import find_chip
from tiling_tui.inputs.problem import read_problem
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.interface import operator_for

Document = dict[str, Any]

PROBLEMS = 300
TOKENS = (1, 4, 16, 64, 128, 512, 2048, 4096, 8192)
WIDTHS = (128, 576, 768, 896, 1024, 1536, 3072, 4096, 5120, 7168, 8192, 11008, 14336, 18944, 28672, 128256)
CHIPS = {"Ascend910B3": 13, "Ascend910B4": 9, "Ascend910B1": 6, "Ascend310B1": 1, "Ascend310P3": 1}


def generated() -> Iterator[Document]:
    rng = random.Random(0)
    for _ in range(PROBLEMS):
        layer = rng.choice(TOKENS), rng.choice(WIDTHS), rng.choice(WIDTHS[:-1])
        odd = tuple(rng.randint(1, 5000) for _ in "MNK")
        small = tuple(8 * rng.randint(1, 64) for _ in "MNK")
        (shape,) = rng.choices((layer, odd, small), (7, 2, 1))
        (soc,) = rng.choices(list(CHIPS), list(CHIPS.values()))
        dtype = rng.choice(("float16", "int8") if "310" in soc else ("float16", "bfloat16", "float32", "int8"))
        options = {"a_dtype": dtype, "b_dtype": dtype, "trans_b": rng.random() < 0.4, "has_bias": rng.random() < 0.33}
        yield {"type": "matmul", "soc": soc, **dict(zip("MNK", shape, strict=True)), **options}


def recorded(path: Path) -> Iterator[Document]:
    for line in path.read_text(encoding="utf-8").splitlines():
        record = json.loads(line)
        chip, calls = find_chip(record["soc"]), [make_call(name, arguments) for name, *arguments in record["calls"]]
        assert chip, record["soc"]
        document = problem_document(judge(chip, record["api"], calls).settings)
        yield document | ({"tiling": record["tiling"]} if "tiling" in record else {})


def time_of_own_tiling(document: Document) -> float | None:
    """None when the document has no tiling, or an illegal one."""
    problem = read_problem(document).problem
    if problem is None or problem.tiling is None:
        return None
    operator = operator_for(problem)
    tiling = operator.complete(problem.tiling)
    is_legal = all(rule.holds(problem.shape | tiling) for rule in operator.rules())
    return estimate.time_us if is_legal and (estimate := operator.estimate(tiling)) else None


def measure(name: str, documents: list[Document], extended: bool, median_ms: int, worst_ms: int) -> list[float]:
    """Prints the rows of one search, and returns its estimated times."""
    times_ms, proved, estimates = [], 0, []
    for document in documents:
        started = time.process_time()
        report = solve(document | {"tiling": None, "extended": extended, "timeout_ms": 0})
        times_ms.append((time.process_time() - started) * 1000)
        proved += report.detail.optimal
        estimates.append(report.detail.best.estimate.time_us)
    print(f"| {name}, proved optimal | {proved} of {len(documents)} | all |")
    print(f"| {name}, median | {statistics.median(times_ms):.0f} ms | {median_ms} ms |")
    print(f"| {name}, worst | {max(times_ms):.0f} ms | {worst_ms} ms |")
    return estimates


def main() -> None:
    documents = list(recorded(Path(sys.argv[1])) if len(sys.argv) > 1 else generated())
    measure("MatMul solve", documents, False, 20, 1000)
    ours = measure("MatMul solve, extended", documents, True, 300, 3000)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 10**6
    print(f"| MatMul solve, peak memory | {peak_mb:.0f} MB | 100 MB |")
    theirs = map(time_of_own_tiling, documents)
    if ratios := [our / their for our, their in zip(ours, theirs, strict=True) if their]:
        no_slower = sum(ratio <= 1 + 1e-6 for ratio in ratios)
        print(f"| MatMul solve, extended, no slower than CANN's tiling | {no_slower} of {len(ratios)} | all |")


if __name__ == "__main__":
    main()
