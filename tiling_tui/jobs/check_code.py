"""Judges C++ or pyasc host code: what GetTiling returns, the line to blame, and the fields overwritten after it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.base.chips import Chip, default_chip
from tiling_tui.base.control import Control, Progress
from tiling_tui.base.findings import Evidence, Finding, Repair, Report, by_severity, errors
from tiling_tui.base.source import Source
from tiling_tui.base.text import text
from tiling_tui.hostcode import doubts
from tiling_tui.hostcode.call_findings import call_findings, listed_calls, trial_findings, with_blame
from tiling_tui.hostcode.case import CodeCase
from tiling_tui.hostcode.places import BadSyntax, TooComplex
from tiling_tui.hostcode.stated import chip_named_in, setting_value
from tiling_tui.reading.files import HOST_CODE_LIMIT, too_large
from tiling_tui.rulebook.engine import finding

if TYPE_CHECKING:
    from tiling_tui.operators.interface import Candidate, Estimate

MAX_ATTEMPTS_REVIEWED = 8


class CheckedCode(NamedTuple):
    needs: tuple[tuple[str, Evidence], ...] = ()
    """The values to ask for, each with the line where it first appears."""
    estimate: "Estimate | None" = None
    """With `best`, for code that decides its whole tiling."""
    best: "Candidate | None" = None


def check_code(
    source: Source, *, chip: Chip | None = None, values: Mapping[str, Any] | None = None, control: Control | None = None
) -> Report:
    """The status is `unknown` when the code leaves the answer open."""
    control = control or Control()
    control.report(Progress("checking"))
    if len(source.text) > HOST_CODE_LIMIT:
        return _unusable(too_large(source.name, HOST_CODE_LIMIT))
    named = None if chip else chip_named_in(source)
    settings = {name: setting_value(value) for name, value in (values or {}).items()}
    case = CodeCase(source, chip or named or default_chip(), settings, control)
    if refusal := _refusal(case):
        return _unusable(refusal)
    report = _report(case)
    notes = (
        [] if chip else [finding("code-assumption", {"soc": case.chip.soc}, variant="named-chip" if named else "chip")]
    )
    return replace(report, findings=by_severity((*report.findings, *notes)))


def _unusable(reason: Finding) -> Report:
    return Report("error", (reason,), {"get_tiling": None, "certain": False, "unknown": []}, detail=CheckedCode())


def _refusal(case: CodeCase) -> Finding | None:
    facts = {"file": case.source.name}
    try:
        trace = case.trace
    except BadSyntax as error:
        evidence = [case.source.evidence(error.line)]
        return finding("code-syntax", {"line": error.line, "problem": error.problem}, evidence=evidence)
    except TooComplex:
        return finding("code-too-complex", facts)
    if trace.attempts:
        return next((judged.invalid for judged in case.decision.judged if judged.invalid), None)
    if trace.is_cut_short:
        return finding("code-too-complex", facts)
    return doubts.nothing_to_judge(trace, case.source)


def _report(case: CodeCase) -> Report:
    decision = case.decision
    findings = [*doubts.open_questions(case), *trial_findings(case)]
    about_calls, repair = _about_calls(case)
    overwrites = _about_overwrites(case)
    # The model applies some of the solver's rules too, but it knows no line to blame for a write.
    about_calls = [found for found in about_calls if all(found.cause != other.cause for other in overwrites.findings)]
    findings += [*about_calls, *overwrites.findings, *doubts.assumptions(case)]
    findings = list(map(doubts.with_schedule_hint, findings))
    status = "illegal" if errors(findings) else "ok" if decision.is_decided else "unknown"
    main = decision.main
    fields = {
        "soc": case.chip.soc,
        "get_tiling": decision.code,
        "certain": decision.is_certain,
        "unknown": doubts.unknown_names(decision),
        "api": main.attempt.api,
        "calls": listed_calls(main),
        "setter_returns": list(main.verdict.setter_returns if main.verdict else ()),
        **overwrites.fields,
    }
    needs = tuple((origin.name, origin.place.evidence()) for origin in decision.needs)
    detail = CheckedCode(needs, getattr(overwrites.detail, "estimate", None), getattr(overwrites.detail, "best", None))
    repair = repair if errors(about_calls) else overwrites.repair
    return Report(status, tuple(_without_repeats(findings)), fields, repair if status == "illegal" else None, detail)


def _about_calls(case: CodeCase) -> tuple[list[Finding], Repair | None]:
    """A repair holds the calls of one object, so there is one only when no other GetTiling is at fault."""
    decision = case.decision
    if decision.main.fails and not decision.is_decided:
        cause = with_blame(decision.main.findings[0], decision.main)
        message = text("check.if_reached", reason=cause.message)
        return [replace(cause, severity="warning", message=message, fixes=())], None
    noted = [i for i, one in enumerate(decision.judged) if one.findings]
    chosen = [i for i in noted if decision.judged[i] is decision.main] if decision.main.fails else noted
    reviews = [call_findings(case, position) for position in chosen[:MAX_ATTEMPTS_REVIEWED]]
    at_fault = [one for one in decision.judged if errors(one.findings)]
    is_alone = len(at_fault) == 1 and at_fault[0] is decision.main
    repair = reviews[0][1] if reviews and is_alone else None
    return [found for findings, _ in reviews for found in findings], repair


def _about_overwrites(case: CodeCase) -> Report:
    succeeded = [i for i, one in enumerate(case.decision.judged) if one.is_decided and not one.fails]
    positions = [i for i in succeeded if case.trace.attempts[i].writes]
    if not positions or case.decision.main.fails:
        return Report("ok")
    from tiling_tui.jobs.check_overwrites import check_overwrites  # It brings in the solver.

    reports = [check_overwrites(case, position) for position in positions[:MAX_ATTEMPTS_REVIEWED]]
    return reports[0] if len(reports) == 1 else Report("ok", tuple(f for report in reports for f in report.findings))


def _without_repeats(findings: Iterable[Finding]) -> Iterator[Finding]:
    """A helper that is called many times would say the same each time."""
    seen = set()
    for found in findings:
        key = (
            found.cause,
            found.evidence[:1],
            found.facts.get("field"),
            getattr(found.message, "languages", {}).get("en"),
        )
        if key not in seen:
            seen.add(key)
            yield found
