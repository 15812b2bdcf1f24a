"""The N_BUFFER_33 schedule, which keeps a core's whole A in L1 as at most 3 x 3 blocks. Sizes count elements."""

from collections.abc import Callable, Iterator

from tiling_tui.cann.gettiling import automatic_route
from tiling_tui.cann.gettiling.calls import FREE
from tiling_tui.cann.gettiling.core_split import MOST_CORES, Share, share_of
from tiling_tui.cann.gettiling.flaws import Flaw, capacity
from tiling_tui.cann.gettiling.l1_plan import L1Plan, Panel
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, Mnk, TilingObject
from tiling_tui.operators.matmul.layout import ACCUMULATOR_BYTES, SCALE_BYTES
from tiling_tui.terms.arithmetic import ceil_div, round_up

BLOCKS = 3
_CONFIG = "set_matmul_config_params"


def unsplit_k(tiler: TilingObject) -> Iterator[Flaw]:
    k, most_k_bytes = tiler.region.k, BLOCKS * automatic_route.BLOCK_K_BYTES
    if k * tiler.a.bits > most_k_bytes * 8 and not tiler.split_k:
        facts = {"K": k, "element_bytes": tiler.a.element_bytes, "k_bytes": tiler.a.bytes_of(k)}
        yield Flaw("nbuffer33-k-needs-split", facts | {"most_k_bytes": most_k_bytes}, tiler.blame(_CONFIG, "set_dim"))


def multi_core_share(tiler: TilingObject, block: Mnk) -> Share:
    """The share follows from the block. With more shares than cores, CANN drops the rest and still returns 0."""
    (m, n, k), cores = tiler.region, min(tiler.dim, MOST_CORES)
    p, r = ceil_div(m, BLOCKS * block.m), max(ceil_div(k, BLOCKS * block.k), 1) if tiler.split_k else 1
    choices = (Mnk(p, q + 1, r) for q in range(min(n // block.n, cores // (p * r)) + 1))
    aligns_rows = automatic_route.applies(tiler) or "NZ" in (tiler.a.format, tiler.b.format)
    share = share_of(tiler, automatic_route.best_parts(tiler, choices, block), aligns_rows=aligns_rows)
    if share.cores <= tiler.dim:
        return share
    return share._replace(size=Mnk(min(BLOCKS * block.m, m), share.size.n, min(BLOCKS * block.k, k)), cores=tiler.dim)


def too_many_blocks(tiler: TilingObject) -> Iterator[Flaw]:
    m, base_m = tiler.region.m, tiler.fixed.m
    if base_m > 0 and (blocks := ceil_div(m, base_m)) > BLOCKS:
        yield Flaw("nbuffer33-m-blocks", {"M": m, "base_m": base_m, "blocks": blocks}, tiler.blame("base_m", _CONFIG))


def one_core_block(tiler: TilingObject, searched: Mnk) -> Mnk:
    """The searched block, grown to a third of M and of K, and then cut down until it fits L0 or can be cut no more."""
    block = searched
    for axis in (0, 2):
        if ceil_div(tiler.region[axis], block[axis]) > BLOCKS:
            block = _in_parts(tiler, block, axis, BLOCKS)
    free_m, frees_n = (0,) * (tiler.fixed.m == FREE), tiler.fixed.n == FREE
    block = _cut(tiler, block, (*free_m, 2), lambda block: _over(tiler, block, "L0A"))
    if _over(tiler, block, "L0A"):
        return block
    block = _cut(tiler, block, (2,), lambda block: _over(tiler, block, "L0B"))
    if _over(tiler, block, "L0B") and frees_n and tiler.b.bits >= 8:
        block = block._replace(n=_widest(tiler.full_size("L0B") // tiler.b.bytes_of(block.k)))
    if _over(tiler, block, "L0B"):
        return block
    block = _cut(tiler, block, free_m, lambda block: _over(tiler, block, "L0C"))
    if _over(tiler, block, "L0C") and frees_n:
        block = block._replace(n=_widest(tiler.sizes["L0C"] // (block.m * ACCUMULATOR_BYTES)))
    return block


def l0_failures(tiler: TilingObject, block: Mnk) -> Iterator[Flaw]:
    for buffer, element_bytes, settings in (
        ("L0A", tiler.a.element_bytes, ("set_shape", _CONFIG, "base_m")),
        ("L0B", tiler.b.element_bytes, ("base_n", _CONFIG, "set_shape")),
        ("L0C", ACCUMULATOR_BYTES, ("base_n", _CONFIG, "L0C")),
    ):
        if _over(tiler, block, buffer):
            facts = {"base_m": block.m, "base_n": block.n, "base_k": block.k, "element_bytes": element_bytes}
            facts |= capacity(tiler.block_bytes(block, buffer), tiler.size_of(buffer), buffer)
            yield Flaw(f"nbuffer33-{buffer.lower()}", facts, tiler.blame(*settings))


def l1_failures(tiler: TilingObject, share: Mnk, block: Mnk) -> Iterator[Flaw]:
    """CANN counts whole blocks, not the share."""
    if (needed := _l1_bytes(tiler, share, block, 1)) > tiler.sizes["L1"]:
        facts = {"rows": round_up(share.m, block.m), "base_n": block.n}
        facts |= {"k_bytes": tiler.a.bytes_of(round_up(share.k, block.k)), **capacity(needed, tiler.sizes["L1"], "L1")}
        yield Flaw("nbuffer33-l1", facts, tiler.blame("L1", _CONFIG))


def plan_for(tiler: TilingObject, share: Mnk, block: Mnk, columns: int) -> L1Plan:
    """All of A, and as many of these columns of B's blocks as fit beside it, in two panels where there are several."""
    k_step = ceil_div(share.k, block.k)
    columns = next((n for n in range(columns, 1, -1) if _l1_bytes(tiler, share, block, n) <= tiler.sizes["L1"]), 1)
    return L1Plan(Panel(k_step, ceil_div(share.m, block.m)), Panel(k_step, max(columns // 2, 1), min(columns, 2)))


def _l1_bytes(tiler: TilingObject, share: Mnk, block: Mnk, columns: int) -> int:
    """CANN's element sizes are whole bytes here, so 4-bit inputs count as nothing."""
    width = columns * block.n
    inputs = round_up(share.m, block.m) * (tiler.a.bits // 8) + width * (tiler.b.bits // 8)
    extras = tiler.bias.bytes_of(width) * tiler.has_bias + width * SCALE_BYTES * (tiler.dequant == "TENSOR")
    return int(inputs * round_up(share.k, block.k) + extras)


def _over(tiler: TilingObject, block: Mnk, buffer: str) -> bool:
    return tiler.block_bytes(block, buffer) > tiler.size_of(buffer)


def _cut(tiler: TilingObject, block: Mnk, axes: tuple[int, ...], is_over: Callable[[Mnk], bool]) -> Mnk:
    for axis in axes:
        for count in range(ceil_div(tiler.region[axis], block[axis]) + 1, BLOCKS + 1):
            block = _in_parts(tiler, block, axis, count) if is_over(block) else block
    return block


def _in_parts(tiler: TilingObject, block: Mnk, axis: int, count: int) -> Mnk:
    side = round_up(ceil_div(tiler.region[axis], count), tiler.a.c0 if axis else FRACTAL)
    return block._replace(**{Mnk._fields[axis]: side})


def _widest(columns: int) -> int:
    return columns - columns % FRACTAL
