"""What every kind of symbolic integer has in common."""

from tiling_tui.base.terms import Number, Truth, negate


class Comparable:
    """A subclass defines `<=`, `>=` and `==`, and gets their opposites."""

    __slots__ = ()

    def __lt__(self: Number, other: Number) -> Truth:
        return negate(self >= other)

    def __gt__(self: Number, other: Number) -> Truth:
        return negate(self <= other)

    def __ne__(self, other: Number) -> Truth:
        return negate(self == other)
