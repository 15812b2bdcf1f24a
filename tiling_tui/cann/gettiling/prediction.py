"""Follows GetTiling step by step: arguments, shape, core split, base block, L1, final checks."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

from tiling_tui.cann.gettiling import automatic_route, mx, n_buffer
from tiling_tui.cann.gettiling.argument_checks import argument_failures
from tiling_tui.cann.gettiling.block_search import searched_block
from tiling_tui.cann.gettiling.calls import FREE, GET_TILING, Call
from tiling_tui.cann.gettiling.core_split import Share, fractals_of, resident_b_bytes, searched_share, share_of
from tiling_tui.cann.gettiling.cube_tiling import CubeTiling, cube_tiling
from tiling_tui.cann.gettiling.final_checks import early_failures, final_failures
from tiling_tui.cann.gettiling.flaws import B_DOES_NOT_STAY, REUSED, Flaw, capacity, crash
from tiling_tui.cann.gettiling.l1_plan import NO_PLAN, searched_plan
from tiling_tui.cann.gettiling.no_block import why_no_block
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, Mnk, TilingObject
from tiling_tui.chips.table import Chip
from tiling_tui.terms.arithmetic import ceil_div

TIGHT_L1 = 64 * 1024
_SPARSE_K_UNIT = 64


class Prediction(NamedTuple):
    failure: Flaw | None = None
    tiling: CubeTiling | None = None
    """What GetTiling fills in when it succeeds."""
    is_exact: bool = True
    """False where the outcome rests on steps of CANN's that the model follows only in outline."""
    tiling_is_exact: bool = True

    @property
    def code(self) -> int | None:
        return self.failure.code if self.failure else 0


def replay(chip: Chip, api: str, calls: Sequence[Call]) -> tuple[TilingObject, tuple[int | None, ...]]:
    """The object after these calls, and what each returned."""
    tiler = TilingObject(chip, api)
    return tiler, tuple(perform(tiler, call) for call in calls)


def perform(tiler: TilingObject, call: Call) -> int | None:
    """Makes any call on the object, a GetTiling too."""
    if call.name != GET_TILING.name:
        return tiler.apply(call)
    prediction = predict(tiler)
    tiler.keep_block(call, prediction.tiling.block if prediction.tiling else None)
    return prediction.code


def predict(tiler: TilingObject) -> Prediction:
    prediction = _outcome(tiler)
    return prediction if tiler.chip.traits.gettiling_replayed else prediction._replace(is_exact=False)


def _outcome(tiler: TilingObject) -> Prediction:
    if failure := next(argument_failures(tiler), None):
        return Prediction(failure)
    if failure := next(_shape_failures(tiler), None):
        return Prediction(failure, is_exact=tiler.cores_to_share == 1)
    is_regular = min(tiler.fixed) >= FREE and tiler.region.k > 0
    if tiler.cores_to_share > 1 and tiler.is_n_buffer:
        prediction = _n_buffer_route(tiler)
    else:
        prediction = (automatic_route.applies(tiler) and _automatic_route(tiler)) or _searching_route(tiler)
    return prediction if is_regular else prediction._replace(is_exact=False)


def _automatic_route(tiler: TilingObject) -> Prediction | None:
    """None where it gives way to the search."""
    parts, planned = automatic_route.parts_and_block(tiler)
    share, block = (
        share_of(tiler, parts, aligns_rows=True),
        _adjusted(tiler, planned._replace(k=planned.k - planned.k % tiler.a.c0)),
    )
    if any(early_failures(tiler, share.size, block)):
        return None
    if 0 in planned:
        return Prediction(_without_k(tiler), is_exact=False)
    plan = automatic_route.plan_for(tiler, planned) if block.k and planned.k >= tiler.a.c0 else NO_PLAN
    if tiler.is_mx and 0 in (*plan.a, *plan.b):
        return Prediction(_no_k_step(tiler))
    tiling = cube_tiling(tiler, share, block, plan, automatic=True)
    return Prediction(tiling=tiling, tiling_is_exact=not automatic_route.ranks_loosely(tiler))


def _n_buffer_route(tiler: TilingObject) -> Prediction:
    if failure := next(n_buffer.unsplit_k(tiler), None):
        return Prediction(failure)
    planned = automatic_route.large_block(tiler)
    if min(planned) < 0:
        return Prediction(why_no_block(tiler, share_of(tiler, Mnk(1, 1, 1), aligns_rows=False)))
    share, block = n_buffer.multi_core_share(tiler, planned), _adjusted(tiler, planned)
    failures = (*early_failures(tiler, share.size, block), *n_buffer.l1_failures(tiler, share.size, block))
    plan = automatic_route.plan_for(tiler, planned)
    return (
        Prediction(failures[0])
        if failures
        else Prediction(None, cube_tiling(tiler, share, block, plan, automatic=True))
    )


def _searching_route(tiler: TilingObject) -> Prediction:
    if (share := searched_share(tiler)) is None:
        return Prediction(_b_does_not_stay(tiler))
    if tiler.b.position == "TSCM" and tiler.cores_to_share > 1:
        tiler = copy(tiler)
        tiler.sizes = {**tiler.sizes, "L1": tiler.sizes["L1"] - resident_b_bytes(tiler, share.fractals)}
    if tiler.is_n_buffer and (failure := next(n_buffer.too_many_blocks(tiler), None)):
        return Prediction(failure)
    found = searched_block(tiler, share.fractals._replace(k=max(share.fractals.k, 1)))
    if found and tiler.region.k <= 0:
        return Prediction(_without_k(tiler))
    if found is None:
        return Prediction(_root_cause(tiler, why_no_block(tiler, share)))
    block = Mnk(found.m * FRACTAL, found.n * FRACTAL, found.k * tiler.a.c0)
    block = _adjusted(tiler, mx.beside_tscm(tiler, block) if tiler.is_mx else block)
    if tiler.is_n_buffer:
        block = n_buffer.one_core_block(tiler, block)
        if failure := next(n_buffer.l0_failures(tiler, block), None):
            return Prediction(failure)
    if block.n == 0:
        return Prediction(_root_cause(tiler, why_no_block(tiler, share)))
    return _planned(tiler, share, block)


