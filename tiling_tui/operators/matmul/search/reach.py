"""The most that staging can do for a base block, which the cost model turns into a bound."""

from tiling_tui.operators.matmul.constraints import OPERANDS
from tiling_tui.operators.matmul.cost import Reach
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.operators.matmul.search.conditions import Conditions
from tiling_tui.operators.matmul.search.context import Context


def reach_of(context: Context, base_m: int, base_n: int) -> Reach | None:
    """None when the block does not fit, and then no larger one does."""
    layout, allowed, hardware = context.layout, context.domain.allowed, context.layout.problem.hardware
    c_buffers = hardware.L0C_SIZE // layout.l0c_block(base_m, base_n)
    if c_buffers < allowed["db_l0c"].start or layout.bias_table(base_n) > hardware.BT_SIZE:
        return None
    base_ks, unit = allowed["base_k"], layout.k_unit
    room = hardware.L1_SIZE - layout.l1_extras(base_n, allowed["step_n"].start)
    a_unit, b_unit = layout.l1_a_block(base_m, unit), layout.l1_b_block(base_n, unit)
    a_least, b_least = a_unit * allowed["depth_a1"].start, b_unit * allowed["depth_b1"].start
    deepest = min(room // (a_least + b_least) * unit, base_ks[-1])
    single = min(deepest, deepest_in_l0(layout, base_m, base_n, allowed["db_l0a"].start, allowed["db_l0b"].start))
    if single < base_ks.start:
        return None
    double = min(deepest, deepest_in_l0(layout, base_m, base_n, 2, 2))
    if double < base_ks.start or 2 not in allowed["db_l0a"] or 2 not in allowed["db_l0b"]:
        double = 0
    least_units = base_ks.start // unit
    panels = (
        min((room - b_least * least_units) // a_unit * unit, allowed["step_ka"][-1] * single),
        min((room - a_least * least_units) // b_unit * unit, allowed["step_kb"][-1] * single),
    )
    doubles_l1 = (
        allowed["depth_a1"][-1] >= 2 * allowed["step_ka"].start,
        allowed["depth_b1"][-1] >= 2 * allowed["step_kb"].start,
    )
    return Reach(base_ks.start, double, single, c_buffers >= 2 and 2 in allowed["db_l0c"], panels, doubles_l1)


def deepest_in_l0(layout: Layout, base_m: int, base_n: int, db_l0a: int, db_l0b: int) -> int:
    hardware, unit = layout.problem.hardware, layout.k_unit
    in_a = hardware.L0A_SIZE // (layout.l0a_block(base_m, unit) * db_l0a)
    return int(min(in_a, hardware.L0B_SIZE // (layout.l0b_block(base_n, unit) * db_l0b)) * unit)


def reach_under(context: Context, base_m: int, base_n: int, reach: Reach, conditions: Conditions) -> Reach | None:
    """Tightened by the conditions on base_k and the depths. None when they leave the block no staging."""
    if not conditions.read("base_k", "depth_a1", "depth_b1"):
        return reach
    base_ks, panels = [], [0, 0]
    for base_k in context.domain.between("base_k", 1, reach.single_base_k):
        if narrowed := conditions.given({"base_k": base_k}):
            blocks = context.layout.l1_a_block(base_m, base_k), context.layout.l1_b_block(base_n, base_k)
            if depths := _greatest_depths(context.layout, blocks, narrowed):
                base_ks.append(base_k)
                panels = [max(panel, depth * base_k) for panel, depth in zip(panels, depths, strict=True)]
    if not base_ks:
        return None
    return reach._replace(
        least_base_k=base_ks[0],
        double_base_k=max((base_k for base_k in base_ks if base_k <= reach.double_base_k), default=0),
        single_base_k=base_ks[-1],
        panels=(min(reach.panels[0], panels[0]), min(reach.panels[1], panels[1])),
    )


def _greatest_depths(layout: Layout, block_bytes: tuple[int, int], conditions: Conditions) -> list[int] | None:
    """For A and B, when the other takes the least of L1 that it may. None when even the least of both does not fit."""
    least = [conditions.smallest(operand.depth) for operand in OPERANDS]
    spare = layout.problem.hardware.L1_SIZE - least[0] * block_bytes[0] - least[1] * block_bytes[1]
    if spare < 0 or not all(least):
        return None
    return [
        min(conditions.largest(operand.depth), depth + spare // size)
        for operand, depth, size in zip(OPERANDS, least, block_bytes, strict=True)
    ]
