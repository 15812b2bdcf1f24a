"""What the rules say a log can hold, arranged for the scan."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from tiling_tui.core.rulebook import RuleBook, by_priority
from tiling_tui.core.rulebook_files import Observation, Rule, facts_of
from tiling_tui.logs.codes import all_codes
from tiling_tui.logs.line_finder import EVERY_LINE, Interest
from tiling_tui.logs.literals import required_literals

_LONGEST_LITERAL = 24
"""More is no rarer, and only makes the search's automaton larger."""

Candidates = list[tuple[Rule, list[str]]]
"""Rules, each with those of its patterns whose literal a line holds."""


class Match(NamedTuple):
    rule: Rule
    facts: dict[str, Any]
    position: int
    order: int
    """Of its rule among the candidates, which are by priority."""


class Signatures:
    """A rule is read in full, and a pattern compiled, only when something in the log calls for it."""

    def __init__(self, book: RuleBook) -> None:
        self.book = book
        self._triggers = book.triggers("pattern", "code", "bits", "indexes")
        self.patterns = [(name, pattern) for name, trigger in self._triggers.items() for pattern in trigger.pattern]
        """With the name of each one's rule."""
        self.codes = {entry.code for entry in all_codes()} | {c for each in self._triggers.values() for c in each.code}
        # A failing job prints the same lines for every core, so each kind is looked up once.
        self.decode = lru_cache(maxsize=256)(self._decode)
        self.candidates = lru_cache(maxsize=256)(self._candidates)

    def interests(self) -> Iterator[tuple[int, Interest]]:
        """For each pattern, its place in `patterns` and the literals that lead to it."""
        for place, (_, pattern) in enumerate(self.patterns):
            yield place, Interest({literal[:_LONGEST_LITERAL] for literal in required_literals(pattern)} or EVERY_LINE)

    def rules_for(self, seen: Observation) -> list[Rule]:
        return by_priority(self.book[name] for name, each in self._triggers.items() if each.match(seen) is not None)

    def _candidates(self, places: frozenset[int]) -> tuple[Candidates, Candidates]:
        """The core faults and the other rules at these places. A negative place is not a pattern's."""
        seen = [self.patterns[place] for place in sorted(places) if place >= 0]
        rules = by_priority(self.book[name] for name in dict(seen))
        found = [(rule, [pattern for name, pattern in seen if name == rule.name]) for rule in rules]
        return [one for one in found if is_core_fault(one[0])], [one for one in found if not is_core_fault(one[0])]

    def _decode(self, words: tuple[str, ...]) -> tuple[Rule, ...]:
        """The rules for a record's error words, in the order in which the runtime prints their sentences."""
        return tuple({rule.name: rule for seen in _single_faults(words) for rule in self.rules_for(seen)}.values())


def matching(candidates: Candidates, line: str) -> list[Match]:
    """The rules whose patterns match, from the left of the line to the right."""
    tried = enumerate((rule, rule.trigger.search(patterns, line)) for rule, patterns in candidates)
    matches = [Match(rule, facts_of(found), found.start(), order) for order, (rule, found) in tried if found]
    return sorted(matches, key=lambda match: match.position)


def is_core_fault(rule: Rule) -> bool:
    return bool(rule.trigger.bits or rule.trigger.indexes)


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
