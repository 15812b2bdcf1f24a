"""Lowers C++ expressions and types."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable

from tree_sitter import Node as Branch

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.cpp.tree import Malformed, Tree, field, first_part, part
from tiling_tui.interpreter.places import TooComplex
from tiling_tui.interpreter.syntax import Constant, Entry, Instantiate, Invoke, Listing, Member, Name, Node

MAX_NODES = 100_000

_CASTS = ("static_cast", "reinterpret_cast", "const_cast", "dynamic_cast")
_MAKERS = ("make_unique", "make_shared")
_WORD_OPERATORS = {"and": "&&", "or": "||", "not": "!", "bitand": "&", "bitor": "|", "xor": "^", "not_eq": "!="}
_NAMES = (
    "identifier", "type_identifier", "field_identifier", "namespace_identifier", "primitive_type", "this",
    "placeholder_type_specifier", "true", "false", "null", "sized_type_specifier",
)  # fmt: skip
_INTEGER = re.compile(r"(-?)(0x[0-9a-f]{1,32}|0b[01]{1,64}|[0-9]{1,38})[ulz]*")


class ExpressionLowering(ABC):
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._depth = self._nodes = 0

    def lower(self, branch: Branch) -> Node:
        """Each kind of branch has a method `_lower_<kind>`. Any other kind is not understood."""
        self._nodes += 1
        if self._nodes > MAX_NODES:
            raise TooComplex
        kind = "name" if branch.type in _NAMES else branch.type
        method: Callable[[Branch], Node] | None = getattr(self, f"_lower_{kind}", None)
        if method is None or self._depth > syntax.MAX_DEPTH or branch.is_missing:
            return self.tree.unreadable(branch)
        self._depth += 1
        try:
            return method(branch)
        except Malformed:
            return self.tree.unreadable(branch)
        finally:
            self._depth -= 1

    def lower_part(self, branch: Branch, name: str) -> Node:
        return self.lower(part(branch, name))

    def lower_optional(self, branch: Branch, name: str) -> Node | None:
        found = field(branch, name)
        return None if found is None else self.lower(found)

    @abstractmethod
    def _lower_lambda_expression(self, branch: Branch) -> Node: ...

    def _lower_name(self, branch: Branch) -> Node:
        return Name(self.tree.place(branch), self.tree.text(branch))

    def _lower_number_literal(self, branch: Branch) -> Node:
        spelling = self.tree.text(branch).lower().replace("'", "")
        try:
            if not (integer := _INTEGER.fullmatch(spelling)):
                return Constant(self.tree.place(branch), float(spelling.rstrip("fl")))
            is_octal = integer[2].startswith("0") and integer[2].isdigit()
            return Constant(self.tree.place(branch), int(integer[1] + integer[2], 8 if is_octal else 0))
        except ValueError:
            raise Malformed from None

    def _lower_string_literal(self, branch: Branch) -> Node:
        return Constant(self.tree.place(branch), self.tree.text(branch).strip("\"'"))

    _lower_concatenated_string = _lower_char_literal = _lower_string_literal

    def _lower_parenthesized_expression(self, branch: Branch) -> Node:
        return self.lower(first_part(branch))

    _lower_dependent_name = _lower_dependent_type = _lower_parenthesized_expression

    def _lower_type_descriptor(self, branch: Branch) -> Node:
        if field(branch, "declarator"):
            return Name(self.tree.place(branch), "auto")  # A cast to a pointer or a reference changes no value.
        return self.lower_part(branch, "type")

    def _lower_decltype(self, branch: Branch) -> Node:
        return Name(self.tree.place(branch), "auto")

    def _lower_qualified_identifier(self, branch: Branch) -> Node:
        """The grammar nests `a::b::c` to the right."""
        place = self.tree.place(branch)
        parts: list[Branch] = []
        while branch.type == "qualified_identifier" and len(parts) < syntax.MAX_DEPTH:
            parts += filter(None, [field(branch, "scope")])
            branch = part(branch, "name")
        owner, *members = map(self.lower, [*parts, branch])
        for member in members:
            owner = _within(owner, member)
        owner.place = place
        return owner

    def _lower_template_function(self, branch: Branch) -> Node:
        arguments = tuple(map(self.lower, part(branch, "arguments").named_children))
        return Instantiate(self.tree.place(branch), self.lower_part(branch, "name"), arguments)

    _lower_template_type = _lower_template_method = _lower_template_function

    def _lower_field_expression(self, branch: Branch) -> Node:
        return _within(self.lower_part(branch, "argument"), self.lower_part(branch, "field"))

    def _lower_subscript_expression(self, branch: Branch) -> Node:
        index = self.lower(first_part(part(branch, "indices")))
        return syntax.Index(self.tree.place(branch), self.lower_part(branch, "argument"), index)

    def _operator(self, branch: Branch) -> str:
        spelling = self.tree.text(part(branch, "operator"))
        return _WORD_OPERATORS.get(spelling, spelling)

    def _lower_unary_expression(self, branch: Branch) -> Node:
        return syntax.Unary(self.tree.place(branch), self._operator(branch), self.lower_part(branch, "argument"))

    _lower_pointer_expression = _lower_unary_expression

    def _lower_binary_expression(self, branch: Branch) -> Node:
        symbol = "," if branch.type == "comma_expression" else self._operator(branch)
        place, left, right = self.tree.place(branch), self.lower_part(branch, "left"), self.lower_part(branch, "right")
        match symbol, _measured(left), _measured(right):
            case "/", Name() as array, syntax.Index():
                return Invoke(place, Member(place, array, "size"), ())
        return syntax.Binary(place, symbol, left, right)

    _lower_comma_expression = _lower_binary_expression

    def _lower_conditional_expression(self, branch: Branch) -> Node:
        parts = (self.lower_part(branch, name) for name in ("condition", "consequence", "alternative"))
        return syntax.Choice(self.tree.place(branch), *parts)

    def _lower_assignment_expression(self, branch: Branch) -> Node:
        target, value = self.lower_part(branch, "left"), self.lower_part(branch, "right")
        return syntax.Assign(self.tree.place(branch), target, value, self._operator(branch)[:-1])

    def _lower_update_expression(self, branch: Branch) -> Node:
        place, is_postfix = self.tree.place(branch), branch.children[0].is_named
        target = self.lower_part(branch, "argument")
        return syntax.Assign(place, target, Constant(place, 1), self._operator(branch)[0], is_postfix)

    def _lower_cast_expression(self, branch: Branch) -> Node:
        return syntax.Cast(self.tree.place(branch), self.lower_part(branch, "type"), self.lower_part(branch, "value"))

    _lower_compound_literal_expression = _lower_cast_expression

    def _lower_sizeof_expression(self, branch: Branch) -> Node:
        place, operand = self.tree.place(branch), self.lower(field(branch, "type") or part(branch, "value"))
        return Invoke(place, Name(place, "sizeof"), (Entry(place, operand),))

    def _lower_call_expression(self, branch: Branch) -> Node:
        place, callee = self.tree.place(branch), self.lower_part(branch, "function")
        arguments = self.entries(part(branch, "arguments"))
        if isinstance(callee, Instantiate) and syntax.last_name(callee) in _CASTS and callee.arguments and arguments:
            return syntax.Cast(place, callee.arguments[0], arguments[0].value)
        if isinstance(callee, Instantiate) and syntax.last_name(callee) in _MAKERS and callee.arguments:
            return syntax.Unary(place, "&", Invoke(place, callee.arguments[0], arguments))
        if isinstance(callee, Instantiate) and syntax.last_name(callee) == "get" and callee.arguments and arguments:
            return syntax.Index(place, arguments[0].value, callee.arguments[0])
        return Invoke(place, callee, arguments)

    def _lower_new_expression(self, branch: Branch) -> Node:
        place, arguments = self.tree.place(branch), field(branch, "arguments")
        made = Invoke(place, self.lower_part(branch, "type"), self.entries(arguments) if arguments else ())
        return syntax.Unary(place, "&", made)

    def _lower_delete_expression(self, branch: Branch) -> Node:
        return Constant(self.tree.place(branch), None)

    def _lower_initializer_list(self, branch: Branch) -> Node:
        if branch.has_error:
            raise Malformed
        return Listing(self.tree.place(branch), self.entries(branch))

    _lower_argument_list = _lower_initializer_list

    def entries(self, branch: Branch) -> tuple[Entry, ...]:
        return tuple(map(self._entry, branch.named_children))

    def _entry(self, branch: Branch) -> Entry:
        if branch.type == "parenthesized_expression":
            branch = first_part(branch)  # A macro's `(m)` is then placed at the argument that it stands for.
        place = self.tree.place(branch)
        if branch.type != "initializer_pair":
            return Entry(place, self.lower(branch))
        key = self.tree.text(part(branch, "designator")).strip(". ")
        return Entry(place, self.lower_part(branch, "value"), Constant(place, key))


def _measured(node: Node) -> Node | None:
    """The operand of a `sizeof`."""
    is_sizeof = isinstance(node, Invoke) and syntax.last_name(node.callee) == "sizeof" and node.arguments
    return node.arguments[0].value if isinstance(node, Invoke) and is_sizeof else None


def _within(owner: Node, member: Node) -> Node:
    """`member` was lowered as a name by itself, perhaps with template arguments."""
    if not (name := syntax.last_name(member)):
        raise Malformed
    start, end = owner.place.start, max(owner.place.end, member.place.end)
    place = member.place._replace(start=min(start, member.place.start), end=end)
    found = Member(place if owner.place.file is member.place.file else member.place, owner, name)
    return Instantiate(found.place, found, member.arguments) if isinstance(member, Instantiate) else found
