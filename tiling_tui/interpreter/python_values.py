"""Python's containers, operators and built-in functions, on known values. Numbers, strings and tuples are their own."""

from __future__ import annotations

import ast
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.values import Cell, Undecided, Unknown

MAX_ITEMS = 1024
_MAX_BITS = 128


class NoValue(Exception):
    """The operation has none: an operand is not known or of the wrong kind, or the result would be huge."""

    def __init__(self, unknown: Unknown | None = None) -> None:
        self.unknown = unknown


@dataclass(eq=False)
class _Content:
    """Two of these are alike only if they are one, so a branch that changes a container leaves it unknown."""

    items: tuple[Any, ...] | dict[Any, Any]


@dataclass(eq=False)
class Changeable:
    """A list, a set or a dict. Its content is replaced and never changed, so that a branch can be undone."""

    cell: Cell

    @staticmethod
    def of(m: Machine, items: tuple[Any, ...] | dict[Any, Any]) -> Changeable:
        return Changeable(m.cell(_Content(items)))

    @property
    def content(self) -> Any:
        """A tuple, a dict or an Unknown."""
        return self.cell.value.items if isinstance(self.cell.value, _Content) else self.cell.value

    def spoil(self, m: Machine, unknown: Unknown) -> None:
        m.store(self.cell, unknown)


@dataclass(eq=False)
class PythonObject:
    kind: Any
    fields: dict[str, Cell]

    def spoil(self, m: Machine, unknown: Unknown) -> None:
        for cell in self.fields.values():
            m.spoil(cell, unknown)


def items_of(value: Any) -> tuple[Any, ...] | None:
    """What a loop over it gives; None when that is not known."""
    if isinstance(value, PythonObject):  # A NamedTuple.
        return tuple(cell.value for cell in value.fields.values())
    content = value.content if isinstance(value, Changeable) else value
    return tuple(content) if type(content) in (tuple, dict) else None


def first_unknown(values: Iterable[Any]) -> Unknown | None:
    """It stands for all the unknowns among them."""
    found: Unknown | None = None
    for value in values:
        if type(value) is Unknown:
            found = value if found is None else found.joined(value)
    return found


def computed(compute: Callable[[], Any]) -> Any:
    try:
        result = compute()
    except Undecided as undecided:
        raise NoValue(undecided.unknown) from None
    except (ArithmeticError, LookupError, TypeError, ValueError):
        raise NoValue from None
    is_huge = isinstance(result, int) and result.bit_length() > _MAX_BITS
    if is_huge or (isinstance(result, float) and not math.isfinite(result)) or isinstance(result, complex):
        raise NoValue
    return result


_ON_NUMBERS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow, ast.LShift: operator.lshift,
    ast.RShift: operator.rshift, ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.USub: lambda a, _: -a, ast.UAdd: lambda a, _: +a, ast.Invert: lambda a, _: ~+a,
}  # fmt: skip


def operated(op: ast.AST, left: Any, right: Any) -> Any:
    kind = type(op)
    if kind in (ast.Eq, ast.NotEq, ast.Is, ast.IsNot):
        return _is_equal(left, right) == (kind in (ast.Eq, ast.Is))
    if kind in (ast.In, ast.NotIn):
        return any(_is_equal(left, item) for item in _known(right)) == (kind is ast.In)
    if kind is ast.Add and items_of(left) is not None:
        return _sized(_items(left) + _items(right))
    if not isinstance(left, int | float) or not isinstance(right, int | float):
        raise NoValue
    if kind in (ast.Pow, ast.LShift) and abs(right) > _MAX_BITS:
        raise NoValue
    return _ON_NUMBERS[kind](left, right)


def container_method(m: Machine, container: Changeable, name: str, values: Sequence[Any]) -> Any:
    content = container.content
    if type(content) is Unknown or (name != "append" and values and type(values[0]) is Unknown):
        raise NoValue(first_unknown((content, *values[:1])))
    m.spend(len(content) >> 4)
    if name in ("keys", "values", "items", "get") and isinstance(content, dict):
        found = getattr(content, name)(*values)
        return found if name == "get" else tuple(found)
    if name == "copy":
        return Changeable.of(m, content)
    if name not in ("append", "__setitem__"):
        raise NoValue
    changed: Any = dict(content) if isinstance(content, dict) else list(content)
    getattr(changed, name)(*values) if hasattr(changed, name) else _items(None)
    m.store(container.cell, _Content(_sized(changed if isinstance(changed, dict) else tuple(changed))))
    return None


def _is_equal(left: Any, right: Any) -> bool:
    if (ones := items_of(left)) is not None and (others := items_of(right)) is not None:
        return len(ones) == len(others) and all(map(_is_equal, ones, others))
    if (unknown := first_unknown(getattr(value, "content", value) for value in (left, right))) is not None:
        raise NoValue(unknown)
    return bool(left == right)


def _items(container: Any) -> tuple[Any, ...]:
    if (items := items_of(container)) is None:
        raise NoValue(first_unknown([getattr(container, "content", None)]))
    return items


def _known(container: Any) -> tuple[Any, ...]:
    if (unknown := first_unknown(items := _items(container))) is not None:
        raise NoValue(unknown)
    return items


def _sized(items: Any) -> Any:
    if len(items) > MAX_ITEMS:
        raise NoValue
    return items


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(m: Machine, *values: Any) -> Any:
        if not all(isinstance(value, int | float) for value in values):
            raise NoValue
        return function(*values)

    return apply


def _over_items(function: Callable[[Any], Any]) -> Callable[..., Any]:
    """It takes its numbers one by one or in a container."""
    return lambda m, *values: _numeric(lambda *numbers: function(numbers))(
        m, *(_known(values[0]) if len(values) == 1 else values)
    )


BUILT_INS: dict[str, Any] = {
    "__name__": "__main__",
    **{f.__name__: _numeric(f) for f in (int, float, bool, abs, divmod)},
    **{f.__name__: _numeric(f) for f in (math.ceil, math.floor, math.sqrt, math.gcd, math.log2)},
    **{f.__name__: _over_items(f) for f in (min, max, any, all, sum, math.prod)},
    "round": _numeric(lambda number: round(number)),
    "pow": lambda m, base, exponent: operated(ast.Pow(), base, exponent),
    "range": _numeric(lambda *bounds: tuple(_sized(range(*bounds)))),
    "len": lambda m, container: len(_items(container)),
    "tuple": lambda m, container: _items(container),
    "list": lambda m, container=(): Changeable.of(m, _items(container)),
    "sorted": lambda m, container: Changeable.of(m, tuple(sorted(_known(container)))),
    "reversed": lambda m, container: _items(container)[::-1],
    "enumerate": lambda m, container: tuple(enumerate(_items(container))),
    "zip": lambda m, *containers: tuple(zip(*map(_items, containers), strict=False)),
}  # fmt: skip
