"""How an operator's time moves with one of its sizes. A range of shapes is priced and bounded by this."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from tiling_tui.operators.problems import Tiling


class Grain(NamedTuple):
    step: int = 1
    """From one multiple of this up to the next, a bucket's time only rises among sizes of one alignment."""
    alignment: Callable[[int], Hashable] = lambda size: None
    """Sizes that differ in this say nothing of each other's best time."""
    period: int = 1
    """The multiples of this are the best aligned."""
    dip: Callable[[Tiling], float] = lambda best: 1.0
    """Given a size's best tiling, the factor by which a larger size of the same alignment may still be faster."""
