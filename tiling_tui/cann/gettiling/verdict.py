"""What GetTiling will return for a list of calls, and everything that there is to say about them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tiling_tui.cann.gettiling.batches import batch_flaws
from tiling_tui.cann.gettiling.calls import Call
from tiling_tui.cann.gettiling.flaws import Flaw
from tiling_tui.cann.gettiling.let_through import call_flaws, setting_flaws
from tiling_tui.cann.gettiling.prediction import Prediction, predict, replay
from tiling_tui.cann.gettiling.result_flaws import tiling_flaws
from tiling_tui.cann.gettiling.tiling_object import TilingObject
from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import SEVERITIES, Finding, Fix, Severity
from tiling_tui.core.rulebook import finding, rule_book
from tiling_tui.core.text import text


class Verdict(NamedTuple):
    code: int | None
    """None where CANN would crash."""
    certain: bool
    setter_returns: tuple[int | None, ...]
    findings: tuple[Finding, ...]
    settings: TilingObject
    tiling: Mapping[str, int]
    """With a code of 0, the result fields that CANN fills in."""
    prediction: Prediction

    @property
    def tiling_is_certain(self) -> bool:
        return self.certain and self.prediction.tiling_is_exact


@dataclass(frozen=True)
class Assessment:
    """A verdict before it is put into findings, which a search for repairs has no need of."""

    tiler: TilingObject
    setter_returns: tuple[int | None, ...]
    prediction: Prediction
    flaws: tuple[Flaw, ...]
    """The gravest first. The cause of a failure leads."""

    @cached_property
    def errors(self) -> list[Flaw]:
        return [flaw for flaw in self.flaws if severity_of(flaw) == "error"]


def judge(chip: Chip, api: str, calls: Sequence[Call], written: Mapping[str, int] | None = None) -> Verdict:
    """`calls` lead up to the GetTiling to judge. `written` holds the result fields that the host sets afterwards."""
    return verdict_of(assess(chip, api, calls, written), lambda flaw: ())


def assess(chip: Chip, api: str, calls: Sequence[Call], written: Mapping[str, int] | None = None) -> Assessment:
    tiler, returns = replay(chip, api, calls)
    prediction = predict(tiler)
    flaws = sorted(_flaws(tiler, prediction, written or {}), key=lambda flaw: SEVERITIES.index(severity_of(flaw)))
    return Assessment(tiler, returns, prediction, tuple(flaws))


def verdict_of(assessment: Assessment, fixes_for: Callable[[Flaw], Iterable[Fix]]) -> Verdict:
    tiler, prediction = assessment.tiler, assessment.prediction
    code, certain = prediction.code, prediction.is_exact
    findings = [_finding(assessment, flaw, tuple(fixes_for(flaw))) for flaw in assessment.flaws]
    if prediction.failure:
        findings[0] = replace(findings[0], facts={**findings[0].facts, "certain": certain})
    tiling = prediction.tiling.result_fields if prediction.tiling else {}
    return Verdict(code, certain, assessment.setter_returns, tuple(findings), tiler, tiling, prediction)


def severity_of(flaw: Flaw) -> Severity:
    return flaw.severity or rule_book()[flaw.cause].severity


def _flaws(tiler: TilingObject, prediction: Prediction, written: Mapping[str, int]) -> Iterator[Flaw]:
    if failure := prediction.failure:
        yield failure._replace(severity="error")
    yield from call_flaws(tiler)
    if tiling := prediction.tiling:
        yield from setting_flaws(tiler, tiling, written.get("used_core_num", tiling.cores))
        yield from tiling_flaws(tiler, tiling, written)
        yield from batch_flaws(tiler, tiling.share)
    if not tiler.chip.traits.gettiling_replayed:
        yield Flaw("chip-rules-unverified", {"soc": tiler.chip.soc}, ())


def _finding(assessment: Assessment, flaw: Flaw, computed: tuple[Fix, ...]) -> Finding:
    """Edits to the calls stand in for whichever fix function the rule names, since some rules are the solver's."""
    tiler, prediction = assessment.tiler, assessment.prediction
    function = next((fix.function for fix in rule_book()[flaw.cause].fixes if fix.function), None)
    made = finding(
        flaw.cause,
        {**flaw.facts, "calls": list(flaw.blamed)},
        variant=flaw.variant,
        evidence=dict.fromkeys(place for index in flaw.blamed if (place := tiler.calls[index].evidence)),
        severity=flaw.severity,
        functions={function: lambda _: computed} if function else {},
    )
    if not function:
        made = replace(made, fixes=computed + made.fixes)
    key = "gettiling.predicted" if prediction.is_exact and prediction.tiling_is_exact else "gettiling.estimated"
    return replace(made, message=text(key, reason=made.message)) if flaw.is_predicted else made
