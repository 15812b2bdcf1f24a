"""The exact search: branch and bound over the base block, then the shares, then the staging through L1 and L0."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiling_tui.core.control import Control, Progress
from tiling_tui.operators.interface import Candidate, Constraint, SearchOutcome
from tiling_tui.operators.matmul.constraints import M_AXIS, N_AXIS
from tiling_tui.operators.matmul.cost import Estimator, Reach
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.operators.matmul.search.conditions import Conditions, Domain
from tiling_tui.operators.matmul.search.context import BestFound, SearchContext, SearchStopped
from tiling_tui.operators.matmul.search.sharing import ShareSearch, Side, block_bound, sides
from tiling_tui.operators.matmul.search.staging import reach_of, reach_under


class _Block(NamedTuple):
    bound_us: float
    m: Side
    n: Side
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
    blocks = sorted(_blocks(context, conditions), key=lambda block: block.bound_us)
    best.expect_blocks([block.bound_us for block in blocks])
    for bound_us, m, n, loose_reach, narrowed in blocks:
        if bound_us >= best.cutoff_us:
            return
        best.start_block(m.base, n.base)
        reach = reach_under(context, m.base, n.base, loose_reach, narrowed)
        if reach and block_bound(context, m, n, reach) < best.cutoff_us:
            ShareSearch(context, m, n, reach, narrowed).run()
        best.finish_block()


def _blocks(context: SearchContext, conditions: Conditions) -> Iterator[_Block]:
    widths = list(sides(context, N_AXIS, context.model.workloads.b))
    for m in sides(context, M_AXIS, context.model.workloads.a):
        for n in widths:
            context.best.keep_going()
            reach = reach_of(context, m.base, n.base)
            if reach is None:
                break
            if narrowed := conditions.given({"base_m": m.base, "base_n": n.base}):
                yield _Block(block_bound(context, m, n, reach), m, n, reach, narrowed)
