"""Expressions as closures, each of which takes the frame."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import ModelType, type_of
from tiling_tui.interpreter.engine import (
    calls,
    functions,
    memory,
    names,
    objects,
    operators,
    records,
    statements,
    variables,
)
from tiling_tui.interpreter.engine.scopes import DataMember, Overloads, RecordType
from tiling_tui.interpreter.provenance import Origin, with_origin
from tiling_tui.interpreter.syntax import Node, last_name
from tiling_tui.interpreter.values import Array, BadAccess, Braces, Cell, Pointer, Record, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.engine.names import Env, Locals
    from tiling_tui.interpreter.machine import Machine

Closure = Callable[[Any], Any]

_UNSET: Any = object()
_NEVER_LVALUES = (syntax.Constant, syntax.Binary, syntax.Listing, syntax.Function)


def item(env: Env, node: Node) -> Closure:
    """Gives a Cell if the expression is an lvalue, and otherwise its value."""
    prepare = _preparers().get(type(node))
    env.m.prepared += 1
    run = prepare(env, node) if prepare else statements.not_understood(env, node)
    return env.m.instrument(env, node, run) if env.m.instrument else run


def value(env: Env, node: Node) -> Closure:
    if type(node) is syntax.Name and not env.m.instrument:
        if key := env.locals.get(node.name):
            return lambda f: f[key].value
        if field := _own_field(env, node.name):
            return lambda f: f["this"].fields[field].value
    given = item(env, node)
    if isinstance(node, _NEVER_LVALUES):
        return given
    return lambda f: found.value if isinstance(found := given(f), Cell) else found


def items(env: Env, entries: Sequence[syntax.Entry]) -> Callable[[Locals], Sequence[Any]]:
    parts = [item(env, entry.value) for entry in entries]
    if any(entry.is_spread for entry in entries):
        return lambda f: [one for part in parts for one in spread(part(f))]
    match parts:
        case []:
            return lambda f: ()
        case [a]:
            return lambda f: (a(f),)
        case [a, b]:
            return lambda f: (a(f), b(f))
        case [a, b, c]:
            return lambda f: (a(f), b(f), c(f))
    return lambda f: [part(f) for part in parts]


def spread(given: Any) -> Sequence[Any]:
    pack = given.value if type(given) is Cell else given
    return pack if type(pack) is names.Pack else (given,)


def keys_of(entries: Sequence[syntax.Entry]) -> tuple[str, ...]:
    return tuple(str(entry.key.value) for entry in entries if isinstance(entry.key, syntax.Constant))


def once(work_out: Closure) -> Closure:
    """For what cannot change within one instance of a function, such as a type."""
    result = _UNSET

    def run(f: Locals) -> Any:
        nonlocal result
        if result is _UNSET:
            result = work_out(f)
        return result

    return run


def _constant(env: Env, node: syntax.Constant) -> Closure:
    number = node.value
    if env.m.traced and node.written and isinstance(number, int) and not node.written.file.is_prelude:
        number = with_origin(number, type_of(number), Origin(node.written, "", +number))
    return lambda f: number


def _own_field(env: Env, name: str) -> str:
    entry = env.scope.find(name)
    field = entry.owner.layout.named.get(name) if type(entry) is DataMember and env.function else None
    return field.key if field else ""


def _as_value(env: Env, node: Node, found: Any) -> Any:
    """An undeclared `count` or `list` is a variable whose declaration is missing, and not the library's."""
    is_library_name = isinstance(found, names.ModelledName | Overloads | ModelType) and names.place_of(node)
    if (
        type(node) is syntax.Name
        and is_library_name
        and not node.place.from_macro
        and env.scope.find(node.name) is None
    ):
        is_the_programs = type(found) is Overloads and not found.functions[0].node.place.file.is_prelude
        return found if is_the_programs or node.name in env.m.program.defines else names.Missing(node.name)
    return found


def _name(env: Env, node: Node) -> Closure:
    m, place, name = env.m, names.place_of(node), last_name(node)
    if type(node) is syntax.Name:
        if name == "this":
            return lambda f: Pointer(this, 0, this.type) if (this := f.get("this")) else m.unknown("name", name)
        if key := env.locals.get(name):
            return lambda f: f[key]
        if field := _own_field(env, name):
            return lambda f: f["this"].fields[field]
    env, fixed = env.inner(), _UNSET
    meaning = once(lambda f: _as_value(env, node, names.meaning(env, node, f)))

    def run(f: Locals) -> Any:
        nonlocal fixed
        if fixed is not _UNSET:
            return fixed
        m.place = place or m.place
        found = meaning(f)
        if type(found) is DataMember:
            this = f.get("this")
            return this.fields[found.owner.layout.named[name].key] if this else m.unknown("name", name)
        if type(found) is names.Missing:
            if found.name not in m.variables:
                given = m.model.on_missing(m, found.name) if m.model.on_missing else None
                given = m.unknown("name", found.name) if given is None else objects.from_python(given)
                m.variables[found.name] = Cell(None, given, -1)
            return m.variables[found.name]
        if names.is_variable(found) and not found.node.is_const:
            return variables.global_cell(m, found)
        fixed = variables.global_cell(m, found) if names.is_variable(found) else found
        return fixed

    return run


