"""The names that host code takes from the standard libraries, and what they mean."""

import math
import operator
from collections.abc import Callable
from typing import Any

from tiling_tui.chips.dtypes import BYTES, canonical_dtype
from tiling_tui.interpreter.arithmetic import Undefined, checked, is_number, wrapped
from tiling_tui.interpreter.follow.values import Builtin, Items, Kind, Value, depending_on, items_of, listed
from tiling_tui.interpreter.syntax import Language
from tiling_tui.terms.arithmetic import ceil_div, round_up

MAX_ITEMS = 1024
MISSING = object()

_C_TYPES = {
    "char": "int8", "short": "int16", "int": "int32", "long": "int64", "long long": "int64", "size_t": "uint64",
    "unsigned": "uint32", "unsigned int": "uint32", "unsigned long": "uint64", "unsigned long long": "uint64",
    "unsigned char": "uint8", "unsigned short": "uint16", "uint": "uint32", "aclFloat16": "float16",
    **{name: canonical_dtype(name) for name in ("half", "float", "double", "bool", *(f"{n}_t" for n in BYTES))},
}  # fmt: skip


def _numeric(function: Callable[..., Any]) -> Builtin:
    return Builtin(lambda *operands: checked(function, *operands))


def _over_items(function: Callable[[list[Any]], Any]) -> Builtin:
    """Takes its values one by one or in a container."""

    def compute(*operands: Value) -> Value:
        values = _known_items(operands[0]) if len(operands) == 1 else list(operands)
        return depending_on(values) or checked(lambda *numbers: function(list(numbers)), *values)

    return Builtin(compute)


def _known_items(container: Value) -> list[Value]:
    if (values := listed(container)) is None:
        raise Undefined
    return values


def _range(*bounds: Value) -> Items:
    if checked(lambda *numbers: len(range(*numbers)), *bounds) > MAX_ITEMS:
        raise Undefined
    return items_of(range(*bounds))


def _bytes_of(type_or_dtype: Value) -> int:
    dtype = type_or_dtype.name if isinstance(type_or_dtype, Kind) else type_or_dtype
    if not isinstance(dtype, str) or dtype not in BYTES:
        raise Undefined
    return BYTES[dtype]


_SAME = Builtin(lambda value: value)
_SHARED: dict[str, Value] = {
    "min": _over_items(min), "max": _over_items(max), "abs": _numeric(abs), "pow": _numeric(math.pow),
    "ceil": _numeric(math.ceil), "floor": _numeric(math.floor), "sqrt": _numeric(math.sqrt), "gcd": _numeric(math.gcd),
    **dict.fromkeys(("CeilDiv", "DivCeil", "CeilDivision", "Ceil", "ceildiv", "cdiv"), _numeric(ceil_div)),
    **dict.fromkeys(("CeilAlign", "AlignUp"), _numeric(round_up)),
    **dict.fromkeys(("FloorAlign", "AlignDown"), _numeric(lambda a, unit: a // unit * unit)),
    "FloorDiv": _numeric(operator.floordiv),
}  # fmt: skip
NAMES: dict[Language, dict[str, Value]] = {
    "cpp": {
        **_SHARED,
        **{name: Kind(dtype) for name, dtype in _C_TYPES.items() if dtype},
        "true": True, "false": False, "nullptr": None, "NULL": None,
        "EXIT_SUCCESS": 0, "EXIT_FAILURE": 1,
        "INT32_MAX": 2**31 - 1, "INT_MAX": 2**31 - 1, "UINT32_MAX": 2**32 - 1, "UINT16_MAX": 2**16 - 1,
        "sizeof": Builtin(_bytes_of),
        **dict.fromkeys(("move", "ref", "likely", "unlikely"), _SAME), "MIN": _SHARED["min"], "MAX": _SHARED["max"],
        "clamp": _numeric(lambda value, low, high: min(max(value, low), high)),
        **dict.fromkeys(("make_pair", "make_tuple"), Builtin(lambda *values: items_of(values))),
    },
    "pyasc": {
        **_SHARED,
        "__name__": "__main__", "int": _numeric(int), "float": _numeric(float), "bool": _numeric(bool),
        "round": _numeric(round), "pow": _numeric(lambda a, b: a**b if abs(b) < 128 else math.inf),
        "any": _over_items(any), "all": _over_items(all),
        "sum": _over_items(sum), "prod": _over_items(math.prod), "range": Builtin(_range),
        "len": Builtin(lambda container: len(_known_items(container))),
        **dict.fromkeys(("list", "tuple"), Builtin(lambda container: items_of(_known_items(container)))),
        "divmod": Builtin(lambda a, b: items_of(checked(part, a, b) for part in (operator.floordiv, operator.mod))),
        "reversed": Builtin(lambda container: items_of(_known_items(container)[::-1])),
        "enumerate": Builtin(lambda container: items_of(map(items_of, enumerate(_known_items(container))))),
        "zip": Builtin(lambda *lists: items_of(map(items_of, zip(*map(_known_items, lists), strict=False)))),
    },
}  # fmt: skip


def converted(value: Value, kind: Kind | None) -> Value:
    """As a C++ variable of that type holds it."""
    if kind is None or kind.name not in BYTES or not is_number(value):
        return value
    if kind.name == "bool":
        return bool(value)
    if "int" not in kind.name:
        return float(value)
    bits = BYTES[kind.name] * 8
    # A negative number in a wide unsigned variable stays negative: it is -1 again by the time a setter has it.
    if kind.name.startswith("u") and (value >= 0 or bits < 32):
        return int(value) % (1 << bits)
    return wrapped(int(value), bits)
