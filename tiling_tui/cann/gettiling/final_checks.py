"""What CANN checks once it has a block and a plan for L1."""

from collections.abc import Iterator

from tiling_tui.cann.gettiling.block_search import bias_bytes
from tiling_tui.cann.gettiling.cube_tiling import CubeTiling
from tiling_tui.cann.gettiling.flaws import Flaw, capacity
from tiling_tui.cann.gettiling.l1_plan import L1Plan
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, ROW_BYTES, Mnk, TilingObject
from tiling_tui.operators.matmul.layout import SCALE_BYTES, ub_padding


def early_failures(tiler: TilingObject, share: Mnk, block: Mnk) -> Iterator[Flaw]:
    """The checks that every route makes. `share` and `block` count elements."""
    yield from _veccalc_output(tiler, share)
    yield from _outer_product(tiler, share, block)


def final_failures(tiler: TilingObject, tiling: CubeTiling) -> Iterator[Flaw]:
    yield from _steps(tiler, tiling.share, tiling.plan)
    yield from _used_l1(tiler, tiling)
    yield from _used_ub(tiler, tiling.share, tiling.block)
    yield from _batch(tiler, tiling.share)


def l1_parts(tiler: TilingObject, block: Mnk) -> tuple[int, int, int]:
    """The bytes of one block of A, of one of B and of the bias, as shareL1Size counts them: without padding."""
    return (
        tiler.block_bytes(block, "L0A") * (tiler.a.position != "TSCM"),
        tiler.block_bytes(block, "L0B") * (tiler.b.position != "TSCM"),
        bias_bytes(tiler, block.n // FRACTAL),
    )


def needs_one_k_block(tiler: TilingObject) -> bool:
    return tiler.schedule == "OUTER_PRODUCT" and (tiler.is_mdl or tiler.batch > 0)


def checks_batch(tiler: TilingObject) -> bool:
    return tiler.batch > 0 and "set_batch_info_for_normal" not in tiler.set_by


def checks_veccalc(tiler: TilingObject) -> bool:
    return tiler.chip.traits.matmul_writes_through_ub and tiler.c.position == "VECCALC" and tiler.c.format == "ND"


def ub_parts(tiler: TilingObject, share: Mnk, block: Mnk) -> tuple[int, int]:
    """The bytes of UB for the C tile, and for padding rows that end off a 32-byte boundary."""
    if not tiler.chip.traits.matmul_pads_rows_in_ub:
        return 0, 0
    a, b = tiler.a, tiler.b
    sizes = {
        f"{name}_{axis}": size
        for name, sizes in (("single_core", share), ("base", block))
        for axis, size in zip("mnk", sizes, strict=True)
    }
    a_bits, b_bits = (matrix.bits * (matrix.position != "TSCM") for matrix in (a, b))  # TSCM never passes through UB.
    padding: int = ub_padding(sizes, a_bits, b_bits, a.transposed, b.transposed) if "ND" in (a.format, b.format) else 0
    if not tiler.chip.traits.matmul_writes_through_ub:
        return 0, padding
    c = tiler.c
    padding += ROW_BYTES * ((c.position, c.format) == ("GM", "ND") and share.n % c.c0 > 0)
    padding += block.n * SCALE_BYTES * (tiler.dequant == "TENSOR" and c.format == "NZ")
    holds_tile = c.position == "GM" or (c.position == "VECCALC" and c.format != "NZ")
    return c.bytes_of(block.m * block.n) * holds_tile, padding


def _veccalc_output(tiler: TilingObject, share: Mnk) -> Iterator[Flaw]:
    if checks_veccalc(tiler) and share.n % tiler.c.c0:
        facts = {
            "single_core_n": share.n,
            "element_bytes": tiler.c.element_bytes,
            "row_bytes": tiler.c.bytes_of(share.n),
        }
        yield Flaw("c-veccalc-n-unaligned", facts, tiler.blame("set_c_type", "set_shape"))


def _outer_product(tiler: TilingObject, share: Mnk, block: Mnk) -> Iterator[Flaw]:
    if needs_one_k_block(tiler) and block.k < share.k:
        facts = {"single_core_k": share.k, "base_k": block.k}
        yield Flaw("outer-product-k-not-single-block", facts, tiler.blame("set_matmul_config_params", "set_shape"))


def _steps(tiler: TilingObject, share: Mnk, plan: L1Plan) -> Iterator[Flaw]:
    b_bytes = tiler.b.bytes_of(share.n * share.k)
    facts = {"single_core_n": share.n, "single_core_k": share.k, **capacity(b_bytes, tiler.sizes["L1"], "L1")}
    if 0 in (*plan.a, *plan.b):
        blamed = tiler.blame("set_b_type" if tiler.b.position == "TSCM" else "set_a_type", "L1")
        yield Flaw("step-or-depth-zero", {"bytes_available": tiler.sizes["L1"]}, blamed, "tscm")
    elif plan.a.k_step < 0:
        # CANN rounds the negative count up, so one block too few becomes none.
        cause = "step-or-depth-zero" if plan.a.k_step == -1 else "step-exceeds-depth"
        yield Flaw(cause, facts, tiler.blame("set_sparse", "set_dim", "L1"))


def _used_l1(tiler: TilingObject, tiling: CubeTiling) -> Iterator[Flaw]:
    (a_bytes, b_bytes, extra), (depth_a, depth_b) = l1_parts(tiler, tiling.block), tiling.depths
    if (needed := depth_a * a_bytes + depth_b * b_bytes + extra) > tiler.sizes["L1"]:
        facts = {
            "depth_a1": depth_a,
            "depth_b1": depth_b,
            "a_block_bytes": a_bytes,
            "b_block_bytes": b_bytes,
            "extra_bytes": extra,
            **capacity(needed, tiler.sizes["L1"], "L1"),
        }
        if tiler.b.bits > tiler.a.bits:
            yield Flaw("used-l1-exceeds", facts, tiler.blame("set_b_type", "set_a_type"), "wider-b")
        else:
            yield Flaw("used-l1-exceeds", facts, tiler.blame("L1", "set_sparse", "base_m", "base_n"))


def _used_ub(tiler: TilingObject, share: Mnk, block: Mnk) -> Iterator[Flaw]:
    tile, padding = ub_parts(tiler, share, block)
    if tile + padding > tiler.sizes["UB"]:
        facts = {"base_m": block.m, "base_n": block.n, "element_bytes": tiler.c.element_bytes, "padding_bytes": padding}
        facts |= capacity(tile + padding, tiler.sizes["UB"], "UB")
        limited = ("UB",) if tiler.sizes["UB"] < tiler.full_size("UB") else ()
        blamed = tiler.blame(*limited, "base_m", "base_n", "set_c_type")
        yield Flaw("used-ub-exceeds", facts, blamed, None if tile else "padding")


def _batch(tiler: TilingObject, share: Mnk) -> Iterator[Flaw]:
    bias_elements = share.n * tiler.has_bias
    needed = tiler.a.bytes_of(tiler.batch * ((share.m + share.n) * share.k + bias_elements))
    if checks_batch(tiler) and needed > tiler.sizes["L1"]:
        facts = {
            "batch": tiler.batch,
            "element_bytes": tiler.a.element_bytes,
            **dict(zip(("single_core_m", "single_core_n", "single_core_k"), share, strict=True)),
            **capacity(needed, tiler.sizes["L1"], "L1"),
        }
        yield Flaw("batch-exceeds-l1", facts, tiler.blame("set_batch_num", "L1"), "bias" if bias_elements else None)
