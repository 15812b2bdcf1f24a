"""Symbolic integers for `base.terms`, as Z3 bit-vectors.

Z3's nonlinear integer arithmetic is slow and erratic, while every field of a tiling has a small range. So each term
carries the least and the greatest value that it can take, and has just enough bits for them. Nothing can overflow, and
a term means exactly what the same Python expression means on integers. What the ranges alone decide stays a plain
`int` or `bool`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from tiling_tui.base.terms import Number, Truth, negate
from tiling_tui.logic.z3_loader import load_z3

MAX_BITS = 192


class TooWide(Exception):
    """A user's expression can grow so large that Z3 would take too long even to read it."""


class Claim:
    """A symbolic truth."""

    def __init__(self, formula: Any) -> None:
        self.formula = formula

    def __and__(self, other: Truth) -> Truth:
        if isinstance(other, Claim):
            return Claim(load_z3().And(self.formula, other.formula))
        return self if other else False

    def __or__(self, other: Truth) -> Truth:
        if isinstance(other, Claim):
            return Claim(load_z3().Or(self.formula, other.formula))
        return True if other else self

    __rand__ = __and__
    __ror__ = __or__

    def __bool__(self) -> bool:
        raise TypeError("a rule must use the functions of base.terms, not `if`, `and`, `or`, `min` or `max`")

    def negate(self) -> Claim:
        return Claim(load_z3().Not(self.formula))

    def choose(self, if_true: Number, if_false: Number) -> Number:
        if isinstance(if_true, Claim | bool) and isinstance(if_false, Claim | bool):
            return (self & if_true) | (self.negate() & if_false)
        ends = (*bounds(if_true), *bounds(if_false))
        return _term(
            ends, (if_true, if_false), lambda a, b: load_z3().If(self.formula, a, b), self.formula.ctx, _width(ends)
        )