def field_of(m: Machine, given: Any, name: str) -> Any:
    owner = given.value if isinstance(given, Cell) else given
    seen_as = None
    if type(owner) is Pointer:
        seen_as, owner = owner.target, memory.deref(m, owner).value
    if type(owner) is Record:
        is_base = seen_as is not owner.type and isinstance(seen_as, RecordType) and seen_as in owner.type.lineage()
        if field := (is_base and seen_as.layout.named.get(name)) or owner.type.layout.named.get(name):  # type: ignore[union-attr]
            return owner.fields[field.key]
        if (entry := owner.type.scope.own(name)) is not None:
            found = names.meaning(names.Env(m, owner.type.scope), syntax.Name(m.place, name), {})
            return variables.global_cell(m, entry) if names.is_variable(entry) else found
        owner = owner.fields[records.BASE].value if records.BASE in owner.fields else m.unknown("name", name)
    if owner is None:
        raise BadAccess(m.place)
    native = calls.native_method(m, owner, "." + name, True) or calls.native_method(m, owner, ".*", True)
    if native:
        return calls.native_target(m, native, name, (), True)(owner, ())
    return owner.as_type(None) if type(owner) is Unknown else m.unknown("name", name)


def _member(env: Env, node: syntax.Member) -> Closure:
    m, place, name = env.m, names.place_of(node), node.name
    if type(node.owner) is syntax.Name and node.owner.name == "this" and (key := _own_field(env, name)):
        return lambda f: f["this"].fields[key]
    owner = value(env, node.owner)

    def run(f: Locals) -> Any:
        record = owner(f)
        if type(record) is Pointer:
            record = memory.whole_object(record) or record
        if type(record) is Record and (field := record.type.layout.named.get(name)):
            return record.fields[field.key]
        m.place = place or m.place
        return field_of(m, record, name)

    return run


def _index(env: Env, node: syntax.Index) -> Closure:
    m, place, owner, index = env.m, names.place_of(node), item(env, node.owner), value(env, node.index)
    targets: dict[type, calls.Callee] = {}

    def run(f: Locals) -> Any:
        given, at = owner(f), index(f)
        m.place = place or m.place
        whole = given.value if isinstance(given, Cell) else given
        if target := targets.get(type(whole)):
            return target(given, (at,))
        if type(whole) is Array:
            return memory.indexed(m, whole, at)
        if type(whole) is Pointer:
            return memory.deref(m, memory.moved(m, whole, at))
        if native := calls.native_method(m, whole, "[]", True):
            targets[type(whole)] = calls.native_target(m, native, "[]", (), True)
            return targets[type(whole)](given, (at,))
        if type(whole) is Unknown:
            return whole.as_type(getattr(whole.type, "target", None))
        return calls.call_method(m, given, "operator[]", (at,))

    return run


def _listing(env: Env, node: syntax.Listing) -> Closure:
    parts, keys = items(env, node.entries), keys_of(node.entries)
    m = env.m
    return lambda f: Braces(tuple([objects.initial(m, None, part) for part in parts(f)]), keys)


def _lambda(env: Env, node: syntax.Function) -> Closure:
    m, inner, instances = env.m, env.inner(), dict[Any, functions.Instance]()
    by_default = {name for name in node.mentioned if "=" in node.copies and "&" + name not in node.copies}
    copied = [key for name, key in env.locals.items() if name in node.copies or name in by_default]
    started = []
    for start in node.starts:
        key = syntax.Declare(start.place, start.name, None, start.arguments.entries[0].value)
        key.is_reference = "&" + start.name in node.copies
        started.append((key, variables.initialiser(env, key)))
        inner.locals[start.name] = key

    def run(f: Locals) -> Any:
        captured = {key: cell for key, cell in f.items() if key not in (names.RESULT, names.CLEANUP)}
        captured |= {key: Cell(f[key].type, objects.copied(m, f[key].value), m.clock) for key in copied if key in f}
        captured |= {key: make(f) for key, make in started}
        return functions.Lambda(node, inner, captured, instances)

    return run


@cache
def _preparers() -> dict[type, Callable[[Any, Any], Closure]]:
    """A function, since these modules import each other as the grammar does."""
    return {
        syntax.Constant: _constant,
        syntax.Name: _name,
        syntax.Scoped: _name,
        syntax.Instantiate: _name,
        syntax.PointerTo: _name,
        syntax.Member: _member,
        syntax.Index: _index,
        syntax.Unary: operators.unary,
        syntax.Binary: operators.binary,
        syntax.Choice: operators.choice,
        syntax.Assign: operators.assignment,
        syntax.Invoke: calls.call,
        syntax.Listing: _listing,
        syntax.Cast: operators.cast,
        syntax.Function: _lambda,
        syntax.Fold: operators.fold,
        syntax.Exit: statements.statement,
    }
