"""CANN's host API as a model for the follower: the tiling object, the TCubeTiling and the platform."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from tiling_tui.cann.gettiling.calls import (
    APIS,
    ENUMS,
    GET_TILING,
    GETTERS,
    MULTI_CORE_API,
    SETTERS,
    SINGLE_CORE_API,
    CallError,
    enum_member,
    find_setter,
    plain_spelling,
)
from tiling_tui.cann.hostcode import steps
from tiling_tui.cann.hostcode.trace import Attempt, Gap, Operand, Step, Trace, Write
from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.arithmetic import is_number
from tiling_tui.interpreter.follow import library
from tiling_tui.interpreter.follow.follower import Follower
from tiling_tui.interpreter.follow.values import (
    Argument,
    Cell,
    Condition,
    Items,
    Kind,
    Modelled,
    Record,
    Unknown,
    Value,
    is_scalar,
    pointed_to,
)
from tiling_tui.interpreter.places import Place, TooComplex

MAX_ATTEMPTS = 64
MAX_HISTORY = 256

_GET_TILING_NAMES = frozenset({GET_TILING.name, SETTERS[GET_TILING.name].cpp_name})
_FRAMEWORK_ORDER = ("GetShapeAttrsInfo", "GetPlatformInfo", "DoOpTiling", "DoLibApiTiling")
"""The order in which the TilingBaseClass of CANN's operator libraries calls these methods."""
# Tensors, shapes and TCubeTiling have methods of these names too, so they do not mark a tiling object.
_AMBIGUOUS_SETTERS = ("set_dim", "enable_bias", "set_batch_num")
_ACCESSOR = re.compile(r"(set|get)_(\w+)")
_MEMORIES = {
    "L0_A": "L0A_SIZE", "L0_B": "L0B_SIZE", "L0_C": "L0C_SIZE", "L1": "L1_SIZE", "L2": "L2_SIZE", "UB": "UB_SIZE",
    "HBM": "HBM_SIZE", "BT": "BT_SIZE", "FB": "FP_SIZE",
}  # fmt: skip
_PLATFORM_INFO = {
    "l1Size": "L1_SIZE", "l0ASize": "L0A_SIZE", "l0BSize": "L0B_SIZE", "l0CSize": "L0C_SIZE", "ubSize": "UB_SIZE",
}  # fmt: skip
_SOC_VERSIONS = ("ASCEND910", "ASCEND910B", "ASCEND310P", "ASCEND310B")
_CPP_NAMES = {
    **{name: name for name in (*_MEMORIES, *_SOC_VERSIONS)},
    "GRAPH_SUCCESS": 0, "ACL_SUCCESS": 0, "GRAPH_FAILED": 0xFFFFFFFF,
    "GetSizeByDataType": library.NAMES["cpp"]["sizeof"],
}  # fmt: skip


def follow(program: syntax.Program, chip: Chip, settings: Mapping[str, Value], control: Control) -> Trace:
    api = _HostApi(program.language, chip, settings, control)
    trace, follower = api.trace, api.follower
    try:
        api.follow(program)
    except (TooComplex, RecursionError):
        trace.is_cut_short = True
    trace.assumed_undefined, trace.assumed_defaults = program.assumed_undefined, follower.assumed_defaults
    trace.used_settings, trace.steps = follower.memory.used_settings | program.used_settings, follower.memory.steps
    trace.gaps = [Gap("unreadable", node.place) for node in follower.unreadable if node.mentioned & _GET_TILING_NAMES]
    trace.attempts = [attempt for attempt in trace.attempts if attempt.history or attempt.made_at]
    return trace


@dataclass(eq=False)
class Tiler(Modelled):
    kind: str | None
    made_at: Place | None
    has_platform: bool = True
    history: list[Step | Gap] = field(default_factory=list)

    def copy(self) -> "Tiler":
        return replace(self, history=list(self.history))

    def lose_track(self, reason: str, place: Place, conditions: tuple[Condition, ...] = ()) -> None:
        self.record(Gap(reason, place, conditions))

    def record(self, event: Step | Gap) -> None:
        if len(self.history) >= MAX_HISTORY:
            raise TooComplex
        self.history.append(event)


