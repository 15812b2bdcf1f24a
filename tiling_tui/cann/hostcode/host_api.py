"""Follows calls on CANN's own objects: the tiling object, the TCubeTiling and the platform."""

import re
from collections.abc import Sequence

from tiling_tui.cann.gettiling.calls import (
    GET_TILING,
    GETTERS,
    MULTI_CORE_API,
    SETTERS,
    SINGLE_CORE_API,
    CallError,
    find_setter,
    plain_spelling,
)
from tiling_tui.cann.hostcode import steps
from tiling_tui.cann.hostcode.trace import Attempt, Gap, Operand, Step
from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.follow import library
from tiling_tui.interpreter.follow.expressions import Expressions
from tiling_tui.interpreter.follow.values import Argument, Cell, Items, Record, Tiler, Unknown, Value, pointed_to
from tiling_tui.interpreter.places import Place, TooComplex

MAX_ATTEMPTS = 64
MAX_HISTORY = 256

GET_TILING_NAMES = frozenset({GET_TILING.name, SETTERS[GET_TILING.name].cpp_name})
BASE_TILER = "(base class)"
"""The member that holds the tiling object within an object of a class derived from one."""

# Tensors, shapes and TCubeTiling have methods of these names too, so they do not mark a tiling object.
_AMBIGUOUS_SETTERS = ("set_dim", "enable_bias", "set_batch_num")
_ACCESSOR = re.compile(r"(set|get)_(\w+)")


