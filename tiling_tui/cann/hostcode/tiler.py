"""CANN's tiling objects and TCubeTiling, as models for the interpreter, for a lone host file and a project alike.

A tiling object only records its calls. Where they are all known, GetTiling fills in the tiling that is predicted.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from tiling_tui.cann.gettiling.calls import (
    APIS,
    ENUMS,
    GET_TILING,
    GETTERS,
    MULTI_CORE_API,
    SETTERS,
    SINGLE_CORE_API,
    Call,
    CallError,
    Parameter,
    enum_member,
    find_parameter,
    find_setter,
    plain_spelling,
)
from tiling_tui.cann.gettiling.prediction import predict, replay
from tiling_tui.cann.gettiling.tiling_struct import MEMBERS, pyasc_name, struct_members
from tiling_tui.cann.hostcode.steps import call_of, step_setter
from tiling_tui.cann.hostcode.trace import (
    Attempt,
    Condition,
    FieldWrite,
    MissingValue,
    Operand,
    TilerGap,
    TilerStep,
    distinct,
)
from tiling_tui.cann.platform import Platform
from tiling_tui.cann.project.dtypes import BY_NUMBER
from tiling_tui.chips.table import Chip, default_chip
from tiling_tui.interpreter.ctype import I32, I64, EnumType, ModelType, model_type
from tiling_tui.interpreter.engine.objects import INTEGERS, value_of
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import OUT, Model
from tiling_tui.interpreter.open_ends import ALWAYS, OpenEnds, Site, name_for
from tiling_tui.interpreter.places import Place, TooComplex
from tiling_tui.interpreter.syntax import Language
from tiling_tui.interpreter.values import Braces, Cell, Pointer, Record, Unknown
from tiling_tui.terms.arithmetic import ceil_div

MAX_ATTEMPTS = 64
MAX_HISTORY = 256
ADOPTED = "(tiling object)"
"""The member under which an object of unknown type is a tiling object."""

CUBE_TILING = Model(
    prelude="struct TCubeTiling {\n"
    + "".join(
        f"int32_t {name} = 0; void set_{name}(int32_t value) {{ {name} = value; }} "
        f"int32_t get_{name}() const {{ return {name}; }}\n"
        for name in MEMBERS
    )
    + "size_t GetDataSize() const { return sizeof(*this); }\n"
    + "void SaveToBuffer(void* buffer, size_t size) { *(TCubeTiling*)buffer = *this; } };\n"
)
TILER = Model(
    CUBE_TILING,
    prelude="""
struct MatmulConfigParams {
    int32_t mmConfigType = 1; bool enableL1CacheUB = false; ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    MatrixTraverse traverse = MatrixTraverse::NOSET; bool enVecND2NZ = false;
};
struct PlatformInfo { SocVersion socVersion; uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0; };
""",
)
"""It takes `DataType` from the host's model, and of the machine's state only `chip`."""

_ALIASES = {"TPosition": {"LCM": "VECCALC", "SHM": "SPM"}, "CubeFormat": {"ROW_MAJOR": "ND"}}
ENUM_TYPES = {
    kind: TILER.enum(f"matmul_tiling::{kind}", codes | {a: codes[b] for a, b in _ALIASES.get(kind, {}).items()})
    for kind, codes in ENUMS.items()
    if kind != "DataType"
}
_PLATFORM_INFO = {"l1Size": "L1", "l0ASize": "L0A", "l0BSize": "L0B", "l0CSize": "L0C", "ubSize": "UB"}
_MAY_BE_REFUSED = ("set_fix_split", "set_buffer_space")


@dataclass
class Ledger:
    """What one run has done with tiling objects. With `ends` it is a lone file's, where GetTiling always succeeds."""

    language: Language = "cpp"
    ends: OpenEnds | None = None
    attempts: list[Attempt] = field(default_factory=list)
    tilers: list["Tiler"] = field(default_factory=list)
    filled: dict[Attempt, dict[str, tuple[Cell, int]]] = field(default_factory=dict)
    """The members that each GetTiling filled in, with their values then."""