class Term:
    """A symbolic integer from `low` to `high`. Its bits are unsigned unless `low` is negative."""

    def __init__(self, bits: Any, low: int, high: int) -> None:
        self.bits, self.low, self.high = bits, low, high

    def __add__(self, other: Number) -> Number:
        return _wrapping(operator.add, self, other)

    def __sub__(self, other: Number) -> Number:
        return _wrapping(operator.sub, self, other)

    def __rsub__(self, other: Number) -> Number:
        return _wrapping(operator.sub, other, self)

    def __mul__(self, other: Number) -> Number:
        return _wrapping(operator.mul, self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Number:
        return 0 - self

    def __floordiv__(self, other: Number) -> Number:
        return _quotient(self, other)

    def __rfloordiv__(self, other: Number) -> Number:
        return _quotient(other, self)

    def __mod__(self, other: Number) -> Number:
        return _remainder(self, other)

    def __rmod__(self, other: Number) -> Number:
        return _remainder(other, self)

    def __le__(self, other: Number) -> Truth:
        return _at_most(self, other)

    def __ge__(self, other: Number) -> Truth:
        return _at_most(other, self)

    def __lt__(self, other: Number) -> Truth:
        return negate(self >= other)

    def __gt__(self, other: Number) -> Truth:
        return negate(self <= other)

    def __eq__(self, other: Number) -> Truth:
        low, high = bounds(other)
        if high < self.low or self.high < low:
            return False
        width = _width((self.low, self.high, low, high))
        return Claim(self.bits_of_width(width) == _bits(other, width, self.bits.ctx))

    def __ne__(self, other: Number) -> Truth:
        return negate(self == other)

    def __bool__(self) -> bool:
        raise TypeError("a rule must compare a term before it branches on it")

    def bits_of_width(self, width: int) -> Any:
        z3, extra = load_z3(), width - _width((self.low, self.high))
        if extra <= 0:
            return z3.Extract(width - 1, 0, self.bits) if extra else self.bits
        return z3.SignExt(extra, self.bits) if self.low < 0 else z3.ZeroExt(extra, self.bits)

    def value_in(self, model: Any) -> int:
        value = model.eval(self.bits, model_completion=True)
        return int(value.as_signed_long() if self.low < 0 else value.as_long())


def variable(name: str, low: int, high: int, context: Any) -> tuple[Number, Truth]:
    """A new unknown, and the claim that keeps it in its range. That claim must be asserted."""
    if low == high:
        return low, True
    width = _width((low, high))
    bits = load_z3().BitVec(name, width, context)
    unbounded = Term(bits, -(1 << width - 1), (1 << width - 1) - 1) if low < 0 else Term(bits, 0, (1 << width) - 1)
    return Term(bits, low, high), (unbounded >= low) & (unbounded <= high)


def bounds(number: Number) -> tuple[int, int]:
    return (number.low, number.high) if isinstance(number, Term) else (number, number)


def _width(ends: tuple[int, ...]) -> int:
    low, high = min(ends), max(ends)
    width = max(high.bit_length(), 1) if low >= 0 else max((~low).bit_length(), max(high, 0).bit_length()) + 1
    if width > MAX_BITS:
        raise TooWide
    return width


def _bits(number: Number, width: int, context: Any) -> Any:
    if isinstance(number, Term):
        return number.bits_of_width(width)
    return load_z3().BitVecVal(int(number), width, context)


def _context(a: Number, b: Number) -> Any:
    return (a if isinstance(a, Term) else b).bits.ctx


def _term(
    ends: tuple[int, ...], operands: tuple[Number, Number], build: Callable[[Any, Any], Any], context: Any, width: int
) -> Number:
    """The operation, worked at `width` bits, whose result lies between the least and the greatest of `ends`."""
    low, high = min(ends), max(ends)
    if low == high:
        return low
    bits, kept = build(*(_bits(operand, width, context) for operand in operands)), _width(ends)
    return Term(load_z3().Extract(kept - 1, 0, bits) if kept < width else bits, low, high)


def _wrapping(operation: Callable[[Any, Any], Any], a: Number, b: Number) -> Number:
    """Sums and products are right modulo any power of two, so the result's own width is enough to work in."""
    ends = tuple(operation(x, y) for x in bounds(a) for y in bounds(b))
    return _term(ends, (a, b), operation, _context(a, b), _width(ends))


def _at_most(a: Number, b: Number) -> Truth:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_high <= b_low or a_low > b_high:
        return a_high <= b_low
    width, context = _width((a_low, a_high, b_low, b_high)), _context(a, b)
    left, right = _bits(a, width, context), _bits(b, width, context)
    return Claim(left <= right if min(a_low, b_low) < 0 else load_z3().ULE(left, right))


def _quotient(a: Number, b: Number) -> Number:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_low >= 0 and b_low > 0:
        ends = (a_low // b_high, a_high // b_low)
        return _term(ends, (a, b), load_z3().UDiv, _context(a, b), _width((a_high, b_high)))
    # Z3's signed division rounds towards zero, so the remainder is taken off first.
    size = max(-a_low, a_high)
    return _signed_division((-size, size), a, b, lambda x, y: (x - x % y) / y)


def _remainder(a: Number, b: Number) -> Number:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if a_low >= 0 and b_low > 0:
        return _term((0, min(a_high, b_high - 1)), (a, b), load_z3().URem, _context(a, b), _width((a_high, b_high)))
    return _signed_division((min(b_low, 0), max(b_high, 0)), a, b, operator.mod)


def _signed_division(ends: tuple[int, int], a: Number, b: Number, divide: Callable[[Any, Any], Any]) -> Number:
    """Dividing by zero gives 0, as it does in users' expressions."""
    z3, width = load_z3(), _width((-1, *bounds(a), *bounds(b))) + 2
    return _term(ends, (a, b), lambda x, y: z3.If(y == 0, y, divide(x, y)), _context(a, b), width)
