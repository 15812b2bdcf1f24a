"""Which predictions may be called certain.

Certain is a measured class, not a proof. Outside it the verdict depends on choices of CANN's that we only estimate.
"""

from tiling_tui.cann.gettiling import n_buffer
from tiling_tui.cann.gettiling.block_search import width_floor, width_unit
from tiling_tui.cann.gettiling.calls import FREE, GET_TILING
from tiling_tui.cann.gettiling.core_split import Share, rival_shares
from tiling_tui.cann.gettiling.final_checks import checks_batch, checks_veccalc, needs_one_k_block
from tiling_tui.cann.gettiling.flaws import OVER_CORE_SHARE, Flaw
from tiling_tui.cann.gettiling.no_block import block_failures
from tiling_tui.cann.gettiling.prediction import Prediction, splits_automatically
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, TilingObject
from tiling_tui.terms.arithmetic import round_up

_MEASURED_TYPES = ("float16", "bfloat16", "float32", "int8", "int4")
_AMPLE_L1 = 256 * 1024
LONGEST_SAFE_SIDE = 512


def is_certain(tiler: TilingObject, prediction: Prediction) -> bool:
    failure, share = prediction.failure, prediction.share
    if not tiler.chip.traits.rules_verified:
        return False
    if failure and failure.is_exact:
        return not tiler.is_reused
    if not failure and splits_automatically(tiler):
        return min(tiler.fixed) >= FREE and tiler.region.k > 0
    if share is None or not _is_ordinary(tiler):
        return False
    if not (_failure_is_firm(tiler, failure, share) if failure else _success_is_firm(tiler)):
        return False
    return _holds_for_other_splits(tiler, failure)


def _is_ordinary(tiler: TilingObject) -> bool:
    return (
        tiler.a.dtype == tiler.b.dtype
        and tiler.a.dtype in _MEASURED_TYPES
        and "TSCM" not in (tiler.a.position, tiler.b.position)
        and not tiler.sparse
        and tiler.schedule != n_buffer.SCHEDULE
        and tiler.region.k > 0
        and all(call.name != GET_TILING.name for call in tiler.calls)
    )


def _failure_is_firm(tiler: TilingObject, failure: Flaw, share: Share) -> bool:
    match failure.cause:
        case "no-block-base-m-over-m" | "no-block-base-n-over-n":
            side = failure.facts.get("base_m") or failure.facts["base_n"]
            return bool(side > failure.facts["largest"] + FRACTAL)
        case "batch-exceeds-l1" | "c-veccalc-n-unaligned":
            return tiler.cores_to_share == 1
        case "outer-product-k-not-single-block":
            longest = max(*tiler.fixed[:2], FRACTAL * width_floor(tiler, share.fractals.n) * (tiler.fixed.n == FREE))
            return tiler.a.bytes_of(share.size.k * max(longest, FRACTAL)) > tiler.chip.hardware.L0A_SIZE // 2
    return failure.cause.startswith("no-block-") and failure.variant != "tried"


def _success_is_firm(tiler: TilingObject) -> bool:
    untouched = ["L0C", "BT"] if tiler.chip.has_split_cores else ["L0C", "BT", "UB"]
    depends_on_the_share = checks_batch(tiler) or checks_veccalc(tiler)
    return (
        tiler.sizes["L1"] >= _AMPLE_L1
        and all(tiler.sizes[memory] == tiler.full_size(memory) for memory in untouched)
        and max(tiler.fixed[:2]) <= LONGEST_SAFE_SIDE
        and not needs_one_k_block(tiler)
        and not (depends_on_the_share and tiler.cores_to_share > 1)
        and _fits_the_matrix_unpadded(tiler)
        and _tile_leaves_room_in_ub(tiler)
    )


def _fits_the_matrix_unpadded(tiler: TilingObject) -> bool:
    m, n, _ = tiler.region
    return bool(tiler.fixed.m <= round_up(m, FRACTAL) and tiler.fixed.n <= round_up(n, FRACTAL * width_unit(tiler)))


def _tile_leaves_room_in_ub(tiler: TilingObject) -> bool:
    """Where C passes through UB, a free block of 4-byte results may fill it."""
    if tiler.has_bias_table or tiler.c.bits < 32 or FREE not in tiler.fixed[:2]:
        return True
    m, n, _ = tiler.region
    return tiler.c.bytes_of(round_up(m, FRACTAL) * round_up(n, FRACTAL * width_unit(tiler))) <= tiler.sizes["UB"] // 2


def _holds_for_other_splits(tiler: TilingObject, failure: Flaw | None) -> bool:
    has_fixed_side = tiler.fixed[:2] != (FREE, FREE)
    if tiler.cores_to_share == 1 or not (has_fixed_side or failure):
        return True
    if failure and failure.cause != OVER_CORE_SHARE and not failure.cause.startswith("no-block-"):
        return not tiler.split_k
    if has_fixed_side and (tiler.split_k or tiler.a.transposed) and (not failure or failure.cause == OVER_CORE_SHARE):
        return False
    return all(any(block_failures(tiler, share)) == bool(failure) for share in rival_shares(tiler))