def _planned(tiler: TilingObject, share: Share, block: Mnk) -> Prediction:
    plan = searched_plan(tiler, share, fractals_of(tiler, block))
    if plan is None or (tiler.is_mx and 0 in (*plan.a, *plan.b)):
        return Prediction(_no_k_step(tiler), is_exact=_plan_is_exact(tiler))
    failures = list(early_failures(tiler, share.size, block))
    if tiler.is_n_buffer:
        failures += n_buffer.l1_failures(tiler, share.size, block)
    if failures:
        return Prediction(failures[0])
    tiling = cube_tiling(tiler, share, block, plan)
    failure = next(final_failures(tiler, tiling), None)
    return Prediction(failure, None if failure else tiling, _plan_is_exact(tiler))


def _plan_is_exact(tiler: TilingObject) -> bool:
    """The plan for L1 decides the outcome only in a tight L1, or where CANN miscounts an input."""
    stages_in_ub = tiler.chip.traits.matmul_writes_through_ub and tiler.converts_in_ub
    return tiler.sizes["L1"] > TIGHT_L1 and tiler.a.bits == tiler.b.bits and not tiler.sparse and not stages_in_ub


def _adjusted(tiler: TilingObject, block: Mnk) -> Mnk:
    if tiler.sparse:
        block = block._replace(k=mx.whole_units(block.k, _SPARSE_K_UNIT))
    return mx.adjusted_block(tiler, block) if tiler.is_mx else block


def _shape_failures(tiler: TilingObject) -> Iterator[Flaw]:
    for axis, length in enumerate(tiler.region[:2]):
        if length > 0:
            continue
        if tiler.cores_to_share > 1 and tiler.shape.m == tiler.shape.n == FREE and length >= FREE:
            yield crash("no-shape", _axis_facts(tiler, axis), _shape_setters(tiler, axis))
        else:
            yield _missing_axis(tiler, axis)


def _missing_axis(tiler: TilingObject, axis: int) -> Flaw:
    facts, blamed = _axis_facts(tiler, axis), _shape_setters(tiler, axis)
    if _is_gap_in_single_shape(tiler, axis):
        return Flaw("no-block-single-shape-partial", facts, blamed)
    return Flaw("no-block-shape-unset-or-negative", facts, blamed, None if blamed else "unset")


def _is_gap_in_single_shape(tiler: TilingObject, axis: int) -> bool:
    return tiler.has_single_shape and tiler.region[axis] == FREE


def _axis_facts(tiler: TilingObject, axis: int) -> dict[str, int | str]:
    return {"axis": "MNK"[axis], "value": tiler.region[axis]}


def _shape_setters(tiler: TilingObject, axis: int) -> tuple[int, ...]:
    if tiler.has_single_shape:
        return tiler.blame("set_single_shape", "set_shape")
    if tiler.shape[axis] == FREE != tiler.org_shape[axis]:
        return tiler.blame("set_org_shape", "set_shape")
    return tiler.blame("set_shape", "set_org_shape")


def _without_k(tiler: TilingObject) -> Flaw:
    """CANN divides by K's block count, except on the route for transposed A with plain B."""
    facts, blamed = _axis_facts(tiler, 2), _shape_setters(tiler, 2)
    if tiler.region.k <= -tiler.a.c0 and tiler.a.transposed and not tiler.b.transposed:
        return Flaw("step-or-depth-zero", facts, blamed, "negative-k")
    return crash("single-k" if _is_gap_in_single_shape(tiler, 2) else "no-shape", facts, blamed)


def _no_k_step(tiler: TilingObject) -> Flaw:
    return crash("no-k-step", {"bytes_available": tiler.sizes["L1"]}, tiler.blame("L1"))


def _root_cause(tiler: TilingObject, failure: Flaw) -> Flaw:
    """Names the root of the matter, where a block fails only because of something else."""
    if _is_gap_in_single_shape(tiler, 2):
        return _missing_axis(tiler, 2)
    if tiler.is_reused and not (failure.blamed and tiler.calls[failure.blamed[0]].name == "set_fix_split"):
        facts = {"base_m": tiler.fixed.m, "base_n": tiler.fixed.n, **dict(zip("MNK", tiler.region, strict=True))}
        return Flaw(REUSED, facts, tiler.blame("set_shape", "base_m", "base_n"))
    return failure


def _b_does_not_stay(tiler: TilingObject) -> Flaw:
    whole = fractals_of(tiler, tiler.region)
    narrowest = whole._replace(n=ceil_div(whole.n, tiler.cores_to_share))
    facts = {"dim": tiler.dim, "columns": narrowest.n * FRACTAL, "K": tiler.region.k}
    facts |= capacity(resident_b_bytes(tiler, narrowest), tiler.sizes["L1"], "L1")
    return Flaw(B_DOES_NOT_STAY, facts, tiler.blame("set_b_type", "set_dim"))
