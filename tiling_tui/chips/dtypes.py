"""Element types: their canonical names, sizes and the spellings in use."""

BYTES = {
    "float16": 2, "float32": 4, "bfloat16": 2, "double": 8, "bool": 1,
    "int8": 1, "int16": 2, "int32": 4, "int64": 8,
    "uint8": 1, "uint16": 2, "uint32": 4, "uint64": 8,
}  # fmt: skip

ALIASES = {
    "fp16": "float16", "half": "float16", "f16": "float16",
    "fp32": "float32", "float": "float32", "f32": "float32",
    "bf16": "bfloat16", "float64": "double", "fp64": "double", "f64": "double",
    "i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64",
    "u8": "uint8", "u16": "uint16", "u32": "uint32", "u64": "uint64",
}  # fmt: skip


def canonical_dtype(spelling: str) -> str | None:
    """Accepts torch's, NumPy's, ACL's and CANN's spellings too: `torch.half`, `ge::DT_FLOAT`, `int8_t`."""
    name = spelling.strip().lower().replace("::", ".").rpartition(".")[2]
    name = name.removeprefix("dt_").removeprefix("acl_").removesuffix("_t")
    name = ALIASES.get(name, name)
    return name if name in BYTES else None
