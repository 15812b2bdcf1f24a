"""LocalTensor and GlobalTensor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tiling_tui.cann.kernel.memory import Buffer, GlobalTensor, LocalTensor, Region, TensorList
from tiling_tui.cann.kernel.positions import memory_of, memory_size
from tiling_tui.interpreter.ctype import U32, U64, CType, ModelType, model_type
from tiling_tui.interpreter.model import Model
from tiling_tui.interpreter.values import BadAccess, Cell, Pointer, Undecided, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

model = Model()


def width_of(m: Machine, element: Any) -> Any:
    return getattr(element, "size", 0) or m.unknown("name", getattr(element, "name", ""))


def view(m: Machine, buffer: Buffer, element: CType, offset: Any = 0, length: Any = None) -> LocalTensor:
    kind = model_type("LocalTensor", element)
    return LocalTensor(kind, width_of(m, element), buffer, offset, buffer.size if length is None else length, offset)


def element_argument(m: Machine) -> CType:
    """The T of `Get<T>()` and the like."""
    for argument in m.targs:
        if isinstance(argument, CType):
            return argument
    raise m.state.undecided()


def _signed(index: Any, bits: int) -> Any:
    """An address wraps, so a negative index that went through an unsigned type still steps back."""
    return index - (1 << bits) if type(index) is not Unknown and index >= 1 << bits - 1 else index


@model.type("LocalTensor")
def _local_tensor(m: Machine, kind: ModelType, *arguments: Any) -> Any:
    if len(arguments) == 1:
        return arguments[0]
    if not kind.arguments or len(arguments) not in (0, 3):
        raise m.state.undecided()
    width = width_of(m, kind.arguments[0])
    if not arguments:
        return LocalTensor(kind, width, None, 0, 0)
    position, address, count = arguments
    memory = memory_of(m, position)
    whole = Buffer(memory, memory, 0, memory_size(m.state.launch.chip, memory), None)
    return LocalTensor(kind, width, m.state.buffers.setdefault((memory,), whole), address, count * width, address)


@model.type("GlobalTensor")
def _global_tensor(m: Machine, kind: ModelType, *arguments: Any) -> Any:
    if not kind.arguments:
        raise m.state.undecided()
    return arguments[0] if arguments else GlobalTensor(kind, width_of(m, kind.arguments[0]), None, 0)


@model.method(LocalTensor, "[]")
def _local_slice(m: Machine, tensor: LocalTensor, index: Any) -> LocalTensor:
    kind, width, buffer, offset, length, _ = tensor
    step = _signed(index, 32) * width
    return LocalTensor(kind, width, buffer, offset + step, length - step, index)


@model.method(GlobalTensor, "[]")
def _global_slice(m: Machine, tensor: GlobalTensor, index: Any) -> GlobalTensor:
    kind, width, pointer, offset, length, _, place = tensor
    step = _signed(index, 64) * width
    return GlobalTensor(
        kind, width, pointer, offset + step, length - step if type(length) is Unknown or length else 0, index, place
    )


@model.method(GlobalTensor, "SetGlobalBuffer", in_place=True)
def _set_global_buffer(m: Machine, cell: Cell, pointer: Any, count: Any = 0) -> None:
    kind, width = cell.value[:2]
    offset = _signed(pointer.offset, 64) if type(pointer) is Pointer else 0
    m.store(cell, GlobalTensor(kind, width, pointer, offset, count * width, 0, m.place))


@model.method(LocalTensor, "ReinterpretCast")
@model.method(GlobalTensor, "ReinterpretCast")
def _reinterpret(m: Machine, tensor: LocalTensor | GlobalTensor) -> Any:
    element = element_argument(m)
    return type(tensor)(model_type(tensor.type.name, element), width_of(m, element), *tensor[2:])


@model.method(LocalTensor, "GetSize", returns=U32)
@model.method(GlobalTensor, "GetSize", returns=U64)
def _size(m: Machine, tensor: LocalTensor | GlobalTensor) -> Any:
    return tensor.length // tensor.width


@model.method(LocalTensor, "GetLength", returns=U32)
def _length(m: Machine, tensor: LocalTensor) -> Any:
    return tensor.length


@model.method(LocalTensor, "SetSize", "SetBufferLen", in_place=True)
def _set_size(m: Machine, cell: Cell, count: Any) -> None:
    m.store(cell, cell.value._replace(length=count * (cell.value.width if m.callee == "SetSize" else 1)))


@model.method(LocalTensor, "GetValue")
def _local_value(m: Machine, tensor: LocalTensor, index: Any) -> Any:
    _set_local_value(m, tensor, index, None)
    return m.unknown("data", type=tensor.element)


@model.method(LocalTensor, "SetValue")
def _set_local_value(m: Machine, tensor: LocalTensor, index: Any, value: Any) -> None:
    if not m.state.skips_vector_calls:
        start = tensor.offset + _signed(index, 32) * tensor.width
        m.state.access_element(
            tensor.buffer, start, tensor.width, tensor.subscript, index, writes=m.callee == "SetValue"
        )


@model.method(GlobalTensor, "GetValue")
def _global_value(m: Machine, tensor: GlobalTensor, index: Any) -> Any:
    element = _global_slice(m, tensor, index)
    memory = tensor.pointer.memory if type(tensor.pointer) is Pointer else None
    if memory is not None and (type(memory) is not Region or memory.contents is not None):
        return m.load(Pointer(memory, element.offset, tensor.element))
    m.state.access_global(element, tensor.width, tensor.subscript)
    return m.unknown("data", type=tensor.element)


@model.method(GlobalTensor, "SetValue")
def _set_global_value(m: Machine, tensor: GlobalTensor, index: Any, value: Any) -> None:
    m.state.access_global(_global_slice(m, tensor, index), tensor.width, tensor.subscript, write="scalar")


@model.method(LocalTensor, "GetPhyAddr")
def _local_address(m: Machine, tensor: LocalTensor, index: Any = 0) -> Any:
    if tensor.buffer is None:
        raise m.state.undecided()
    return Pointer(tensor.buffer, tensor.offset + index * tensor.width, tensor.element)


@model.method(GlobalTensor, "GetPhyAddr")
def _global_address(m: Machine, tensor: GlobalTensor, index: Any = 0) -> Any:
    if type(tensor.pointer) is Unknown:
        raise Undecided(tensor.pointer)
    if type(tensor.pointer) is not Pointer:
        return None
    return Pointer(tensor.pointer.memory, tensor.offset + index * tensor.width, tensor.element)


@model.method(LocalTensor, "()")
@model.method(GlobalTensor, "()")
def _reference(m: Machine, tensor: LocalTensor | GlobalTensor, index: Any) -> Cell:
    address = _local_address(m, tensor, index) if isinstance(tensor, LocalTensor) else _global_address(m, tensor, index)
    if address is None:
        raise m.state.undecided()
    return m.deref(address)


@model.method(LocalTensor, "SetUserTag", "SetShapeInfo", "Print")
@model.method(GlobalTensor, "SetL2CacheHint", "SetShapeInfo")
def _no_effect(m: Machine, *arguments: Any) -> None:
    pass


@model.function("__listed")
def _listed(m: Machine, pointer: Any, question: str, index: Any = 0, axis: Any = 0) -> Any:
    """For the prelude's ListTensorDesc."""
    if type(pointer) is not Pointer or type(pointer.memory) is not TensorList:
        raise m.state.undecided()
    tensors = pointer.memory.tensors
    if question == "size":
        return len(tensors)
    if not 0 <= index < len(tensors):
        raise BadAccess(m.place, index, len(tensors))
    region, shape = tensors[index]
    return region.pointer if question == "data" else len(shape) if question == "rank" else shape[axis]
