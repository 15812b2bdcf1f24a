"""Picks out the few lines of a block that hold certain literals, without visiting the others."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from tiling_tui.core.findings import Evidence
from tiling_tui.core.source import EVIDENCE_WIDTH, decode
from tiling_tui.logs.blocks import RECORD_BYTES, LogBlock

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


def searcher(literals: Sequence[Literal], *, for_much: bool) -> Searcher:
    """The automaton that is quickest to run takes longer to build than a short log takes to search."""
    try:
        from ahocorasick_rs import BytesAhoCorasick, Implementation
    except ImportError:  # It has no wheel for the newest Pythons.
        return Searcher(partial(_one_by_one, literals), range(len(literals)))
    spelt = [(place, spelling) for place, literal in enumerate(literals) for spelling in _spellings(literal)]
    kind = Implementation.DFA if for_much else Implementation.NoncontiguousNFA
    automaton = BytesAhoCorasick([spelling for _, spelling in spelt], implementation=kind)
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


REACH = 2048
"""How much of a very long line is read on each side of a literal. It also bounds the work of any pattern."""
EVERY_LINE = (" ", "\r", "\n")

_NOISE = re.compile(r", dump info: pc start(?!.*errorStr)| fixp_error0 info|, fault kernel info ext|\[FUNC:")
_QUOTED_WHOLE = 140
_LEAD = 64
_MOST_DULL = 256

T = TypeVar("T")


class LogLine(NamedTuple):
    file: str
    number: int
    text: str

    def evidence(self, position: int = 0) -> Evidence:
        """The line without its registers and source location. Of a long one, the part from just before `position`."""
        noise = _NOISE.search(self.text, position)
        end = noise.start() if noise else len(self.text)
        start = 0
        if end > _QUOTED_WHOLE and position > _LEAD:
            # A path that is cut in the middle could no longer be masked, so the quote starts at a word.
            start = self.text.find(" ", position - _LEAD, position) + 1 or max(0, position - 3 * _LEAD)
        return Evidence(self.file, self.number, self.text[start : min(end, start + EVIDENCE_WIDTH)].strip())


class LineSpan(NamedTuple):
    """Where a line stands in its block, which leads to its neighbours. Blank ones are passed over."""

    block: LogBlock
    start: int
    end: int

    def below(self, line: LogLine) -> Iterator[LogLine]:
        data = (self.block.data[self.end : self.end + RECORD_BYTES] + self.block.after)[:RECORD_BYTES]
        for distance, row in enumerate(data.split(b"\n")):
            yield from _parts_of(row, line.file, line.number + distance)

    def above(self, line: LogLine) -> Iterator[LogLine]:
        data = (self.block.before + self.block.data[max(0, self.start - RECORD_BYTES) : self.start])[-RECORD_BYTES:]
        for distance, row in enumerate(reversed(data.split(b"\n"))):
            yield from reversed(_parts_of(row, line.file, line.number - distance))


def _parts_of(row: bytes, file: str, number: int) -> list[LogLine]:
    return [LogLine(file, number, _text(part[:REACH])) for part in row.split(b"\r") if part.strip()]


def _text(raw: bytes) -> str:
    return raw.decode() if raw.isascii() else decode(raw)


class Interest(NamedTuple):
    literals: Iterable[str]
    confirm: re.Pattern[bytes] | None = None
    """Must match where the literal starts. It makes a short, common literal cheap to turn down."""
    only_after: bytes = b""
    """The bytes that may stand before the literal, which is cheaper still."""


class DullLines(set[bytes]):
    """Lines that were read and showed nothing. A job in a loop prints them again and again."""

    def remember(self, line: LogLine) -> None:
        if len(self) >= _MOST_DULL:
            self.clear()
        self.add(line.text.encode())


class LineFinder(Generic[T]):
    def __init__(self, interests: Iterable[tuple[T, Interest]], *, for_much: bool = True) -> None:
        literals, askers = [], []
        for owner, interest in interests:
            for spelling in sorted({spelling for text in interest.literals for spelling in _encoded(text)}):
                literals.append(Literal(spelling, interest.only_after))
                askers.append((len(spelling), owner, interest.confirm))
        self._search, places = searcher(literals, for_much=for_much)
        self._askers = [askers[place] for place in places]

    def lines(
        self, block: LogBlock, file: str, dull: Container[bytes] = ()
    ) -> Iterator[tuple[LogLine, set[T], LineSpan]]:
        """Each line that holds a literal, in any letter case, with those who asked for it."""
        data, number, counted_to = block.data, block.first_line, 0
        for start, end, owners in self._spans(data):
            if (raw := data[start:end]) in dull:
                continue
            number += data.count(b"\n", counted_to, start)
            counted_to = start
            yield LogLine(file, number, _text(raw)), owners, LineSpan(block, start, end)

    def _spans(self, data: bytes) -> Iterator[tuple[int, int, set[T]]]:
        start = end = covered = 0
        owners: set[T] = set()
        for index, _, literal_end in self._search(data.lower()):
            length, owner, confirm = self._askers[index]
            position = literal_end - length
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
    start = data.rfind(b"\n", low, position) + 1 or (low and data.find(b" ", low, low + REACH // 4) + 1) or low
    start = data.rfind(b"\r", start, position) + 1 or start
    end = data.find(b"\n", position, high)
    inner_end = data.find(b"\r", position, high if end < 0 else end)
    if inner_end >= 0 or end >= 0:
        end = inner_end if inner_end >= 0 else end
        return start, end, end + 1
    # Cutting at a space keeps numbers whole. What lies near the cut is read again with the next span.
    return start, data.rfind(b" ", high - REACH // 4, high) + 1 or high, position + REACH // 2


def _encoded(literal: str) -> set[bytes]:
    encodings = ("utf-8",) if literal.isascii() else ("utf-8", "gb18030")
    return {literal.encode(encoding, errors="replace").lower() for encoding in encodings}
