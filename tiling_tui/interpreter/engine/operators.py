"""Operators, assignments and casts as closures."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Any

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import AUTO, BOOL, I64, U64, FloatType, IntType, type_of
from tiling_tui.interpreter.engine import (
    branches,
    calls,
    expressions,
    functions,
    memory,
    names,
    numeric,
    objects,
    records,
    typing,
)
from tiling_tui.interpreter.engine.scopes import Overloads
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.syntax import Node, last_name
from tiling_tui.interpreter.values import Array, BadAccess, Cell, Pointer, Record, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.engine.expressions import Closure
    from tiling_tui.interpreter.engine.names import Env, Locals
    from tiling_tui.interpreter.machine import Machine

_NO_CLASS: dict[type, IntType] = {}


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
        owner, index = expressions.value(env, node.owner), expressions.value(env, node.index)

        def of_element(f: Locals) -> Any:
            whole, at = memory.as_pointer(owner(f)), index(f)
            if type(whole) is Pointer:
                return memory.moved(m, whole, at)
            sign = "operator[]" if type(whole) is Record else "[]"
            return whole if type(whole) is Unknown else _pointer_to(m, calls.call_method(m, whole, sign, (at,)))

        return of_element
    operand = expressions.item(env, node)
    return lambda f: _pointer_to(m, operand(f))


def _pointer_to(m: Machine, given: Any) -> Any:
    if type(given) is memory.View:
        return given.pointer
    if not isinstance(given, Cell):
        return given
    holder = given.value if type(given.value) in (Record, Array) else given
    return Pointer(holder, 0, given.type or type_of(given.value) or AUTO)


def unary(env: Env, node: syntax.Unary) -> Closure:
    m, place, sign = env.m, names.place_of(node), node.operator
    if sign == "&":
        return _address(env, node.operand)
    if sign in ("sizeof", "alignof", "sizeof...", "decltype"):
        inner = env.inner()
        return expressions.once(lambda f: _measure(inner, node, f))
    operand = expressions.value(env, node.operand)

    def run(f: Locals) -> Any:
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


def _measure(env: Env, node: syntax.Unary, f: Locals) -> Any:
    if node.operator == "sizeof...":
        return U64.of(len(expressions.spread(names.meaning(env, node.operand, f))))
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


def binary(env: Env, node: syntax.Binary) -> Closure:
    left, right = expressions.value(env, node.left), expressions.value(env, node.right)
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

    def run(f: Locals) -> Any:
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


def _either(m: Machine, cause: Unknown, if_true: Closure, if_false: Closure, f: Locals) -> Any:
    results: list[Any] = []
    branches.fork(m, cause, lambda f: results.append(if_true(f)), lambda f: results.append(if_false(f)), f)
    return branches.merged(m, results[0], results[-1], cause)


def choice(env: Env, node: syntax.Choice) -> Closure:
    m, place, condition = env.m, names.place_of(node), expressions.value(env, node.condition)
    if_true, if_false, inner = expressions.item(env, node.if_true), expressions.item(env, node.if_false), env.inner()
    common = expressions.once(lambda f: typing.static_type(inner, node, f))

    def run(f: Locals) -> Any:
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


def assignment(env: Env, node: syntax.Assign) -> Closure:
    m, place, sign = env.m, names.place_of(node), node.operator
    target, given = (
        expressions.item(env, node.target),
        (expressions.value if sign else expressions.item)(env, node.value),
    )
    name, gives_old = last_name(node.target) or syntax.first_name(node.target) or "=", node.gives_old_value
    apply, plain = _operator(m, sign, place) if sign else None, _NO_CLASS if m.traced else numeric.COMMON
    is_through_pointer = not isinstance(node.target, syntax.Name | syntax.Member)

    def run(f: Locals) -> Any:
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


def cast(env: Env, node: syntax.Cast) -> Closure:
    m, place, operand, inner = env.m, names.place_of(node), expressions.item(env, node.value), env.inner()
    meaning = expressions.once(lambda f: names.meaning(inner, node.type, f))
    wanted = expressions.once(lambda f: names.type_from(inner, node.type, f))

    def run(f: Locals) -> Any:
        given, kind = operand(f), wanted(f)
        m.place = place or m.place
        if type(meaning(f)) in (Overloads, names.ModelledName):  # `(f)(x)`.
            return calls.call_value(m, meaning(f), (given,))
        if node.to_reference and isinstance(given, Cell):
            is_pun = isinstance(kind, IntType | FloatType) and given.type is not kind
            return memory.deref(m, _pointer_to(m, given)._replace(target=kind)) if is_pun else given
        return objects.initial(m, kind, given, "cast")

    return run


def fold(env: Env, node: syntax.Fold) -> Closure:
    m, inner = env.m, env.inner()
    start = expressions.value(env, node.start) if node.start else None
    mentioned = [part.name for part in syntax.walk(node.pattern) if type(part) is syntax.Name]
    of_types = {name: pack for name in mentioned if type(pack := env.scope.find(name)) is names.Pack}
    keys = [env.locals[name] for name in mentioned if name in env.locals and env.locals[name].is_pack]

    def run(f: Locals) -> Any:
        of_values = {key: f[key].value for key in keys}
        if not of_types and not of_values:
            return m.unknown("syntax")
        values = [start(f)] if start else []
        if values and node.operator in ("&&", "||") and objects.truth(m, values[0]) is (node.operator == "||"):
            return node.operator == "||"
        for i in range(min(map(len, [*of_types.values(), *of_values.values()]))):
            one = inner.inner()
            one.scope = one.scope.within({name: pack[i] for name, pack in of_types.items()})
            cells = {key: pack[i] if isinstance(pack[i], Cell) else m.cell(pack[i]) for key, pack in of_values.items()}
            values.append(expressions.value(one, node.pattern)(f | cells))
            if node.operator in ("&&", "||") and objects.truth(m, values[-1]) is (node.operator == "||"):
                return node.operator == "||"
        if node.operator in ("&&", "||"):
            return next((part.as_type(BOOL) for part in values if type(part) is Unknown), node.operator == "&&")
        return reduce(lambda a, b: b if node.operator == "," else operate(m, node.operator, a, b), values or [None])

    return run
