"""Judges C++ or pyasc host code: what GetTiling returns, the line to blame, and the fields overwritten after it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.cann.gettiling.as_problem import problem_document
from tiling_tui.cann.gettiling.comparison import Comparison, compared
from tiling_tui.cann.gettiling.document import family_notes
from tiling_tui.cann.hostcode import assumptions
from tiling_tui.cann.hostcode.call_findings import call_findings, listed_calls, trial_findings, with_blame, with_lines
from tiling_tui.cann.hostcode.case import CodeCase, chip_named_in, on_a_likelier_chip, setting_value
from tiling_tui.cann.hostcode.overwrites import (
    Overwritten,
    overwritten,
    partial_findings,
    unjudged_fields,
    with_evidence,
)
from tiling_tui.cann.hostcode.ranges import Axes, axes_in, count_of, described, points_of
from tiling_tui.cann.hostcode.rewriting import changed_writes
from tiling_tui.cann.hostcode.trace import Attempt, FieldWrite, distinct
from tiling_tui.cann.hostcode.writes import depends_on, last_writes
from tiling_tui.chips.table import Chip, default_chip
from tiling_tui.core.control import Control, Progress
from tiling_tui.core.findings import Evidence, Finding, Fix, Repair, Report, by_severity, errors
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.files import HOST_CODE_LIMIT, too_large
from tiling_tui.inputs.operator_folders import UnusableProject
from tiling_tui.interpreter.places import BadSyntax, TooComplex
from tiling_tui.jobs.check_calls import comparison_fields
from tiling_tui.jobs.check_tiling import Checked, check_tiling
from tiling_tui.operators.problems import SCHEDULES
from tiling_tui.solver.judging import judge

if TYPE_CHECKING:
    from tiling_tui.operators.interface import Candidate, Estimate

MAX_ATTEMPTS_REVIEWED = 8


class CheckedCode(NamedTuple):
    needs: tuple[tuple[str, Evidence], ...] = ()
    """The values to ask for, each with the line where it first appears."""
    estimate: "Estimate | None" = None
    """With `best`, for code that decides its whole tiling."""
    best: "Candidate | None" = None
    comparison: Comparison | None = None
    """For code that leaves CANN's tiling as it is."""


def check_code(
    source: Source, *, chip: Chip | None = None, values: Mapping[str, Any] | None = None, control: Control | None = None
) -> Report[CheckedCode]:
    """The status is `unknown` when the code leaves the answer open."""
    control = control or Control()
    control.report(Progress("checking"))
    if len(source.text) > HOST_CODE_LIMIT:
        return _unusable(too_large(source.name, HOST_CODE_LIMIT))
    named = None if chip else chip_named_in(source)
    try:
        axes = axes_in(values or {})
    except UnusableProject as refused:
        return _unusable(refused.finding)
    settings = {name: axes[name][0] if name in axes else setting_value(v) for name, v in (values or {}).items()}
    case = CodeCase(source, chip or named or default_chip(), settings, control)
    if refusal := _refusal(case):
        return _unusable(refusal)
    notes = family_notes(case.chip)
    if not (chip or named) and (likelier := on_a_likelier_chip(case)):
        error = with_blame(case.errors[0], next(one for one in case.decision.judged if errors(one.findings)))
        case, facts = likelier, {"soc": likelier.chip.soc, "reason": error.message}
        notes.append(
            finding("code-assumption", facts, variant="other-chip", severity="warning", evidence=error.evidence)
        )
    elif not chip:
        notes.append(finding("code-assumption", {"soc": case.chip.soc}, variant="named-chip" if named else "chip"))
    report = _over_ranges(case, axes) if count_of(axes) > 1 else _report(case)
    return replace(report, findings=by_severity((*report.findings, *notes)))


def _over_ranges(first: CodeCase, axes: Axes) -> Report[CheckedCode]:
    """The report for the first values that fail, or are left open. With none, it is for the last."""
    points, cases = points_of(axes, first.trace.steps), []
    for case in replace(first, points=points, parsed_before=first.parsed).at_points:
        case.control.raise_if_cancelled()
        cases += [case] if not _refusal(case) else []
    tried = [{name: case.settings[name] for name in axes} for case in cases]
    failing = [point for point, case in zip(tried, cases, strict=True) if case.errors or _has_bad_writes(case)]
    undecided = (case for case in cases if not case.decision.is_decided)
    shown = cases[tried.index(failing[0])] if failing else next(undecided, cases[-1])
    report = _report(replace(shown, followed_points=cases))
    facts = {
        "tried": len(tried),
        "total": count_of(axes),
        "count": len(failing),
        "failing": described(tried, failing),
        "shown": [f"{name} = {shown.settings[name]}" for name in axes],
    }
    variant = ("fails" if failing else "passes") + ("-sampled" if len(tried) < count_of(axes) else "")
    notes = [finding("range-tried", facts, variant=None if variant == "passes" else variant)] * (
        report.status != "unknown"
    )
    fields = {
        **report.fields,
        "certain": report.fields["certain"] and (bool(failing) or all(c.decision.is_certain for c in cases)),
        "range": {"tried": len(tried), "shown": tried[cases.index(shown)], "failing": failing},
    }
    return replace(report, findings=(*report.findings, *notes), fields=fields)


