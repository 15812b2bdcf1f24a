"""Call sites. C++ types never change, so each site works out what it calls once, when it first runs."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import AUTO, CType, ModelType, UnknownType
from tiling_tui.interpreter.engine import expressions, functions, memory, names, objects, records, typing
from tiling_tui.interpreter.engine.scopes import DataMember, Declared, Overloads, RecordType
from tiling_tui.interpreter.model import OUT, Native, NativeClass
from tiling_tui.interpreter.syntax import Instantiate, Invoke, Member, Name, Scoped, last_name
from tiling_tui.interpreter.values import BadAccess, Braces, Cell, Pointer, Record, Undecided, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

Callee = Callable[[Any, Sequence[Any]], Any]
"""Takes the frame, or a method's receiver, and the arguments as items."""

MISFITS = (TypeError, AttributeError, ValueError, LookupError, ArithmeticError)
"""What a model raises when it is given arguments of a form that it does not describe."""
_ONLY_READS = re.compile(
    r"^(?!.*(_IF|CHECK|RET|^[lL]og[A-Z0-9]|^Log$)).*(LOG|[lL]og(?![a-z])|[pP]rint|PRINT|(?i:assert))"
)
"""Functions and macros that are taken to do nothing but write a message."""


def call(env: names.Env, node: Invoke) -> expressions.Closure:
    named = node.callee.template if isinstance(node.callee, Instantiate) else node.callee
    if isinstance(named, Member):
        return _method_call(env, node, named)
    m, place, arguments = env.m, names.place_of(node), expressions.items(env, node.arguments)
    env = env.inner()
    if node.launch:
        return _launch(env, node)
    if not isinstance(named, Name | Scoped | syntax.ArrayOf | syntax.PointerTo) or last_name(named) in env.locals:
        callee = expressions.item(env, node.callee)

        def call_computed(f: names.Locals) -> Any:
            function, items = callee(f), arguments(f)
            m.place = place or m.place
            return call_value(m, function, items)

        return call_computed
    target: Callee | None = None

    def run(f: names.Locals) -> Any:
        nonlocal target
        items = arguments(f)
        m.place = place or m.place
        if target:
            return target(f, items)
        found = _target(env, node, f, items)
        target = found if _are_typed(items) and not isinstance(named, syntax.ArrayOf) else None
        m.place = place or m.place
        return found(f, items)

    return run


def _are_typed(items: Sequence[Any]) -> bool:
    return not any(type(value := _peek(item)) is Unknown and value.type is None for item in items)


def _peek(item: Any) -> Any:
    """Without reading a model's memory."""
    return item.value if type(item) is Cell else item


def _target(env: names.Env, node: Invoke, f: names.Locals, items: Sequence[Any]) -> Callee:
    m, name = env.m, last_name(node.callee)
    found = names.meaning(env, node.callee, f)
    if type(found) is Overloads:
        other = names.supplied(m, name)
        instance = functions.choose(m, found, items, is_strict=type(other) is not names.Missing and other != found)
        if instance is None and type(other) is Overloads:
            instance = functions.choose(m, other._replace(targs=found.targs), items)
        record = env.scope.record
        if record and (instance is None or record.is_virtual(name)) and not isinstance(node.callee, Scoped):
            targs = found.targs
            if found.functions[0].scope.record:
                return lambda f, items: call_method(m, f.get(names.THIS), name, items, targs)
        if instance:
            return lambda f, items: instance.call(f.get(names.THIS), items)
        found = names.ModelledName(other, found.targs) if type(other) is Native else names.Missing(name)
    if type(found) is names.ModelledName:
        return native_target(m, found.native, name, found.targs, has_receiver=False)
    if type(found) is Declared and not names.is_variable(found):  # A class template, with its arguments left out.
        kinds = tuple(functions.argument_type(item) or AUTO for item in items)
        found = names.type_from(env, node.callee, f)
        found = names.instance(m, names.meaning(env, node.callee, f), kinds) if found is AUTO else found
    if isinstance(found, CType):
        kind, keys = found, expressions.keys_of(node.arguments)
        if node.is_braced:
            read = (lambda item: item) if isinstance(kind, RecordType) else objects.value_of
            return lambda _, items: objects.initial(m, kind, Braces(tuple(map(read, items)), keys))
        return lambda _, items: objects.constructed(m, kind, items)
    if type(found) is not names.Missing:
        callee = expressions.item(env, node.callee)
        return lambda f, items: call_value(m, callee(f), items)
    bases = env.scope.record.lineage() if env.scope.record else ()
    if not all(isinstance(base, RecordType) for base in bases) and isinstance(node.callee, Name | Instantiate):
        targs = _targs(env, node, f)
        return lambda f, items: call_method(m, f.get(names.THIS), name, items, targs)
    writable = _writable(env, node)
    return lambda _, items: unfollowed(m, name, items, writable)


