"""Follows GetTiling step by step: arguments, shape, core split, base block, L1, final checks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiling_tui.cann.gettiling import n_buffer
from tiling_tui.cann.gettiling.argument_checks import argument_failures
from tiling_tui.cann.gettiling.block_search import likely_block
from tiling_tui.cann.gettiling.calls import FREE, GET_TILING, Call
from tiling_tui.cann.gettiling.core_split import Share, fractals_of, likely_share, resident_b_bytes
from tiling_tui.cann.gettiling.final_checks import final_failures
from tiling_tui.cann.gettiling.flaws import REUSED, Flaw, capacity, crash
from tiling_tui.cann.gettiling.l1_plan import L1Plan, likely_plan
from tiling_tui.cann.gettiling.no_block import block_failures, search_failure
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, Mnk, TilingObject
from tiling_tui.chips.table import Chip
from tiling_tui.operators.matmul.layout import ACCUMULATOR_BYTES
from tiling_tui.terms.arithmetic import ceil_div, round_up

_ELEMENTS_PER_CORE = 26214
"""80% of a 128 x 256 block: where the automatic split changes from its small form to its large one."""
_ROWS_FOR_LARGE_SPLIT = 128


class Prediction(NamedTuple):
    failure: Flaw | None = None
    share: Share | None = None
    block: Mnk | None = None
    """In elements."""
    plan: L1Plan | None = None

    @property
    def code(self) -> int | None:
        return self.failure.code if self.failure else 0


def replay(chip: Chip, api: str, calls: Sequence[Call]) -> tuple[TilingObject, tuple[int | None, ...]]:
    """The object after these calls, and what each returned."""
    tiler = TilingObject(chip, api)
    returns = []
    for call in calls:
        if call.name == GET_TILING.name:
            earlier = predict(tiler)
            tiler.keep_block(call, None if earlier.failure else earlier.block)
            returns.append(earlier.code)
        else:
            returns.append(tiler.apply(call))
    return tiler, tuple(returns)


def predict(tiler: TilingObject) -> Prediction:
    if failure := next(argument_failures(tiler), None):
        return Prediction(failure)
    if splits_automatically(tiler):
        keeps_the_block = tiler.fixed[:2] != (FREE, FREE) and not may_override_block(tiler)
        return Prediction(block=_unsearched_block(tiler) if keeps_the_block else None)
    if failure := next(_shape_failures(tiler), None):
        return Prediction(failure)
    if tiler.cores_to_share > 1:
        if tiler.schedule == n_buffer.SCHEDULE:
            block = _unsearched_block(tiler)
            return Prediction(next(n_buffer.multi_core_failures(tiler, block), None), block=block)
        if failure := _b_does_not_stay(tiler):
            return Prediction(failure)
    return predict_for(tiler, likely_share(tiler))


def predict_for(tiler: TilingObject, share: Share) -> Prediction:
    """The rest of GetTiling, given how it splits the work."""
    is_n_buffer = tiler.schedule == n_buffer.SCHEDULE
    if is_n_buffer and (failure := next(n_buffer.too_many_blocks(tiler), None)):
        return Prediction(failure, share)
    if failure := next(block_failures(tiler, share), None):
        return Prediction(_no_block(tiler, failure), share)
    if tiler.region.k <= 0:
        return Prediction(_without_k(tiler), share)
    if (fractals := likely_block(tiler, share.fractals)) is None:
        return Prediction(_no_block(tiler, search_failure(tiler, share)), share)
    if is_n_buffer:
        block = n_buffer.one_core_block(tiler, fractals.n * FRACTAL)
        return Prediction(next(n_buffer.one_core_failures(tiler, block), None), share, block)
    fractals = _adjusted(tiler, fractals)
    block = Mnk(fractals.m * FRACTAL, fractals.n * FRACTAL, fractals.k * tiler.a.c0)
    plan = likely_plan(tiler, share.fractals, fractals)
    return Prediction(next(final_failures(tiler, share.size, block, plan), None), share, block, plan)


def splits_automatically(tiler: TilingObject) -> bool:
    """With no SetShape for M and N, A2 and A3 take another route, which overrides a fixed block and checks nothing."""
    if not (
        tiler.chip.traits.gettiling_splits_automatically
        and tiler.chip.traits.rules_verified
        and tiler.cores_to_share > 1
        and _takes_the_original_shape(tiler)
    ):
        return False
    if tiler.split_k or tiler.schedule != "INNER_PRODUCT" or min(tiler.region[:2]) <= 0:
        return False
    m, n, _ = tiler.region
    threshold = _ELEMENTS_PER_CORE * tiler.dim
    return m * n < threshold or (m * n > threshold and m >= _ROWS_FOR_LARGE_SPLIT)


def may_override_block(tiler: TilingObject) -> bool:
    return splits_automatically(tiler) and tiler.region.m * tiler.region.n < _ELEMENTS_PER_CORE * tiler.dim


def _unsearched_block(tiler: TilingObject) -> Mnk:
    """Where CANN does not search, it takes the block that its manual recommends."""
    return tiler.fixed._replace(k=FREE).or_else(Mnk(128, 256, n_buffer.BLOCK_K_BYTES * 8 // tiler.a.bits))


def _takes_the_original_shape(tiler: TilingObject) -> bool:
    return tiler.shape.m == tiler.shape.n == FREE


def _shape_failures(tiler: TilingObject) -> Iterator[Flaw]:
    for axis, length in enumerate(tiler.region[:2]):
        if length > 0:
            continue
        if tiler.cores_to_share > 1 and _takes_the_original_shape(tiler) and length >= FREE:
            yield crash("no-shape", _axis_facts(tiler, axis), _shape_setters(tiler, axis))
        else:
            yield _missing_axis(tiler, axis)._replace(is_exact=tiler.cores_to_share == 1)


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


def _no_block(tiler: TilingObject, failure: Flaw) -> Flaw:
    """Names the root of the matter, where a block fails only because of something else."""
    if _is_gap_in_single_shape(tiler, 2):
        return _missing_axis(tiler, 2)
    if tiler.is_reused:
        facts = {"base_m": tiler.fixed.m, "base_n": tiler.fixed.n, **dict(zip("MNK", tiler.region, strict=True))}
        return Flaw(REUSED, facts, tiler.blame("set_shape", "base_m", "base_n"))
    return failure


def _b_does_not_stay(tiler: TilingObject) -> Flaw | None:
    whole = fractals_of(tiler, tiler.region)
    columns = ceil_div(whole.n, tiler.cores_to_share)
    if tiler.b.position != "TSCM" or (needed := resident_b_bytes(whole._replace(n=columns))) <= tiler.sizes["L1"]:
        return None
    facts = {"dim": tiler.dim, "columns": columns * FRACTAL, "K": tiler.region.k}
    facts |= capacity(needed, tiler.sizes["L1"], "L1")
    return Flaw("b-tscm-multicore-split", facts, tiler.blame("set_b_type", "set_dim"))


def _adjusted(tiler: TilingObject, block: Mnk) -> Mnk:
    """Sparse B needs baseK in multiples of 64, and OUTER_PRODUCT keeps two C tiles in L0C."""
    if tiler.sparse:
        block = block._replace(k=round_up(block.k, max(64 // tiler.a.c0, 1)))
    tile_bytes = block.m * block.n * FRACTAL * FRACTAL * ACCUMULATOR_BYTES
    if tiler.schedule == "OUTER_PRODUCT" and 2 * tile_bytes > tiler.sizes["L0C"]:
        if tiler.traverse == "FIRSTN":
            return block._replace(m=ceil_div(block.m, 2))
        if tiler.traverse == "FIRSTM":
            return block._replace(n=ceil_div(block.n, 2))
    return block
