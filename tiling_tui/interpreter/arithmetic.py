"""Operators on known values, as C++ and Python define them."""

import math
import operator
from collections.abc import Callable
from typing import Any

from tiling_tui.interpreter.syntax import Language

_MAX_BITS = 128

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_SHARED: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": operator.lshift, ">>": operator.rshift, **_COMPARISONS,
}  # fmt: skip
_UNARY: dict[str, Callable[[Any], Any]] = {"-": operator.neg, "+": operator.pos, "~": lambda a: ~(a + 0)}


class Undefined(Exception):
    """The operation has no value: a division by zero, a huge result, or operands that are not numbers."""


def _divide_towards_zero(a: Any, b: Any) -> Any:
    if isinstance(a, float) or isinstance(b, float):
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_BINARY: dict[Language, dict[str, Callable[[Any, Any], Any]]] = {
    "cpp": {**_SHARED, "/": _divide_towards_zero, "%": lambda a, b: a - _divide_towards_zero(a, b) * b},
    "pyasc": {**_SHARED, "/": operator.truediv, "//": operator.floordiv, "%": operator.mod, "**": operator.pow},
}


def binary(symbol: str, left: Any, right: Any, language: Language) -> Any:
    if symbol in ("==", "!="):
        return (left == right) == (symbol == "==")
    if not (is_number(left) and is_number(right)) or (symbol in ("<<", "**") and abs(right) > _MAX_BITS):
        raise Undefined
    return checked(_BINARY[language].get(symbol), left, right)


def unary(symbol: str, operand: Any) -> Any:
    return checked(_UNARY.get(symbol), operand)


def checked(function: Callable[..., Any] | None, *operands: Any) -> Any:
    """The function's result, if it is a number of a sane size."""
    if function is None or not all(map(is_number, operands)):
        raise Undefined
    try:
        result = function(*operands)
    except (ArithmeticError, TypeError, ValueError):
        raise Undefined from None
    if not is_number(result):
        raise Undefined
    return result


def is_number(value: Any) -> bool:
    if isinstance(value, int):
        return value.bit_length() <= _MAX_BITS
    return isinstance(value, float) and math.isfinite(value)


def wrapped(value: int, bits: int) -> int:
    """As a signed integer of that width holds it."""
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half
