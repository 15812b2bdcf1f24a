"""CANN's error codes, and how one that was raised is told from the same digits in a PID, a time or an address.

Runtime codes and retCodes are those of hicann/runtime (rt_error_codes.h, task_scheduler_error.h). The aclnn codes are
those of hicann/opbase, and the record codes those of both repositories' error_code.json.
"""

import csv
import re
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tiling_tui.core.rulebook import rule_book
from tiling_tui.core.text import Text, text
from tiling_tui.logs.line_finder import Interest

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
    only_wraps: bool = False
    """It passes on the failure of an inner call, whose own code decides."""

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
    return {int(row["code"]): _code(row) for row in _rows("codes.csv")}


def _code(row: dict[str, str]) -> Code:
    return Code(
        code=int(row["code"]),
        meaning=text(f"codes.meaning.{row['code']}"),
        known=True,
        symbol=row["symbol"] or None,
        ret_code=int(row["ret_code"], 16) if row["ret_code"] else None,
        same_as=int(row["same_as"]) if row["same_as"] else None,
        only_wraps=bool(row["only_wraps"]),
    )


class RecordCode(NamedTuple):
    """The first word of one of CANN's error records, such as EZ9999."""

    name: str
    meaning: Text
    causes: tuple[str, ...] = ()


def describe_record(written: str) -> RecordCode | None:
    """A code that is not in the table gets what its second character tells: the component."""
    name = written.strip().upper()
    if known := next((record for record in all_record_codes() if record.name == name), None):
        return known
    if not re.fullmatch(r"[EW][0-9A-Z][0-9]{4}", name):
        return None
    component = text(f"codes.component.{name[1] if name[1] in '1234EHIJKLPZ' else 'other'}")
    return RecordCode(name, text(f"codes.record.{'inner' if name[2] == '9' else 'unlisted'}", component=component))


@cache
def all_record_codes() -> tuple[RecordCode, ...]:
    return tuple(
        RecordCode(name, text(f"codes.record.{row['meaning']}"), tuple(row["causes"].split()))
        for row in _rows("record_codes.csv")
        for name in row["codes"].split()
    )


def _rows(file: str) -> list[dict[str, str]]:
    with (Path(__file__).parent / "data" / file).open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


# A plog has its PID after "(" and its thread after "]" on every line, so those places are not even searched.
_BEFORE_A_CODE = b" \t\r\n=:[{<>\"'`*,;|" + bytes(range(0x80, 0x100))
_COUNTED = "tokens|elements|samples|rows|steps|times|cycles|files|lines"
_SIX_DIGITS = re.compile(
    rb"(?<=[%b])(?<!id=)(?<!size=)\d{6}(?!\d| (?:%b)\b)" % (re.escape(_BEFORE_A_CODE), _COUNTED.encode())
)
_ROUND_CODES = (100000, 500000, 500001, 500002)
"""ACL's own. Sizes and counts have these values all the time, so they count only right after a cue."""
_ROUND_CODE_CUES = ("ret ", "ret=", "ret = ", "ret is ", "ret: ", "failed: ", "result = ", "error: ", "code ")
_ANNOUNCEMENTS = (
    "error code is",
    "error code:",
    "errcode=",
    "runtime result",
    "retcode",
    "errorcode",
    "innercode",
    "acl_error_rt_",
    "aclnn_err_",
)

# \w would count a Chinese character as part of the number.
_NUMBER = re.compile(r"[1-9](?<![0-9A-Za-z_./][0-9])[0-9]{3,8}(?![0-9A-Za-z_/%]|[.:-][0-9])")

# These read the text before a number, in lower case.
_LINK = r"(?:[\W_]|is|was|with|of|为|是){0,8}$"
_ANNOUNCED = re.compile(rf"(?:err(?:or)?[ _]?code|ret[ _]?code|runtime result|错误代?码){_LINK}")
_CUED = re.compile(
    r"(?:code|err|errno|error|ret|r(?<![a-z]r)(?:c|es)|result|status|return(?:s|ed)?|fail(?:s|ed|ure)?|exception"
    rf"|sync|assert|错误|报错|失败|异常|返回[值码]?|报){_LINK}"
)
_WEAKLY_CUED = re.compile(r"(?:[-=]>|→|\bgot|\bhit|就|出现|遇到) *$")
_ANOTHER_FIELD = re.compile(
    r"(?:\w\s*=|(?:id|size|len|length|count|num|addr|offset|index|time|step|iter|line|port|hash|seed|rank|process(?:ed)?"
    r"|thread|job|number|total|shape|tokens|bytes|allocate|进程号?)\s*[:：#]?|[#\]-])\s*[\[(]?$"
)
_QUOTING = re.compile(
    r"# *define |\bconst(?:expr)? |grep |tiling-tui |(?:[=!]=|\bcase|(?:acl_error|aclnn_err)_\w+ *=) *$"
)

