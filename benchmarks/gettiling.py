"""How often the predicted GetTiling is right, and how long it takes.

    python -m benchmarks.gettiling [RECORDS.jsonl ...]

cases/gettiling.csv holds what CANN's host tiling code (asc-devkit 0da921b9, x86-64) returned for 419 lists of calls.
They are the third of the recorded calls that was set aside while the model was refined. Failures are oversampled.
A record in a file given by path has `soc`, `api`, `calls`, `setter_returns`, `get_tiling`, `cause` and `tiling`.
Times are CPU time in this process, for each case once, after one call that loads the rules.
"""

import csv
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypeVar

from tiling_tui.cann.gettiling.calls import Call, make_call
from tiling_tui.cann.gettiling.repair import review
from tiling_tui.cann.gettiling.verdict import Verdict, judge
from tiling_tui.chips.table import Chip, find_chip

T = TypeVar("T")


class Case(NamedTuple):
    chip: Chip
    api: str
    calls: list[Call]
    refused: list[int]
    """Indexes of the setters that returned -1."""
    code: int | None
    cause: str
    share: list[int]
    block: list[int]


def parse_calls(written: str) -> list[Call]:
    """`set_dim 20;set_shape 64 64 64`"""
    entries = (entry.split() for entry in written.split(";"))
    return [make_call(name, [json.loads(w) if _is_literal(w) else w for w in words]) for name, *words in entries]


def kept_cases() -> Iterator[Case]:
    with (Path(__file__).parent / "cases" / "gettiling.csv").open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table):
            refused, share, block = ([int(n) for n in row[column].split()] for column in ("refused", "share", "block"))
            code = None if row["get_tiling"] == "crash" else int(row["get_tiling"])
            yield Case(
                _chip(row["soc"]), row["api"], parse_calls(row["calls"]), refused, code, row["cause"], share, block
            )


def recorded_cases(path: Path) -> Iterator[Case]:
    for record in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        tiling = record.get("tiling") or {}
        share, block = ([tiling[name + axis] for axis in "MNK" if tiling] for name in ("singleCore", "base"))
        yield Case(
            _chip(record["soc"]),
            record["api"],
            [make_call(name, args) for name, *args in record["calls"]],
            [index for index, code in enumerate(record["setter_returns"]) if code],
            record.get("get_tiling"),
            (record.get("cause") or "").replace("_", "-"),
            share,
            block,
        )


def tallies(cases: Sequence[Case], verdicts: Sequence[Verdict]) -> dict[str, list[bool]]:
    pairs = list(zip(cases, verdicts, strict=True))

    def exact(prefix: str, recorded: Callable[[Case], list[int]]) -> list[bool]:
        known = [(case, verdict) for case, verdict in pairs if recorded(case) and f"{prefix}_m" in verdict.tiling]
        return [[verdict.tiling[f"{prefix}_{axis}"] for axis in "mnk"] == recorded(case) for case, verdict in known]

    return {
        "return value right": [verdict.code == case.code for case, verdict in pairs],
        "cause of a -1 right": [
            verdict.code == -1 and verdict.findings[0].cause == case.cause for case, verdict in pairs if case.code == -1
        ],
        "called certain": [verdict.certain for verdict in verdicts],
        "right when certain": [verdict.code == case.code for case, verdict in pairs if verdict.certain],
        "setter returns right": [
            [index for index, code in enumerate(verdict.setter_returns) if code] == case.refused
            for case, verdict in pairs
        ],
        "core share exact": exact("single_core", lambda case: case.share),
        "base block exact": exact("base", lambda case: case.block),
    }


def main(paths: Sequence[str]) -> None:
    cases = [case for path in paths for case in recorded_cases(Path(path))] or list(kept_cases())
    judge(*cases[0][:3])
    verdicts, verdict_ms = _timed(judge, cases)
    reviews, repair_ms = _timed(review, [case for case in cases if case.code == -1])
    rows = tallies(cases, verdicts)
    rows["a -1 has a repair"] = [reviewed.repair is not None for reviewed in reviews]
    rows["that repair is certain"] = [reviewed.repair.certain for reviewed in reviews if reviewed.repair]
    targets = {"return value right": "96%", "cause of a -1 right": "92%", "right when certain": "99.5%"}
    for name, outcomes in rows.items():
        if outcomes:
            share = f"{sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / len(outcomes):.1%})"
            print(f"| GetTiling: {name} | {share} | {targets.get(name, '')} |")
    print(f"| GetTiling: a verdict, median and worst | {median(verdict_ms):.2f} ms, {max(verdict_ms):.1f} ms | 2 ms |")
    if repair_ms:
        print(f"| GetTiling: with repairs, median and worst | {median(repair_ms):.1f} ms, {max(repair_ms):.0f} ms | |")


def _timed(job: Callable[[Chip, str, list[Call]], T], cases: Sequence[Case]) -> tuple[list[T], list[float]]:
    results, times_ms = [], []
    for case in cases:
        started = time.process_time()
        results.append(job(case.chip, case.api, case.calls))
        times_ms.append((time.process_time() - started) * 1000)
    return results, times_ms


def _is_literal(word: str) -> bool:
    return word in ("true", "false") or word.lstrip("-").isdigit()


def _chip(soc: str) -> Chip:
    if (chip := find_chip(soc)) is None:
        raise SystemExit(f"unknown chip {soc}")
    return chip


if __name__ == "__main__":
    main(sys.argv[1:])
