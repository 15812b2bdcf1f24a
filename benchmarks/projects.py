"""The CPU time and peak memory of `tiling-tui check` on operator projects, whole process.

The operators are ours: one in each layout under `cases/projects/`, and `examples/gelu`, which has a mistake, so that
its sweep includes shrinking, blame and the search for an edit. Each figure is the median of three runs.
"""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

PROJECTS = Path(__file__).parent / "cases" / "projects"
GELU = Path(__file__).parent.parent / "examples" / "gelu"
RUNS = 3

SWEEPS = {
    "gelu, with its fix": [str(GELU)],
    "copy_all": [str(PROJECTS / "copy_all")],
    "row_scale": [str(PROJECTS / "row_scale")],
    "double_it": [str(PROJECTS / "double_it"), "--set", "length=1..2^32"],
    "halve": [str(PROJECTS / "halve"), "--set", "LENGTH=1..2^30"],
}


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float
    result: dict[str, Any]


def cost(*arguments: str) -> Cost:
    runs = []
    for _ in range(RUNS):
        process = subprocess.Popen(
            [sys.executable, "-m", "tiling_tui", "check", "--json", *arguments], stdout=subprocess.PIPE
        )
        assert process.stdout
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
        runs.append(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, result))
    return sorted(runs, key=lambda run: run.cpu_s)[RUNS // 2]


def show(what: str, spent: Cost, target: str = "") -> None:
    result = spent.result
    measured = f"{spent.cpu_s:.2f} s, {spent.peak_mb:.0f} MB; cases: {result['cases_tried']}, {result['status']}"
    print(f"| check a project: {what} | {measured} | {target} |", flush=True)


def main() -> None:
    typical = cost(str(GELU), "--tensor", "x=8,2048:float16", "--tensor", "y=8,2048")
    show("one case", typical, "0.7 s")
    rows = f"{2**21},4096"
    huge = cost(
        str(PROJECTS / "row_scale"), "--tensor", f"x={rows}:float16", "--tensor", "weight=4096", "--tensor", f"y={rows}"
    )
    show("one case of 2^33 elements", huge, "2 s")
    sweeps = {name: cost(*arguments) for name, arguments in SWEEPS.items()}
    for name, spent in sweeps.items():
        show(f"sweep: {name}", spent)
    median = statistics.median(spent.cpu_s for spent in sweeps.values())
    print(f"| check a project: median sweep | {median:.2f} s | 5 s, with 150 cases or more |")
    peak = max(spent.peak_mb for spent in (typical, huge, *sweeps.values()))
    print(f"| check a project: peak memory | {peak:.0f} MB | 200 MB |")


if __name__ == "__main__":
    main()
