"""Element types: their canonical names, widths and the spellings in use."""

from collections.abc import Container

BYTES = {
    "float16": 2, "float32": 4, "bfloat16": 2, "double": 8, "bool": 1,
    "int8": 1, "int16": 2, "int32": 4, "int64": 8,
    "uint8": 1, "uint16": 2, "uint32": 4, "uint64": 8,
}  # fmt: skip
"""The types that any tensor may have."""

BITS = {name: 8 * size for name, size in BYTES.items()} | {
    "int4": 4, "hifloat8": 8, "float8_e4m3fn": 8, "float8_e5m2": 8, "float4_e2m1": 4, "float4_e1m2": 4,
}  # fmt: skip
"""With the types that only a MatMul takes."""

ALIASES = {
    "fp16": "float16", "half": "float16", "f16": "float16",
    "fp32": "float32", "float": "float32", "f32": "float32",
    "bf16": "bfloat16", "float64": "double", "fp64": "double", "f64": "double",
    "i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64",
    "u8": "uint8", "u16": "uint16", "u32": "uint32", "u64": "uint64",
    "int4b": "int4", "hif8": "hifloat8",
    **dict.fromkeys(("fp8", "e4m3", "e4m3fn", "fp8_e4m3", "fp8_e4m3fn", "float8_e4m3"), "float8_e4m3fn"),
    **dict.fromkeys(("e5m2", "fp8_e5m2"), "float8_e5m2"),
    **dict.fromkeys(("fp4", "e2m1", "fp4_e2m1", "fp4x2_e2m1", "float4_e2m1fn_x2"), "float4_e2m1"),
    **dict.fromkeys(("e1m2", "fp4_e1m2", "fp4x2_e1m2"), "float4_e1m2"),
}  # fmt: skip


def canonical_dtype(spelling: str, among: Container[str] = BYTES) -> str | None:
    """Accepts torch's, NumPy's, ACL's and CANN's spellings too: `torch.half`, `ge::DT_FLOAT`, `int8_t`."""
    name = spelling.strip().lower().replace("::", ".").rpartition(".")[2]
    name = name.removeprefix("dt_").removeprefix("acl_").removesuffix("_t")
    name = ALIASES.get(name, name)
    return name if name in among else None
