"""The exact search: branch and bound over the base block, then the shares, then the staging through L1 and L0."""

from collections.abc import Iterator

from tiling_tui.base.control import Control, Progress
from tiling_tui.base.terms import round_up
from tiling_tui.operators.interface import Candidate, SearchOutcome
from tiling_tui.operators.matmul.conditions import Conditions, Domain
from tiling_tui.operators.matmul.constraints import M_AXIS, N_AXIS, Axis
from tiling_tui.operators.matmul.estimates import Estimator
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.operators.matmul.podium import Podium, Stop
from tiling_tui.operators.matmul.share_search import ShareSearch
from tiling_tui.operators.matmul.staging_search import Context, StagingSearch, reach_of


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
    for block in blocks:
        if block.bound_us >= podium.cutoff_us:
            return
        block.run()
        podium.finish_block()


def _blocks(context: Context, conditions: Conditions) -> Iterator[ShareSearch]:
    for base_m in _sides(context, M_AXIS):
        for base_n in _sides(context, N_AXIS):
            context.podium.keep_going()
            reach = reach_of(context, base_m, base_n)
            if reach is None:
                break
            if narrowed := conditions.given({"base_m": base_m, "base_n": base_n}):
                yield ShareSearch(context, StagingSearch(context, base_m, base_n, reach), narrowed)


def _sides(context: Context, axis: Axis) -> range:
    """A block beyond the matrix does nothing that a trimmed one does not, unless a condition asks for it."""
    if context.holds(axis.base, axis.share):
        return context.domain.allowed[axis.base]
    length = context.layout.problem.shape[axis.length]
    return context.domain.between(axis.base, 1, round_up(length, context.layout.block_unit))
