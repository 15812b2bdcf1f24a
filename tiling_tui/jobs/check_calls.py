"""Predicts GetTiling from a list of setter calls."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tiling_tui.cann.gettiling.calls import GET_TILING, Call
from tiling_tui.cann.gettiling.comparison import Comparison, compared
from tiling_tui.cann.gettiling.document import CallsReading, read_calls
from tiling_tui.cann.gettiling.prediction import replay
from tiling_tui.cann.gettiling.repair import Review, review
from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import Repair, Report, by_severity, errors, riskiest
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.source import Source
from tiling_tui.jobs.results import estimate_fields


class CheckedCalls(NamedTuple):
    document: Mapping[str, Any]
    chip: Chip
    api: str
    calls: tuple[Call, ...]
    review: Review
    comparison: Comparison | None = None


def check_calls(
    given: Source | Mapping[str, Any], *, chip: Chip | None = None, compare: bool = True
) -> Report[CheckedCalls]:
    """With `compare`, the problem is solved too, to show our tiling beside CANN's."""
    reading = read_calls(given, chip)
    fields = {"id": reading.document[reading.keys["id"]]} if "id" in reading.keys else {}
    if faults := errors(reading.findings):
        return Report(
            "error", by_severity(f for f in reading.findings if f in faults or f.severity == "warning"), fields
        )
    _, returns = replay(reading.chip, reading.api, reading.calls)
    calls = reading.calls[: _deciding_call(reading.calls, returns)]
    reviewed = review(
        reading.chip, reading.api, calls, patch_of=lambda repair: reading.patch(repair.edits), may_use_new_object=True
    )
    verdict = reviewed.verdict
    fields |= {
        "soc": reading.chip.soc,
        "get_tiling": verdict.code,
        "certain": verdict.certain,
        "setter_returns": list(returns),
    }
    comparison = compared(verdict, solves=compare)
    fields |= comparison_fields(comparison) if comparison else {}
    return Report(
        "illegal" if errors(verdict.findings) else "ok",
        by_severity((*verdict.findings, *reading.findings)),
        fields,
        _whole_repair(reading, reviewed),
        CheckedCalls(reading.document, reading.chip, reading.api, reading.calls, reviewed, comparison),
    )


def comparison_fields(comparison: Comparison) -> dict[str, Any]:
    fields: dict[str, Any] = {"predicted_tiling": dict(comparison.tiling), "tiling_certain": comparison.is_certain}
    if comparison.estimate:
        fields["estimate"] = estimate_fields(comparison.estimate)
    if best := comparison.best:
        ours = {field: best.tiling[field] for field in comparison.tiling}
        fields["best"] = ours | {"estimate": estimate_fields(best.estimate)}
    return fields


def _deciding_call(calls: Sequence[Call], returns: Sequence[int | None]) -> int:
    """The first GetTiling that fails, or else the last one, which may be left unwritten."""
    for index, call in enumerate(calls):
        if call.name == GET_TILING.name and (returns[index] != 0 or index == len(calls) - 1):
            return index
    return len(calls)


def _whole_repair(reading: CallsReading, reviewed: Review) -> Repair | None:
    if reviewed.repair is None:
        return None
    first = Repair(reading.patch(reviewed.repair.edits), reviewed.repair.applicability)
    if len(reviewed.verdict.setter_returns) == len(reading.calls):
        return first
    rest = check_calls(apply_patch(reading.document, first.patch), chip=reading.chip, compare=False)
    if rest.status == "ok":
        return first
    return rest.repair and Repair(rest.repair.patch, riskiest((first.applicability, rest.repair.applicability)))
