"""Why no base block fits. CANN logs the same line for all of these."""

from collections.abc import Iterator
from copy import copy
from itertools import chain

from tiling_tui.cann.gettiling.block_search import (
    LONGEST_FREE_SIDE,
    N_BUFFER_L0C,
    l1_bytes,
    searched_block,
    tried_blocks,
    width_floor,
    width_unit,
)
from tiling_tui.cann.gettiling.calls import FREE
from tiling_tui.cann.gettiling.core_split import Share, whole_share
from tiling_tui.cann.gettiling.flaws import OVER_CORE_SHARE, Flaw, capacity
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, FRACTAL_BYTES, ROW_BYTES, Mnk, TilingObject
from tiling_tui.operators.matmul.layout import ACCUMULATOR_BYTES
from tiling_tui.terms.arithmetic import round_up


def why_no_block(tiler: TilingObject, share: Share) -> Flaw:
    """For a share in which the search found none."""
    reasons = chain(
        _negative_side(tiler),
        _over_the_matrix(tiler),
        _limited_buffers(tiler, share),
        _over_the_share(tiler, share),
        _unseen_room(tiler, share),
        _no_l0_room(tiler, share),
        _base_m_without_base_n(tiler, share),
    )
    return next(reasons, None) or _none_of_those_tried(tiler, share)


def _none_of_those_tried(tiler: TilingObject, share: Share) -> Flaw:
    """For when a block would fit, but none of the few that CANN tries does."""
    needs = [l1_bytes(tiler, block) for block in tried_blocks(tiler, share.fractals)]
    block = _smallest_block(tiler, share)
    if needs or "L1" in tiler.set_by:
        needed = min(needs, default=l1_bytes(tiler, block))
        facts = capacity(needed, tiler.sizes["L1"], "L1")
        return Flaw("no-block-l1-too-small", facts, tiler.blame("L1", "base_m", "base_n"), "tried")
    facts = {"base_m": block.m * FRACTAL, "base_n": block.n * FRACTAL}
    return Flaw("no-block-fix-split-no-l0-room", facts, tiler.blame("base_m", "base_n", "L0C", "BT"), "tried")


