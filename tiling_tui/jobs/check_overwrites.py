"""Judges the tiling that host code leaves behind when it overwrites fields after GetTiling."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tiling_tui.base.findings import Finding, Fix, Report
from tiling_tui.gettiling.as_problem import problem_document
from tiling_tui.hostcode.call_findings import with_lines
from tiling_tui.hostcode.case import CodeCase
from tiling_tui.hostcode.overwrites import (
    Overwritten,
    overwritten,
    partial_findings,
    unjudged_fields,
    with_evidence,
)
from tiling_tui.hostcode.rewriting import changed_writes
from tiling_tui.hostcode.trace import Attempt, Write, distinct
from tiling_tui.hostcode.writes import depends_on, last_writes
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.logic.judging import judge
from tiling_tui.problem.problems import SCHEDULES
from tiling_tui.rulebook.engine import finding


def check_overwrites(case: CodeCase, position: int) -> Report:
    """For the attempt at this position, whose GetTiling succeeds."""
    judged = case.decision.judged[position]
    if (tiling := overwritten(judged)) is None or judged.verdict is None:
        writes = last_writes(judged.attempt)
        return Report("ok", (_partly_judged(writes, "unmodelled"),) if writes else ())
    report = Report("error")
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


def _partly_judged(writes: Mapping[str, Write], variant: str | None, **facts: list[str]) -> Finding:
    evidence = dict.fromkeys(write.place.evidence() for write in writes.values())
    return finding("overwrites-partly-judged", {"written": list(writes), **facts}, variant=variant, evidence=evidence)


def _in_code(case: CodeCase, position: int, tiling: Overwritten, found: Finding, fix: Fix) -> Fix:
    def is_mended(after: CodeCase) -> bool:
        if (mended := overwritten(after.decision.judged[position])) is None:
            return False
        if mended.is_whole:
            return judge(replace(mended.problem, tiling=mended.known)).is_legal
        return all(
            (other.cause, other.evidence[:1]) != (found.cause, found.evidence[:1]) for other in partial_findings(mended)
        )

    if fix.patch is None:
        return fix
    values = fix.patch["tiling"] if fix.patch.keys() == {"tiling"} else {}
    return with_lines(case, fix, changed_writes(tiling.writes, values, case.trace.language), is_mended)
