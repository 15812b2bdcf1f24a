"""Ways to stretch one length's tiling over its neighbours. The buffering stays, and the rest follows the length."""

from collections.abc import Iterator
from math import gcd

from tiling_tui.operators.grain import Grain
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.operators.vector.space import TAIL_CHARGE

LONGEST_UNIT = 256
"""In elements. Shares and tiles gain nothing from a coarser alignment."""


def formulas(problem: Problem, tiling: Tiling, field: str) -> Iterator[dict[str, int | str]]:
    """Each holds the fields that differ from `tiling`. The caller finds out where it is legal."""
    cores, tile, buffers, turns = (tiling[name] for name in ("block_dim", "tile_length", "buf_num", "tile_num"))
    share = f"ceil_div({field}, {cores})" if cores > 1 else field
    unit = gcd(tile, LONGEST_UNIT)
    even_tile = f"min({tile * 2}, round_up(ceil_div(block_length, {buffers * turns}), {unit}))"
    units = (unit, tile * buffers) if problem.require or problem.handles_tails is False else (unit,)
    shares: list[int | str] = [f"round_up({share}, {unit})" for unit in units]
    if "block_length" in problem.fixed:
        shares = [tiling["block_length"]]
    for block_length in shares:
        for tile_length in (tile, even_tile):
            yield {
                "block_length": block_length,
                "block_dim": f"ceil_div({field}, block_length)" if cores > 1 else 1,
                "last_block_length": f"{field} - (block_dim - 1) * block_length" if cores > 1 else field,
                "tile_length": tile_length,
                "tile_num": "ceil_div(block_length, buf_num * tile_length)",
                "exact": f"1 - min(block_dim * tile_num * buf_num * tile_length - {field}, 1)",
            }


def grain(problem: Problem, field: str) -> Grain:
    """A length that divides exactly is spared the charge for tails."""
    return Grain(dip=lambda best: 1.0 if best["exact"] else TAIL_CHARGE)
