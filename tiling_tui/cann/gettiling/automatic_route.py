"""The route that CANN takes on several cores when SetShape leaves M and N open. It checks nothing afterwards."""

from collections.abc import Iterable
from typing import NamedTuple

from tiling_tui.cann.gettiling.calls import FREE
from tiling_tui.cann.gettiling.core_split import COPY_BYTES, MOST_CORES, aligned_part, assumed_c0
from tiling_tui.cann.gettiling.l1_plan import L1Plan, Panel
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, Matrix, Mnk, TilingObject
from tiling_tui.terms.arithmetic import ceil_div, round_up

ELEMENTS_PER_CORE = 26214
"""80% of a 128 x 256 block: where the route changes from its small form to its large one."""
BLOCK_K_BYTES = 128
_HEIGHT, _WIDTH, _WIDTH_OF_A_LOW_BLOCK = 128, 256, 384
_L0C_FOR_SQUARE_BLOCKS = 262144
_SHORT = 32
_CORES_THAT_FILL_THE_BUS = 20
_ROW_COST = {256: 1, 512: 1, 384: 1.5, 448: 1.7, 320: 2, 128: 2, 192: 2.7}
_WORST_ROW_COST = 4
"""What CANN takes a byte to cost in a row of this many elements that it could not align, and in any other."""
_SAME_INTENSITY, _SAME_WORK, _SAME_TRAFFIC = 1e-4, 0.01, 0.05


class _Grid(NamedTuple):
    parts: Mnk
    block: Mnk
    work: float
    """The cube's cycles for one block of K."""
    traffic: float
    sharing: float
    """How much of what a core reads is read by no other core; CANN prefers more."""

    @property
    def intensity(self) -> float:
        return self.work / self.traffic


def applies(tiler: TilingObject) -> bool:
    (m, n, _), threshold = tiler.org_shape, ELEMENTS_PER_CORE * tiler.dim
    return (
        tiler.chip.traits.gettiling_splits_automatically
        and tiler.cores_to_share > 1
        and tiler.shape.m == tiler.shape.n == FREE
        and not tiler.split_k
        and min(m, n) > 0
        and (m * n < threshold or (m * n > threshold and m >= _HEIGHT))
    )


def is_small(tiler: TilingObject) -> bool:
    """The small form ignores fixed sides."""
    return tiler.org_shape.m * tiler.org_shape.n < ELEMENTS_PER_CORE * tiler.dim


def ranks_loosely(tiler: TilingObject) -> bool:
    """CANN sorts the grids of the small form by comparisons that form no order, so its pick can only be estimated."""
    return is_small(tiler) and _one_sided_parts(tiler) is None


def _one_sided_parts(tiler: TilingObject) -> Mnk | None:
    cores, (m, n, _) = min(tiler.dim, MOST_CORES), tiler.org_shape
    if m <= _HEIGHT and n >= _HEIGHT * cores:
        return Mnk(1, cores, 1)
    return Mnk(cores, 1, 1) if n <= _WIDTH and m >= _HEIGHT * cores else None


