"""Sets of bytes as strided runs, and the exact size of their union without visiting each run."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import lcm, prod
from typing import NamedTuple

Stride = tuple[int, int]
"""A step in bytes, and how many times it is taken."""

MOST_RUNS_VISITED = 200_000


class TooIrregular(Exception):
    """The union has no pattern that could be measured within the limit."""


class Extent(NamedTuple):
    """`length` bytes from `start`, repeated along each stride. The strides are positive, the shortest first."""

    start: int
    length: int
    strides: tuple[Stride, ...] = ()

    @property
    def end(self) -> int:
        return self.start + self.length + sum(step * (count - 1) for step, count in self.strides)

    @property
    def volume(self) -> int:
        """Its size if no two of its runs overlap."""
        return self.length * prod(count for _, count in self.strides)


class Union(NamedTuple):
    size: int
    first_gap: int | None


def extent(start: int, length: int, strides: Iterable[Stride] = ()) -> Extent:
    """The same bytes with the fewest strides. A step may be zero or negative."""
    forward = []
    for step, count in strides:
        if count > 1 and step:
            if step < 0:
                start += step * (count - 1)
            forward.append((abs(step), count))
    kept: list[Stride] = []
    for step, count in sorted(forward):
        if not kept and step <= length:
            length += step * (count - 1)
        elif kept and step % kept[-1][0] == 0 and step <= kept[-1][0] * kept[-1][1]:
            inner, times = kept[-1]
            kept[-1] = inner, times + step // inner * (count - 1)
        else:
            kept.append((step, count))
    return Extent(start, length, tuple(kept))


def joined(extents: Iterable[Extent]) -> list[Extent]:
    """The same bytes, with neighbours of equal strides made one: a loop's tiles and its tail, say."""
    done: list[Extent] = []
    for piece in sorted(extents, key=lambda piece: (piece.strides, piece.start)):
        last = done[-1] if done else None
        if last and last.strides == piece.strides and piece.start <= last.start + last.length:
            done[-1] = Extent(last.start, max(last.length, piece.start + piece.length - last.start), last.strides)
        else:
            done.append(piece)
    simpler = [extent(*piece) if piece.strides else piece for piece in done]
    return done if simpler == done else joined(simpler)


def union(extents: Iterable[Extent], low: int, high: int) -> Union:
    """How many bytes from `low` up to `high` lie in some extent, and the first that does not."""
    return _Measurer().measure(list(extents), low, high)


def union_size(extents: Sequence[Extent]) -> int:
    if not extents:
        return 0
    return union(extents, min(piece.start for piece in extents), max(piece.end for piece in extents)).size


class _Measurer:
    """Where every extent repeats with a common period, one period is measured and the rest multiplied."""

    def __init__(self) -> None:
        self._visited = 0

    def measure(self, extents: list[Extent], low: int, high: int) -> Union:
        extents = joined(piece for piece in extents if piece.start < high and piece.end > low)
        strided = [piece for piece in extents if piece.strides]
        holes = list(_holes([piece for piece in extents if not piece.strides], low, high))
        solid = Union(high - low - sum(end - start for start, end in holes), None)
        return _total([solid, *(part for start, end in holes for part in self._parts(strided, start, end))])

    def _parts(self, strided: list[Extent], low: int, high: int) -> Iterator[Union]:
        self._spend(len(strided))
        near = [(piece, piece.end, _periodic_zone(piece)) for piece in strided if piece.start < high]
        near = [entry for entry in near if entry[1] > low]
        edges = {edge for piece, end, zone in near for edge in (piece.start, end, *zone) if low < edge < high}
        for start, end in pairwise(sorted({low, high, *edges})):
            self._spend(len(near))
            active = [(piece, zone) for piece, piece_end, zone in near if piece.start < end and piece_end > start]
            if not active:
                yield Union(0, start)
                continue
            pieces = [piece for piece, _ in active]
            period = lcm(*(piece.strides[-1][0] for piece in pieces))
            times = (end - start) // period
            if times > 1 and all(zone[0] <= start and end <= zone[1] for _, zone in active):
                one = self._unrolled(pieces, start, start + period)
                yield Union(one.size * times, one.first_gap)
                start += period * times
            if start < end:
                yield self._unrolled(pieces, start, end)

    def _unrolled(self, pieces: list[Extent], low: int, high: int) -> Union:
        """Takes the longest stride apart, as far as it reaches into the window."""
        longest = max(piece.strides[-1][0] for piece in pieces)
        parts = []
        for piece in pieces:
            step, count = piece.strides[-1]
            if step < longest:
                parts.append(piece)
                continue
            inner_end = piece.end - step * (count - 1)
            turns = range(max(0, (low - inner_end) // step + 1), min(count, -((piece.start - high) // step)))
            self._spend(len(turns))
            parts += [Extent(piece.start + turn * step, piece.length, piece.strides[:-1]) for turn in turns]
        return self.measure(parts, low, high)

    def _spend(self, runs: int) -> None:
        self._visited += runs
        if self._visited > MOST_RUNS_VISITED:
            raise TooIrregular


def _periodic_zone(piece: Extent) -> tuple[int, int]:
    """Where it looks as it would if its longest stride went on for ever both ways."""
    step, count = piece.strides[-1]
    return max(piece.start, piece.end - step * count), min(piece.end, piece.start + step * count)


def _holes(runs: list[Extent], low: int, high: int) -> Iterator[tuple[int, int]]:
    for run in runs:
        if run.start > low:
            yield low, run.start
        low = max(low, run.start + run.length)
    if low < high:
        yield low, high


def _total(parts: list[Union]) -> Union:
    gaps = (part.first_gap for part in parts if part.first_gap is not None)
    return Union(sum(part.size for part in parts), next(gaps, None))
