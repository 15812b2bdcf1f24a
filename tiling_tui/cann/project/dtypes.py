"""A tensor's element type as the host numbers it and as the kernel spells it."""

from typing import NamedTuple

from tiling_tui.chips.dtypes import BITS, canonical_dtype


class Dtype(NamedTuple):
    enumerator: str
    number: int
    kernel_type: str
    bits: int


_SPELLINGS = {
    "float32": ("FLOAT", 0, "float"), "float16": ("FLOAT16", 1, "half"), "bfloat16": ("BF16", 27, "bfloat16_t"),
    "int8": ("INT8", 2, "int8_t"), "int16": ("INT16", 6, "int16_t"),
    "int32": ("INT32", 3, "int32_t"), "int64": ("INT64", 9, "int64_t"),
    "uint8": ("UINT8", 4, "uint8_t"), "uint16": ("UINT16", 7, "uint16_t"),
    "uint32": ("UINT32", 8, "uint32_t"), "uint64": ("UINT64", 10, "uint64_t"),
    "double": ("DOUBLE", 11, "double"), "bool": ("BOOL", 12, "bool"), "int4": ("INT4", 29, "int4b_t"),
    "complex32": ("COMPLEX32", 33, "complex32"), "complex64": ("COMPLEX64", 16, "complex64"),
    "complex128": ("COMPLEX128", 17, "complex128"), "hifloat8": ("HIFLOAT8", 34, "hifloat8_t"),
    "float8_e5m2": ("FLOAT8_E5M2", 35, "fp8_e5m2_t"), "float8_e4m3fn": ("FLOAT8_E4M3FN", 36, "fp8_e4m3fn_t"),
    "float4_e2m1": ("FLOAT4_E2M1", 40, "fp4x2_e2m1_t"), "float4_e1m2": ("FLOAT4_E1M2", 41, "fp4x2_e1m2_t"),
    "float8_e8m0": ("FLOAT8_E8M0", 37, "fp8_e8m0_t"),
}  # fmt: skip
_BITS = BITS | {"complex32": 32, "complex64": 64, "complex128": 128, "float8_e8m0": 8}

DTYPES = {
    name: Dtype(f"DT_{enumerator}", number, kernel_type, _BITS[name])
    for name, (enumerator, number, kernel_type) in _SPELLINGS.items()
}
BY_NUMBER = {dtype.number: name for name, dtype in DTYPES.items()}
UNDEFINED = 28
ENUMERATORS = {dtype.enumerator: dtype.number for dtype in DTYPES.values()} | {
    "DT_STRING": 13, "DT_QINT8": 18, "DT_QINT16": 19, "DT_QINT32": 20, "DT_QUINT8": 21, "DT_QUINT16": 22,
    "DT_BFLOAT16": 27, "DT_UNDEFINED": UNDEFINED, "DT_UINT1": 30, "DT_MAX": 42,
}  # fmt: skip


def named_dtype(spelling: str) -> str | None:
    return canonical_dtype(spelling, DTYPES)
