"""What a tiling function and InferShape see of a case: the context, its shapes and attributes, and their results."""

import math
import re
from pathlib import Path
from typing import Any, NamedTuple

from tiling_tui.cann.platform import PLATFORM, Platform, pointer_to
from tiling_tui.cann.project.cases import MAX_RANK, Case
from tiling_tui.cann.project.dtypes import BY_NUMBER, DTYPES, ENUMERATORS, UNDEFINED
from tiling_tui.cann.project.opdef import OPDEF, Definition
from tiling_tui.cann.project.scratch_sizes import SCRATCH_SIZES
from tiling_tui.cann.project.template_keys import FORMATS, TILING_FIELDS, TILING_MACROS
from tiling_tui.chips.table import Chip
from tiling_tui.interpreter.ctype import (
    BOOL,
    FLOAT,
    I32,
    I64,
    U8,
    U32,
    U64,
    ArrayType,
    CType,
    FloatType,
    IntType,
    model_type,
)
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import OUT, Model
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.values import Array, BadAccess, Braces, Cell, Memory, Pointer, Record, Unknown, plain

TILING_CAPACITY = 2**20
MAX_WORKSPACES = 16
VECTOR_REGISTER_BYTES = 256
PARAM_INVALID = 50331649
"""What a tiling class returns for a case that it leaves to the next."""

HOST_API = Model(
    SCRATCH_SIZES,
    PLATFORM,
    TILING_FIELDS,
    TILING_MACROS,
    OPDEF,
    prelude=(Path(__file__).parent / "host_api.h").read_text(encoding="utf-8"),
)
DATA_TYPE = HOST_API.enum("DataType", ENUMERATORS, scoped=False)
FORMAT = HOST_API.enum("Format", {f"FORMAT_{name}": number for name, number in FORMATS.items()}, scoped=False)

_HARMLESS = re.compile(r"(?i)log|print|report|tostring|2str|getnode|dump|debug")


class HostShape(NamedTuple):
    """Serves as gert's Shape, StorageShape, Tensor and tensor description, whose methods do not clash."""

    dims: tuple[Any, ...]
    dtype: int = UNDEFINED
    format: str = "ND"

    @property
    def type(self) -> CType:
        return model_type("Shape")


class HostCall:
    """One call of a tiling function or of InferShape. It is the machine's state, and the `context`."""

    type = model_type("TilingContext")

    def __init__(self, m: Machine, definition: Definition, case: Case, chip: Chip) -> None:
        self.definition, self.case, self.chip = definition, case, chip
        self.block_dim, self.tiling_key, self.data = m.cell(None), m.cell(U64.of(0)), m.cell(None)
        self.need_atomic = m.cell(False)
        self.places: dict[str, Place] = {}
        """Of the last SetBlockDim and SetTilingKey."""
        self.workspaces: Pointer | None = None
        self.compile_info: Pointer | None = None
        self.shapes: dict[tuple[bool, int], Pointer] = {}
        self.read_past_rank = False
        self.first_complaint: Place | None = None
        """Of a check that failed or an error that was logged. Callers add their own, which say less."""
        self.handed_over: list[tuple[Place, str]] = []
        """The calls that were given the context and not followed. They may have set anything."""


class _Attrs:
    type = model_type("RuntimeAttrs")


class _Registry:
    """Of the tiling classes."""


class _RawData(Memory):
    """GetRawTilingData, and the bytes that it points at."""

    type = model_type("TilingData")

    def load(self, m: Machine, offset: Any, kind: CType) -> Any:
        if offset != 0 or isinstance(kind, IntType | FloatType):
            return m.unknown("memory", type=kind)
        return _typed_data(m, kind).memory

    def store(self, m: Machine, offset: Any, kind: CType, value: Any) -> None:
        m.store(m.state.data, value if isinstance(value, Record) and offset == 0 else m.unknown("memory"))


class _Listed(NamedTuple):
    """A list attribute."""

    items: Any
    element: CType

    @property
    def type(self) -> CType:
        return model_type("ContinuousVector")


