"""What the rules say a log can hold, arranged for the scan."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from tiling_tui.core.rulebook import RuleBook
from tiling_tui.core.rulebook_files import Observation, Rule
from tiling_tui.logs.codes import all_codes
from tiling_tui.logs.line_finder import EVERY_LINE, Interest
from tiling_tui.logs.literals import required_literals


class Match(NamedTuple):
    rule: Rule
    facts: dict[str, Any]
    position: int


class Signatures:
    def __init__(self, book: RuleBook) -> None:
        self.book = book
        self.rules = book.triggered_by("pattern", "code", "bits", "indexes")
        self.codes = {entry.code for entry in all_codes()} | {code for r in self.rules for code in r.trigger.code}
        # A failing job prints the same lines for every core, so each kind is looked up once.
        self.decode = lru_cache(maxsize=256)(self._decode)
        self.rules_at = lru_cache(maxsize=256)(self._rules_at)

    def interests(self) -> Iterator[tuple[int, Interest]]:
        """For each pattern, its rule's place in `rules` and the literals that lead to it."""
        for place, rule in enumerate(self.rules):
            for pattern in rule.trigger.pattern:
                yield place, Interest(required_literals(pattern) or EVERY_LINE)

    def rules_for_code(self, code: int) -> list[Rule]:
        return [rule for rule in self.rules if code in rule.trigger.code]

    def _rules_at(self, places: frozenset[int]) -> tuple[list[Rule], list[Rule]]:
        """The core faults and the other rules at these places. A negative place is not a rule's."""
        rules = [self.rules[place] for place in sorted(places) if place >= 0]
        return [rule for rule in rules if is_core_fault(rule)], [rule for rule in rules if not is_core_fault(rule)]

    def _decode(self, words: tuple[str, ...]) -> tuple[Rule, ...]:
        """The rules for a record's error words, in the order in which the runtime prints their sentences."""
        found = {rule.cause: rule for seen in _single_faults(words) for rule in self.rules if _triggers(rule, seen)}
        return tuple(found.values())


def matching(rules: Iterable[Rule], line: str) -> list[Match]:
    """The rules whose patterns match, from the left of the line to the right."""
    seen, matches = Observation(line=line), []
    for rule in rules:
        if (facts := rule.trigger.match(seen)) is not None:
            starts = (found.start() for pattern in rule.trigger.pattern if (found := pattern.search(line)))
            matches.append(Match(rule, facts, next(starts)))
    return sorted(matches, key=lambda match: match.position)


def is_core_fault(rule: Rule) -> bool:
    return bool(rule.trigger.bits or rule.trigger.indexes)


def _triggers(rule: Rule, seen: Observation) -> bool:
    return is_core_fault(rule) and rule.trigger.match(seen) is not None


def _single_faults(words: tuple[str, ...]) -> Iterator[Observation]:
    """A2, A3 and 310P print masks in hexadecimal. Ascend 950 prints table indexes in decimal."""
    for position, word in enumerate(words):
        if word.lower().startswith("0x"):
            mask = int(word, 16)
            for bit in range(mask.bit_length()):
                if mask >> bit & 1:
                    yield Observation(words=(0,) * position + (1 << bit,))
        elif int(word):
            yield Observation(indexes=(int(word),))
