"""Which combinations of element types each chip family multiplies, after the Matmul API manual (asc-devkit)."""

from functools import cache
from typing import NamedTuple

from tiling_tui.chips.table import Chip

_A2_A3, _310B, _310P, _OTHER = "A2/A3", "310B", "310P", "other"
_FLOATS = ("float32", "float16", "bfloat16")


class MatmulTypes(NamedTuple):
    """The members are named as in a problem. `bias_dtype` is None without a bias."""

    a_dtype: str
    b_dtype: str
    c_dtype: str
    bias_dtype: str | None = None
    trans_a: bool = False


class _Row(NamedTuple):
    a_dtype: str
    b_dtype: str
    bias_dtype: str
    c_dtypes: tuple[str, ...]
    families: tuple[str, ...]


_TABLE = (
    _Row("float16", "float16", "float32", ("float32", "float16"), (_A2_A3, _310B, _310P)),
    _Row("float16", "float16", "float32", ("bfloat16",), (_A2_A3, _310B)),
    _Row("float16", "float16", "float16", _FLOATS, (_A2_A3, _310B)),
    _Row("float16", "float16", "float32", ("int8",), (_A2_A3,)),
    _Row("bfloat16", "bfloat16", "float32", ("float32", "bfloat16", "float16"), (_A2_A3, _310B)),
    _Row("bfloat16", "bfloat16", "float16", ("float32", "float16"), (_A2_A3,)),
    _Row("bfloat16", "bfloat16", "float32", ("int8",), (_A2_A3,)),
    _Row("float32", "float32", "float32", _FLOATS, (_A2_A3, _310B)),
    _Row("float32", "float32", "float16", _FLOATS, (_A2_A3, _310B)),
    _Row("int8", "int8", "int32", ("int32", "float16"), (_A2_A3, _310B, _310P)),
    _Row("int8", "int8", "int32", ("int8",), (_A2_A3, _310P)),
    _Row("int4", "int4", "int32", ("int32", "float16"), (_A2_A3,)),
    _Row("float16", "int8", "float32", ("float32",), (_310P,)),
    # Only Ascend 950 has these.
    _Row("int8", "int8", "int32", ("bfloat16",), (_OTHER,)),
    _Row("float16", "float16", "bfloat16", _FLOATS, (_OTHER,)),
    _Row("bfloat16", "bfloat16", "bfloat16", _FLOATS, (_OTHER,)),
    _Row("float32", "float32", "bfloat16", _FLOATS, (_OTHER,)),
)


def default_c_dtype(a_dtype: str) -> str:
    """The accumulator's type, which is also the default type of a bias."""
    return "int32" if a_dtype in ("int8", "int4") else "float32"


def is_quantised(types: MatmulTypes) -> bool:
    """Whether the result is scaled on its way out, which is when `dequant` means something."""
    return types.c_dtype == "int8" or (default_c_dtype(types.a_dtype) == "int32" and types.c_dtype != "int32")


def supported_types(chip: Chip) -> tuple[MatmulTypes, ...]:
    """Every combination that runs, the most usual first. A family with no published table gets the benefit of doubt."""
    return _combinations(chip.traits.matmul_types)


def is_supported(chip: Chip, types: MatmulTypes) -> bool:
    return types in supported_types(chip)


def nearest_supported(chip: Chip, types: MatmulTypes) -> list[MatmulTypes]:
    """The combinations that change the fewest members, those that keep A first. None adds or drops the bias."""
    usable = [
        other
        for other in supported_types(chip)
        if (other.bias_dtype is None) == (types.bias_dtype is None) and other.a_dtype != "int4"
    ]
    fewest = min(len(changes(types, other)) for other in usable)
    nearest = [other for other in usable if len(changes(types, other)) == fewest]
    return sorted(nearest, key=lambda other: other.a_dtype != types.a_dtype)


def changes(old: MatmulTypes, new: MatmulTypes) -> dict[str, str | bool | None]:
    """The merge patch that turns one into the other."""
    return {name: after for name, before, after in zip(MatmulTypes._fields, old, new, strict=True) if before != after}


@cache
def _combinations(family: str) -> tuple[MatmulTypes, ...]:
    combinations = (
        MatmulTypes(row.a_dtype, row.b_dtype, c_dtype, bias_dtype, trans_a)
        for row in _TABLE
        if family in row.families or (family == _OTHER and _A2_A3 in row.families)
        for c_dtype in row.c_dtypes
        for bias_dtype in (None, row.bias_dtype)
        for trans_a in (False, True)
        if not (trans_a and family == _310P and row.a_dtype == "int8")
    )
    return tuple(dict.fromkeys(combinations))
