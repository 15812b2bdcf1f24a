"""What a name or a type expression means, and the instances of templates."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import (
    AUTO,
    BUILT_IN,
    I32,
    I64,
    ArrayType,
    CType,
    EnumType,
    IntType,
    ModelType,
    PointerType,
    UnknownType,
    model_type,
)
from tiling_tui.interpreter.engine import expressions, objects, typing, variables
from tiling_tui.interpreter.engine.scopes import (
    DataMember,
    Declared,
    Defined,
    Enumerator,
    Overloads,
    RecordType,
    Scope,
    add_function,
    declare,
)
from tiling_tui.interpreter.model import Native, NativeClass
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.syntax import Declare, Instantiate, Name, Node, Scoped, last_name
from tiling_tui.interpreter.values import Cell, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

Locals = dict[Any, Any]
"""A call's Cells by their declarations, with THIS and RESULT."""

THIS, RESULT, CLEANUP = "this", "result", "cleanup"
ABSENT = UnknownType("(absent)")
"""A member type that its class surely lacks, which takes a template out of the running."""


class Env:
    """What is in sight where a piece of code is prepared."""

    def __init__(self, m: Machine, scope: Scope) -> None:
        self.m, self.scope = m, scope
        self.locals: dict[str, Declare] = {}
        self.returns: tuple[CType, bool] = (AUTO, False)
        """The function's type, and whether it is a reference."""
        self.function = ""

    def inner(self) -> Env:
        env = Env(self.m, self.scope)
        env.locals, env.returns, env.function = self.locals.copy(), self.returns, self.function
        return env


class Missing(NamedTuple):
    """A name that nothing defines."""

    name: str
    is_absent: bool = False


class ModelledName(NamedTuple):
    native: Native
    targs: tuple[Any, ...] = ()


class Pack(tuple[Any, ...]):
    """What a `...` stands for."""

    __slots__ = ()


def place_of(node: Node) -> Place | None:
    """None within a prelude, so that the program's own line stays the current one."""
    return None if node.place.file.is_prelude else node.place


def meaning(env: Env, node: Node, f: Locals) -> Any:
    """A type, a Scope, a function, a template, a DataMember, a variable's Cell or Declared, a value, or Missing."""
    m = env.m
    match node:
        case Name(name=name) if name in env.locals:
            return f.get(env.locals[name], Missing(name))
        case Name(name=name) if name != "this":
            return _realised(m, find(m, env.scope, name))
        case Scoped(owner=None):
            return _realised(m, find(m, m.root, node.name))
        case Scoped(owner=Node() as owner):
            return _realised(m, _member(m, meaning(env, owner, f), last_name(owner), node.name))
        case Instantiate():
            return _instantiated(env, node, f)
        case syntax.PointerTo():
            target = type_from(env, node.target, f)
            return target if target is AUTO or target is ABSENT else target.pointer
        case syntax.ArrayOf():
            length = expressions.value(env, node.length)(f) if node.length else -1
            element = type_from(env, node.element, f)
            return ArrayType(element, int(length)) if isinstance(length, objects.INTEGERS) else UnknownType("[]")
        case syntax.Unary(operator="decltype"):
            return typing.evaluated_type(env, node.operand, f) or AUTO
    return expressions.value(env, node)(f)


def find(m: Machine, scope: Scope, name: str) -> Any:
    if (entry := scope.find(name)) is not None:
        return entry
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name in m.overrides:
        return objects.from_python(m.overrides[name])
    if (defined := m.program.definition(name)) and last_name(defined) != name:
        return meaning(Env(m, scope), defined, {})
    found = supplied(m, name)
    return found if type(found) is not Missing or (entry := m.root.anywhere(name)) is None else entry


def supplied(m: Machine, name: str, owner: str = "") -> Any:
    """From the model or its prelude."""
    inner = m.prelude.anywhere(owner) if owner else None
    for entry in (
        m.model.names.get(f"{owner}::{name}"),
        inner.own(name) if type(inner) is Scope else None,
        m.prelude.anywhere(name),
        m.model.names.get(name),
        BUILT_IN.get(name),
    ):
        if entry is not None:
            return entry
    return Missing(f"{owner}::{name}" if owner else name)