class _HostApi:
    failure_codes = frozenset({-1, _CPP_NAMES["GRAPH_FAILED"]})

    def __init__(self, language: syntax.Language, chip: Chip, settings: Mapping[str, Value], control: Control) -> None:
        self.language, self.chip, self.trace = language, chip, Trace(language)
        self.tilers: list[Tiler] = []
        self.follower = Follower(language, self, settings, control)

    def follow(self, program: syntax.Program) -> None:
        follower, trace = self.follower, self.trace
        follower.run_top_level(program)
        follower.enter_uncalled(_GET_TILING_NAMES, _FRAMEWORK_ORDER, lambda: bool(trace.attempts))
        if trace.attempts or any(closure.function.called & _GET_TILING_NAMES for closure in follower.defined):
            return
        # People paste the setters and leave out the GetTiling that follows them.
        follower.enter_uncalled(frozenset({"SetAType", "set_a_type"}), _FRAMEWORK_ORDER, lambda: False)
        for tiler in self.tilers:
            made = [event for event in tiler.history if isinstance(event, Step)]
            if any(steps.step_setter(step).name == "set_a_type" for step in made):
                self.add_attempt(tiler, made[-1])
                trace.lacks_get_tiling = True

    def meaning_of(self, name: str, *, is_qualified: bool) -> Value:
        """Unqualified, a short name such as `L1` is likelier the user's own."""
        if not is_qualified and len(name) <= 2 and name not in ("GM", "ND", "NZ"):
            return library.MISSING
        if name in (*APIS, "MatmulConfigParams"):
            return Kind(name)
        if self.language == "cpp" and name in _CPP_NAMES:
            return _CPP_NAMES[name]
        if name.startswith(("DT_", "ACL_")) or (self.language == "pyasc" and is_qualified and name.islower()):
            return enum_member("DataType", name) or library.MISSING
        kinds = (kind for kind in ENUMS if kind != "DataType" and name.isupper())
        return next(filter(None, (enum_member(kind, name) for kind in kinds)), library.MISSING)

    def stand_in(self, kind: str, made_at: Place | None) -> Tiler | None:
        return self.new_tiler(kind, made_at) if kind in APIS else None

    def construct(self, kind: str, arguments: Sequence[Argument], place: Place) -> Value:
        if kind == "MatmulConfigParams":
            parameters = SETTERS["set_matmul_config_params"].parameters
            names = (parameter.name if self.language == "cpp" else parameter.keyword for parameter in parameters)
            record = Record(None, {name: Cell(name, p.default) for name, p in zip(names, parameters, strict=True)})
            self.follower.fill_in_order(record, arguments, place)
            return record
        if kind not in APIS:
            return library.MISSING
        platform = arguments[0].value if arguments else None
        if original := self._as_tiler(platform):
            return original.copy()
        tiler = self.new_tiler(kind, place, has_platform=bool(arguments))
        if states_other_sizes(platform, self.chip):
            tiler.lose_track("platform", place, self.follower.conditions)
        return tiler

    def new_tiler(self, api: str | None, made_at: Place | None, *, has_platform: bool = True) -> Tiler:
        self.tilers.append(Tiler(api, made_at, has_platform))
        return self.tilers[-1]

    def _as_tiler(self, value: Value) -> Tiler | None:
        return found if isinstance(found := self.follower.as_modelled(value), Tiler) else None

    def method(self, owner: Value, call: syntax.Invoke, name: str, arguments: Sequence[Argument]) -> Value:
        """MISSING when it is none of theirs."""
        if isinstance(owner, Unknown) and not owner.contents.adopted and self._is_setter(name, arguments):
            owner.contents.adopted = self.new_tiler(None, None)
        tiler = self._as_tiler(owner)
        if tiler and (isinstance(owner, Tiler) or find_setter(name) or name in GETTERS):
            return self._tiler_method(tiler, call, name, arguments)
        if isinstance(owner, Unknown | Record) and (accessor := _ACCESSOR.fullmatch(name)) and self.language == "cpp":
            return self._access_field(owner, accessor[1] == "set", accessor[2], arguments, call.place)
        if plain_spelling(name) == "getcorememsize" and arguments:
            return self._memory_size(arguments)
        return library.MISSING if arguments else platform_answer(name, self.chip)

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
            tiler.lose_track("spread" if find_setter(name) else "method", call.place, self.follower.conditions)
            return self.follower.unknown(call.place)
        operands = () if name in _GET_TILING_NAMES else self._operands(name, arguments, call.place)
        step = Step(
            name,
            operands,
            call.place,
            self.follower.conditions,
            self.follower.frame.callers,
            self.follower.frame.is_testing,
        )
        if name in _GET_TILING_NAMES:
            self._fill(self.add_attempt(tiler, step), tiler, arguments)
        tiler.record(step)
        # The first GetTiling that fails decides, so what comes after one matters only if it succeeded.
        return 0

    def _operands(self, name: str, arguments: Sequence[Argument], place: Place) -> tuple[Operand, ...]:
        only = pointed_to(arguments[0].value) if len(arguments) == 1 else None
        if plain_spelling(name) == "setmatmulconfigparams" and isinstance(only, Record):
            arguments = [Argument(cell.value, None, keyword=key) for key, cell in only.names.items()]
        elif plain_spelling(name) == "setmatmulconfigparams" and isinstance(only, Items):
            arguments = self.follower.unpacked(only)
        return tuple(self.operand(argument, place) for argument in arguments)

    def operand(self, argument: Argument, place: Place) -> Operand:
        value = argument.value
        if not is_scalar(value) and not isinstance(value, Unknown):
            value = self.follower.unknown(argument.place or place)
        keyword = None if argument.keyword is None else str(argument.keyword)
        if isinstance(value, Unknown):
            return Operand(None, value.origins, argument.place, keyword)
        return Operand(value, (), argument.place, keyword)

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

            def note(name: str, argument: Argument, place: Place) -> None:
                attempt.writes.append(Write(name, self.operand(argument, place), place, self.follower.conditions))

            fields = self._settled_fields(tiler)
            tiling.contents.on_write = note
            tiling.contents.members = {name: Cell(name, value, on_write=note) for name, value in fields.items()}

    def _settled_fields(self, tiler: Tiler) -> dict[str, int]:
        self.follower.memory.spend(len(tiler.history) * 8)
        known = [event for event in tiler.history if isinstance(event, Step) and self._is_decided(event)]
        if len(known) < len(tiler.history):
            return {}
        try:
            return steps.settled_fields(self.chip, _api_of(tiler), [steps.call_of(s, self.language) for s in known])
        except CallError:
            return {}

    def _is_decided(self, step: Step) -> bool:
        taken = {(condition.branch, condition.side) for condition in self.follower.conditions}
        is_sure = all(c.is_remainder or (c.branch, c.side) in taken for c in step.conditions)
        return is_sure and not any(operand.origins for operand in step.operands)

    def _getter(self, tiler: Tiler, arguments: Sequence[Argument], name: str, place: Place) -> Value:
        for argument in arguments:
            if argument.cell:
                self.follower.memory.forget(argument.cell, argument.place or place)
        return self._settled_fields(tiler).get(plain_spelling(name).removeprefix("get")) or self.follower.unknown(place)

    def _access_field(self, owner: Value, sets: bool, field: str, arguments: Sequence[Argument], place: Place) -> Value:
        if len(arguments) != int(sets):
            return library.MISSING
        cell = self.follower.member(owner, field, place)
        if sets:
            self.follower.store(cell, arguments[0], place)
        return cell.value

    def _memory_size(self, arguments: Sequence[Argument]) -> Value:
        size = memory_size(arguments[0].value, self.chip)
        if size is not None and len(arguments) > 1 and arguments[1].cell:
            self.follower.memory.write(arguments[1].cell, size)
        return library.MISSING if size is None else size


