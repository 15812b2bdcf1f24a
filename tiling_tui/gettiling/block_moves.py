"""Other blocks and other shares to try in a repair."""

from collections.abc import Iterator

from tiling_tui.base.terms import ceil_div, round_up
from tiling_tui.gettiling.argument_checks import LARGEST_BASE_N_WITH_BIAS, LARGEST_SIDE
from tiling_tui.gettiling.calls import FREE, make_call
from tiling_tui.gettiling.certainty import LONGEST_SAFE_SIDE
from tiling_tui.gettiling.core_split import likely_share, rival_shares
from tiling_tui.gettiling.edits import Edit, Move, setting
from tiling_tui.gettiling.final_checks import needs_one_k_block, ub_parts
from tiling_tui.gettiling.tiling_object import FRACTAL, Mnk, TilingObject
from tiling_tui.operators.matmul.layout import ACCUMULATOR_BYTES

_USUAL_SIDES = (512, 256, 128, 64, 32, 16)
_BLOCKS_PER_SHARE = 3


def block_moves(tiler: TilingObject) -> Iterator[Move]:
    """Blocks that fit the likely share, blocks that fit every share close to it, and then free sides."""
    if min(tiler.region) < 1 or tiler.cores_to_share < 1:
        return
    m, n, _ = tiler.fixed
    shares = [likely_share(tiler).size]
    shares.append(Mnk(*map(min, zip(*shares, *(rival.size for rival in rival_shares(tiler)), strict=True))))
    mended = [(FREE if m < FREE else m, FREE if n < FREE else n)]
    fitting = [block for share in shares for block in _fitting_blocks(tiler, share)[:_BLOCKS_PER_SHARE]]
    left_free = [(FREE if m == FREE else height, FREE if n == FREE else width) for height, width in fitting]
    for block in dict.fromkeys((*mended, *left_free, *fitting, (FREE, n), (m, FREE), (FREE, FREE))):
        if max(block) <= LARGEST_SIDE:
            yield _fixing(tiler, *block)


def single_shape_moves(tiler: TilingObject) -> Iterator[Move]:
    """Shares made of whole blocks, spread as evenly as the cores allow."""
    if min(tiler.whole) < 1 or tiler.dim < 1:
        return
    m, n, k = tiler.whole
    unit_m, unit_n = (max(side, FRACTAL) for side in tiler.fixed[:2])
    cores = min(tiler.dim, tiler.core_limit)
    sizes = [(_share(m, p, unit_m), _share(n, cores // p, unit_n)) for p in range(1, cores + 1)]
    share_m, share_n = min(sizes, key=lambda size: (size[0] * size[1], size[0] + size[1]))
    shares = ceil_div(m, share_m) * ceil_div(n, share_n)
    if move := setting(tiler, "set_single_shape", {0: share_m, 1: share_n, 2: k}):
        yield move + (setting(tiler, "set_dim", {0: shares}) if shares != tiler.dim else ())


def _share(length: int, parts: int, unit: int) -> int:
    return int(min(round_up(ceil_div(length, parts), unit), length))


def _fitting_blocks(tiler: TilingObject, share: Mnk) -> list[tuple[int, int]]:
    """Those that change the fewest fixed sides come first, and then the largest."""
    widest = LARGEST_BASE_N_WITH_BIAS if tiler.has_bias and tiler.has_bias_table else LONGEST_SAFE_SIDE
    heights = _sides(tiler.fixed.m, min(round_up(share.m, FRACTAL), LONGEST_SAFE_SIDE))
    widths = _sides(tiler.fixed.n, min(round_up(share.n, FRACTAL), widest))

    def distance(block: tuple[int, int]) -> tuple[int, int, int]:
        changed = sum(fixed not in (FREE, side) for fixed, side in zip(tiler.fixed, block, strict=False))
        return changed, -block[0] * block[1], abs(2 * block[0] - block[1])

    return sorted(((m, n) for m in heights for n in widths if _fits(tiler, share, m, n)), key=distance)


def _sides(fixed: int, longest: int) -> list[int]:
    longest = min(fixed, longest) if fixed > 0 else longest
    return list(dict.fromkeys(side for side in (longest, *_USUAL_SIDES) if side <= longest))


def _fits(tiler: TilingObject, share: Mnk, m: int, n: int) -> bool:
    deepest = tiler.chip.hardware.L0A_SIZE // 2 * 8 // (max(m, n) * tiler.a.bits)
    return (
        m * n * ACCUMULATOR_BYTES <= tiler.sizes["L0C"]
        and sum(ub_parts(tiler, share, Mnk(m, n, min(deepest, share.k)))) <= tiler.sizes["UB"]
        and (share.k <= deepest or not needs_one_k_block(tiler))
    )


def _fixing(tiler: TilingObject, m: int, n: int) -> Move:
    """One SetFixSplit with baseK free replaces those in force. An earlier GetTiling can only be overridden."""
    if tiler.is_reused:
        longest_k = tiler.chip.hardware.L0A_SIZE * 8 // (max(m, n, 1) * tiler.a.bits)
        call = make_call("set_fix_split", (m, n, FREE if tiler.fixed.k <= longest_k else tiler.a.c0))
        return () if FREE in (m, n) else (Edit(len(tiler.calls), call, inserts=True),)
    if not (indexes := sorted(tiler.blame("base_m", "base_n", "base_k", "set_fix_split"))):
        return () if m == n == FREE else setting(tiler, "set_fix_split", {0: m, 1: n})
    *earlier, last = indexes
    return (*(Edit(index, None) for index in earlier), Edit(last, tiler.calls[last]._replace(args=(m, n, FREE))))
