"""Follows a Program. Nothing of it is ever compiled or run: its tree is walked, by closures that are prepared once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from tiling_tui.core.control import Control
from tiling_tui.core.source import Source
from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.affine import Affine, Turns
from tiling_tui.interpreter.ctype import I64, CType, UnknownType
from tiling_tui.interpreter.engine import (
    branches,
    calls,
    expressions,
    memory,
    names,
    objects,
    operators,
    scopes,
    statements,
    variables,
)
from tiling_tui.interpreter.loading import parse_phrase
from tiling_tui.interpreter.places import CodeFile, Place, TooComplex
from tiling_tui.interpreter.provenance import Loss, Origin
from tiling_tui.interpreter.values import Cell, Gap, Halt, LimitReached, Pointer, Reason, Undecided, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.loading import Program

MAX_STEPS = 200_000
"""For one run. A step is a call, a turn of a loop that is not skipped, or 16 nodes of the syntax tree."""
MAX_TURNS = 20_000
"""Of one loop, not counting those skipped. Past this it is cut: what it writes is unknown, and the run goes on."""
MAX_GAPS = 100
NOWHERE = Place(CodeFile(Source("", ""), is_prelude=True), 0, 0)

_STEPS_BETWEEN_CHECKS = 500


class Machine:
    """Keep one for all the cases of a Program, and `reset` it before each.

    `overrides` replace the initial values of the variables and constants of those names. A `traced` machine is slower,
    and gives every integer its origin.
    """

    strict = False
    """Whether an exception in a model is raised, as tests want, or makes that call one that was not followed."""

    def __init__(
        self,
        program: Program,
        traced: bool = False,
        control: Control | None = None,
        overrides: Mapping[str, Any] = {},
        on_figure: Callable[[str, int, int, Place], None] | None = None,
    ) -> None:
        self.program, self.model, self.traced, self.control = program, program.model, traced, control
        self.overrides = overrides
        self.on_figure = on_figure
        """Hears of each binary operator on integers: its sign, its operands and its place."""
        self.max_steps, self.max_turns = MAX_STEPS, MAX_TURNS
        self.clock = 0
        self.prepared = 0
        """How many nodes have been prepared, by which the cost of a body is reckoned."""
        self.turns: list[Turns] = []
        """The stretches that are being skipped, outermost first."""
        self.targs: tuple[Any, ...] = ()
        self.callee = ""
        self.arguments: Sequence[Any] = ()
        """With `targs` and `callee`: of the modelled call that began last."""
        self.constants: dict[Any, Cell] = {}
        self.unknown_types: dict[str, UnknownType] = {}
        self.defined: dict[syntax.Function, scopes.Defined] = {}
        self.outside_classes: dict[str, list[scopes.Defined]] = {}
        self.has_destructors = any(f.name.startswith("~") and len(f.mentioned) > 2 for f in program.functions())
        self.instrument: Callable[[names.Env, syntax.Node, expressions.Closure], expressions.Closure] | None = None
        """Wraps each expression and statement as it is prepared. Set it before the first run."""
        self.on_return: Callable[[Machine, str], None] | None = None
        """Hears of each `return` of a value, with the name that it ends in."""
        self.reset()
        self.prelude = scopes.Scope(None)
        self.root = scopes.Scope(None)
        scopes.declare(self, self.prelude, program.prelude.body)
        scopes.declare(self, self.root, program.own.body)

    def reset(self, state: Any = None) -> None:
        self.state = state
        """The model's own."""
        self.place = NOWHERE
        self.stack: list[Place] = []
        """The calls that led here, outermost first."""
        self.gaps: list[Gap] = []
        self.losses: list[Loss] = []
        """The first at each place."""
        self.branches: list[branches.Branch] = []
        """The sides of unknown conditions that the run is on."""
        self.executed: set[Place] = set()
        """The statements that a traced run came to."""
        self.guards: list[Origin] = []
        self.pending: list[branches.Pending] = []
        self.trail: list[tuple[Cell, Any]] = []
        self.variables: dict[Any, Cell] = {}
        self.steps_left = self.max_steps
        self.next_check = self.steps_left - _STEPS_BETWEEN_CHECKS

    # Running

    def find(self, name: str) -> Any:
        """The type, function or value that a phrase such as `ns::Data<float>` names, or None."""
        node = parse_phrase(name)
        with self._running():
            found: Any = names.meaning(names.Env(self, self.root), node, {}) if node else names.Missing(name)
            found = variables.global_cell(self, found) if names.is_variable(found) else found
            return None if type(found) is names.Missing else objects.value_of(found)

    def call(self, function: Any, arguments: Sequence[Any] = (), targs: Sequence[Any] = ()) -> Any:
        """Call a name, a syntax.Function or a function value. Pass a Cell for a reference. Raises Halt."""
        if isinstance(function, syntax.Function):
            function = scopes.Overloads(function.name, [self.defined[function]])
        elif isinstance(function, str):
            function = self.find(function) or scopes.Overloads(function, [])
        if targs:
            function = function._replace(targs=tuple(map(objects.from_python, targs)))
        with self._running():
            return objects.value_of(calls.call_value(self, function, arguments))

    def call_method(self, receiver: Any, name: str, arguments: Sequence[Any] = (), targs: Sequence[Any] = ()) -> Any:
        with self._running():
            return objects.value_of(calls.call_method(self, receiver, name, arguments, tuple(targs)))

    def new(self, kind: CType | str, *arguments: Any) -> Any:
        """`T(arguments)`, so with none, the fields that have no initialiser are zero."""
        with self._running():
            return objects.constructed(self, self._type(kind), arguments)

    def class_of(self, node: syntax.Class) -> CType:
        """The class that was declared there, whatever else has its name."""
        for entry in self.root.everywhere(node.name):
            if type(entry) is scopes.Declared and entry.node.place == node.place:
                with self._running():
                    return self._type(names.instance(self, entry, ()))
        return UnknownType(node.name)

    def instance_of(self, template: str, *targs: Any) -> Any:
        """The instance of one of the prelude's class templates."""
        return names.instance(self, names.supplied(self, template), targs)

    def uninitialised(self, kind: CType | str) -> Any:
        """As after `T x;`."""
        with self._running():
            return objects.default(self, self._type(kind), False)

    def from_plain(self, kind: CType | str, content: Any) -> Any:
        """An object of the type from dicts, lists and numbers, as `values.plain` gives them."""
        with self._running():
            return objects.from_plain(self, self._type(kind), content)

    def run_top_level(self) -> None:
        """Follow what stands outside functions as one function's statements: for a pasted fragment."""
        declarations = (syntax.Function, syntax.Class, syntax.Enum, syntax.Namespace, syntax.Use)
        body = tuple(node for node in self.program.own.body if not isinstance(node, declarations))
        with self._running():
            statements.statement(names.Env(self, self.root), syntax.Block(NOWHERE, body))({names.THIS: None})

    def each(self, count: int) -> Iterator[Any]:
        """An int64_t for runs that are independent. One that is Affine stands for all that then behave alike."""
        waiting = [(0, 1, count)]
        while waiting:
            start, step, left = waiting.pop()
            if left <= 0:
                continue
            turns = Turns(left, branches.mark(self).clock)
            self.turns.append(turns)
            try:
                yield Affine(start, ((turns, step),), I64) if left > 1 else I64.of(start)
            finally:
                turns.is_open = False
                self.turns.remove(turns)
            start, left = start + step * turns.count, left - turns.count
            period = turns.period if 1 < turns.period < left // (2 * turns.count) else 1
            waiting += [(start + i * step, step * period, -((i - left) // period)) for i in reversed(range(period))]

    # For models

    @property
    def uncertain(self) -> Unknown | None:
        """The unknown on which it depends whether the run gets here at all."""
        return self.branches[-1].cause if self.branches else None

    def unknown(self, reason: Reason, name: str = "", type: CType | None = None) -> Unknown:
        return Unknown(self.place, reason, name, type)

    def note_gap(self, reason: Reason, name: str = "", cause: Unknown | None = None) -> None:
        gap = Gap(self.place, reason, name, cause)
        if len(self.gaps) < MAX_GAPS and all(known[:3] != gap[:3] for known in self.gaps):
            self.gaps.append(gap)

    def cell(self, value: Any, kind: CType | None = None) -> Cell:
        return Cell(kind, value, self.clock)

    def store(self, cell: Cell, value: Any) -> None:
        """As it is, with no conversion."""
        if type(cell) is Cell:
            self.trail.append((cell, cell.value))
        cell.value = value

    def assign(self, cell: Cell, value: Any, name: str = "") -> None:
        """As `=` does: converted to the Cell's type."""
        objects.assign(self, cell, value, name or self.callee)

    def convert(self, value: Any, kind: CType, name: str = "") -> Any:
        """As an argument is. `name` goes into the Loss, if there is one."""
        return objects.stored(self, kind, value, name)

    def operate(self, sign: str, left: Any, right: Any) -> Any:
        """A binary operator by the rules of C++."""
        return operators.operate(self, sign, left, right)

    def deref(self, pointer: Pointer) -> Cell:
        return memory.deref(self, pointer)

    def load(self, pointer: Pointer) -> Any:
        return memory.deref(self, pointer).value

    def copy_bytes(self, target: Any, source: Any, count: Any) -> bool:
        """`memcpy`, where at least one side is the program's own memory. False if it was not followed."""
        target, source = memory.as_pointer(target), memory.as_pointer(source)
        return type(target) is type(source) is Pointer and memory.copy_bytes(self, target, source, count)

    def spoil(self, item: Any, unknown: Unknown) -> None:
        """Make unknown all that a Cell, a pointer or an object leads to."""
        objects.spoil(self, item, unknown)

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < self.next_check:
            self.next_check = max(self.steps_left - _STEPS_BETWEEN_CHECKS, 0)
            if self.steps_left < 0:
                raise LimitReached(self.place, "steps")
            if self.control and self.control.should_stop():
                raise LimitReached(self.place, "time")

    # For the engine

    def guarded(self, name: str, hook: Callable[..., Any], *arguments: Any) -> Any:
        """Call into a model. What it cannot decide counts as not followed."""
        try:
            return hook(self, *arguments)
        except (Undecided, *calls.MISFITS) as error:
            if self.strict and type(error) is not Undecided:
                raise
            return calls.unfollowed(self, name, arguments, (), getattr(error, "unknown", None))

    @contextmanager
    def as_of(self, clock: int) -> Iterator[None]:
        """What is made within counts as made at that time."""
        now, self.clock = self.clock, clock
        try:
            yield
        finally:
            self.clock = max(now, self.clock)

    @contextmanager
    def _running(self) -> Iterator[None]:
        sizes = len(self.stack), len(self.branches), len(self.pending), len(self.guards)
        try:
            try:
                yield
            except RecursionError:
                raise LimitReached(self.place, "depth") from None
            except (TooComplex, MemoryError):
                raise LimitReached(self.place, "size") from None
            except (Undecided, *calls.MISFITS) as error:
                if self.strict:
                    raise
                raise LimitReached(self.place, "form") from error
        except Halt as halt:
            halt.stack = halt.stack or tuple(self.stack)
            halt.was_uncertain |= bool(self.branches)
            del self.stack[sizes[0] :], self.branches[sizes[1] :], self.pending[sizes[2] :], self.guards[sizes[3] :]
            raise

    def _type(self, kind: CType | str) -> CType:
        found = self.find(kind) if isinstance(kind, str) else kind
        return found if isinstance(found, CType) else UnknownType(str(kind))
