"""The names that host code takes from the standard libraries and from CANN, and what they mean."""

import math
import operator
from collections.abc import Callable
from typing import Any

from tiling_tui.cann.gettiling.calls import APIS, ENUMS, enum_member, plain_spelling
from tiling_tui.chips.dtypes import BYTES, canonical_dtype
from tiling_tui.chips.table import Chip
from tiling_tui.interpreter.arithmetic import Undefined, checked, is_number, wrapped
from tiling_tui.interpreter.follow.values import Builtin, Items, Kind, Unknown, Value, depending_on, items_of, listed
from tiling_tui.interpreter.syntax import Language
from tiling_tui.terms.arithmetic import ceil_div, round_up

MAX_ITEMS = 1024
MISSING = object()
CONFIG_PARAMS = Kind("MatmulConfigParams")
GRAPH_FAILED = 0xFFFFFFFF

_C_TYPES = {
    "char": "int8", "short": "int16", "int": "int32", "long": "int64", "long long": "int64", "size_t": "uint64",
    "unsigned": "uint32", "unsigned int": "uint32", "unsigned long": "uint64", "unsigned long long": "uint64",
    "unsigned char": "uint8", "unsigned short": "uint16", "uint": "uint32", "aclFloat16": "float16",
    **{name: canonical_dtype(name) for name in ("half", "float", "double", "bool", *(f"{n}_t" for n in BYTES))},
}  # fmt: skip
_MEMORIES = {
    "L0_A": "L0A_SIZE", "L0_B": "L0B_SIZE", "L0_C": "L0C_SIZE", "L1": "L1_SIZE", "L2": "L2_SIZE", "UB": "UB_SIZE",
    "HBM": "HBM_SIZE", "BT": "BT_SIZE", "FB": "FP_SIZE",
}  # fmt: skip
_PLATFORM_INFO = {
    "l1Size": "L1_SIZE", "l0ASize": "L0A_SIZE", "l0BSize": "L0B_SIZE", "l0CSize": "L0C_SIZE", "ubSize": "UB_SIZE",
}  # fmt: skip
_SOC_VERSIONS = ("ASCEND910", "ASCEND910B", "ASCEND310P", "ASCEND310B")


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
    **{name: Kind(name) for name in APIS},
    CONFIG_PARAMS.name: CONFIG_PARAMS,
    "min": _over_items(min), "max": _over_items(max), "abs": _numeric(abs), "pow": _numeric(math.pow),
    "ceil": _numeric(math.ceil), "floor": _numeric(math.floor), "sqrt": _numeric(math.sqrt), "gcd": _numeric(math.gcd),
    **dict.fromkeys(("CeilDiv", "DivCeil", "CeilDivision", "Ceil", "ceildiv", "cdiv"), _numeric(ceil_div)),
    **dict.fromkeys(("CeilAlign", "AlignUp"), _numeric(round_up)),
    **dict.fromkeys(("FloorAlign", "AlignDown"), _numeric(lambda a, unit: a // unit * unit)),
    "FloorDiv": _numeric(operator.floordiv),
}  # fmt: skip
_NAMES: dict[Language, dict[str, Value]] = {
    "cpp": {
        **_SHARED,
        **{name: Kind(dtype) for name, dtype in _C_TYPES.items() if dtype},
        **{name: name for name in (*_MEMORIES, *_SOC_VERSIONS)},
        "true": True, "false": False, "nullptr": None, "NULL": None,
        "GRAPH_SUCCESS": 0, "ACL_SUCCESS": 0, "EXIT_SUCCESS": 0, "EXIT_FAILURE": 1, "GRAPH_FAILED": GRAPH_FAILED,
        "INT32_MAX": 2**31 - 1, "INT_MAX": 2**31 - 1, "UINT32_MAX": 2**32 - 1, "UINT16_MAX": 2**16 - 1,
        "sizeof": Builtin(_bytes_of), "GetSizeByDataType": Builtin(_bytes_of),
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


def meaning_of(name: str, language: Language, *, is_qualified: bool) -> Value:
    """MISSING for a name that is no library's. Unqualified, a short one such as `L1` is likelier the user's own."""
    if not is_qualified and len(name) <= 2 and name not in ("GM", "ND", "NZ"):
        return MISSING
    if name in _NAMES[language]:
        is_python_dtype = language == "pyasc" and is_qualified and name in ("float", "bool")
        return canonical_dtype(name) if is_python_dtype else _NAMES[language][name]
    if name.startswith(("DT_", "ACL_")) or (language == "pyasc" and is_qualified and name.islower()):
        return enum_member("DataType", name) or MISSING
    kinds = (kind for kind in ENUMS if kind != "DataType" and name.isupper())
    return next(filter(None, (enum_member(kind, name) for kind in kinds)), MISSING)


def platform_answer(method: str, chip: Chip) -> Value:
    """What a query of the platform without arguments gives, or MISSING."""
    # GetCoreNum counts vector cores where the two kinds are separate, and they are equal in number elsewhere.
    answers = {
        "getcorenumaic": chip.hardware.aic_core_num,
        "getcorenumaiv": chip.hardware.aiv_core_num,
        "getcorenum": chip.hardware.aiv_core_num,
    }
    if plain_spelling(method) == "getsocversion" and chip.family.upper() in _SOC_VERSIONS:
        return chip.family.upper()
    return answers.get(plain_spelling(method), MISSING)


def memory_size(memory: Value, chip: Chip) -> int | None:
    return getattr(chip.hardware, _MEMORIES[memory]) if isinstance(memory, str) and memory in _MEMORIES else None


def states_other_sizes(platform: Value, chip: Chip) -> bool:
    """Whether it is a PlatformInfo struct that the code filled with a size which is not the chip's."""
    members = platform.contents.members if isinstance(platform, Unknown) else {}
    if isinstance(platform, Items) and isinstance(platform.content.value, dict):
        members = platform.content.value
    return any(
        cell.value - getattr(chip.hardware, _PLATFORM_INFO[name]) not in (0, chip.reserved_bytes)
        for name, cell in members.items()
        if name in _PLATFORM_INFO and is_number(cell.value)
    )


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
