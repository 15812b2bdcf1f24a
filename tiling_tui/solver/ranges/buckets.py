"""Covers a range of sizes with the fewest schemes that each stay near every size's own best.

Some sizes are solved exactly, and each answer suggests schemes. From the smallest size up, the scheme that reaches
furthest makes the next bucket, which gives the fewest buckets that these schemes allow.

A bucket's tiling is priced at the end of every stretch, against the floor that the solved sizes put under the best time
there. Wherever that floor is too low to show the tolerance, one more size is solved.
"""

import random
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil, inf, log
from statistics import fmean
from typing import NamedTuple

from tiling_tui.core.control import Control, Progress
from tiling_tui.core.findings import Finding
from tiling_tui.core.text import text
from tiling_tui.operators.grain import Grain
from tiling_tui.operators.interface import Bucket, Candidate, Operator, operator_for
from tiling_tui.operators.problems import Problem
from tiling_tui.operators.registry import part
from tiling_tui.solver.ranges.floors import Floors, has_few_steps, stretch_ends
from tiling_tui.solver.ranges.schemes import Legality, OutOfTime, Scheme
from tiling_tui.solver.searching import Budget, run_search

MOST_SOLVED_IN_TURN = 64
"""A range with no more sizes has every one solved."""
FIRST_SAMPLES = 64
SMALLEST_RISE = 1.002
"""A solved size must leave a bucket this much room, or each size after it would have to be solved too."""
RATIO_DIGITS = 3
COST_OF_A_LETTER = 0.0003
"""As a share of the time. People read the formulas, so a longer one has to be faster."""


class RangePoint(NamedTuple):
    size: int
    time_us: float
    """Of its bucket's tiling."""
    best_us: float
    bucket: int


class Ranged(NamedTuple):
    field: str
    buckets: tuple[Bucket, ...]
    points: tuple[RangePoint, ...]
    """The sizes that were solved."""
    sizes_solved: int
    size_count: int
    ratio_method: str
    """exhaustive, bounded or sampled."""
    largest: Candidate
    """The last bucket's tiling at the largest size."""
    advice: tuple[Finding, ...]
    """What any bucket asks of the kernel, each at the largest solved size that needs it."""
    used_a_proof: bool
    settled_up_to: int | None
    """When time ran out, the size past which the buckets were only made legal."""


class _Chosen(NamedTuple):
    scheme: Scheme
    first: int
    last: int


class NoTiling(Exception):
    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.size = size


def sample_of(sizes: Sequence[int]) -> list[int]:
    """Evenly spread by ratio: round sizes, where tilings are at their best, and others in between."""
    if len(sizes) <= MOST_SOLVED_IN_TURN:
        return list(sizes)
    low, high, rng = sizes[0], sizes[-1], random.Random(0)
    round_sizes = [base << bits for bits in range(high.bit_length()) for base in (2, 3)]
    round_sizes = [size for size in round_sizes if low < size < high]
    wanted = round_sizes[:: -ceil(len(round_sizes) / FIRST_SAMPLES * 2) or 1]
    others = FIRST_SAMPLES - len(wanted)
    wanted += [int(low * (high / low) ** ((step + rng.random()) / others)) for step in range(others)]
    return sorted({low, high, *(sizes[min(bisect_left(sizes, size), len(sizes) - 1)] for size in wanted)})


