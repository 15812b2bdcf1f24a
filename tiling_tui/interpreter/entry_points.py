"""Where to start in a file whose callers are not at hand, and with what."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.engine import expressions, names, scopes, variables
from tiling_tui.interpreter.loading import Program
from tiling_tui.interpreter.open_ends import OpenEnds
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.pruning import spread
from tiling_tui.interpreter.values import Cell, Record, Unknown

AnyDefinition = TypeVar("AnyDefinition")

_MOST_SUBCLASSES = 4


class CallGraph(Generic[AnyDefinition]):
    """By names alone. `describe` gives a function's name and those that it calls."""

    def __init__(
        self, functions: Sequence[AnyDefinition], describe: Callable[[AnyDefinition], tuple[str, frozenset[str]]]
    ):
        self._described = {function: describe(function) for function in functions}

    def calls_any(self, wanted: frozenset[str]) -> bool:
        return any(called & wanted for _, called in self._described.values())

    def leading_to(self, wanted: frozenset[str]) -> list[AnyDefinition]:
        callers: dict[str, list[AnyDefinition]] = {}
        for function, (_, called) in self._described.items():
            for name in called:
                callers.setdefault(name, []).append(function)
        found = spread(wanted, callers, lambda function: self._described[function][:1])
        return [function for function in self._described if function in found]

    def reached_from(self, starts: Sequence[AnyDefinition]) -> set[AnyDefinition]:
        named: dict[str, list[AnyDefinition]] = {}
        for function, (name, _) in self._described.items():
            named.setdefault(name, []).append(function)
        first = (name for start in starts for name in self._described[start][1])
        return {*starts} | spread(first, named, lambda function: self._described[function][1])

    def starts(self, wanted: frozenset[str], is_missed: Callable[[AnyDefinition], bool]) -> Iterator[AnyDefinition]:
        """Each function that leads to a wanted call and that no other such function calls.

        After those come the others that `is_missed` accepts by then: something that was not followed calls them.
        """
        leading = {function: self._described[function] for function in self.leading_to(wanted)}
        called = {callee for name, callees in leading.values() for callee in callees if callee != name} - wanted
        yield from sorted((f for f in leading if leading[f][0] not in called), key=lambda f: leading[f][0] in wanted)
        yield from filter(is_missed, reversed(leading))


class Routine(NamedTuple):
    node: syntax.Function
    owner: str = ""
    """The name of a method's class."""


def with_missing_classes(program: Program) -> Program:
    """The class of a definition `A::f` is made up when its header was not seen."""
    known = {node.name for node in program.declarations() if isinstance(node, syntax.Class | syntax.Namespace)}
    missing = {
        name: syntax.Class(function.place, name, (), ())
        for function in program.functions()
        if function.owner and (name := syntax.last_name(function.owner)) not in known
    }

    def declared_in(nodes: Iterable[syntax.Node]) -> Iterator[syntax.Node]:
        for node in nodes:
            if isinstance(node, syntax.Function) and (made := missing.pop(syntax.last_name(node.owner), None)):
                yield made
            is_namespace = isinstance(node, syntax.Namespace)
            yield syntax.Namespace(node.place, node.name, tuple(declared_in(node.body))) if is_namespace else node  # type: ignore[attr-defined]

    return program._replace(own=program.own._replace(body=tuple(declared_in(program.own.body)))) if missing else program


