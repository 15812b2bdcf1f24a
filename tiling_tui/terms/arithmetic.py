"""Arithmetic that works on plain integers and on symbolic terms alike, and helpers for choosing sizes.

A hardware rule uses `+ - * // %`, comparisons, `&` and `|`, and the functions here. It never uses `and`, `or`, `not`,
`if`, `min` or `max` on a tiling's fields, which Python does not let a term take over. A symbolic term is any object
that has those operators, and whose truths have `negate()` and `choose(a, b)`.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from math import gcd
from typing import Any

Number = Any
Truth = Any


def ceil_div(a: Number, b: Number) -> Number:
    return (a + b - 1) // b


def round_up(a: Number, unit: Number) -> Number:
    return ceil_div(a, unit) * unit


def negate(truth: Truth) -> Truth:
    return not truth if isinstance(truth, int) else truth.negate()


def choose(truth: Truth, if_true: Number, if_false: Number) -> Number:
    if isinstance(truth, int):
        return if_true if truth else if_false
    return truth.choose(if_true, if_false)


def implies(premise: Truth, conclusion: Truth) -> Truth:
    return negate(premise) | conclusion


def smaller(a: Number, b: Number) -> Number:
    return choose(a <= b, a, b)


def larger(a: Number, b: Number) -> Number:
    return choose(a >= b, a, b)


def all_of(truths: Iterable[Truth]) -> Truth:
    result: Truth = True
    for truth in truths:
        result = result & truth
    return result


def any_of(truths: Iterable[Truth]) -> Truth:
    result: Truth = False
    for truth in truths:
        result = result | truth
    return result


def elements_in_step(step_bytes: int, element_bytes: int) -> int:
    """The fewest elements that fill a whole number of steps."""
    return step_bytes // gcd(step_bytes, element_bytes)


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
