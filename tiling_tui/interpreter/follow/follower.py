"""Chooses where to start in a program, and follows it from there."""

from collections.abc import Mapping, Sequence

from tiling_tui.cann.hostcode.host_api import GET_TILING_NAMES
from tiling_tui.cann.hostcode.steps import step_setter
from tiling_tui.cann.hostcode.trace import Step, Trace
from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.follow.statements import Statements
from tiling_tui.interpreter.follow.values import ClassScope, Closure, Functions, Record, Tiler, Value, is_scalar
from tiling_tui.interpreter.places import TooComplex
from tiling_tui.interpreter.pruning import spread
from tiling_tui.interpreter.syntax import Function, Program

_TYPE_SETTERS = frozenset({"SetAType", "set_a_type"})
_FRAMEWORK_ORDER = ("GetShapeAttrsInfo", "GetPlatformInfo", "DoOpTiling", "DoLibApiTiling")
"""The order in which the TilingBaseClass of CANN's operator libraries calls these methods."""


def follow(program: Program, chip: Chip, settings: Mapping[str, Value], control: Control) -> Trace:
    follower = _Follower(program.language, chip, settings, control)
    trace = follower.trace
    trace.assumed_undefined = program.assumed_undefined
    trace.used_settings |= program.used_settings
    try:
        follower.follow(program)
    except (TooComplex, RecursionError):
        trace.is_cut_short = True
    trace.steps = follower.memory.steps
    trace.attempts = [attempt for attempt in trace.attempts if attempt.history or attempt.made_at]
    return trace


class _Follower(Statements):
    def follow(self, program: Program) -> None:
        # A pasted fragment may return from the function that it was cut from, and definitions may still follow.
        for statement in program.body:
            self.execute(statement)
        self._enter_uncalled(GET_TILING_NAMES)
        if not self.trace.attempts and not any(c.function.called & GET_TILING_NAMES for c in self.defined):
            self._enter_uncalled(_TYPE_SETTERS)
            self._ask_unasked()

    def _enter_uncalled(self, wanted: frozenset[str]) -> None:
        """Starts at each function that leads to a wanted call and that no other such function calls."""
        leading = _leading_to(wanted, self.defined)
        called = {name for c in leading for name in c.function.called if name != c.function.name} - wanted
        starts = [closure for closure in leading if closure.function.name not in called]
        for closure in sorted(starts, key=lambda closure: closure.function.name in wanted):
            if closure.function not in self.entered:
                self._start_at(closure)
        # Others are called through something that cannot be followed, such as an object of unknown type.
        for closure in reversed(leading):
            is_missed = closure.function.name in self.unfollowed or not self.trace.attempts
            if is_missed and closure.function not in self.entered:
                self._start_at(closure)

    def _start_at(self, closure: Closure) -> None:
        function, mark, this = closure.function, self.memory.mark(), None
        if isinstance(closure.scope, ClassScope):
            this = self.new_object(closure.scope, None, function.place)
        if function not in self.entered:
            chain = [*_called_before(closure), closure]
            self._forget_what_others_set([link.function for link in chain], this)
            for link in chain:
                self.call(link, this, None, link.function.place)
        self.memory.undo(mark)

    def _forget_what_others_set(self, starts: Sequence[Function], this: Record | None) -> None:
        """Functions that these do not call may have run before them, and changed globals and members."""
        reached = _reached_from(starts, self.defined)
        others = [c.function for c in self.defined if c.function not in reached and c.function not in self.entered]
        members = this.names if this else {}
        scopes = dict.fromkeys([self.globals, *(closure.scope for closure in self.defined), *filter(None, [this])])
        variables = [variable for scope in scopes for variable in scope.names.items()]
        self.memory.spend((len(self.defined) + len(variables)) // 4)
        for name, cell in variables:
            if cell.is_const or not (is_scalar(cell.value) or isinstance(cell.value, Record | Tiler)):
                continue
            self.memory.spend(len(others) // 32)
            users = [function for function in others if name in function.mentioned]
            if isinstance(cell.value, Tiler):
                cell.value.made_at = None if users else cell.value.made_at
            elif (members.get(name) is cell and cell.value == 0) or any(
                self._assigns(function, name) for function in users
            ):
                self.memory.forget(cell, starts[-1].place)

    def _assigns(self, function: Function, name: str) -> bool:
        nodes = list(syntax.walk(function.body))
        self.memory.spend(len(nodes))
        targets = [node.target for node in nodes if isinstance(node, syntax.Assign)]
        if any(isinstance(target, syntax.Member) and target.name == name for target in targets):
            return True
        if self.language == "cpp":
            is_local = any(isinstance(n, syntax.Declare) and n.name == name for n in (*function.parameters, *nodes))
        else:
            is_local = not any(isinstance(node, syntax.Outer) and name in node.names for node in nodes)
        return not is_local and any(syntax.first_name(target) == name for target in targets)

    def _ask_unasked(self) -> None:
        """People paste the setters and leave out the GetTiling that follows them."""
        for tiler in self.tilers:
            steps = [event for event in tiler.history if isinstance(event, Step)]
            if any(step_setter(step).name == "set_a_type" for step in steps):
                self.add_attempt(tiler, steps[-1])
                self.trace.lacks_get_tiling = True


def _called_before(closure: Closure) -> list[Closure]:
    name = closure.function.name
    earlier = _FRAMEWORK_ORDER[: _FRAMEWORK_ORDER.index(name)] if name in _FRAMEWORK_ORDER else ()
    cells = filter(None, map(closure.scope.member, earlier))
    return [cell.value.closures[-1] for cell in cells if isinstance(cell.value, Functions)]


def _leading_to(wanted: frozenset[str], closures: Sequence[Closure]) -> list[Closure]:
    callers: dict[str, list[Function]] = {}
    for closure in closures:
        for name in closure.function.called:
            callers.setdefault(name, []).append(closure.function)
    found = spread(wanted, callers, lambda function: [function.name])
    return [closure for closure in closures if closure.function in found]


def _reached_from(starts: Sequence[Function], closures: Sequence[Closure]) -> set[Function]:
    named: dict[str, list[Function]] = {}
    for closure in closures:
        named.setdefault(closure.function.name, []).append(closure.function)
    return {*starts} | spread(
        (name for start in starts for name in start.called), named, lambda function: function.called
    )
