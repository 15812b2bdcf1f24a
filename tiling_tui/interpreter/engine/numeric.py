"""C++ arithmetic: promotion, conversion and wrap-around, on plain, Affine and unknown numbers."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from tiling_tui.interpreter.affine import Affine, first
from tiling_tui.interpreter.ctype import (
    BOOL,
    BUILT_IN,
    I32,
    I64,
    I128,
    U32,
    U64,
    U128,
    Drifting,
    FloatType,
    IntType,
    type_of,
)
from tiling_tui.interpreter.provenance import Loss, Origin, with_origin
from tiling_tui.interpreter.values import DivisionByZero, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

MAX_LOSSES = 200
_HUGE = 1 << 200
"""Past this, exact arithmetic is no longer kept up beside the wrapped one."""


def _quotient(a: Any, b: Any) -> Any:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: Any, b: Any) -> Any:
    return a % b if (a < 0) == (b < 0) else -(-a % b)


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
ON_INTEGERS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient, "%": _remainder, "&": operator.and_,
    "|": operator.or_, "^": operator.xor, "<<": operator.lshift, ">>": operator.rshift, **COMPARISONS,
}  # fmt: skip
NUMBERS = (int, Affine, float)


@cache
def promoted(kind: Any) -> Any:
    if not isinstance(kind, IntType):
        return kind
    return next(k for k in (I32, U32, I64, U64, I128, U128) if k.lowest <= kind.lowest and kind.highest <= k.highest)


@cache
def common_type(a: Any, b: Any) -> Any:
    """By the usual arithmetic conversions. None unless both are arithmetic."""
    if not (isinstance(a, IntType | FloatType) and isinstance(b, IntType | FloatType)):
        return None
    return max(promoted(a), promoted(b), key=lambda k: (isinstance(k, FloatType), k.size, getattr(k, "highest", 0)))


def result_type(sign: str, a: Any, b: Any) -> Any:
    return BOOL if sign in COMPARISONS else promoted(a) if sign in ("<<", ">>") else common_type(a, b)


_INTEGER_CLASSES = {kind.of: kind for kind in BUILT_IN.values() if isinstance(kind, IntType)} | {int: I64}
COMMON: dict[type, dict[type, IntType]] = {
    a: {b: common_type(left, right) for b, right in _INTEGER_CLASSES.items()} for a, left in _INTEGER_CLASSES.items()
}
"""By the classes of two integers that carry no origin."""


def _wrapped(value: Any, kind: IntType) -> Any:
    """`value` itself if it is in range."""
    if type(value) is not Affine:
        return value if kind.lowest <= value <= kind.highest else kind.wrapped(value)
    if kind.lowest <= value.base <= kind.highest and kind.bits > 16:
        value.keep_within(kind.lowest, kind.highest)
        return value
    wrapped = kind.wrapped(value)  # type: ignore[arg-type]
    return value if first(wrapped) == value.base and getattr(wrapped, "terms", ()) == value.terms else wrapped


def _marked(m: Machine, kept: Any, kind: IntType, exact: int, parents: tuple[Any, ...], how: Any, name: str) -> Any:
    """`kept` as a value of the type, with a record of how it differs from `exact`."""
    figure, known = first(kept), tuple([parent for parent in parents if parent])
    if exact == figure and not m.traced:
        return with_origin(kept, kind, None)
    origin = Origin(None, "", figure, known if m.traced else ())
    if exact != figure:
        origin.excess = max(-_HUGE, min(exact - figure, _HUGE))
        origin.loss = next((parent.loss for parent in known if parent.loss), None)
        if origin.loss is None:
            source = Origin(None, "", exact, known) if m.traced else None
            origin.loss = Loss(m.place, +exact, +figure, kind, how, name, source)
            if len(m.losses) < MAX_LOSSES and all(loss.place != m.place for loss in m.losses):
                m.losses.append(origin.loss)
    return with_origin(kept, kind, origin)


def as_float(kind: FloatType, number: float, *operands: Any) -> Any:
    """The result of the first turn, which drifts if an operand moves."""
    sources = [source for v in operands for source in ((v,) if type(v) is Affine else getattr(v, "sources", ()))]
    if not sources:
        return kind.of(number)
    result = kind.drifting(kind.of(number))
    result.sources = tuple({source.terms: source for source in sources if source.terms[-1][0].is_open}.values())
    return result


def pinned(value: Any) -> float:
    """A number as a float on which something depends."""
    return value.pinned() if isinstance(value, Drifting) else float(value)


def converted(m: Machine, value: Any, kind: IntType | FloatType, how: str = "narrowed", name: str = "") -> Any:
    """A number as another arithmetic type."""
    if isinstance(kind, FloatType):
        return as_float(kind, float(first(value)), value)
    origin = getattr(value, "origin", None)
    if kind is BOOL:
        return with_origin(bool(value), BOOL, Origin(None, "", bool(value), (origin,)) if origin and m.traced else None)
    if isinstance(value, float):
        if not kind.lowest - 1 < pinned(value) < kind.highest + 1:
            return m.unknown("operation", type=kind)
        value = int(value)
    kept = _wrapped(value, kind)
    if kept is value:
        return with_origin(value, kind, origin)
    return _marked(m, kept, kind, first(value) + (origin.excess if origin else 0), (origin,), how, name)


def binary(m: Machine, sign: str, a: Any, b: Any) -> Any:
    """Of two numbers."""
    if isinstance(a, float) or isinstance(b, float):
        return _on_floats(m, sign, a, b)
    left, right = type_of(a) or I64, type_of(b) or I64
    x, y = a, b
    if sign in ("<<", ">>"):
        kind, y = promoted(left), int(b)
        if not 0 <= y < kind.bits:
            return m.unknown("operation", sign, kind)
    else:
        kind = common_type(left, right)
        if not kind.is_signed and sign not in "+-*":
            x, y = _wrapped(a, kind) if left.is_signed else a, _wrapped(b, kind) if right.is_signed else b
    parents = (getattr(a, "origin", None), getattr(b, "origin", None))
    if m.on_figure:
        m.on_figure(sign, first(a), first(b), m.place)
    if sign in COMPARISONS:
        holds = COMPARISONS[sign](x, y)
        return _marked(m, holds, BOOL, holds, parents, "", "") if m.traced else holds
    if sign in "/%" and y == 0:
        raise DivisionByZero(m.place, a, b)
    raw = ON_INTEGERS[sign](x, y)
    kept = _wrapped(raw, kind)
    if kept is raw and x is a and (y is b or sign in "<<>>") and parents == (None, None):
        return Affine(kept.base, kept.terms, kind) if type(kept) is Affine else kind.of(kept)
    exact_a, exact_b = (first(v) + (o.excess if o else 0) for v, o in zip((a, b), parents, strict=True))
    exact = ON_INTEGERS[sign](exact_a, first(y) if sign in "<<>>" or (sign in "/%" and not exact_b) else exact_b)
    return _marked(m, kept, kind, exact, parents, "wrapped", "")


def _on_floats(m: Machine, sign: str, a: Any, b: Any) -> Any:
    kind = common_type(type_of(a) or I64, type_of(b) or I64)
    if sign in COMPARISONS:
        return COMPARISONS[sign](kind.of(pinned(a)), kind.of(pinned(b)))
    x, y = kind.of(float(first(a))), kind.of(float(first(b)))
    if sign == "/":
        return as_float(kind, x / y if y else math.copysign(math.inf, y) * x, a, b)
    return as_float(kind, ON_INTEGERS[sign](x, y), a, b) if sign in "+-*" else m.unknown("operation", sign)


def with_unknown(m: Machine, sign: str, a: Any, b: Any) -> Any:
    """At least one of the two is Unknown."""
    if sign in "/%" and isinstance(b, int) and b == 0 and not isinstance(type_of(a), FloatType | None):
        raise DivisionByZero(m.place, a, b)
    unknown = a.joined(b) if type(a) is Unknown else b
    return unknown.as_type(result_type(sign, type_of(a), type_of(b)))


def unary(m: Machine, sign: str, value: Any) -> Any:
    """`-`, `+` or `~` of a number."""
    kind = promoted(type_of(value) or I64)
    if isinstance(value, float):
        return as_float(kind, -value if sign == "-" else value, value)
    if sign == "~":
        return binary(m, "-", kind.of(-1 if kind.is_signed else kind.highest), value)
    return binary(m, sign, kind.of(0), value)
