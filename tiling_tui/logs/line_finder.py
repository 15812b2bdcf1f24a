"""Picks out the few lines of a block that hold certain literals, without visiting the others."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from tiling_tui.base.findings import Evidence
from tiling_tui.base.source import EVIDENCE_WIDTH, decode
from tiling_tui.logs.blocks import Block

REACH = 2048
"""How much of a very long line is read on each side of a literal. It also bounds the work of any pattern."""
EVERY_LINE = (" ", "\r", "\n")

Hit = tuple[int, int, int]
"""A literal's index, start and end."""
T = TypeVar("T")


class Line(NamedTuple):
    file: str
    number: int
    text: str

    def evidence(self, position: int = 0) -> Evidence:
        """The line, or the part of a long one that begins shortly before `position`."""
        start = max(0, min(position - 60, len(self.text) - EVIDENCE_WIDTH)) if position > EVIDENCE_WIDTH // 3 else 0
        end = start + EVIDENCE_WIDTH
        quoted = ("..." if start else "") + self.text[start:end].strip() + ("..." if self.text[end:].strip() else "")
        return Evidence(self.file, self.number, quoted)


class Interest(NamedTuple):
    literals: Iterable[str]
    confirm: re.Pattern[bytes] | None = None
    """Must match where the literal starts. It makes a short, common literal cheap to turn down."""


class LineFinder(Generic[T]):
    def __init__(self, interests: Iterable[tuple[T, Interest]]) -> None:
        literals: list[bytes] = []
        self._owners: list[tuple[T, re.Pattern[bytes] | None]] = []
        for owner, interest in interests:
            for literal in sorted({spelling for text in interest.literals for spelling in _encoded(text)}):
                literals.append(literal)
                self._owners.append((owner, interest.confirm))
        self._search = _searcher(literals)

    def lines(self, block: Block, file: str) -> Iterator[tuple[Line, set[T]]]:
        """Each line that holds a literal, in any letter case, with those who asked for it."""
        data, number, counted_to = block.data, block.first_line, 0
        for start, end, owners in self._spans(data):
            number += data.count(b"\n", counted_to, start)
            counted_to = start
            raw = data[start:end]
            yield Line(file, number, raw.decode() if raw.isascii() else _lenient_text(raw)), owners

    def _spans(self, data: bytes) -> Iterator[tuple[int, int, set[T]]]:
        start = end = covered = 0
        owners: set[T] = set()
        for index, position, _ in self._search(data.lower()):
            owner, confirm = self._owners[index]
            if confirm and not confirm.match(data, position):
                continue
            if position >= covered:
                if owners:
                    yield start, end, owners
                start, end, covered = _span_around(data, position)
                owners = set()
            owners.add(owner)
        if owners:
            yield start, end, owners


def _span_around(data: bytes, position: int) -> tuple[int, int, int]:
    """The start and end of the line, and the position from which a literal needs a span of its own."""
    low, high = max(0, position - REACH), position + REACH
    start = data.rfind(b"\n", low, position) + 1 or low
    start = data.rfind(b"\r", start, position) + 1 or start
    end = data.find(b"\n", position, high)
    inner_end = data.find(b"\r", position, high if end < 0 else end)
    if inner_end >= 0 or end >= 0:
        end = inner_end if inner_end >= 0 else end
        return start, end, end + 1
    # Cutting at a space keeps numbers whole. What lies near the cut is read again with the next span.
    return start, data.rfind(b" ", high - REACH // 4, high) + 1 or high, position + REACH // 2


def _lenient_text(raw: bytes) -> str:
    """UTF-8 that was cut inside a character must not be taken for GBK."""
    as_utf8 = raw.decode(errors="replace")
    return as_utf8 if "\ufffd" not in as_utf8.strip("\ufffd") else decode(raw)


def _encoded(literal: str) -> set[bytes]:
    return {literal.encode(encoding, errors="replace").lower() for encoding in ("utf-8", "gb18030")}


def _searcher(literals: Sequence[bytes]) -> Callable[[bytes], list[Hit]]:
    try:
        from ahocorasick_rs import BytesAhoCorasick, Implementation
    except ImportError:  # It has no wheel for the newest Pythons.
        return lambda data: search_one_by_one(literals, data)
    automaton = BytesAhoCorasick(literals, implementation=Implementation.DFA)
    return lambda data: automaton.find_matches_as_indexes(data, overlapping=True)


def search_one_by_one(literals: Sequence[bytes], data: bytes) -> list[Hit]:
    """The same hits as the automaton's, about ten times slower."""
    hits = []
    for index, literal in enumerate(literals):
        start = data.find(literal)
        while start >= 0:
            hits.append((index, start, start + len(literal)))
            start = data.find(literal, start + 1)
    return sorted(hits, key=lambda hit: hit[2])
