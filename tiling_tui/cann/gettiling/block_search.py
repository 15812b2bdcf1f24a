"""Which base block CANN picks for one core's share. Blocks and shares are counted in fractals."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tiling_tui.cann.gettiling.calls import FREE
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, FRACTAL_BYTES, Mnk, TilingObject
from tiling_tui.operators.matmul.layout import ACCUMULATOR_BYTES, SCALE_BYTES
from tiling_tui.terms.arithmetic import ceil_div, round_up

_LONGEST_FREE_SIDE = 64
_FAVOURITE_WIDTH = 11
"""CANN looks for widths around the square root of what L0C holds on a 910B."""
_SHORTEST_MOVE_CYCLES = 6


class _Rating(NamedTuple):
    block: Mnk
    traffic: int
    work: int
    moves: int
    hides_loading: bool
    """The multiply takes longer than moving its inputs into L0."""


def likely_block(tiler: TilingObject, share: Mnk) -> Mnk | None:
    """None when no block that CANN tries fits L0 and L1."""
    best = None
    for block in tried_blocks(tiler, share):
        if l1_bytes(tiler, block) <= tiler.sizes["L1"]:
            rating = _rate(tiler, share, block)
            best = rating if best is None or _is_better(rating, best) else best
    return best.block if best else None


def tried_blocks(tiler: TilingObject, share: Mnk) -> Iterator[Mnk]:
    """CANN tries only a few sizes for each side: divisors of the share, and powers of two."""
    hardware = tiler.chip.hardware
    a_room, b_room = (min(tiler.sizes["L1"], l0 // 2) // FRACTAL_BYTES for l0 in (hardware.L0A_SIZE, hardware.L0B_SIZE))
    c_room = tiler.sizes["L0C"] // (FRACTAL * FRACTAL * ACCUMULATOR_BYTES)
    for n in _widths(tiler, share.n):
        tallest = min(c_room // n, a_room)
        for m in _sizes_near(tallest, share.m, tallest) if tiler.fixed.m == FREE else [tiler.fixed.m // FRACTAL]:
            deepest = max(min(a_room // m, b_room // n), 1)
            blocks = (Mnk(m, n, k) for k in _sizes_near(deepest, share.k, deepest, powers=1))
            yield from (block for block in blocks if m * n <= c_room and _fits_l0_padded(tiler, block))


def width_floor(tiler: TilingObject, share_n: int) -> int:
    """With baseN free, CANN accepts no narrower block than this, in fractals."""
    floor = 8 if "float32" in (tiler.a.dtype, tiler.b.dtype) else 16
    return floor if share_n >= floor else width_unit(tiler)


def width_unit(tiler: TilingObject) -> int:
    return 2 if tiler.b.bits <= 8 else 1


def l1_bytes(tiler: TilingObject, block: Mnk) -> int:
    """One block of each input, with its bias and scales."""
    sides = block.m * (tiler.a.position != "TSCM") + block.n * (tiler.b.position != "TSCM")
    return sides * block.k * FRACTAL_BYTES + bias_bytes(tiler, block.n) + scale_bytes(tiler, block.n)


def bias_bytes(tiler: TilingObject, width: int) -> int:
    return tiler.bias.bytes_of(width * FRACTAL) if tiler.has_bias and tiler.bias.position != "TSCM" else 0


def scale_bytes(tiler: TilingObject, width: int) -> int:
    return width * FRACTAL * SCALE_BYTES if tiler.dequant == "TENSOR" else 0


def padded_k(tiler: TilingObject, k: int) -> tuple[int, int]:
    """The K that A and B take up: float32 that is transposed on its way to L0 moves in pairs of fractals."""
    pair = round_up(k, 2) if tiler.a.dtype == "float32" else k
    return pair if tiler.a.transposed else k, k if tiler.b.transposed and not tiler.a.transposed else pair


def _widths(tiler: TilingObject, share_n: int) -> list[int]:
    if tiler.fixed.n != FREE:
        return [tiler.fixed.n // FRACTAL]
    widest = _LONGEST_FREE_SIDE
    if tiler.has_bias and tiler.has_bias_table:
        widest = min(widest, max(tiler.sizes["BT"] // (FRACTAL * ACCUMULATOR_BYTES), 1))
    widths = _sizes_near(min(_FAVOURITE_WIDTH, widest), share_n, widest)
    return [n for width in widths if (n := round_up(width, width_unit(tiler))) >= width_floor(tiler, share_n)]


def _sizes_near(target: int, length: int, limit: int, powers: int = 2) -> list[int]:
    def nearest(suits: Callable[[int], bool]) -> list[int]:
        above = [size for size in range(target + 1, min(limit, length) + 1) if suits(size)]
        return above[:1] + [size for size in range(min(target, length), 0, -1) if suits(size)]

    return nearest(lambda size: length % size == 0)[:2] + nearest(lambda size: size & (size - 1) == 0)[:powers]


def _fits_l0_padded(tiler: TilingObject, block: Mnk) -> bool:
    """CANN double-buffers L0A and L0B, but for 16-bit types it never checks that a fixed side leaves room."""
    if tiler.a.bits > 8 and tiler.a.dtype != "float32":
        return True
    unit = max(FRACTAL // tiler.a.bits, 1)
    m = round_up(block.m, unit) if tiler.a.transposed else block.m
    n = block.n if tiler.b.transposed else round_up(block.n, unit)
    a_k, b_k = padded_k(tiler, block.k)
    hardware = tiler.chip.hardware
    return bool(2 * m * a_k * FRACTAL_BYTES <= hardware.L0A_SIZE and 2 * n * b_k * FRACTAL_BYTES <= hardware.L0B_SIZE)


def _rate(tiler: TilingObject, share: Mnk, block: Mnk) -> _Rating:
    m, n, k = block
    a_again, b_again = ceil_div(share.n, n) * share.m, ceil_div(share.m, m) * share.n
    if min(share.m, share.n) * share.k * FRACTAL_BYTES <= tiler.chip.hardware.L0A_SIZE:
        traffic = share.m + share.n
    else:
        traffic = min(share.n + a_again, share.m + b_again) if k >= share.k else a_again + b_again
    loading = max(2 * m * k, _SHORTEST_MOVE_CYCLES) + max(4 * n * k, _SHORTEST_MOVE_CYCLES)
    return _Rating(block, traffic, m * n * k, (k if n > 1 else 1) + (m if k > 1 else 1), loading < m * n * k)


def _is_better(new: _Rating, best: _Rating) -> bool:
    if new.hides_loading != best.hides_loading:
        return new.hides_loading
    if new.traffic != best.traffic:
        return new.traffic < best.traffic
    if new.work == best.work:
        return new.moves < best.moves
    return new.work > best.work and new.work * new.block.m * new.block.n >= best.work * best.block.m * best.block.n
