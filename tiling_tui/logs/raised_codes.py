"""Tells an error code that was raised from the same digits in a PID, a time, a size, an address or a mention."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tiling_tui.logs.codes import RANGES, codes_by_ret_code
from tiling_tui.logs.line_finder import Interest

# The guards turn down, at little cost, the PID and thread id that a plog or a worker puts on every line.
_SIX_DIGITS = re.compile(rb"(?<![\d.\]])(?<!pid=)(?!(?<=\()\d{6},)\d{6}(?!\d)")
_ANNOUNCEMENTS = ("error code is", "error code:", "errcode=", "runtime result", "retcode", "errorcode", "innercode")

# \w would count a Chinese character as part of the number.
_NUMBER = re.compile(r"[0-9](?<![0-9A-Za-z_./][0-9])[0-9]{0,8}(?![0-9A-Za-z_/%]|[.:-][0-9])")
_LINK = r"(?:[\W_]|is|was|with|of|为|是){0,8}$"
_ANNOUNCED = re.compile(rf"(?i)(?:err(?:or)?[ _]?code|ret[ _]?code|runtime result|错误码){_LINK}")
_CUED = re.compile(
    r"(?i)(?:code|err|errno|error|(?<![a-z])(?:ret|rc|res)|result|status|return(?:s|ed)?|fail(?:s|ed|ure)?|exception"
    rf"|错误|报错|失败|异常|返回值?|报){_LINK}"
)
_ANOTHER_FIELD = re.compile(
    r"(?i)(?:\w\s*=|(?:id|size|len|length|count|num|addr|offset|time|step|iter|line|port|hash|seed|rank|process|thread"
    r"|job|number|total|shape|tokens|bytes|allocate|进程号?)\s*[:：#]?|[#\]-])\s*[\[(]?$"
)
_A_QUANTITY = re.compile(r"(?i)\s*(?:[kmg]i?b|b|bytes?|bits?|[mun]?s|tokens|elements|samples|rows|steps|times)\b|,\w")
_FAILURE = re.compile(r"(?i)err|fail|exception|abnormal|crash|abort|acl|synchroniz|错|失败|异常|崩")
_MENTION = re.compile(r"#\s*define\b|\bconst(?:expr)?\s|[=!]=\s*\d{6}|\bcase\s+\d+:|\bgrep\s|tiling-tui |\bPASSED\b")
_RET_CODE = re.compile(r"(?i)(?:retcode|errorcode)\s*[=:]\s*(0x[0-9a-f]+)\b")
_INNER_CODES = {"0x715005e": 507035}


class Raised(NamedTuple):
    code: int
    position: int
    implied: bool = False
    """The line gives only the task scheduler's number for it."""


def code_interests(known: Collection[int]) -> list[Interest]:
    outside_ranges = [str(code) for code in known if code // 1000 not in RANGES]
    return [Interest(list(map(str, RANGES)), _SIX_DIGITS), Interest([*_ANNOUNCEMENTS, *outside_ranges])]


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
    line, code = number.string, int(number[0])
    before = line[max(0, number.start() - 32) : number.start()]
    if number[0].startswith("0") or _MENTION.search(line):
        return False
    if _ANNOUNCED.search(before):
        return True
    if (code not in known and code // 1000 not in RANGES) or _A_QUANTITY.match(line, number.end()):
        return False
    if _CUED.search(before):
        return True
    if code not in known or len(number[0]) < 6 or _ANOTHER_FIELD.search(before):
        return False
    return bool(_FAILURE.search(line)) or line.strip() == number[0]
