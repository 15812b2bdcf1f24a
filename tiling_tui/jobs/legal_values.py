"""Tells which values a field may still be pinned to."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from tiling_tui.core.control import Control
from tiling_tui.core.findings import Report
from tiling_tui.core.source import Source
from tiling_tui.core.text import Text, text
from tiling_tui.inputs.problem import read_problem
from tiling_tui.solver.repair.edits import as_written
from tiling_tui.solver.searching import Budget
from tiling_tui.solver.smt.value_sets import ValueSet, legal_set
from tiling_tui.solver.smt.z3_solver import Z3GaveUp

LIMIT_MS = 5000
MOST_SPELT_OUT = 12
SHORTEST_RUN = 4
MOST_GAPS_NAMED = 5
FIRST_SHOWN = 8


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
    except Z3GaveUp:
        return Report("timeout", detail=LegalValues(text("logic.legal.unknown")))
    if found is None:
        return Report("unsat", detail=LegalValues(text("logic.legal.none")))
    return Report("ok", detail=LegalValues(_summary(field, found), found))


def _summary(field: str, found: ValueSet) -> Text:
    lowest, highest, step, values = found
    run = text("logic.legal.run" if step == 1 else "logic.legal.stepped_run", lowest=lowest, highest=highest, step=step)
    if values is None:
        return text("logic.legal.unchecked", run=run)
    gap_count = (highest - lowest) // step + 1 - len(values)
    if len(values) <= (MOST_SPELT_OUT if gap_count else SHORTEST_RUN - 1):
        return text("logic.legal.listed", values=[as_written(field, value) for value in values])
    if gap_count > MOST_GAPS_NAMED:
        return text("logic.legal.sampled", first=values[:FIRST_SHOWN], highest=highest, count=len(values))
    gaps = [value for value in range(lowest, highest, step) if value not in values]
    return text("logic.legal.except", run=run, gaps=gaps) if gaps else text("logic.legal.listed", values=run)
