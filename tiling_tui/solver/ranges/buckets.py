"""Covers a range of sizes with the fewest schemes that each stay near every size's own best.

Some sizes are solved exactly, and each answer suggests schemes. From the smallest size up, the scheme that reaches
furthest makes the next bucket, which gives the fewest buckets that these schemes allow.

Between two solved sizes the best time is taken not to fall. A bucket's tiling is then within the tolerance for as long
as its own time is within the tolerance of the last solved best, and the first size past that is solved next.
"""

import random
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil, inf, log
from typing import NamedTuple

from tiling_tui.core.control import Control, Progress
from tiling_tui.core.findings import Finding
from tiling_tui.core.text import text
from tiling_tui.operators.interface import Bucket, Candidate, Operator, operator_for
from tiling_tui.operators.problems import Problem
from tiling_tui.operators.registry import part
from tiling_tui.solver.ranges.schemes import Legality, OutOfTime, Scheme
from tiling_tui.solver.searching import Budget, run_search
from tiling_tui.terms.arithmetic import round_up

MOST_SOLVED_IN_TURN = 64
"""A range with no more sizes has every one solved."""
FIRST_SAMPLES = 64
MOST_DIPS = 64
PROBES_IN_A_GAP = 12
SMALLEST_RISE = 1.002
"""A tiling that is just within the tolerance is not doubted again until its time has risen this much."""
RATIO_DIGITS = 3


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
    largest: Candidate
    """The last bucket's tiling at the largest size."""
    advice: tuple[Finding, ...]
    """What any bucket asks of the kernel, each at the largest solved size that needs it."""
    used_a_proof: bool
    settled_up_to: int | None
    """When time ran out, the size past which the buckets were only made legal."""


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


def _probes(sizes: Sequence[int]) -> Sequence[int]:
    """A tiling's time need not rise steadily, so it is looked at along the way and not only at the end."""
    return sizes[:: -ceil(len(sizes) / PROBES_IN_A_GAP)][::-1]


