"""What CANN checks once it has a block and a plan for L1."""

from collections.abc import Iterator

from tiling_tui.cann.gettiling.block_search import bias_bytes, scale_bytes
from tiling_tui.cann.gettiling.flaws import Flaw, capacity, crash
from tiling_tui.cann.gettiling.l1_plan import L1Plan
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, ROW_BYTES, Mnk, TilingObject


def final_failures(tiler: TilingObject, share: Mnk, block: Mnk, plan: L1Plan) -> Iterator[Flaw]:
    """`share` and `block` count elements."""
    yield from _veccalc_output(tiler, share)
    yield from _outer_product(tiler, share, block)
    yield from _steps(tiler, share, plan)
    yield from _used_l1(tiler, block, plan)
    yield from _used_ub(tiler, share, block)
    yield from _batch(tiler, share)


def needs_one_k_block(tiler: TilingObject) -> bool:
    return tiler.schedule == "OUTER_PRODUCT" and (tiler.is_mdl or tiler.batch > 0)


def checks_batch(tiler: TilingObject) -> bool:
    return tiler.batch > 0 and "set_batch_info_for_normal" not in tiler.set_by


def checks_veccalc(tiler: TilingObject) -> bool:
    return not tiler.has_bias_table and tiler.c.position == "VECCALC" and tiler.c.format == "ND"


def ub_parts(tiler: TilingObject, share: Mnk, block: Mnk) -> tuple[int, int]:
    """The bytes of UB for the C tile, and for padding rows that end off a 32-byte boundary."""
    if tiler.chip.has_split_cores:
        return 0, 0
    a_row, a_rows = (share.m, block.k) if tiler.a.transposed else (share.k, block.m)
    b_row, b_rows = (share.k, block.n) if tiler.b.transposed else (share.n, block.k)
    padded = [
        ROW_BYTES * rows
        for matrix, row, rows in ((tiler.a, a_row, a_rows), (tiler.b, b_row, b_rows))
        if matrix.format == "ND" and row % matrix.c0
    ]
    padding = max(padded, default=0)
    if tiler.has_bias_table or tiler.c.position not in ("GM", "VECCALC"):
        return 0, padding
    return tiler.c.bytes_of(block.m * block.n), padding + (ROW_BYTES if share.n % tiler.c.c0 else 0)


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
    if plan.a.step == 0:
        blamed = tiler.blame("set_b_type" if tiler.b.position == "TSCM" else "set_a_type", "L1")
        yield Flaw("step-or-depth-zero", {"bytes_available": tiler.sizes["L1"]}, blamed, "tscm")
    elif plan.a.k_step == 0:
        yield crash("no-k-step", {"bytes_available": tiler.sizes["L1"]}, tiler.blame("L1"))
    elif plan.a.k_step < 0:
        # CANN rounds the negative count up, so one block too few becomes none.
        cause = "step-or-depth-zero" if plan.a.k_step == -1 else "step-exceeds-depth"
        yield Flaw(cause, facts, tiler.blame("set_sparse", "set_dim", "L1"))


def _used_l1(tiler: TilingObject, block: Mnk, plan: L1Plan) -> Iterator[Flaw]:
    a_bytes = tiler.a.bytes_of(block.m * block.k) * (tiler.a.position != "TSCM")
    b_bytes = tiler.b.bytes_of(block.n * block.k) * (tiler.b.position != "TSCM")
    width = block.n // FRACTAL
    extra = bias_bytes(tiler, width) * tiler.has_bias_table + scale_bytes(tiler, width)
    if (needed := plan.a.depth * a_bytes + plan.b.depth * b_bytes + extra) > tiler.sizes["L1"]:
        facts = {
            "depth_a1": plan.a.depth,
            "depth_b1": plan.b.depth,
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
