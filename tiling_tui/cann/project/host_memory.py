"""The memory that `main` allocates on the host, as far as a tiling struct travels through it."""

from collections.abc import Sequence
from typing import Any

from tiling_tui.cann.project.template_keys import TILING_FIELDS
from tiling_tui.interpreter.ctype import U8, VOID, ArrayType
from tiling_tui.interpreter.engine.library import STANDARD
from tiling_tui.interpreter.engine.memory import fill_bytes
from tiling_tui.interpreter.engine.scopes import RecordType
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import Model
from tiling_tui.interpreter.values import Array, Cell, Memory, Pointer, Record, Unknown

LARGEST_TILING = 4096
"""In bytes. A larger buffer holds test data, whose numbers are not kept."""

HOST_MEMORY = Model(
    TILING_FIELDS,
    prelude=r"""
#define BEGIN_TILING_DATA_DEF(name) struct name { \
    void SaveToBuffer(void* buffer, size_t capacity) { *(name*)buffer = *this; } \
    size_t GetDataSize() const { return sizeof(*this); }
#define TILING_DATA_FIELD_DEF_ARR(type, count, field) type field[count] = {}; \
    void set_##field(type* from) { memcpy(this->field, from, sizeof(this->field)); } \
    type* get_##field() { return this->field; }
""",
)


class HostBytes(Memory):
    """A struct that is put at its start stays a struct, so that its fields keep their names and their origins."""

    def __init__(self, m: Machine, size: Any) -> None:
        self._size = size if isinstance(size, int) and size <= LARGEST_TILING else 0
        self.held = m.cell(None)
        """Nothing yet, a struct, plain bytes, or an Unknown."""
        self._is_zeroed = m.cell(False)

    def load(self, m: Machine, offset: Any, kind: Any) -> Any:
        if self.held.value is None and isinstance(kind, RecordType) and offset == 0:
            m.store(self.held, m.uninitialised(kind))
            if self._is_zeroed.value is True:
                fill_bytes(m, Pointer(self.held.value, 0, kind), 0, kind.size)
        return self._part(m, offset, kind) or m.unknown("data", type=kind)

    def store(self, m: Machine, offset: Any, kind: Any, value: Any) -> None:
        if type(value) is Record and type(offset) is not Unknown and offset == 0:
            return m.store(self.held, m.new(value.type, value))
        part = self._part(m, offset, kind)
        return m.store(part, value) if part else self.forget(m)

    def fill(self, m: Machine, offset: Any, byte: Any, count: Any) -> None:
        is_known = all(isinstance(number, int) for number in (offset, byte, count))
        m.store(self._is_zeroed, is_known and offset == byte == 0 and count >= self._size > 0)
        m.store(self.held, None)

    def forget(self, m: Machine) -> None:
        m.store(self.held, m.unknown("data"))

    def _part(self, m: Machine, offset: Any, kind: Any) -> Cell | None:
        if self.held.value is None and self._size:
            fill = U8.of(0) if self._is_zeroed.value is True else m.unknown("data", type=U8)
            m.store(self.held, Array(ArrayType(U8, self._size), U8, self._size, fill, self.held.born))
        held = self.held.value
        if not isinstance(held, Record | Array) or type(offset) is Unknown:
            return None
        is_within = offset == 0 if held.type is kind else 0 <= offset <= held.type.size - kind.size
        return m.deref(Pointer(Cell(held.type, held, self.held.born), offset, kind)) if is_within else None


def struct_at(m: Machine, source: Any, count: Any) -> Record | None:
    """A copy of the struct that a pointer leads to, if `count` bytes take all of it."""
    if type(source) is not Pointer or type(source.offset) is Unknown:
        return None
    if isinstance(source.memory, HostBytes) and source.offset == 0:
        held = source.memory.held.value
    elif isinstance(source.memory, Memory):
        return None
    elif isinstance(source.target, RecordType):
        held = m.load(source)
    else:
        held = getattr(source.memory, "value", source.memory) if source.offset == 0 else None
    if type(held) is not Record or (isinstance(count, int) and count < held.type.size):
        return None
    return m.new(held.type, held)  # type: ignore[no-any-return]


def forget_reached(m: Machine, arguments: Sequence[Any]) -> None:
    """For a call that may have written through its pointers."""
    for argument in arguments:
        if type(argument) is Pointer and isinstance(argument.memory, HostBytes):
            argument.memory.forget(m)


@HOST_MEMORY.function("malloc")
def _allocate(m: Machine, size: Any) -> Pointer:
    return Pointer(HostBytes(m, size), 0, VOID)


@HOST_MEMORY.function("memcpy", "memcpy_s", "memset", "memset_s")
def _write(m: Machine, target: Any, *rest: Any) -> Any:
    if type(target) is not Pointer or not isinstance(target.memory, HostBytes):
        return STANDARD.names["memcpy"].run(m, target, *rest)
    result = 0 if m.callee.endswith("_s") else target
    if "set" in m.callee:
        target.memory.fill(m, target.offset, *rest[-2:])
    else:
        copy_into(m, target, *rest[-2:])
    return result


def copy_into(m: Machine, target: Pointer, source: Any, count: Any) -> None:
    """Into HostBytes."""
    struct = struct_at(m, source, count)
    if struct is not None:
        target.memory.store(m, target.offset, struct.type, struct)
    elif not (isinstance(count, int) and count <= LARGEST_TILING and m.copy_bytes(target, source, count)):
        target.memory.forget(m)