def _smallest_block(tiler: TilingObject, share: Share) -> Mnk:
    m, n, _ = tiler.fixed
    return Mnk(1 if m == FREE else m // FRACTAL, width_floor(tiler, share.fractals.n) if n == FREE else n // FRACTAL, 1)


def _largest_sides(tiler: TilingObject, share: Share) -> tuple[int, int]:
    return share.fractals.m * FRACTAL, round_up(share.fractals.n, width_unit(tiler)) * FRACTAL


def _negative_side(tiler: TilingObject) -> Iterator[Flaw]:
    for setting, name, side in (("base_m", "baseM", tiler.fixed.m), ("base_n", "baseN", tiler.fixed.n)):
        if side < FREE:
            yield Flaw("no-block-fix-split-negative", {"side": name, "value": side}, tiler.blame(setting))


def _over_the_matrix(tiler: TilingObject) -> Iterator[Flaw]:
    largest = _largest_sides(tiler, whole_share(tiler))
    source = "set_single_shape" if tiler.has_single_shape else "set_shape"
    units = (FRACTAL, FRACTAL * width_unit(tiler))
    for axis, side, length, limit, unit in zip("mn", tiler.fixed, tiler.region, largest, units, strict=False):
        if side > limit:
            facts = {f"base_{axis}": side, axis.upper(): length, "unit": unit, "largest": round_up(length, unit)}
            variant = "single" if tiler.has_single_shape else None
            yield Flaw(f"no-block-base-{axis}-over-{axis}", facts, tiler.blame(f"base_{axis}", source), variant)


def _limited_buffers(tiler: TilingObject, share: Share) -> Iterator[Flaw]:
    block, sizes = _smallest_block(tiler, share), tiler.sizes
    sides = {"base_m": block.m * FRACTAL, "base_n": block.n * FRACTAL}
    if (needed := l1_bytes(tiler, block)) > sizes["L1"]:
        facts = sides | capacity(needed, sizes["L1"], "L1")
        facts["extra_bytes"] = needed - (block.m + block.n) * FRACTAL_BYTES
        variant = "extras" if facts["extra_bytes"] > 0 else "tried" if facts["extra_bytes"] else None
        yield Flaw("no-block-l1-too-small", facts, tiler.blame("L1"), variant)
    if sizes["L0C"] < (needed := sides["base_m"] * sides["base_n"] * ACCUMULATOR_BYTES) <= tiler.full_size("L0C"):
        yield Flaw("no-block-l0c-too-small", sides | capacity(needed, sizes["L0C"], "L0C"), tiler.blame("L0C"))
    if tiler.has_bias and tiler.has_bias_table and tiler.fixed.n == FREE and share.fractals.n > 1:
        width = FRACTAL * (1 if block.n == width_unit(tiler) else block.n)
        if (needed := width * ACCUMULATOR_BYTES) > sizes["BT"]:
            facts = {"base_n": width, **capacity(needed, sizes["BT"], "BT")}
            yield Flaw("no-block-bt-too-small", facts, tiler.blame("BT", "enable_bias"))


def _over_the_share(tiler: TilingObject, share: Share) -> Iterator[Flaw]:
    for axis, side, limit in zip("mn", tiler.fixed, _largest_sides(tiler, share), strict=False):
        if side > limit:
            facts = {
                **dict(zip("MNK", tiler.region, strict=True)),
                "dim": tiler.dim,
                "single_core_m": share.size.m,
                "single_core_n": share.size.n,
                "side": f"base{axis.upper()}",
                "value": side,
                "largest": limit,
            }
            yield Flaw(OVER_CORE_SHARE, facts, tiler.blame(f"base_{axis}", "set_dim"))


def _unseen_room(tiler: TilingObject, share: Share) -> Iterator[Flaw]:
    """Blocks that the chip has room for, and that the search rules out all the same."""
    block = _smallest_block(tiler, share)
    m, n = block.m * FRACTAL, block.n * FRACTAL
    if tiler.has_bias and block.n > LONGEST_FREE_SIDE and searched_block(_without_bias(tiler), share.fractals):
        yield Flaw("no-block-bias-base-n-over-1024", {"base_n": n}, tiler.blame("base_n", "enable_bias"))
    if tiler.is_n_buffer and N_BUFFER_L0C < (needed := m * n * ACCUMULATOR_BYTES) <= tiler.sizes["L0C"]:
        facts = {"base_m": m, "base_n": n, **capacity(needed, N_BUFFER_L0C, "L0C")}
        yield Flaw("no-block-nbuffer33-half-l0c", facts, tiler.blame("base_m", "base_n", "set_matmul_config_params"))


def _without_bias(tiler: TilingObject) -> TilingObject:
    other = copy(tiler)
    other.has_bias = False
    return other


def _no_l0_room(tiler: TilingObject, share: Share) -> Iterator[Flaw]:
    if tiler.a.bits > 8 and tiler.a.dtype != "float32":
        return
    block, hardware = _smallest_block(tiler, share), tiler.chip.hardware
    is_float32, a_is_transposed = tiler.a.dtype == "float32", tiler.a.transposed
    for axis, side, is_padded, buffer, size in (
        ("m", block.m, a_is_transposed, "L0A", hardware.L0A_SIZE),
        ("n", block.n, a_is_transposed or not tiler.b.transposed, "L0B", hardware.L0B_SIZE),
    ):
        k_bytes = ROW_BYTES * (2 if is_float32 and is_padded else 1)
        if (needed := 2 * side * FRACTAL * k_bytes) > size:
            facts = {"side": f"base{axis.upper()}", "value": side * FRACTAL, "k_bytes": k_bytes}
            facts |= capacity(needed, size, buffer)
            yield Flaw("no-block-fix-split-no-l0-room", facts, tiler.blame(f"base_{axis}"))


def _base_m_without_base_n(tiler: TilingObject, share: Share) -> Iterator[Flaw]:
    width = _smallest_block(tiler, share).n * FRACTAL
    if tiler.fixed.n == FREE and (needed := tiler.fixed.m * width * ACCUMULATOR_BYTES) > tiler.sizes["L0C"]:
        facts = {"base_m": tiler.fixed.m, "base_n": width, **capacity(needed, tiler.sizes["L0C"], "L0C")}
        yield Flaw("no-block-base-m-without-base-n", facts, tiler.blame("base_m"))
