"""Checks a condition or a buffer size, and corrects the usual slips."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from tiling_tui.problem.expressions import Expression, ExpressionError
from tiling_tui.problem.problems import SCHEDULES
from tiling_tui.reading.faults import Fault, Member, offer_removal, offer_value
from tiling_tui.reading.scalars import Refused
from tiling_tui.reading.spelling import closest
from tiling_tui.reading.values import shown

Parse = Callable[[str, Collection[str]], Expression]

_MAX_CORRECTIONS = 8


def read_expression(document: Mapping[str, Any], member: Member, parse: Parse, names: Collection[str]) -> Expression:
    """Raises Refused."""
    written = member.raw if isinstance(member.raw, str) else shown(member.raw)
    try:
        return parse(written.strip(), names)
    except ExpressionError as error:
        facts: dict[str, Any] = {"field": member.label, "value": shown(member.raw), "part": error.part[:60]}
        if error.reason == "unknown-name":
            facts["known"] = list(names)
        corrected = _corrected(written, parse, names)
        fixes = [offer_value(document, member, corrected)] if corrected else []
        if isinstance(member.place[-1], int):
            fixes.append(offer_removal(document, member))
        fault = Fault("expression-invalid", facts, error.reason, [member.place], fixes, is_clear=bool(corrected))
        raise Refused(fault) from None


def _corrected(written: str, parse: Parse, names: Collection[str]) -> str | None:
    for _ in range(_MAX_CORRECTIONS):
        try:
            return parse(written, names).text
        except ExpressionError as error:
            if (corrected := _one_correction(written, error, names)) == written:
                break
            written = corrected
    return None


def _one_correction(written: str, error: ExpressionError, names: Collection[str]) -> str:
    if error.reason == "true-division":
        return re.sub(r"(?<!/)/(?!/)", "//", written)
    if error.reason == "unknown-name" and (meant := closest(error.part, names)):
        return re.sub(rf"\b{re.escape(error.part)}\b", meant, written)
    if error.reason == "unsupported" and (plain := _plain_literals(written)) != written:
        return plain
    if error.reason == "syntax":
        written = _plain_literals(written).replace("且", " and ").replace("或", " or ")
        comparisons = re.sub(r"(?<![<>=!])=(?![=<>])", "==", written).replace("=>", ">=").replace("=<", "<=")
        return re.sub(r"\b(AND|OR|NOT)\b", lambda word: word[0].lower(), re.sub(r"!(?!=)", "not ", comparisons))
    return written


def _plain_literals(written: str) -> str:
    """`16,384`, `64KB` and `'static'` as the integers that they stand for."""
    for number, schedule in enumerate(SCHEDULES):
        written = re.sub(f"['\"]{schedule}['\"]", str(number), written)
    written = re.sub(r"\b\d{1,3}(?:,\d{3})+\b", lambda grouped: grouped[0].replace(",", ""), written)
    return re.sub(r"(?i)\b(\d{1,9}) ?Ki?B?\b", lambda size: str(int(size[1]) * 1024), written)
