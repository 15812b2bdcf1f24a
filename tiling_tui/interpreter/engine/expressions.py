"""Expressions as closures, each of which takes the frame."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import AUTO, BOOL, I64, U64, FloatType, IntType, type_of
from tiling_tui.interpreter.engine import (
    branches,
    calls,
    functions,
    memory,
    names,
    numeric,
    objects,
    records,
    statements,
    typing,
)
from tiling_tui.interpreter.engine.scopes import DataMember, Declared, Overloads, RecordType
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.provenance import Origin, with_origin
from tiling_tui.interpreter.syntax import Node, last_name
from tiling_tui.interpreter.values import Array, BadAccess, Braces, Cell, Pointer, Record, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.engine.names import Env, Frame
    from tiling_tui.interpreter.machine import Machine

Closure = Callable[[Any], Any]

_NO_CLASS: dict[type, IntType] = {}
_UNSET: Any = object()
_NEVER_LVALUES = (syntax.Constant, syntax.Binary, syntax.Listing, syntax.Function)


def item(env: Env, node: Node) -> Closure:
    """Gives a Cell if the expression is an lvalue, and otherwise its value."""
    prepare = _PREPARERS.get(type(node))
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


def items(env: Env, entries: Sequence[syntax.Entry]) -> Callable[[Frame], Sequence[Any]]:
    parts = [item(env, entry.value) for entry in entries]
    if any(entry.is_spread for entry in entries):
        return lambda f: [one for part in parts for one in _spread(part(f))]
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


def _spread(given: Any) -> Sequence[Any]:
    pack = given.value if type(given) is Cell else given
    return pack if type(pack) is names.Pack else (given,)


def keys_of(entries: Sequence[syntax.Entry]) -> tuple[str, ...]:
    return tuple(str(entry.key.value) for entry in entries if isinstance(entry.key, syntax.Constant))


def once(work_out: Closure) -> Closure:
    """For what cannot change within one instance of a function, such as a type."""
    result = _UNSET

    def run(f: Frame) -> Any:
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


def variable(m: Machine, declared: Declared) -> Cell:
    """A variable outside functions. A constant is worked out once for all runs."""
    node = declared.node
    assert isinstance(node, syntax.Declare)
    if node.value is None and declared.scope.is_class:  # A static member, which may be given its value outside.
        node = getattr(declared.scope.find(f"{declared.scope.name}::{node.name}"), "node", node)
    kept = m.constants if node.is_const else m.variables
    if declared not in kept:
        kept[declared] = Cell(None, Unknown(node.place, "unset", node.name), -1)  # In case it names itself.
        kept[declared] = statements.lasting_variable(names.Env(m, declared.scope), node, {})
    return kept[declared]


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
    meaning = once(lambda f: names.meaning(env, node, f))

    def run(f: Frame) -> Any:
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
            return variable(m, found)
        fixed = variable(m, found) if names.is_variable(found) else found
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
            return variable(m, entry) if names.is_variable(entry) else found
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

    def run(f: Frame) -> Any:
        record = owner(f)
        if type(record) is Record and (field := record.type.layout.named.get(name)):
            return record.fields[field.key]
        m.place = place or m.place
        return field_of(m, record, name)

    return run


def _index(env: Env, node: syntax.Index) -> Closure:
    m, place, owner, index = env.m, names.place_of(node), item(env, node.owner), value(env, node.index)
    targets: dict[type, calls.Target] = {}

    def run(f: Frame) -> Any:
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


def _pointee(m: Machine, pointer: Any) -> Any:
    if type(pointer := memory.as_pointer(pointer)) is Pointer:
        return memory.deref(m, pointer)
    if pointer is None:
        raise BadAccess(m.place)
    if type(pointer) is Unknown:
        return pointer.as_type(getattr(pointer.type, "target", None))
    if type(pointer) is Record or calls.native_method(m, pointer, "operator*", True):
        return calls.call_method(m, pointer, "operator*", ())
    return pointer  # A model's object, which stands for the pointer to it as well.


def _address(env: Env, node: Node) -> Closure:
    m = env.m
    if isinstance(node, syntax.Index):
        owner, index = value(env, node.owner), value(env, node.index)

        def of_element(f: Frame) -> Any:
            whole, at = memory.as_pointer(owner(f)), index(f)
            if type(whole) is Pointer:
                return memory.moved(m, whole, at)
            sign = "operator[]" if type(whole) is Record else "[]"
            return whole if type(whole) is Unknown else _pointer_to(m, calls.call_method(m, whole, sign, (at,)))

        return of_element
    operand = item(env, node)
    return lambda f: _pointer_to(m, operand(f))


def _pointer_to(m: Machine, given: Any) -> Any:
    if type(given) is memory.View:
        return given.pointer
    if not isinstance(given, Cell):
        return given
    holder = given.value if type(given.value) in (Record, Array) else given
    return Pointer(holder, 0, given.type or type_of(given.value) or AUTO)


def _unary(env: Env, node: syntax.Unary) -> Closure:
    m, place, sign = env.m, names.place_of(node), node.operator
    if sign == "&":
        return _address(env, node.operand)
    if sign in ("sizeof", "alignof", "sizeof...", "decltype"):
        inner = env.inner()
        return once(lambda f: _measure(inner, node, f))
    operand = value(env, node.operand)

    def run(f: Frame) -> Any:
        given = operand(f)
        if sign == "!" and type(given) is bool:
            return not given
        m.place = place or m.place
        if sign == "*":
            return _pointee(m, given)
        if sign == "new":
            return memory.as_pointer(given) if type(given) is Array else _pointer_to(m, m.cell(given, type_of(given)))
        if sign == "!":
            holds = objects.truth(m, given)
            return holds.as_type(BOOL) if type(holds) is Unknown else _traced(m, not holds, given)
        if isinstance(given, numeric.NUMBERS):
            return numeric.unary(m, sign, given)
        return given if type(given) is Unknown else calls.call_method(m, given, "operator" + sign, ())

    return run


def _traced(m: Machine, result: Any, *sources: Any) -> Any:
    """In a traced run: the number, as also made from the sources."""
    if not m.traced or not isinstance(result, objects.INTEGERS):
        return result
    return objects.noted(m, result, "", sources)


def _measure(env: Env, node: syntax.Unary, f: Frame) -> Any:
    if node.operator == "sizeof...":
        return U64.of(len(_spread(names.meaning(env, node.operand, f))))
    kind = typing.static_type(env, node.operand, f)
    if kind is None and not last_name(node.operand):
        kind = typing.evaluated_type(env, node.operand, f)
    if node.operator == "decltype":
        return kind or AUTO
    if kind is None or not records.has_size(kind):
        return Unknown(names.place_of(node) or env.m.place, "name", last_name(node.operand), U64)
    return U64.of(kind.size if node.operator == "sizeof" else kind.alignment)


def operate(m: Machine, sign: str, a: Any, b: Any) -> Any:
    """Any binary operator on any two values."""
    if isinstance(a, numeric.NUMBERS) and isinstance(b, numeric.NUMBERS):
        return numeric.binary(m, sign, a, b)
    if type(a) is Record or type(b) is Record:
        return _on_records(m, sign, a, b)
    if native := calls.native_method(m, a, "operator*" if sign == "*" else sign, True):
        return objects.value_of(calls.native_target(m, native, sign, (), True)(a, (b,)))
    a, b = memory.as_pointer(a), memory.as_pointer(b)
    if type(a) is Pointer or type(b) is Pointer:
        return memory.pointer_binary(m, sign, a, b)
    if type(a) is Unknown or type(b) is Unknown:
        return numeric.with_unknown(m, sign, a, b)
    if isinstance(a, str) and isinstance(b, str) and sign in ("+", *numeric.COMPARISONS):
        return a[:4096] + b[:4096] if sign == "+" else numeric.COMPARISONS[sign](a, b)
    if sign in ("==", "!="):
        return branches.same(0 if a is None else a, 0 if b is None else b) == (sign == "==")
    return m.unknown("operation", sign)


def _on_records(m: Machine, sign: str, a: Any, b: Any) -> Any:
    name = "operator" + sign
    if type(a) is Record and a.type.scope.own(name):
        return objects.value_of(calls.call_method(m, a, name, (b,)))
    free = (a if type(a) is Record else b).type.scope.find(name)
    if type(free) is Overloads and (instance := functions.choose(m, free, (a, b), is_strict=True)):
        return objects.value_of(instance.call(None, (m.cell(a), m.cell(b))))
    if a is None or b is None:
        return sign == "!="
    return operate(m, sign, *(objects.initial(m, I64, part) if type(part) is Record else part for part in (a, b)))


def _operator(m: Machine, sign: str, place: Place | None) -> Callable[[Any, Any], Any]:
    """With a short cut for integers that stay in range."""
    exact, common = numeric.ON_INTEGERS[sign], numeric.COMMON

    def in_general(a: Any, b: Any) -> Any:
        m.place = place or m.place
        return operate(m, sign, a, b)

    def compare(a: Any, b: Any) -> Any:
        if type(a) in common and type(b) in common and a >= 0 and b >= 0:
            return exact(a, b)
        return in_general(a, b)

    def divide(a: Any, b: Any) -> Any:
        kind = common.get(type(a), _NO_CLASS).get(type(b))
        if kind and a >= 0 and b > 0:
            return kind.of(a // b if sign == "/" else a % b)
        return in_general(a, b)

    def compute(a: Any, b: Any) -> Any:
        kind = common.get(type(a), _NO_CLASS).get(type(b))
        if kind and kind.lowest <= (result := exact(a, b)) <= kind.highest:
            return kind.of(result)
        return in_general(a, b)

    if m.traced or m.on_figure or sign in ("<<", ">>"):
        return in_general
    return compare if sign in numeric.COMPARISONS else divide if sign in "/%" else compute


def _binary(env: Env, node: syntax.Binary) -> Closure:
    left, right = value(env, node.left), value(env, node.right)
    if node.operator == ",":
        return lambda f: (left(f), right(f))[1]
    if node.operator == ".*":
        return lambda f: functions.BoundMethod(left(f), right(f))
    if node.operator in ("&&", "||"):
        return _logical(env.m, node, left, right)
    apply = _operator(env.m, node.operator, names.place_of(node))
    return lambda f: apply(left(f), right(f))


def _logical(m: Machine, node: syntax.Binary, left: Closure, right: Closure) -> Closure:
    decisive, place = node.operator == "||", names.place_of(node)

    def run(f: Frame) -> Any:
        a = left(f)
        holds = a if type(a) is bool else objects.truth(m, a)
        if holds is decisive:
            return _traced(m, decisive, a) if m.traced else decisive
        if type(holds) is bool:
            b = right(f)
            return b if type(b) is bool and not m.traced else _traced(m, objects.truth(m, b), a, b)
        m.place = place or m.place
        sides = (lambda f: decisive), (lambda f: objects.truth(m, right(f)))
        return _either(m, holds, sides[not decisive], sides[decisive], f)

    return run


def _either(m: Machine, cause: Unknown, if_true: Closure, if_false: Closure, f: Frame) -> Any:
    results: list[Any] = []
    branches.fork(m, cause, lambda f: results.append(if_true(f)), lambda f: results.append(if_false(f)), f)
    return branches.merged(m, results[0], results[-1], cause)


def _choice(env: Env, node: syntax.Choice) -> Closure:
    m, place, condition = env.m, names.place_of(node), value(env, node.condition)
    if_true, if_false, inner = item(env, node.if_true), item(env, node.if_false), env.inner()
    common = once(lambda f: typing.static_type(inner, node, f))

    def run(f: Frame) -> Any:
        test = condition(f)
        holds = test if type(test) is bool else objects.truth(m, test)
        m.place = place or m.place
        chosen = (
            _either(m, holds, if_true, if_false, f) if type(holds) is Unknown else (if_true if holds else if_false)(f)
        )
        kind = common(f)
        if isinstance(kind, IntType | FloatType) and getattr(chosen, "type", None) is not kind:
            chosen = objects.stored(m, kind, chosen)
        return _traced(m, objects.value_of(chosen), test) if m.traced and not isinstance(chosen, Cell) else chosen

    return run


def _assign(env: Env, node: syntax.Assign) -> Closure:
    m, place, sign = env.m, names.place_of(node), node.operator
    target, given = item(env, node.target), (value if sign else item)(env, node.value)
    name, gives_old = last_name(node.target) or syntax.first_name(node.target) or "=", node.gives_old_value
    apply, plain = _operator(m, sign, place) if sign else None, _NO_CLASS if m.traced else numeric.COMMON
    is_through_pointer = not isinstance(node.target, syntax.Name | syntax.Member)

    def run(f: Frame) -> Any:
        new, cell = given(f), target(f)
        if not isinstance(cell, Cell):
            m.place = place or m.place
            if calls.native_method(m, cell, "=", True):
                return calls.call_method(m, cell, "=", (new,))
            if is_through_pointer or type(cell) is not Unknown:
                m.note_gap("memory", name, cell if type(cell) is Unknown else None)
            return new
        if apply:
            old = cell.value
            if type(old) is Record and old.type.scope.own(f"operator{sign}="):
                before = objects.copied(m, old) if gives_old else cell
                calls.call_method(m, cell, f"operator{sign}=", (new,))
                return before
            if type(old) is Record and old.type.scope.own(f"operator{sign * 2}"):
                return calls.call_method(m, cell, f"operator{sign * 2}", (new,) * gives_old)
            new = apply(old, new)
        if type(new) in plain and type(cell) is Cell and type(new) is type(cell.value):
            m.trail.append((cell, cell.value))
            cell.value = new
        else:
            m.place = place or m.place
            objects.assign(m, cell, new, name)
        return old if gives_old else cell

    return run


def _listing(env: Env, node: syntax.Listing) -> Closure:
    parts, keys = items(env, node.entries), keys_of(node.entries)
    m = env.m
    return lambda f: Braces(tuple([objects.initial(m, None, part) for part in parts(f)]), keys)


def _cast(env: Env, node: syntax.Cast) -> Closure:
    m, place, operand, inner = env.m, names.place_of(node), item(env, node.value), env.inner()
    meaning = once(lambda f: names.meaning(inner, node.type, f))
    wanted = once(lambda f: names.type_from(inner, node.type, f))

    def run(f: Frame) -> Any:
        given, kind = operand(f), wanted(f)
        m.place = place or m.place
        if type(meaning(f)) in (Overloads, names.Modelled):  # `(f)(x)`.
            return calls.call_value(m, meaning(f), (given,))
        if node.to_reference and isinstance(given, Cell):
            is_pun = isinstance(kind, IntType | FloatType) and given.type is not kind
            return memory.deref(m, _pointer_to(m, given)._replace(target=kind)) if is_pun else given
        return objects.initial(m, kind, given, "cast")

    return run


def _lambda(env: Env, node: syntax.Function) -> Closure:
    m, inner, instances = env.m, env.inner(), dict[Any, functions.Instance]()
    by_default = {name for name in node.mentioned if "=" in node.copies and "&" + name not in node.copies}
    copied = [key for name, key in env.locals.items() if name in node.copies or name in by_default]
    started = []
    for start in node.starts:
        key = syntax.Declare(start.place, start.name, None, start.arguments.entries[0].value)
        key.is_reference = "&" + start.name in node.copies
        started.append((key, statements.variable(env, key)))
        inner.locals[start.name] = key

    def run(f: Frame) -> Any:
        captured = {key: cell for key, cell in f.items() if key not in (names.RESULT, names.CLEANUP)}
        captured |= {key: Cell(f[key].type, objects.copied(m, f[key].value), m.clock) for key in copied if key in f}
        captured |= {key: make(f) for key, make in started}
        return functions.Lambda(node, inner, captured, instances)

    return run


def _fold(env: Env, node: syntax.Fold) -> Closure:
    m, inner = env.m, env.inner()
    start = value(env, node.start) if node.start else None
    mentioned = [part.name for part in syntax.walk(node.pattern) if type(part) is syntax.Name]
    of_types = {name: pack for name in mentioned if type(pack := env.scope.find(name)) is names.Pack}
    keys = [env.locals[name] for name in mentioned if name in env.locals and env.locals[name].is_pack]

    def run(f: Frame) -> Any:
        of_values = {key: f[key].value for key in keys}
        values = [start(f)] if start else []
        for i in range(min(map(len, [*of_types.values(), *of_values.values()]))):
            one = inner.inner()
            one.scope = one.scope.within({name: pack[i] for name, pack in of_types.items()})
            cells = {key: pack[i] if isinstance(pack[i], Cell) else m.cell(pack[i]) for key, pack in of_values.items()}
            values.append(value(one, node.pattern)(f | cells))
        if node.operator in ("&&", "||"):
            return (all if node.operator == "&&" else any)(values)
        return reduce(lambda a, b: b if node.operator == "," else operate(m, node.operator, a, b), values or [None])

    return run


def _throw(env: Env, node: syntax.Exit) -> Closure:
    return statements.statement(env, node)


_PREPARERS: dict[type, Callable[[Any, Any], Closure]] = {
    syntax.Constant: _constant,
    syntax.Name: _name,
    syntax.Scoped: _name,
    syntax.Instantiate: _name,
    syntax.PointerTo: _name,
    syntax.Member: _member,
    syntax.Index: _index,
    syntax.Unary: _unary,
    syntax.Binary: _binary,
    syntax.Choice: _choice,
    syntax.Assign: _assign,
    syntax.Invoke: lambda env, node: calls.call(env, node),
    syntax.Listing: _listing,
    syntax.Cast: _cast,
    syntax.Function: _lambda,
    syntax.Fold: _fold,
    syntax.Exit: _throw,
}
