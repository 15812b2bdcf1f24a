"""The enums that the setters take, and their spellings in C++, in pyasc and in logs."""

from tiling_tui.base.dtypes import BYTES, canonical_dtype

ENUMS: dict[str, dict[str, int | None]] = {
    "TPosition": {
        "GM": 0, "A1": 1, "A2": 2, "B1": 3, "B2": 4, "C1": 5, "C2": 6, "CO1": 7, "CO2": 8,
        "VECIN": 9, "VECOUT": 10, "VECCALC": 11, "SPM": 12, "TSCM": 13,
    },
    "CubeFormat": {"ND": 0, "NZ": 1, "ZN": 2, "ZZ": 3, "NN": 4, "ND_ALIGN": 5, "SCALAR": 6, "VECTOR": 7},
    "DataType": {
        "float16": 1, "bfloat16": 27, "float32": 0, "int8": 2, "int4": 29, "int32": 3, "uint8": 4, "int16": 6,
        "uint16": 7, "uint32": 8, "int64": 9, "uint64": 10, "double": 11, "bool": 12,
        "hifloat8": None, "float8_e4m3fn": None, "float8_e5m2": None, "float4_e2m1": None, "float4_e1m2": None,
    },
    "MatrixTraverse": {"NOSET": 0, "FIRSTM": 1, "FIRSTN": 2},
    "ScheduleType": {"INNER_PRODUCT": 0, "OUTER_PRODUCT": 1, "N_BUFFER_33": 2},
    "DequantType": {"SCALAR": 0, "TENSOR": 1},
    "MatrixMadType": {"NORMAL": 0, "HF32": 1, "MXMODE": 2},
}  # fmt: skip
"""Each enum's members with their codes, where known. A DataType goes by our canonical dtype name."""

ITERATE_ORDERS = {"FIRSTM": 0, "FIRSTN": 1}
"""The tiling's `iterate_order` for each MatrixTraverse that decides it."""

BITS = {name: size * 8 for name, size in BYTES.items()} | {
    "int4": 4, "float4_e2m1": 4, "float4_e1m2": 4, "hifloat8": 8, "float8_e4m3fn": 8, "float8_e5m2": 8,
}  # fmt: skip

_SECOND_BFLOAT16_CODE = 33
_OTHER_NAMES = {"LCM": "VECCALC", "SHM": "SPM", "ROW_MAJOR": "ND"}
_CANN_DTYPES = {"float32": "DT_FLOAT", "bfloat16": "DT_BF16"}


def enum_member(kind: str, spelling: str | int) -> str | None:
    """The member that a name, qualified or not, or a code stands for."""
    members = ENUMS[kind]
    if isinstance(spelling, int):
        if kind == "DataType" and spelling == _SECOND_BFLOAT16_CODE:
            return "bfloat16"
        return next((member for member, code in members.items() if code == spelling), None)
    name = spelling.strip().replace("::", ".").rpartition(".")[2]
    if kind == "DataType":
        name = canonical_dtype(name) or name.lower().removeprefix("dt_").removesuffix("b_t")
    else:
        name = _OTHER_NAMES.get(name.upper(), name.upper())
    return name if name in members else None


def cann_name(kind: str, member: str) -> str:
    """As the member is written in host code, such as DT_FLOAT for float32."""
    return _CANN_DTYPES.get(member, f"DT_{member.upper()}") if kind == "DataType" else member