def _targs(env: names.Env, node: Invoke, f: names.Locals) -> tuple[Any, ...]:
    return names.template_arguments(env, node.callee.arguments, f) if isinstance(node.callee, Instantiate) else ()


def _writable(env: names.Env, node: Invoke) -> list[bool]:
    """For each argument, whether it is anything but a constant."""

    def is_constant(argument: syntax.Node) -> bool:
        name = last_name(argument) if isinstance(argument, Scoped) else syntax.first_name(argument)
        entry = env.scope.find(name)
        declared = env.locals.get(name) or (entry.node if type(entry) is Declared else None)
        if type(entry) is DataMember and not declared:
            declared = getattr(entry.owner.layout.named.get(name), "node", None)
        return isinstance(argument, Scoped) or bool(getattr(declared, "is_const", False))

    return [not is_constant(entry.value) for entry in node.arguments]


def _launch(env: names.Env, node: Invoke) -> expressions.Closure:
    m, place = env.m, names.place_of(node)
    settings, arguments = expressions.items(env, node.launch), expressions.items(env, node.arguments)

    def run(f: names.Locals) -> Any:
        function = objects.value_of(names.meaning(env, node.callee, f))
        given, items = [objects.value_of(item) for item in settings(f)], arguments(f)
        m.place = place or m.place
        if type(function) is not Overloads or not m.model.on_launch:
            return unfollowed(m, last_name(node.callee), items)
        values = [objects.copied(m, objects.value_of(item)) for item in items]
        return m.guarded(function.name, m.model.on_launch, function, function.targs, given, values)

    return run


def _method_call(env: names.Env, node: Invoke, member: Member) -> expressions.Closure:
    m, place, name = env.m, names.place_of(node), member.name
    owner, arguments = expressions.item(env, member.owner), expressions.items(env, node.arguments)
    env = env.inner()
    targets: dict[Any, Callee] = {}

    def run(f: names.Locals) -> Any:
        receiver = owner(f)
        items = arguments(f)
        m.place = place or m.place
        value = receiver.value if isinstance(receiver, Cell) else receiver
        if type(value) is Pointer and (member.is_arrow or (Pointer, name) not in m.model.methods):
            receiver = memory.whole_object(value) or memory.deref(m, value)
            value = receiver.value if isinstance(receiver, Cell) else receiver
        key = value.type if type(value) is Record else type(value)
        target = targets.get(key)
        if target is None:
            targs, static = _targs(env, node, f), _static_class(env, member, value, f)
            target = _method_target(m, value, name, items, targs, _writable(env, node), static)
            if _are_typed(items):
                targets[key] = target
            m.place = place or m.place
        return target(receiver, items)

    return run


def _static_class(env: names.Env, member: Member, value: Any, f: names.Locals) -> RecordType | None:
    """The base class whose method is meant, where an object is seen as one and the method is not virtual."""
    if type(value) is not Record or not value.type.bases:
        return None
    kind = names.type_from(env, member.base, f) if member.base else typing.static_type(env, member.owner, f)
    kind = getattr(kind, "target", kind)
    if not isinstance(kind, RecordType) or kind not in value.type.lineage() or not kind.scope.own(member.name):
        return None
    return kind if member.base or not kind.is_virtual(member.name) else None


def call_method(m: Machine, receiver: Any, name: str, items: Sequence[Any], targs: tuple[Any, ...] = ()) -> Any:
    value = objects.value_of(receiver)
    if type(value) is Pointer:
        receiver = memory.deref(m, value)
    return _method_target(m, objects.value_of(receiver), name, items, targs, None)(receiver, items)


def _method_target(
    m: Machine, value: Any, name: str, items: Sequence[Any], targs: Any, writable: Any, static: RecordType | None = None
) -> Callee:
    if type(value) is Record:
        entry = value.type.scope.own(name)
        for kind in (static or value.type).lineage() if type(entry) is Overloads else ():
            own = kind.scope.names.get(name) if hasattr(kind, "scope") else None
            if type(own) is Overloads and (instance := functions.choose(m, own._replace(targs=targs), items)):
                return lambda receiver, items: instance.call(objects.value_of(receiver), items)
        if type(entry) is DataMember:
            return lambda receiver, items: call_value(m, expressions.field_of(m, receiver, name), items)
        if records.BASE in value.fields and native_method(m, value[records.BASE], name):
            return lambda receiver, items: call_method(
                m, objects.value_of(receiver).fields[records.BASE], name, items, targs
            )
    if native := native_method(m, value, name):
        return native_target(m, native, name, targs, has_receiver=True)
    if value is None:
        raise BadAccess(m.place)
    is_query = bool(re.match(r"(?i)get|is|has|size|c_str", name))

    def not_followed(receiver: Any, items: Sequence[Any]) -> Any:
        mask = [not is_query and type(_peek(receiver)) is not Unknown, *(writable or [True] * len(items))]
        return unfollowed(m, name, [receiver, *items], mask)

    return not_followed


