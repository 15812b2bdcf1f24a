"""The failures that the arguments alone decide, in the order in which CANN checks them."""

from collections.abc import Iterator

from tiling_tui.cann.gettiling.calls import FREE
from tiling_tui.cann.gettiling.flaws import Flaw, capacity, crash
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, TilingObject
from tiling_tui.chips.dtypes import BITS
from tiling_tui.operators.matmul.layout import ACCUMULATOR_BYTES

LARGEST_SIDE = 2048
LARGEST_BASE_N_WITH_BIAS = 256


def argument_failures(tiler: TilingObject) -> Iterator[Flaw]:
    for check in (_bias_position, _block_sizes, _zero_shape, _block_sides, _crashes):
        yield from check(tiler)


def _bias_position(tiler: TilingObject) -> Iterator[Flaw]:
    if tiler.has_bias and tiler.bias.position == "TSCM" and tiler.chip.traits.matmul_writes_through_ub:
        yield Flaw("bias-tscm-unsupported", {"soc": tiler.chip.soc}, tiler.blame("set_bias_type", "enable_bias"))


def _block_sizes(tiler: TilingObject) -> Iterator[Flaw]:
    m, n, k = tiler.fixed
    hardware = tiler.chip.hardware
    for buffer, size, name, side, matrix in (
        ("L0A", hardware.L0A_SIZE, "base_m", m, tiler.a),
        ("L0B", hardware.L0B_SIZE, "base_n", n, tiler.b),
    ):
        if FREE not in (side, k) and (needed := matrix.bytes_of(side * k)) > size:
            facts = {name: side, "base_k": k, "element_bytes": matrix.element_bytes, **capacity(needed, size, buffer)}
            yield Flaw(f"fix-split-exceeds-{buffer.lower()}", facts, tiler.blame("base_k", name))
    if FREE not in (m, n) and (needed := m * n * ACCUMULATOR_BYTES) > tiler.sizes["L0C"]:
        facts = {"base_m": m, "base_n": n, **capacity(needed, tiler.sizes["L0C"], "L0C")}
        fits_the_chip = needed <= hardware.L0C_SIZE
        blamed = tiler.blame("L0C", "base_m", "base_n") if fits_the_chip else tiler.blame("base_m", "base_n")
        yield Flaw("fix-split-exceeds-l0c", facts, blamed, "limited" if fits_the_chip else None)


def _zero_shape(tiler: TilingObject) -> Iterator[Flaw]:
    if 0 in tiler.shape:
        yield Flaw("shape-zero", {"axis": "MNK"[tiler.shape.index(0)]}, tiler.blame("set_shape"))


def _block_sides(tiler: TilingObject) -> Iterator[Flaw]:
    if tiler.has_bias and tiler.has_bias_table and tiler.fixed.n > LARGEST_BASE_N_WITH_BIAS:
        room = capacity(tiler.fixed.n * ACCUMULATOR_BYTES, LARGEST_BASE_N_WITH_BIAS * ACCUMULATOR_BYTES, "BT")
        yield Flaw("bias-base-n-over-256", {"base_n": tiler.fixed.n, **room}, tiler.blame("base_n", "enable_bias"))
    for setting, name, side in (("base_m", "baseM", tiler.fixed.m), ("base_n", "baseN", tiler.fixed.n)):
        facts, needed = {"side": name, "value": side}, side * FRACTAL * ACCUMULATOR_BYTES
        if side > LARGEST_SIDE:
            yield Flaw("fix-split-single-dim-too-large", facts | {"limit": LARGEST_SIDE}, tiler.blame(setting))
        elif side > 0 and needed > tiler.sizes["L0C"]:
            facts |= capacity(needed, tiler.sizes["L0C"], "L0C")
            yield Flaw("fix-split-single-dim-too-large", facts, tiler.blame(setting, "L0C"), "l0c")


def _crashes(tiler: TilingObject) -> Iterator[Flaw]:
    for name, matrix in tiler.matrices.items():
        is_unsized = matrix.dtype in ("bool", "double") or matrix.dtype not in (*BITS, "float8_e8m0")
        if is_unsized or (name == "a" and matrix.bits == 64):
            facts = {"matrix": name.capitalize(), "dtype": matrix.dtype}
            blamed = tiler.blame(f"set_{name}_type")
            yield crash("unsized-type" if is_unsized else "wide-type", facts, blamed)
    if tiler.cores_to_share < 0:
        yield crash("negative-dim", {"dim": tiler.dim}, tiler.blame("set_dim"))