def _member(m: Machine, owner: Any, owner_name: str, name: str) -> Any:
    if isinstance(owner, RecordType):
        if name == owner.name:
            return owner
        is_whole = all(isinstance(base, RecordType) for base in owner.lineage())
        return _or(owner.scope.own(name), Missing(name, is_whole))
    if isinstance(owner, EnumType):
        return owner.members.get(name, Missing(f"{owner_name}::{name}"))
    if isinstance(owner, ModelType):
        entry = m.model.names.get(f"{owner.name}::{name}")
        return ModelledName(entry, owner.arguments) if type(entry) is Native else _or(entry, Missing(name))
    if type(owner) is Scope and (entry := owner.own(name)) is not None:
        return entry
    return supplied(m, name, owner_name)


def _or(entry: Any, otherwise: Any) -> Any:
    return otherwise if entry is None else entry


def _realised(m: Machine, entry: Any) -> Any:
    kind = type(entry)
    if kind is Native:
        return ModelledName(entry)
    if kind is NativeClass:
        return model_type(entry.name)
    if kind is Enumerator:
        enum = _realised(m, entry.enum)
        return enum.members.get(entry.name, Missing(entry.name))
    if kind is not Declared or getattr(entry.node, "template", None) or is_variable(entry):
        return entry
    return instance(m, entry, ())


def is_variable(entry: Any) -> bool:
    return type(entry) is Declared and isinstance(entry.node, Declare) and not entry.node.is_alias


def type_from(env: Env, node: Node | None, f: Locals) -> CType:
    return _as_type(env, meaning(env, node, f), last_name(node)) if node else AUTO


def _as_type(env: Env, found: Any, name: str) -> CType:
    if type(found) is Declared and not is_variable(found):
        template = getattr(found.node, "template", None)
        has_defaults = template and all(parameter.value for parameter in template.parameters)
        found = instance(env.m, found, ()) if has_defaults else AUTO
    if isinstance(found, CType):
        return found
    if type(found) is Missing and found.is_absent:
        return ABSENT
    return env.m.unknown_types.get(name) or env.m.unknown_types.setdefault(name, UnknownType(name))


def aliased(env: Env, node: Node, f: Locals) -> Scope | CType:
    found = meaning(env, node, f)
    return found if type(found) is Scope else _as_type(env, found, last_name(node))


def template_arguments(env: Env, nodes: tuple[Node, ...], f: Locals) -> tuple[Any, ...]:
    arguments: list[Any] = []
    for node in nodes:
        found = meaning(env, node.value if isinstance(node, syntax.Entry) else node, f)
        if type(found) is Missing:
            is_value = found.name.rpartition(":")[2].isupper() and "TYPE" not in found.name
            found = Unknown(node.place, "name", found.name) if is_value else _as_type(env, found, last_name(node))
        elif is_variable(found) or type(found) is DataMember:
            found = expressions.value(env, node)(f)
        arguments += found if type(found) is Pack else [found.value if isinstance(found, Cell) else found]
    return tuple(arguments)


def _instantiated(env: Env, node: Instantiate, f: Locals) -> Any:
    template, arguments = meaning(env, node.template, f), template_arguments(env, node.arguments, f)
    if isinstance(template, RecordType):  # Its own name, used inside it.
        template = template.declared
    if type(template) is Overloads or type(template) is ModelledName:
        return template._replace(targs=arguments)
    if type(template) is ModelType:
        return model_type(template.name, *arguments)
    return instance(env.m, template, arguments) if type(template) is Declared else template


def bind(m: Machine, scope: Scope, parameters: tuple[Declare, ...], given: Any, deduced: dict[str, Any]) -> Scope:
    """A scope with each template parameter: as given, else as deduced, else by its default."""
    bound = scope.within({})
    env = Env(m, bound)
    for i, parameter in enumerate(parameters):
        if parameter.is_pack:
            argument = Pack(given[i:]) or deduced.get(parameter.name, Pack())
        elif i < len(given) or parameter.name in deduced:
            argument = given[i] if i < len(given) else deduced[parameter.name]
        elif parameter.value:
            argument = template_arguments(env, (parameter.value,), {})[0]
        else:
            argument = AUTO if parameter.is_alias else Unknown(parameter.place, "name", parameter.name)
        if parameter.type and not parameter.is_pack:
            kind = type_from(env, parameter.type, {})
            is_number = isinstance(kind, IntType) and isinstance(argument, objects.INTEGERS)
            argument = ABSENT if kind is ABSENT else m.convert(int_of(argument), kind) if is_number else argument
        bound.names[parameter.name] = False if argument is None else argument
    return bound


