"""The CPU time of solving a range of shapes, and how close its buckets are at sizes that the search did not choose.

Each range is solved once, in this process. Then 40 sizes, drawn with a seed and evenly by ratio, are solved alone.
"""

import random
import time
from typing import Any

from tiling_tui.jobs.solve import solve
from tiling_tui.operators.bucket_code import in_numbers
from tiling_tui.operators.interface import operator_for
from tiling_tui.solver.ranges.schemes import Scheme

SIZES_DRAWN = 40
RANGES: dict[str, tuple[dict[str, Any], str]] = {
    "MatMul, M = 1..8192": ({"type": "matmul", "M": "1..8192", "N": 4096, "K": 4096, "c_dtype": "float16"}, "5 s"),
    "vector, 1..10^8": ({"type": "vector", "total_length": "1..100000000", "ops": ["Add"]}, ""),
    "rms_norm, rows = 1..8192": ({"type": "rms_norm", "rows": "1..8192", "cols": 4096, "dtype": "bfloat16"}, ""),
}


def measure(name: str, document: dict[str, Any], target: str) -> None:
    started = time.process_time()
    solved = solve(document).sure_detail
    seconds = time.process_time() - started
    problem, ranged, rng = solved.reading.problem, solved.ranged, random.Random(1)
    assert problem and ranged
    ratios = []
    for size in (int(ranged.buckets[-1].last ** rng.random()) for _ in range(SIZES_DRAWN)):
        bucket = next(bucket for bucket in ranged.buckets if size <= bucket.last)
        values = Scheme(problem, in_numbers(bucket).tiling).at(problem.at(size).shape)
        ours = operator_for(problem.at(size)).estimate({field: values[field] for field in problem.result_fields})
        best = solve(document | {ranged.field: size}).sure_detail.best
        assert ours and best
        ratios.append(ours.time_us / best.estimate.time_us)
    print(f"| Range, {name} | {seconds:.1f} s, {len(ranged.buckets)} buckets | {target} |")
    print(f"| Range, {name}, worst of {SIZES_DRAWN} other sizes | {max(ratios):.3f} x its best | 1.1 x |")


def main() -> None:
    for name, (document, target) in RANGES.items():
        measure(name, document | {"soc": "Ascend910B3", "timeout_ms": 0}, target)


if __name__ == "__main__":
    main()
