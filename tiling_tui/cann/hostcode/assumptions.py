"""Findings about what the reader could not know, and about what it had to assume."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tiling_tui.cann.gettiling.pyasc_limits import lacking, pyasc_faults, without_platform
from tiling_tui.cann.hostcode.case import CodeCase
from tiling_tui.cann.hostcode.judging import Decision
from tiling_tui.cann.hostcode.trace import Trace, distinct
from tiling_tui.core.findings import Evidence, Finding, Fix, Severity
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.interpreter.places import Place

MAX_LINES_SHOWN = 8

_GET_TILING_CALL = re.compile(r"[.>](?:GetTiling|get_tiling)\(")


def unknown_names(decision: Decision) -> list[str]:
    """The values to ask for, and then the lines that would have to be understood."""
    lines = (f"{gap.place.file.name}:{gap.place.line}" for gap in decision.gaps)
    return list(dict.fromkeys([*(origin.name for origin in decision.needs), *lines]))


def open_questions(case: CodeCase) -> Iterator[Finding]:
    decision = case.decision
    if decision.needs:
        yield _values_needed(case)
    for gap in decision.gaps[:MAX_LINES_SHOWN]:
        yield finding(
            "code-not-understood", {"line": gap.place.line}, variant=gap.reason, evidence=[gap.place.evidence()]
        )
    if case.trace.is_cut_short and not decision.is_decided:
        yield finding("code-too-complex", {"file": case.source.name}, variant="partly", severity="warning")


def nothing_to_judge(trace: Trace, source: Source) -> Finding:
    """Why a trace has no attempt."""
    facts = {"file": source.name}
    if trace.gaps:
        return finding("no-get-tiling", facts, variant="unreadable", evidence=_lines(gap.place for gap in trace.gaps))
    if mention := _GET_TILING_CALL.search(source.text):
        evidence = [source.evidence(source.text.count("\n", 0, mention.start()) + 1)]
        return finding(
            "no-get-tiling", facts, variant="unreached", evidence=[*evidence, *_lines(trace.assumed_undefined)]
        )
    return finding("no-get-tiling", facts)


def _values_needed(case: CodeCase) -> Finding:
    """Its command keeps the chip and the values given so far."""
    needs, file = case.decision.needs, case.source.name
    names = [origin.name for origin in needs]
    given = {name: value for name, value in case.settings.items() if name in case.trace.used_settings}
    words = ["tiling-tui", "check", file if os.path.isfile(file) else "-", "--soc", case.chip.soc]
    for name, value in (given | dict.fromkeys(names, "VALUE")).items():
        words += ["--set", f"{name}={value}"]
    found = finding("values-needed", {"unknown": names}, evidence=_lines(origin.place for origin in needs))
    return replace(found, fixes=tuple(fix._replace(commands=(shlex.join(words),)) for fix in found.fixes))


def with_schedule_hint(found: Finding) -> Finding:
    """More shares than cores is right for a kernel that loops over them, and kernel code is not read."""
    if found.cause != "shares-outnumber-cores":
        return found
    return replace(found, fixes=(*found.fixes, Fix(text("check.fix.round_robin"))))


def assumptions(case: CodeCase) -> Iterator[Finding]:
    decision, trace, settings = case.decision, case.trace, case.settings
    if unused := [name for name in settings if name not in trace.used_settings]:
        yield finding("value-not-used", {"names": unused})
    if decision.main.fails and not case.points and (used := [name for name in settings if name in trace.used_settings]):
        yield finding("code-assumption", {"names": used}, variant="values")
    attempt = decision.main.attempt
    if not attempt.has_platform and attempt.made_at and trace.language == "cpp":
        severity: Severity | None = "note" if attempt.chip == case.chip else None
        yield finding("tiling-object-without-platform", evidence=[attempt.made_at.evidence()], severity=severity)
    if trace.lacks_get_tiling:
        yield finding("code-assumption", variant="no-get-tiling", evidence=[attempt.call.place.evidence()])
    if attempt.made_at is None and decision.is_decided:
        yield finding(
            "code-assumption", {"api": attempt.api}, variant="object", evidence=[attempt.call.place.evidence()]
        )
    if macros := trace.assumed_undefined:
        yield finding("code-assumption", {"names": [m.text for m in macros]}, variant="macros", evidence=_lines(macros))
    if defaults := distinct(trace.assumed_defaults):
        facts, places = {"names": [origin.name for origin in defaults]}, (origin.place for origin in defaults)
        yield finding("code-assumption", facts, variant="defaults", evidence=_lines(places))


def pyasc_refusals(case: CodeCase) -> Iterator[Finding]:
    """The lines at which the real pyasc would raise before it came to GetTiling."""
    yield from (replace(lacking(use.name), evidence=(use.place.evidence(),)) for use in case.trace.lacked)
    for judged in case.decision.judged if case.trace.language == "pyasc" else ():
        attempt = judged.attempt
        if not attempt.has_platform and attempt.made_at:
            yield replace(without_platform(attempt.api), evidence=(attempt.made_at.evidence(),))
        for step, call in zip(judged.steps, judged.calls, strict=True):
            given = [(operand.keyword, operand.is_enum or bool(operand.origins)) for operand in step.operands]
            yield from (replace(f, evidence=(step.place.evidence(),)) for f in pyasc_faults(step.name, given, call))


def _lines(places: Iterable[Place]) -> list[Evidence]:
    first_on_each = {(place.file.name, place.line): place for place in reversed(list(places))}
    return [first_on_each[line].evidence() for line in sorted(first_on_each)[:MAX_LINES_SHOWN]]
