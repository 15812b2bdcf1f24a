"""Choosing among overloads, and calling a function of the program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import (
    AUTO,
    BOOL,
    DOUBLE,
    STRING,
    VOID,
    ArrayType,
    CType,
    EnumType,
    FloatType,
    IntType,
    ModelType,
    PointerType,
    UnknownType,
    type_of,
)
from tiling_tui.interpreter.engine import branches, expressions, names, numeric, objects, records, statements
from tiling_tui.interpreter.engine.scopes import Defined, Overloads, RecordType
from tiling_tui.interpreter.values import Braces, Cell, LimitReached, Record

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

MAX_CALL_DEPTH = 100
_NO_FIT = 100


class Instance:
    """A function with its template arguments. Its body is prepared at the first call."""

    def __init__(self, env: names.Env, node: syntax.Function, prototype: syntax.Function) -> None:
        self.m, self.env, self.node = env.m, env, node
        self.parameters = [(p, names.type_from(env, p.type, {}), p.is_reference) for p in node.parameters]
        self.defaults = [
            own.value or other.value for own, other in zip(node.parameters, prototype.parameters, strict=True)
        ]
        self.has_pack = any(parameter.is_pack for parameter in node.parameters)
        written = node.returns and node.returns.type
        is_late = isinstance(written, syntax.Unary)  # A decltype of the parameters.
        self.returns = AUTO if is_late else names.type_from(env, written, {})
        self._weight = 1
        self._body: Callable[[names.Locals], Any] | None = None

    def _prepare(self) -> Callable[[names.Locals], Any]:
        env, node = self.env.inner(), self.node
        env.locals |= {parameter.name: parameter for parameter in node.parameters}
        env.returns, env.function = (self.returns, bool(node.returns and node.returns.is_reference)), node.name
        body, kind = statements.statement(env, node.body), env.scope.record
        if kind is None or node.name != kind.name:
            return body
        place = names.place_of(node)
        starts = {_started(env, start): expressions.items(env, start.arguments.entries) for start in node.starts}

        def construct(f: names.Locals) -> Any:
            self.m.place = place or self.m.place
            if kind.name in starts:
                records.construct_in(self.m, f[names.THIS], kind, starts[kind.name](f), False)
            else:
                given = {name: partial(items, f) for name, items in starts.items()}
                records.start_members(self.m, f[names.THIS], kind, given, False)
            return body(f)

        return construct

    def call(self, this: Record | None, items: Sequence[Any], captured: names.Locals | None = None) -> Any:
        m = self.m
        f = {names.THIS: this} if captured is None else captured.copy()
        if len(items) != len(self.parameters) or self.has_pack:
            items = self._completed(items, f)
        clock = m.clock
        for (node, kind, is_reference), item in zip(self.parameters, items, strict=False):
            if is_reference and isinstance(item, Cell) and binds(kind, item):
                f[node] = item
            elif type(item) is names.Pack:
                f[node] = Cell(None, item, clock)
            else:
                value = objects.stored(m, kind, item, node.name)
                f[node] = Cell(kind if kind is not AUTO else type_of(value), value, clock)
        m.steps_left -= self._weight
        if m.steps_left < m.next_check:
            m.spend(0)
        if len(m.stack) > MAX_CALL_DEPTH:
            raise LimitReached(m.place, "depth")
        body = self._body
        if body is None:
            before = m.prepared
            body = self._body = self._prepare()
            self._weight += (m.prepared - before) >> 4
        m.stack.append(m.place)
        waiting = len(m.pending)
        body(f)
        if len(m.pending) > waiting:
            branches.join(m, waiting, branches.RETURN, branches.RETURN, f)
        m.place = m.stack.pop()
        if names.RESULT in f:
            return f[names.RESULT]
        return None if self.returns is VOID or self.returns is AUTO else m.unknown("unset", self.node.name)

    def _completed(self, items: Sequence[Any], f: names.Locals) -> list[Any]:
        whole: list[Any] = []
        for i, ((node, _, _), default) in enumerate(zip(self.parameters, self.defaults, strict=True)):
            if node.is_pack:
                whole.append(names.Pack(items[i:]))
            elif i < len(items):
                whole.append(items[i])
            else:
                whole.append(expressions.item(self.env, default)(f) if default else self.m.unknown("unset", node.name))
        return whole


def _started(env: names.Env, start: syntax.StartMember) -> str:
    """A base may be named through an alias."""
    found = names.meaning(env.inner(), syntax.Name(start.place, start.name), {})
    return found.name if isinstance(found, RecordType) else start.name


def binds(kind: CType, cell: Cell) -> bool:
    """Whether a reference of the type refers to the Cell itself, and not to a converted copy."""
    if cell.type is kind:
        return True
    if isinstance(kind, RecordType):
        return not (kind.constructors.functions and isinstance(cell.value, (*numeric.NUMBERS, str)))
    return not isinstance(kind, IntType | FloatType | PointerType)


class Lambda(NamedTuple):
    node: syntax.Function
    env: names.Env
    captured: names.Locals
    instances: dict[Any, Instance]
    """By the arguments' types. Shared by all the values of one lambda expression."""

    def call(self, items: Sequence[Any]) -> Any:
        key = tuple(map(argument_key, items))
        if key not in self.instances:
            self.instances[key] = Instance(self.env, self.node, self.node)
        return self.instances[key].call(None, items, self.captured)


