"""The TCubeTiling that CANN makes of a share, a block and a plan for L1."""

from typing import NamedTuple

from tiling_tui.cann.gettiling import mx, n_buffer
from tiling_tui.cann.gettiling.block_search import input_copies
from tiling_tui.cann.gettiling.calls import ITERATE_ORDERS
from tiling_tui.cann.gettiling.core_split import Share
from tiling_tui.cann.gettiling.l1_plan import L1Plan
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, Mnk, TilingObject
from tiling_tui.terms.arithmetic import ceil_div, round_up

_SHORTEST_FLOAT_K = 8


class CubeTiling(NamedTuple):
    """Sizes count elements."""

    share: Mnk
    cores: int
    block: Mnk
    plan: L1Plan
    depths: tuple[int, int]
    order: int
    l0_copies: tuple[int, int, int]
    is_automatic: bool
    """It comes from a route on which CANN searches for no block and makes no final check."""

    @property
    def result_fields(self) -> dict[str, int]:
        """Under the names of our own solver's result."""
        a, b = self.plan
        return {
            "used_core_num": self.cores,
            **dict(zip(("single_core_m", "single_core_n", "single_core_k"), self.share, strict=True)),
            **dict(zip(("base_m", "base_n", "base_k"), self.block, strict=True)),
            **{"step_m": a.step, "step_n": b.step, "step_ka": a.k_step, "step_kb": b.k_step},
            **dict(zip(("depth_a1", "depth_b1"), self.depths, strict=True)),
            **dict(zip(("db_l0a", "db_l0b", "db_l0c"), self.l0_copies, strict=True)),
            "iterate_order": self.order,
        }


def cube_tiling(tiler: TilingObject, share: Share, block: Mnk, plan: L1Plan, *, automatic: bool = False) -> CubeTiling:
    order, copies = _order(tiler, share.size, block, plan), _l0_copies(tiler, block, automatic)
    if tiler.schedule == "OUTER_PRODUCT" and 2 * tiler.block_bytes(block, "L0C") > tiler.sizes["L0C"]:
        # Two C tiles stay in L0C, so the block is halved across the order.
        if order:
            block, plan = block._replace(m=_half(block.m)), plan._replace(a=plan.a._replace(step=2 * plan.a.step))
        else:
            block, plan = block._replace(n=_half(block.n)), plan._replace(b=plan.b._replace(step=2 * plan.b.step))
    if tiler.is_mx:
        plan = mx.adjusted_plan(tiler, block, plan)
    if tiler.is_n_buffer:
        plan = n_buffer.plan_for(tiler, share.size, block, plan.b.step)
    depth_b = _depth_b(tiler, block, plan)
    b = plan.b._replace(step=min(plan.b.step, depth_b))
    if tiler.b.bits == 32 and block.k == _SHORTEST_FLOAT_K:
        b = b._replace(k_step=1)
        depth_b = b.depth
    return CubeTiling(
        share.size, share.cores, block, plan._replace(b=b), (plan.a.depth, depth_b), order, copies, automatic
    )


def _half(side: int) -> int:
    return int(round_up(side // 2, FRACTAL))


def _order(tiler: TilingObject, share: Mnk, block: Mnk, plan: L1Plan) -> int:
    """An input that has all of K in L1 stays there."""
    if tiler.traverse in ITERATE_ORDERS:
        return ITERATE_ORDERS[tiler.traverse]
    a_stays, b_stays = (panel.k_step * block.k >= share.k for panel in plan)
    if not (a_stays and b_stays):
        return int(a_stays)
    m_passes, n_passes = (ceil_div(share[x], plan[x].step * block[x] or 1) for x in (0, 1))
    return int(share.m + share.n * m_passes < share.n + share.m * n_passes)


def _l0_copies(tiler: TilingObject, block: Mnk, automatic: bool) -> tuple[int, int, int]:
    a, b, c = (2 if 2 * tiler.block_bytes(block, l0) <= tiler.size_of(l0) else 1 for l0 in ("L0A", "L0B", "L0C"))
    if tiler.is_n_buffer and not automatic:
        return a, b, c
    if tiler.is_mx or tiler.sparse:
        return a, b, 1
    return (2, 2, 1) if automatic else (input_copies(tiler, "a"), input_copies(tiler, "b"), 1)


def _depth_b(tiler: TilingObject, block: Mnk, plan: L1Plan) -> int:
    """If float32 blocks no longer fit once K is padded, CANN cuts B's depth and leaves its steps as they were."""
    padded_k = round_up(block.k, FRACTAL)
    if tiler.b.dtype != "float32" or not tiler.chip.traits.gettiling_cuts_padded_depth or not padded_k:
        return plan.b.depth
    a_elements = block.m * (padded_k if tiler.a.transposed and tiler.a.dtype == "float32" else block.k)
    # CANN holds the elements of a block in 16 bits.
    b_elements = block.n * padded_k % 2**16
    if (
        not b_elements
        or tiler.b.bytes_of(plan.a.depth * (a_elements % 2**16) + plan.b.depth * b_elements) <= tiler.sizes["L1"]
    ):
        return plan.b.depth
    return int(max(plan.b.depth * block.n * block.k // b_elements, 1))
