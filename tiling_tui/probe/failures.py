"""Turns an outside program's failure into a finding. What it printed is matched against the rules."""

from collections.abc import Mapping
from typing import Any

from tiling_tui.base.findings import Evidence, Finding, Severity
from tiling_tui.base.source import EVIDENCE_WIDTH
from tiling_tui.probe.processes import OUTPUT_LIMIT, Outcome
from tiling_tui.rulebook.book import rule_book
from tiling_tui.rulebook.engine import finding
from tiling_tui.rulebook.rule import Observation

_LINES_MATCHED = 100
_LINES_QUOTED = 3


def recognised_failures(
    name: str, output: str, facts: Mapping[str, Any], severity: Severity | None = None
) -> list[Finding]:
    """One finding for each rule that a line near the start or the end of the output triggers."""
    rules = rule_book().triggered_by("output")
    found: dict[str, Finding] = {}
    for line in _quotable_lines(name, output):
        for rule in rules:
            if rule.cause not in found and (captured := rule.trigger.match(Observation(output=line.text))) is not None:
                found[rule.cause] = finding(rule.cause, {**facts, **captured}, evidence=[line], severity=severity)
    return list(found.values())


def command_failures(command: str, outcome: Outcome, severity: Severity | None = None) -> list[Finding]:
    """For a command that did not give what was asked of it. The list is never empty."""
    facts: dict[str, Any] = {"command": command}
    if outcome.ending == "overran":
        return [timeout_finding(command, outcome.seconds, severity)]
    if known := recognised_failures(command, outcome.output, facts, severity):
        return known
    variant, figures = how_it_ended(outcome)
    evidence = last_lines(command, outcome.output)
    return [finding("command-failed", facts | figures, variant=variant, evidence=evidence, severity=severity)]


def timeout_finding(command: str, seconds: float, severity: Severity | None = None) -> Finding:
    return finding("command-timeout", {"command": command, "seconds": round(seconds, 1)}, severity=severity)


def how_it_ended(outcome: Outcome) -> tuple[str | None, dict[str, Any]]:
    """The variant and figures for a rule about a program that gave no answer."""
    if outcome.ending == "not-started":
        return "not_started", {}
    if outcome.ending == "flooded":
        return "flood", {"output_limit": OUTPUT_LIMIT}
    if outcome.signal_name:
        return "crash", {"signal": outcome.signal_name}
    return None, {"exit_status": outcome.exit_status}


def last_lines(name: str, output: str) -> list[Evidence]:
    return _quotable_lines(name, output)[-_LINES_QUOTED:]


def _quotable_lines(name: str, output: str) -> list[Evidence]:
    """Only both ends of a flood are kept."""
    lines = output.splitlines()
    indexes = range(len(lines))
    ends = [*indexes[:_LINES_MATCHED], *indexes[_LINES_MATCHED:][-_LINES_MATCHED:]]
    return [Evidence(name, index + 1, lines[index].strip()[:EVIDENCE_WIDTH]) for index in ends if lines[index].strip()]
