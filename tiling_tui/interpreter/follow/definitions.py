"""Follows declarations of variables, functions, classes and namespaces, and the making of objects."""

from collections.abc import Sequence

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.follow import library
from tiling_tui.interpreter.follow.calls import MAX_NESTING, Calls
from tiling_tui.interpreter.follow.machine import BASE_OBJECT
from tiling_tui.interpreter.follow.values import (
    Argument,
    Cell,
    ClassScope,
    Closure,
    Functions,
    Items,
    Kind,
    Pointer,
    Record,
    Scope,
    Unknown,
    Value,
    depending_on,
    is_scalar,
    items_of,
    listed,
    unknown_at,
)
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.syntax import Declare, Listing, Node

MAX_OVERLOADS = 32

_MAPS = ("map", "unordered_map")
_SEQUENCES = ("vector", "array", "initializer_list", "list")


class Definitions(Calls):
    def _run_Declare(self, node: Declare) -> None:
        if isinstance(self.scope, ClassScope) and not node.is_static:
            self.scope.data_members.append(node)
            if self.language == "cpp":
                return
        is_prototype = node.constructs and isinstance(getattr(self.scope.member(node.name), "value", None), Functions)
        if not is_prototype:
            self.scope.names[node.name] = self._declared_cell(node)

    def _declared_cell(self, node: Declare) -> Cell:
        type_ = self.run(node.type) if node.type else None
        if node.value is None:
            is_object = not node.is_pointer and not node.is_reference and not node.array_depth
            value = self.construct(type_, (), node.place) if is_object else unknown_at(node.place)
            is_sequence = syntax.last_name(node.type) == "vector" and is_object
            return self.new_cell(node, type_, items_of(()) if is_sequence else value)
        if isinstance(node.value, Listing) and node.constructs:
            return self.new_cell(node, type_, self.construct(type_, self.arguments(node.value.entries), node.place))
        given = self.cell_of(node.value)
        if node.is_reference and not node.is_const and given.name:
            return given
        return self.new_cell(node, type_, self.initial_value(node, type_, Argument(given.value, node.value.place)))

    def initial_value(self, declared: Declare, type_: Value, given: Argument) -> Value:
        if self.language != "cpp" or declared.is_pointer:
            return given.value
        if isinstance(given.value, Items):
            return self._from_braces(declared.type, declared.array_depth, given.value, declared.place)
        return given.value if declared.is_reference else self.copy_of(given.value)

    def _from_braces(self, written: Node | None, array_depth: int, value: Value, place: Place) -> Value:
        """Arrays, vectors and maps are built item by item."""
        items, container = listed(value) if isinstance(value, Items) else None, syntax.last_name(written)
        parameters = written.arguments if isinstance(written, syntax.Instantiate) else ()
        if items is None or value.is_mapping:
            return value
        self.memory.spend(len(items))
        if container == "auto" and len(items) == 1:
            return items[0]
        if container == "array" and len(items) == 1 and isinstance(items[0], Items):
            items = listed(items[0]) or []  # std::array takes a second pair of braces.
        if array_depth or (container in _SEQUENCES and parameters):
            element = written if array_depth else parameters[0]
            return items_of(self._from_braces(element, max(array_depth - 1, 0), item, place) for item in items)
        if container in _MAPS and len(parameters) > 1:
            pairs = [self.parts_of(item, 2, place) for item in items]
            content = {key: Cell("", self._from_braces(parameters[1], 0, mapped, place)) for key, mapped in pairs}
            return Items(Cell("", content), True) if all(map(is_scalar, content)) else unknown_at(place)
        return self.of_type(self.run(written) if written else None, value, place)

    def of_type(self, type_: Value, value: Value, place: Place) -> Value:
        if isinstance(value, Items) and isinstance(type_, Kind | ClassScope):
            return self.construct(type_, self.unpacked(value), place, is_braced=True)
        if isinstance(value, Items) and isinstance(type_, Unknown) and not listed(value):
            return unknown_at(place)  # Such as `TCubeTiling tiling{};`.
        return library.converted(value, type_ if isinstance(type_, Kind) else None)

    def construct(self, type_: Value, arguments: Sequence[Argument], place: Place, *, is_braced: bool = False) -> Value:
        first = arguments[0].value if arguments else 0 if is_braced else unknown_at(place)
        if isinstance(type_, ClassScope) and self.nesting <= MAX_NESTING:
            is_copy = len(arguments) == 1 and isinstance(first, Record) and first.of is type_
            return self.copy_of(first) if is_copy else self.new_object(type_, arguments, place)
        if (
            isinstance(type_, Kind)
            and (made := self.model.construct(type_.name, arguments, place)) is not library.MISSING
        ):
            return made
        if isinstance(type_, Kind):
            return library.converted(first, type_)
        # A smart pointer or an enum, of a type from a header.
        return first if len(arguments) == 1 and isinstance(first, Pointer | str) else unknown_at(place)

    def fill_in_order(self, record: Record, arguments: Sequence[Argument], place: Place) -> None:
        """As a struct or a dataclass without a constructor takes its values."""
        if any(argument.is_unknown_spread for argument in arguments):
            self.memory.forget(Cell("", record), place)
            return
        for name, argument in zip(record.names, arguments, strict=False):
            if cell := record.names.get(argument.keyword or name):
                value = self.memory.named(argument.value, cell.name, argument.place or place, cell.depth)
                cell.value = self.fitted(value, cell, place)

    def new_object(self, of: ClassScope, arguments: Sequence[Argument] | None, place: Place) -> Record:
        """With `arguments` None, nothing in the code makes the object, and its first constructor stands in."""
        record = Record(of.parent, of=of)
        record.use(of)
        self.nesting += 1
        self.run_in(record, of.data_members)
        self.nesting -= 1
        if base := of.member(BASE_OBJECT):
            record.names[BASE_OBJECT] = Cell(BASE_OBJECT, self.model.stand_in(base.value.name, place))
        if not self._run_constructor(of, record, arguments, place):
            self.fill_in_order(record, arguments or (), place)
        return record

    def _run_constructor(
        self, of: ClassScope, this: Record, arguments: Sequence[Argument] | None, place: Place
    ) -> bool:
        cell = of.member(of.name if self.language == "cpp" else "__init__")
        if cell is None or not isinstance(cell.value, Functions):
            return False
        closure = cell.value.closures[0] if arguments is None else self.overload_for(cell.value, arguments)
        if closure:
            self.call(closure, this, arguments, place)
        return closure is not None

    def _run_StartMember(self, node: syntax.StartMember) -> None:
        this, arguments = self.frame.this, self.arguments(node.arguments.entries)
        if not isinstance(this, Record) or this.of is None:
            return
        member = next((declared for declared in this.of.data_members if declared.name == node.name), None)
        if base := next((scope for scope in this.used if getattr(scope, "name", "") == node.name), None):
            if isinstance(base, ClassScope):
                self._run_constructor(base, this, arguments, node.place)
        elif member and member.is_reference and arguments and arguments[0].cell:
            this.names[node.name] = arguments[0].cell
        else:
            type_ = self.run(member.type) if member and member.type and not member.is_pointer else None
            is_plain = len(arguments) == 1 and not isinstance(type_, Kind | ClassScope)
            value = arguments[0].value if is_plain else self.construct(type_, arguments, node.place, is_braced=True)
            this.names[node.name] = self.new_cell(member or Declare(node.place, node.name), type_, value)

    def _run_Unpack(self, node: syntax.Unpack) -> None:
        self.unpack(node, self.run(node.value) if node.value else None)

    def unpack(self, node: syntax.Unpack, value: Value) -> None:
        for name, part in zip(node.names, self.parts_of(value, len(node.names), node.place), strict=True):
            self.scope.names[name] = self.new_cell(Declare(node.place, name), None, part)

    def _run_Function(self, node: syntax.Function) -> Value:
        scope = self._class_named_by(node.owner) if node.owner else self.scope
        closure = Closure(node, scope)
        if node.name:
            earlier = scope.names[node.name].value if node.name in scope.names else None
            overloads = earlier.closures[-MAX_OVERLOADS:] if isinstance(earlier, Functions) else ()
            scope.names[node.name] = Cell(node.name, Functions((*overloads, closure)), is_const=True)
        if node.name and self.frame.depth == 0:
            self.defined.append(closure)
        return Functions((closure,), this=None if node.name else self.frame.this)

    def _class_named_by(self, owner: Node) -> Scope:
        """The class of `A::f`. It is made up when its header was not seen."""
        while isinstance(owner, syntax.Instantiate):
            owner = owner.template
        cell = self.cell_of(owner)
        if not isinstance(cell.value, Scope):
            cell.value = ClassScope(self.scope, name=syntax.last_name(owner))
        return cell.value

    def _run_Class(self, node: syntax.Class) -> None:
        if node.template and node.template.specialised_for:
            if isinstance(general := self.variable(node.name, node.place).value, ClassScope):
                general.specialisations.append(node)
            return
        scope = ClassScope(self.scope, name=node.name, definition=node)
        self.scope.names[node.name] = Cell(node.name, scope, is_const=True)
        self._fill_class(scope, node, ())

    def _fill_class(self, scope: ClassScope, definition: syntax.Class, template_arguments: Sequence[Value]) -> None:
        outer, self.scope = self.scope, scope
        self.bind_template(definition.template, template_arguments)
        for base in map(self.run, definition.bases):
            if isinstance(base, ClassScope):
                self.memory.spend(len(base.data_members))
                scope.use(base)
                scope.data_members += base.data_members
            elif isinstance(base, Kind) and self.model.stand_in(base.name, None):
                scope.names[BASE_OBJECT] = Cell(BASE_OBJECT, base)
        self.run_in(scope, definition.body)
        self.scope = outer

    def _run_Instantiate(self, node: syntax.Instantiate) -> Value:
        template, name = self.run(node.template), syntax.last_name(node)
        values = tuple(map(self.run, node.arguments))
        if isinstance(template, Functions):
            return template._replace(template_arguments=values)
        if isinstance(template, ClassScope) and template.definition and self.nesting <= MAX_NESTING:
            return self._class_for(template, template.definition, values)
        if name in ("is_same", "is_same_v", "IsSameType") and len(values) == 2:
            return depending_on(values) or values[0] == values[1]
        if name in ("conditional_t", "Conditional_t") and len(values) == 3:
            return depending_on(values[:1]) or values[1 if values[0] else 2]
        return self.unknown(node.place) if isinstance(template, ClassScope) else template

    def _class_for(self, general: ClassScope, definition: syntax.Class, values: Sequence[Value]) -> Value:
        if general.specialisations and (unknown := depending_on(values)):
            return unknown
        for special in general.specialisations:
            if special.template and tuple(map(self.run, special.template.specialised_for)) == tuple(values):
                definition = special
        scope = ClassScope(general.parent, name=general.name)
        self._fill_class(scope, definition, values)
        scope.use(general)  # For the methods that are defined outside the class.
        return scope

    def _run_Namespace(self, node: syntax.Namespace) -> None:
        cell = self.scope.names.get(node.name)
        if cell is None or not isinstance(cell.value, Scope):
            cell = self.scope.names[node.name] = Cell(node.name, Scope(self.scope), is_const=True)
        self.run_in(cell.value, node.body)

    def _run_Use(self, node: syntax.Use) -> None:
        if isinstance(namespace := self.run(node.namespace), Scope):
            self.scope.use(namespace)

    def _run_Outer(self, node: syntax.Outer) -> None:
        for name in node.names:
            self.scope.names[name] = self.variable(name, node.place)