class BucketSearch:
    """Raises NoTiling at the first size that is found to have none, and OutOfTime."""

    def __init__(self, problem: Problem, control: Control, *, any_tiling: bool = False) -> None:
        """With `any_tiling`, speed does not count: the search only shows that every size has a tiling."""
        assert problem.sizes
        self._problem, self._control = replace(problem, optimize=not any_tiling), control
        self._field, self._sizes = problem.sizes
        self._limit = inf if any_tiling else 1 + problem.tolerance
        self._legality = Legality(problem, self._field, control)
        self._operators: dict[int, Operator] = {}
        self._best_us: dict[int, float] = {}
        self._solved: list[int] = []
        self._schemes: dict[tuple[object, ...], Scheme] = {}
        self._times: dict[tuple[Scheme, int], float] = {}
        self._serves: dict[tuple[Scheme, int], bool] = {}

    def run(self) -> Ranged:
        sample = sorted({*sample_of(self._sizes), *self._dips()})
        chosen: list[tuple[Scheme, int, int]] = []
        first: int | None = self._sizes[0]
        settled_up_to = None
        try:
            # Coarse to fine, so that a search that is stopped early has schemes for the whole range.
            for count, size in enumerate(dict.fromkeys([sample[-1], *sample[::16], *sample[::4], *sample])):
                self._control.report(Progress("searching", count / len(sample)))
                self._solve(size)
            while first is not None:
                chosen.append(self._next_bucket(first))
                first = self._after(chosen[-1][2])
        except OutOfTime:
            assert first is not None
            settled_up_to = chosen[-1][2] if chosen else first - 1
            chosen += self._merely_legal(first)
        self._control.report(Progress("bucketing", 1.0))
        return self._result(chosen, settled_up_to)

    def _dips(self) -> list[int]:
        """Sizes so well aligned that their best time is below their neighbours', which cannot vouch for them."""
        step = part(self._problem, "formulas").aligned_step(self._problem, self._field)
        if step == 1 or self._limit == inf:
            return []
        dips: Sequence[int] = range(round_up(self._sizes[0], step), self._sizes[-1] + 1, step)
        if not isinstance(self._sizes, range):
            dips = [size for size in self._sizes if size % step == 0]
        return [size for size in dips[:: ceil(len(dips) / MOST_DIPS) or 1] if size in self._sizes]

    def _next_bucket(self, first: int) -> tuple[Scheme, int, int]:
        """Trying the favourite solves more sizes, which may show that another scheme reaches further."""
        self._solve(first)
        ends: dict[Scheme, int] = {}
        while (scheme := self._favourite(first)) not in ends:
            ends[scheme] = self._extend(scheme, first)
        return scheme, first, min(ends[scheme], self._last_before_failure(scheme, first))

    def _last_before_failure(self, scheme: Scheme, first: int) -> int:
        failing = (size for size in self._solved_from(first) if not self._is_served(scheme, size))
        return next((self._sizes[bisect_left(self._sizes, size) - 1] for size in failing), self._sizes[-1])

    def _favourite(self, first: int) -> Scheme:
        """Of the schemes that serve the longest run of solved sizes, the fastest on them."""
        if self._control.should_stop():
            raise OutOfTime
        ahead, alive = self._solved_from(first), list(self._schemes.values())
        served: list[int] = []
        for size in ahead:
            if not (survivors := [scheme for scheme in alive if self._is_served(scheme, size)]):
                break
            alive = survivors
            served.append(size)
        return min(alive, key=lambda scheme: sum(self._time(scheme, s) / self._best_us[s] for s in served))

    def _extend(self, scheme: Scheme, first: int) -> int:
        """The last size that the scheme serves. The one after it has been solved."""
        size = first
        while (doubtful := self._next_doubtful(scheme, size)) is not None:
            self._control.report(Progress("bucketing", self._share_before(doubtful)))
            self._solve(doubtful)
            if not self._is_served(scheme, doubtful):
                break
            size = doubtful
        span = self._between(first, doubtful - 1 if doubtful else size)
        if (breach := self._legality.first_breach(scheme, span)) is None:
            return span[-1]
        self._solve(breach)
        return span[bisect_left(span, breach) - 1]

    def _next_doubtful(self, scheme: Scheme, size: int) -> int | None:
        """After a solved size, the next one that is solved too or that this one's best time does not vouch for."""
        if size == self._sizes[-1]:
            return None
        solved = self._solved[bisect_right(self._solved, size)]
        between = self._between(size + 1, solved - 1)
        if not between or self._limit == inf:
            return solved
        allowed = max(self._limit * self._best_us[size], self._time(scheme, size) * SMALLEST_RISE)
        passed = size
        for probe in _probes(between):
            if self._time(scheme, probe) > allowed:
                run = self._between(passed + 1, probe)
                return run[bisect_left(run, True, key=lambda other: self._time(scheme, other) > allowed)]
            passed = probe
        return solved

    def _merely_legal(self, first: int | None) -> Iterator[tuple[Scheme, int, int]]:
        """Once time is up, the sizes that are already solved decide, and only legality is still made sure of."""
        self._control = self._legality.control = Budget(self._control, outlasts_a_stop=True)
        while first is not None:
            self._solve(first)
            scheme = self._favourite(first)
            span = self._between(first, self._last_before_failure(scheme, first))
            breach = self._legality.first_breach(scheme, span)
            last = span[-1 if breach is None else bisect_left(span, breach) - 1]
            yield scheme, first, last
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
        tiling, estimate = searched.outcome.best
        self._best_us[size] = estimate.time_us
        insort(self._solved, size)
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

    def _is_served(self, scheme: Scheme, size: int) -> bool:
        if (scheme, size) not in self._serves:
            is_fast = self._limit == inf or self._time(scheme, size) <= self._limit * self._best_us[size]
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

    def _result(self, chosen: Sequence[tuple[Scheme, int, int]], settled_up_to: int | None) -> Ranged:
        buckets, points = [], []
        for place, (scheme, first, last) in enumerate(chosen):
            solved = [size for size in self._solved_from(first) if size <= last]
            points += [RangePoint(size, self._time(scheme, size), self._best_us[size], place) for size in solved]
            # Each solved size vouches for those up to the next.
            ends = [*(self._sizes[bisect_left(self._sizes, size) - 1] for size in solved[1:]), last]
            ratios = [
                self._time(scheme, probe) / self._best_us[size]
                for size, end in zip(solved, ends, strict=True)
                for probe in (size, *_probes(self._between(size, end)))
            ]
            worst = ceil(max(*ratios, 1) * 10**RATIO_DIGITS - 1e-6) / 10**RATIO_DIGITS
            is_settled = settled_up_to is None or last <= settled_up_to
            buckets.append(
                Bucket(first, last, scheme.written, min(worst, 1 + self._problem.tolerance) if is_settled else worst)
            )
        advice: dict[str, Finding] = {}
        for size, _, _, place in reversed(points):
            for found in self._operator(size).advice(self._tiling(chosen[place][0], size)):
                at_size = text("logic.range.at", field=self._field, size=size, reason=found.message)
                advice.setdefault(found.cause, replace(found, message=at_size))
        tiling = self._tiling(chosen[-1][0], self._sizes[-1])
        estimate = self._operator(self._sizes[-1]).estimate(tiling)
        assert estimate
        return Ranged(
            self._field, tuple(buckets), tuple(points), len(self._solved), len(self._sizes),
            Candidate(tiling, estimate), tuple(advice.values()), self._legality.used_a_proof, settled_up_to,
        )  # fmt: skip