# These read the text after it.
_A_QUANTITY = re.compile(rf"(?i) ?(?:[kmg]i?b|b|bytes?|bits?|[mun]?s|{_COUNTED})\b")
_EXPLAINED = re.compile(r"\W{0,3}(?:PASSED|means\b)")

_PLOG_PREFIX = re.compile(r"(?<=[A-Z]\()\d+,")
_FAILURE = re.compile(r"(?i)(?<!no )(?:err|fail)|exception|abnormal|crash|abort|错|失败|异常|崩")
_A_CALL = re.compile(r"(?i)acl|synchroniz")
_ROUTINE = re.compile(r"\b(?:INFO|DEBUG)\b")
_CONTEXT = 160
"""How far from a number the line is read, since one line can hold a whole log."""

_SYMBOL = re.compile(r"(?:failed|returned|error|ret|code)(?:\W|is|with){1,6}(ACL(?:_ERROR|NN_ERR)_[A-Z_]+)")
_RET_CODE = re.compile(r"(?:retCode|retcode|errorCode) ?[=:] ?(0x[0-9a-fA-F]{1,8})\b")
_INNER_CODES = {"0x715005e": 507035}


class Raised(NamedTuple):
    code: int
    position: int
    implied: bool = False
    """The line gives only its symbol, or the task scheduler's number for it."""


def code_interests(known: Collection[int], flooding: Collection[int]) -> list[Interest]:
    """Once a code floods the log, only the other known ones are looked for."""
    wanted = [code for code in known if code not in flooding and code not in _ROUND_CODES]
    in_brackets = [f"({code})" for code in wanted]
    outside_ranges = [str(code) for code in wanted if code // 1000 not in RANGES]
    starts = [str(code) for code in wanted if code // 1000 in RANGES] if flooding else list(map(str, RANGES))
    round_codes = [f"{cue}{code}" for cue in _ROUND_CODE_CUES for code in _ROUND_CODES]
    announcements = () if flooding else (*_ANNOUNCEMENTS, *round_codes)
    # Whole codes are rare enough by themselves, and each would be spelt out after every byte.
    digits = Interest(starts, _SIX_DIGITS, b"" if flooding else _BEFORE_A_CODE)
    return [digits, Interest([*announcements, *in_brackets, *outside_ranges])]


def raised_codes(line: str, known: Collection[int]) -> Iterator[Raised]:
    for number in _NUMBER.finditer(line):
        if (len(number[0]) == 6 or int(number[0]) in known) and _is_raised(number, known):
            yield Raised(int(number[0]), number.start())
    if "0x" in line:
        if (found := _RET_CODE.search(line)) and (code := codes_by_ret_code().get(int(found[1], 16))):
            yield Raised(code, found.start(), implied=True)
        yield from (Raised(code, line.find(inner), True) for inner, code in _INNER_CODES.items() if inner in line)
    if "ACL" in line and (found := _SYMBOL.search(line)):
        yield from (Raised(entry.code, found.start(1), True) for entry in all_codes() if entry.symbol == found[1])


def _is_raised(number: re.Match[str], known: Collection[int]) -> bool:
    """The less is known of a number, the more plainly the line must call it a code."""
    line, code, (start, end) = number.string, int(number[0]), number.span()
    around, lead = line[max(0, start - _CONTEXT) : end + _CONTEXT], line[max(0, start - _CONTEXT) : start].lower()
    before = lead[-32:]
    if _QUOTING.search(lead) or _EXPLAINED.match(line, end):
        return False
    if _ANNOUNCED.search(before):
        return True
    if code not in known and code // 1000 not in RANGES:
        return False
    if _A_QUANTITY.match(line, end) or _PLOG_PREFIX.match(line, start):
        return False
    if code in _ROUND_CODES:
        return before.endswith(_ROUND_CODE_CUES) and bool(_A_CALL.search(around) or "[ERROR]" in line)
    if _CUED.search(before):
        return True
    if code not in known or _ANOTHER_FIELD.search(before):
        return False
    if line.strip() == number[0] or _FAILURE.search(around):
        return True
    return bool(_WEAKLY_CUED.search(before) or _A_CALL.search(around)) and not _ROUTINE.search(around)