def parts_and_block(tiler: TilingObject) -> tuple[Mnk, Mnk]:
    cores, (m, n, k) = min(tiler.dim, MOST_CORES), tiler.org_shape
    if not is_small(tiler):
        block = large_block(tiler)
        return best_parts(tiler, _grids_of(cores), block), block
    if parts := _one_sided_parts(tiler):
        block = _small_block(tiler, m // parts.m, n // parts.n)
    else:
        parts, block = _least_traffic(_small_grid(tiler, p) for used in range(cores, 0, -1) for p in _grids_of(used))[
            :2
        ]
    deepest = tiler.full_size("L0A") // 2 * 8 // tiler.a.bits // max(block.m, block.n)
    unit = assumed_c0(tiler)
    return parts, block._replace(k=min(deepest - deepest % unit, round_up(k, unit)))


def large_block(tiler: TilingObject) -> Mnk:
    """The block that the manual recommends, but for the fixed sides."""
    sides = (_WIDTH if tiler.sizes["L0C"] == _L0C_FOR_SQUARE_BLOCKS else _HEIGHT, _WIDTH)
    if tiler.a.transposed and tiler.b.transposed:
        sides = (_WIDTH, _HEIGHT)
    return tiler.fixed._replace(k=FREE).or_else(Mnk(*sides, BLOCK_K_BYTES * 8 // tiler.a.bits))


def best_parts(tiler: TilingObject, choices: Iterable[Mnk], block: Mnk) -> Mnk:
    """Those that multiply most for each byte read, and of these the quickest."""
    best, *others = (_large_grid(tiler, parts, block) for parts in choices)
    for grid in others:
        if abs(grid.intensity - best.intensity) > _SAME_INTENSITY:
            wins = grid.intensity > best.intensity
        else:
            wins = grid.sharing > best.sharing if _works_alike(grid, best) else grid.work < best.work
        best = grid if wins else best
    return best.parts


def plan_for(tiler: TilingObject, block: Mnk) -> L1Plan:
    """Each input gets half of L1, in two panels. `block` counts elements."""
    a, b, l1 = tiler.a, tiler.b, tiler.sizes["L1"]
    a_blocks = l1 // 2 // (block.m * block.k) * 8 // a.bits
    b_blocks = (l1 + 256) // 2 // (block.n * block.k) * 8 // b.bits
    (height, a_bytes), (width, b_bytes) = padded_blocks(tiler, block)
    if a_blocks * a_bytes + b_blocks * b_bytes + tiler.bias.bytes_of(block.n * tiler.has_bias) > l1:
        a_blocks, b_blocks = (a_blocks // 2, b_blocks) if height <= width else (a_blocks, b_blocks // 2)
    a_step, b_step = (_in_whole_copies(tiler, blocks // 2, block.k) for blocks in (a_blocks, b_blocks))
    if shorter := min(a_step, b_step):
        a_step, b_step = a_step - a_step % shorter, b_step - b_step % shorter
    return L1Plan(Panel(a_step, 1, 2), Panel(b_step, 1, 2))


def padded_blocks(tiler: TilingObject, block: Mnk) -> tuple[tuple[int, int], tuple[int, int]]:
    """For A and for B, the side and the bytes of one block in L1."""

    def padded(matrix: Matrix, side: int, is_turned: bool) -> tuple[int, int]:
        side = round_up(side, matrix.c0) if is_turned and matrix.bits <= 8 else side
        return side, matrix.bytes_of(side * round_up(block.k, FRACTAL if is_turned and matrix.bits == 32 else 1))

    return padded(tiler.a, block.m, tiler.a.transposed), padded(tiler.b, block.n, not tiler.b.transposed)


def _in_whole_copies(tiler: TilingObject, k_step: int, base_k: int) -> int:
    row_bytes = tiler.a.bytes_of(base_k)
    copy = next((size for size in (2 * COPY_BYTES, COPY_BYTES) if k_step * row_bytes > size), 0)
    if k_step * base_k >= tiler.region.k or not copy or copy % row_bytes:
        return k_step
    return k_step - k_step % (copy // row_bytes)


def _grids_of(cores: int) -> list[Mnk]:
    return [Mnk(p, cores // p, 1) for p in range(1, cores + 1) if cores % p == 0]


def _small_block(tiler: TilingObject, m: int, n: int) -> Mnk:
    k = min(BLOCK_K_BYTES * 8 // tiler.a.bits, round_up(tiler.org_shape.k, _SHORT))
    height = min(_HEIGHT, round_up(m, FRACTAL))
    widest = _WIDTH_OF_A_LOW_BLOCK if k <= _SHORT and height <= _HEIGHT // 2 else _WIDTH
    return Mnk(height, min(widest, round_up(n, FRACTAL)), k)


def _cuts(tiler: TilingObject, parts: Mnk, *, small: bool) -> list[tuple[int, bool]]:
    """For M and for N, one part's length, and whether its stored rows come out as CANN would like them."""
    cuts = []
    for matrix, length, count, cuts_rows in (
        (tiler.a, tiler.org_shape.m, parts.m, tiler.a.transposed),
        (tiler.b, tiler.org_shape.n, parts.n, not tiler.b.transposed),
    ):
        units = _ROW_COST if small else [COPY_BYTES * 8 // matrix.bits]
        aligns = cuts_rows and any(length % unit == 0 for unit in units)
        aligned = aligned_part(length, count, matrix) if aligns else None
        cuts.append((aligned or ceil_div(length, count), not aligns or aligned is not None))
    return cuts


def _large_grid(tiler: TilingObject, parts: Mnk, block: Mnk) -> _Grid:
    (m, m_is_aligned), (n, n_is_aligned) = _cuts(tiler, parts, small=False)
    cost = 1 if m_is_aligned and n_is_aligned else 2
    return _grid(tiler, parts, block, m, n, cost, cost)


def _small_grid(tiler: TilingObject, parts: Mnk) -> _Grid:
    (m, _), (n, _) = cuts = _cuts(tiler, parts, small=True)
    crowding = max(parts.m * parts.n / _CORES_THAT_FILL_THE_BUS, 1) if max(m, n) < _SHORT else 1
    a_cost, b_cost = (crowding * (1 if is_aligned else _ROW_COST.get(row, _WORST_ROW_COST)) for row, is_aligned in cuts)
    return _grid(tiler, parts, _small_block(tiler, m, n), m, n, a_cost, b_cost)


def _grid(tiler: TilingObject, parts: Mnk, block: Mnk, m: int, n: int, a_cost: float, b_cost: float) -> _Grid:
    m, n, k = max(m, 1), max(n, 1), max(block.k, 1)
    height, width = max(block.m, 1), max(block.n, 1)
    a_bits, b_bits = m * ceil_div(n, width) * tiler.a.bits, n * ceil_div(m, height) * tiler.b.bits
    sharing = -(parts.m * height + parts.n * width) / (height + width)
    work = m * n * k / (FRACTAL * FRACTAL * tiler.a.c0)
    return _Grid(parts, block, work, (a_cost * a_bits + b_cost * b_bits) * k / 8, sharing)


def _least_traffic(grids: Iterable[_Grid]) -> _Grid:
    best, *others = grids
    for grid in others:
        if abs(grid.traffic - best.traffic) > _SAME_TRAFFIC * grid.traffic:
            wins = grid.traffic < best.traffic
        else:
            wins = grid.sharing > best.sharing if _works_alike(grid, best) else grid.intensity > best.intensity
        best = grid if wins else best
    return best


def _works_alike(grid: _Grid, other: _Grid) -> bool:
    return abs(grid.work - other.work) < _SAME_WORK * other.work
