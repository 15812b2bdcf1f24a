"""Narrows in on a least or a nearest value by yes-or-no questions, which Z3 answers far better than it optimises."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from tiling_tui.operators.interface import Values
from tiling_tui.solver.smt.model import Claims, Clause
from tiling_tui.solver.smt.session import Point
from tiling_tui.solver.smt.z3_solver import Z3GaveUp
from tiling_tui.terms.arithmetic import Number, Truth

Quantity = Callable[[Values], Number]

EFFORT_ON_ONE_VALUE = 4_000_000

_WINDOWS_IN_SIXTEENTHS = (17, 20, 32, 64, 256, 4096)


class Target(NamedTuple):
    """A quantity, and the value that the user wanted it to have."""

    quantity: Quantity
    wanted: int


def lowest_score(
    start: Point, score: Callable[[Point], int], floor: int, point_within: Callable[[int], Point | None]
) -> Point:
    """Bisects between `floor` and the score of `start`.

    Tiling fields are sparse, so each new point is first asked whether it is the last: that often saves the rest.
    """
    best, is_new = start, True
    while floor < (known := score(best)):
        limit = known - 1 if is_new else (floor + known - 1) // 2
        if (found := point_within(limit)) is None:
            floor, is_new = limit + 1, False
        else:
            best, is_new = found, not is_new
    return best


def least(model: Claims, clauses: Sequence[Clause], quantity: Quantity, start: Point, floor: int) -> Point:
    """Where the quantity is least. Raises Undecided rather than give a point that may not be."""
    term, ask = quantity(model.values), _asker(model, clauses)
    return lowest_score(start, quantity, floor, lambda limit: ask(term <= limit))


def _asker(model: Claims, clauses: Sequence[Clause]) -> Callable[..., Point | None]:
    """Finds a point that also meets the limits given. The questions share one allowance, since each may be hard."""
    has_effort_left = model.allowance(EFFORT_ON_ONE_VALUE)

    def ask(*limits: Truth) -> Point | None:
        if not has_effort_left():
            raise Z3GaveUp
        return model.ask(clauses, *limits).values

    return ask


def nearest_points(model: Claims, clauses: Sequence[Clause], targets: Sequence[Target], start: Point) -> list[Point]:
    """The point nearest to the targets, and with one target its mirror image too if that is as near.

    When Z3 gives up on a question, the nearest point so far stands: it is still a solution.
    """
    search = _NearestSearch(model, clauses, start)
    with suppress(Z3GaveUp):
        search.enter_smallest_window(targets)
        for target in targets:
            search.approach(target)
        if len(targets) == 1 and (mirrored := search.mirror_image(targets[0])):
            return [search.point, mirrored]
    return [search.point]


class _NearestSearch:
    def __init__(self, model: Claims, clauses: Sequence[Clause], start: Point) -> None:
        self._model, self._ask = model, _asker(model, clauses)
        self._settled: list[Truth] = []
        self.point = start

    def enter_smallest_window(self, targets: Sequence[Target]) -> None:
        """Shares the change out evenly, so that no field goes far to let another stay close."""
        for window in _WINDOWS_IN_SIXTEENTHS:
            limits = [self._between(t, t.wanted * 16 // window - 1, t.wanted * window // 16 + 1) for t in targets]
            if self._move(*limits):
                self._settled = limits if len(targets) > 1 else []
                return

    def approach(self, target: Target) -> None:
        def distance(point: Point) -> int:
            return int(abs(target.quantity(point) - target.wanted))

        def within(limit: int) -> Truth:
            return self._between(target, target.wanted - limit, target.wanted + limit)

        lowest_score(self.point, distance, 0, lambda limit: self._move(within(limit)))
        self._settled.append(within(distance(self.point)))

    def mirror_image(self, target: Target) -> Point | None:
        opposite = 2 * target.wanted - target.quantity(self.point)
        return self._ask(self._between(target, opposite, opposite))

    def _move(self, *limits: Truth) -> Point | None:
        found = self._ask(*self._settled, *limits)
        self.point = found or self.point
        return found

    def _between(self, target: Target, low: int, high: int) -> Truth:
        term = target.quantity(self._model.values)
        return (term >= low) & (term <= high)