def int_of(value: Any) -> Any:
    return value if isinstance(value, int) else int(value)


def deduce(env: Env, pattern: Node | None, actual: Any, names: set[str], deduced: dict[str, Any]) -> None:
    match pattern:
        case Name(name=name) if name in names and actual is not None:
            deduced.setdefault(name, actual.element.pointer if isinstance(actual, ArrayType) else actual)
        case syntax.PointerTo() if isinstance(actual, PointerType | ArrayType):
            target = actual.target if isinstance(actual, PointerType) else actual.element
            deduce(env, pattern.target, target, names, deduced)
        case syntax.ArrayOf() if isinstance(actual, ArrayType):
            deduce(env, pattern.element, actual.element, names, deduced)
            deduce(env, pattern.length, I64.of(actual.length), names, deduced)
        case Instantiate():
            kinds = list(actual.lineage()) if isinstance(actual, RecordType) else [actual]
            kind = next((k for k in kinds if getattr(k, "name", "") == last_name(pattern)), actual)
            if last_name(pattern) in names and isinstance(kind, RecordType | ModelType):
                template = kind.declared if isinstance(kind, RecordType) else model_type(kind.name)
                deduced.setdefault(last_name(pattern), template)
            arguments = getattr(kind, "arguments", ())
            for i, (part, argument) in enumerate(zip(pattern.arguments, arguments, strict=False)):
                if isinstance(part, syntax.Entry):
                    deduced.setdefault(last_name(part.value), Pack(arguments[i:]))
                deduce(env, part, argument, names, deduced)


def is_open(argument: Any) -> bool:
    """Whether a template argument could be anything. A type from a missing header is at least none of ours."""
    is_macro = type(argument) is UnknownType and argument.name.isupper()
    return is_macro or argument is AUTO or type(argument) is Unknown


def are_alike(left: Any, right: Any) -> bool:
    """Whether two lists of template arguments are the same, as far as the shorter goes."""
    pairs = zip(left, right, strict=False)
    return all(a is b or (isinstance(a, int) and isinstance(b, int) and a == b) for a, b in pairs)


def instance(m: Machine, declared: Declared, arguments: tuple[Any, ...]) -> Any:
    if arguments in declared.instances:
        return declared.instances[arguments]
    m.spend(50)
    node, scope, whole = declared.node, declared.scope, arguments
    if template := getattr(node, "template", None):
        node, scope, whole = _chosen(m, declared, template, arguments)
    if declared.specialised and any(map(is_open, whole)):  # Which of its forms applies is not known.
        return UnknownType(getattr(node, "name", ""))
    if whole not in declared.instances:
        declared.instances[whole] = UnknownType(last_name(node))  # Until it is worked out, in case it names itself.
        try:
            _work_out(m, declared, node, scope, whole)
        except BaseException:
            del declared.instances[whole]  # A later run must not find it half made.
            raise
    return declared.instances.setdefault(arguments, declared.instances[whole])


def _work_out(m: Machine, declared: Declared, node: Node, scope: Scope, arguments: tuple[Any, ...]) -> None:
    if isinstance(node, syntax.Class):
        kind = declared.instances[arguments] = RecordType(m, declared, node, scope, arguments)
        _fill(m, kind)
    elif isinstance(node, syntax.Enum):
        _enum(m, declared, node)
    elif isinstance(node, Declare) and node.is_alias and node.value:
        declared.instances[arguments] = aliased(Env(m, scope), node.value, {})
    elif isinstance(node, Declare):
        declared.instances[arguments] = variables.lasting_variable(Env(m, scope), node, {})


