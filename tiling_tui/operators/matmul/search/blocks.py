"""The exact search: branch and bound over the base block, then the shares, then the staging through L1 and L0."""

from collections.abc import Iterator
from typing import NamedTuple

from tiling_tui.core.control import Control, Progress
from tiling_tui.operators.interface import Candidate, SearchOutcome
from tiling_tui.operators.matmul.constraints import M_AXIS, N_AXIS
from tiling_tui.operators.matmul.cost import Estimator, Reach
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.operators.matmul.search.conditions import Conditions, Domain
from tiling_tui.operators.matmul.search.context import Context, Podium, Stop
from tiling_tui.operators.matmul.search.sharing import ShareSearch, Side, block_bound, sides
from tiling_tui.operators.matmul.search.staging import reach_of, reach_under


class _Block(NamedTuple):
    bound_us: float
    m: Side
    n: Side
    reach: Reach
    conditions: Conditions


def search(layout: Layout, control: Control) -> SearchOutcome:
    estimator, podium = Estimator(layout), Podium(control, layout.problem.optimize)
    context = Context(layout, estimator.model, Domain(layout, podium.keep_going), podium)
    try:
        _search_blocks(context)
        complete = True
    except Stop:
        complete = layout.problem.optimize and podium.is_proved()
    found = [Candidate(entry.tiling, estimator.estimate(entry.tiling)) for entry in podium.standings()]
    if not found:
        return SearchOutcome(None, complete, None if complete else podium.bound_us())
    best_us = found[0].estimate.time_us
    if complete:
        control.report(Progress("searching", 1.0, best_us, best_us))
    return SearchOutcome(found[0], complete, best_us if complete else podium.bound_us(), tuple(found[1:]))


def _search_blocks(context: Context) -> None:
    conditions, podium = context.domain.narrow(), context.podium
    if conditions is None:
        return
    blocks = sorted(_blocks(context, conditions), key=lambda block: block.bound_us)
    podium.expect_blocks([block.bound_us for block in blocks])
    for bound_us, m, n, loose_reach, narrowed in blocks:
        if bound_us >= podium.cutoff_us:
            return
        reach = reach_under(context, m.base, n.base, loose_reach, narrowed)
        if reach and block_bound(context, m, n, reach) < podium.cutoff_us:
            ShareSearch(context, m, n, reach, narrowed).run()
        podium.finish_block()


def _blocks(context: Context, conditions: Conditions) -> Iterator[_Block]:
    widths = list(sides(context, N_AXIS, context.model.workloads.b))
    for m in sides(context, M_AXIS, context.model.workloads.a):
        for n in widths:
            context.podium.keep_going()
            reach = reach_of(context, m.base, n.base)
            if reach is None:
                break
            if narrowed := conditions.given({"base_m": m.base, "base_n": n.base}):
                yield _Block(block_bound(context, m, n, reach), m, n, reach, narrowed)