def _on_unfollowed(m: Machine, name: str, arguments: Any) -> None:
    is_context = any(
        isinstance(a, Pointer) and isinstance(getattr(a.memory, "value", None), HostCall) for a in arguments
    )
    if is_context and not _HARMLESS.search(name) and not name.startswith("Get"):
        m.state.handed_over.append((m.place, name))


HOST_API.on_unfollowed = _on_unfollowed


def _array_of(m: Machine, element: CType, values: Any) -> Pointer:
    return Pointer(m.from_plain(ArrayType(element, len(values)), list(values)), 0, element)


# Shapes


@HOST_API.type("Shape", "ge::Shape", "StorageShape")
def _shape(m: Machine, _: Any, *given: Any) -> HostShape:
    if given and isinstance(given[0], HostShape):
        return given[0]
    dims = plain(given[0]) if given and isinstance(given[0], Braces | Array) else given
    return HostShape(tuple(m.convert(dim, I64) for dim in dims))


@HOST_API.method(
    HostCall,
    *(
        f"Get{kind}Input{what}"
        for kind in ("", "Optional", "Required", "Dynamic")
        for what in ("Shape", "Tensor", "Desc")
    ),
    "GetOutputShape",
    "GetOutputDesc",
)
def _tensor(m: Machine, call: HostCall, index: int, member: int = 0) -> Pointer | None:
    is_output = "Output" in m.callee
    declared = [tensor for tensor in call.definition.tensors if tensor.is_output == is_output]
    # Plain GetInputShape counts only the inputs that are there; the other forms count those that are declared.
    counted = [t for t in declared if is_output or m.callee[3:8] != "Input" or t.name in call.case.tensors]
    if not 0 <= index < len(counted) or member:
        return None
    key = (is_output, declared.index(counted[index]))
    if key not in call.shapes:
        tensor = call.case.tensors.get(counted[index].name)
        if tensor is None and not is_output:
            return None
        shape = HostShape(tuple(map(I64.of, tensor.shape)), DTYPES[tensor.dtype].number) if tensor else HostShape(())
        call.shapes[key] = pointer_to(m, shape._replace(format=call.definition.format_of(counted[index].name)))
    return call.shapes[key]


@HOST_API.method(HostCall, "GetComputeNodeInfo")
def _node_info(m: Machine, call: HostCall) -> Pointer:
    return pointer_to(m, call)


@HOST_API.method(HostCall, "GetInputInstanceInfo", "GetIrInputInstanceInfo")
def _instances(m: Machine, call: HostCall, index: int) -> Pointer:
    name = [tensor.name for tensor in call.definition.tensors if not tensor.is_output][index]
    return pointer_to(m, _Listed((name,) if name in call.case.tensors else (), U8))


@HOST_API.method(
    HostCall, "GetComputeNodeInputNum", "GetComputeNodeOutputNum", "GetInputsNum", "GetOutputsNum", returns=U64
)
def _tensor_count(m: Machine, call: HostCall) -> int:
    return sum(t.is_output == ("Output" in m.callee) and t.name in call.case.tensors for t in call.definition.tensors)


@HOST_API.method(
    HostShape,
    "GetStorageShape",
    "GetOriginShape",
    "GetShape",
    "MutableStorageShape",
    "MutableOriginShape",
    in_place=True,
)
def _itself(m: Machine, shape: Cell) -> Cell:
    return shape


@HOST_API.method(HostShape, "GetShapeSize", returns=I64)
def _elements(m: Machine, shape: HostShape) -> Any:
    return math.prod(shape.dims)


@HOST_API.method(HostShape, "GetSize", returns=U64)
def _bytes(m: Machine, shape: HostShape) -> Any:
    return math.prod(shape.dims) * _size_of(m, shape.dtype)


@HOST_API.method(HostShape, "GetDimNum", returns=U64)
def _rank(m: Machine, shape: HostShape) -> int:
    return len(shape.dims)


@HOST_API.method(HostShape, "IsScalar", returns=BOOL)
def _is_scalar(m: Machine, shape: HostShape) -> bool:
    return not shape.dims


