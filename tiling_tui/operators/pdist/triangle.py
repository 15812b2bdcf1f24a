"""The pairs (i, j) with i < j, numbered row by row as in torch.pdist and SciPy."""

from math import isqrt

from tiling_tui.base.terms import Number


def pair_count(rows: Number) -> Number:
    return rows * (rows - 1) // 2


def last_rows(pairs: int) -> tuple[int, int]:
    """The last `pairs` pairs fill this many rows of the triangle, with this many over in the row before."""
    whole = (isqrt(8 * pairs + 1) - 1) // 2
    return whole, pairs - whole * (whole + 1) // 2


def pair_at(index: int, rows: int) -> tuple[int, int]:
    whole, over = last_rows(pair_count(rows) - 1 - index)
    return rows - 2 - whole, rows - 1 - over
