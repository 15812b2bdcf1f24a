"""Branch and bound over boxes of tilings, for the operators that run on the vector cores.

A box fixes the core count and the buffering, and leaves two sizes open. The box with the lowest bound is halved until
single tilings remain. Conditions are tried on whole boxes with `intervals`, so they never cost a solution.
"""

import heapq
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from math import inf, prod
from typing import NamedTuple, Protocol

from tiling_tui.core.control import Control, Progress
from tiling_tui.operators.interface import Candidate, Constraint, Estimate, SearchOutcome, Values
from tiling_tui.operators.problems import Tiling
from tiling_tui.terms.arithmetic import Number
from tiling_tui.terms.intervals import span

RUNNERS_UP = 3
RUNNER_UP_STEPS = 2000
"""Runners-up are a courtesy: once the best is proved, they get this many steps and no more."""
FIRST_DIVE_STEPS = 300
"""Depth first at the start, so that a search that is stopped early has a tiling to show."""
TRIM_STEPS = 150
MOST_QUEUED = 30000
"""Beyond this many boxes the search goes depth first, which needs no more memory."""

BoxAxis = Sequence[int]
"""The values that one size may take, ascending."""


class Box(NamedTuple):
    buf_num: int
    block_dim: int
    axes: tuple[BoxAxis, BoxAxis]
    exact: bool = False

    @property
    def volume(self) -> int:
        return prod(map(len, self.axes))

    def with_axis(self, index: int, axis: BoxAxis) -> "Box":
        axes = (self.axes[0], axis) if index else (axis, self.axes[1])
        return Box(self.buf_num, self.block_dim, axes, self.exact)


class Space(Protocol):
    """One operator type's view of its boxes."""

    def values(self, box: Box) -> Values:
        """Every result field, as a span; as integers for a box of one tiling."""

    def bound_us(self, box: Box) -> float:
        """No tiling in the box is faster, and a box of one tiling takes just this. Infinite when none fits."""

    def axis_to_halve(self, box: Box) -> int: ...


class Checks(NamedTuple):
    shape: Values
    on_boxes: Sequence[Constraint]
    """Those that the boxes do not obey by construction."""
    on_tilings: Sequence[Constraint]


Rank = tuple[float, ...]
"""The time, and then the buffering, cores and sizes: of two equally fast tilings the smaller wins."""

_NO_RANK: Rank = (inf,)


class _Node(NamedTuple):
    rank: Rank
    order: int
    box: Box


def axis_term(axis: BoxAxis) -> Number:
    return span(axis[0], axis[-1], axis.step if isinstance(axis, range) else 1)


