"""How often the predicted GetTiling is right, and how long it takes.

    python -m benchmarks.gettiling [RECORDS.jsonl ...]

cases/gettiling.csv holds what CANN's host tiling code (asc-devkit 0da921b9, x86-64) returned for a sample of the
recorded calls; `tiling` lists the fields of FIELDS. Failures are oversampled.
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

from tiling_tui.cann.gettiling.calls import Call, field_name, make_call
from tiling_tui.cann.gettiling.repair import review
from tiling_tui.cann.gettiling.verdict import Verdict, judge
from tiling_tui.chips.table import Chip, find_chip

T = TypeVar("T")
FIELDS = (
    "used_core_num", "single_core_m", "single_core_n", "single_core_k", "base_m", "base_n", "base_k", "step_m",
    "step_n", "step_ka", "step_kb", "depth_a1", "depth_b1", "db_l0a", "db_l0b", "db_l0c", "iterate_order",
)  # fmt: skip


class Case(NamedTuple):
    chip: Chip
    api: str
    calls: list[Call]
    refused: list[int]
    """Indexes of the setters that returned -1."""
    code: int | None
    cause: str
    tiling: dict[str, int]


def parse_calls(written: str) -> list[Call]:
    """`set_dim 20;set_shape 64 64 64`"""
    entries = (entry.split() for entry in written.split(";"))
    return [make_call(name, [json.loads(w) if _is_literal(w) else w for w in words]) for name, *words in entries]


def kept_cases() -> Iterator[Case]:
    with (Path(__file__).parent / "cases" / "gettiling.csv").open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table):
            refused, figures = ([int(n) for n in row[column].split()] for column in ("refused", "tiling"))
            code, tiling = (
                None if row["get_tiling"] == "crash" else int(row["get_tiling"]),
                dict(zip(FIELDS, figures, strict=False)),
            )
            yield Case(_chip(row["soc"]), row["api"], parse_calls(row["calls"]), refused, code, row["cause"], tiling)


def recorded_cases(path: Path) -> Iterator[Case]:
    for record in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        tiling = record["tiling"] if record.get("get_tiling") == 0 else {}
        yield Case(
            _chip(record["soc"]),
            record["api"],
            [make_call(name, args) for name, *args in record["calls"]],
            [index for index, code in enumerate(record["setter_returns"]) if code],
            record.get("get_tiling"),
            (record.get("cause") or "").replace("_", "-"),
            {field: tiling[field_name(field, "cpp")] for field in FIELDS if tiling},
        )


def tallies(cases: Sequence[Case], verdicts: Sequence[Verdict]) -> dict[str, list[bool]]:
    pairs = list(zip(cases, verdicts, strict=True))

    filled = [(case.tiling, verdict) for case, verdict in pairs if case.tiling and verdict.tiling]

    def exact(fields: Sequence[str]) -> list[bool]:
        return [all(verdict.tiling[field] == tiling[field] for field in fields) for tiling, verdict in filled]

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
        "cores and share exact": exact(FIELDS[:4]),
        "base block exact": exact(FIELDS[4:7]),
        "whole tiling exact": exact(FIELDS),
        "whole tiling exact when certain": [v.tiling == tiling for tiling, v in filled if v.tiling_is_certain],
    }


def main(paths: Sequence[str]) -> None:
    cases = [case for path in paths for case in recorded_cases(Path(path))] or list(kept_cases())
    judge(*cases[0][:3])
    verdicts, verdict_ms = _timed(judge, cases)
    reviews, repair_ms = _timed(review, [case for case in cases if case.code == -1])
    rows = tallies(cases, verdicts)
    rows["a -1 has a repair"] = [reviewed.repair is not None for reviewed in reviews]
    rows["that repair is certain"] = [reviewed.repair.certain for reviewed in reviews if reviewed.repair]
    targets = {"return value right": "99%", "cause of a -1 right": "97%", "right when certain": "99.9%"}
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