class CppEntries:
    """`stand_in` gives the argument for a parameter of a model's type, or None."""

    def __init__(self, ends: OpenEnds, stand_in: Callable[[syntax.Declare], Any], left_out: frozenset[str]) -> None:
        self._ends, self._m, self._stand_in = ends, ends.m, stand_in
        self._classes = ends.m.program.classes()
        owners = {node: kind.name for kind in self._classes for node in kind.body}
        class_names = {kind.name for kind in self._classes}
        self.routines = [
            Routine(node, owner if (owner := owners.get(node) or syntax.last_name(node.owner)) in class_names else "")
            for node in ends.m.program.functions()
            if node.decorators.isdisjoint(left_out)
        ]
        self.graph = CallGraph(self.routines, lambda routine: (routine.node.name, routine.node.called))
        self.assumed_defaults: list[tuple[str, Place]] = []
        """Parameters that took their defaults because nothing in the code calls their function."""

    def was_entered(self, routine: Routine) -> bool:
        return routine.node.body in self._ends.prepared

    def has_statements(self, wanted: frozenset[str]) -> bool:
        """Whether there is anything to follow outside functions, as in a pasted fragment."""
        declarations = (syntax.Function, syntax.Class, syntax.Enum, syntax.Namespace, syntax.Use, syntax.Declare)
        wanted |= {routine.node.name for routine in self.graph.leading_to(wanted)}
        return any(
            not isinstance(node, declarations)
            or (
                isinstance(node, syntax.Declare) and any(syntax.last_name(part) in wanted for part in syntax.walk(node))
            )
            for node in self._m.program.own.body
        )

    def classes_for(self, routine: Routine) -> list[str]:
        """A method is followed on an object of each class that nothing derives from, for the sake of its overrides."""
        family = [routine.owner]
        for name in family:
            family += [
                kind.name
                for kind in self._classes
                if kind.name not in family and name in map(syntax.last_name, kind.bases)
            ]
        bases = {syntax.last_name(base) for kind in self._classes for base in kind.bases}
        overriding = {r.owner for r in self.routines if r.node.name == routine.node.name and r != routine}
        leaves = [name for name in family if name not in bases and name not in overriding]
        return leaves[:_MOST_SUBCLASSES] or family[:1]

    def enter(self, chain: Sequence[Routine], class_name: str, forget: Callable[[Cell], bool]) -> None:
        """Calls these one after another, methods on one object. `forget` takes over for a model's object."""
        m, this = self._m, None
        if class_name:
            this = self._new_object(class_name)
        if self.was_entered(chain[-1]) and chain[-1].node.name == class_name:
            return
        self._forget_what_others_set(chain, this, forget)
        for routine in chain:
            m.place, arguments = routine.node.place, self._arguments(routine.node)
            if routine.owner and type(this) is Record:
                m.call_method(this, routine.node.name, arguments)
            elif routine.node in m.defined:
                m.call(routine.node, arguments)

    def _new_object(self, name: str) -> Any:
        """Nothing in the code makes it, so its first constructor stands in."""
        m = self._m
        kind = m.find(name)
        kind = names.instance(m, kind, ()) if type(kind) is scopes.Declared else kind
        if not isinstance(kind, scopes.RecordType):
            return None
        first = next((defined.node for defined in kind.constructors.functions if defined.node.has_body), None)
        return m.new(kind, *self._arguments(first)) if first else m.uninitialised(kind)

    def _arguments(self, function: syntax.Function) -> list[Any]:
        return [self._argument(parameter) for parameter in function.parameters if not parameter.is_pack]

    def _argument(self, parameter: syntax.Declare) -> Any:
        m, name = self._m, parameter.name
        if (made := self._stand_in(parameter)) is not None:
            return made
        unknown = Unknown(parameter.place, "name", name)
        if parameter.value is None or (value := self._ends.supplied(name, unknown)) is not unknown:
            return unknown if parameter.value is None else value
        self.assumed_defaults.append((name, parameter.place))
        return expressions.value(names.Env(m, m.root), parameter.value)({})

    def _forget_what_others_set(self, chain: Sequence[Routine], this: Any, forget: Callable[[Cell], bool]) -> None:
        """Functions that these do not call may have run before them, and changed globals and members."""
        m, reached = self._m, self.graph.reached_from(chain)
        mentioned = frozenset().union(*(routine.node.mentioned for routine in reached))
        others = [r.node for r in self.routines if r not in reached and r.node.name != r.owner]
        members = dict(this.fields) if type(this) is Record else {}
        for name in sorted(mentioned):
            entry: Any = m.root.anywhere(name) if name not in members else None
            if name not in members and not names.is_variable(entry):
                continue
            if entry and entry.node.is_const:
                if entry.node.value is None:  # An `extern`.
                    m.spoil(variables.global_cell(m, entry), Unknown(entry.node.place, "unset", name))
                continue
            users = [function for function in others if name in function.mentioned]
            m.spend(len(others) >> 5)
            if not users and name not in members:
                continue
            cell = members.get(name) or variables.global_cell(m, entry)
            is_zero = name in members and isinstance(cell.value, int) and cell.value == 0
            if not (users and forget(cell)) and (is_zero or any(_may_write(function, name) for function in users)):
                m.spoil(cell, Unknown(chain[-1].node.place, "unset", name))


def _may_write(function: syntax.Function, name: str) -> bool:
    nodes = list(syntax.walk(function.body))
    targets = [node.target for node in nodes if isinstance(node, syntax.Assign)]
    if any(isinstance(target, syntax.Member) and target.name == name for target in targets):
        return True
    targets += (node.operand for node in nodes if isinstance(node, syntax.Unary) and node.operator == "&")
    is_local = any(isinstance(node, syntax.Declare) and node.name == name for node in (*function.parameters, *nodes))
    return not is_local and any(syntax.first_name(target) == name for target in targets)