def _api_of(tiler: Tiler) -> str:
    """Where the code does not show the class, its calls do."""
    is_multi_core = any(isinstance(e, Step) and steps.step_setter(e).only_in == MULTI_CORE_API for e in tiler.history)
    return tiler.kind or (MULTI_CORE_API if is_multi_core else SINGLE_CORE_API)


def platform_answer(method: str, chip: Chip) -> Value:
    """What a query of the platform without arguments gives, or MISSING."""
    # GetCoreNum counts vector cores where the two kinds are separate, and they are equal in number elsewhere.
    answers = {
        "getcorenumaic": chip.hardware.aic_core_num,
        "getcorenumaiv": chip.hardware.aiv_core_num,
        "getcorenum": chip.hardware.aiv_core_num,
    }
    if plain_spelling(method) == "getsocversion" and chip.traits.soc_version in _SOC_VERSIONS:
        return chip.traits.soc_version
    return answers.get(plain_spelling(method), library.MISSING)


def memory_size(memory: Value, chip: Chip) -> int | None:
    return getattr(chip.hardware, _MEMORIES[memory]) if isinstance(memory, str) and memory in _MEMORIES else None


def states_other_sizes(platform: Value, chip: Chip) -> bool:
    """Whether it is a PlatformInfo struct that the code filled with a size which is not the chip's."""
    members = platform.contents.members if isinstance(platform, Unknown) else {}
    if isinstance(platform, Items) and isinstance(platform.content.value, dict):
        members = platform.content.value
    return any(
        cell.value - getattr(chip.hardware, _PLATFORM_INFO[name]) not in (0, chip.reserved_bytes)
        for name, cell in members.items()
        if name in _PLATFORM_INFO and is_number(cell.value)
    )