class BucketSearch:
    """Raises NoTiling at the first size that is found to have none, and OutOfTime."""

    def __init__(self, problem: Problem, control: Control, *, any_tiling: bool = False) -> None:
        """With `any_tiling`, speed does not count: the search only shows that every size has a tiling."""
        assert problem.sizes
        self._problem, self._control = replace(problem, optimize=not any_tiling), control
        self._field, self._sizes = problem.sizes
        self._grain: Grain = part(problem, "formulas").grain(problem, self._field)
        self._limit = inf if any_tiling else 1 + problem.tolerance
        self._ends = stretch_ends(self._sizes, self._grain)
        self._legality = Legality(problem, self._field, control)
        self._floors = Floors(self._grain)
        self._best_us, self._solved = self._floors.best_us, self._floors.solved
        self._operators: dict[int, Operator] = {}
        self._schemes: dict[tuple[object, ...], Scheme] = {}
        self._times: dict[tuple[Scheme, int], float] = {}
        self._serves: dict[tuple[Scheme, int], bool] = {}

    def run(self) -> Ranged:
        sample = sample_of(self._sizes)
        chosen: list[_Chosen] = []
        first: int | None = self._sizes[0]
        settled_up_to = None
        try:
            # Coarse to fine, so that a search that is stopped early has schemes for the whole range.
            for count, size in enumerate(dict.fromkeys([sample[-1], *sample[::16], *sample[::4], *sample])):
                self._control.report(Progress("searching", count / len(sample)))
                self._solve(size)
            while first is not None:
                chosen.append(self._next_bucket(first))
                first = self._after(chosen[-1].last)
        except OutOfTime:
            assert first is not None
            settled_up_to = chosen[-1].last if chosen else first - 1
            chosen += self._merely_legal(first)
        self._control.report(Progress("bucketing", 1.0))
        return self._result(chosen, settled_up_to)

    def _next_bucket(self, first: int) -> _Chosen:
        """Trying the favourite solves more sizes, which may show that another scheme reaches further."""
        self._solve(first)
        scheme = None
        while True:
            tried, scheme = scheme, self._favourite(first, scheme)
            if tried and scheme is not tried:
                # Or each next scheme might reach just one step further than the last.
                self._solve_halfway_after(self._after(self._last_before_failure(tried, first)))
                scheme = self._favourite(first, scheme)
            solved = len(self._solved)
            self._vouch_for(scheme, first, self._last_before_failure(scheme, first))
            if len(self._solved) == solved:
                last = self._last_before_failure(scheme, first)
                if (breach := self._legality.first_breach(scheme, self._between(first, last))) is None:
                    return _Chosen(scheme, first, last)
                self._solve(breach)

    def _solve_halfway_after(self, solved: int | None) -> None:
        ahead = self._solved_from(solved or self._sizes[-1])[:2]
        gap = self._between(ahead[0], ahead[-1])
        self._solve(gap[len(gap) // 2])

    def _last_before_failure(self, scheme: Scheme, first: int) -> int:
        failing = (size for size in self._solved_from(first) if not self._is_served(scheme, size))
        return next((self._sizes[bisect_left(self._sizes, size) - 1] for size in failing), self._sizes[-1])

    def _favourite(self, first: int, so_far: Scheme | None = None) -> Scheme:
        """Of the schemes that serve the longest run of solved sizes, the one being tried, or the fastest on them."""
        if self._control.should_stop():
            raise OutOfTime
        ahead, alive = self._solved_from(first), list(self._schemes.values())
        served: list[int] = []
        for size in ahead:
            if not (survivors := [scheme for scheme in alive if self._is_served(scheme, size)]):
                break
            alive = survivors
            served.append(size)
        if so_far in alive:
            return so_far
        return min(
            alive,
            key=lambda scheme: (
                fmean(self._time(scheme, size) / self._best_us[size] for size in served)
                + COST_OF_A_LETTER * len(str(scheme.written))
            ),
        )

    def _vouch_for(self, scheme: Scheme, first: int, last: int) -> None:
        """Solves each size that its floor leaves in doubt, and stops at one that the scheme does not serve."""
        for stretch in self._stretches(first, last):
            if self._control.should_stop():
                raise OutOfTime
            while stretch:
                allowed = self._allowed_in(stretch)
                if self._time(scheme, stretch[-1]) <= allowed:
                    break
                place = bisect_left(stretch, True, key=lambda size: self._time(scheme, size) > allowed)
                self._control.report(Progress("bucketing", self._share_before(stretch[place])))
                self._solve(stretch[place])
                if not self._is_served(scheme, stretch[place]):
                    return
                stretch = stretch[place + 1 :]

    def _stretches(self, first: int, last: int) -> Iterator[Sequence[int]]:
        """Those of `stretch_ends`, without the solved sizes, and with a last size of another alignment set apart."""
        if self._limit == inf:
            return
        ends = self._ends[bisect_left(self._ends, first) : bisect_left(self._ends, last)]
        for end in sorted({*ends, *(size for size in self._solved_from(first) if size < last), last}):
            stretch, first = self._between(first, end - (end in self._best_us)), end + 1
            if len(stretch) > 1 and self._grain.alignment(stretch[-1]) != self._grain.alignment(stretch[-2]):
                yield from (stretch[:-1], stretch[-1:])
            elif stretch:
                yield stretch

    def _merely_legal(self, first: int | None) -> Iterator[_Chosen]:
        """Once time is up, the sizes that are already solved decide, and only legality is still made sure of."""
        self._control = self._legality.control = Budget(self._control, outlasts_a_stop=True)
        while first is not None:
            self._solve(first)
            scheme = self._favourite(first)
            span = self._between(first, self._last_before_failure(scheme, first))
            breach = self._legality.first_breach(scheme, span)
            last = span[-1 if breach is None else bisect_left(span, breach) - 1]
            yield _Chosen(scheme, first, last)
            first = self._after(last)

    def _solve(self, size: int) -> None:
        if size in self._best_us:
            return
        problem = self._problem.at(size)
        searched = run_search(problem, self._operator(size), Budget.within(self._control))
        if searched.is_unsat:
            raise NoTiling(size)
        if searched.outcome.best is None or searched.was_cut_short:
            raise OutOfTime
        tiling = searched.outcome.best.tiling
        self._floors.add(size, searched.outcome.best)
        literal = {field: tiling[field] for field in problem.result_fields}
        stretched: list[dict[str, int | str]] = [*part(problem, "formulas").formulas(problem, tiling, self._field), {}]
        for formulas in stretched:
            fields = {field: value for field, value in literal.items() if field not in formulas} | formulas
            if (key := tuple(fields.items())) not in self._schemes:
                self._schemes[key] = Scheme(problem, fields)

    def _operator(self, size: int) -> Operator:
        if size not in self._operators:
            self._operators[size] = operator_for(self._problem.at(size))
        return self._operators[size]

    def _values(self, scheme: Scheme, size: int) -> dict[str, int]:
        return scheme.at({**self._problem.shape, self._field: size})

    def _tiling(self, scheme: Scheme, size: int) -> dict[str, int]:
        values = self._values(scheme, size)
        return {field: values[field] for field in self._problem.result_fields}

    def _time(self, scheme: Scheme, size: int) -> float:
        if (scheme, size) not in self._times:
            estimate = self._operator(size).estimate(self._tiling(scheme, size))
            self._times[scheme, size] = estimate.time_us if estimate else inf
        return self._times[scheme, size]

    def _allowed_at(self, solved: int) -> float:
        if len(self._sizes) <= MOST_SOLVED_IN_TURN:
            return self._limit * self._best_us[solved]
        return max(self._limit * self._floors.floor_us[solved] / SMALLEST_RISE, self._best_us[solved])

    def _allowed_in(self, stretch: Sequence[int]) -> float:
        """A tolerance too fine to be shown between solved sizes gives way, and `worst_ratio` then says by how much."""
        solved = self._floors.witness(stretch)
        return 0.0 if solved is None else self._allowed_at(solved) * SMALLEST_RISE

    def _is_served(self, scheme: Scheme, size: int) -> bool:
        if (scheme, size) not in self._serves:
            is_fast = self._limit == inf or self._time(scheme, size) <= self._allowed_at(size)
            self._serves[scheme, size] = is_fast and self._legality.holds_at(self._values(scheme, size))
        return self._serves[scheme, size]

    def _solved_from(self, first: int) -> list[int]:
        return self._solved[bisect_left(self._solved, first) :]

    def _between(self, low: int, high: int) -> Sequence[int]:
        return self._sizes[bisect_left(self._sizes, low) : bisect_right(self._sizes, high)]

    def _after(self, size: int) -> int | None:
        return None if size == self._sizes[-1] else self._sizes[bisect_right(self._sizes, size)]

    def _share_before(self, size: int) -> float:
        return log(size / self._sizes[0]) / log((self._sizes[-1] + 1) / self._sizes[0])

    def _worst_ratio(self, scheme: Scheme, first: int, last: int, is_settled: bool) -> float:
        ratios = [self._time(scheme, size) / self._best_us[size] for size in self._solved_from(first) if size <= last]
        for stretch in self._stretches(first, last) if is_settled else ():
            solved = self._floors.witness(stretch)
            assert solved is not None
            ratios.append(self._time(scheme, stretch[-1]) / self._floors.floor_us[solved])
        worst = max(*ratios, 1)
        rounded: float = ceil(worst * 10**RATIO_DIGITS - 1e-6) / 10**RATIO_DIGITS
        return min(rounded, self._limit) if worst <= self._limit * (1 + 1e-9) else rounded

    def _ratio_method(self, is_settled: bool) -> str:
        """A condition, or a kernel without tails, can make any size much faster than the one before it."""
        if len(self._solved) == len(self._sizes):
            return "exhaustive"
        is_steady = not self._problem.require and self._problem.handles_tails is not False
        return "bounded" if is_settled and is_steady and has_few_steps(self._sizes, self._grain) else "sampled"

    def _result(self, chosen: Sequence[_Chosen], settled_up_to: int | None) -> Ranged:
        buckets, points = [], []
        for place, (scheme, first, last) in enumerate(chosen):
            solved = [size for size in self._solved_from(first) if size <= last]
            points += [RangePoint(size, self._time(scheme, size), self._best_us[size], place) for size in solved]
            worst = self._worst_ratio(scheme, first, last, settled_up_to is None or last <= settled_up_to)
            buckets.append(Bucket(first, last, scheme.written, worst))
        advice: dict[str, Finding] = {}
        for size, _, _, place in reversed(points):
            for found in self._operator(size).advice(self._tiling(chosen[place].scheme, size)):
                at_size = text("logic.range.at", field=self._field, size=size, reason=found.message)
                advice.setdefault(found.cause, replace(found, message=at_size))
        tiling = self._tiling(chosen[-1].scheme, self._sizes[-1])
        estimate = self._operator(self._sizes[-1]).estimate(tiling)
        assert estimate
        return Ranged(
            self._field, tuple(buckets), tuple(points), len(self._solved), len(self._sizes),
            self._ratio_method(settled_up_to is None), Candidate(tiling, estimate), tuple(advice.values()),
            self._legality.used_a_proof, settled_up_to,
        )  # fmt: skip
