"""Namespaces and classes, and what is declared in them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import CType
from tiling_tui.interpreter.syntax import Declare, Function, Node, last_name

if TYPE_CHECKING:
    from tiling_tui.interpreter.engine.records import RecordLayout
    from tiling_tui.interpreter.machine import Machine

MAX_USED_NAMESPACES = 64


class Scope:
    """Names outside functions' frames. An entry is a Scope, a Declared, Overloads, a type or a constant."""

    def __init__(self, parent: Scope | None, name: str = "", record: RecordType | None = None) -> None:
        self.parent, self.name = parent, name
        self.record: RecordType | None = record or (parent.record if parent else None)
        """The class whose members are in sight."""
        self.is_class = record is not None
        self.names: dict[str, Any] = {}
        self.used: list[Scope] = []
        """Base classes, or the namespaces of `using namespace`."""

    def own(self, name: str) -> Any:
        """Without the scopes around it."""
        if name in self.names or not self.used:
            return self.names.get(name)
        return next((scope.names[name] for scope in self._with_used() if name in scope.names), None)

    def _with_used(self) -> list[Scope]:
        found, seen = [self], {self}
        for scope in found:
            found += [used for used in scope.used if used not in seen]
            seen.update(scope.used)
        return found

    def find(self, name: str) -> Any:
        scope: Scope | None = self
        while scope:
            if (entry := scope.own(name)) is not None:
                return entry
            scope = scope.parent
        return None

    def everywhere(self, name: str) -> Iterator[Any]:
        """In this namespace and those within it."""
        if name in self.names:
            yield self.names[name]
        for entry in self.names.values():
            if type(entry) is Scope and entry.parent is self:
                yield from entry.everywhere(name)

    def anywhere(self, name: str) -> Any:
        return next(self.everywhere(name), None)

    def within(self, names: dict[str, Any]) -> Scope:
        scope = Scope(self)
        scope.names = names
        return scope


class Declared:
    """A variable, an enum, a class, an alias, or a template of one. It is worked out when it is first used."""

    def __init__(self, node: Node, scope: Scope) -> None:
        self.node, self.scope = node, scope
        self.specialised: list[Declared] = []
        self.instances: dict[tuple[Any, ...], Any] = {}
        """By template arguments."""


class Enumerator(NamedTuple):
    enum: Declared
    name: str


class DataMember(NamedTuple):
    owner: RecordType
    name: str


class Defined:
    """One function, in the scope of its definition."""

    def __init__(self, node: Function, scope: Scope) -> None:
        self.node, self.scope = node, scope
        self.template = node.template.parameters if node.template else ()
        self.instances: dict[tuple[Any, ...], Any] = {}


class Overloads(NamedTuple):
    """The functions of one name. As a value, it is a pointer to a function."""

    name: str
    functions: list[Defined]
    targs: tuple[Any, ...] = ()

    def __hash__(self) -> int:
        return id(self.functions)


class RecordType(CType):
    def __init__(self, m: Machine, declared: Declared, node: syntax.Class, scope: Scope, arguments: Any) -> None:
        self.name, self._pointer = node.name, None
        self.machine, self.declared, self.node = m, declared, node
        self.arguments: tuple[Any, ...] = arguments
        self.scope = Scope(scope, node.name, self)
        self.bases: list[CType] = []
        self._lineage: tuple[CType, ...] = (self,)
        self.members: list[Declare] = []
        self.constructors = Overloads(node.name, [])
        self.chosen: dict[tuple[Any, ...], Any] = {}
        """The constructor for each list of argument types."""

    @cached_property
    def layout(self) -> RecordLayout:
        from tiling_tui.interpreter.engine.records import lay_out  # Laying out evaluates types, which are found here.

        return lay_out(self.machine, self)

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return self.layout.size

    @cached_property
    def alignment(self) -> int:  # type: ignore[override]
        return self.layout.alignment

    @cached_property
    def has_copy_constructor(self) -> bool:
        lists = (defined.node.parameters for defined in self.constructors.functions if defined.node.has_body)
        return any(len(p) == 1 and p[0].is_reference and last_name(p[0].type) == self.name for p in lists)

    def is_virtual(self, method: str) -> bool:
        entries = (kind.scope.names.get(method) for kind in self.lineage() if isinstance(kind, RecordType))
        nodes = (defined.node for entry in entries if type(entry) is Overloads for defined in entry.functions)
        return any(node.decorators & {"virtual", "override"} for node in nodes)

    def lineage(self) -> tuple[CType, ...]:
        """Itself and all its bases."""
        return self._lineage

    def inherit(self, base: CType) -> None:
        self.bases.append(base)
        inherited = base.lineage() if isinstance(base, RecordType) else (base,)
        self._lineage = tuple(dict.fromkeys(self._lineage + inherited))


