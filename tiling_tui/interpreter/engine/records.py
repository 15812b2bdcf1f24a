"""Objects of classes: where their fields lie, and how they are constructed and copied."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.interpreter.ctype import ArrayType, BitFieldType, CType, IntType, ModelType, UnknownType
from tiling_tui.interpreter.engine import functions, memory, names, objects, variables
from tiling_tui.interpreter.engine.scopes import RecordType
from tiling_tui.interpreter.syntax import Declare
from tiling_tui.interpreter.values import Array, Braces, Cell, Pointer, Record, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

BASE = "(base)"
"""The key of the field that holds a base class which is modelled, or not known."""


class RecordField(NamedTuple):
    key: str
    """Its name, unless a base class has taken that."""
    type: CType
    offset: int
    node: Declare
    start: Callable[[names.Locals], Cell] | None = None
    """Its own initialiser."""
    is_overlay: bool = False
    """It is a member of a union, whose bytes another field holds."""


class RecordLayout(NamedTuple):
    fields: list[RecordField]
    own: list[RecordField]
    named: dict[str, RecordField]
    size: int
    alignment: int
    is_sized: bool
    """False when the size of a field is not known, so that offsets are not the real ones."""


_bit_field = cache(BitFieldType)


def lay_out(m: Machine, kind: RecordType) -> RecordLayout:
    env = names.Env(m, kind.scope)
    fields: list[RecordField] = []
    own: list[RecordField] = []
    end, alignment, is_sized = 0, 1, True  # `end` counts bits.
    for base in kind.bases:
        if isinstance(base, RecordType) and base.layout.fields:
            m.spend(len(base.layout.fields))
            fields += [field._replace(offset=field.offset + end // 8) for field in base.layout.fields]
            end, alignment = end + 8 * base.size, max(alignment, base.alignment)
            is_sized &= base.layout.is_sized
        elif not isinstance(base, RecordType):
            fields.append(RecordField(BASE, base, end // 8, Declare(kind.node.place, base.name)))
            end, is_sized = end + 8, False
    place = kind.node.place
    pragmas = (most for at, most in m.program.own.packings if at.file is place.file and at.start < place.start)
    packing, alignment = 1 if kind.node.is_packed else [0, *pragmas][-1], max(alignment, kind.node.alignment)
    taken, largest = {field.key for field in fields}, 0
    for node in kind.members:
        m.spend(1)
        member = names.type_from(env, node.type, {})
        width = names.meaning(env, node.bits, {}) if node.bits else None
        held = member.pointer if node.is_reference else member
        size, unit = 8 * max(held.size, 1), 8 * min(held.alignment, packing or held.alignment)
        start = 0 if kind.node.is_union else -(-end // unit) * unit
        if isinstance(width, int) and isinstance(member, IntType) and 0 < width < member.bits:
            start = end if end % unit + width <= unit and not kind.node.is_union else start
            size, member = width, _bit_field(+width, member.is_signed, start % 8)
        key = f"{kind.name}::{node.name}" if node.name in taken else node.name
        added = [RecordField(key, member, start // 8, node, variables.initialiser(env, node) if node.value else None)]
        if not node.name and isinstance(member, RecordType):
            added = [field._replace(offset=field.offset + start // 8) for field in member.layout.fields]
        if kind.node.is_union and size > largest:
            own, largest = [field._replace(is_overlay=True) for field in own], size
        elif kind.node.is_union:
            added = [field._replace(is_overlay=True) for field in added]
        own += added
        end, alignment = max(end, start + size), max(alignment, unit // 8)
        is_sized &= has_size(held)
    fields += own
    size = max(-(-end // (8 * alignment)) * alignment, 1)
    return RecordLayout(fields, own, {field.node.name: field for field in fields}, size, alignment, is_sized)


def has_size(kind: CType) -> bool:
    if isinstance(kind, ArrayType):
        return has_size(kind.element)
    return kind.layout.is_sized if isinstance(kind, RecordType) else kind.size > 0


def blank(m: Machine, kind: RecordType) -> Record:
    """With a Cell for each field, and nothing in them."""
    fields, clock = kind.layout.fields, m.clock
    m.steps_left -= len(fields) >> 3
    record = Record(kind, {field.key: Cell(field.type, None, clock) for field in fields})
    for field in fields:
        if field.is_overlay:
            same = (o for o in fields if not o.is_overlay and o.offset == field.offset and o.type is field.type)
            twin = next(same, None)
            pointer = Pointer(record, field.offset, field.type)
            record.fields[field.key] = record.fields[twin.key] if twin else memory.View(m, pointer)
    return record


def copied(m: Machine, source: Record, kind: RecordType) -> Record:
    record = blank(m, kind)
    if kind.has_copy_constructor:
        construct_in(m, record, kind, (m.cell(source, kind),), False)
        return record
    for field in kind.layout.fields:
        if field.node.is_reference:
            record.fields[field.key] = source.fields[field.key]
        elif not field.is_overlay:
            record.fields[field.key].value = objects.copied(m, source.fields[field.key].value)
    return record


def constructed(m: Machine, kind: RecordType, items: Sequence[Any], zeroed: bool, keys: Sequence[str] = ()) -> Record:
    only = objects.value_of(items[0]) if len(items) == 1 else None
    if type(only) is Record and kind in only.type.lineage():
        return copied(m, only, kind)
    m.spend(1)
    record = blank(m, kind)
    construct_in(m, record, kind, items, zeroed, keys)
    return record


def construct_in(
    m: Machine, record: Record, kind: RecordType, items: Sequence[Any], zeroed: bool, keys: Sequence[str] = ()
) -> None:
    constructor = None
    if kind.constructors.functions:
        key = tuple([functions.argument_key(item) for item in items])
        if key not in kind.chosen:
            kind.chosen[key] = functions.choose(m, kind.constructors, items)
        constructor = kind.chosen[key]
    if constructor is None:
        start_members(m, record, kind, _by_field(kind, items, keys), zeroed or bool(items))
        return
    if constructor.env.scope.record is not kind:  # It is inherited, so it leaves this class's own fields out.
        start_members(m, record, kind, {}, zeroed, with_bases=False)
    constructor.call(record, items)


def destroy(m: Machine, record: Record) -> None:
    for kind in record.type.lineage():
        found = kind.scope.names.get("~" + kind.name) if isinstance(kind, RecordType) else None
        if found and (destructor := functions.choose(m, found, ())):
            destructor.call(record, ())
    for field in reversed(record.type.layout.fields):
        part = None if field.is_overlay or field.node.is_reference else record[field.key]
        if type(part) is Record:
            destroy(m, part)


def _by_field(kind: RecordType, items: Sequence[Any], keys: Sequence[str]) -> dict[str, Any]:
    """An aggregate's initialisers. An array with no braces of its own takes as many as it holds."""
    if keys or not items:
        return {key: (item,) for key, item in zip(keys, items, strict=False)}
    given, rest = {}, list(items)
    fields = kind.layout.own[:1] if kind.node.is_union else [f for f in kind.layout.own if not f.is_overlay]
    for name, part in [*((base.name, base) for base in kind.bases), *((f.node.name, f.type) for f in fields)]:
        if not rest:
            break
        item = objects.value_of(rest[0])
        is_spread = isinstance(part, ArrayType) and not isinstance(item, Braces | Array | str)
        count = max(part.length, 1) if isinstance(part, ArrayType) and is_spread else 1
        given[name] = tuple(item.items if part in kind.bases and type(item) is Braces else rest[:count])
        del rest[:count]
    return given


