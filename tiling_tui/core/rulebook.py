"""The rules in force, a team's own laid over the built-in ones, and the findings that they make."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol

from tiling_tui.core.files import config_folder
from tiling_tui.core.findings import Evidence, Finding, Fix, Severity
from tiling_tui.core.rulebook_files import (
    BrokenRule,
    FixRule,
    Observation,
    Rule,
    RuleEntry,
    Trigger,
    built_in_folder,
    entries_of,
    rule_files,
)
from tiling_tui.core.text import Template

# Books come and go with the team's folders, but the built-in rules stay.
_parse, _trigger_of = cache(RuleEntry.parse), cache(RuleEntry.trigger)


@cache
def _built_in_entries() -> dict[str, RuleEntry]:
    paths = rule_files(built_in_folder())
    return {entry.name: entry for path in paths for entry in entries_of(path, is_built_in=True)}


class RuleBook:
    def __init__(self, team_folders: Sequence[Path] = ()) -> None:
        self.broken: list[BrokenRule] = []
        self._parsed: dict[str, Rule] = {}
        for folder in team_folders:
            self._add_team_folder(folder)

    @cached_property
    def _entries(self) -> dict[str, RuleEntry]:
        """Read when first needed, since a clean solve has no finding."""
        return dict(_built_in_entries())

    def causes(self) -> list[str]:
        return [name for name in self._entries if "/" not in name]

    def get(self, cause: str) -> Rule | None:
        return self[cause] if cause in self._entries else None

    def __getitem__(self, name: str) -> Rule:
        if name not in self._parsed:
            entry = self._entries[name]
            self._parsed[name] = _parse(entry, self._entries.get(entry.cause))
        return self._parsed[name]

    def all(self) -> list[Rule]:
        """One for each cause."""
        return [self[cause] for cause in self.causes()]

    def signatures(self, cause: str = "") -> list[Rule]:
        """Those of one cause, or all."""
        return [self[name] for name, entry in self._entries.items() if "/" in name and cause in ("", entry.cause)]

    def triggers(self, *kinds: str) -> dict[str, Trigger]:
        """By the rule's name, the triggers that have any of these kinds, such as `pattern` or `code`."""
        keys = [f"\nwhen.{kind} = " for kind in kinds]
        triggers = {
            name: self._parsed[name].trigger if name in self._parsed else _trigger_of(entry)
            for name, entry in self._entries.items()
            if name in self._parsed or any(key in entry.text for key in keys)
        }
        return {name: trigger for name, trigger in triggers.items() if any(getattr(trigger, kind) for kind in kinds)}

    def triggered_by(self, *kinds: str) -> list[Rule]:
        return by_priority(self[name] for name in self.triggers(*kinds))

    def naming(self, name: str) -> list[Rule]:
        """The rules that quote this status or constraint name, found without parsing the others."""
        entries = self._entries.items()
        return by_priority(self[c] for c, entry in entries if f'"{name}"' in entry.text or f"'{name}'" in entry.text)

    def fix_functions(self) -> set[str]:
        """The product's fix functions are those that its own rules use."""
        return {
            name for entry in _built_in_entries().values() for name in re.findall(r'function = "(\w+)"', entry.text)
        }

    def _add_team_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self.broken.append(BrokenRule(str(folder), 0, "folder"))
        for path in rule_files(folder):
            try:
                for entry in entries_of(path):
                    self._add_team_rule(entry)
            except BrokenRule as broken:
                self.broken.append(broken)

    def _add_team_rule(self, entry: RuleEntry) -> None:
        try:
            rule = entry.parse(self._entries.get(entry.cause), check_patterns=True)
            for fix in rule.fixes:
                if fix.function and fix.function not in (known := self.fix_functions()):
                    raise entry.broken("value", "function", " | ".join(sorted(known)))
        except BrokenRule as broken:
            self.broken.append(broken)
        else:
            self._entries[rule.name], self._parsed[rule.name] = entry, rule


_named_folders: list[Path] = []


def use_rule_folders(folders: Iterable[Path]) -> None:
    _named_folders[:] = folders
    rule_book.cache_clear()


def named_rule_folders() -> tuple[Path, ...]:
    return tuple(_named_folders)


@cache
def rule_book() -> RuleBook:
    configured = config_folder() / "rules"
    return RuleBook([configured, *_named_folders] if configured.is_dir() else _named_folders)


def by_priority(rules: Iterable[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: -rule.priority)


FixFunctions = Mapping[str, Callable[[Finding], Iterable[Fix]]]
"""The fix functions that a job can offer, by the names that rules use."""


class ChipTraits(Protocol):
    """What a fix may depend on."""

    @property
    def compiler_arch(self) -> str | None: ...

    def has_call(self, name: str) -> bool: ...


_COMMAND_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")


def finding(
    name: str,
    facts: Mapping[str, Any] | None = None,
    *,
    variant: str | None = None,
    evidence: Iterable[Evidence] = (),
    severity: Severity | None = None,
    functions: FixFunctions | None = None,
    traits: ChipTraits | None = None,
) -> Finding:
    """`name` is a cause, or `cause/name` for one of its signatures."""
    rule, facts = rule_book()[name], dict(facts or {})
    made = Finding(
        cause=rule.cause,
        severity=severity or rule.severity,
        message=Template(rule.variants.get(variant or "", rule.message), facts),
        facts=facts,
        evidence=tuple(evidence),
        tiling_related=rule.tiling_related,
    )
    return with_fixes(made, functions or {}, rule, traits)


def with_fixes(
    made: Finding, functions: FixFunctions, rule: Rule | None = None, traits: ChipTraits | None = None
) -> Finding:
    """The finding with its rule's fixes in order. A function that this job does not offer is left out."""
    rule = rule or rule_book()[made.cause]
    variants = variants_of(made, rule)
    figures = {"npu_arch": traits and traits.compiler_arch, **made.facts}
    fixes: list[Fix] = []
    for fix in rule.fixes:
        if (fix.variants and set(variants).isdisjoint(fix.variants)) or not _suits(fix, traits):
            continue
        if fix.title:
            commands = tuple(_fill_command(command, figures) for command in fix.commands)
            fixes.append(Fix(Template(fix.title, made.facts), commands=commands))
        elif fix.function and fix.function in functions:
            fixes.extend(functions[fix.function](made))
    return replace(made, fixes=tuple(fixes))


def _suits(fix: FixRule, traits: ChipTraits | None) -> bool:
    if traits is None:
        return not fix.without
    return (not fix.needs or traits.has_call(fix.needs)) and not (fix.without and traits.has_call(fix.without))


def variants_of(made: Finding, rule: Rule | None = None) -> list[str]:
    """The variants of its rule that have the finding's wording. Empty for the rule's plain message."""
    wording = made.message.languages if isinstance(made.message, Template) else None
    variants = (rule or rule_book()[made.cause]).variants
    return [name for name, languages in variants.items() if languages == wording]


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