def native_method(m: Machine, value: Any, name: str, is_exact: bool = False) -> Native | None:
    """`is_exact` leaves out the method that serves every name."""
    for wanted in (name,) if is_exact else (name, "*"):
        for owner in type(value).__mro__:
            if native := m.model.methods.get((owner, wanted)):
                return native
    return None


def native_target(m: Machine, native: Native, name: str, targs: tuple[Any, ...], has_receiver: bool) -> Callee:
    run, returns, in_place = native.run, native.returns, native.in_place
    typed = [(i, kind) for i, kind in enumerate(native.params) if kind is not None]

    def target(receiver: Any, items: Sequence[Any]) -> Any:
        values = [item.value if isinstance(item, Cell) else item for item in items] if items else []
        for i, kind in typed:
            if i < len(values):
                values[i] = _as_cell(m, items[i]) if kind is OUT else objects.stored(m, kind, values[i])
        m.targs, m.callee, m.arguments = targs, name, values
        m.steps_left -= 1
        try:
            if not has_receiver:
                result = run(m, *values)
            elif isinstance(receiver, Cell):
                result = run(m, receiver if in_place else receiver.value, *values)
            else:
                result = run(m, m.cell(receiver) if in_place else receiver, *values)
        except (Undecided, *MISFITS) as error:
            if m.strict and type(error) is not Undecided:
                raise
            given = [receiver, *items] if has_receiver else items
            mask = [False] * has_receiver + [kind is OUT for kind in native.params]
            return unfollowed(m, name, given, mask, getattr(error, "unknown", None)).as_type(returns)
        if returns is not None and not isinstance(result, Cell):
            result = objects.stored(m, returns, result)
        return objects.noted(m, result, name, values) if m.traced else result

    return target


def _as_cell(m: Machine, item: Any) -> Any:
    """A member of an unknown object can be written, to no effect."""
    return m.cell(item) if type(item) is Unknown else item


def make_native(m: Machine, kind: ModelType, items: Sequence[Any], is_listed: bool = False) -> Any:
    """With `is_listed` the one item is the braces, which a container takes whole and any other class as arguments."""
    entry = m.model.names.get(kind.name)
    if type(entry) is not NativeClass:
        return objects.default(m, UnknownType(kind.name), True)
    if is_listed and f"{kind.name}::{{}}" not in m.model.names:
        return objects.constructed(m, kind, items[0].items)
    return m.guarded(kind.name, entry.make, kind, *[objects.value_of(item) for item in items])


def call_value(m: Machine, item: Any, items: Sequence[Any]) -> Any:
    function = objects.value_of(item)
    if type(function) is functions.Lambda:
        return function.call(items)
    if type(function) is functions.BoundMethod and type(function.method) is Overloads:
        return call_method(m, function.receiver, function.method.name, items, function.method.targs)
    if type(function) is Overloads:
        instance = functions.choose(m, function, items)
        return instance.call(None, items) if instance else unfollowed(m, function.name, items)
    if type(function) is names.ModelledName:
        return native_target(m, function.native, function.native.name, function.targs, False)(None, items)
    if isinstance(function, CType):
        return objects.constructed(m, function, items)
    return call_method(m, item, "operator()" if type(function) is Record else "()", items)


def unfollowed(
    m: Machine, name: str, items: Sequence[Any], writable: Sequence[bool] | None = None, cause: Unknown | None = None
) -> Unknown:
    """Whatever the call could write to becomes unknown."""
    values = [_peek(item) for item in items]
    result = m.unknown("call", name) if cause is None else cause
    if _ONLY_READS.search(name) and cause is None:
        return result
    m.note_gap("call" if cause is None else cause.reason, name, cause)
    for i, item in enumerate(items):
        if writable is None or (i < len(writable) and writable[i]):
            objects.spoil(m, item, result)
    if m.model.on_unfollowed:
        try:
            m.model.on_unfollowed(m, name, values)
        except Undecided:
            return result
    return result