def ledger_of(m: Machine) -> Ledger:
    ledger: Ledger = m.variables.setdefault(Ledger, Ledger())  # type: ignore[arg-type, assignment]
    return ledger


@dataclass(eq=False)
class Tiler:
    api: str | None
    chip: Chip
    """The chip whose sizes it has."""
    made_at: Place | None
    """None where code that was not followed may have made it or set it up."""
    has_platform: bool = True
    history: list[TilerStep | TilerGap] = field(default_factory=list)
    members: Mapping[str, int] | None = None
    """Of the tiling that its last GetTiling gave, if that is known."""
    latest: Cell = field(default_factory=lambda: Cell(None, None, ALWAYS))
    """It changes with each call, so that no loop that makes one is skipped as regular."""

    @property
    def type(self) -> ModelType:
        return model_type(self.api or SINGLE_CORE_API)

    def record(self, m: Machine, event: TilerStep | TilerGap) -> None:
        if len(self.history) >= MAX_HISTORY:
            raise TooComplex
        self.history.append(event)
        m.store(self.latest, object())

    def lose_track(self, m: Machine, reason: str) -> None:
        self.record(m, TilerGap(reason, m.place, conditions_of(m)))


def new_tiler(m: Machine, api: str | None, made_at: Place | None) -> Tiler:
    ledger_of(m).tilers.append(tiler := Tiler(api, m.state.chip, made_at))
    return tiler


def as_tiler(m: Machine, item: Any) -> Tiler | None:
    """Through a pointer, a derived class or an object of unknown type."""
    value = value_of(item)
    if type(value) is Pointer:
        value = value_of(value.memory)
    if type(value) is Record:
        value = next((cell.value for key, cell in value.fields.items() if key.startswith("(")), None)
    if type(value) is Unknown and (ends := ledger_of(m).ends):
        value = value_of(ends.members_of(value).get(ADOPTED))
    return value if type(value) is Tiler else None


def lose_track_of(m: Machine, name: str, arguments: Sequence[Any]) -> None:
    """For `Model.on_unfollowed`: a call that was not followed may have called setters on what it got."""
    for tiler in filter(None, (as_tiler(m, argument) for argument in arguments)):
        tiler.lose_track(m, "passed-on" if name else "unreadable")


def origins_of(unknown: Unknown) -> tuple[MissingValue, ...]:
    named = (
        MissingValue(c.name if c.reason == "name" and c.name else name_for(c.place), c.place) for c in unknown.causes
    )
    return distinct(named)


def conditions_of(m: Machine) -> tuple[Condition, ...]:
    waiting = {id(path.branch) for path in m.pending}
    return tuple(Condition(b.serial, b.side, origins_of(b.cause), id(b) in waiting) for b in m.branches)


@TILER.type(*APIS, "MatmulApiTilingBase")
def _construct(m: Machine, kind: ModelType, *given: Any) -> Tiler:
    tiler = new_tiler(m, kind.name if kind.name in APIS else None, m.place)
    platform, chip = given[0] if given else None, tiler.chip
    if not given:
        tiler.has_platform = False
        if chip.traits.architecture != default_chip().traits.architecture:
            tiler.chip = default_chip()  # Such an object assumes the sizes of a 910B.
    elif isinstance(platform, Platform) and isinstance(reserved := platform.reserved.value, int):
        tiler.chip = chip._replace(hardware=chip.hardware._replace(UB_SIZE=chip.hardware.UB_SIZE - reserved))
    elif type(platform) is Record and _states_other_sizes(platform, chip):
        tiler.lose_track(m, "platform")
    return tiler


def _states_other_sizes(platform: Record, chip: Chip) -> bool:
    sizes = ((platform[name], memory) for name, memory in _PLATFORM_INFO.items() if name in platform.fields)
    return any(
        size - getattr(chip.hardware, f"{memory}_SIZE") not in (0, chip.reserved_bytes)
        for size, memory in sizes
        if isinstance(size, int) and size
    )


