"""Arithmetic that works on plain integers and on symbolic terms alike.

A hardware rule uses `+ - * // %`, comparisons, `&` and `|`, and the functions here. It never uses `and`, `or`, `not`,
`if`, `min` or `max` on a tiling's fields, which Python does not let a term take over. A symbolic term is any object
that has those operators, and whose truths have `negate()` and `choose(a, b)`.
"""

from collections.abc import Iterable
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