class CannCalls(Expressions):
    def new_tiler(self, api: str | None, made_at: Place | None, *, has_platform: bool = True) -> Tiler:
        self.tilers.append(Tiler(api, made_at, has_platform))
        return self.tilers[-1]

    def as_tiler(self, value: Value) -> Tiler | None:
        value = pointed_to(value)
        if isinstance(value, Record):
            value = value.names[BASE_TILER].value if BASE_TILER in value.names else None
        return value if isinstance(value, Tiler) else value.contents.adopted if isinstance(value, Unknown) else None

    def cann_method(self, owner: Value, call: syntax.Invoke, name: str, arguments: Sequence[Argument]) -> Value:
        """MISSING when it is none of theirs."""
        if isinstance(owner, Unknown) and not owner.contents.adopted and self._is_setter(name, arguments):
            owner.contents.adopted = self.new_tiler(None, None)
        tiler = self.as_tiler(owner)
        if tiler and (isinstance(owner, Tiler) or find_setter(name) or name in GETTERS):
            return self._tiler_method(tiler, call, name, arguments)
        if isinstance(owner, Unknown | Record) and (accessor := _ACCESSOR.fullmatch(name)) and self.language == "cpp":
            return self._access_field(owner, accessor[1] == "set", accessor[2], arguments, call.place)
        if plain_spelling(name) == "getcorememsize" and arguments:
            return self._memory_size(arguments)
        return library.MISSING if arguments else library.platform_answer(name, self.chip)

    def _is_setter(self, name: str, arguments: Sequence[Argument]) -> bool:
        setter = find_setter(name)
        if setter is None or (self.language == "cpp") == ("_" in name):
            return False
        return len(arguments) == 1 if setter.name in (*_AMBIGUOUS_SETTERS, GET_TILING.name) else bool(arguments)

    def _tiler_method(self, tiler: Tiler, call: syntax.Invoke, name: str, arguments: Sequence[Argument]) -> Value:
        if name == "get":
            return tiler  # A smart pointer's.
        if name in GETTERS or name.startswith("Print"):
            return self._getter(tiler, arguments, name, call.place)
        if find_setter(name) is None or any(argument.is_unknown_spread for argument in arguments):
            self.add_gap(tiler, "method" if find_setter(name) is None else "spread", call.place)
            return self.unknown(call.place)
        operands = () if name in GET_TILING_NAMES else self._operands(name, arguments, call.place)
        step = Step(name, operands, call.place, self.conditions, self.frame.callers, self.frame.is_testing)
        if name in GET_TILING_NAMES:
            self._fill(self.add_attempt(tiler, step), tiler, arguments)
        self._record(tiler, step)
        # The first GetTiling that fails decides, so what comes after one matters only if it succeeded.
        return 0

    def _operands(self, name: str, arguments: Sequence[Argument], place: Place) -> tuple[Operand, ...]:
        only = pointed_to(arguments[0].value) if len(arguments) == 1 else None
        if plain_spelling(name) == "setmatmulconfigparams" and isinstance(only, Record):
            arguments = [Argument(cell.value, None, keyword=key) for key, cell in only.names.items()]
        elif plain_spelling(name) == "setmatmulconfigparams" and isinstance(only, Items):
            arguments = self.unpacked(only)
        return tuple(self.operand(argument, place) for argument in arguments)

    def unpacked(self, items: Items) -> list[Argument]:
        content = items.content.value if isinstance(items.content.value, dict) else {}
        return [Argument(c.value, None, keyword=key if isinstance(key, str) else None) for key, c in content.items()]

    def add_gap(self, tiler: Tiler, reason: str, place: Place) -> None:
        self._record(tiler, Gap(reason, place, self.conditions))

    def _record(self, tiler: Tiler, event: Step | Gap) -> None:
        if len(tiler.history) >= MAX_HISTORY:
            raise TooComplex
        tiler.history.append(event)

    def add_attempt(self, tiler: Tiler, step: Step) -> Attempt:
        attempt = Attempt(_api_of(tiler), tuple(tiler.history), step, tiler.made_at, tiler.has_platform)
        if len(self.trace.attempts) >= MAX_ATTEMPTS:
            raise TooComplex
        self.trace.attempts.append(attempt)
        return attempt

    def _fill(self, attempt: Attempt, tiler: Tiler, arguments: Sequence[Argument]) -> None:
        """From now on, writes to the TCubeTiling's fields are recorded."""
        tiling = pointed_to(arguments[0].value) if arguments else None
        if isinstance(tiling, Unknown):
            fields = self._settled_fields(tiler)
            tiling.contents.filled_by = attempt
            tiling.contents.members = {name: Cell(name, value, field_of=attempt) for name, value in fields.items()}

    def _settled_fields(self, tiler: Tiler) -> dict[str, int]:
        self.memory.spend(len(tiler.history) * 8)
        known = [event for event in tiler.history if isinstance(event, Step) and self._is_decided(event)]
        if len(known) < len(tiler.history):
            return {}
        try:
            return steps.settled_fields(self.chip, _api_of(tiler), [steps.call_of(s, self.language) for s in known])
        except CallError:
            return {}

    def _is_decided(self, step: Step) -> bool:
        taken = {(condition.branch, condition.side) for condition in self.conditions}
        is_sure = all(c.is_remainder or (c.branch, c.side) in taken for c in step.conditions)
        return is_sure and not any(operand.origins for operand in step.operands)

    def _getter(self, tiler: Tiler, arguments: Sequence[Argument], name: str, place: Place) -> Value:
        for argument in arguments:
            if argument.cell:
                self.memory.forget(argument.cell, argument.place or place)
        return self._settled_fields(tiler).get(plain_spelling(name).removeprefix("get")) or self.unknown(place)

    def _access_field(self, owner: Value, sets: bool, field: str, arguments: Sequence[Argument], place: Place) -> Value:
        if len(arguments) != int(sets):
            return library.MISSING
        cell = self.member(owner, field, place)
        if sets:
            self.store(cell, arguments[0], place)
        return cell.value

    def _memory_size(self, arguments: Sequence[Argument]) -> Value:
        size = library.memory_size(arguments[0].value, self.chip)
        if size is not None and len(arguments) > 1 and arguments[1].cell:
            self.memory.write(arguments[1].cell, size)
        return library.MISSING if size is None else size


def _api_of(tiler: Tiler) -> str:
    """Where the code does not show the class, its calls do."""
    is_multi_core = any(isinstance(e, Step) and steps.step_setter(e).multi_core_only for e in tiler.history)
    return tiler.api or (MULTI_CORE_API if is_multi_core else SINGLE_CORE_API)