@TILER.method(Tiler, "copy")
def _copy(m: Machine, tiler: Tiler) -> Tiler:
    return replace(tiler, history=list(tiler.history))


@TILER.method(Tiler, "*", params=(OUT,) * 8)
def tiler_method(m: Machine, tiler: Tiler, *items: Any) -> Any:
    name, ledger = m.callee, ledger_of(m)
    if name in GETTERS:
        return _getter(m, tiler, plain_spelling(name), items)
    if name.startswith("Print") or name == "EnableL1BankConflictOptimise":
        return m.unknown("data", name)
    if (setter := find_setter(name)) is None:
        tiler.lose_track(m, "method")
        return m.unknown("call", name)
    site = ledger.ends.sites[-1] if ledger.ends and ledger.ends.sites else Site(m.place, ())
    is_get_tiling = setter.name == GET_TILING.name
    operands = () if is_get_tiling else _operands(name, [value_of(item) for item in items], site)
    callers = tuple(place for place in reversed(m.stack[1 if ledger.ends else 0 :]) if not place.file.is_prelude)
    step = TilerStep(name, operands, m.place, conditions_of(m), callers, site.use in ("tested", "checked"))
    if is_get_tiling:
        return _get_tiling(m, tiler, step, items[0] if items else None)
    tiler.record(m, step)
    if ledger.ends or setter.name not in _MAY_BE_REFUSED:
        return I32.of(0)
    calls = known_calls(m, tiler)
    return m.unknown("call", name) if calls is None else I32.of(replay(tiler.chip, _api_of(tiler), calls)[1][-1] or 0)


@TILER.function(
    *(f"{api}MatmulGetTmpBufSize{v}" for api in ("", "MultiCore", "Batch") for v in ("", "V2")), params=(None, OUT)
)
def _temporary_sizes(m: Machine, tiling: Any, sizes: Any) -> Any:
    m.spoil(sizes, m.unknown("call", m.callee))
    return I32.of(0)


def _operands(name: str, values: Sequence[Any], site: Site) -> tuple[Operand, ...]:
    setter, written = find_setter(name), site.arguments
    if setter is SETTERS["set_matmul_config_params"] and len(values) == 1:
        whole = values[0]
        if type(whole) is Braces or hasattr(whole, "fields"):
            values, written = [*map(value_of, whole.items if type(whole) is Braces else whole.fields.values())], ()
    parameters = setter.parameters_for(len(values)) if setter else ()
    operands = []
    for position, value in enumerate(values):
        place, keyword = written[position] if len(written) == len(values) else (None, None)
        parameter = find_parameter(parameters, keyword) if keyword else (*parameters, *[None] * 8)[position]
        operands.append(operand_of(value, place, site.place, parameter)._replace(keyword=keyword))
    return tuple(operands)


def operand_of(value: Any, place: Place | None, statement: Place, parameter: Parameter | None = None) -> Operand:
    if not isinstance(value, (*INTEGERS, float, str, type(None))):
        where = place or statement
        origins = origins_of(value) if type(value) is Unknown else (MissingValue(name_for(where), where),)
        return Operand(None, origins, place)
    if isinstance(value, bool) or not isinstance(value, INTEGERS):
        return Operand(float(value) if isinstance(value, float) else value, (), place)
    kind = getattr(value, "type", None)
    if isinstance(kind, EnumType) and parameter and parameter.kind in ENUMS:
        spelling = BY_NUMBER.get(int(value)) if parameter.kind == "DataType" else None
        if member := enum_member(parameter.kind, spelling or kind.of(int(value)).name):
            return Operand(member, (), place, is_enum=True)
    return Operand(int(value), (), place)


def _api_of(tiler: Tiler) -> str:
    """Where the code does not show the class, its calls do."""
    owners = (step_setter(event).only_in for event in tiler.history if isinstance(event, TilerStep))
    return tiler.api or next(filter(None, owners), SINGLE_CORE_API)


