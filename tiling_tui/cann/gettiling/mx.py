"""What MXMODE, on Ascend 950, changes in the block and in L1. Sizes count elements."""

from tiling_tui.cann.gettiling.automatic_route import padded_blocks
from tiling_tui.cann.gettiling.l1_plan import L1Plan, Panel
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, Mnk, TilingObject
from tiling_tui.terms.arithmetic import ceil_div, round_up

K_UNIT = 64
ELEMENTS_PER_SCALE = 32
_VECTOR_K_UNIT = 1024
_LARGEST_FACTOR = 127
_FP8 = ("float8_e4m3fn", "float8_e5m2")


def adjusted_block(tiler: TilingObject, block: Mnk) -> Mnk:
    """This overrides SetFixSplit."""
    a, b, (m, n, k) = tiler.a, tiler.b, block
    scale_a, scale_b = tiler.scales
    if a.transposed:
        m = _turned_side(m, a.format, scale_a.position)
    if not b.transposed:
        n = _turned_side(n, b.format, scale_b.position)
    if a.dtype in _FP8 and b.dtype in _FP8:
        k = whole_units(k, K_UNIT)
    if "VECTOR" in (a.format, scale_a.format):
        k = whole_units(k, _VECTOR_K_UNIT)
        n = min(n, tiler.full_size("L0B") // (2 * b.bytes_of(k)) // FRACTAL * FRACTAL)
    return Mnk(m, n, k)


def beside_tscm(tiler: TilingObject, block: Mnk) -> Mnk:
    """With one input in TSCM, CANN gives the other its smallest block if the searched one and its scales fill L1."""
    a, b, k = tiler.a, tiler.b, round_up(block.k, K_UNIT)
    if {a.position, b.position} != {"GM", "TSCM"}:
        return block
    is_turned = (a.transposed, not b.transposed)
    sides = [side * (a.c0 // FRACTAL if turned else 1) for side, turned in zip(block, is_turned, strict=False)]
    streamed, matrix = (0, a) if a.position == "GM" else (1, b)
    scales = sum(side for side, scale in zip(sides, tiler.scales, strict=True) if scale.position == "GM")
    needed = matrix.bytes_of(sides[streamed] * k) + scales * k // ELEMENTS_PER_SCALE
    if needed + tiler.bias.bytes_of(sides[1]) * tiler.has_bias < tiler.sizes["L1"]:
        return block
    shortest = FRACTAL * (2 if is_turned[streamed] and matrix.format == "NZ" else 1)
    return block._replace(k=K_UNIT, **{Mnk._fields[streamed]: shortest})


def whole_units(length: int, unit: int) -> int:
    return max(length - length % unit, unit)


def adjusted_plan(tiler: TilingObject, block: Mnk, plan: L1Plan) -> L1Plan:
    """CANN plans without the scales. If they then do not fit, every step drops to 1."""
    if _used_bytes(tiler, block, plan) <= tiler.sizes["L1"]:
        return plan
    return L1Plan(Panel(copies=plan.a.copies), Panel(copies=plan.b.copies))


def scale_factors(tiler: TilingObject, share: Mnk, block: Mnk, plan: L1Plan) -> int:
    """mxTypePara: how many panels of A and of B one load of scales serves along K, and then along M and N."""
    spare = (tiler.sizes["L1"] - _used_bytes(tiler, block, plan)) // 4
    factors = [1, 1, 1, 1]
    for operand, (panel, scale_bytes) in enumerate(zip(plan, _scale_bytes(tiler, block), strict=True)):
        if spare < 0 or min(panel) < 1 or tiler.scales[operand].position == "TSCM":
            continue
        load = scale_bytes * panel.k_step * panel.step
        k_loads = ceil_div(share.k, block.k * panel.k_step) % 256
        along_k = factors[operand] = max(min((spare // load + 1) % 256, k_loads, _LARGEST_FACTOR), 1)
        if along_k == k_loads:
            panels = ceil_div(share[operand], block[operand] * panel.step) % 256
            factors[2 + operand] = max(min(spare // (along_k * load) % 256, panels, _LARGEST_FACTOR), 1)
    return int.from_bytes(bytes(factors), "little")


def _turned_side(side: int, format_: str, scale_position: str) -> int:
    if format_ == "NZ" and side > K_UNIT:
        return whole_units(side, K_UNIT)
    is_paired = format_ == "NZ" or (format_ == "ND" and scale_position == "TSCM")
    return int(round_up(side, 2 * FRACTAL)) if is_paired else side


def _scale_bytes(tiler: TilingObject, block: Mnk) -> tuple[int, int]:
    """What the host budgets for the scales of one block of A, and of B."""
    scales = ceil_div(block.k, ELEMENTS_PER_SCALE)
    width = block.n if tiler.scales[1].transposed else round_up(block.n, ELEMENTS_PER_SCALE)
    return round_up(block.m, ELEMENTS_PER_SCALE) * scales, width * round_up(scales, ELEMENTS_PER_SCALE)


def _used_bytes(tiler: TilingObject, block: Mnk, plan: L1Plan) -> int:
    used = tiler.bias.bytes_of(block.n) * tiler.has_bias
    blocks, scales = padded_blocks(tiler, block), _scale_bytes(tiler, block)
    for operand, matrix in enumerate((tiler.a, tiler.b)):
        data_bytes = blocks[operand][1] * (matrix.position != "TSCM")
        used += plan[operand].depth * (data_bytes + scales[operand] * (tiler.scales[operand].position != "TSCM"))
    return used
