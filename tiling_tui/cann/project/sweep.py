"""Chooses the cases of a sweep from the code's own figures, shrinks a failure, and says which sizes fail."""

import bisect
import itertools
import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from tiling_tui.cann.project.detail import Launch
from tiling_tui.cann.project.space import SweepPoint, SweepSpace
from tiling_tui.core.text import Text, text

CASES = 200
MIN_CASES_IN_A_LANE = 14
MAX_TRANSITIONS = 6
POINTS_FOR_A_RULE = 3
"""Failing ones, for each part of a rule. Some rule fits any fewer."""
BLOCK_BYTES = 32
REPEAT_BYTES = 256


def sweep_points(space: SweepSpace, blocks: int | None = None) -> Iterator[SweepPoint]:
    """The lanes take turns, each with its most telling sizes first, so that a fault shows early.

    Sizes that are launched with `blocks` blocks are looked for too.
    """
    lanes = range(len(space.lanes))
    if math.prod(map(len, space.axes.values())) * len(lanes) <= 2 * CASES:
        every = (SweepPoint(lane, sizes) for sizes in itertools.product(*space.axes.values()) for lane in lanes)
        yield from (point for point in every if not space.axes or space.fits(point))
        return
    share = max(MIN_CASES_IN_A_LANE, math.ceil(CASES * (1 if len(space.axes) == 1 else 1.2) / len(lanes)))
    yield from _in_turns(itertools.islice(_Lane(space, lane, blocks).points(), share) for lane in lanes)


def shrunk(
    space: SweepSpace, point: SweepPoint, fails: Callable[[SweepPoint], bool], passing: Iterable[SweepPoint]
) -> SweepPoint:
    """Lowers one axis after another. Failing need not be monotone, so this is the smallest found, not the least."""
    passed = list(passing)
    for axis, values in enumerate(space.axes.values()):
        at = bisect.bisect_left(values, point.sizes[axis])
        if at and fails(point.resized(axis, values[0])):
            point = point.resized(axis, values[0])
        elif at:
            below = [p.sizes[axis] for p in passed if p.resized(axis, point.sizes[axis]) == point]
            low = bisect.bisect_left(values, max((size for size in below if size < values[at]), default=values[0]))
            point = point.resized(axis, values[_edge(low, at, _along(point, axis, values, fails))])
    return point


