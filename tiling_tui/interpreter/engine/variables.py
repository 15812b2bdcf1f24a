"""Declarations as closures: local, static and global variables, aliases, and what a function defines for itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import AUTO, ArrayType, UnknownType, type_of
from tiling_tui.interpreter.engine import (
    expressions,
    functions,
    memory,
    names,
    objects,
    scopes,
    statements,
)
from tiling_tui.interpreter.syntax import Declare, Node
from tiling_tui.interpreter.values import Array, Braces, Cell, Record, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.engine.expressions import Closure
    from tiling_tui.interpreter.engine.names import Env, Locals
    from tiling_tui.interpreter.machine import Machine

_EARLIEST = -(1 << 60)


def global_cell(m: Machine, declared: scopes.Declared) -> Cell:
    """A variable outside functions. A constant is worked out once for all runs."""
    node = declared.node
    assert isinstance(node, syntax.Declare)
    if node.value is None and declared.scope.is_class:  # A static member, which may be given its value outside.
        node = getattr(declared.scope.find(f"{declared.scope.name}::{node.name}"), "node", node)
    kept = m.constants if node.is_const else m.variables
    if declared not in kept:
        kept[declared] = Cell(None, Unknown(node.place, "unset", node.name), -1)  # In case it names itself.
        try:
            cell = lasting_variable(names.Env(m, declared.scope), node, {})
        finally:
            del kept[declared]
        kept[declared] = cell
    return kept[declared]


def initialiser(env: Env, node: Declare) -> Callable[[Locals], Cell]:
    """Gives the Cell of a variable that has just been declared."""
    m, place, name, inner = env.m, names.place_of(node), node.name, env.inner()
    wanted = lambda f: names.type_from(inner, node.type, f)  # noqa: E731
    is_variable_length = isinstance(node.type, syntax.ArrayOf) and any(
        isinstance(part, syntax.Name) and part.name in env.locals for part in syntax.walk(node.type)
    )
    declared = wanted if is_variable_length else expressions.once(wanted)
    given: Any = None
    if name in m.overrides and node.value and not isinstance(node.value, syntax.Listing):
        given = lambda f: objects.from_python(m.overrides[name])  # noqa: E731
    elif node.constructs and isinstance(node.value, syntax.Listing):
        given = expressions.items(env, node.value.entries)
    elif isinstance(node.value, syntax.Listing):
        parts, keys = expressions.items(env, node.value.entries), expressions.keys_of(node.value.entries)
        given = lambda f: Braces(tuple(parts(f)), keys)  # noqa: E731
    elif node.value:
        given = expressions.item(env, node.value)

    def make(f: Locals) -> Cell:
        m.place = place or m.place
        kind = declared(f)
        if given is None:
            return Cell(kind, objects.default(m, kind, node.is_static, name), m.clock)
        item = given(f)
        m.place = place or m.place
        if node.constructs and len(item) == 1 and (kind is AUTO or (kind.size and not hasattr(kind, "scope"))):
            item = item[0]
        elif node.constructs:
            return Cell(kind, objects.constructed(m, kind, item), m.clock)
        if node.is_reference and isinstance(item, Cell) and functions.binds(kind, item):
            return item
        if kind is AUTO and type(item) is Braces and len(item.items) == 1:
            item = item.items[0]
        elif type(item) is Braces and not isinstance(kind, scopes.RecordType):
            item = item._replace(items=tuple([objects.initial(m, None, part) for part in item.items]))
        value = objects.stored(m, kind, item, name)
        is_open = kind is AUTO or type(kind) is UnknownType or type(kind) is ArrayType
        return Cell(type_of(value) if is_open else kind, value, m.clock)

    return make


def lasting_variable(env: Env, node: Declare, f: Locals) -> Cell:
    """A global or static one, which counts as older than any loop or branch that first uses it."""
    m, place = env.m, env.m.place
    with m.as_of(_EARLIEST):
        if node.value is None:
            kind = names.type_from(env, node.type, f)
            cell = Cell(kind, objects.default(m, kind, True, node.name), m.clock)
        else:
            cell = initialiser(env, node)(f)
    m.place = place
    return cell


def declaration(env: Env, node: Declare) -> Closure:
    m = env.m
    if node.is_alias:
        return _alias(env, node)
    if isinstance(node.value, syntax.Function) and node.name in node.value.mentioned:
        return _recursive_lambda(env, node, node.value)
    make, inner = initialiser(env, node), env.inner()
    env.locals[node.name] = node

    def run(f: Locals) -> None:
        f[node] = make(f)

    def run_static(f: Locals) -> None:
        if inner not in m.variables:
            m.variables[inner] = lasting_variable(inner, node, f)
        f[node] = m.variables[inner]

    def run_with_destructor(f: Locals) -> None:
        cell = f[node] = make(f)
        if type(cell) is Cell and type(cell.value) is Record and not node.is_reference:
            f.setdefault(names.CLEANUP, []).append(cell.value)

    return run_static if node.is_static else run_with_destructor if m.has_destructors else run


def _recursive_lambda(env: Env, node: Declare, function: Node) -> Closure:
    env.locals[node.name] = node
    m, make = env.m, expressions.item(env, function)

    def run(f: Locals) -> None:
        cell = f[node] = m.cell(None)
        cell.value = make(f)

    return run


def _alias(env: Env, node: Declare) -> Closure:
    """It may depend on the frame, so it is worked out where it stands."""
    inner = env.inner()
    scope = env.scope = env.scope.within({node.name: AUTO})
    env.locals.pop(node.name, None)

    def work_out(f: Locals) -> None:
        scope.names[node.name] = names.aliased(inner, node.value, f) if node.value else AUTO

    return expressions.once(work_out)


def local_definition(env: Env, node: Node) -> Closure:
    if isinstance(node, syntax.Function) and not node.name:
        return statements.nothing
    constants = {name: key for name, key in env.locals.items() if key.is_const and key.value}
    env.scope = env.scope.within({name: scopes.Declared(key, env.scope) for name, key in constants.items()})
    for declared in env.scope.names.values():
        declared.scope = env.scope
    scopes.declare(env.m, env.scope, (node,))
    return statements.nothing


def _parts(m: Machine, value: Any, count: int) -> Sequence[Any]:
    if type(value) is Record:
        return list(value.fields.values())
    if type(value) is Array:
        return [memory.element(m, value, i) for i in range(count)]
    return (
        value.items if type(value) is Braces else [value if type(value) is Unknown else m.unknown("operation")] * count
    )


def binder(env: Env, node: Node) -> Callable[[Locals, Any], None]:
    """For the variable of a range `for`, and for `auto [a, b]`."""
    m, inner = env.m, env.inner()
    if isinstance(node, Declare):
        env.locals[node.name] = node
        declared = expressions.once(lambda f: names.type_from(inner, node.type, f))

        def bind(f: Locals, item: Any) -> None:
            if node.is_reference and isinstance(item, Cell) and functions.binds(declared(f), item):
                f[node] = item
            else:
                value = objects.stored(m, declared(f), item, node.name)
                f[node] = Cell(type_of(value), value, m.clock)

        return bind
    assert isinstance(node, syntax.Unpack)
    binders = [binder(env, Declare(node.place, name, is_reference=node.is_reference)) for name in node.names]

    def unpack(f: Locals, item: Any) -> None:
        parts = _parts(m, objects.value_of(item), len(binders))
        for i, bind in enumerate(binders):
            bind(f, parts[i] if i < len(parts) else m.unknown("operation"))

    return unpack


def unpacking(env: Env, node: syntax.Unpack) -> Closure:
    given = expressions.item(env, node.value) if node.value else statements.nothing
    bind = binder(env, node)
    return lambda f: bind(f, given(f))
