"""The N_BUFFER_33 schedule, which keeps a core's whole A in L1 as at most 3 x 3 blocks."""

from collections.abc import Iterator

from tiling_tui.cann.gettiling.calls import FREE
from tiling_tui.cann.gettiling.flaws import Flaw, capacity
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, Mnk, TilingObject
from tiling_tui.operators.matmul.layout import ACCUMULATOR_BYTES
from tiling_tui.terms.arithmetic import ceil_div, round_up

SCHEDULE = "N_BUFFER_33"
BLOCKS = 3
BLOCK_K_BYTES = 128
_CONFIG = "set_matmul_config_params"


def multi_core_failures(tiler: TilingObject, block: Mnk) -> Iterator[Flaw]:
    """On several cores the share follows from the block, which CANN does not search for."""
    m, _, k = tiler.region
    k_bytes, most_k_bytes = tiler.a.bytes_of(k), BLOCKS * BLOCK_K_BYTES
    if k_bytes > most_k_bytes and not tiler.split_k:
        facts = {"K": k, "element_bytes": tiler.a.element_bytes, "k_bytes": k_bytes, "most_k_bytes": most_k_bytes}
        yield Flaw("nbuffer33-k-needs-split", facts, tiler.blame(_CONFIG, "set_dim"), is_exact=True)
    rows = min(round_up(m, FRACTAL), BLOCKS * block.m)
    yield from _over_l1(tiler, rows, block.n, min(round_up(k_bytes, BLOCK_K_BYTES), most_k_bytes))


def too_many_blocks(tiler: TilingObject) -> Iterator[Flaw]:
    m, base_m = tiler.region.m, tiler.fixed.m
    if base_m > 0 and (blocks := ceil_div(m, base_m)) > BLOCKS:
        facts = {"M": m, "base_m": base_m, "blocks": blocks}
        yield Flaw("nbuffer33-m-blocks", facts, tiler.blame("base_m", _CONFIG), is_exact=True)


def one_core_block(tiler: TilingObject, searched_n: int) -> Mnk:
    """In elements: a third of M and of K, and the searched width as far as L0B and L0C then allow."""
    m, _, k = tiler.region
    base_m = round_up(ceil_div(m, BLOCKS), FRACTAL) if tiler.fixed.m == FREE else tiler.fixed.m
    base_k = round_up(ceil_div(k, BLOCKS), tiler.a.c0)
    room = min(
        tiler.chip.hardware.L0B_SIZE // max(tiler.b.bytes_of(base_k), 1),
        tiler.sizes["L0C"] // (base_m * ACCUMULATOR_BYTES),
    )
    free_n = max(min(searched_n, room - room % FRACTAL), FRACTAL)
    return Mnk(base_m, free_n if tiler.fixed.n == FREE else tiler.fixed.n, base_k)


def one_core_failures(tiler: TilingObject, block: Mnk) -> Iterator[Flaw]:
    m, n, k = block
    hardware, sides = tiler.chip.hardware, {"base_m": m, "base_n": n, "base_k": k}
    for buffer, needed, size, element_bytes, settings in (
        ("L0A", tiler.a.bytes_of(m * k), hardware.L0A_SIZE, tiler.a.element_bytes, ("set_shape", _CONFIG, "base_m")),
        ("L0B", tiler.b.bytes_of(n * k), hardware.L0B_SIZE, tiler.b.element_bytes, ("base_n", _CONFIG, "set_shape")),
        ("L0C", m * n * ACCUMULATOR_BYTES, tiler.sizes["L0C"], ACCUMULATOR_BYTES, ("base_n", _CONFIG, "L0C")),
    ):
        if needed > size:
            facts = {**sides, "element_bytes": element_bytes, **capacity(needed, size, buffer)}
            is_exact = buffer == "L0A" or tiler.fixed.n != FREE
            yield Flaw(f"nbuffer33-{buffer.lower()}", facts, tiler.blame(*settings), is_exact=is_exact)
    k_bytes = tiler.a.bytes_of(round_up(tiler.region.k, tiler.a.c0))
    yield from _over_l1(tiler, round_up(tiler.region.m, FRACTAL), n, k_bytes)


def _over_l1(tiler: TilingObject, rows: int, columns: int, k_bytes: int) -> Iterator[Flaw]:
    if (needed := (rows + columns) * k_bytes) > tiler.sizes["L1"]:
        facts = {"rows": rows, "base_n": columns, "k_bytes": k_bytes, **capacity(needed, tiler.sizes["L1"], "L1")}
        yield Flaw("nbuffer33-l1", facts, tiler.blame("L1", _CONFIG))