class BoundMethod(NamedTuple):
    """`receiver.*method`."""

    receiver: Any
    method: Any


def argument_type(item: Any) -> Any:
    if isinstance(item, Cell):
        return (
            item.type if type(item) is not Cell or isinstance(item.type, IntType | PointerType) else type_of(item.value)
        )
    return type_of(item)


def argument_key(item: Any) -> Any:
    kind = argument_type(item)
    return kind.element.pointer if type(kind) is ArrayType else kind or type(item)


def choose(m: Machine, overloads: Overloads, items: Sequence[Any], is_strict: bool = False) -> Instance | None:
    """The best that has a body. Unless `is_strict`, the only one that takes so many arguments is taken to fit."""
    kinds = [argument_type(item) for item in items]
    prototypes = {len(o.node.parameters): o.node for o in reversed(overloads.functions) if not o.node.has_body}
    m.spend(len(overloads.functions) >> 2)
    ranked = []
    for defined in overloads.functions:
        node = defined.node
        if not node.has_body:
            continue
        prototype = prototypes.get(len(node.parameters), node)
        pairs = zip(node.parameters, prototype.parameters, strict=True)
        fewest = sum(not (own.value or other.value or own.is_pack) for own, other in pairs)
        if (
            not fewest
            <= len(items)
            <= (len(items) if any(p.is_pack for p in node.parameters) else len(node.parameters))
        ):
            continue
        if instance := _instance(m, defined, prototype, overloads, kinds):
            pairs_of_types = zip(instance.parameters, kinds, items, strict=False)
            cost = sum(_cost(kind, actual, item) for (_, kind, _), actual, item in pairs_of_types)
            own_names = {parameter.name for parameter in defined.template}
            loose = sum(isinstance(p.type, syntax.Name) and p.type.name in own_names for p in node.parameters)
            is_special = bool(node.template and not node.template.parameters)
            ranked.append(((cost, instance.has_pack, loose, not is_special, len(defined.template)), instance))
    if not ranked:
        return None
    rank, best = min(ranked, key=lambda pair: pair[0])
    return best if rank[0] < _NO_FIT or not is_strict else None


def _instance(m: Machine, defined: Defined, prototype: syntax.Function, overloads: Overloads, kinds: Any) -> Any:
    node, scope, targs = defined.node, defined.scope, overloads.targs
    template = defined.template
    if node.template and node.template.specialised_for:
        fixed = names.template_arguments(names.Env(m, scope), node.template.specialised_for, {})
        if not names.are_alike(fixed, targs):
            return None
    elif len(targs) > len(template) and (template or not node.template) and not any(p.is_pack for p in template):
        return None
    key: tuple[Any, ...] = ()
    if template:
        if prototype.template and len(prototype.template.parameters) == len(template):
            pairs = zip(template, prototype.template.parameters, strict=True)
            template = tuple(other if other.value and other.name == own.name else own for own, other in pairs)
        deduced: dict[str, Any] = {}
        for i, (parameter, kind) in enumerate(zip(node.parameters, kinds, strict=False)):
            if parameter.is_pack:
                deduced[syntax.last_name(parameter.type)] = names.Pack(kinds[i:])
            names.deduce(names.Env(m, scope), parameter.type, kind, {p.name for p in template}, deduced)
        scope = names.bind(m, scope, template, targs, deduced)
        key = tuple(scope.names.values())
        if any(argument is names.ABSENT for argument in key):
            return None
    if key not in defined.instances:
        m.spend(20)
        instance = Instance(names.Env(m, scope), node, prototype)
        is_absent = instance.returns is names.ABSENT or any(kind is names.ABSENT for _, kind, _ in instance.parameters)
        defined.instances[key] = None if is_absent and template else instance
    return defined.instances[key]


def _cost(kind: CType, actual: Any, item: Any) -> int:
    """How far a conversion goes: exact, a promotion, a standard one, one of the program's, or none."""
    if kind is actual or kind is AUTO:
        return 0
    if actual is None or isinstance(kind, UnknownType) or isinstance(actual, UnknownType):
        return 3 + (type(item) is Braces and isinstance(kind, IntType | FloatType))
    if isinstance(kind, IntType | FloatType):
        if isinstance(actual, IntType | FloatType) and not isinstance(kind, EnumType):
            return 1 if kind is (DOUBLE if isinstance(actual, FloatType) else numeric.promoted(actual)) else 2
        return 4 if kind is BOOL and isinstance(actual, PointerType) else _NO_FIT
    if isinstance(kind, PointerType):
        target = actual.element if isinstance(actual, ArrayType) else getattr(actual, "target", None)
        is_near = VOID in (target, kind.target) or actual is STRING or _cost(kind.target, target, None) == 1
        return 0 if target is kind.target else 2 if is_near else _NO_FIT
    if isinstance(kind, ArrayType):
        return 0 if kind.name == actual.name else _NO_FIT
    if isinstance(kind, RecordType):
        if isinstance(actual, RecordType) and kind in actual.lineage():
            return 1
        return 5 if any(len(c.node.parameters) == 1 for c in kind.constructors.functions) else _NO_FIT
    if isinstance(kind, ModelType) and isinstance(actual, ModelType) and kind.name == actual.name:
        return 1 if names.are_alike(kind.arguments, actual.arguments) else _NO_FIT - 1
    return _NO_FIT
