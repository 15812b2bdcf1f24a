"""The state of a walk through a program.

Each class built on it adds one kind of syntax, in this order: Expressions, CannCalls, Calls, Definitions, Statements.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from tiling_tui.cann.hostcode.trace import Condition, Operand, Trace, Write
from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.follow.memory import Memory, Snapshot
from tiling_tui.interpreter.follow.values import (
    Argument,
    Cell,
    Closure,
    Scope,
    Tiler,
    Unknown,
    Value,
    is_scalar,
    unknown_at,
)
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.syntax import ExitKind, Node

_STEPS_BETWEEN_POLLS = 4096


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


class Machine:
    def __init__(self, language: syntax.Language, chip: Chip, settings: Mapping[str, Value], control: Control) -> None:
        self.language, self.chip = language, chip
        self.trace = Trace(language)
        self.memory = Memory(settings, self.trace.used_settings)
        self.globals = self.scope = Scope(None)
        self.frame = Frame(self.globals)
        self.conditions: tuple[Condition, ...] = ()
        self.nesting = 0
        self.tilers: list[Tiler] = []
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

    def operand(self, argument: Argument, place: Place) -> Operand:
        value = argument.value
        if not is_scalar(value) and not isinstance(value, Unknown):
            value = self.unknown(argument.place or place)
        keyword = None if argument.keyword is None else str(argument.keyword)
        if isinstance(value, Unknown):
            return Operand(None, value.origins, argument.place, keyword)
        return Operand(value, (), argument.place, keyword)

    def store(self, cell: Cell, argument: Argument, place: Place) -> None:
        self.memory.write(cell, argument.value)
        if cell.field_of:
            cell.field_of.writes.append(Write(cell.name, self.operand(argument, place), place, self.conditions))
