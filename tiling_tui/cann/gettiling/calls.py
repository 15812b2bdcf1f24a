"""The setters of the tiling object, their enums, and calls to them, as C++, pyasc and logs spell them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tiling_tui.chips.dtypes import BITS, canonical_dtype
from tiling_tui.core.findings import Evidence, Finding
from tiling_tui.core.rulebook import finding

ENUMS: dict[str, dict[str, int]] = {
    "TPosition": {
        "GM": 0, "A1": 1, "A2": 2, "B1": 3, "B2": 4, "C1": 5, "C2": 6, "CO1": 7, "CO2": 8,
        "VECIN": 9, "VECOUT": 10, "VECCALC": 11, "SPM": 12, "TSCM": 13,
    },
    "CubeFormat": {
        "ND": 0, "NZ": 1, "ZN": 2, "ZZ": 3, "NN": 4, "ND_ALIGN": 5, "SCALAR": 6, "VECTOR": 7, "COLUMN_MAJOR": 8,
    },
    "DataType": {
        "float16": 1, "bfloat16": 27, "float32": 0, "int8": 2, "int4": 29, "int32": 3, "uint8": 4, "int16": 6,
        "uint16": 7, "uint32": 8, "int64": 9, "uint64": 10, "double": 11, "bool": 12,
        "hifloat8": 34, "float8_e4m3fn": 35, "float8_e5m2": 36, "float4_e2m1": 37, "float8_e8m0": 38, "float4_e1m2": 39,
        "string": 13, "complex64": 16, "complex128": 17, "qint8": 18, "qint16": 19, "qint32": 20, "quint8": 21,
        "quint16": 22, "string_ref": 24, "dual": 25, "variant": 26, "undefined": 28, "uint1": 30, "int2": 31, "max": 40,
    },
    "MatrixTraverse": {"NOSET": 0, "FIRSTM": 1, "FIRSTN": 2},
    "ScheduleType": {"INNER_PRODUCT": 0, "OUTER_PRODUCT": 1, "N_BUFFER_33": 2},
    "DequantType": {"SCALAR": 0, "TENSOR": 1},
    "MatrixMadType": {"NORMAL": 0, "HF32": 1, "MXMODE": 2},
}  # fmt: skip
"""Each enum's members with their codes. A DataType goes by our canonical dtype name."""

ITERATE_ORDERS = {"FIRSTM": 0, "FIRSTN": 1}
"""The tiling's `iterate_order` for each MatrixTraverse that decides it."""

_CHOICES_SHOWN = 20
SECOND_BFLOAT16_CODE = 33
_OTHER_NAMES = {"LCM": "VECCALC", "SHM": "SPM", "ROW_MAJOR": "ND"}
_CANN_DTYPES = {"float32": "DT_FLOAT", "bfloat16": "DT_BF16"}


def enum_member(kind: str, spelling: str | int) -> str | None:
    """The member that a name, qualified or not, or a code stands for."""
    members = ENUMS[kind]
    if isinstance(spelling, int):
        if kind == "DataType" and spelling == SECOND_BFLOAT16_CODE:
            return "bfloat16"
        return next((member for member, code in members.items() if code == spelling), None)
    name = spelling.strip().replace("::", ".").rpartition(".")[2]
    if kind == "DataType":
        name = canonical_dtype(name, BITS) or name.lower().removeprefix("dt_")
    else:
        name = _OTHER_NAMES.get(name.upper(), name.upper())
    return name if name in members else None


def cann_name(kind: str, member: str) -> str:
    """As the member is written in host code, such as DT_FLOAT for float32."""
    return _CANN_DTYPES.get(member, f"DT_{member.upper()}") if kind == "DataType" else member


Value = int | bool | str

SINGLE_CORE_API, MULTI_CORE_API, BATCH_API = APIS = ("MatmulApiTiling", "MultiCoreMatmulTiling", "BatchMatmulTiling")
FREE = -1
"""The argument that leaves a choice to CANN."""
INT32_MAX = 2**31 - 1


