"""Tells an error code that was raised from the same digits in a PID, a time, a size, an address or a mention."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tiling_tui.logs.codes import RANGES, codes_by_ret_code
from tiling_tui.logs.line_finder import Interest

# A plog has its PID after "(" and its thread after "]" on every line, so those places are not even searched.
_BEFORE_A_CODE = b" \t\r\n=:[{<>\"'`*,;|" + bytes(range(0x80, 0x100))
_SIX_DIGITS = re.compile(rb"(?<!id=)(?<!size=)\d{6}(?!\d)")
_ANNOUNCEMENTS = ("error code is", "error code:", "errcode=", "runtime result", "retcode", "errorcode", "innercode")

# \w would count a Chinese character as part of the number.
_NUMBER = re.compile(r"[1-9](?<![0-9A-Za-z_./][0-9])[0-9]{3,8}(?![0-9A-Za-z_/%]|[.:-][0-9])")

# The next three read the text before a number, in lower case.
_LINK = r"(?:[\W_]|is|was|with|of|为|是){0,8}$"
_ANNOUNCED = re.compile(rf"(?:err(?:or)?[ _]?code|ret[ _]?code|runtime result|错误码){_LINK}")
_CUED = re.compile(
    r"(?:code|err|errno|error|r(?<![a-z]r)(?:et|c|es)|result|status|return(?:s|ed)?|fail(?:s|ed|ure)?|exception"
    rf"|错误码?|报错|失败|异常|返回值?|报){_LINK}"
)
_ANOTHER_FIELD = re.compile(
    r"(?:\w\s*=|(?:id|size|len|length|count|num|addr|offset|time|step|iter|line|port|hash|seed|rank|process|thread"
    r"|job|number|total|shape|tokens|bytes|allocate|进程号?)\s*[:：#]?|[#\]-])\s*[\[(]?$"
)
_SOMETHING_ELSE = re.compile(r"(?i) ?(?:[kmg]i?b|b|bytes?|bits?|[mun]?s|tokens|elements|samples|rows|steps|times)\b")
_PLOG_PREFIX = re.compile(r"(?<=[A-Z]\()\d+,")
_FAILURE = re.compile(r"(?i)err|fail|exception|abnormal|crash|abort|acl|synchroniz|错|失败|异常|崩")
_MENTION = re.compile(r"# *define |const(?:expr)? |== *\d{6}|!= *\d{6}|case \d{6}:|grep |tiling-tui |PASSED")
_CONTEXT = 160
"""How far from a number the line is read, since one line can hold a whole log."""

_RET_CODE = re.compile(r"(?:retCode|retcode|errorCode) ?[=:] ?(0x[0-9a-fA-F]{1,8})\b")
_INNER_CODES = {"0x715005e": 507035}


class Raised(NamedTuple):
    code: int
    position: int
    implied: bool = False
    """The line gives only the task scheduler's number for it."""


def code_interests(known: Collection[int], flooding: Collection[int]) -> list[Interest]:
    """Once a code floods the log, only the other known ones are looked for."""
    if flooding:
        return [Interest([str(code) for code in known if code not in flooding])]
    in_brackets = [f"({code})" for code in known]
    outside_ranges = [str(code) for code in known if code // 1000 not in RANGES]
    in_range = Interest(list(map(str, RANGES)), _SIX_DIGITS, _BEFORE_A_CODE)
    return [in_range, Interest([*_ANNOUNCEMENTS, *in_brackets, *outside_ranges])]


def raised_codes(line: str, known: Collection[int]) -> Iterator[Raised]:
    for number in _NUMBER.finditer(line):
        if (len(number[0]) == 6 or int(number[0]) in known) and _is_raised(number, known):
            yield Raised(int(number[0]), number.start())
    if "0x" in line:
        if (found := _RET_CODE.search(line)) and (code := codes_by_ret_code().get(int(found[1], 16))):
            yield Raised(code, found.start(), implied=True)
        yield from (Raised(code, line.find(inner), True) for inner, code in _INNER_CODES.items() if inner in line)


def _is_raised(number: re.Match[str], known: Collection[int]) -> bool:
    """The less is known of a number, the more plainly the line must call it a code."""
    line, code, start = number.string, int(number[0]), number.start()
    before, around = line[max(0, start - 32) : start].lower(), line[max(0, start - _CONTEXT) : start + _CONTEXT]
    if _ANNOUNCED.search(before):
        return not _MENTION.search(around)
    if code not in known and code // 1000 not in RANGES:
        return False
    if _SOMETHING_ELSE.match(line, number.end()) or _PLOG_PREFIX.match(line, start):
        return False
    if _CUED.search(before):
        return not _MENTION.search(around)
    if code not in known or _ANOTHER_FIELD.search(before):
        return False
    return line.strip() == number[0] or bool(_FAILURE.search(around) and not _MENTION.search(around))