def try_round_sizes(space: SweepSpace, failing: list[SweepPoint], fails: Callable[[SweepPoint], bool]) -> None:
    """Boundaries are ragged, so a rule drawn from them alone is put to the test at round sizes."""
    start, failing = min(failing, key=lambda point: math.prod(point.sizes)), list(failing)

    def fails_at_an_odd_multiple(axis: int, unit: int) -> bool:
        point = start.resized(axis, (-(-start.sizes[axis] // unit) | 1) * unit)
        is_failing = point.sizes[axis] in list(space.axes.values())[axis] and space.fits(point) and fails(point)
        failing.extend([point] * is_failing)
        return is_failing

    launch = space.launch(start)
    for axis in range(len(space.axes)):
        for unit in (REPEAT_BYTES, REPEAT_BYTES * max(1, launch.block_dim if launch else 1)):
            fails_at_an_odd_multiple(axis, unit)
        while (unit := _ragged_unit([point.sizes[axis] for point in failing])) and fails_at_an_odd_multiple(axis, unit):
            continue


def failing_sizes(names: Sequence[str], failing: Sequence[SweepPoint], passing: Sequence[SweepPoint]) -> Text:
    """The simplest rule that holds for every failing point and for no passing one, of one lane."""
    if not passing:
        return text("project.sizes.all")
    rules = [rule for axis, name in enumerate(names) for rule in _rules(name, [p.sizes[axis] for p in failing], axis)]
    if len(names) > 1:
        least = min(math.prod(point.sizes) for point in failing)
        rules.append((text("project.sizes.from", axis=" × ".join(names), size=least), lambda s: math.prod(s) >= least))
    for count in range(1, min(2, len(failing) // POINTS_FOR_A_RULE) + 1):
        for chosen in itertools.combinations(rules, count):
            if not any(all(holds(point.sizes) for _, holds in chosen) for point in passing):
                said = [wording for wording, _ in chosen]
                rule = said[0] if count == 1 else text("project.sizes.both", first=said[0], second=said[1])
                return text("project.sizes.whenever", rule=rule)
    smallest = min(failing, key=lambda point: math.prod(point.sizes)).sizes
    return text("project.sizes.some", sizes=[f"{name} = {size}" for name, size in zip(names, smallest, strict=True)])


def _rules(name: str, sizes: list[int], axis: int) -> Iterator[tuple[Text, Callable[[Sequence[int]], bool]]]:
    yield text("project.sizes.from", axis=name, size=min(sizes)), lambda s: s[axis] >= min(sizes)
    yield text("project.sizes.up_to", axis=name, size=max(sizes)), lambda s: s[axis] <= max(sizes)
    if ragged := _ragged_unit(sizes):
        yield text("project.sizes.ragged", axis=name, unit=ragged), lambda s: s[axis] % ragged != 0
    if (unit := math.gcd(*sizes)) > 1:
        yield text("project.sizes.whole", axis=name, unit=unit), lambda s: s[axis] % unit == 0


def _ragged_unit(sizes: list[int]) -> int:
    """The least power of two of which no size is a multiple."""
    return next((2**power for power in range(1, 21) if all(size % 2**power for size in sizes)), 0)


class _Lane:
    """The sizes for one chip and one column of dtypes."""

    def __init__(self, space: SweepSpace, lane: int, blocks: int | None) -> None:
        self._space, self._blocks = space, blocks
        self._values = list(space.axes.values())
        self._axes = range(len(self._values))
        self._least = SweepPoint(lane, tuple(values[0] for values in self._values))
        self._widths = space.element_bytes(lane)
        self._cores = space.lanes[lane].chip.hardware.aiv_core_num
        self._random = random.Random(lane)

    def points(self) -> Iterator[SweepPoint]:
        seen = set()
        for point in self._proposed():
            if point not in seen and self._space.fits(point):
                seen.add(point)
                yield point

    def _proposed(self) -> Iterator[SweepPoint]:
        yield self._least
        # A host may refuse a size of 1, and then says nothing about the other axes.
        starts = [self._least, *(self._near(self._least, [size] * len(self._axes)) for size in (2, 16, 64, 256))]
        start = next((point for point in starts if self._space.launch(point)), self._least)
        along = [self._boundaries(start, axis) for axis in self._axes]
        if len(along) == 1:
            yield from (start.resized(0, size) for size in along[0])
        else:
            lines = [[self._beside(start, axis, size) for size in along[axis]] for axis in self._axes]
            yield from _in_turns([self._corners(start), self._mixed(start, along), *map(iter, lines)])
        for _ in range(20 * CASES):
            yield self._near(start, [self._any_size(self._top(start, axis)) for axis in self._axes])

    def _boundaries(self, start: SweepPoint, axis: int) -> list[int]:
        """Both sides of each boundary on one axis, the most telling first."""
        values, width = self._values[axis], self._widths[0]
        block, top = max(1, BLOCK_BYTES // width), self._top(start, axis)
        busy = self._space.launch(start.resized(axis, _nearest(values, min(top, 2**24))))
        cores = busy.block_dim if busy and 1 < busy.block_dim <= 2 * self._cores else self._cores
        edges, tiles = self._probed(start, axis, top)
        odd = block * cores + block + 1
        first = [
            block + 1,
            block + block // 2,
            3 * 2**20 + odd,
            *edges,
            2**32 // width + odd,
            2**31 + odd,
            2**32 + odd,
            8 * 2048,
        ]
        first[:0] = self._launched_as_wanted(start, axis, top)
        first += [size for tile in tiles[:2] for size in (tile * cores + 1, 2 * tile * cores, tile + 1)]
        units = [max(1, size // each) for each in self._widths for size in (BLOCK_BYTES, REPEAT_BYTES, 512)]
        rest = [unit * times + step for unit in units for times in (1, cores) for step in (-1, 0, 1)]
        rest += [tile * times + step for tile in tiles for times in (1, 2, cores, 3 * cores) for step in (-1, 0, 1)]
        for limit in (255 * REPEAT_BYTES // width, 2**16 // width, 2**16):
            rest += [limit * times + step for times in (1, cores) for step in (0, block)]
        rest += [limit + step for limit in (2**31 // width, 2**32 // width, 2**31, 2**32) for step in (-1, 0)]
        rest += [2, cores + 1, *(literal + step for literal in self._space.follower.literals for step in (0, 1))]
        rest = list(dict.fromkeys(rest))
        self._random.shuffle(rest)  # Lanes then differ in what their share leaves out.
        return list(dict.fromkeys(_nearest(values, size) for size in (*first, top, *rest) if values[0] <= size <= top))

    def _launched_as_wanted(self, start: SweepPoint, axis: int, top: int) -> list[int]:
        values = self._values[axis]

        def reaches(blocks: int) -> int:
            def test(point: SweepPoint) -> bool:
                return (launch := self._space.launch(point)) is not None and launch.block_dim >= blocks

            return values[_edge(-1, bisect.bisect_left(values, min(top, 2**28)), _along(start, axis, values, test))]

        if not self._blocks:
            return []
        low, high = reaches(self._blocks), reaches(self._blocks + 1)
        return [low, low + 1, (low + high) // 2, high - 1]

    def _probed(self, start: SweepPoint, axis: int, top: int) -> tuple[list[int], list[int]]:
        """Where the host changes its mind, and the tile lengths that it settles on for large sizes."""
        values = self._values[axis]
        ladder = sorted({_nearest(values, min(top, size)) for size in (*(8**power for power in range(12)), top)})
        launches = [self._space.launch(start.resized(axis, size)) for size in ladder]
        taken = [(size, launch) for size, launch in zip(ladder, launches, strict=True) if launch]
        large = [(size, launch) for size, launch in taken if size < 2**28][-2:] or taken[-2:]
        if not large:
            return [], []
        before, after = _figures(large[0][1]), _figures(large[-1][1])
        settled = {name: figure for name, figure in after.items() if before.get(name) == figure}

        def manner(launch: Launch | None) -> object:
            return launch and (launch.tiling_key, [_figures(launch).get(n) == figure for n, figure in settled.items()])

        steps = [
            (bisect.bisect_left(values, low), bisect.bisect_left(values, high), first, second)
            for (low, first), (high, second) in itertools.pairwise(zip(ladder, launches, strict=True))
            # At huge sizes, figures that wrap change at random, and their boundaries are known.
            if manner(first) != manner(second)
            and (high <= 2**27 or not (first and second) or first.tiling_key != second.tiling_key)
        ]
        edges: list[int] = []
        for low, high, first, second in steps:
            while manner(first) != manner(second) and len(edges) < 2 * MAX_TRANSITIONS:
                was = manner(first)

                def has_changed(point: SweepPoint, was: object = was) -> bool:
                    return manner(self._space.launch(point)) != was

                low = _edge(low, high, _along(start, axis, values, has_changed))
                edges += [values[low - 1], values[low]]
                first = self._space.launch(start.resized(axis, values[low]))
                if first and second and (first.tiling_key == second.tiling_key or len(edges) > MAX_TRANSITIONS):
                    break
        buffers = self._space.buffer_sizes(start.resized(axis, large[-1][0]))
        tiles = [size // self._widths[0] for size in buffers] + sorted(settled.values(), reverse=True)
        return edges, [tile for tile in dict.fromkeys(tiles) if BLOCK_BYTES * 2 < tile < 2**20][:4]

    def _corners(self, start: SweepPoint) -> Iterator[SweepPoint]:
        """Some axes as large as memory and the host allow while the others are small, ragged and then aligned."""
        orders = [order for count in (2, len(self._axes), 1) for order in itertools.permutations(self._axes[:4], count)]
        for unit, order in itertools.product((1, 64), dict.fromkeys(orders)):
            point = start
            for axis in order:
                size = self._top(point, axis, accepted=True)
                if axis != order[-1] and size > 2**24:  # Leave memory for the axes that follow.
                    size = 4096 + 1
                point = point.resized(axis, _nearest(self._values[axis], size // unit * unit or size))
            yield point

    def _mixed(self, start: SweepPoint, along: list[list[int]]) -> Iterator[SweepPoint]:
        for _ in range(CASES // 4):
            point = start
            for axis in self._random.sample(self._axes, len(self._axes)):
                top = self._top(point, axis)
                size = self._random.choice([size for size in along[axis] if size <= top] or [point.sizes[axis]])
                point = point.resized(axis, _nearest(self._values[axis], self._random.choice((size, size // 64 * 64))))
            yield point

    def _beside(self, start: SweepPoint, axis: int, size: int) -> SweepPoint:
        """A boundary on one axis, with small sizes on the others."""
        small = (1, 1, 3, self._cores + 1, 2 * self._cores + 3, 128)
        wanted = [max(least, self._random.choice(small)) for least in start.sizes]
        # A boundary was found with the other axes at their start, and may move with them.
        point = self._near(start, wanted).resized(axis, size)
        return point if self._space.fits(point) and self._space.launch(point) else start.resized(axis, size)

    def _top(self, point: SweepPoint, axis: int, *, accepted: bool = False) -> int:
        values = self._values[axis]

        def is_past(larger: SweepPoint) -> bool:
            return not self._space.fits(larger)

        at = bisect.bisect_left(values, point.sizes[axis])
        end = _edge(at, len(values), _along(point, axis, values, is_past))
        if accepted and not self._space.launch(point.resized(axis, values[end - 1])):
            end = _edge(at, end, _along(point, axis, values, lambda larger: not self._space.launch(larger)))
        return values[max(end - 1, at)]

    def _near(self, point: SweepPoint, sizes: Sequence[int]) -> SweepPoint:
        return SweepPoint(point.lane, tuple(map(_nearest, self._values, sizes)))

    def _any_size(self, top: int) -> int:
        return round(2 ** self._random.uniform(0, math.log2(max(1, min(top, 2 ** (28 // len(self._axes) + 2))))))


def _figures(launch: Launch) -> Mapping[str, int]:
    figures: dict[str, Any] = {"": launch.block_dim, **launch.tiling_data}
    return {name: figure for name, figure in figures.items() if type(figure) is int and figure > 1}


def _nearest(values: Sequence[int], size: int) -> int:
    return values[min(bisect.bisect_left(values, size), len(values) - 1)]


def _along(
    point: SweepPoint, axis: int, values: Sequence[int], test: Callable[[SweepPoint], bool]
) -> Callable[[int], bool]:
    return lambda index: test(point.resized(axis, values[index]))


def _edge(low: int, high: int, holds: Callable[[int], bool]) -> int:
    """An index where the test starts to hold, given that it does not at `low` and does at `high`."""
    return bisect.bisect_left(range(high), True, min(low + 1, high), high, key=holds)


def _in_turns(sources: Iterable[Iterator[SweepPoint]]) -> Iterator[SweepPoint]:
    waiting = list(sources)
    while waiting:
        source = waiting.pop(0)
        if (point := next(source, None)) is not None:
            yield point
            waiting.append(source)