def _chosen(m: Machine, declared: Declared, template: syntax.Template, arguments: Any) -> tuple[Node, Scope, Any]:
    """The specialisation that fits and has the fewest parameters, or else the template itself."""
    scope, whole = bind(m, declared.scope, template.parameters, arguments, {}), arguments
    if not template.specialised_for:
        whole = tuple(a for bound in scope.names.values() for a in (bound if type(bound) is Pack else (bound,)))
    fitting = []
    for special in declared.specialised:
        own: syntax.Template = special.node.template  # type: ignore[attr-defined]
        deduced: dict[str, Any] = {}
        names = {parameter.name for parameter in own.parameters}
        for i, (pattern, argument) in enumerate(zip(own.specialised_for, whole, strict=False)):
            if isinstance(pattern, syntax.Entry):
                deduced[last_name(pattern.value)] = Pack(whole[i:])
            deduce(Env(m, special.scope), pattern, argument, names, deduced)
        bound = bind(m, special.scope, own.parameters, (), deduced)
        wanted = template_arguments(Env(m, bound), own.specialised_for, {})
        # It may leave out arguments that have defaults, but none of a pack.
        is_variadic = any(parameter.is_pack for parameter in template.parameters)
        if are_alike(wanted, whole) and (len(wanted) == len(whole) or not is_variadic):
            fitting.append((len(own.parameters), special.node, bound))
    _, node, scope = min(fitting, key=lambda fit: fit[0], default=(0, declared.node, scope))
    return node, scope, whole


def _fill(m: Machine, kind: RecordType) -> None:
    scope = kind.scope
    for node in kind.node.bases:
        base = type_from(Env(m, scope), node, {})
        if not (isinstance(base, RecordType) and kind in base.lineage()):
            kind.inherit(base)
    scope.used = [base.scope for base in kind.bases if isinstance(base, RecordType)]
    scope.names[kind.name] = kind
    declare(m, scope, kind.node.body)
    outside = [method for defined in m.outside_classes.get(kind.name, ()) if (method := _method(m, kind, defined))]
    for defined in sorted(outside, key=lambda defined: len(defined.scope.names)):
        add_function(scope, defined)
    for member in kind.members:  # The members of a nameless struct or union count as its own.
        inner = None if member.name else type_from(Env(m, scope), member.type, {})
        if isinstance(inner, RecordType):
            names = (name for name, entry in inner.scope.names.items() if type(entry) is DataMember)
            scope.names |= {name: DataMember(kind, name) for name in names}
    if any(
        isinstance(node, syntax.Use) and last_name(node.namespace) in map(str, kind.bases) for node in kind.node.body
    ):
        for base in kind.bases:  # `using Base::Base`.
            kind.constructors.functions.extend(base.constructors.functions if isinstance(base, RecordType) else ())


def _method(m: Machine, kind: RecordType, defined: Defined) -> Defined | None:
    """A definition `A<T>::f` as a method of this class, if it is meant for it."""
    owner, bound = defined.node.owner, dict[str, Any]()
    named = defined.scope.find(kind.name)
    if type(named) is Declared and named is not kind.declared and not isinstance(owner, Scoped):
        return None
    own_names = {parameter.name for parameter in defined.template}
    for pattern, argument in zip(
        owner.arguments if isinstance(owner, Instantiate) else (), kind.arguments, strict=False
    ):
        name = pattern.name if isinstance(pattern, Name) else ""
        if name and (name in own_names or type(find(m, defined.scope, name)) is Missing):
            bound[name] = argument
        elif not are_alike(template_arguments(Env(m, defined.scope), (pattern,), {}), (argument,)):
            return None
    method = Defined(defined.node, kind.scope.within(bound))
    method.scope.used = [used for used in defined.scope.used if used not in kind.declared.scope.used]
    method.template = tuple(parameter for parameter in defined.template if parameter.name not in bound)
    return method


def _enum(m: Machine, declared: Declared, node: syntax.Enum) -> None:
    env = Env(m, declared.scope.within({}))
    base = type_from(env, node.base, {})
    number: Any = -1
    for member in node.members:
        number = expressions.value(env, member.value)({}) if member.value else number + 1
        number = number if isinstance(number, int) else Unknown(member.place, "name", member.name)
        env.scope.names[member.name] = objects.from_python(number)
    if not isinstance(base, IntType):
        base = I64 if any(isinstance(n, int) and abs(n) > I32.highest for n in env.scope.names.values()) else I32
    kind = declared.instances[()] = EnumType(node.name, base)
    for name, number in env.scope.names.items():
        kind.members[name] = kind.of(kind.wrapped(number)) if isinstance(number, int) else number
