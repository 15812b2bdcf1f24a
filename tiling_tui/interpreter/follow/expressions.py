"""Follows names, members, operators and assignments."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from tiling_tui.interpreter import arithmetic, syntax
from tiling_tui.interpreter.follow import library
from tiling_tui.interpreter.follow.machine import Machine
from tiling_tui.interpreter.follow.memory import UNSET, either
from tiling_tui.interpreter.follow.values import (
    Argument,
    Cell,
    Functions,
    Items,
    Modelled,
    Origin,
    Pointer,
    Record,
    Scope,
    Unknown,
    Value,
    depending_on,
    is_scalar,
    items_of,
    listed,
    name_for,
    pointed_to,
    unknown_at,
)
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.syntax import Index, Listing, Member, Name, Node, Unary

_PAIR_MEMBERS = {"first": 0, "second": 1}
_INPUT_STREAM = re.compile(r"(?:\b(?:c?in|fin|i?ss|ifs)|[sS]tream|[fF]ile)$")


class Expressions(Machine, ABC):
    def cell_of(self, node: Node) -> Cell:
        """The variable that an expression names, or a temporary that holds its value."""
        self.memory.spend()
        match node:
            case Name():
                return self.variable(node.name, node.place)
            case Member():
                return self.member(pointed_to(self.run(node.owner)), node.name, node.place)
            case Index():
                return self.item(self.run(node.owner), self.run(node.index), node.place)
            case Unary(operator="*"):
                target = self.run(node.operand)
                return target.cell if isinstance(target, Pointer) else self._behind(target, node.place)
        return Cell("", self.run(node), self.frame.depth)

    def _run_Name(self, node: Node) -> Value:
        value = self.cell_of(node).value
        return self.unknown(node.place) if value is UNSET else value

    _run_Member = _run_Index = _run_Name

    def _run_Constant(self, node: syntax.Constant) -> Value:
        return node.value

    def variable(self, name: str, place: Place) -> Cell:
        if cell := self.scope.find(name):
            return cell
        if name == "this":
            return Cell(name, Pointer(Cell(name, self.frame.this)))
        value = self._meaning_of(name, is_qualified=False)
        if value is not library.MISSING:
            return Cell(name, value, is_const=True)
        return self.globals.names.setdefault(name, Cell(name, self._undeclared(name, place)))

    def _meaning_of(self, name: str, *, is_qualified: bool) -> Value:
        value = self.model.meaning_of(name, is_qualified=is_qualified)
        return library.NAMES[self.language].get(name, value) if value is library.MISSING else value

    def _undeclared(self, name: str, place: Place) -> Value:
        return self.memory.supplied(name, Unknown((Origin(name, place, 0),), is_undeclared=True))

    def member(self, owner: Value, name: str, place: Place) -> Cell:
        if isinstance(owner, Scope):
            cell = owner.member(name)
            if cell is None and isinstance(owner, Record):
                cell = owner.names[name] = Cell(name, self.unknown(place), self.frame.depth)
            elif cell is None:
                cell = Cell(name, self._library_member(name, place))
            if isinstance(cell.value, Functions) and isinstance(owner, Record):
                return Cell(name, cell.value._replace(this=owner))
            return cell
        if isinstance(owner, Unknown):
            return self._member_of_unknown(owner, name, place)
        if isinstance(owner, Items) and name in _PAIR_MEMBERS:
            return self.item(owner, _PAIR_MEMBERS[name], place)
        # `Colour.RED.value` and `std::is_same<A, B>::value`.
        return Cell(name, owner if name == "value" and is_scalar(owner) else self.unknown(place))

    def _library_member(self, name: str, place: Place) -> Value:
        value = self._meaning_of(name, is_qualified=True)
        return self._undeclared(name_for(place), place) if value is library.MISSING else value

    def _member_of_unknown(self, owner: Unknown, name: str, place: Place) -> Cell:
        members, watcher = owner.contents.members, owner.contents.on_write
        key = name.lower().replace("_", "") if watcher else name
        if key not in members:
            value = self._library_member(name, place) if owner.is_undeclared else self.unknown(place)
            members[key] = Cell(key, value, is_const=is_scalar(value), on_write=watcher)
        return members[key]

    def _behind(self, pointer: Value, place: Place) -> Cell:
        """An object of unknown type and a pointer to it are one, so that `p->x` and `(*p).x` agree."""
        if not isinstance(pointer, Unknown):
            return Cell("", pointer)
        return pointer.contents.members.setdefault("*", Cell(name_for(place).lstrip("* "), pointer, self.frame.depth))

    def item(self, owner: Value, index: Value, place: Place) -> Cell:
        content = owner.content.value if isinstance(owner, Items) else owner
        if isinstance(content, Unknown) and is_scalar(index):
            return content.contents.members.setdefault(f"[{index}]", Cell("", self.unknown(place)))
        if isinstance(content, dict) and is_scalar(index):
            is_from_the_end = isinstance(index, int) and index < 0 and not owner.is_mapping
            if cell := content.get(index + len(content) if is_from_the_end else index):
                return cell  # type: ignore[no-any-return]
        if isinstance(content, Pointer) and index == 0:
            return content.cell
        return Cell("", (isinstance(content, dict) and depending_on([index])) or self.unknown(place))

    def add_item(self, items: Items, key: Value, cell: Cell, place: Place) -> None:
        content = items.content.value
        if isinstance(content, dict) and is_scalar(key) and len(content) < library.MAX_ITEMS:
            self.memory.spend(len(content) // 64)
            self.memory.write(items.content, {**content, key: cell})
        else:
            self.memory.write(items.content, depending_on([content, key]) or unknown_at(place))

    def truth(self, value: Value) -> bool | Unknown:
        content = value.content.value if isinstance(value, Items) else value
        return content if isinstance(content, Unknown) else bool(content)

    def _run_Unary(self, node: Unary) -> Value:
        if node.operator == "*":
            return self.cell_of(node).value
        if node.operator == "&":
            return Pointer(self.cell_of(node.operand))
        value = self.run(node.operand)
        if node.operator == "!":
            truth = self.truth(value)
            return depending_on([truth]) or not truth
        try:
            return depending_on([value]) or arithmetic.unary(node.operator, value)
        except arithmetic.Undefined:
            return self.unknown(node.place)

    def _run_Binary(self, node: syntax.Binary) -> Value:
        left = self.run(node.left)
        if node.operator == ">>" and isinstance(left, Unknown) and _INPUT_STREAM.search(left.origins[0].name):
            self.memory.forget(self.cell_of(node.right), node.right.place)
            return left
        if node.operator not in ("&&", "||"):
            return self._combined(node.operator, left, self.run(node.right), node.place)
        decisive, truth = node.operator == "||", self.truth(left)
        if isinstance(truth, Unknown):
            right = self.run(node.right)
            return decisive if self.truth(right) is decisive else depending_on([truth, right])
        value = left if truth == decisive else self.run(node.right)
        return self.truth(value) if self.language == "cpp" else value

    def _combined(self, operator: str, left: Value, right: Value, place: Place) -> Value:
        if operator == ",":
            return right
        if operator.endswith("in") and isinstance(right, Items) and isinstance(right.content.value, dict):
            members = list(right.content.value) if right.is_mapping else listed(right) or []
            return depending_on([left, *members]) or (left in members) == (operator == "in")
        if operator == "+" and (head := listed(left)) is not None and (tail := listed(right)) is not None:
            self.memory.spend(len(head) + len(tail))
            return items_of(head + tail) if self.language == "pyasc" else self.unknown(place)
        if unknown := depending_on((left, right)):
            return unknown
        if isinstance(left, str) and arithmetic.is_number(right):
            return self.unknown(place)  # An enum's member is known by its name only.
        try:
            return arithmetic.binary(operator, left, right, self.language)
        except arithmetic.Undefined:
            return self.unknown(place)

    def _run_Choice(self, node: syntax.Choice) -> Value:
        truth = self.truth(self.run(node.condition))
        if not isinstance(truth, Unknown):
            return self.run(node.if_true if truth else node.if_false)
        before, condition, mark = self.conditions, self.new_condition(truth), self.memory.mark()
        self.conditions = (*before, condition)
        if_true, state = self.run(node.if_true), self.memory.snapshot(mark)
        self.memory.undo(mark)
        self.conditions = (*before, condition._replace(side=False))
        if_false = self.run(node.if_false)
        self.conditions = before
        self.memory.join(mark, state, truth)
        return either(if_true, if_false, truth)

    def _run_Listing(self, node: Listing) -> Value:
        content: dict[Value, Cell] = {}
        for argument in self.arguments(node.entries):
            key = len(content) if argument.keyword is None else argument.keyword
            if not is_scalar(key):
                return self.unknown(node.place)
            content[key] = Cell("", argument.value, self.frame.depth)
        return Items(Cell("", content), node.is_mapping)

    def arguments(self, entries: Sequence[syntax.Entry]) -> list[Argument]:
        return [argument for entry in entries for argument in self._arguments_in(entry)]

    def unpacked(self, items: Items) -> list[Argument]:
        content = items.content.value if isinstance(items.content.value, dict) else {}
        return [Argument(c.value, None, keyword=key if isinstance(key, str) else None) for key, c in content.items()]

    def _arguments_in(self, entry: syntax.Entry) -> Iterator[Argument]:
        cell = self.cell_of(entry.value)
        value = self.unknown(entry.place) if cell.value is UNSET else cell.value
        if not entry.is_spread:
            yield Argument(value, entry.place, cell, self.run(entry.key) if entry.key else None)
        elif isinstance(value, Items) and isinstance(value.content.value, dict):
            self.memory.spend(len(value.content.value))
            for key, item in value.content.value.items():
                yield Argument(item.value, None, item, key if value.is_mapping else None)
        elif isinstance(value, Record):  # A NamedTuple.
            yield from (Argument(member.value, None, member) for member in value.names.values())
        else:
            yield Argument(value, entry.place, is_unknown_spread=True)

    def _run_Assign(self, node: syntax.Assign) -> Value:
        value = self.run(node.value)
        if not node.operator:
            self.assign(node.target, Argument(value, node.value.place), node.place)
            return value
        old = self.run(node.target)
        value = self._combined(node.operator, old, value, node.place)
        self.assign(node.target, Argument(value, None), node.place)
        return old if node.gives_old_value else value

    def assign(self, target: Node, argument: Argument, place: Place) -> None:
        if isinstance(target, syntax.Invoke) and syntax.last_name(target.callee) == "tie":
            target = Listing(target.place, target.arguments)
        if isinstance(target, Listing):
            parts = self.parts_of(argument.value, len(target.entries), place)
            for entry, part in zip(target.entries, parts, strict=True):
                self.assign(entry.value, Argument(part, None), place)
            return
        cell = self._cell_to_assign(target)
        name = cell.name if isinstance(target, Name | Unary) else name_for(target.place)
        value = self.memory.named(argument.value, name, target.place, cell.depth)
        self.store(cell, argument._replace(value=self.fitted(value, cell, place)), place)

    def _cell_to_assign(self, target: Node) -> Cell:
        if isinstance(target, Name) and self.language == "pyasc":
            return self.scope.names.setdefault(target.name, Cell(target.name, UNSET, self.frame.depth))
        if not isinstance(target, Index):
            return self.cell_of(target)
        owner, index = self.run(target.owner), self.run(target.index)
        content = owner.content.value if isinstance(owner, Items) else None
        if isinstance(content, dict) and not (is_scalar(index) and index in content):
            self.add_item(owner, index, added := Cell("", UNSET, self.frame.depth), target.place)
            return added
        return self.item(owner, index, target.place)

    def fitted(self, value: Value, cell: Cell, place: Place) -> Value:
        """As the variable holds it after an assignment."""
        if self.language != "cpp":
            return value
        if isinstance(cell.value, Record) and isinstance(value, Items) and cell.value.of:
            return self.of_type(cell.value.of, value, place)
        return library.converted(self.copy_of(value), cell.kind)

    def copy_of(self, value: Value) -> Value:
        """C++ copies an object that is assigned, or passed by value."""
        if isinstance(value, Modelled):
            return value.copy()
        if not isinstance(value, Record):
            return value
        self.memory.spend(len(value.names))
        names = {
            key: Cell(c.name, self.copy_of(c.value), c.depth, c.kind, c.is_const) for key, c in value.names.items()
        }
        return Record(value.parent, names, value.used, value.of)

    def parts_of(self, value: Value, count: int, place: Place) -> list[Value]:
        parts = listed(value)
        return parts if parts is not None and len(parts) == count else [unknown_at(place) for _ in range(count)]

    def _run_Cast(self, node: syntax.Cast) -> Value:
        return self.of_type(self.run(node.type), self.run(node.value), node.place)

    @abstractmethod
    def of_type(self, type_: Value, value: Value, place: Place) -> Value:
        """A number converted to the type, or an object of it built from a braced list."""