class Parameter(NamedTuple):
    name: str
    keyword: str
    """Its name in pyasc."""
    kind: str = "int"
    """`int`, `bool`, or a key of ENUMS."""
    default: Value | None = None


class Setter(NamedTuple):
    name: str
    cpp_name: str
    parameters: tuple[Parameter, ...]
    returns_code: bool = True
    only_in: str | None = None
    """The one class that has it, if the others do not."""
    has_effect: bool = True
    longer_form: tuple[Parameter, ...] = ()

    def parameters_for(self, count: int) -> tuple[Parameter, ...]:
        return self.longer_form if self.longer_form and count > len(self.parameters) else self.parameters


class Call(NamedTuple):
    name: str
    args: tuple[Any, ...]
    """Complete and canonical, as `make_call` gives them."""
    evidence: Evidence | None = None

    def with_args(self, changes: Mapping[int, Value]) -> "Call":
        return self._replace(args=tuple(changes.get(place, value) for place, value in enumerate(self.args)))


class CallError(ValueError):
    """`reason` is a variant of the `setter-call-invalid` message."""

    def __init__(
        self, reason: str, setter: str, parameter: str = "", value: object = "", expected: object = ""
    ) -> None:
        super().__init__(reason, setter, parameter, value, expected)
        self.reason, self.setter, self.parameter, self.value, self.expected = reason, setter, parameter, value, expected

    def finding(self, evidence: Evidence | None = None) -> Finding:
        facts = {
            "field": "calls",
            "setter": self.setter[:60],
            "parameter": self.parameter[:60],
            "value": _brief(self.value),
            "expected": self.expected,
        }
        return finding("setter-call-invalid", facts, variant=self.reason, evidence=[evidence] if evidence else [])


def _ints(names: str, keywords: str, default: int | None = None) -> tuple[Parameter, ...]:
    return tuple(Parameter(*pair, "int", default) for pair in zip(names.split(), keywords.split(), strict=True))


def _switch(name: str, keyword: str, default: bool | None = None) -> tuple[Parameter]:
    return (Parameter(name, keyword, "bool", default),)


_MATRIX = (
    Parameter("pos", "pos", "TPosition"),
    Parameter("type", "type", "CubeFormat"),
    Parameter("dataType", "data_type", "DataType"),
)
_OPERAND = _MATRIX + _switch("isTrans", "is_trans", False)
_SCALE = (Parameter("scalePos", "scale_pos", "TPosition"), Parameter("scaleType", "scale_type", "CubeFormat"))
_LAYOUT = _ints("b s n g d", "b s n g d")
_CONFIG = (
    Parameter("mmConfigType", "mm_config_type", "int", 1),
    *_switch("enableL1CacheUB", "enable_l1_cache_ub", False),
    Parameter("scheduleType", "schedule_type", "ScheduleType", "INNER_PRODUCT"),
    Parameter("traverse", "traverse", "MatrixTraverse", "NOSET"),
    *_switch("enVecND2NZ", "en_vec_nd2nz", False),
)
_DOUBLE_BUFFER = (
    *(Parameter(name, name, "bool") for name in ("a", "b", "c", "bias")),
    *_switch("transND2NZ", "trans_nd2nz", True),
    *_switch("transNZ2ND", "trans_nz2nd", True),
)
_SPLIT_RANGE = _ints(
    "maxBaseM maxBaseN maxBaseK minBaseM minBaseN minBaseK",
    "max_base_m max_base_n max_base_k min_base_m min_base_n min_base_k",
    FREE,
)

