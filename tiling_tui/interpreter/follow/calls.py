"""Follows calls into the user's own functions, and allows for those that cannot be followed."""

import re
from abc import abstractmethod
from collections.abc import Sequence

from tiling_tui.interpreter import arithmetic, syntax
from tiling_tui.interpreter.follow import library
from tiling_tui.interpreter.follow.expressions import Expressions
from tiling_tui.interpreter.follow.machine import Frame, Leave
from tiling_tui.interpreter.follow.memory import either
from tiling_tui.interpreter.follow.values import (
    Argument,
    Builtin,
    Cell,
    ClassScope,
    Closure,
    Functions,
    Items,
    Kind,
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
    pointed_to,
    unknown_at,
)
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.syntax import Declare, Function, Invoke, Member

MAX_NESTING = 90
"""A call any deeper is not entered, which keeps within Python's own limit on recursion."""

_PROPERTIES = {"property", "cached_property"}
_ONLY_LOOKS = re.compile(
    r"LOG|CHECK|ASSERT|EXPECT|^(?:[lL]og(?![a-z])|\w{0,2}[pP]rint|to_string$)"
    r"|^(?:assert|format|str|repr|type|id|isinstance|info|debug|warning|error)$"
)
_FILLS_ITS_ARGUMENTS = re.compile(
    r"(?:swap|parse|query|infer|update|adjust|get\w*(?:shape|dim|mnk|size))", re.IGNORECASE
)


