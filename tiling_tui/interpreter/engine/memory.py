"""Pointers: their arithmetic, what they lead to, and objects seen as bytes of another type."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tiling_tui.interpreter.affine import Affine, first
from tiling_tui.interpreter.ctype import BOOL, I64, U8, ArrayType, CType, FloatType, IntType, type_of
from tiling_tui.interpreter.engine import numeric, objects, records
from tiling_tui.interpreter.engine.scopes import RecordType
from tiling_tui.interpreter.provenance import Origin, with_origin
from tiling_tui.interpreter.values import Array, BadAccess, Cell, Memory, Pointer, Record, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

ADDRESSES = Memory()
"""What an integer that is cast to a pointer leads into."""
MAX_COPIED_BYTES = 1 << 16
_MAX_SCANNED = 256


class View(Cell):
    """What a pointer leads to where there is no Cell of that type: a model's memory, or bytes of other variables."""

    __slots__ = ("machine", "pointer")

    def __init__(self, m: Machine, pointer: Pointer) -> None:
        self.machine, self.pointer, self.type, self.born = m, pointer, pointer.target, m.clock

    @property
    def value(self) -> Any:
        m, (memory, offset, kind) = self.machine, self.pointer
        if isinstance(kind, ArrayType):
            return Pointer(memory, offset, kind.element)
        if isinstance(memory, Memory):
            loaded = objects.value_of(m.guarded("*", memory.load, offset, kind))
            if not (isinstance(kind, RecordType) and type(loaded) is Unknown):
                return loaded
        if isinstance(kind, RecordType):
            parts = {f.key: Pointer(memory, offset + f.offset, f.type) for f in kind.layout.fields}
            return Record(kind, {key: deref(m, part) for key, part in parts.items()})
        if type(memory) is Array and memory.element is kind and type(offset) is not Unknown:
            index, rest = divmod(offset, stride(kind))
            if not rest and _is_within(memory, offset + kind.size) and index >= 0:
                return _along(m, memory, index)
        return offset.as_type(kind) if type(offset) is Unknown else _load(m, memory, int(offset), kind)

    @value.setter
    def value(self, value: Any) -> None:
        m, (memory, offset, kind) = self.machine, self.pointer
        if isinstance(memory, Memory):
            m.guarded("*", memory.store, offset, kind, value)
        elif type(offset) is Unknown:
            objects.spoil(m, self.pointer, offset)
        elif type(memory) is Array and not memory.cells and type(value) is type(memory.fill.value) is Unknown:
            return
        elif (
            type(memory) is Array
            and memory.element is kind
            and _is_within(memory, offset + kind.size)
            and offset >= 0
            and offset % stride(kind) == 0
        ):
            m.store(element(m, memory, int(offset) // stride(kind)), value)
        elif type(value) is Record:
            copy_bytes(m, self.pointer, Pointer(value, 0, kind), kind.size)
        else:
            _store(m, memory, int(offset), kind, value)


def element(m: Machine, array: Array, index: int) -> Cell:
    cell = array.cells.get(index)
    if cell is None:
        fill, born = array.fill.value, array.length.born
        if not isinstance(fill, (*numeric.NUMBERS, Unknown)):
            with m.as_of(born):
                is_unmade = type(fill) is objects.Unmade
                fill = objects.default(m, array.element, fill.zeroed) if is_unmade else objects.copied(m, fill)
        cell = array.cells[index] = Cell(array.element, fill, born)
    return cell


def indexed(m: Machine, array: Array, index: Any) -> Cell:
    length = array.length.value
    if not isinstance(index, objects.INTEGERS):
        unknown = index if type(index) is Unknown else m.unknown("operation")
        return View(m, Pointer(array, unknown, array.element))
    if type(length) is not Unknown and not 0 <= index < length:
        raise BadAccess(m.place, index, first(length))
    if type(index) is Affine and isinstance(array.element, IntType | FloatType):
        return View(m, Pointer(array, index * stride(array.element), array.element))
    cell = element(m, array, int(index))
    if type(cell.type) is ArrayType and type(cell.value) is Array:
        cell.value.outer = array, int(index)
    return cell


def _along(m: Machine, array: Array, index: Any) -> Any:
    """An element at an index that may move, for as long as the elements rise evenly, as in a table by core."""
    if not array.cells:
        return array.fill.value
    if type(index) is not Affine or len(index.terms) > 1:
        return element(m, array, int(index)).value
    ((turns, step),), start = index.terms, element(m, array, index.base).value
    rise, count = None, 1
    while count < min(turns.count, _MAX_SCANNED):
        other = element(m, array, index.base + count * step).value
        if type(other) is not type(start) or type(start) not in numeric.COMMON or type(start) is bool:
            break
        rise = other - start if rise is None else rise
        if other != start + count * rise:
            break
        count += 1
    turns.count = count if turns.is_open else turns.count
    return Affine(+start, ((turns, rise),), type_of(start)) if rise and count > 1 else start


def stride(kind: CType) -> int:
    return kind.size or 1


def whole_object(pointer: Pointer) -> Record | None:
    """The usual case: it points at an object of just its own type."""
    holder, offset, kind = pointer
    record = holder.value if type(holder) is Cell else holder
    return record if type(record) is Record and record.type is kind and type(offset) is int and not offset else None


def deref(m: Machine, pointer: Pointer) -> Cell:
    holder, offset, kind = pointer
    if type(holder) is Cell and holder.type is kind and type(offset) is int and not offset:
        return holder
    if isinstance(holder, Memory) or type(offset) is Unknown:
        return View(m, pointer)
    while type(holder) is Array and (outer := holder.outer) and not 0 <= offset < holder.type.size:  # Another row.
        holder, offset = outer[0], offset + outer[1] * holder.type.size
    cell = holder if isinstance(holder, Cell) else Cell(holder.type, holder, m.clock)
    while type(cell) is Cell:
        value = cell.value
        if type(value) is Array and not (isinstance(kind, type(value.type)) and kind.name == value.type.name):
            index, offset = divmod(offset, stride(value.element))
            cell = indexed(m, value, index)
            if type(cell) is View and offset == 0 and cell.type is kind:
                return cell
        elif offset == 0 and _fits(cell, kind):
            return cell
        elif type(value) is Record and (field := _field_at(value.type, offset)):
            cell, offset = value.fields[field.key], offset - field.offset
        else:
            break
    return View(m, pointer)


def _fits(cell: Cell, kind: CType) -> bool:
    if type(cell.value) is Record:
        return kind in cell.value.type.lineage() or not kind.size
    is_number = isinstance(kind, IntType | FloatType) or isinstance(cell.type, IntType | FloatType)
    return cell.type is kind or not (is_number and kind.size and cell.type)


def _field_at(kind: RecordType, offset: Any) -> records.RecordField | None:
    return next((f for f in kind.layout.fields if not f.is_overlay and 0 <= offset - f.offset < stride(f.type)), None)


def _leaves(m: Machine, holder: Any, start: int, end: int, at: int = 0) -> Iterator[tuple[Cell, int]]:
    """The Cells of single values that overlap a range of bytes, each with its offset."""
    value = objects.value_of(holder)
    if type(value) is Array:
        step, length = stride(value.element), value.length.value
        last = -(-(end - at) // step)
        for i in range(max((start - at) // step, 0), last if type(length) is Unknown else min(last, int(length))):
            yield from _leaves(m, element(m, value, i), start, end, at + i * step)
    elif type(value) is Record:
        for field in value.type.layout.fields:
            if not field.is_overlay and start - stride(field.type) < at + field.offset < end:
                yield from _leaves(m, value.fields[field.key], start, end, at + field.offset)
    elif holder.type and at < end and start < at + stride(holder.type):
        m.spend(1)
        yield holder, at


def _bytes(value: Any, kind: CType) -> list[int | None]:
    if isinstance(kind, IntType) and isinstance(value, objects.INTEGERS):
        return list((int(value) % (1 << kind.bits) << kind.shift).to_bytes(kind.size, "little"))
    if isinstance(kind, FloatType) and isinstance(value, float):
        return list(kind.packing.pack(numeric.pinned(value))[-kind.size :])
    return list(value.bytes) if type(value) is Unknown and value.bytes else [None] * stride(kind)


def _from_bytes(m: Machine, data: list[Any], kind: CType, sources: list[Any]) -> Any:
    if None in data or not isinstance(kind, IntType | FloatType):
        cause = next((value for value in sources if type(value) is Unknown), None)
        unknown = (
            m.unknown("memory", type=kind) if cause is None else Unknown(cause.place, cause.reason, cause.name, kind)
        )
        unknown.bytes = tuple(data)
        return unknown
    if isinstance(kind, FloatType):
        return kind.of(struct.unpack(kind.packing.format, bytes(kind.packing.size - kind.size) + bytes(data))[0])
    number = kind.wrapped(int.from_bytes(bytes(data), "little") >> kind.shift)
    parents = tuple(origin for value in sources if (origin := getattr(value, "origin", None)))
    return with_origin(number, kind, Origin(None, "", number, parents) if m.traced else None)


def _is_within(holder: Any, end: int) -> bool:
    value = objects.value_of(holder)
    if type(value) is Array:
        return type(value.length.value) is Unknown or end <= value.length.value * stride(value.element)
    return bool(holder.type and end <= holder.type.size)


def _load(m: Machine, holder: Any, offset: int, kind: CType) -> Any:
    if offset < 0 or not _is_within(holder, offset + kind.size):
        return m.unknown("memory", type=kind)
    data: list[int | None] = [0] * kind.size
    sources = []
    for cell, at in _leaves(m, holder, offset, offset + kind.size):
        if at == offset and cell.type is kind:
            return cell.value
        sources.append(cell.value)
        for i, byte in enumerate(_bytes(cell.value, cell.type), at - offset):
            if 0 <= i < kind.size:
                data[i] = None if byte is None or (known := data[i]) is None else known | byte
    return _from_bytes(m, data, kind, sources)


def _store(m: Machine, holder: Any, offset: int, kind: CType, value: Any) -> None:
    if offset < 0 or not _is_within(holder, offset + kind.size):
        m.note_gap("memory")
    given = _bytes(value, kind)
    for cell, at in _leaves(m, holder, offset, offset + kind.size):
        if at == offset and cell.type is kind:
            m.store(cell, value)
            continue
        data = [
            given[i] if 0 <= i < len(given) else b for i, b in enumerate(_bytes(cell.value, cell.type), at - offset)
        ]
        m.store(cell, _from_bytes(m, data, cell.type, [value, cell.value]))


def copy_bytes(m: Machine, target: Pointer, source: Pointer, count: Any) -> bool:
    """`memcpy`. False, with nothing done, if it cannot be followed."""
    by_target = not isinstance(target.memory, Memory)
    walked, other = (target, source) if by_target else (source, target)
    if isinstance(walked.memory, Memory) or Unknown in (type(count), type(walked.offset)) or count > MAX_COPIED_BYTES:
        return False
    start, count = int(walked.offset), int(count)
    for cell, at in list(_leaves(m, walked.memory, start, start + count)):
        is_whole = start <= at and at + cell.type.size <= start + count
        kind = cell.type if is_whole else U8
        for place in [at] if is_whole else range(max(at, start), min(at + cell.type.size, start + count)):
            here = View(m, Pointer(walked.memory, place, kind))
            there = View(m, Pointer(other.memory, other.offset + place - start, kind))
            m.store(*((here, there.value) if by_target else (there, here.value)))
    return True


def fill_bytes(m: Machine, target: Pointer, byte: Any, count: Any) -> bool:
    """`memset`. False, with nothing done, if it cannot be followed."""
    if isinstance(target.memory, Memory) or not all(
        isinstance(n, objects.INTEGERS) for n in (byte, count, target.offset)
    ):
        return False
    whole = objects.value_of(target.memory)
    if byte == target.offset == 0 and type(whole) in (Record, Array) and count == whole.type.size:
        _clear(m, whole)
        return True
    source = Array(ArrayType(U8, int(count)), U8, int(count), U8.of(int(byte) & 255), m.clock)
    return copy_bytes(m, target, Pointer(source, 0, U8), count)


def _clear(m: Machine, whole: Record | Array) -> None:
    if isinstance(whole, Array):
        is_number = isinstance(whole.element, IntType | FloatType)
        m.store(whole.fill, objects.default(m, whole.element, True) if is_number else objects.Unmade(True))
    for cell in (whole.cells if isinstance(whole, Array) else whole.fields).values():
        if type(cell) is Cell and type(cell.value) in (Record, Array):
            _clear(m, cell.value)
        elif type(cell) is Cell:
            m.store(cell, objects.default(m, cell.type, True))


def as_pointer(value: Any) -> Any:
    return Pointer(value, 0, value.element) if type(value) is Array else value


def moved(m: Machine, pointer: Pointer, count: Any) -> Pointer:
    if not isinstance(count, objects.INTEGERS) or not (pointer.target.size or type(pointer.memory) is Array):
        return pointer._replace(offset=count if type(count) is Unknown else m.unknown("name", pointer.target.name))
    if getattr(count, "origin", None) or getattr(pointer.offset, "origin", None):
        distance = numeric.binary(m, "*", numeric.converted(m, count, I64), stride(pointer.target))
        if type(pointer.offset) is not Unknown:
            return pointer._replace(offset=numeric.binary(m, "+", distance, pointer.offset))
    if first(count) > I64.highest:
        count = count - (1 << 64)
    return Pointer(pointer.memory, pointer.offset + count * stride(pointer.target), pointer.target)


def pointer_binary(m: Machine, sign: str, a: Any, b: Any) -> Any:
    """At least one of the two is a Pointer."""
    if sign in "+-" and type(b) is not Pointer:
        is_back = sign == "-" and isinstance(b, objects.INTEGERS)
        return moved(m, a, numeric.binary(m, "-", 0, numeric.converted(m, b, I64)) if is_back else b)
    if sign == "+" and type(a) is not Pointer:
        return moved(m, b, a)
    for part in () if a is None or b is None else (a, b):
        if type(unknown := part.offset if type(part) is Pointer else part) is Unknown:
            return unknown.as_type(BOOL if sign in numeric.COMPARISONS else I64)
    if type(a) is type(b) and a.memory is b.memory:
        if sign in numeric.COMPARISONS:
            return numeric.COMPARISONS[sign](a.offset, b.offset)
        if sign == "-":
            return with_origin((a.offset - b.offset) // stride(a.target), I64, None)
    return sign == "!=" if sign in ("==", "!=") else m.unknown("memory", sign)
