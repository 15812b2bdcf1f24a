"""Chooses where to start in a program, and follows it from there."""

from collections.abc import Callable, Sequence

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.follow.statements import Statements
from tiling_tui.interpreter.follow.values import ClassScope, Closure, Functions, Modelled, Record, is_scalar
from tiling_tui.interpreter.pruning import spread
from tiling_tui.interpreter.syntax import Function, Program


class Follower(Statements):
    def run_top_level(self, program: Program) -> None:
        # A pasted fragment may return from the function that it was cut from, and definitions may still follow.
        for statement in program.body:
            self.execute(statement)

    def enter_uncalled(self, wanted: frozenset[str], order: Sequence[str], has_found: Callable[[], bool]) -> None:
        """Starts at each function that leads to a wanted call and that no other such function calls.

        `order` names the methods that a framework calls one after another.
        """
        leading = _leading_to(wanted, self.defined)
        called = {name for c in leading for name in c.function.called if name != c.function.name} - wanted
        starts = [closure for closure in leading if closure.function.name not in called]
        for closure in sorted(starts, key=lambda closure: closure.function.name in wanted):
            if closure.function not in self.entered:
                self._start_at(closure, order)
        # Others are called through something that cannot be followed, such as an object of unknown type.
        for closure in reversed(leading):
            is_missed = closure.function.name in self.unfollowed or not has_found()
            if is_missed and closure.function not in self.entered:
                self._start_at(closure, order)

    def _start_at(self, closure: Closure, order: Sequence[str]) -> None:
        function, mark, this = closure.function, self.memory.mark(), None
        if isinstance(closure.scope, ClassScope):
            this = self.new_object(closure.scope, None, function.place)
        if function not in self.entered:
            chain = [*_called_before(closure, order), closure]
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
            if cell.is_const or not (is_scalar(cell.value) or isinstance(cell.value, Record | Modelled)):
                continue
            self.memory.spend(len(others) // 32)
            users = [function for function in others if name in function.mentioned]
            if isinstance(cell.value, Modelled):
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


def _called_before(closure: Closure, order: Sequence[str]) -> list[Closure]:
    name = closure.function.name
    earlier = order[: order.index(name)] if name in order else ()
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
