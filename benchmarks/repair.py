"""How long a failed solve takes to give its conflicts and verified repairs.

Method: CPU time of one whole `solve` call in this process (reading, the search that proves `unsat`, conflicts, repairs,
and solving again for each), over the problems that fail. The first one also pays for loading Z3. There are two sets:
the everyday mistakes in cases/failures.jsonl, and seeded problems with up to six faults at once. A path argument adds
a JSON Lines file of your own, with one problem, or one `{"problem": ...}`, on each line.
"""

import json
import statistics
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from benchmarks.broken_problems import Document, broken_problems
from tiling_tui.jobs.solve import solve

EVERYDAY_CASES = Path(__file__).parent / "cases" / "failures.jsonl"
SEED = 1
SEEDED_PROBLEMS = 60


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        print_rows(path.name, read_cases(path), "1 s", "3 s")
    print_rows("everyday mistakes", read_cases(EVERYDAY_CASES), "1 s", "3 s")
    print_rows("several faults at once", islice(broken_problems(SEED), SEEDED_PROBLEMS), "", "")


def read_cases(path: Path) -> Iterator[Document]:
    for line in path.read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        yield case.get("problem", case)


def print_rows(name: str, documents: Iterable[Document], median_target: str, worst_target: str) -> None:
    seconds, repaired = [], 0
    for document in documents:
        started = time.process_time()
        report = solve(document)
        if report.status != "ok":
            seconds.append(time.process_time() - started)
            repaired += report.repair is not None
    what = f"Conflict and repair, {name}"
    print(f"| {what}: median of {len(seconds)} | {statistics.median(seconds):.2f} s | {median_target} |")
    print(f"| {what}: worst | {max(seconds):.2f} s | {worst_target} |")
    print(f"| {what}: with a verified repair | {repaired} of {len(seconds)} | |")


if __name__ == "__main__":
    main()