def _has_bad_writes(case: CodeCase) -> bool:
    tilings = (overwritten(one) for one in case.decision.judged if one.is_decided and one.attempt.writes)
    return any(not _is_legal(tiling) for tiling in tilings if tiling)


def _is_legal(tiling: Overwritten) -> bool:
    if tiling.is_whole:
        return judge(replace(tiling.problem, tiling=tiling.known)).is_legal
    return not errors(list(partial_findings(tiling)))


def _unusable(reason: Finding) -> Report[CheckedCode]:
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
    return assumptions.nothing_to_judge(trace, case.source)


def _report(case: CodeCase) -> Report[CheckedCode]:
    decision = case.decision
    refusals = list(assumptions.pyasc_refusals(case))
    findings = [*refusals, *assumptions.open_questions(case), *trial_findings(case)]
    about_calls, repair = _about_calls(case)
    overwrites = _about_overwrites(case)
    # The model applies some of the solver's rules too, but it knows no line to blame for a write.
    about_calls = [found for found in about_calls if all(found.cause != other.cause for other in overwrites.findings)]
    findings += [*about_calls, *overwrites.findings, *assumptions.assumptions(case)]
    findings = list(map(assumptions.with_schedule_hint, findings))
    status = "illegal" if errors(findings) else "ok" if decision.is_decided else "unknown"
    main = decision.main
    fields = {
        "soc": case.chip.soc,
        "get_tiling": decision.code,
        "certain": decision.is_certain and not refusals,
        "unknown": assumptions.unknown_names(decision),
        "api": main.attempt.api,
        "calls": listed_calls(main),
        "setter_returns": list(main.verdict.setter_returns if main.verdict else ()),
        **overwrites.fields,
    }
    needs = tuple((origin.name, origin.place.evidence()) for origin in decision.needs)
    whole = overwrites.detail
    detail = CheckedCode(needs, whole.estimate, whole.best) if whole else CheckedCode(needs)
    if decision.is_decided and main.verdict and not main.attempt.writes and (comparison := compared(main.verdict)):
        fields |= comparison_fields(comparison)
        detail = detail._replace(comparison=comparison)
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


def _about_overwrites(case: CodeCase) -> Report[Checked]:
    succeeded = [i for i, one in enumerate(case.decision.judged) if one.is_decided and not one.fails]
    positions = [i for i in succeeded if case.trace.attempts[i].writes]
    if not positions or case.decision.main.fails:
        return Report("ok")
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


def check_overwrites(case: CodeCase, position: int) -> Report[Checked]:
    """For the attempt at this position, whose GetTiling succeeds."""
    judged = case.decision.judged[position]
    if (tiling := overwritten(judged)) is None or judged.verdict is None:
        writes = last_writes(judged.attempt)
        return Report("ok", (_partly_judged(writes, "unmodelled"),) if writes else ())
    report: Report[Checked] = Report("error")
    if tiling.is_whole:
        given = tiling.known | {"schedule": SCHEDULES[tiling.known["schedule"]]}
        report = check_tiling(problem_document(judged.verdict.settings) | {"tiling": given}, control=case.control)
        findings = [with_evidence(found, tiling.evidence) for found in report.findings]
        report = replace(report, findings=tuple(findings), fields={"tiling": given, **report.fields})
    if report.status == "error":  # Not whole, or with types that the solver refuses, which the model reports.
        report = Report("ok", (*partial_findings(tiling), *_unjudged(tiling, judged.attempt)))
    findings = [
        replace(found, fixes=tuple(_in_code(case, position, tiling, found, fix) for fix in found.fixes))
        for found in report.findings
    ]
    return replace(report, findings=tuple(findings))


def _unjudged(tiling: Overwritten, attempt: Attempt) -> Iterator[Finding]:
    sure = {field: write for field, write in tiling.writes.items() if field in tiling.known}
    unsure = {field: write for field, write in tiling.writes.items() if field not in sure}
    if origins := distinct(origin for write in unsure.values() for origin in depends_on(write, attempt)):
        yield _partly_judged(unsure, "open", unknown=[origin.name for origin in origins])
    if others := unjudged_fields(tiling._replace(writes=sure)):
        yield _partly_judged(sure, None, others=others)


def _partly_judged(writes: Mapping[str, FieldWrite], variant: str | None, **facts: list[str]) -> Finding:
    evidence = dict.fromkeys(write.place.evidence() for write in writes.values())
    return finding("overwrites-partly-judged", {"written": list(writes), **facts}, variant=variant, evidence=evidence)


def _in_code(case: CodeCase, position: int, tiling: Overwritten, found: Finding, fix: Fix) -> Fix:
    def is_mended(after: CodeCase) -> bool:
        if (mended := overwritten(after.decision.judged[position])) is None:
            return False
        if any(map(_has_bad_writes, after.at_points)):
            return False
        if mended.is_whole:
            return _is_legal(mended)
        return all(
            (other.cause, other.evidence[:1]) != (found.cause, found.evidence[:1]) for other in partial_findings(mended)
        )

    if fix.patch is None:
        return fix
    values = fix.patch["tiling"] if fix.patch.keys() == {"tiling"} else {}
    return with_lines(case, fix, changed_writes(tiling.writes, values, case.trace.language), is_mended)
