"""`std::vector`, `array`, `pair`, `tuple`, `map`, `set` and `string`, and the usual algorithms.

A sequence is an Array, whose iterators are pointers. A map or a set is a sequence kept in order.
"""

from __future__ import annotations

from functools import cmp_to_key
from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.interpreter.ctype import AUTO, BOOL, CHAR, U64, ModelType, model_type, type_of
from tiling_tui.interpreter.engine import memory, objects
from tiling_tui.interpreter.model import OUT, Model
from tiling_tui.interpreter.values import Aborted, Array, Braces, Cell, Memory, Pointer, Record, Undecided, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

MAX_COPIED = 4096
"""A longer range is copied into a vector as unknown elements."""

CONTAINERS = Model(
    prelude="""
template <class A, class B> struct pair { A first; B second; };
template <class A, class B> pair<A, B> make_pair(A a, B b) { return {a, b}; }
template <class I, class T> I find(I at, I end, const T& v) { while (at != end && !(*at == v)) ++at; return at; }
template <class I, class F> I find_if(I at, I end, F f) { while (at != end && !f(*at)) ++at; return at; }
template <class I, class F> bool any_of(I at, I end, F f) { return find_if(at, end, f) != end; }
template <class I, class F> bool all_of(I at, I end, F f) { while (at != end && f(*at)) ++at; return at == end; }
template <class I, class T> void fill(I at, I end, const T& v) { for (; at != end; ++at) *at = v; }
template <class I, class T> void iota(I at, I end, T v) { for (; at != end; ++at) *at = v++; }
template <class I, class O> O copy(I at, I end, O to) { for (; at != end; ++at) *to++ = *at; return to; }
template <class I> void reverse(I at, I end) { while (at != end && at != --end) std::swap(*at++, *end); }
template <class I, class T> T accumulate(I at, I end, T v) { for (; at != end; ++at) v = v + *at; return v; }
template <class I, class T, class F> T accumulate(I at, I end, T v, F f) {
    for (; at != end; ++at) v = f(v, *at); return v; }
template <class I> I max_element(I at, I end) {
    I best = at; for (; at != end; ++at) if (*best < *at) best = at; return best; }
template <class I> I min_element(I at, I end) {
    I best = at; for (; at != end; ++at) if (*at < *best) best = at; return best; }
template <class T> struct reverse_iterator {
    T* at;
    T& operator*() { return at[-1]; }
    void operator+=(long n) { at -= n; }
    reverse_iterator operator+(long n) { return {at - n}; }
    bool operator==(reverse_iterator other) { return at == other.at; }
    bool operator!=(reverse_iterator other) { return at != other.at; } };
template <class I> long distance(I at, I end) { return end - at; }
template <class I, class T> long count(I at, I end, T v) {
    long n = 0; for (; at != end; ++at) n += *at == v; return n; }
template <class I, class O> O copy_n(I at, long n, O to) { return std::copy(at, at + n, to); }
template <class I, class T> void fill_n(I at, long n, T v) { std::fill(at, at + n, v); }
template <class I, class J> bool equal(I at, I end, J to) { while (at != end && *at == *to++) ++at; return at == end; }
template <class T = auto> struct multiplies { T operator()(T a, T b) { return a * b; } };
template <class T = auto> struct greater { bool operator()(T a, T b) { return a > b; } };
"""
)
for _name in ("vector", "array", "deque", "list", "initializer_list", "map", "unordered_map", "set", "unordered_set"):
    CONTAINERS.names[f"{_name}::{{}}"] = True


def _cells(m: Machine, start: Any, end: Any) -> list[Cell]:
    start = memory.as_pointer(start)
    count = int(m.operate("-", end, start))
    m.spend(max(count, 0))
    return [m.deref(memory.moved(m, start, i)) for i in range(count)]


def _all(m: Machine, array: Array) -> list[Cell]:
    m.spend(int(array.length.value))
    return [memory.element(m, array, i) for i in range(array.length.value)]


def _replace(m: Machine, array: Array, values: list[Any]) -> None:
    for i, value in enumerate([m.convert(value, array.element) for value in values]):
        m.store(memory.element(m, array, i), value)
    m.store(array.length, len(values))


@CONTAINERS.type("std::vector", "std::array", "std::deque", "std::list", "std::initializer_list")
def _sequence(m: Machine, kind: ModelType, *given: Any) -> Array:
    element = kind.arguments[0] if kind.arguments else type_of(given[0].items[0])
    if kind.name == "array":
        items: Any = given[0].items if given else ()
        is_nested = len(items) == 1 and type(items[0]) is Braces
        return objects.filled_array(m, kind, element, items[0].items if is_nested else items, int(kind.arguments[1]))
    if not given or type(given[0]) is Braces:
        return objects.filled_array(m, kind, element, given[0].items if given else ())
    if isinstance(given[0], Pointer | Array):
        count = m.operate("-", given[1], given[0])
        if type(count) is not Unknown and count <= MAX_COPIED:
            return objects.filled_array(m, kind, element, _cells(m, *given))
        given = count, m.unknown("data" if isinstance(getattr(given[0], "memory", None), Memory) else "memory")
    array = objects.new_array(m, kind, element, 0, True)
    array.length.value = given[0]
    if len(given) > 1:
        array.fill.value = m.convert(m.cell(given[1]), element)
    return array


