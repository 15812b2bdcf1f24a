"""The rules in force: the built-in ones, with a team's own laid over them."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from tiling_tui.base.files import config_folder
from tiling_tui.rulebook.loading import BrokenRule, Entry, built_in_folder, entries_of, rule_files
from tiling_tui.rulebook.rule import Rule


class RuleBook:
    def __init__(self, team_folders: Sequence[Path] = ()) -> None:
        self.broken: list[BrokenRule] = []
        self._parsed: dict[str, Rule] = {}
        self._built_in = {
            entry.cause: entry
            for path in rule_files(built_in_folder())
            for entry in entries_of(path, check_format=False)
        }
        self._entries = dict(self._built_in)
        for folder in team_folders:
            self._add_team_folder(folder)

    def causes(self) -> list[str]:
        return list(self._entries)

    def get(self, cause: str) -> Rule | None:
        return self[cause] if cause in self._entries else None

    def __getitem__(self, cause: str) -> Rule:
        if cause not in self._parsed:
            self._parsed[cause] = self._entries[cause].parse()
        return self._parsed[cause]

    def all(self) -> list[Rule]:
        return [self[cause] for cause in self._entries]

    def triggered_by(self, *kinds: str) -> list[Rule]:
        """The rules that have any of these kinds of trigger, such as `pattern` or `code`, highest priority first."""
        key = re.compile(rf"(?:{'|'.join(kinds)})[\"']?[ \t]*=")
        rules = (self[cause] for cause, entry in self._entries.items() if key.search(entry.text))
        return _by_priority(rule for rule in rules if any(getattr(rule.trigger, kind) for kind in kinds))

    def naming(self, name: str) -> list[Rule]:
        """The rules that quote this status or constraint name, found without parsing the others."""
        entries = self._entries.items()
        return _by_priority(self[c] for c, entry in entries if f'"{name}"' in entry.text or f"'{name}'" in entry.text)

    def fix_functions(self) -> set[str]:
        """The product's fix functions are those that its own rules use."""
        return {name for entry in self._built_in.values() for name in re.findall(r'function = "(\w+)"', entry.text)}

    def _add_team_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self.broken.append(BrokenRule(str(folder), 0, "folder"))
        for path in rule_files(folder):
            try:
                for entry in entries_of(path):
                    self._add_team_rule(entry)
            except BrokenRule as broken:
                self.broken.append(broken)

    def _add_team_rule(self, entry: Entry) -> None:
        try:
            rule = entry.parse()
            for fix in rule.fixes:
                if fix.function and fix.function not in (known := self.fix_functions()):
                    raise entry.broken("value", "function", " | ".join(sorted(known)))
        except BrokenRule as broken:
            self.broken.append(broken)
        else:
            self._entries[rule.cause], self._parsed[rule.cause] = entry, rule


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


def _by_priority(rules: Iterable[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: -rule.priority)