def add_attempt(m: Machine, tiler: Tiler, step: TilerStep) -> Attempt:
    attempts = ledger_of(m).attempts
    if len(attempts) >= MAX_ATTEMPTS:
        raise TooComplex
    attempts.append(Attempt(_api_of(tiler), tiler.chip, tuple(tiler.history), step, tiler.made_at, tiler.has_platform))
    return attempts[-1]


def known_calls(m: Machine, tiler: Tiler) -> list[Call] | None:
    """None unless each of them is sure to have been made, with known arguments."""
    taken = {(branch.serial, branch.side) for branch in m.branches}
    steps = [event for event in tiler.history if isinstance(event, TilerStep)]
    is_sure = all(c.is_remainder or (c.branch, c.side) in taken for step in steps for c in step.conditions)
    if is_sure and len(steps) == len(tiler.history) and not any(o.origins for step in steps for o in step.operands):
        with suppress(CallError):
            return [call_of(step, ledger_of(m).language) for step in steps]
    return None


def _get_tiling(m: Machine, tiler: Tiler, step: TilerStep, target: Any) -> Any:
    ledger, attempt, code = ledger_of(m), add_attempt(m, tiler, step), None
    tiler.members = None
    if (calls := known_calls(m, tiler)) is not None:
        m.spend(200)
        settings, _ = replay(tiler.chip, attempt.api, calls)
        prediction = predict(settings)
        code = prediction.code
        tiler.members = struct_members(settings, prediction.tiling.result_fields) if prediction.tiling else None
    tiler.record(m, step)
    if ledger.ends or not code:
        _fill(m, attempt, target, tiler.members)
    # In a lone file the first GetTiling that fails decides, so what comes after one matters only if it succeeded.
    return I64.of(0) if ledger.ends else m.unknown("call", "GetTiling", I64) if code is None else I64.of(code)


def _fill(m: Machine, attempt: Attempt, target: Any, members: Mapping[str, int] | None) -> None:
    ledger, tiling = ledger_of(m), value_of(target)
    if type(tiling) is Unknown and ledger.ends:
        cells = {name: Cell(I32 if ledger.language == "cpp" else None, None, ALWAYS) for name in MEMBERS}
        ledger.ends.members_of(tiling).update(cells | {pyasc_name(name): cell for name, cell in cells.items()})
    elif type(tiling) is Record:
        cells = {name: tiling.fields[name] for name in MEMBERS if name in tiling.fields}
    else:
        m.spoil(target, m.unknown("call", "GetTiling"))
        return
    for name, cell in cells.items():
        m.store(cell, I32.of(I32.wrapped(members[name])) if members else m.unknown("call", "GetTiling", I32))
        if ledger.ends:
            ledger.ends.watchers[cell] = _watcher(m, attempt, name)
    ledger.filled[attempt] = {name: (cell, members[name]) for name, cell in cells.items() if members}


def _watcher(m: Machine, attempt: Attempt, name: str) -> Callable[[Any, Place | None, Place], None]:
    def note(value: Any, value_place: Place | None, place: Place) -> None:
        attempt.writes.append(
            FieldWrite(plain_spelling(name), operand_of(value, value_place, place), place, conditions_of(m))
        )

    return note


def _getter(m: Machine, tiler: Tiler, name: str, outputs: Sequence[Any]) -> Any:
    unknown, members = m.unknown("call", m.callee), tiler.members
    if name.startswith("getbase"):
        return I32.of(members[f"base{name[-1].upper()}"]) if members else unknown
    figures: list[Any] = []
    if members and name == "getsingleshape":
        figures = [members[f"singleCore{axis}"] for axis in "MNK"]
    elif members and tiler.api == MULTI_CORE_API and members["usedCoreNum"]:
        figures = [members["usedCoreNum"], *(ceil_div(members[a], members[f"singleCore{a}"]) for a in "MN")]
    for cell, figure in zip(outputs, [*figures, *[unknown] * len(outputs)], strict=False):
        if isinstance(cell, Cell):
            m.assign(cell, figure)
    return I32.of(0) if outputs else tuple(figures) or unknown
