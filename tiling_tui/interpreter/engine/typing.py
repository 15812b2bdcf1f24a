"""The type of an expression that is not evaluated: for `sizeof`, `decltype`, and the arm of a `?:` not taken."""

from __future__ import annotations

from typing import Any

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import AUTO, BOOL, U64, ArrayType, CType, IntType, PointerType, type_of
from tiling_tui.interpreter.engine import expressions, names, numeric, variables
from tiling_tui.interpreter.engine.scopes import DataMember, Overloads, RecordType
from tiling_tui.interpreter.syntax import Node
from tiling_tui.interpreter.values import Cell


def evaluated_type(env: names.Env, node: Node, f: names.Locals) -> Any:
    """As a last resort it is evaluated after all."""
    return static_type(env, node, f) or type_of(expressions.value(env, node)(f))


def static_type(env: names.Env, node: Node, f: names.Locals) -> Any:
    """None when it cannot be told."""
    match node:
        case syntax.Constant():
            return type_of(node.value)
        case syntax.Name() | syntax.Scoped() | syntax.Instantiate() | syntax.PointerTo():
            return _of_name(env, node, f)
        case syntax.Cast():
            return names.type_from(env, node.type, f)
        case syntax.Assign():
            return static_type(env, node.target, f)
        case syntax.Member():
            owner = static_type(env, node.owner, f)
            return _of_field(owner.target if isinstance(owner, PointerType) else owner, node.name)
        case syntax.Index(owner=inner) | syntax.Unary(operator="*", operand=inner):
            owner = static_type(env, inner, f)
            return owner.element if isinstance(owner, ArrayType) else getattr(owner, "target", None)
        case syntax.Unary(operator="!") | syntax.Binary(operator="&&" | "||"):
            return BOOL
        case syntax.Unary(operator="sizeof"):
            return U64
        case syntax.Unary(operator="-" | "+" | "~"):
            return numeric.promoted(static_type(env, node.operand, f))
        case syntax.Binary():
            return numeric.result_type(node.operator, static_type(env, node.left, f), static_type(env, node.right, f))
        case syntax.Choice():
            arms = static_type(env, node.if_true, f), static_type(env, node.if_false, f)
            return arms[0] if arms[0] is arms[1] else numeric.common_type(*arms)
        case syntax.Invoke() if isinstance(node.callee, syntax.Name | syntax.Scoped | syntax.Instantiate):
            return _of_call(env, node, f)
    return None


def _of_name(env: names.Env, node: Node, f: names.Locals) -> Any:
    if syntax.last_name(node) == "this":
        return env.scope.record and env.scope.record.pointer
    declared = env.locals.get(node.name) if isinstance(node, syntax.Name) else None
    if declared and declared.is_reference and isinstance(kind := names.type_from(env, declared.type, f), RecordType):
        return kind
    found = names.meaning(env, node, f)
    if type(found) is DataMember:
        return _of_field(found.owner, found.name)
    if names.is_variable(found):
        found = variables.global_cell(env.m, found)
    if isinstance(found, Cell):
        return found.type
    return found if isinstance(found, CType) else type_of(found)


def _of_field(owner: Any, name: str) -> Any:
    field = owner.layout.named.get(name) if isinstance(owner, RecordType) else None
    return field and field.type


def _of_call(env: names.Env, node: syntax.Invoke, f: names.Locals) -> Any:
    if isinstance(node.callee, syntax.Instantiate) and isinstance(node.callee.template, syntax.Member):
        return None
    callee = names.meaning(env, node.callee, f)
    if type(callee) is names.ModelledName and callee.native.name.endswith(("min", "max")) and node.arguments:
        return callee.targs[0] if callee.targs else static_type(env, node.arguments[0].value, f)
    if type(callee) is names.ModelledName:
        return callee.native.returns
    if type(callee) is not Overloads:
        return callee if isinstance(callee, CType) else None
    defined, deduced = callee.functions[-1], dict[str, Any]()
    for parameter, entry in zip(defined.node.parameters, node.arguments, strict=False):
        actual = static_type(env, entry.value, f)
        names.deduce(env, parameter.type, actual, {item.name for item in defined.template}, deduced)
    scope = names.bind(env.m, defined.scope, defined.template, callee.targs, deduced)
    kind = names.type_from(names.Env(env.m, scope), defined.node.returns and defined.node.returns.type, {})
    is_sure = len({item.node.returns and syntax.last_name(item.node.returns.type) for item in callee.functions}) == 1
    return kind if is_sure and kind is not AUTO and isinstance(kind, IntType | RecordType) else None
