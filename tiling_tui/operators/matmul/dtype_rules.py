"""Which combinations of element types each chip family multiplies, after the Matmul API manual (asc-devkit)."""

from functools import cache
from itertools import product
from typing import NamedTuple

from tiling_tui.chips.dtypes import BITS
from tiling_tui.chips.table import Chip

_A2_A3, _310B, _310P, _950, _OTHER = "A2/A3", "310B", "310P", "950", "other"
_FLOATS = ("float32", "float16", "bfloat16")
_FP8, _FP4 = ("float8_e4m3fn", "float8_e5m2"), ("float4_e2m1", "float4_e1m2")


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
    mx: bool = False


_TABLE = (
    _Row("float16", "float16", "float32", ("float32", "float16"), (_A2_A3, _950, _310B, _310P)),
    _Row("float16", "float16", "float32", ("bfloat16",), (_A2_A3, _950, _310B)),
    _Row("float16", "float16", "float16", _FLOATS, (_A2_A3, _950, _310B)),
    _Row("float16", "float16", "float32", ("int8",), (_A2_A3, _950)),
    _Row("bfloat16", "bfloat16", "float32", ("float32", "bfloat16", "float16"), (_A2_A3, _950, _310B)),
    _Row("bfloat16", "bfloat16", "float16", ("float32", "float16"), (_A2_A3, _950)),
    _Row("bfloat16", "bfloat16", "float32", ("int8",), (_A2_A3, _950)),
    _Row("float32", "float32", "float32", _FLOATS, (_A2_A3, _950, _310B)),
    _Row("float32", "float32", "float16", _FLOATS, (_A2_A3, _950, _310B)),
    _Row("int8", "int8", "int32", ("int32", "float16"), (_A2_A3, _950, _310B, _310P)),
    _Row("int8", "int8", "int32", ("int8",), (_A2_A3, _950, _310P)),
    _Row("int4", "int4", "int32", ("int32", "float16"), (_A2_A3,)),
    _Row("float16", "int8", "float32", ("float32",), (_310P,)),
    _Row("int8", "int8", "int32", ("bfloat16",), (_950,)),
    *(_Row(inputs, inputs, "bfloat16", _FLOATS, (_950,)) for inputs in ("float16", "bfloat16", "float32")),
    *(_Row("hifloat8", "hifloat8", bias, (*_FLOATS, "hifloat8"), (_950,)) for bias in _FLOATS),
    *(_Row(a, b, bias, (*_FLOATS, "float8_e4m3fn"), (_950,)) for a, b, bias in product(_FP8, _FP8, _FLOATS)),
    *(
        _Row(a, b, bias, _FLOATS, (_950,), mx=True)
        for inputs in (_FP8, _FP4)
        for a, b, bias in product(inputs, inputs, _FLOATS)
    ),
)


def default_c_dtype(a_dtype: str) -> str:
    """The accumulator's type, which is also the default type of a bias."""
    return "int32" if a_dtype in ("int8", "int4") else "float32"


def is_quantised(types: MatmulTypes) -> bool:
    """Whether the result is scaled on its way out, which is when `dequant` means something."""
    return BITS.get(types.c_dtype) == 8 or (default_c_dtype(types.a_dtype) == "int32" and types.c_dtype != "int32")


def needs_vector_dequant(chip: Chip, types: MatmulTypes) -> bool:
    """int8 to bfloat16, where the cube cannot do it but a fused kernel's vector cores can, from its int32."""
    return types[:3] == ("int8", "int8", "bfloat16") and chip.traits.matmul_types == _A2_A3


def supported_types(chip: Chip, mx: bool = False) -> tuple[MatmulTypes, ...]:
    """Every combination that runs, the most usual first. A family with no published table gets the benefit of doubt."""
    return _combinations(chip.traits.matmul_types, mx)


def is_supported(chip: Chip, types: MatmulTypes, mx: bool = False, is_fused: bool = False) -> bool:
    if is_fused and needs_vector_dequant(chip, types):
        types = types._replace(c_dtype="int32")
    return types in supported_types(chip, mx)


def nearest_supported(chip: Chip, types: MatmulTypes, mx: bool = False) -> list[MatmulTypes]:
    """The combinations that change the fewest members, those that keep A first.

    None adds or drops the bias, or turns inputs of 16 bits or more into narrow floats or into 4 bits.
    """
    is_narrow = BITS.get(types.a_dtype, 32) < 16
    usable = [
        other
        for other in supported_types(chip, mx)
        if (other.bias_dtype is None) == (types.bias_dtype is None)
        and (mx or other.a_dtype in (*_FLOATS, "int8", types.a_dtype) or (is_narrow and other.a_dtype != "int4"))
    ]
    fewest = min((len(changes(types, other)) for other in usable), default=0)
    nearest = [other for other in usable if len(changes(types, other)) == fewest]
    return sorted(nearest, key=lambda other: other.a_dtype != types.a_dtype)


def changes(old: MatmulTypes, new: MatmulTypes) -> dict[str, str | bool | None]:
    """The merge patch that turns one into the other."""
    return {name: after for name, before, after in zip(MatmulTypes._fields, old, new, strict=True) if before != after}


@cache
def _combinations(family: str, mx: bool) -> tuple[MatmulTypes, ...]:
    combinations = (
        MatmulTypes(row.a_dtype, row.b_dtype, c_dtype, bias_dtype, trans_a)
        for row in _TABLE
        if row.mx == mx and (_A2_A3 if family == _OTHER else family) in row.families
        for c_dtype in row.c_dtypes
        for bias_dtype in (None, row.bias_dtype)
        for trans_a in (False, True)
        if not (trans_a and (row.a_dtype == "int4" or (family == _310P and row.a_dtype == "int8")))
    )
    return tuple(dict.fromkeys(combinations))
