"""Which base block CANN picks for one core's share. Blocks and shares are counted in fractals."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from tiling_tui.cann.gettiling.calls import FREE
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, FRACTAL_BYTES, ROW_BYTES, Mnk, TilingObject
from tiling_tui.operators.matmul.layout import ACCUMULATOR_BYTES, SCALE_BYTES
from tiling_tui.terms.arithmetic import ceil_div, round_up

LONGEST_FREE_SIDE = 64
N_BUFFER_L0C = 131072
"""Under N_BUFFER_33 the search assumes this much L0C, whatever the chip has."""
C_FRACTAL_BYTES = FRACTAL * FRACTAL * ACCUMULATOR_BYTES
_FAVOURITE_SIDE = 11
"""CANN looks for the first side around the square root of what L0C holds on a 910B."""
_LARGEST_POWER = 4096
_SHORTEST_MOVE_CYCLES = 6


class _Rating(NamedTuple):
    block: Mnk
    traffic: int
    work: int
    moves: int
    hides_loading: bool
    """The multiply takes longer than moving its inputs into L0."""


def searched_block(tiler: TilingObject, share: Mnk) -> Mnk | None:
    """None when no block that CANN tries fits L0 and L1."""
    for width_first in (True, False):
        fitting = (b for b in tried_blocks(tiler, share, width_first) if l1_bytes(tiler, b) <= tiler.sizes["L1"])
        if best := _best(_rate(share, block) for block in fitting):
            return best.block
    return None


def tried_blocks(tiler: TilingObject, share: Mnk, width_first: bool = True) -> Iterator[Mnk]:
    """CANN tries only a few sizes for each side: divisors of the share, and powers of two."""
    a_room, b_room = (_input_room(tiler, name) for name in "ab")
    floor = width_floor(tiler, share.n) if tiler.fixed.n == FREE else 0
    pairs_k = tiler.a.dtype == "float32" and (
        (tiler.a.format, tiler.a.transposed) == ("NZ", True) or (tiler.b.format, tiler.b.transposed) == ("NZ", False)
    )
    for m, n in _faces(tiler, share, a_room, b_room, width_first):
        deepest = min(a_room // m, b_room // n)
        for k in _near(deepest, share.k, deepest, LONGEST_FREE_SIDE) if n >= floor else ():
            block = Mnk(m, n, 2 if pairs_k and k == 1 else k)
            if k <= deepest and not (pairs_k and block.k % 2) and _fits_l0_padded(tiler, block):
                yield block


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
    is_counted = tiler.has_bias and tiler.has_bias_table and tiler.bias.position != "TSCM"
    return tiler.bias.bytes_of(width * FRACTAL) if is_counted else 0


def scale_bytes(tiler: TilingObject, width: int) -> int:
    return width * FRACTAL * SCALE_BYTES if tiler.dequant == "TENSOR" else 0


def k_units(tiler: TilingObject) -> tuple[int, int]:
    """For A and for B: float32 that is transposed on its way to L0 moves in pairs of fractals."""
    pair = 2 if "float32" in (tiler.a.dtype, tiler.b.dtype) else 1
    return pair if tiler.a.transposed else 1, 1 if tiler.b.transposed and not tiler.a.transposed else pair


def input_copies(tiler: TilingObject, name: str) -> int:
    """CANN double-buffers L0A and L0B unless one row of fractals of a fixed side takes more than half."""
    return 1 if tiler.fixed["ab".index(name)] * ROW_BYTES > tiler.full_size(f"L0{name.upper()}") // 2 else 2


def _input_room(tiler: TilingObject, name: str) -> int:
    if getattr(tiler, name).position == "TSCM":
        return LONGEST_FREE_SIDE
    return min(tiler.sizes["L1"], tiler.full_size(f"L0{name.upper()}") // input_copies(tiler, name)) // FRACTAL_BYTES


def _faces(tiler: TilingObject, share: Mnk, a_room: int, b_room: int, width_first: bool) -> Iterator[tuple[int, int]]:
    c_room = (N_BUFFER_L0C if tiler.is_n_buffer else tiler.sizes["L0C"]) // C_FRACTAL_BYTES
    unit = width_unit(tiler)
    width = round_up(share.n, unit)
    widest = LONGEST_FREE_SIDE if tiler.has_bias else max(width, LONGEST_FREE_SIDE)
    free_width = (
        tiler.sizes["BT"] // (FRACTAL * ACCUMULATOR_BYTES) if tiler.has_bias and tiler.has_bias_table else widest
    )

    def heights(target: int, top: int, room: int) -> list[int]:
        sizes = _near(target, share.m, top, top) if tiler.fixed.m == FREE else [tiler.fixed.m // FRACTAL]
        return [m for m in sizes if 0 < m <= min(room, a_room, share.m)]

    def widths(target: int, top: int, room: int) -> list[int]:
        sizes = [tiler.fixed.n // FRACTAL]
        if tiler.fixed.n == FREE:
            top = min(top, free_width)
            sizes = [round_up(n, unit) for n in _near(min(target, free_width), width, top, top)]
        return [n for n in sizes if 0 < n <= min(room, b_room, width, widest)]

    if width_first:
        for n in widths(_FAVOURITE_SIDE, LONGEST_FREE_SIDE, c_room):
            tallest = min(c_room // n, a_room)
            yield from ((m, n) for m in heights(tallest, tallest, min(c_room // n, b_room)))
    else:
        for m in heights(_FAVOURITE_SIDE, LONGEST_FREE_SIDE, c_room):
            broadest = min(c_room // m, b_room)
            yield from ((m, n) for n in widths(broadest, broadest, min(c_room // m, a_room)))


@lru_cache(maxsize=4096)
def _near(target: int, length: int, top: int, top_power: int) -> tuple[int, ...]:
    """Large sizes come first."""
    power = 1 << (min(max(length, 1), _LARGEST_POWER).bit_length() - 1)
    return tuple(sorted({*_picks(target, length, top), *_picks(target, power, top_power)}, reverse=True))


def _picks(target: int, length: int, top: int) -> list[int]:
    """Two divisors at most: the smallest above the target, and then the largest up to it."""
    if length == 1:
        return [1]
    above = [size for size in range(target + 1, min(top, length) + 1) if length % size == 0]
    return (above[:1] + [size for size in range(min(target, length), 0, -1) if length % size == 0])[:2]


def _fits_l0_padded(tiler: TilingObject, block: Mnk) -> bool:
    """CANN asks for double buffers here, but for 16-bit types it asks nothing."""
    m, n, k = block
    if tiler.a.dtype == "float32":
        a_unit, b_unit = k_units(tiler)
        return bool(max(m * round_up(k, a_unit), n * round_up(k, b_unit)) <= LONGEST_FREE_SIDE)
    if tiler.a.bits > 8:
        return True
    m, n = round_up(m, 2) if tiler.a.transposed else m, n if tiler.b.transposed else round_up(n, 2)
    return max(m, n) * k <= LONGEST_FREE_SIDE


def _rate(share: Mnk, block: Mnk) -> _Rating:
    m, n, k = block
    a_again, b_again = ceil_div(share.n, n) * share.m, ceil_div(share.m, m) * share.n
    if min(share.m, share.n) * share.k <= 2 * LONGEST_FREE_SIDE:
        traffic = share.m + share.n
    else:
        traffic = min(share.n + a_again, share.m + b_again) if k >= share.k else a_again + b_again
    loading = max(2 * m * k, _SHORTEST_MOVE_CYCLES) + max(4 * n * k, _SHORTEST_MOVE_CYCLES)
    return _Rating(block, traffic, m * n * k, moves_into_l0(block), loading < m * n * k)


def moves_into_l0(block: Mnk) -> int:
    return (block.k if block.n > 1 else 1) + (block.m if block.k > 1 else 1)


def _best(ratings: Iterable[_Rating]) -> _Rating | None:
    best = None
    for rating in ratings:
        best = rating if best is None or _is_better(rating, best) else best
    return best


def _is_better(new: _Rating, best: _Rating) -> bool:
    if new.hides_loading != best.hides_loading:
        return new.hides_loading
    if new.traffic != best.traffic:
        return new.traffic < best.traffic
    if new.work == best.work:
        return new.moves < best.moves
    return new.work > best.work and new.work * new.block.m * new.block.n >= best.work * best.block.m * best.block.n