def start_members(
    m: Machine, record: Record, kind: RecordType, given: dict[str, Any], zeroed: bool, with_bases: bool = True
) -> None:
    """`given` has the arguments for a base or a field, or a function that gives them once its turn has come."""
    for base in kind.bases if with_bases else ():
        m.spend(1)
        items = _arguments(given.get(base.name, ()))
        if isinstance(base, RecordType):
            construct_in(m, record, base, items, zeroed)
        else:
            record.fields[BASE].value = objects.constructed(m, base, items)
    frame = {names.THIS: record}
    for field in kind.layout.own:
        node, cell = field.node, record.fields[field.key]
        if node.name in given and not field.is_overlay:
            items = _arguments(given[node.name])
            if node.is_reference and items and isinstance(items[0], Cell):
                record.fields[field.key] = items[0]
            elif len(items) == 1 and not isinstance(field.type, ArrayType | ModelType):
                cell.value = objects.stored(m, field.type, items[0], node.name)
            else:
                cell.value = objects.constructed(m, field.type, items)
        elif field.start and not field.is_overlay:
            cell.value = field.start(frame).value
        elif not field.is_overlay:
            is_scalar = not isinstance(field.type, RecordType | ArrayType | ModelType | UnknownType) and not zeroed
            unset = Unknown(names.place_of(node) or m.place, "unset", node.name, field.type) if is_scalar else None
            cell.value = objects.default(m, field.type, zeroed, node.name) if unset is None else unset
    for field in kind.layout.own:
        if field.is_overlay and field.node.name in given:
            objects.assign(m, record.fields[field.key], _arguments(given[field.node.name])[0], field.node.name)
        elif field.is_overlay and field.start and not given:
            objects.assign(m, record.fields[field.key], field.start(frame), field.node.name)


def _arguments(given: Any) -> Sequence[Any]:
    return given() if callable(given) else given  # type: ignore[no-any-return]