@HOST_API.method(HostShape, "GetDim", "[]", params=(U64,), returns=I64)
def _dim(m: Machine, shape: HostShape, index: int) -> Any:
    if index < len(shape.dims):
        return shape.dims[int(index)]
    m.state.read_past_rank = True
    return 0 if index < MAX_RANK else I64.lowest


@HOST_API.method(HostShape, "SetDim", params=(U64, I64), in_place=True)
def _set_dim(m: Machine, shape: Cell, index: int, size: Any) -> None:
    if index < MAX_RANK:
        dims = [*shape.value.dims, *[I64.of(0)] * (int(index) + 1 - len(shape.value.dims))]
        dims[int(index)] = size
        m.store(shape, shape.value._replace(dims=tuple(dims)))


@HOST_API.method(HostShape, "SetDimNum", "SetScalar", params=(U64,), in_place=True)
def _set_rank(m: Machine, shape: Cell, rank: int = 0) -> None:
    m.store(shape, shape.value._replace(dims=(*shape.value.dims, *[I64.of(0)] * MAX_RANK)[: min(int(rank), MAX_RANK)]))


@HOST_API.method(HostShape, "AppendDim", params=(I64,), in_place=True)
def _append_dim(m: Machine, shape: Cell, size: Any) -> Cell:
    m.store(shape, shape.value._replace(dims=(*shape.value.dims, size)[:MAX_RANK]))
    return shape


@HOST_API.method(HostShape, "==", "!=", returns=BOOL)
def _is_equal(m: Machine, shape: HostShape, other: HostShape) -> bool:
    return (shape.dims == other.dims) == (m.callee == "==")


@HOST_API.method(HostShape, "GetDataType")
def _dtype(m: Machine, shape: HostShape) -> Any:
    return DATA_TYPE.of(shape.dtype)


@HOST_API.method(HostShape, "GetStorageFormat", "GetOriginFormat", "GetFormat")
def _format(m: Machine, shape: HostShape) -> Any:
    return FORMAT.members[f"FORMAT_{shape.format}"]


@HOST_API.method(HostShape, "GetData", "GetAddr")
def _contents(m: Machine, shape: HostShape) -> Pointer:
    return Pointer(Memory(), 0, m.targs[0] if m.targs else U8)


@HOST_API.function("EnsureNotScalar")
def _not_scalar(m: Machine, shape: HostShape) -> HostShape:
    return shape if shape.dims else shape._replace(dims=(I64.of(1),))


@HOST_API.function("IsUnknownRank", "IsUnknownShape", returns=BOOL)
def _is_dynamic(m: Machine, *_: Any) -> bool:
    return False


@HOST_API.function("InferShape4Elewise", "InferShape4Broadcast", returns=U32)
def _infer_alike(m: Machine, *_: Any) -> int:
    inputs = [m.state.case.tensors.get(t.name) for t in m.state.definition.tensors if not t.is_output]
    largest = max(filter(None, inputs), key=lambda tensor: tensor.elements)
    for index in range(sum(tensor.is_output for tensor in m.state.definition.tensors)):
        m.state.shapes[True, index] = pointer_to(m, HostShape(largest.shape))
    return 0


# Dtypes and the chip


@HOST_API.function("GetSizeByDataType", returns=I32)
def _size_of(m: Machine, dtype: int) -> Any:
    bits = DTYPES[BY_NUMBER[int(dtype)]].bits if int(dtype) in BY_NUMBER else 0
    return bits // 8 or m.unknown("call", "GetSizeByDataType")


@HOST_API.function("GetSizeInBytes", params=(I64, None), returns=I64)
def _size_in_bytes(m: Machine, elements: Any, dtype: int) -> Any:
    return elements * _size_of(m, dtype)


@HOST_API.function("GetDataTypeLength", params=(None, OUT), returns=BOOL)
def _length_of(m: Machine, dtype: int, length: Cell) -> bool:
    m.assign(length, _size_of(m, dtype))
    return True


@HOST_API.function("GetPrimaryFormat")
def _primary_format(m: Machine, format: Any) -> Any:
    return format


