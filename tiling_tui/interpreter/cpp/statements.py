"""Lowers C++ statements."""

from collections.abc import Iterator
from itertools import groupby

from tree_sitter import Node as Branch

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.cpp.declarations import DeclarationLowering
from tiling_tui.interpreter.cpp.tree import Malformed, field, first_part, part
from tiling_tui.interpreter.syntax import Binary, Block, Constant, Declare, Exit, If, Loop, Name, Node

MAX_CASES = 64

_WITHOUT_EFFECT = ("access_specifier", "static_assert_declaration", "friend_declaration", "template_instantiation")
_SIMPLE = ("expression_statement", "declaration", "field_declaration", "return_statement")
_STATEMENT_ENDINGS = ("_statement", "_loop", "declaration", "_definition", "_specifier", "_specification", "ERROR")
_ENDS_THE_PROGRAM = ("exit", "abort", "_exit", "terminate")


class StatementLowering(DeclarationLowering):
    def statements(self, branch: Branch) -> tuple[Node, ...]:
        """Where the parser lost its way, whole statements and loose tokens stand side by side."""
        lowered: list[Node] = []
        children = branch.children if branch.is_error else branch.named_children
        for is_whole, group in groupby(children, lambda child: child.type.endswith(_STATEMENT_ENDINGS)):
            if is_whole:
                lowered += (self._statement(child) for child in group if child.type not in _WITHOUT_EFFECT)
            else:
                lowered.append(self.tree.unreadable(*group))
        return tuple(lowered)

    def _statement(self, branch: Branch) -> Node:
        is_damaged = branch.type in _SIMPLE and branch.has_error and any(map(_is_damage, branch.children))
        return self.tree.unreadable(branch) if is_damaged else self.lower(branch)

    def _body(self, branch: Branch, name: str) -> Node:
        return self._statement(part(branch, name))

    def _lower_compound_statement(self, branch: Branch) -> Node:
        return Block(self.tree.place(branch), self.statements(branch), has_scope=not branch.is_error)

    _lower_ERROR = _lower_compound_statement

    def _lower_expression_statement(self, branch: Branch) -> Node:
        if not branch.named_child_count:
            return Block(self.tree.place(branch), ())
        expression = self.lower(first_part(branch))
        if isinstance(expression, syntax.Invoke) and syntax.last_name(expression.callee) in _ENDS_THE_PROGRAM:
            return Exit(expression.place, "throw")
        return expression

    def _lower_labeled_statement(self, branch: Branch) -> Node:
        return self._statement(branch.named_children[-1])

    _lower_attributed_statement = _lower_else_clause = _lower_init_statement = _lower_labeled_statement

    def _lower_try_statement(self, branch: Branch) -> Node:
        return self._body(branch, "body")

    def _lower_return_statement(self, branch: Branch) -> Node:
        value = self.lower(first_part(branch)) if branch.named_child_count else None
        return Exit(self.tree.place(branch), "return", value)

    def _lower_break_statement(self, branch: Branch) -> Node:
        return Exit(self.tree.place(branch), "break")

    def _lower_continue_statement(self, branch: Branch) -> Node:
        return Exit(self.tree.place(branch), "continue")

    def _lower_throw_statement(self, branch: Branch) -> Node:
        return Exit(self.tree.place(branch), "throw")

    _lower_goto_statement = _lower_throw_statement  # In host code it jumps to the clean-up after a failure.

    def _condition(self, branch: Branch) -> tuple[list[Node], Node]:
        """What a condition declares first, and what it tests."""
        clause = part(branch, "condition")
        if clause.has_error:
            return [], self.tree.unreadable(clause)
        starts, tested = (
            list(filter(None, [self.lower_optional(clause, "initializer")])),
            self.lower_part(clause, "value"),
        )
        if isinstance(tested, Block) and tested.body and isinstance(tested.body[-1], Declare):
            return [*starts, tested], Name(tested.place, tested.body[-1].name)
        return starts, tested

    def _lower_if_statement(self, branch: Branch) -> Node:
        (starts, condition), place = self._condition(branch), self.tree.place(branch)
        choice = If(place, condition, self._body(branch, "consequence"), self.lower_optional(branch, "alternative"))
        return Block(place, (*starts, choice), has_scope=True) if starts else choice

    def _lower_while_statement(self, branch: Branch) -> Node:
        return Loop(self.tree.place(branch), self._condition(branch)[1], self._body(branch, "body"))

    def _lower_do_statement(self, branch: Branch) -> Node:
        condition = self.lower_part(branch, "condition")
        return Loop(self.tree.place(branch), condition, self._body(branch, "body"), tests_first=False)

    def _lower_for_statement(self, branch: Branch) -> Node:
        place, start = self.tree.place(branch), self.lower_optional(branch, "initializer")
        condition = self.lower_optional(branch, "condition") or Constant(place, True)
        loop = Loop(place, condition, self._body(branch, "body"), self.lower_optional(branch, "update"))
        return Block(place, (start, loop) if start else (loop,), has_scope=True)

    def _lower_for_range_loop(self, branch: Branch) -> Node:
        place, target = self.tree.place(branch), self.declared(branch, part(branch, "declarator"))
        loop = syntax.ForEach(place, target, self.lower_part(branch, "right"), self._body(branch, "body"))
        return Block(place, (loop,), has_scope=True)

    def _lower_switch_statement(self, branch: Branch) -> Node:
        (starts, value), place = self._condition(branch), self.tree.place(branch)
        cases = part(branch, "body").named_children
        if len(cases) > MAX_CASES or any(case.type != "case_statement" for case in cases):
            raise Malformed
        labels = [self.lower_optional(case, "value") for case in cases]
        bodies = list(self._with_fall_through(cases))[::-1]
        chain: Node | None = next((body for label, body in zip(labels, bodies, strict=True) if label is None), None)
        for label, body in zip(reversed(labels), reversed(bodies), strict=True):
            if label is not None:
                chain = If(place, Binary(value.place, "==", value, label), body, chain)
        return Block(place, (*starts, syntax.Switch(place, chain or Block(place, ()))), has_scope=True)

    def _with_fall_through(self, cases: list[Branch]) -> Iterator[Node]:
        """From the last case to the first, each with all that follows it."""
        following: tuple[Node, ...] = ()
        for case in reversed(cases):
            own = case.named_children[1:] if field(case, "value") else case.named_children
            lowered = tuple(map(self._statement, own))
            following = lowered if lowered and isinstance(lowered[-1], Exit) else lowered + following
            yield Block(self.tree.place(case), following)


def _is_damage(child: Branch) -> bool:
    """A missing semicolon does no harm, and a class looks after its own statements."""
    return child.has_error and not (child.is_missing and child.type == ";") and not child.type.endswith("_specifier")