@CONTAINERS.function("std::size", "std::begin", "std::end")
@CONTAINERS.method(Array, "size", "empty", "begin", "cbegin", "data", "end", "cend", "front", "back", "reserve")
def _about(m: Machine, array: Array, *_: Any) -> Any:
    name, length = m.callee.removeprefix("c"), array.length.value
    if name in ("size", "empty"):
        return m.convert(length, U64) if name == "size" else m.operate("==", length, 0)
    if name in ("front", "back"):
        return memory.indexed(m, array, 0 if name == "front" else length - 1)
    return memory.moved(m, Pointer(array, 0, array.element), length if name == "end" else 0)


@CONTAINERS.method(Array, "rbegin", "rend")
def _backwards(m: Machine, array: Array) -> Any:
    end = memory.moved(m, Pointer(array, 0, array.element), array.length.value if m.callee == "rbegin" else 0)
    return m.new(m.instance_of("reverse_iterator", array.element), end)


@CONTAINERS.method(Array, "at")
def _at(m: Machine, array: Array, index: Any) -> Cell:
    return memory.indexed(m, array, index)


@CONTAINERS.method(Array, "push_back", "emplace_back")
def _push(m: Machine, array: Array, *given: Any) -> None:
    length = array.length.value
    value = m.convert(m.cell(given[0]), array.element) if len(given) == 1 else m.new(array.element, *given)
    if type(length) is Unknown:
        m.spoil(array, length)
    else:
        m.store(memory.element(m, array, int(length)), value)
        m.store(array.length, length + 1)


@CONTAINERS.method(Array, "resize", "assign", "clear", "pop_back", "fill")
def _resize(m: Machine, array: Array, *given: Any) -> None:
    name, old = m.callee, array.length.value
    if name == "assign" and not isinstance(given[0], objects.INTEGERS):
        return _replace(m, array, list(given[0].items if len(given) == 1 else _cells(m, *given)))
    length, *fill = {"clear": (0,), "pop_back": (old - 1,), "fill": (old, *given)}.get(name, given)
    if name in ("resize", "assign", "fill"):
        kept = int(old) if name == "resize" else 0
        m.spend(kept)
        for i in range(kept):
            memory.element(m, array, i)
        value = m.convert(m.cell(fill[0]), array.element) if fill else m.new(array.element)
        m.store(array.fill, value)
        for cell in [cell for i, cell in array.cells.items() if i >= kept]:
            m.store(cell, objects.copied(m, value))
    return m.store(array.length, length)


@CONTAINERS.method(Array, "insert", "erase")
def _splice(m: Machine, array: Array, position: Pointer, *given: Any) -> Pointer:
    values, at = [cell.value for cell in _all(m, array)], int(position.offset) // memory.stride(array.element)
    if m.callee == "erase":
        del values[at : at + (int(m.operate("-", given[0], position)) if given else 1)]
    elif len(given) == 2:
        m.spend(0 if type(given[0]) is Pointer else int(given[0]))
        values[at:at] = _cells(m, *given) if type(given[0]) is Pointer else [m.cell(given[1])] * int(given[0])
    else:
        values[at:at] = [m.cell(given[0])]
    _replace(m, array, values)
    return position


@CONTAINERS.method(Array, "==", "!=")
def _are_equal(m: Machine, array: Array, other: Any) -> Any:
    sign = m.callee
    if type(other) is not Array or not isinstance(array.type, ModelType):
        return memory.pointer_binary(m, sign, memory.as_pointer(array), memory.as_pointer(other))
    return (array.values() == other.values()) == (sign == "==")


def _is_less(m: Machine, a: Any, b: Any) -> bool:
    if type(a) is Record and not a.type.scope.own("operator<"):
        pairs = [(x.value, y.value) for x, y in zip(a.fields.values(), b.fields.values(), strict=True)]
        return next((_is_less(m, x, y) for x, y in pairs if _is_less(m, x, y) or _is_less(m, y, x)), False)
    return bool(m.operate("<", a, b))


@CONTAINERS.function("std::sort", "std::stable_sort")
def _sort(m: Machine, start: Any, end: Any, is_less: Any = None) -> None:
    cells = _cells(m, start, end)
    before = (lambda a, b: m.call(is_less, (m.cell(a), m.cell(b)))) if is_less else (lambda a, b: _is_less(m, a, b))
    try:
        values = sorted((cell.value for cell in cells), key=cmp_to_key(lambda a, b: -1 if before(a, b) else 0))
    except Undecided as undecided:
        return m.spoil(start, undecided.unknown)
    for cell, value in zip(cells, values, strict=True):
        m.store(cell, value)


class Table(NamedTuple):
    """A map or a set."""

    type: ModelType
    entries: Array

    @property
    def is_map(self) -> bool:
        return self.type.name.endswith("map")


