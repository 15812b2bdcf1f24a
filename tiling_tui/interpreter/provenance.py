"""Where a number came from, and whether it lost value on the way."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from tiling_tui.interpreter.affine import Affine
from tiling_tui.interpreter.ctype import IntType
from tiling_tui.interpreter.places import Place


class Loss(NamedTuple):
    """A number that did not fit its type."""

    place: Place
    exact: int
    kept: int
    type: IntType
    kind: Literal["narrowed", "cast", "wrapped"]
    """By an implicit conversion, by a written cast, or in arithmetic."""
    name: str = ""
    """The variable, field or parameter that it was stored in."""
    origin: Origin | None = None
    """Of the exact number, in a traced run."""


class Origin:
    """Carried by every integer of a traced run, and in any run by one that differs from exact arithmetic."""

    __slots__ = ("excess", "guards", "loss", "name", "parents", "place", "value")

    def __init__(self, place: Place | None, name: str, value: int, parents: tuple[Origin, ...] = ()) -> None:
        self.place = place
        """Of the literal, declaration, assignment, argument, return or model call. None for a part of an expression."""
        self.name = name
        """The variable, field or function. Empty for a literal, whose place is its digits, even in a #define."""
        self.value, self.parents = value, parents
        self.guards: tuple[Origin, ...] = ()
        """The conditions under which the line ran."""
        self.loss: Loss | None = None
        self.excess = 0
        """What exact arithmetic would have given, less the value."""


def origin_of(value: Any) -> Origin | None:
    return getattr(value, "origin", None)


def loss_of(value: Any) -> Loss | None:
    """The loss that makes this number differ from what unbounded integers would have given."""
    origin = origin_of(value)
    return origin.loss if origin else None


def exact_of(value: Any) -> Any:
    origin = origin_of(value)
    return value + origin.excess if origin else value


def with_origin(value: Any, kind: IntType, origin: Origin | None) -> Any:
    """An int or Affine that is in range, as a value of the type."""
    if type(value) is Affine:
        return Affine(value.base, value.terms, kind, origin)
    if origin is None:
        return kind.of(value)
    marked = kind.marked(value)
    marked.origin = origin
    return marked