@HOST_API.function("GetUbBlockSize", returns=U32)
def _block_bytes(m: Machine, *_: Any) -> int:
    return int(m.state.chip.hardware.DATABLOCK_SIZE)


@HOST_API.function("GetVRegSize", returns=U32)
def _register_bytes(m: Machine, *_: Any) -> int:
    return VECTOR_REGISTER_BYTES


@HOST_API.function("IsRegbaseSocVersion", returns=BOOL)
def _has_registers(m: Machine, *_: Any) -> bool:
    return bool(m.state.chip.traits.has_vector_registers)


@HOST_API.method(HostCall, "GetPlatformInfo")
def _platform_info(m: Machine, call: HostCall) -> Pointer:
    return pointer_to(m, Platform(m))


@HOST_API.method(HostCall, "GetCompileInfo", "GetCompiledInfo")
def _compile_info(m: Machine, call: HostCall) -> Pointer | None:
    if call.compile_info is None and m.callee == "GetCompiledInfo" and m.targs:
        call.compile_info = pointer_to(m, m.new(m.targs[0]))
    return call.compile_info


@HOST_API.method(HostCall, "GetNodeName", "GetNodeType")
def _name(m: Machine, call: HostCall) -> str:
    return call.definition.name


# Attributes


@HOST_API.method(HostCall, "GetAttrs")
def _attrs(m: Machine, call: HostCall) -> Pointer:
    return pointer_to(m, _Attrs())


@HOST_API.method(_Attrs, "GetAttrNum", returns=U64)
def _attr_count(m: Machine, _: _Attrs) -> int:
    return len(m.state.definition.attrs)


@HOST_API.method(_Attrs, "GetAttrPointer", "GetInt", "GetFloat", "GetBool", "GetStr", "GetListInt", "GetListFloat")
def _attr(m: Machine, _: _Attrs, index: int) -> Any:
    declared = m.state.definition.attrs
    if not 0 <= index < len(declared):
        return None
    attr = declared[int(index)]
    value = m.state.case.attrs.get(attr.name)
    element = {"Float": FLOAT, "Bool": BOOL}.get(attr.type.removeprefix("List"), I64)
    if value is None and attr.type == "String":
        return m.unknown("name", f"--attr {attr.name}")
    if value is None and attr.type.startswith("List"):
        return pointer_to(m, _Listed(m.unknown("name", f"--attr {attr.name}"), element))
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return pointer_to(m, _Listed(tuple(value), element))
    kind: Any = m.targs[0] if m.targs and isinstance(m.targs[0], IntType | FloatType) else element
    if value is None:
        return _array_of(m, kind, [m.unknown("name", f"--attr {attr.name}", type=kind)])
    return _array_of(m, kind, [kind.of(kind.wrapped(int(value)) if isinstance(kind, IntType) else value)])


@HOST_API.method(_Listed, "GetSize", "GetCapacity", "GetInstanceNum", returns=U64)
def _list_size(m: Machine, listed: _Listed) -> Any:
    return listed.items if isinstance(listed.items, Unknown) else len(listed.items)


@HOST_API.method(_Listed, "GetData")
def _list_data(m: Machine, listed: _Listed) -> Any:
    return listed.items if isinstance(listed.items, Unknown) else _array_of(m, listed.element, listed.items)


# Results


@HOST_API.method(HostCall, "SetBlockDim", "SetSimdNumBlocks", params=(U32,), returns=U32)
def _set_block_dim(m: Machine, call: HostCall, blocks: Any) -> int:
    m.store(call.block_dim, blocks)
    call.places["blocks"] = m.place
    return 0


@HOST_API.method(HostCall, "SetTilingKey", params=(U64,), returns=U32)
def _set_tiling_key(m: Machine, call: HostCall, key: Any) -> int:
    m.store(call.tiling_key, key)
    call.places["key"] = m.place
    return 0


@HOST_API.method(HostCall, "SetNeedAtomic", params=(BOOL,), returns=U32)
def _set_need_atomic(m: Machine, call: HostCall, is_needed: Any) -> int:
    m.store(call.need_atomic, is_needed)
    return 0


