"""The state of a walk through a program.

Each class built on it adds one kind of syntax, in this order: Expressions, Calls, Definitions, Statements.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple, Protocol

from tiling_tui.core.control import Control
from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.follow.memory import Memory, Snapshot
from tiling_tui.interpreter.follow.values import (
    Argument,
    Cell,
    Closure,
    Condition,
    Modelled,
    Origin,
    Record,
    Scope,
    Unknown,
    Value,
    pointed_to,
    unknown_at,
)
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.syntax import ExitKind, Node

_STEPS_BETWEEN_POLLS = 4096
BASE_OBJECT = "(base class)"
"""The member that holds a model's object within an object of a class derived from its class."""


class Leave(NamedTuple):
    """What a statement gives when it does not go on to the next."""

    kind: ExitKind
    value: Value = None
    is_failure: bool = False
    """It reports an error, so nothing that it did matters to a GetTiling."""


class Parked(NamedTuple):
    """A side of a branch that left early. It is joined where it lands."""

    leave: Leave
    state: Snapshot
    doubt: Unknown


@dataclass
class Frame:
    scope: Scope
    depth: int = 0
    mark: int = 0
    this: Value = None
    function: syntax.Function | None = None
    callers: tuple[Place, ...] = ()
    is_testing: bool = False
    """The condition of an `if` is being followed."""
    parked: list[Parked] = field(default_factory=list)


class Model(Protocol):
    """A library whose source is not there. Each answer is MISSING for what is none of its own."""

    failure_codes: frozenset[Value]

    def meaning_of(self, name: str, *, is_qualified: bool) -> Value: ...

    def construct(self, kind: str, arguments: Sequence[Argument], place: Place) -> Value: ...

    def stand_in(self, kind: str, made_at: Place | None) -> Modelled | None:
        """An object whose making is not seen: a base class, or a parameter."""

    def method(self, owner: Value, call: syntax.Invoke, name: str, arguments: Sequence[Argument]) -> Value: ...


class Machine:
    def __init__(
        self, language: syntax.Language, model: Model, settings: Mapping[str, Value], control: Control
    ) -> None:
        self.language, self.model = language, model
        self.memory = Memory(settings)
        self.assumed_defaults: list[Origin] = []
        self.unreadable: list[syntax.Unreadable] = []
        self.globals = self.scope = Scope(None)
        self.frame = Frame(self.globals)
        self.conditions: tuple[Condition, ...] = ()
        self.nesting = 0
        self.defined: list[Closure] = []
        self.entered: set[syntax.Function] = set()
        self.unfollowed: set[str] = set()
        self._control = control
        self._branches = count()
        self._methods: dict[type, Callable[[Any], Value]] = {}

    def run(self, node: Node) -> Value:
        """Each kind of node has a method `_run_<Kind>`. It gives an expression's value, or a statement's Leave."""
        self.memory.spend()
        if self.memory.steps % _STEPS_BETWEEN_POLLS == 0:
            self._control.raise_if_cancelled()
        if (method := self._methods.get(type(node))) is None:
            method = self._methods[type(node)] = getattr(self, f"_run_{type(node).__name__}")
        self.nesting += 1
        result = method(node)
        self.nesting -= 1
        return result

    def execute(self, node: Node | None) -> Leave | None:
        result = None if node is None else self.run(node)
        return result if isinstance(result, Leave) else None

    def run_in(self, scope: Scope, body: Sequence[Node]) -> Leave | None:
        outer, self.scope = self.scope, scope
        leave = next(filter(None, map(self.execute, body)), None)
        self.scope = outer
        return leave

    def value_in(self, scope: Scope, node: Node) -> Value:
        outer, self.scope = self.scope, scope
        value = self.run(node)
        self.scope = outer
        return value

    def new_condition(self, doubt: Unknown) -> Condition:
        return Condition(next(self._branches), True, doubt.origins)

    def unknown(self, place: Place) -> Value:
        """The value of an expression that cannot be followed, unless the user gave one for that very text."""
        made = unknown_at(place)
        return self.memory.supplied(made.origins[0].name, made)

    def as_modelled(self, value: Value) -> Modelled | None:
        value = pointed_to(value)
        if isinstance(value, Record):
            value = value.names[BASE_OBJECT].value if BASE_OBJECT in value.names else None
        return value if isinstance(value, Modelled) else value.contents.adopted if isinstance(value, Unknown) else None

    def store(self, cell: Cell, argument: Argument, place: Place) -> None:
        self.memory.write(cell, argument.value)
        if cell.on_write:
            cell.on_write(cell.name, argument, place)