def declare(m: Machine, scope: Scope, nodes: Iterable[Node]) -> None:
    for node in nodes:
        match node:
            case syntax.Namespace():
                inner = scope.names.get(node.name) if node.name else scope
                if type(inner) is not Scope:
                    inner = scope.names[node.name] = Scope(scope, node.name)
                declare(m, inner, node.body)
            case syntax.Use(is_one_name=False):
                used = _namespace(scope, node.namespace)
                if used and used not in scope.used and len(scope.used) < MAX_USED_NAMESPACES:
                    scope.used.append(used)
            case syntax.Use(namespace=syntax.Scoped(owner=Node() as owner, name=name)):
                if (used := _namespace(scope, owner)) and (entry := used.own(name)) is not None:
                    scope.names.setdefault(name, entry)
            case Function():
                _declare_function(m, scope, node)
            case Declare() if scope.is_class and scope.record and not (node.is_static or node.is_alias):
                scope.record.members.append(node)
                scope.names[node.name] = DataMember(scope.record, node.name)
            case Declare() | syntax.Class() | syntax.Enum():
                _declare_lazily(scope, node)


def _namespace(scope: Scope, node: Node) -> Scope | None:
    outer = _namespace(scope, node.owner) if isinstance(node, syntax.Scoped) and node.owner else None
    found = outer.own(last_name(node)) if outer else scope.find(last_name(node))
    return found if type(found) is Scope else None


def _declare_function(m: Machine, scope: Scope, node: Function) -> None:
    home = _namespace(scope, node.owner) if node.owner else scope
    defined = m.defined[node] = Defined(node, home or scope)
    if home is None:
        m.outside_classes.setdefault(last_name(node.owner), []).append(defined)
    else:
        add_function(home, defined)


def add_function(scope: Scope, defined: Defined) -> None:
    name = defined.node.name
    if scope.is_class and scope.record and name == scope.name:
        scope.record.constructors.functions.append(defined)
    elif type(scope.names.get(name)) is Overloads:
        scope.names[name].functions.append(defined)
    else:
        scope.names[name] = Overloads(name, [defined])


def _declare_lazily(scope: Scope, node: Declare | syntax.Class | syntax.Enum) -> None:
    declared, earlier = Declared(node, scope), scope.names.get(node.name)
    template = None if isinstance(node, syntax.Enum) else node.template
    if template and template.specialised_for:
        if (primary := scope.find(node.name)) is None:  # The template itself was only announced.
            primary = scope.names[node.name] = Declared(syntax.Class(node.place, node.name, (), (), template), scope)
        if type(primary) is Declared:
            primary.specialised.append(declared)
        return
    if isinstance(node, Declare) and earlier and (node.value is None or last_name(node.value) == node.name):
        return  # An `extern`, or `typedef struct A {} A`.
    if isinstance(node, syntax.Class) and type(earlier) is Declared and earlier.node.place == node.place:
        return  # One header, read for two files.
    scope.names[node.name] = declared
    if isinstance(node, syntax.Enum) and not node.is_scoped:
        scope.names |= {member.name: Enumerator(declared, member.name) for member in node.members}
