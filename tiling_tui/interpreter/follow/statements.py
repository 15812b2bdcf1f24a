"""Follows blocks, branches and loops. Where the text does not decide a branch, both sides are followed."""

import re
from collections.abc import Callable, Iterator

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.follow.definitions import Definitions
from tiling_tui.interpreter.follow.machine import Leave, Parked
from tiling_tui.interpreter.follow.memory import MAX_STEPS
from tiling_tui.interpreter.follow.values import (
    Argument,
    Condition,
    Items,
    Scope,
    Unknown,
    Value,
    items_of,
    listed,
    unknown_at,
)
from tiling_tui.interpreter.syntax import ExitKind, Node

STEPS_FOR_A_LOOP = 40_000
"""After this many, the rest of a loop counts as running an unknown number of times."""
MAX_PASSES = 4
MAX_CONDITIONS = 64

_FAILURE_NAME = re.compile(r"FAIL|ERR|INVALID")
_NULL_TEST = re.compile(r"nullptr|NULL|None")


class Statements(Definitions):
    _loop_deadline: int | None = None

    def _run_Block(self, node: syntax.Block) -> Leave | None:
        return self.run_in(Scope(self.scope) if node.has_scope else self.scope, node.body)

    def _run_Exit(self, node: syntax.Exit) -> Leave:
        value = self.run(node.value) if node.value else None
        in_main = self.frame.function is not None and self.frame.function.name == "main"
        is_failure = (
            node.kind == "throw"
            or value is False
            or (isinstance(value, int) and (value in self.model.failure_codes or (in_main and value != 0)))
            or bool(_FAILURE_NAME.search(syntax.last_name(node.value)))
        )
        return Leave(node.kind, value, is_failure)

    def _run_Unreadable(self, node: syntax.Unreadable) -> Value:
        self.memory.spend(len(node.mentioned))
        self.unreadable.append(node)
        for name in sorted(node.mentioned):
            if (cell := self.scope.find(name)) and (modelled := self.as_modelled(cell.value)):
                modelled.lose_track("unreadable", node.place, self.conditions)
            elif cell and name in node.assigned:
                self.memory.forget(cell, node.place)
        return self.unknown(node.place)

    def _run_If(self, node: syntax.If) -> Leave | None:
        self.frame.is_testing = True
        truth = self.truth(self.run(node.condition))
        self.frame.is_testing = False
        if not isinstance(truth, Unknown):
            return self.execute(node.if_true if truth else node.if_false)
        is_null_test = bool(_NULL_TEST.search(node.condition.place.excerpt)) and self.language == "cpp"
        return self._both(truth, lambda: _guarded(self.execute(node.if_true), is_null_test), node.if_false)

    def _both(self, doubt: Unknown, follow_first: Callable[[], Leave | None], second: Node | None) -> Leave | None:
        """A side that leaves early waits, parked, for the place where it lands. The other side goes on."""
        before, condition, mark = self.conditions, self.new_condition(doubt), self.memory.mark()
        self.conditions = (*before, condition)
        first_leave, first_conditions = follow_first(), self.conditions[len(before) + 1 :]
        first_state = self.memory.snapshot(mark)
        self._park(first_leave, doubt)
        self.memory.undo(mark)
        self.conditions = (*before, condition._replace(side=False))
        second_leave, second_conditions = self.execute(second), self.conditions[len(before) + 1 :]
        left = first_leave or second_leave
        if second_leave and not first_leave:
            self._park(second_leave, doubt)
            self.memory.restore(mark, first_state)
        elif not left:
            self.memory.join(mark, first_state, doubt)
        remainder = (
            [condition._replace(side=not first_leave, is_remainder=True)] if left and not left.is_failure else []
        )
        self.conditions = (
            *before,
            *[*remainder, *first_conditions, *second_conditions][: MAX_CONDITIONS - len(before)],
        )
        return second_leave if first_leave else None

    def _park(self, leave: Leave | None, doubt: Unknown) -> None:
        if leave and leave.kind != "throw":
            state = {} if leave.is_failure else self.memory.snapshot(self.frame.mark)
            self.frame.parked.append(Parked(leave, state, doubt))

    def _land(self, kind: ExitKind, first: int) -> None:
        """Joins the sides parked since `first` that land here."""
        parked = self.frame.parked[first:]
        self.memory.spend(len(parked))
        self.frame.parked[first:] = [side for side in parked if side.leave.kind != kind]
        for side in parked:
            if side.leave.kind == kind:
                self.memory.join(self.frame.mark, side.state, side.doubt)

    def _run_Switch(self, node: syntax.Switch) -> Leave | None:
        first, conditions = len(self.frame.parked), self.conditions
        return self._after_breaks(self.execute(node.body), first, conditions)

    def _after_breaks(self, leave: Leave | None, first: int, conditions: tuple[Condition, ...]) -> Leave | None:
        """Goes on after a loop or a switch, from every side that reaches its end or breaks out of it."""
        broken = next((side for side in self.frame.parked[first:] if side.leave.kind == "break"), None)
        if leave and leave.kind != "break" and broken:
            self._park(leave, broken.doubt)
            self.memory.restore(self.frame.mark, broken.state)
            leave = None
        self._land("break", first)
        if all(side.leave.is_failure for side in self.frame.parked[first:]):
            self.conditions = conditions
        return None if leave and leave.kind == "break" else leave

    def _run_Loop(self, node: syntax.Loop) -> Leave | None:
        def turns() -> Iterator[bool | Unknown]:
            if not node.tests_first:
                yield True
            while truth := self.truth(self.run(node.condition)):
                yield truth
                self.execute(node.step)

        return self._repeat(turns(), node)

    def _run_ForEach(self, node: syntax.ForEach) -> Leave | None:
        container = self.run(node.items)
        values = listed(container)
        if values is not None and isinstance(container, Items) and container.is_mapping:
            pairs = zip(container.content.value, values, strict=True)
            values = [items_of(pair) if self.language == "cpp" else pair[0] for pair in pairs]

        def turns() -> Iterator[bool | Unknown]:
            for value in values or ():
                self._bind_turn(node.target, value)
                yield True
            while values is None:
                self._bind_turn(node.target, unknown_at(node.target.place))
                yield unknown_at(node.items.place)

        return self._repeat(turns(), node)

    def _bind_turn(self, target: Node, value: Value) -> None:
        if isinstance(target, syntax.Unpack):
            self.unpack(target, value)
        elif isinstance(target, syntax.Declare):
            self.scope.names[target.name] = self.new_cell(target, None, value)
        else:
            self.assign(target, Argument(value, None), target.place)

    def _repeat(self, turns: Iterator[bool | Unknown], loop: syntax.Loop | syntax.ForEach) -> Leave | None:
        """`turns` prepares each turn and says whether it is sure to be taken."""
        first, conditions, outer_deadline = len(self.frame.parked), self.conditions, self._loop_deadline
        allowed = min(STEPS_FOR_A_LOOP, (MAX_STEPS - self.memory.steps) // 4)
        deadline = self._loop_deadline = outer_deadline or self.memory.steps + allowed
        leave = None
        for truth in turns:
            if isinstance(truth, Unknown) or self.memory.steps > deadline:
                doubt = truth if isinstance(truth, Unknown) else unknown_at(loop.place)
                self._repeat_in_doubt(turns, loop.body, doubt, first)
                break
            if leave := self._turn(loop.body, first):
                break
        self._loop_deadline = outer_deadline
        return self._after_breaks(leave or self.execute(loop.otherwise), first, conditions)

    def _turn(self, body: Node, first: int) -> Leave | None:
        leave = self.execute(body)
        self._land("continue", first)
        return None if leave and leave.kind == "continue" else leave

    def _repeat_in_doubt(self, turns: Iterator[bool | Unknown], body: Node, doubt: Unknown, first: int) -> None:
        """Takes turns that may or may not happen, until they change nothing that is still known."""
        conditions = self.conditions
        self.conditions = (*conditions, self.new_condition(doubt))
        for _ in range(MAX_PASSES):
            mark = self.memory.mark()
            if leave := self._turn(body, first):
                self._park(leave, doubt)
                self.memory.undo(mark)
                break
            next(turns, None)
            if not self.memory.join(mark, {}, doubt):
                break
        self.conditions = conditions


def _guarded(leave: Leave | None, is_null_test: bool) -> Leave | None:
    """Returning on a null pointer is a failure, whatever is returned."""
    return leave._replace(is_failure=True) if leave and is_null_test and leave.kind == "return" else leave
