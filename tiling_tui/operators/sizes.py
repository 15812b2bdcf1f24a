"""Integer helpers for choosing tile sizes."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from math import gcd, lcm

from tiling_tui.base.chips import Hardware


def elements_in_step(step_bytes: int, element_bytes: int) -> int:
    """The fewest elements that fill a whole number of steps."""
    return step_bytes // gcd(step_bytes, element_bytes)


def tile_step_bytes(hardware: Hardware) -> int:
    """A tile is copied in whole data blocks, and whatever follows it in UB starts on a boundary."""
    return lcm(hardware.UB_ALIGN, hardware.DATABLOCK_SIZE)


def holds_a_multiple(low: int, high: int, unit: int) -> bool:
    return high // unit * unit >= low


def while_true(sizes: range, fits: Callable[[int], bool]) -> range:
    """The leading sizes that fit, given that a larger size never fits where a smaller one does not."""
    return sizes[: bisect_left(sizes, True, key=lambda size: not fits(size))]


def divisors_among(number: int, sizes: range) -> Sequence[int]:
    """The sizes that divide `number`, ascending. `sizes` runs over the multiples of its step."""
    if not sizes or number % sizes.step:
        return []
    rest, most = number // sizes.step, sizes[-1] // sizes.step
    found, factor = [1], 2
    while rest > 1 and factor <= most:
        if factor * factor > rest:
            factor = rest
        powers = found
        while rest % factor == 0:
            rest //= factor
            powers = [divisor * factor for divisor in powers if divisor * factor <= most]
            found = found + powers
        factor += 1 if factor == 2 else 2
    return sorted(divisor * sizes.step for divisor in found)
