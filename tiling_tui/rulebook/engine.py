"""Makes findings from rules."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from tiling_tui.base.findings import Evidence, Finding, Fix, Severity
from tiling_tui.base.text import Template
from tiling_tui.rulebook.book import rule_book
from tiling_tui.rulebook.rule import Observation, Rule, Trigger

FixFunctions = Mapping[str, Callable[[Finding], Iterable[Fix]]]
"""The fix functions that a job can offer, by the names that rules use."""

_COMMAND_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")


def finding(
    cause: str,
    facts: Mapping[str, Any] | None = None,
    *,
    variant: str | None = None,
    evidence: Iterable[Evidence] = (),
    severity: Severity | None = None,
    functions: FixFunctions | None = None,
) -> Finding:
    rule, facts = rule_book()[cause], dict(facts or {})
    made = Finding(
        cause=cause,
        severity=severity or rule.severity,
        message=Template(rule.variants.get(variant or "", rule.message), facts),
        facts=facts,
        evidence=tuple(evidence),
        tiling_related=rule.tiling_related,
    )
    return with_fixes(made, functions or {})


def with_fixes(made: Finding, functions: FixFunctions) -> Finding:
    """The finding with its rule's fixes in order. A function that this job does not offer is left out."""
    rule = rule_book()[made.cause]
    variants = variants_of(made)
    fixes: list[Fix] = []
    for fix in rule.fixes:
        if fix.variants and set(variants).isdisjoint(fix.variants):
            continue
        if fix.title:
            commands = tuple(_fill_command(command, made.facts) for command in fix.commands)
            fixes.append(Fix(Template(fix.title, made.facts), commands=commands))
        elif fix.function and fix.function in functions:
            fixes.extend(functions[fix.function](made))
    return replace(made, fixes=tuple(fixes))


def variants_of(made: Finding) -> list[str]:
    """The variants of its rule that have the finding's wording. Empty for the rule's plain message."""
    wording = made.message.languages if isinstance(made.message, Template) else None
    return [name for name, languages in rule_book()[made.cause].variants.items() if languages == wording]


def matches(seen: Observation) -> Iterator[tuple[Rule, dict[str, Any]]]:
    """The rules that this triggers, highest priority first, each with the facts that it captured."""
    name = seen.status or seen.constraint
    only_a_name = seen._replace(status=None, constraint=None) == Observation()
    for rule in rule_book().naming(name) if name and only_a_name else rule_book().triggered_by(*Trigger._fields):
        if (captured := rule.trigger.match(seen)) is not None:
            yield rule, captured


def cause_of_constraint(name: str) -> str:
    return _cause(Observation(constraint=name))


def cause_of_status(status: str) -> str:
    return _cause(Observation(status=status))


def broken_rule_findings() -> list[Finding]:
    return [
        finding(
            "rule-file-broken",
            {"file": broken.file, "line": broken.line, "key": broken.key, "detail": broken.detail},
            variant=broken.reason,
        )
        for broken in rule_book().broken
    ]


def _cause(seen: Observation) -> str:
    for rule, _ in matches(seen):
        return rule.cause
    raise LookupError(f"no rule is triggered by {seen}")


def _fill_command(command: str, facts: Mapping[str, Any]) -> str:
    """Facts may come from a log, so they are quoted for the shell. One that is not known shows as NAME."""
    return _COMMAND_PLACEHOLDER.sub(
        lambda name: shlex.quote(str(facts[name[1]])) if facts.get(name[1]) is not None else name[1].upper(), command
    )
