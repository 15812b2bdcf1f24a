"""Statements as closures. One that gives a Signal has left early; any other result means nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.engine import (
    branches,
    calls,
    expressions,
    functions,
    loops,
    memory,
    names,
    objects,
    operators,
    records,
    scopes,
    variables,
)
from tiling_tui.interpreter.engine.branches import BREAK, CONTINUE, GOTO_REACH, RETURN, Signal
from tiling_tui.interpreter.syntax import Declare, Node
from tiling_tui.interpreter.values import Aborted, Array, Braces, Cell, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.engine.expressions import Closure
    from tiling_tui.interpreter.engine.names import Env, Locals
    from tiling_tui.interpreter.machine import Machine


def statement(env: Env, node: Node) -> Closure:
    m, prepare = env.m, _preparers().get(type(node))
    m.prepared += 1
    run = prepare(env, node) if prepare else expressions.item(env, node)
    run = m.instrument(env, node, run) if m.instrument and prepare else run
    if not m.traced or (place := names.place_of(node)) is None:
        return run
    return lambda f: (m.executed.add(place), run(f))[1]  # type: ignore[func-returns-value]


def nothing(f: Locals) -> None:
    return None


def lazily(env: Env, node: Node | None) -> Closure:
    """Prepared only if it ever runs, and counted by its size each time."""
    if node is None:
        return nothing
    m, inner, prepared, weight = env.m, env.inner(), None, 0

    def run(f: Locals) -> Any:
        nonlocal prepared, weight
        if prepared is None:
            before, prepared = m.prepared, statement(inner, node)
            weight = (m.prepared - before) >> 4
        m.steps_left -= weight
        return prepared(f)

    return run


def _block(env: Env, node: syntax.Block) -> Closure:
    m, inner = env.m, env.inner() if node.has_scope else env
    steps = tuple([statement(inner, part) for part in node.body])
    labels = {part.name: i for i, part in enumerate(node.body) if isinstance(part, syntax.Label)}
    if labels or (m.has_destructors and any(isinstance(part, Declare) for part in node.body)):
        return _careful_block(m, steps, labels)
    if len(steps) == 1:
        return steps[0]

    def run(f: Locals) -> Any:
        for step in steps:
            if type(signal := step(f)) is Signal:
                return signal
        return None

    return run


def _careful_block(m: Machine, steps: Sequence[Closure], labels: dict[str, int]) -> Closure:
    """One with labels, or whose variables may have destructors."""
    names_at = {i: name for name, i in labels.items()}

    def run(f: Locals) -> Any:
        made = f.setdefault(names.CLEANUP, [])
        earlier, waiting, at, signal = len(made), len(m.pending), 0, None
        while at < len(steps):
            if at in names_at:
                arriving = Signal(GOTO_REACH, names_at[at])
                signal = branches.join(m, waiting, arriving, signal, f)
                signal = None if signal == arriving else signal
            if signal is None and type(signal := steps[at](f)) is not Signal:
                signal = None
            at += 1
            if signal and labels.get(signal.label, at) < at:
                m.spend(1)
                at = labels[signal.label]
        while len(made) > earlier:
            records.destroy(m, made.pop())
        return signal

    return run


def _if(env: Env, node: syntax.If) -> Closure:
    m, place, condition = env.m, names.place_of(node), expressions.value(env, node.condition)
    if_true, if_false = lazily(env, node.if_true), lazily(env, node.if_false)
    if node.is_constexpr and not any(type(part) is syntax.Invoke for part in syntax.walk(node.condition)):
        condition = expressions.once(condition)

    def run(f: Locals) -> Any:
        test = condition(f)
        if test is True:
            return if_true(f)
        if test is False:
            return if_false(f)
        m.place = place or m.place
        holds = objects.truth(m, test)
        if type(holds) is Unknown:
            return branches.fork(m, holds, if_true, if_false, f)
        if not m.traced:
            return if_true(f) if holds else if_false(f)
        m.guards.append(getattr(objects.noted(m, test, "if"), "origin", None) or objects.noted(m, holds, "if").origin)
        signal = if_true(f) if holds else if_false(f)
        m.guards.pop()
        return signal

    return run


def _loop(env: Env, node: syntax.Loop) -> Closure:
    m, test, body = env.m, expressions.value(env, node.condition), lazily(env, node.body)
    is_once = isinstance(node.condition, syntax.Constant) and not node.condition.value  # `do { } while (0)`.
    loop = loops.PreparedLoop(m, names.place_of(node), test, body, lazily(env, node.step) if node.step else None)
    if node.tests_first:
        return loop.run

    def run(f: Locals) -> Any:
        waiting, signal = len(m.pending), body(f)
        signal = signal if type(signal) is Signal else None
        if len(m.pending) > waiting:
            signal = branches.join(m, waiting, CONTINUE, signal, f)
        if signal is None or signal is CONTINUE:
            signal = None if is_once else loop.run(f)
        if len(m.pending) > waiting:
            signal = branches.join(m, waiting, BREAK, signal, f)
        return None if signal is BREAK else signal

    return run


def _for_each(env: Env, node: syntax.ForEach) -> Closure:
    m, place, given, inner = env.m, names.place_of(node), expressions.value(env, node.items), env.inner()
    bind = variables.binder(inner, node.target)
    body = lazily(inner, node.body)

    def test(f: Locals) -> Any:
        whole, position = f[node]
        length = whole.length.value if type(whole) is Array else whole if type(whole) is Unknown else len(whole)
        return operators.operate(m, "<", position.value, length)

    def turn(f: Locals) -> Any:
        whole, position = f[node]
        at = position.value
        m.store(position, at + 1)
        if type(whole) is Array:
            bind(f, memory.indexed(m, whole, at))
        else:
            bind(f, whole.as_type(None) if type(whole) is Unknown else at if type(at) is Unknown else whole[at])
        return body(f)

    loop = loops.PreparedLoop(m, place, test, turn, None)

    def run(f: Locals) -> Any:
        whole = given(f)
        m.place = place or m.place
        if type(whole) not in (Array, Unknown):
            whole = whole.items if type(whole) is Braces else calls.call_method(m, whole, "operator for", ())
        f[node] = whole, m.cell(0)
        return loop.run(f)

    return run


def _cases(env: Env, node: syntax.Cases) -> Closure:
    m, place, subject, inner = env.m, names.place_of(node), expressions.value(env, node.subject), env.inner()
    labels = [(expressions.value(env, label), at) for label, at in node.labels if label]
    otherwise = next((at for label, at in node.labels if label is None), len(node.body))
    steps = [statement(inner, part) for part in node.body]
    declarations = [(at, part) for at, part in enumerate(node.body) if isinstance(part, Declare)]

    def enter(at: int, f: Locals) -> Any:
        for position, skipped in declarations:
            if position < at:
                kind = names.type_from(inner, skipped.type, f)
                f[skipped] = Cell(kind, m.unknown("unset", skipped.name, kind), m.clock)
        return next((signal for step in steps[at:] if type(signal := step(f)) is Signal), BREAK)

    def select(value: Any, start: int, f: Locals) -> Any:
        for i, (label, at) in enumerate(labels[start:], start):
            m.place = place or m.place
            holds = objects.truth(m, operators.operate(m, "==", value, label(f)))
            if type(holds) is Unknown:
                return branches.fork(m, holds, lambda f: enter(at, f), lambda f: select(value, i + 1, f), f)  # noqa: B023
            if holds:
                return enter(at, f)
        return enter(otherwise, f)

    def run(f: Locals) -> Any:
        waiting = len(m.pending)
        signal = select(subject(f), 0, f)
        if len(m.pending) > waiting:
            signal = branches.join(m, waiting, BREAK, signal, f)
        return None if signal is BREAK else signal

    return run


def _exit(env: Env, node: syntax.Exit) -> Closure:
    m, place, (kind, is_reference), function = env.m, names.place_of(node), env.returns, env.function
    if node.kind == "throw":

        def throw(f: Locals) -> None:
            raise Aborted(place or m.place)

        return throw
    if node.kind != "return" or node.value is None:
        signals = {"break": BREAK, "continue": CONTINUE, "return": RETURN}
        signal = signals.get(node.kind) or Signal(GOTO_REACH, syntax.last_name(node.value))
        return lambda f: signal
    given, name = expressions.item(env, node.value), syntax.last_name(node.value)

    def run(f: Locals) -> Signal:
        item = given(f)
        m.place = place or m.place
        if m.on_return:
            m.on_return(m, name)
        is_kept = is_reference and isinstance(item, Cell) and functions.binds(kind, item)
        f[names.RESULT] = item if is_kept else objects.stored(m, kind, item, function)
        return RETURN

    return run


def not_understood(env: Env, node: Node) -> Closure:
    """Every variable that it mentions may have been written."""
    m, place = env.m, names.place_of(node)
    mentioned = sorted(getattr(node, "mentioned", ()))
    touched = [
        expressions.item(env, syntax.Name(node.place, name))
        for name in mentioned
        if (not env.locals[name].is_const if name in env.locals else _is_writable(env.scope.find(name)))
    ]

    def run(f: Locals) -> Any:
        items = [part(f) for part in touched]
        m.place = place or m.place
        unknown = m.unknown("syntax")
        calls.unfollowed(m, "", items, None, unknown)
        if "return" in mentioned and not m.instrument:  # Whether the run goes on from here is not known.
            m.branches.append(branches.Branch(unknown, False, branches.mark(m).clock))
        return unknown

    return run


def _is_writable(entry: Any) -> bool:
    return type(entry) is scopes.DataMember or (names.is_variable(entry) and not entry.node.is_const)


@cache
def _preparers() -> dict[type, Callable[[Any, Any], Closure]]:
    """A function, since these modules import each other as the grammar does."""
    return {
        syntax.Block: _block,
        Declare: variables.declaration,
        syntax.Unpack: variables.unpacking,
        syntax.If: _if,
        syntax.Loop: _loop,
        syntax.ForEach: _for_each,
        syntax.Cases: _cases,
        syntax.Exit: _exit,
        syntax.Label: lambda env, node: nothing,
        **dict.fromkeys(
            (syntax.Class, syntax.Enum, syntax.Use, syntax.Function, syntax.Namespace), variables.local_definition
        ),
    }