class BoxSearch:
    def __init__(self, space: Space, checks: Checks, estimate: Callable[[Tiling], Estimate], control: Control) -> None:
        self._space, self._checks, self._estimate, self._control = space, checks, estimate, control
        self._order = count()
        self._queue: list[_Node] = []
        self._stack: list[_Node] = []
        self._leaders: list[_Node] = []
        """The best tilings so far, fastest first, each with a core count or buffering of its own."""
        self._volume = 0

    def run(self, boxes: Iterable[Box], *, optimize: bool, runners_up: bool) -> SearchOutcome:
        places = RUNNERS_UP if runners_up else 0
        for box in boxes:
            if self._control.should_stop():
                return SearchOutcome(None, complete=False)
            self._volume += box.volume
            self._queue += self._nodes([box] if box.volume else [])
        heapq.heapify(self._queue)
        self._find_best(optimize, places)
        lowest = self._lowest_open()
        complete = self._is_settled(lowest) and (optimize or not self._leaders)
        if complete and self._leaders:
            self._find_runners_up(places)
        self._report()
        found = [self._candidate(node) for node in self._leaders if not complete or self._is_final(node)]
        bound = min(lowest, self._best_rank())[0]
        return SearchOutcome(found[0] if found else None, complete, bound if bound < inf else None, tuple(found[1:]))

    def _find_best(self, optimize: bool, runners_up: int) -> None:
        next_report, reported_a_tiling = 0, False
        for step in count():
            if not self._stack and self._is_settled(self._lowest_open()):
                return
            if (self._leaders and not optimize) or self._control.should_stop():
                return
            if step >= next_report or (self._leaders and not reported_a_tiling):
                self._report()
                reported_a_tiling = bool(self._leaders)
                next_report = step + max(200, len(self._queue) // 8)
            self._step(runners_up, dive=not self._leaders and step < FIRST_DIVE_STEPS)

    def _find_runners_up(self, runners_up: int) -> None:
        for _ in range(RUNNER_UP_STEPS):
            last_place = self._leaders[-1].rank if len(self._leaders) > runners_up else _NO_RANK
            if self._lowest_open() >= last_place or self._control.should_stop():
                return
            self._step(runners_up, dive=False)

    def _step(self, runners_up: int, *, dive: bool) -> None:
        node = self._stack.pop() if self._stack else heapq.heappop(self._queue)
        is_full = len(self._queue) >= MOST_QUEUED
        if self._can_place(node, 0 if is_full else runners_up) and self._may_pass(node.box):
            if node.box.volume == 1:
                self._consider(node, runners_up)
            else:
                self._stack += sorted(self._nodes(self._halves(node.box)), reverse=True)
        while self._stack and not (dive or is_full):
            heapq.heappush(self._queue, self._stack.pop())

    def _nodes(self, boxes: Iterable[Box]) -> list[_Node]:
        nodes = []
        for box in boxes:
            if (bound := self._space.bound_us(box)) < inf:
                rank = (bound, box.buf_num, box.block_dim, box.axes[0][0], box.axes[1][0])
                nodes.append(_Node(rank, next(self._order), box))
        return nodes

    def _halves(self, box: Box) -> list[Box]:
        index = self._space.axis_to_halve(box)
        box, axis = self._trimmed(box, 1 - index), box.axes[index]
        return [box.with_axis(index, axis[: len(axis) // 2]), box.with_axis(index, axis[len(axis) // 2 :])]

    def _trimmed(self, box: Box, index: int) -> Box:
        """Drops the leading values of an axis that are ruled out, or each half would have to find them again."""
        axis, stride = box.axes[index], 1
        for _ in range(TRIM_STEPS):
            if stride == 0 or len(axis) == 1:
                break
            if stride < len(axis) and not self._may_pass(box.with_axis(index, axis[:stride])):
                axis, stride = axis[stride:], stride * 2
            else:
                stride //= 2
        return box.with_axis(index, axis)

    def _may_pass(self, box: Box) -> bool:
        if not self._checks.on_boxes:
            return True
        values = {**self._checks.shape, **self._space.values(box)}
        return all(constraint.holds(values) is not False for constraint in self._checks.on_boxes)

    def _can_place(self, node: _Node, runners_up: int) -> bool:
        for place, leader in enumerate(self._leaders):
            if node.rank < leader.rank:
                return True
            if place == runners_up or _same_group(leader, node):
                return False
        return True

    def _consider(self, node: _Node, runners_up: int) -> None:
        values, on_boxes = {**self._checks.shape, **self._space.values(node.box)}, self._checks.on_boxes
        if broken := next((rule for rule in self._checks.on_tilings if not rule.holds(values)), None):
            # The boxes do not obey it by construction after all, so from now on it may rule out whole ones.
            if "exact" not in broken.fields:
                self._checks = self._checks._replace(on_boxes=[*on_boxes, broken])
        else:
            others = [leader for leader in self._leaders if not _same_group(leader, node)]
            self._leaders = sorted([*others, node])[: runners_up + 1]

    def _best_rank(self) -> Rank:
        return self._leaders[0].rank if self._leaders else _NO_RANK

    def _lowest_open(self) -> Rank:
        return min((node.rank for node in self._queue[:1] + self._stack), default=_NO_RANK)

    def _is_settled(self, lowest_open: Rank) -> bool:
        return lowest_open >= self._best_rank()

    def _is_final(self, leader: _Node) -> bool:
        return leader.rank <= self._lowest_open()

    def _candidate(self, node: _Node) -> Candidate:
        tiling = dict(self._space.values(node.box))
        return Candidate(tiling, self._estimate(tiling))

    def _report(self) -> None:
        best = self._best_rank()
        still_open = sum(node.box.volume for node in self._queue + self._stack if node.rank < best)
        # Rounded down, so that only a finished search shows as finished.
        settled = (self._volume - still_open) * 10**6 // self._volume / 10**6 if self._volume else 1.0
        best_us, bound_us = (rank[0] if rank[0] < inf else None for rank in (best, min(self._lowest_open(), best)))
        self._control.report(Progress("searching", settled, best_us, bound_us))


def _same_group(one: _Node, other: _Node) -> bool:
    return (one.box.buf_num, one.box.block_dim) == (other.box.buf_num, other.box.block_dim)
