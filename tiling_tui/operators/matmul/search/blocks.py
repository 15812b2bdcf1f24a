"""The exact search: branch and bound over the base block, then the shares, then the staging through L1 and L0.

Blocks are bounded in groups, and only a group that may hold the answer is halved.
"""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from math import inf
from typing import NamedTuple

from tiling_tui.core.control import Control, Progress
from tiling_tui.operators.interface import Candidate, Constraint, SearchOutcome
from tiling_tui.operators.matmul.constraints import M_AXIS, N_AXIS
from tiling_tui.operators.matmul.cost import Estimator, Reach
from tiling_tui.operators.matmul.layout import API_BLOCK_UNIT, Layout
from tiling_tui.operators.matmul.search.conditions import Conditions, Domain
from tiling_tui.operators.matmul.search.context import REAL_GAIN, BestFound, SearchContext, SearchStopped
from tiling_tui.operators.matmul.search.sharing import ShareSearch, Side, block_bound, sides
from tiling_tui.operators.matmul.search.staging import reach_of, reach_under


class _Blocks(NamedTuple):
    """Base blocks with any of these sides. Of equal bounds, a group is opened first and the smaller block wins."""

    bound_us: float
    is_one: bool
    corner: tuple[int, int]
    ms: Sequence[Side]
    ns: Sequence[Side]
    reach: Reach
    conditions: Conditions


def search(layout: Layout, rules: Sequence[Constraint], control: Control, runners_up: bool) -> SearchOutcome:
    """The search keeps to the rules that it knows by construction. Any other of `rules` that an answer turns out to
    break becomes one more condition, and the search starts again."""
    added: list[Constraint] = []
    while True:
        outcome = _search(layout, added, control, runners_up)
        found = [layout.problem.shape | dict(c.tiling) for c in (outcome.best, *outcome.runners_up) if c]
        if not (broken := [rule for rule in rules if not all(map(rule.holds, found))]):
            return outcome
        added += broken


def _search(layout: Layout, added: Sequence[Constraint], control: Control, runners_up: bool) -> SearchOutcome:
    estimator, best = Estimator(layout), BestFound(control, layout.problem.optimize, runners_up)
    context = SearchContext(layout, estimator.model, Domain(layout, added, best.keep_going), best)
    try:
        _search_blocks(context)
        complete = True
    except SearchStopped:
        complete = layout.problem.optimize and best.is_proved()
    found = [Candidate(entry.tiling, estimator.estimate(entry.tiling)) for entry in best.standings()]
    if not found:
        return SearchOutcome(None, complete, None if complete else best.bound_us())
    best_us = found[0].estimate.time_us
    if complete:
        control.report(Progress("searching", 1.0, best_us, best_us))
    return SearchOutcome(found[0], complete, best_us if complete else best.bound_us(), tuple(found[1:]))


def _search_blocks(context: SearchContext) -> None:
    conditions, best = context.domain.narrow(), context.best
    if conditions is None:
        return
    ms, ns = (
        list(sides(context, *axis))
        for axis in ((M_AXIS, context.model.workloads.a), (N_AXIS, context.model.workloads.b))
    )
    queue = list(_bounded(context, ms, ns, conditions)) if ms and ns else []
    best.watch(
        lambda under_us: sum(len(b.ms) * len(b.ns) for b in queue if b.bound_us < under_us) / (len(ms) * len(ns))
    )
    while queue and queue[0].bound_us < best.cutoff_us:
        best.floor_us = max(best.floor_us or 0, queue[0].bound_us)
        if queue[0].is_one:
            _search_block(context, queue[0])
            heappop(queue)
            best.finish_block(queue[0].bound_us if queue else inf)
        else:
            halves = [half for sides in _halves(queue[0]) for half in _bounded(context, *sides, queue[0].conditions)]
            heappop(queue)
            for half in halves:
                heappush(queue, half)


def _search_block(context: SearchContext, block: _Blocks) -> None:
    (m,), (n,) = block.ms, block.ns
    context.best.start_block(m.base, n.base)
    reach = reach_under(context, m.base, n.base, block.reach, block.conditions)
    if reach and block_bound(context, m, n, reach) < context.best.cutoff_us:
        ShareSearch(context, m, n, reach, block.conditions).run()


def _halves(blocks: _Blocks) -> Iterator[tuple[Sequence[Side], Sequence[Side]]]:
    """Across the side whose ends are further apart as a ratio, since that is what loosens the bound."""
    ms, ns = blocks.ms, blocks.ns
    cuts_m = ms[-1].base * ns[0].base > ns[-1].base * ms[0].base
    cut = ms if cuts_m else ns
    middle = max(sum(side.base**2 < cut[0].base * cut[-1].base for side in cut), 1)
    for half in (cut[:middle], cut[middle:]):
        yield (half, ns) if cuts_m else (ms, half)


def _bounded(
    context: SearchContext, ms: Sequence[Side], ns: Sequence[Side], conditions: Conditions
) -> Iterator[_Blocks]:
    """Nothing when none of them fits or meets the conditions. The smallest block has the most room for staging."""
    context.best.keep_going()
    corner, is_one = (ms[0].base, ns[0].base), len(ms) == len(ns) == 1
    reach = reach_of(context, *corner)
    if reach and (narrowed := conditions.given({"base_m": _bases(ms), "base_n": _bases(ns)})):
        bound_us = block_bound(context, _kindest(ms), _kindest(ns), reach)
        yield _Blocks(bound_us if is_one else bound_us * REAL_GAIN, is_one, corner, ms, ns, reach, narrowed)


def _bases(sides: Sequence[Side]) -> int | range:
    return sides[0].base if len(sides) == 1 else range(sides[0].base, sides[-1].base + 1, API_BLOCK_UNIT)


def _kindest(sides: Sequence[Side]) -> Side:
    """A side that costs no more than any of these: as few tiles as the largest has, each as small as the smallest."""
    if len(sides) == 1:
        return sides[0]
    smallest, matrix = sides[0].uncut, sides[0].matrix
    requests = 0 if matrix.rows_run_along_k else matrix.fewest_requests(smallest.first)
    uncut = smallest._replace(tiles=sides[-1].uncut.tiles, requests=requests, is_unusual=False)
    return sides[0]._replace(uncut=uncut, fills_block=False)
