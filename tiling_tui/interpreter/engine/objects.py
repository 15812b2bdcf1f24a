"""Making, converting, copying and assigning values of any type.

An *item* is what an expression gives before it is read: a Cell if it is an lvalue, and otherwise a value.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tiling_tui.interpreter.affine import Affine, first
from tiling_tui.interpreter.ctype import (
    BOOL,
    I32,
    I64,
    STRING,
    U8,
    U64,
    VOID,
    ArrayType,
    CType,
    FloatType,
    IntType,
    ModelType,
    PointerType,
    UnknownType,
    type_of,
)
from tiling_tui.interpreter.engine import calls, functions, memory, numeric, records
from tiling_tui.interpreter.engine.scopes import Overloads, RecordType
from tiling_tui.interpreter.provenance import Origin, with_origin
from tiling_tui.interpreter.values import Array, Braces, Cell, Pointer, Record, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

INTEGERS = (int, Affine)
_PLAIN_INTEGERS = numeric.COMMON
_ARITHMETIC = (IntType, FloatType)


def value_of(item: Any) -> Any:
    return item.value if isinstance(item, Cell) else item


def from_python(value: Any) -> Any:
    """A plain int as the type that such a literal would have."""
    if type(value) is not int:
        return value
    return next((kind.of(value) for kind in (I32, I64, U64) if kind.lowest <= value <= kind.highest), value)


def default(m: Machine, kind: CType, zeroed: bool, name: str = "") -> Any:
    if isinstance(kind, IntType | FloatType):
        return kind.of(0) if zeroed else m.unknown("unset", name, kind)
    if isinstance(kind, RecordType):
        return records.constructed(m, kind, (), zeroed)
    if isinstance(kind, ArrayType):
        return new_array(m, kind, kind.element, max(kind.length, 0), zeroed, name)
    if isinstance(kind, ModelType):
        return constructed(m, kind, ())
    if kind is STRING or (zeroed and isinstance(kind, PointerType)):
        return "" if kind is STRING else None
    return m.unknown("name" if isinstance(kind, UnknownType) else "unset", name or kind.name, kind)


class Unmade:
    """The fill of an array whose elements are objects, each made when it is first used."""

    def __init__(self, zeroed: bool) -> None:
        self.zeroed = zeroed


def new_array(m: Machine, kind: CType, element: CType, length: Any, zeroed: bool, name: str = "") -> Array:
    is_object = isinstance(element, RecordType | ArrayType | ModelType)
    array = Array(kind, element, length, Unmade(zeroed) if is_object else default(m, element, zeroed, name), m.clock)
    for i in range(length if is_object and isinstance(length, int) and length <= 16 else 0):
        memory.element(m, array, i)
    return array


def filled_array(m: Machine, kind: CType, element: CType, items: Sequence[Any], length: int = -1) -> Array:
    if isinstance(element, ArrayType) and items and not isinstance(value_of(items[0]), Braces | Array | str):
        step = max(element.length, 1)
        items = [Braces(tuple(items[i : i + step])) for i in range(0, len(items), step)]
    m.spend(len(items) >> 3)
    array = new_array(m, kind, element, 0, True)
    array.length.value = max(length, len(items))
    array.cells = {i: Cell(element, stored(m, element, item), m.clock) for i, item in enumerate(items)}
    return array


def constructed(m: Machine, kind: CType, items: Sequence[Any], keys: Sequence[str] = ()) -> Any:
    """`T(items)`."""
    if isinstance(kind, RecordType):
        return records.constructed(m, kind, items, True, keys)
    only = value_of(items[0]) if len(items) == 1 else None
    if isinstance(kind, ArrayType):
        if isinstance(only, Array | str) or (type(only) is Braces and isinstance(kind.element, IntType | FloatType)):
            return initial(m, kind, items[0])
        sized = kind if kind.length >= 0 else ArrayType(kind.element, len(items))
        return filled_array(m, sized, kind.element, items, kind.length)
    if isinstance(kind, ModelType):
        own = type_of(only)
        if isinstance(own, ModelType) and own.name == kind.name and type(only) is not Unknown:
            return copied(m, only)
        return calls.make_native(m, kind, items)
    if isinstance(kind, UnknownType) and not isinstance(only, numeric.NUMBERS):
        return calls.unfollowed(m, kind.name, items).as_type(kind) if items else default(m, kind, True)
    return initial(m, kind, items[0], "cast") if items else default(m, kind, True)


def stored(m: Machine, kind: CType | None, item: Any, name: str = "") -> Any:
    """What a variable, field or parameter of that type holds once it is given the item."""
    value = item.value if type(item) is Cell else item
    if type(kind) is not IntType or type(value) not in _PLAIN_INTEGERS:
        value = initial(m, kind, item, "narrowed", name)
    elif type(value) is not kind.of:
        fits = kind.lowest <= value <= kind.highest
        value = kind.of(value) if fits else numeric.converted(m, value, kind, "narrowed", name)
    return noted(m, value, name) if m.traced and name else value


def noted(m: Machine, value: Any, name: str, others: Sequence[Any] = ()) -> Any:
    """In a traced run: the number, with the current line as the latest step of its origin."""
    if not isinstance(value, INTEGERS):
        return value
    earlier = getattr(value, "origin", None)
    parents = [origin for part in (value, *others) if (origin := getattr(part, "origin", None))]
    origin = Origin(m.place, name, +first(value), tuple(parents))
    origin.guards = tuple(m.guards[-3:])
    if earlier:
        origin.loss, origin.excess = earlier.loss, earlier.excess
    return with_origin(value, type_of(value) or I64, origin)


def initial(m: Machine, kind: CType | None, item: Any, how: str = "narrowed", name: str = "") -> Any:
    """The item as a value of the type, which is its own: an object that is an lvalue is copied."""
    is_lvalue = isinstance(item, Cell)
    value = item.value if is_lvalue else item
    if isinstance(kind, _ARITHMETIC) and isinstance(value, numeric.NUMBERS):
        return value if getattr(value, "type", None) is kind else numeric.converted(m, value, kind, how, name)
    if type(value) is Unknown:
        return value if kind is None or (not kind.size and not isinstance(kind, ModelType)) else value.as_type(kind)
    if type(value) is Braces and kind is not None and kind.name != "auto":
        return calls.make_native(m, kind, (value,), True) if type(kind) is ModelType else _braced(m, kind, value)
    if isinstance(kind, RecordType):
        if type(value) is Record and value.type is kind and not is_lvalue:
            return value
        is_convertible = kind.constructors.functions or (type(value) is Record and kind in value.type.lineage())
        if is_convertible and isinstance(value, (*numeric.NUMBERS, Record, str, Pointer, Array)):
            return records.constructed(m, kind, (item,), False)
    elif isinstance(kind, PointerType):
        return _as_pointer(m, kind, value)
    elif isinstance(kind, IntType | FloatType):
        return _as_number(m, kind, value, how)
    elif type(kind) is ModelType and isinstance(value, (*numeric.NUMBERS, str)):
        return calls.make_native(m, kind, (value,))
    elif kind is VOID:
        return None
    elif type(value) is Array and isinstance(value.type, ArrayType) and getattr(kind, "name", "") == "auto":
        return Pointer(value, 0, value.element)
    return copied(m, value) if is_lvalue else value


def _braced(m: Machine, kind: CType, braces: Braces) -> Any:
    if isinstance(kind, IntType | FloatType) and braces.items:
        return initial(m, kind, braces.items[0])
    return constructed(m, kind, braces.items, braces.names)


def _as_pointer(m: Machine, kind: PointerType, value: Any) -> Any:
    if type(value) is Pointer:
        return value if value.target is kind.target else Pointer(value.memory, value.offset, kind.target)
    if type(value) is Array:
        return Pointer(value, 0, kind.target)
    if isinstance(value, INTEGERS):
        return Pointer(memory.ADDRESSES, value, kind.target) if value else None
    return value


def _as_number(m: Machine, kind: IntType | FloatType, value: Any, how: str) -> Any:
    if type(value) is Record:
        names = [*value.type.scope.names, "operator bool", "operator auto"]
        conversion = next((n for n in names if n.startswith("operator ") and value.type.scope.own(n)), None)
        return (
            initial(m, kind, calls.call_method(m, value, conversion, ()), how) if conversion else m.unknown("operation")
        )
    if kind is BOOL:
        return truth(m, value)
    if type(value) is Pointer:  # An address, which stays tied to its memory.
        return initial(m, kind, value.offset, how) if value.memory is memory.ADDRESSES else value._replace(target=U8)
    if value is None:
        return kind.of(0)
    if calls.native_method(m, value, "operator number", is_exact=True):
        return initial(m, kind, calls.call_method(m, value, "operator number", ()), how)
    return m.unknown("operation", type=kind)


def truth(m: Machine, value: Any) -> Any:
    """True, False or an Unknown."""
    if isinstance(value, numeric.NUMBERS):
        return bool(value)
    if type(value) is Record:
        return truth(m, _as_number(m, BOOL, value, "narrowed"))
    if calls.native_method(m, value, "operator bool", is_exact=True):
        return truth(m, calls.call_method(m, value, "operator bool", ()))
    return value if type(value) is Unknown else value is not None


def copied(m: Machine, value: Any) -> Any:
    if type(value) is Record:
        return records.copied(m, value, value.type)
    if type(value) is Array:
        m.spend(len(value.cells) >> 3)
        array = Array(value.type, value.element, value.length.value, value.fill.value, m.clock)
        array.cells = {i: Cell(cell.type, copied(m, cell.value), m.clock) for i, cell in value.cells.items()}
        return array
    copy = m.model.methods.get((type(value), "copy"))
    return copy.run(m, value) if copy else value


def assign(m: Machine, cell: Cell, item: Any, name: str = "") -> None:
    old = cell.value if type(cell) is Cell else None
    if type(old) is Record and type(old.type.scope.names.get("operator=")) is Overloads:
        if any(defined.node.has_body for defined in old.type.scope.names["operator="].functions):
            calls.call_method(m, old, "operator=", (item,))
            return
    elif (type(old), "=") in m.model.methods:
        calls.call_method(m, cell, "=", (item,))
        return
    overwrite(m, cell, stored(m, cell.type, item, name))


def overwrite(m: Machine, cell: Cell, value: Any) -> None:
    """An object keeps its Cells, since references to them may be about."""
    old = cell.value if type(cell) is Cell else None
    if type(old) is Record and type(value) is Record and value.type in old.type.lineage():
        for field in value.type.layout.fields:
            if not field.is_overlay:
                overwrite(m, old.fields[field.key], value.fields[field.key].value)
    elif type(old) is Array and type(value) is Array:
        for i in sorted({*old.cells, *value.cells}):
            overwrite(m, memory.element(m, old, i), memory.element(m, value, i).value)
        m.store(old.length, value.length.value)
        m.store(old.fill, value.fill.value)
    elif type(old) in (Record, Array) and type(value) is Unknown:
        spoil(m, old, value)
    else:
        m.store(cell, value)


def spoil(m: Machine, item: Any, unknown: Unknown, seen: set[int] | None = None) -> None:
    """Make unknown every number that could be written through the item."""
    seen = set() if seen is None else seen
    if id(item) in seen:
        return
    seen.add(id(item))
    parts: Any = ()
    if type(item) is Cell and isinstance(item.value, (*numeric.NUMBERS, str, type(None))):
        m.store(item, unknown.as_type(item.type))
    elif type(item) is Cell:
        parts = (item.value,)
    elif type(item) is memory.View:
        parts = (item.pointer,)
    elif type(item) is Pointer:
        is_to_elements = type(item.memory) is Array and item.target is not item.memory.type
        parts = _spoilt_elements(m, item.memory, unknown) if is_to_elements else (item.memory,)
    elif type(item) is Record:
        parts = item.fields.values()
    elif type(item) is Array:
        parts = [*_spoilt_elements(m, item, unknown), *(() if isinstance(item.type, ArrayType) else (item.length,))]
    elif type(item) is functions.Lambda:
        used = (cell for key, cell in item.captured.items() if getattr(key, "name", "") in item.node.mentioned)
        parts = [*used, item.captured.get("this")]
    m.steps_left -= len(parts) >> 3
    for part in parts:
        spoil(m, part, unknown, seen)


def _spoilt_elements(m: Machine, array: Array, unknown: Unknown) -> list[Cell]:
    """Spoil those that have no Cell yet, and give the others."""
    m.store(array.fill, unknown.as_type(array.element))
    return list(array.cells.values())


def from_plain(m: Machine, kind: CType, content: Any) -> Any:
    """The opposite of `values.plain`. What the content lacks keeps its default."""
    if isinstance(kind, RecordType) and isinstance(content, dict):
        record = records.constructed(m, kind, (), False)
        for field in kind.layout.fields:
            if field.key in content and not field.is_overlay:
                record.fields[field.key].value = from_plain(m, field.type, content[field.key])
        return record
    if isinstance(kind, ArrayType) and isinstance(content, list):
        return filled_array(m, kind, kind.element, [from_plain(m, kind.element, c) for c in content], kind.length)
    return initial(m, kind, content)