SETTERS = {
    setter.name: setter
    for setter in (
        Setter("set_a_type", "SetAType", _OPERAND),
        Setter("set_b_type", "SetBType", _OPERAND),
        Setter("set_c_type", "SetCType", _MATRIX),
        Setter("set_bias_type", "SetBiasType", _MATRIX),
        Setter("set_scale_a_type", "SetScaleAType", _SCALE + _switch("isScaleTrans", "is_scale_trans", False)),
        Setter("set_scale_b_type", "SetScaleBType", _SCALE + _switch("isScaleTrans", "is_scale_trans", True)),
        Setter("enable_bias", "EnableBias", _switch("isBiasIn", "is_bias_in", False)),
        Setter("set_shape", "SetShape", _ints("m n k", "m n k")),
        Setter(
            "set_org_shape",
            "SetOrgShape",
            _ints("orgM orgN orgK", "org_m_in org_n_in org_k_in"),
            longer_form=_ints("orgM orgN orgKa orgKb", "org_m_in org_n_in org_ka_in org_kb_in"),
        ),
        Setter("set_fix_split", "SetFixSplit", _ints("baseM baseN baseK", "base_m_in base_n_in base_k_in", FREE)),
        Setter(
            "set_buffer_space",
            "SetBufferSpace",
            _ints("l1Size l0CSize ubSize btSize", "l1_size l0_c_size ub_size bt_size", FREE),
        ),
        Setter("set_traverse", "SetTraverse", (Parameter("traverse", "traverse", "MatrixTraverse"),)),
        Setter("set_matmul_config_params", "SetMatmulConfigParams", _CONFIG, returns_code=False),
        Setter("set_dequant_type", "SetDequantType", (Parameter("dequantType", "dequant_type", "DequantType"),)),
        Setter("set_sparse", "SetSparse", _switch("isSparse", "is_sparce_in", False)),
        Setter("set_a_layout", "SetALayout", _LAYOUT),
        Setter("set_b_layout", "SetBLayout", _LAYOUT),
        Setter("set_c_layout", "SetCLayout", _LAYOUT),
        Setter(
            "set_batch_info_for_normal", "SetBatchInfoForNormal", _ints("batchA batchB m n k", "batch_a batch_b m n k")
        ),
        Setter("set_batch_num", "SetBatchNum", _ints("batch", "batch")),
        Setter("set_batch", "SetBatch", _ints("batchM batchN", "batch_m batch_n", 1), only_in=BATCH_API),
        Setter(
            "set_single_batch", "SetSingleBatch", _ints("singleM singleN", "single_m single_n", FREE), only_in=BATCH_API
        ),
        Setter("set_mad_type", "SetMadType", (Parameter("madType", "mad_type", "MatrixMadType"),)),
        Setter("set_split_range", "SetSplitRange", _SPLIT_RANGE, has_effect=False),
        Setter("set_double_buffer", "SetDoubleBuffer", _DOUBLE_BUFFER, has_effect=False),
        Setter("set_dim", "SetDim", _ints("dim", "dim"), only_in=MULTI_CORE_API),
        Setter(
            "set_single_shape",
            "SetSingleShape",
            _ints("singleM singleN singleK", "single_m_in single_n_in single_k_in", FREE),
            only_in=MULTI_CORE_API,
        ),
        Setter(
            "enable_multi_core_split_k",
            "EnableMultiCoreSplitK",
            _switch("flag", "flag"),
            returns_code=False,
            only_in=MULTI_CORE_API,
        ),
        Setter(
            "set_single_range",
            "SetSingleRange",
            _ints("maxM maxN maxK minM minN minK", "max_m max_n max_k min_m min_n min_k", FREE),
            only_in=MULTI_CORE_API,
            has_effect=False,
        ),
        Setter(
            "set_align_split",
            "SetAlignSplit",
            _ints("alignM alignN alignK", "align_m align_n align_k"),
            only_in=MULTI_CORE_API,
        ),
        Setter("get_tiling", "GetTiling", ()),
    )
}

GET_TILING = Call("get_tiling", ())
GETTERS = frozenset(
    {
        "GetBaseM", "GetBaseN", "GetBaseK", "GetSingleShape", "GetCoreNum",
        "get_base_m", "get_base_n", "get_base_k", "get_single_shape", "get_core_num",
    }
)  # fmt: skip


def plain_spelling(name: str) -> str:
    """The same for `baseK` and `base_k`."""
    return name.strip().lower().replace("_", "")


