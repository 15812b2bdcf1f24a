"""Terms that stand for many integers at once, so that a rule can rule out a whole box of tilings.

Arithmetic gives a span that holds every possible result. A comparison gives True or False when all the values agree,
and MAYBE otherwise. A span of one value is a plain integer, so the answer is exact for a single tiling.
"""

from math import gcd

from tiling_tui.terms.arithmetic import Number, Truth, negate


class Comparable:
    """A subclass defines `<=`, `>=` and `==`, and gets their opposites."""

    __slots__ = ()

    def __lt__(self: Number, other: Number) -> Truth:
        return negate(self >= other)

    def __gt__(self: Number, other: Number) -> Truth:
        return negate(self <= other)

    def __ne__(self, other: Number) -> Truth:
        return negate(self == other)


class _Maybe:
    def __and__(self, other: Truth) -> Truth:
        return False if other is False else self

    def __or__(self, other: Truth) -> Truth:
        return True if other is True else self

    __rand__ = __and__
    __ror__ = __or__

    def negate(self) -> Truth:
        return self

    def choose(self, if_true: Number, if_false: Number) -> Number:
        (a_low, a_high, a_step), (b_low, b_high, b_step) = _parts(if_true), _parts(if_false)
        return span(min(a_low, b_low), max(a_high, b_high), gcd(a_step, b_step, a_low - b_low))


MAYBE = _Maybe()


def span(low: int, high: int, step: int = 1) -> Number:
    """The integers from `low` to `high`, `step` apart."""
    return low if low == high else Span(low, high, step)


class Span(Comparable):
    __slots__ = ("high", "low", "step")

    def __init__(self, low: int, high: int, step: int) -> None:
        self.low, self.high, self.step = low, high, step

    def __add__(self, other: Number) -> Number:
        low, high, step = _parts(other)
        return Span(self.low + low, self.high + high, gcd(self.step, step))

    def __neg__(self) -> Number:
        return Span(-self.high, -self.low, self.step)

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __mul__(self, other: Number) -> Number:
        low, high, step = _parts(other)
        corners = (self.low * low, self.low * high, self.high * low, self.high * high)
        return span(min(corners), max(corners), gcd(self.step * low, step * self.low, self.step * step))

    __radd__ = __add__
    __rmul__ = __mul__

    def __floordiv__(self, other: Number) -> Number:
        return _quotient(self, other)

    def __rfloordiv__(self, other: Number) -> Number:
        return _quotient(other, self)

    def __mod__(self, other: Number) -> Number:
        return _remainder(self, other)

    def __rmod__(self, other: Number) -> Number:
        return _remainder(other, self)

    def __le__(self, other: Number) -> Truth:
        low, high, _ = _parts(other)
        return True if self.high <= low else False if self.low > high else MAYBE

    def __ge__(self, other: Number) -> Truth:
        low, high, _ = _parts(other)
        return True if self.low >= high else False if self.high < low else MAYBE

    def __eq__(self, other: Number) -> Truth:
        low, high, step = _parts(other)
        apart = self.high < low or high < self.low or (self.low - low) % gcd(self.step, step) != 0
        return False if apart else MAYBE


def _parts(term: Number) -> tuple[int, int, int]:
    return (term.low, term.high, term.step) if isinstance(term, Span) else (term, term, 0)


def _quotient(dividend: Number, divisor: Number) -> Number:
    (low, high, step), (least, most, _) = _parts(dividend), _parts(divisor)
    if least <= 0 <= most:
        reach = max(abs(low), abs(high))
        return span(-reach, reach)
    corners = (low // least, low // most, high // least, high // most)
    keeps_its_step = least == most and step % least == 0
    return span(min(corners), max(corners), step // abs(least) if keeps_its_step else 1)


def _remainder(dividend: Number, divisor: Number) -> Number:
    (low, _, step), (least, most, divisor_step) = _parts(dividend), _parts(divisor)
    if least <= 0:
        return span(min(least + 1, 0), max(most - 1, 0))
    # Taking multiples of the divisor away leaves the dividend's residue as it was, modulo this.
    common = gcd(step, least, divisor_step)
    lowest, highest = 0, most - 1
    quotient = _quotient(dividend, divisor)
    if isinstance(quotient, int):
        exact_low, exact_high, _ = _parts(dividend - quotient * divisor)
        lowest, highest = max(lowest, exact_low), min(highest, exact_high)
    return span(lowest + (low - lowest) % common, highest - (highest - low) % common, common)
