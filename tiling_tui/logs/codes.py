"""CANN's error codes.

Runtime codes and retCodes are those of hicann/runtime (rt_error_codes.h, task_scheduler_error.h). The aclnn codes come
from the table in ascend-ai-coding/awesome-ascend-skills.
"""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tiling_tui.base.text import Text, text
from tiling_tui.rulebook.book import rule_book

RANGES = (107, 207, 507, 161, 361, 561)
"""The first three of a code's six digits, which name the component and the kind of failure."""


class Code(NamedTuple):
    code: int
    meaning: Text
    """For a code that is not in the table, what is known about its range."""
    known: bool = False
    symbol: str | None = None
    ret_code: int | None = None
    """The task scheduler's own number, which a log may show instead."""
    same_as: int | None = None
    """The real code, when this one is a misprint that is in circulation."""

    @property
    def causes(self) -> list[str]:
        """The rules that this code triggers."""
        return [rule.cause for rule in rule_book().triggered_by("code") if self.code in rule.trigger.code]


def describe(code: int) -> Code:
    if code in _table():
        return _table()[code]
    return Code(code, text(f"codes.range.{code // 1000}" if code // 1000 in RANGES else "codes.range.none"))


def all_codes() -> tuple[Code, ...]:
    return tuple(_table().values())


@cache
def codes_by_ret_code() -> dict[int, int]:
    return {entry.ret_code: entry.code for entry in all_codes() if entry.ret_code}


@cache
def _table() -> dict[int, Code]:
    with (Path(__file__).parent / "data" / "codes.csv").open(encoding="utf-8", newline="") as table:
        return {int(row["code"]): _code(row) for row in csv.DictReader(table)}


def _code(row: dict[str, str]) -> Code:
    return Code(
        code=int(row["code"]),
        meaning=text(f"codes.meaning.{row['code']}"),
        known=True,
        symbol=row["symbol"] or None,
        ret_code=int(row["ret_code"], 16) if row["ret_code"] else None,
        same_as=int(row["same_as"]) if row["same_as"] else None,
    )