_BY_SPELLING = {plain_spelling(name): setter for name, setter in SETTERS.items()} | {
    "setbias": SETTERS["enable_bias"],
    "setsplitk": SETTERS["enable_multi_core_split_k"],
}


def find_setter(name: str) -> Setter | None:
    """By its C++ name or its pyasc name, older ones included."""
    return _BY_SPELLING.get(plain_spelling(name))


def find_parameter(parameters: Sequence[Parameter], keyword: str) -> Parameter | None:
    """By its C++ name or its pyasc keyword."""
    wanted = plain_spelling(keyword)
    return next((p for p in parameters if wanted in map(plain_spelling, (p.keyword, p.name))), None)


def make_call(
    name: str,
    args: Sequence[object] = (),
    keywords: Mapping[str, object] | None = None,
    evidence: Evidence | None = None,
) -> Call:
    """Raises CallError for a call that would not compile."""
    if (setter := find_setter(name)) is None:
        raise _unknown_setter(name)
    keywords = keywords or {}
    parameters = setter.parameters_for(len(args) + len(keywords))
    if len(args) > len(parameters):
        raise CallError("too-many", name, value=str(len(args)), expected=len(parameters))
    given = dict(zip(parameters, args, strict=False))
    for keyword, value in keywords.items():
        parameter = find_parameter(parameters, keyword)
        if parameter is None or parameter in given:
            raise CallError("keyword", name, keyword, expected=[p.keyword for p in parameters if p not in given])
        given[parameter] = value
    return Call(setter.name, tuple(_argument(name, p, given.get(p)) for p in parameters), evidence)


def _argument(setter: str, parameter: Parameter, value: object) -> Value:
    if value is None:
        if parameter.default is None:
            raise CallError("missing", setter, parameter.name)
        return parameter.default
    if parameter.kind == "bool":
        if not isinstance(value, int):
            raise CallError("choice", setter, parameter.name, value, ["true", "false"])
        return bool(value)
    if parameter.kind == "int":
        if not isinstance(value, int) or isinstance(value, bool) or not -INT32_MAX - 1 <= value <= INT32_MAX:
            raise CallError("integer", setter, parameter.name, value)
        return value
    member = enum_member(parameter.kind, value) if isinstance(value, str | int) else None
    if member is None or isinstance(value, bool):
        raise CallError("choice", setter, parameter.name, value, list(ENUMS[parameter.kind])[:_CHOICES_SHOWN])
    return member


def _unknown_setter(name: str) -> CallError:
    from difflib import get_close_matches  # Needed only for this error.

    close = get_close_matches(plain_spelling(name[:60]), _BY_SPELLING, n=1)
    return CallError("misspelt", name, expected=_BY_SPELLING[close[0]].name) if close else CallError("unknown", name)


def _brief(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 128:
        return f"2^{value.bit_length() - 1}"  # Python refuses to print a huge integer.
    return str(value)[:60]


def setter_name(name: str, language: str) -> str:
    """`language` is cpp or pyasc."""
    return SETTERS[name].cpp_name if language == "cpp" else name


def field_name(field: str, language: str) -> str:
    """The member of TCubeTiling that holds one of our result fields."""
    if language != "cpp":
        return {"step_ka": "step_k_a", "step_kb": "step_k_b"}.get(field, field)
    first, *rest = field.split("_")
    return first + "".join(word.upper() if word.startswith("l0") else word.capitalize() for word in rest)


def call_text(call: Call, language: str = "cpp") -> str:
    parameters = SETTERS[call.name].parameters_for(len(call.args))
    arguments = (value_text(parameter, value, language) for parameter, value in zip(parameters, call.args, strict=True))
    return f"{setter_name(call.name, language)}({', '.join(arguments)})"


def value_text(parameter: Parameter, value: Value, language: str = "cpp") -> str:
    if isinstance(value, str):
        member = cann_name(parameter.kind, value)
        return f"{parameter.kind}::{member}" if language == "cpp" else f"host.{parameter.kind}.{member}"
    return str(value).lower() if language == "cpp" else str(value)
