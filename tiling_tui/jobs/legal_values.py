"""Tells which values a field may still be pinned to."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from tiling_tui.base.control import Control
from tiling_tui.base.findings import Report
from tiling_tui.base.source import Source
from tiling_tui.base.text import Text, text
from tiling_tui.logic.budget import Budget
from tiling_tui.logic.edits import as_written
from tiling_tui.logic.value_sets import ValueSet, legal_set
from tiling_tui.logic.z3_loader import Z3Unavailable
from tiling_tui.logic.z3_solver import Undecided
from tiling_tui.reading.problem import read_problem

LIMIT_MS = 5000
MOST_SPELT_OUT = 12


class LegalValues(NamedTuple):
    summary: Text
    found: ValueSet | None = None


def legal_values(given: Source | Mapping[str, Any], field: str, *, control: Control | None = None) -> Report:
    """The field's own pin, if it has one, is left out. The other pins and all the conditions count."""
    reading = read_problem(given, with_fixes=False)
    if reading.problem is None or field not in reading.problem.result_fields:
        return Report("error", reading.findings, detail=LegalValues(text("logic.legal.unreadable")))
    others = {name: value for name, value in reading.problem.fixed.items() if name != field}
    try:
        found = legal_set(
            replace(reading.problem, fixed=others, tiling=None), field, Budget(control or Control(), LIMIT_MS)
        )
    except (Undecided, Z3Unavailable):
        return Report("timeout", detail=LegalValues(text("logic.legal.unknown")))
    if found is None:
        return Report("unsat", detail=LegalValues(text("logic.legal.none")))
    return Report("ok", detail=LegalValues(_summary(field, found), found))


def _summary(field: str, found: ValueSet) -> Text:
    lowest, highest, step, values = found
    has_no_gaps = values is not None and len(values) == (highest - lowest) // step + 1
    if values is not None and len(values) <= (3 if has_no_gaps else MOST_SPELT_OUT):
        return text("logic.legal.listed", values=[as_written(field, value) for value in values])
    key = ("every" if has_no_gaps else "some") + ("_step" if step > 1 else "")
    return text(f"logic.legal.{key}", lowest=lowest, highest=highest, step=step)