@CONTAINERS.type("std::map", "std::unordered_map", "std::set", "std::unordered_set")
def _table(m: Machine, kind: ModelType, *given: Any) -> Table:
    element = kind.arguments[0] if kind.arguments else AUTO
    if kind.name.endswith("map"):
        element = m.instance_of("pair", *kind.arguments[:2])
    table = Table(kind, objects.new_array(m, model_type("vector", element), element, 0, True))
    for item in () if not given else given[0].items if len(given) == 1 else _cells(m, *given):
        _add(m, table, m.convert(item, element))
    return table


def _position(m: Machine, table: Table, key: Any) -> tuple[int, bool]:
    """Where the key is or belongs, and whether it is there."""
    key = m.convert(key, table.type.arguments[0]) if table.type.arguments else key
    keys = [cell.value["first"] if table.is_map else cell.value for cell in _all(m, table.entries)]
    at = next((i for i, other in enumerate(keys) if not _is_less(m, other, key)), len(keys))
    return at, at < len(keys) and not _is_less(m, key, keys[at])


def _add(m: Machine, table: Table, entry: Any) -> int:
    at, is_there = _position(m, table, entry["first"] if table.is_map else entry)
    if not is_there:
        values = [cell.value for cell in _all(m, table.entries)]
        _replace(m, table.entries, [*values[:at], entry, *values[at:]])
    return at


@CONTAINERS.method(Table, "insert", "emplace")
def _insert(m: Machine, table: Table, *given: Any) -> None:
    _add(m, table, m.convert(m.cell(given[0]) if len(given) == 1 else Braces(given), table.entries.element))


@CONTAINERS.method(Table, "[]", "at", "find", "count", "contains", "erase")
def _look_up(m: Machine, table: Table, key: Any) -> Any:
    name, entries = m.callee, table.entries
    if type(key) is Unknown and name != "erase":
        return key.as_type(None)
    at, is_there = _position(m, table, key)
    if name in ("count", "contains"):
        return (U64 if name == "count" else BOOL).of(is_there)
    if name == "find":
        return memory.moved(m, Pointer(entries, 0, entries.element), at if is_there else entries.length.value)
    if name == "erase":
        return _replace(m, entries, [cell.value for i, cell in enumerate(_all(m, entries)) if i != at or not is_there])
    if name == "at" and not is_there:
        raise Aborted(m.place)
    return memory.element(m, entries, _add(m, table, m.convert(Braces((key,)), entries.element))).value.fields["second"]


@CONTAINERS.method(Table, "size", "empty", "begin", "cbegin", "end", "cend", "clear")
def _about_table(m: Machine, table: Table) -> Any:
    return (_resize if m.callee == "clear" else _about)(m, table.entries)


@CONTAINERS.method(Table, "operator for")
def _entries(m: Machine, table: Table) -> Array:
    return table.entries


@CONTAINERS.method(Table, "copy")
def _copy_table(m: Machine, table: Table) -> Table:
    return Table(table.type, objects.copied(m, table.entries))


@CONTAINERS.type("std::tuple")
def _tuple(m: Machine, kind: ModelType, *given: Any) -> Braces:
    return Braces(tuple(map(m.convert, given, kind.arguments)) if given else tuple(map(m.new, kind.arguments)))


@CONTAINERS.function("std::make_tuple")
def _make_tuple(m: Machine, *given: Any) -> Braces:
    return Braces(given)


@CONTAINERS.function("std::get")
def _get(m: Machine, whole: Any) -> Any:
    at = int(m.targs[0])
    return whole.items[at] if type(whole) is Braces else list(whole.fields.values())[at]


class Tied(NamedTuple):
    cells: tuple[Any, ...]


@CONTAINERS.function("std::tie", params=[OUT] * 16)
def _tie(m: Machine, *cells: Any) -> Tied:
    return Tied(cells)


@CONTAINERS.method(Tied, "=")
def _assign_tied(m: Machine, tied: Tied, whole: Any) -> None:
    parts = [whole] * 16 if type(whole) is Unknown else whole.items if type(whole) is Braces else whole.fields.values()
    for cell, part in zip(tied.cells, parts, strict=False):
        m.assign(cell, part)


@CONTAINERS.method(str, "c_str", "data", "size", "length", "empty", "compare", "[]", "find", "substr")
def _about_text(m: Machine, text: str, *given: Any) -> Any:
    match m.callee:
        case "size" | "length":
            return U64.of(len(text))
        case "compare":
            return objects.from_python((text > given[0]) - (text < given[0]))
        case "find":
            return U64.of(U64.wrapped(text.find(given[0] if isinstance(given[0], str) else chr(given[0]), *given[1:])))
        case "substr":
            return text[given[0] :][: given[1] if len(given) > 1 else None]
        case "[]":
            return CHAR.of(CHAR.wrapped(ord((text + "\0")[given[0]])))
    return not text if m.callee == "empty" else text


@CONTAINERS.method(Pointer, "get", "release")
def _pointer_itself(m: Machine, pointer: Pointer) -> Pointer:
    return pointer