@HOST_API.method(HostCall, "GetBlockDim", "GetTilingKey")
def _what_was_set(m: Machine, call: HostCall) -> Any:
    value = (call.block_dim if m.callee == "GetBlockDim" else call.tiling_key).value
    return U32.of(0) if value is None else value


@HOST_API.method(HostCall, "GetWorkspaceSizes")
def _workspace_sizes(m: Machine, call: HostCall, *_: Any) -> Pointer:
    call.workspaces = call.workspaces or _array_of(m, U64, [U64.of(0)] * MAX_WORKSPACES)
    call.places["workspace"] = m.place
    return call.workspaces


@HOST_API.method(HostCall, "GetTilingData")
def _tiling_data(m: Machine, call: HostCall) -> Pointer:
    return _typed_data(m, m.targs[0])


def _typed_data(m: Machine, kind: CType) -> Pointer:
    call: HostCall = m.state
    if getattr(call.data.value, "type", None) is not kind:
        m.store(call.data, m.new(kind))
        call.data.type = kind
    return Pointer(call.data, 0, kind)


@HOST_API.method(HostCall, "GetRawTilingData")
def _raw_data(m: Machine, call: HostCall) -> Pointer:
    return pointer_to(m, _RawData())


@HOST_API.method(_RawData, "GetData")
def _raw_bytes(m: Machine, raw: _RawData) -> Pointer:
    return Pointer(raw, 0, U8)


@HOST_API.method(_RawData, "GetCapacity", returns=U64)
def _capacity(m: Machine, raw: _RawData) -> int:
    return TILING_CAPACITY


@HOST_API.function("__complain")
def _complain(m: Machine) -> None:
    if isinstance(m.state, HostCall) and m.uncertain is None:
        m.state.first_complaint = m.state.first_complaint or m.place


def note_failure(m: Machine, returned: str) -> None:
    """A project that defines the checking macros for itself still returns GRAPH_FAILED from them."""
    if returned == "GRAPH_FAILED":
        _complain(m)


@HOST_API.function("__save_tiling")
def _save(m: Machine, data: Record) -> None:
    m.store(m.state.data, m.new(data.type, data))


@HOST_API.function("__share_tiling")
def _share(m: Machine, data: Record) -> None:
    m.store(m.state.data, data)


@HOST_API.function("TilingRegistry::GetInstance")
def _registry(m: Machine) -> _Registry:
    return _Registry()


@HOST_API.method(_Registry, "DoTilingImpl")
def _try_tiling_classes(m: Machine, _: _Registry, context: Any, priorities: Any = None) -> Any:
    classes = m.state.definition.tiling_classes
    if not classes:
        return m.unknown("call", "DoTilingImpl")
    for priority in sorted(classes) if priorities is None else plain(priorities):
        status = m.call(classes[priority], [context])
        if isinstance(status, Unknown) or status != PARAM_INVALID:
            return status
    return U32.of(U32.highest)


@HOST_API.function("__copy_elements")
def _copy_elements(m: Machine, field: Any, source: Any) -> None:
    """An array setter copies the whole field, even from a shorter array."""
    length, source = field.length.value, Pointer(source, 0, source.element) if isinstance(source, Array) else source
    for index in range(length):
        try:
            value = m.deref(source._replace(offset=source.offset + index * source.target.size)).value
        except BadAccess:
            value = m.unknown("unset", "an element")
        m.assign(m.deref(Pointer(field, index * field.element.size, field.element)), value)


def _accepted(m: Machine, *_: Any) -> Any:
    return U32.of(0)


HOST_API.method(_RawData, "SetDataSize")(_accepted)
HOST_API.method(_RawData, "GetDataSize", returns=U64)(
    lambda m, _: getattr(getattr(m.state.data.value, "type", None), "size", 0)
)
HOST_API.method(HostCall, "SetScheduleMode", "SetLocalMemorySize", "SetDynUBufSize", "SetAicpuBlockDim")(_accepted)
HOST_API.method(HostCall, "GetDeterministic")(_accepted)