class Calls(Expressions):
    @abstractmethod
    def construct(self, type_: Value, arguments: Sequence[Argument], place: Place) -> Value: ...

    @abstractmethod
    def initial_value(self, declared: Declare, type_: Value, given: Argument) -> Value: ...

    def _run_Invoke(self, node: Invoke) -> Value:
        name = syntax.last_name(node.callee)
        if isinstance(node.callee, Member):
            owner = pointed_to(self.run(node.callee.owner))
            arguments = self.arguments(node.arguments)
            is_own = isinstance(owner, Scope) and owner.member(name) is not None
            if not is_own and (answer := self._method(owner, node, name, arguments)) is not library.MISSING:
                return answer
            callee = self.member(owner, name, node.callee.place).value
        else:
            callee, arguments = self.run(node.callee), self.arguments(node.arguments)
            inherits = isinstance(callee, Unknown) and self.as_modelled(self.frame.this)
            if inherits and (answer := self._method(self.frame.this, node, name, arguments)) is not library.MISSING:
                return answer
        return self._apply(pointed_to(callee), node, arguments)

    def member(self, owner: Value, name: str, place: Place) -> Cell:
        cell = super().member(owner, name, place)
        if isinstance(owner, Modelled):
            owner.lose_track("unreadable", place, self.conditions)  # A method that is taken now to be called later.
        is_property = isinstance(cell.value, Functions) and cell.value.closures[0].function.decorators & _PROPERTIES
        if is_property and isinstance(owner, Record) and self.nesting <= MAX_NESTING:
            return Cell(name, self.call(cell.value.closures[0], owner, (), place))
        return cell

    def _method(self, owner: Value, call: Invoke, name: str, arguments: Sequence[Argument]) -> Value:
        if isinstance(owner, Items):
            return self._container_method(owner, name, [argument.value for argument in arguments], call.place)
        return self.model.method(owner, call, name, arguments)

    def _container_method(self, items: Items, name: str, values: Sequence[Value], place: Place) -> Value:
        content = items.content.value
        if not isinstance(content, dict):
            return self.unknown(place)
        self.memory.spend(len(content) // 16)
        match name, values:
            case "size", []:
                return len(content)
            case "empty", []:
                return not content
            case "get", [key, *default] if is_scalar(key) and key not in content:
                return default[0] if default else None
            case "at" | "get" | "GetDim", [key, *_]:
                return self.item(items, key, place).value
            case "front" | "back", []:
                return self.item(items, 0 if name == "front" else -1, place).value
            case "append" | "push_back", [value]:
                return self.add_item(items, len(content), Cell("", value), place)
            case "keys" | "values" | "items", []:
                pairs = [(key, cell.value) for key, cell in content.items()]
                return items_of(
                    key if name == "keys" else v if name == "values" else items_of((key, v)) for key, v in pairs
                )
            case "__getslice__", [int() | None as start, int() | None as stop, int() | None as step] if step != 0:
                return items_of((listed(items) or [])[start:stop:step])
            case "find", [key] if items.is_mapping:
                is_absent = is_scalar(key) and key not in content
                return None if is_absent else Pointer(Cell("", items_of((key, self.item(items, key, place).value))))
            case "end", [] if items.is_mapping:
                return None
            case "count", [key] if items.is_mapping and is_scalar(key):
                return int(key in content)
            case "data" | "begin" | "end" | "find" | "count" | "index" | "copy", _:
                return self.unknown(place)
        self.memory.write(items.content, unknown_at(place))
        return self.unknown(place)

    def _apply(self, callee: Value, call: Invoke, arguments: Sequence[Argument]) -> Value:
        if isinstance(callee, Functions) and (closure := self.overload_for(callee, arguments)):
            this = callee.this or (self.frame.this if self.language == "cpp" else None)
            return self.call(closure, this, arguments, call.place, callee.template_arguments)
        if isinstance(callee, Kind | ClassScope):
            return self.construct(callee, arguments, call.place)
        if isinstance(callee, Builtin) and not any(argument.keyword for argument in arguments):
            values = [argument.value for argument in arguments]
            self.memory.spend(sum(len(listed(value) or ()) for value in values))
            try:
                result = depending_on(values) or callee.compute(*values)
            except (arithmetic.Undefined, TypeError):
                return self.unknown(call.place)
            self.memory.spend(len(listed(result) or ()) // 4)
            return result
        name = syntax.last_name(call.callee)
        if name in ("dict", "SimpleNamespace") and all(argument.keyword for argument in arguments):
            cells = {str(argument.keyword): Cell("", argument.value) for argument in arguments}
            return Items(Cell("", cells), True) if name == "dict" else Record(None, cells)
        return self._unfollowed(call, arguments)

    def _unfollowed(self, call: Invoke, arguments: Sequence[Argument]) -> Value:
        """A function that was not seen may change whatever it was handed."""
        name = syntax.last_name(call.callee)
        self.unfollowed.add(name)
        for argument in () if _ONLY_LOOKS.search(name) else arguments:
            place = argument.place or call.place
            if modelled := self.as_modelled(argument.value):
                modelled.lose_track("passed-on", call.place, self.conditions)
            elif isinstance(argument.value, Pointer):
                self.memory.forget(argument.value.cell, place)
            elif argument.cell and self._may_be_an_output(argument.cell.value, call):
                self.memory.forget(argument.cell, place)
        return self.unknown(call.place)

    def _may_be_an_output(self, value: Value, call: Invoke) -> bool:
        """C++ does not show a reference at the call. One is likely for a struct, a zero, or a name like ParseArgs."""
        if self.language != "cpp" or isinstance(value, Record):
            return isinstance(value, Record)
        is_method = isinstance(call.callee, Member) and "::" not in call.callee.place.excerpt
        return not is_method and (value == 0 or bool(_FILLS_ITS_ARGUMENTS.match(syntax.last_name(call.callee))))

    def overload_for(self, functions: Functions, arguments: Sequence[Argument]) -> Closure | None:
        if self.nesting > MAX_NESTING:
            return None
        if self.language != "cpp":
            return functions.closures[-1]
        self.memory.spend(len(functions.closures))
        fitting = [closure for closure in functions.closures if self._fits(closure, functions, len(arguments))]
        if len(fitting) < 2:
            return fitting[0] if fitting else None
        return max(fitting, key=lambda closure: self._likeness(closure, arguments))

    def _fits(self, closure: Closure, functions: Functions, count: int) -> bool:
        function = closure.function
        required = sum(parameter.value is None for parameter in function.parameters)
        wanted = function.template.specialised_for if function.template else ()
        is_for_these = all(
            self.value_in(closure.scope, node) == given
            for node, given in zip(wanted, functions.template_arguments or [None], strict=False)
        )
        return required <= count <= len(function.parameters) and is_for_these

    def _likeness(self, closure: Closure, arguments: Sequence[Argument]) -> int:
        template = closure.function.template
        score = len(arguments) + 1 if template and template.specialised_for else 0
        for parameter, argument in zip(closure.function.parameters, arguments, strict=False):
            type_ = self.value_in(closure.scope, parameter.type) if parameter.type else None
            score += _is_of_type(pointed_to(argument.value), type_)
        return score

    def call(
        self,
        closure: Closure,
        this: Value,
        arguments: Sequence[Argument] | None,
        place: Place,
        template_arguments: Sequence[Value] = (),
    ) -> Value:
        """With `arguments` None, nothing in the code calls the function, and its parameters are not known."""
        function, is_method = closure.function, isinstance(closure.scope, ClassScope)
        self.entered.add(function)
        in_object = self.language == "cpp" and is_method and isinstance(this, Record)
        scope = Scope(this if in_object else closure.scope)
        caller, outer_scope, conditions = self.frame, self.scope, self.conditions
        callers = caller.callers if arguments is None else (place, *caller.callers)
        self.frame = Frame(scope, caller.depth + 1, self.memory.mark(), this, function, callers)
        self.scope = scope
        if not isinstance(function.owner, syntax.Instantiate):  # Those parameters are the class's, and bound there.
            self.bind_template(function.template, template_arguments)
        self._bind(function, self._own_argument(closure, this), arguments)
        result = self._result(self.execute(function.body))
        if function.returns and function.returns.type and not function.returns.is_pointer:
            result = self.of_type(self.run(function.returns.type), result, place)
        self.frame, self.scope, self.conditions = caller, outer_scope, conditions
        return self._seen_from_outside(result, place)

    def _own_argument(self, closure: Closure, this: Value) -> list[Argument]:
        """Python's `self` or `cls`."""
        decorators = closure.function.decorators
        if self.language == "cpp" or not isinstance(closure.scope, ClassScope) or "staticmethod" in decorators:
            return []
        return [Argument(closure.scope, None)] if "classmethod" in decorators else [Argument(this, None)] * bool(this)

    def bind_template(self, template: syntax.Template | None, values: Sequence[Value]) -> None:
        for position, parameter in enumerate(template.parameters if template else ()):
            value = values[position] if position < len(values) else self._default(parameter)
            self.scope.names[parameter.name] = Cell(parameter.name, value, is_const=True)

    def _default(self, parameter: Declare) -> Value:
        if parameter.value:
            return self.run(parameter.value)
        return self.memory.named(unknown_at(parameter.place), parameter.name, parameter.place, self.frame.depth)

    def _bind(self, function: Function, own: list[Argument], arguments: Sequence[Argument] | None) -> None:
        given = [*own, *(arguments or ())]
        is_vague = any(argument.is_unknown_spread for argument in given)
        positional = own if is_vague else [argument for argument in given if argument.keyword is None]
        keywords = {argument.keyword: argument for argument in given if argument.keyword is not None}
        for position, parameter in enumerate(function.parameters):
            argument = positional[position] if position < len(positional) else keywords.pop(parameter.name, None)
            if argument is None and parameter.value and not is_vague:
                argument = Argument(self._default_argument(parameter, is_assumed=arguments is None), None)
            self.scope.names[parameter.name] = self._parameter_cell(parameter, argument)
        rest, named_rest = function.gathers
        if rest:
            extra = [argument.value for argument in positional[len(function.parameters) :]]
            self.scope.names[rest] = Cell(
                rest, items_of(extra) if arguments is not None else unknown_at(function.place)
            )
        if named_rest:
            content = {key: Cell(key, argument.value) for key, argument in keywords.items()}
            self.scope.names[named_rest] = Cell(named_rest, Items(Cell("", content), True))

    def _default_argument(self, parameter: Declare, *, is_assumed: bool) -> Value:
        value = self._default(parameter)
        if is_assumed and (supplied := self.memory.supplied(parameter.name, library.MISSING)) is not library.MISSING:
            return supplied
        if is_assumed:
            self.assumed_defaults.append(Origin(parameter.name, parameter.place))
        return value

    def _parameter_cell(self, parameter: Declare, argument: Argument | None) -> Cell:
        if argument and argument.cell and parameter.is_reference and not parameter.is_const:
            return argument.cell
        type_ = self.run(parameter.type) if parameter.type else None
        value = self.initial_value(parameter, type_, argument) if argument else unknown_at(parameter.place)
        if isinstance(value, Unknown) and isinstance(type_, Kind):
            value.contents.adopted = value.contents.adopted or self.model.stand_in(type_.name, None)
        return self.new_cell(parameter, type_, value)

    def new_cell(self, declared: Declare, type_: Value, value: Value) -> Cell:
        kind = type_ if isinstance(type_, Kind) and not declared.is_pointer else None
        value = self.memory.named(value, declared.name, declared.place, self.frame.depth)
        return Cell(declared.name, library.converted(value, kind), self.frame.depth, kind, declared.is_const)

    def _result(self, leave: Leave | None) -> Value:
        """Joins the end of the function with each side of a branch that returned earlier."""
        value, has_failed = (leave.value, leave.is_failure) if leave else (None, False)
        has_value = not leave or leave.kind != "throw"
        for parked in reversed(self.frame.parked):
            if has_failed and not parked.leave.is_failure:
                self.memory.restore(self.frame.mark, parked.state)
                has_failed = False
            elif not parked.leave.is_failure:
                self.memory.join(self.frame.mark, parked.state, parked.doubt)
            value = either(value, parked.leave.value, parked.doubt) if has_value else parked.leave.value
            has_value = True
        return value

    def _seen_from_outside(self, result: Value, place: Place) -> Value:
        """The caller cannot tell the function's own variables apart from one call to the next."""
        if isinstance(result, Unknown) and any((origin.depth or 0) > self.frame.depth for origin in result.origins):
            seen = self.unknown(place)
            return Unknown(seen.origins, result.contents) if isinstance(seen, Unknown) else seen
        return result


def _is_of_type(value: Value, type_: Value) -> bool:
    if isinstance(value, Record) or isinstance(type_, ClassScope):
        return isinstance(value, Record) and value.of is type_
    if isinstance(type_, Kind) and arithmetic.is_number(value):
        return ("int" in type_.name or type_.name == "bool") == isinstance(value, int)
    return isinstance(type_, Kind) and getattr(value, "kind", None) == type_.name
