"""Integers that stand for many turns of a loop at once.

A stretch of a loop is followed as one real turn, the first, in which each moving integer is `base + stride * k`.
Every question asked of such an integer is answered for k = 0, and cuts the stretch short at the first turn for which
the answer would differ. So whatever the turn did holds for the whole stretch, and nothing has to be taken back.
"""

from __future__ import annotations

from math import gcd
from typing import Any

from tiling_tui.interpreter.ctype import IntType


class Turns:
    """The k of one stretch: 0 <= k < count. `count` only shrinks, and is final once the stretch is closed."""

    __slots__ = ("count", "is_open", "period", "serial")

    def __init__(self, count: int, serial: int) -> None:
        self.count, self.is_open = count, True
        self.serial = serial
        """Greater for a stretch that lies within another."""
        self.period = 0
        """After how many turns the remainder that cut this stretch short comes round again."""


Terms = tuple[tuple[Turns, int], ...]


class Affine:
    """`base + sum(stride * k)`. Python's operators work on it, exactly. `int(x)` cuts its stretches to one turn."""

    __slots__ = ("base", "origin", "terms", "type")

    def __init__(self, base: int, terms: Terms, type: IntType | None = None, origin: Any = None) -> None:
        self.base, self.type, self.origin = base, type, origin
        self.terms = terms
        """Never empty; the innermost stretch first."""

    def __repr__(self) -> str:
        return f"{self.base}" + "".join(f" + {stride}*[0..{turns.count})" for turns, stride in self.terms)

    def __index__(self) -> int:
        value = self.base
        for turns, stride in self.terms:
            if turns.is_open:
                turns.count = 1
            value += stride * (turns.count - 1)
        return +value

    __int__ = __index__

    def __float__(self) -> float:
        return float(int(self))

    def __hash__(self) -> int:
        return hash(int(self))

    def __add__(self, other: Any) -> Any:
        if isinstance(other, int):
            return Affine(self.base + other, self.terms)
        if type(other) is Affine:
            return _made(self.base + other.base, _summed(self.terms, other.terms, 1))
        return NotImplemented

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, int):
            return Affine(self.base - other, self.terms)
        if type(other) is Affine:
            return _made(self.base - other.base, _summed(self.terms, other.terms, -1))
        return NotImplemented

    def __rsub__(self, other: Any) -> Any:
        return self * -1 + other

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> Any:
        return Affine(self.base, self.terms)

    def __invert__(self) -> Any:
        return self * -1 - 1

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, int):
            if not other:
                return 0
            return Affine(self.base * other, tuple([(turns, stride * other) for turns, stride in self.terms]))
        if type(other) is Affine:  # The inner loop is the one more worth skipping.
            return self * int(other) if self.terms[0][0].serial > other.terms[0][0].serial else other * int(self)
        return NotImplemented

    __rmul__ = __mul__

    def __divmod__(self, other: Any) -> Any:
        if not isinstance(other, int | Affine):
            return NotImplemented
        divisor = int(other)
        if divisor < 0:
            quotient, remainder = divmod(-self, -divisor)
            return quotient, -remainder
        whole, rest = divmod(self.base, divisor)
        wholes, rests = [], []
        for turns, stride in self.terms:
            step = (stride + divisor // 2) // divisor if stride < 0 else (stride + (divisor - 1) // 2) // divisor
            if step:
                wholes.append((turns, step))
            if stride != step * divisor:
                rests.append((turns, stride - step * divisor))
        if rests:
            _keep(rest, tuple(rests), 1, divisor)
            _keep(divisor - 1 - rest, tuple(rests), -1, divisor)
        return _made(whole, tuple(wholes)), _made(rest, tuple(rests))

    def __floordiv__(self, other: Any) -> Any:
        return divmod(self, other)[0] if isinstance(other, int | Affine) else NotImplemented

    def __mod__(self, other: Any) -> Any:
        return divmod(self, other)[1] if isinstance(other, int | Affine) else NotImplemented

    def __rfloordiv__(self, other: Any) -> Any:
        return other // int(self)

    def __rmod__(self, other: Any) -> Any:
        return other % int(self)

    def __rdivmod__(self, other: Any) -> Any:
        return divmod(other, int(self))

    def __lshift__(self, other: Any) -> Any:
        return self * (1 << int(other))

    def __rshift__(self, other: Any) -> Any:
        return self // (1 << int(other))

    def __rlshift__(self, other: Any) -> Any:
        return other << int(self)

    def __rrshift__(self, other: Any) -> Any:
        return other >> int(self)

    def __and__(self, other: Any) -> Any:
        mask = int(other)
        if mask <= 0:
            return self - (self & ~mask) if mask else 0
        low, lowest_bit = self % (1 << mask.bit_length()), mask & -mask
        is_one_run = mask + lowest_bit == 1 << mask.bit_length()
        return low - low % lowest_bit if is_one_run else int(low) & mask

    __rand__ = __and__

    def __or__(self, other: Any) -> Any:
        return self + other - (self & other)

    __ror__ = __or__

    def __xor__(self, other: Any) -> Any:
        return self + other - 2 * (self & other)

    __rxor__ = __xor__

    def __lt__(self, other: Any) -> bool:
        return _is_negative(self.base - other, self.terms) if isinstance(other, int) else _below(self - other, 0)

    def __le__(self, other: Any) -> bool:
        return _is_negative(self.base - other - 1, self.terms) if isinstance(other, int) else _below(self - other, 1)

    def __ge__(self, other: Any) -> bool:
        return not self.__lt__(other)

    def __gt__(self, other: Any) -> bool:
        return not self.__le__(other)

    def __eq__(self, other: Any) -> Any:
        return not self - other if isinstance(other, int | Affine) else NotImplemented

    def __bool__(self) -> bool:
        if self.base == 0:
            return int(self) != 0
        if self.base % gcd(*[stride for _, stride in self.terms]) == 0:
            _keep(abs(self.base) - 1, self.terms, 1 if self.base > 0 else -1)
        return True

    def keep_within(self, lowest: int, highest: int) -> None:
        """Cut the stretches where the value would leave a range in which it starts."""
        _keep(self.base - lowest, self.terms, 1)
        _keep(highest - self.base, self.terms, -1)


def first(value: Any) -> Any:
    """The plain figure of the first turn, without cutting any stretch."""
    return value.base if type(value) is Affine else value


def _made(base: int, terms: Terms) -> Any:
    return Affine(base, terms) if terms else base


def _summed(left: Terms, right: Terms, sign: int) -> Terms:
    strides = dict(left)
    for turns, stride in right:
        strides[turns] = strides.get(turns, 0) + sign * stride
    terms = [term for term in strides.items() if term[1]]
    if len(terms) > 1:
        terms.sort(key=lambda term: -term[0].serial)
    return tuple(terms)


def _below(value: Any, limit: int) -> bool:
    return bool(value < limit)


def _is_negative(base: int, terms: Terms) -> bool:
    if base < 0:
        _keep(-base - 1, terms, -1)
        return True
    _keep(base, terms, 1)
    return False


def _keep(slack: int, terms: Terms, sign: int, modulus: int = 0) -> None:
    """Make `slack + sign * sum(stride * k) >= 0` hold throughout. Inner stretches get the slack first."""
    for turns, stride in terms:
        fall = -sign * stride
        if fall > 0:
            if fall * (turns.count - 1) > slack and turns.is_open:
                turns.count = max(slack, 0) // fall + 1
                if modulus:
                    turns.period = modulus // gcd(modulus, fall)
            slack -= fall * (turns.count - 1)
