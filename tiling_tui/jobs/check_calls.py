"""Predicts GetTiling from a list of setter calls."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tiling_tui.base.chips import Chip
from tiling_tui.base.findings import Repair, Report, by_severity, errors
from tiling_tui.base.source import Source
from tiling_tui.gettiling.calls import Call
from tiling_tui.gettiling.document import read_calls
from tiling_tui.gettiling.repair import Review, review


class CheckedCalls(NamedTuple):
    document: Mapping[str, Any]
    chip: Chip
    api: str
    calls: tuple[Call, ...]
    review: Review


def check_calls(given: Source | Mapping[str, Any], *, chip: Chip | None = None) -> Report:
    reading = read_calls(given, chip)
    fields = {"id": reading.document[reading.keys["id"]]} if "id" in reading.keys else {}
    if faults := errors(reading.findings):
        return Report(
            "error", by_severity(f for f in reading.findings if f in faults or f.severity == "warning"), fields
        )
    reviewed = review(
        reading.chip,
        reading.api,
        reading.calls,
        patch_of=lambda repair: reading.patch(repair.edits),
        may_use_new_object=True,
    )
    verdict, repair = reviewed.verdict, reviewed.repair
    fields |= {
        "soc": reading.chip.soc,
        "get_tiling": verdict.code,
        "certain": verdict.certain,
        "setter_returns": list(verdict.setter_returns),
    }
    return Report(
        "illegal" if errors(verdict.findings) else "ok",
        by_severity((*verdict.findings, *reading.findings)),
        fields,
        Repair(reading.patch(repair.edits), repair.applicability) if repair else None,
        CheckedCalls(reading.document, reading.chip, reading.api, reading.calls, reviewed),
    )
