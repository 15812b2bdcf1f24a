"""Finds many literals in one pass over some bytes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

Hit = tuple[int, int, int]
"""An index, a start and an end. Hits come in the order of their ends."""


class Literal(NamedTuple):
    text: bytes
    only_after: bytes = b""
    """The bytes that may stand before it; any, when empty."""


class Searcher(NamedTuple):
    search: Callable[[bytes], list[Hit]]
    places: Sequence[int]
    """For each index that a hit can have, the place of its literal."""


def searcher(literals: Sequence[Literal]) -> Searcher:
    try:
        from ahocorasick_rs import BytesAhoCorasick, Implementation
    except ImportError:  # It has no wheel for the newest Pythons.
        return Searcher(partial(_one_by_one, literals), range(len(literals)))
    spelt = [(place, spelling) for place, literal in enumerate(literals) for spelling in _spellings(literal)]
    automaton = BytesAhoCorasick([spelling for _, spelling in spelt], implementation=Implementation.DFA)
    return Searcher(partial(automaton.find_matches_as_indexes, overlapping=True), [place for place, _ in spelt])


def _spellings(literal: Literal) -> Iterator[bytes]:
    if literal.only_after:
        yield from (bytes([before]) + literal.text for before in literal.only_after)
    else:
        yield literal.text


def _one_by_one(literals: Sequence[Literal], data: bytes) -> list[Hit]:
    """The same hits as the automaton's, about ten times slower."""
    hits = []
    for place, (text, only_after) in enumerate(literals):
        start = data.find(text)
        while start >= 0:
            if not only_after or (start and data[start - 1] in only_after):
                hits.append((place, start, start + len(text)))
            start = data.find(text, start + 1)
    return sorted(hits, key=lambda hit: hit[2])
