"""Follows one host file, or a paste, to its GetTiling calls. What the text does not give is an unknown with a name."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from tiling_tui.cann.gettiling.calls import APIS, ENUMS, GET_TILING, SETTERS, enum_member, find_setter
from tiling_tui.cann.hostcode.sources import Headers, language_of
from tiling_tui.cann.hostcode.steps import step_setter
from tiling_tui.cann.hostcode.tiler import (
    ADOPTED,
    ENUM_TYPES,
    TILER,
    Ledger,
    Tiler,
    add_attempt,
    as_tiler,
    ledger_of,
    lose_track_of,
    new_tiler,
    tiler_method,
)
from tiling_tui.cann.hostcode.trace import Attempt, MissingValue, TilerGap, TilerStep, Trace
from tiling_tui.cann.platform import Platform, pointer_to
from tiling_tui.cann.project.dtypes import DTYPES
from tiling_tui.cann.project.host_api import DATA_TYPE, FORMAT, HOST_API
from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.core.source import Source
from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import CType, EnumType, ModelType, model_type
from tiling_tui.interpreter.engine import calls, objects
from tiling_tui.interpreter.entry_points import CallGraph, CppEntries, Routine, with_missing_classes
from tiling_tui.interpreter.loading import Loader, Program
from tiling_tui.interpreter.machine import MAX_STEPS, Machine
from tiling_tui.interpreter.model import OUT, Model
from tiling_tui.interpreter.open_ends import ALWAYS, OpenEnds
from tiling_tui.interpreter.places import Place, TooComplex
from tiling_tui.interpreter.pruning import pruned
from tiling_tui.interpreter.values import Aborted, Cell, Halt, LimitReached, Pointer, Record, Unknown

_GET_TILING = frozenset({GET_TILING.name, SETTERS[GET_TILING.name].cpp_name})
_FIRST_SETTER = frozenset({"SetAType", "set_a_type"})
_KERNEL_MARKS = frozenset({"__global__", "__aicore__", "__vector__", "__cube__", "__simd_vf__", "__simt_vf__"})
_FRAMEWORK_ORDER = ("GetShapeAttrsInfo", "GetPlatformInfo", "DoOpTiling", "DoLibApiTiling")
"""The order in which the TilingBaseClass of CANN's operator libraries calls these methods."""
_AMBIGUOUS_SETTERS = ("set_dim", "enable_bias", "set_batch_num", GET_TILING.name)
"""Tensors and shapes have methods of these names too, with other arguments."""
_ACCESSOR = re.compile(r"(set|get)_(\w+)")
_TILING_CODE = re.compile(r"\b(?:Set[A-Z]\w+|EnableBias|GetTiling) ?\(")
_PLATFORM_QUERIES = {"get_core_num_aic": "GetCoreNumAic", "get_core_num_aiv": "GetCoreNumAiv"}
_PYTHON_PRELUDE = """
class MatmulConfigParams:
    mm_config_type: int = 1
    enable_l1_cache_ub: bool = False
    schedule_type: int = host.INNER_PRODUCT
    traverse: int = host.NOSET
    en_vec_nd2nz: bool = False
def ceildiv(a, b): return -(-a // b)
cdiv = ceildiv
"""

_OBJECTS = Model()
"""Objects whose type is not known."""


class _State:
    """What the models of the host find as the machine's state."""

    def __init__(self, m: Machine, chip: Chip, trace: Trace) -> None:
        self.chip, self.trace, self.data = chip, trace, m.cell(None)
        self.compile_info: Any = None
        self.unfollowed: set[str] = set()


class ParsedCode(NamedTuple):
    """A file that can be followed again and again, with other values or on another chip."""

    language: syntax.Language
    program: Program
    module: Any = None
    macro_settings: frozenset[str] = frozenset()
    """The user's values that served as macros."""


def parse(source: Source, settings: Mapping[str, Any], headers: Headers) -> ParsedCode:
    """Raises BadSyntax or TooComplex."""
    if language_of(source) == "pyasc":
        from tiling_tui.interpreter.python_source import parse_python  # A C++ file has no use for it.

        return ParsedCode("pyasc", Loader(lambda _: None).load([], _LONE_PYTHON), parse_python(source))
    unit = headers.only_includer(source) or source
    defines = {name: str(int(value)) for name, value in settings.items() if isinstance(value, int)}
    kept = Source(unit.name, pruned(unit.text, "cpp"))
    program = Loader(lambda _: kept, headers.find).load([unit.name], _LONE_FILE, defines)
    used = {name: text for name, text in defines.items() if name in program.own.consulted}
    return ParsedCode("cpp", with_missing_classes(program._replace(defines=used)), macro_settings=frozenset(used))


def follow(parsed: ParsedCode, chip: Chip, settings: Mapping[str, Any], control: Control) -> Trace:
    reader = _Reader(parsed, chip, settings, control)
    try:
        reader.follow_python() if parsed.module else reader.follow_cpp()
    except (LimitReached, TooComplex, RecursionError):
        control.raise_if_cancelled()
        reader.trace.is_cut_short = True
    return reader.finished()


class _Reader:
    def __init__(self, parsed: ParsedCode, chip: Chip, settings: Mapping[str, Any], control: Control) -> None:
        self._parsed, self.trace = parsed, Trace(parsed.language)
        self._m = m = Machine(parsed.program, control=_Cancelling(control))
        self._ends = OpenEnds(m, settings, partial(_given, parsed.language))
        self._ledger, self._state = Ledger(parsed.language, self._ends), _State(m, chip, self.trace)
        self._defaults: list[tuple[str, Place]] = []
        self._restart()

    def _restart(self) -> None:
        """The allowance of steps is for the whole file."""
        m = self._m
        m.max_steps = m.steps_left
        m.reset(self._state)
        m.variables[Ledger] = self._ledger  # type: ignore[assignment]

    def _has_attempts(self) -> bool:
        return any(map(_is_on_a_tiler, self._ledger.attempts))

    def _follow_from_each_start(
        self,
        graph: CallGraph[Any],
        enter: Callable[[Any], None],
        is_entered: Callable[[Any], bool],
        name_of: Callable[[Any], str],
    ) -> None:
        def enter_all(wanted: frozenset[str]) -> None:
            for function in graph.starts(
                wanted, lambda f: name_of(f) in self._state.unfollowed or not self._has_attempts()
            ):
                enter(function) if not is_entered(function) else None

        enter_all(_GET_TILING)
        if self._has_attempts() or graph.calls_any(_GET_TILING):
            return
        # People paste the setters and leave out the GetTiling that follows them.
        enter_all(_FIRST_SETTER)
        for tiler in self._ledger.tilers:
            steps = [event for event in tiler.history if isinstance(event, TilerStep)]
            if any(step_setter(step).name == "set_a_type" for step in steps):
                add_attempt(self._m, tiler, steps[-1])
                self.trace.lacks_get_tiling = True

    def follow_python(self) -> None:
        from tiling_tui.interpreter.python import PythonFollower, described
        from tiling_tui.interpreter.python_source import parse_python

        library: dict[str, Cell] = {}
        follower = PythonFollower(self._ends, partial(_python_meaning, library))
        self._defaults = follower.assumed_defaults
        follower.run(parse_python(Source("<prelude>", _PYTHON_PRELUDE)))
        library |= {name: cell for name, cell in follower.globals.cells.items() if name != "host"}
        follower.globals.cells.clear()
        follower.functions.clear()
        follower.run(self._parsed.module)
        graph = CallGraph(follower.functions, described)
        self._follow_from_each_start(graph, follower.enter, follower.entered.__contains__, lambda f: described(f)[0])

    def follow_cpp(self) -> None:
        m = self._m
        m.instrument = self._ends.instrument
        entries = CppEntries(self._ends, self._stand_in, _KERNEL_MARKS)
        self._defaults = entries.assumed_defaults
        # The chip's figures often reach a tiling function through what an earlier call has stored.
        for routine in entries.routines:
            if any("TilingParseContext" in parameter.place.text for parameter in routine.node.parameters):
                self._run(partial(entries.enter, [routine], routine.owner, _forget), matters=False)
        if entries.has_statements(_GET_TILING):
            self._run(m.run_top_level, matters=False)

        def enter(routine: Routine) -> None:
            for class_name in entries.classes_for(routine) if routine.owner else [""]:
                self._run(partial(entries.enter, _called_before(routine, entries.routines), class_name, _forget))

        self._follow_from_each_start(entries.graph, enter, entries.was_entered, lambda routine: routine.node.name)

    def _run(self, start: Callable[[], Any], matters: bool = True) -> None:
        before = len(self._ledger.attempts)
        self._restart()
        try:
            start()
        except Halt as halt:
            if isinstance(halt, LimitReached):
                raise
            if matters and not isinstance(halt, Aborted) and len(self._ledger.attempts) == before:
                self.trace.gaps.append(TilerGap("faults", halt.place))

    def _stand_in(self, parameter: syntax.Declare) -> Any:
        written = parameter.type.target if isinstance(parameter.type, syntax.PointerTo) else parameter.type
        if (api := syntax.last_name(written)) not in APIS:
            return None
        tiler = new_tiler(self._m, api, None)
        return self._m.cell(tiler, tiler.type) if written is parameter.type else pointer_to(self._m, tiler)

    def finished(self) -> Trace:
        trace, own = self.trace, self._parsed.program.own
        trace.attempts = list(filter(_is_on_a_tiler, self._ledger.attempts))
        trace.gaps += (
            TilerGap("unreadable", node.place) for node in self._ends.unreadable if node.mentioned & _GET_TILING
        )
        trace.assumed_defaults = [MissingValue(*default) for default in self._defaults]
        trace.used_settings = self._ends.used_settings | self._parsed.macro_settings
        around_tiling = (c for c in own.conditionals if c.undefined and _TILING_CODE.search(c.place.text))
        tested = {name.text: name.place for c in around_tiling for name in c.undefined if name.text not in own.macros}
        trace.assumed_undefined = tuple(tested.values())
        trace.steps = MAX_STEPS - self._m.steps_left
        return trace


class _Cancelling(Control):
    """Only a cancel stops the reading. Its work is bounded, and its answer must not depend on the clock."""

    def __init__(self, users: Control) -> None:
        super().__init__()
        self._users = users

    def should_stop(self) -> bool:
        self._users.raise_if_cancelled()
        return False


def _is_on_a_tiler(attempt: Attempt) -> bool:
    """Other classes have a GetTiling too."""
    is_set_up = any(
        not isinstance(event, TilerStep) or step_setter(event).name != GET_TILING.name for event in attempt.history
    )
    return is_set_up or attempt.made_at is not None


def _called_before(routine: Routine, routines: list[Routine]) -> list[Routine]:
    name = routine.node.name
    earlier = _FRAMEWORK_ORDER[: _FRAMEWORK_ORDER.index(name)] if name in _FRAMEWORK_ORDER else ()
    own = {other.node.name: other for other in routines if other.owner == routine.owner}
    return [*(own[name] for name in earlier if name in own), routine]


def _forget(cell: Cell) -> bool:
    if is_tiler := type(cell.value) is Tiler:
        cell.value.made_at = None
    return is_tiler


def _enum_value(name: str) -> Any:
    """By any spelling of a member of the Matmul API's enums."""
    if (dtype := enum_member("DataType", name)) in DTYPES:
        return DATA_TYPE.of(DTYPES[dtype or ""].number)
    kinds = ((kind, enum_member(kind, name)) for kind in ENUMS if kind in ENUM_TYPES)
    return next((ENUM_TYPES[kind].members[member] for kind, member in kinds if member), None)


def _given(language: syntax.Language, value: Any) -> Any:
    if not isinstance(value, str):
        return objects.from_python(value) if language == "cpp" else value
    enums = (kind for kind in (FORMAT, *HOST_API.names.values()) if isinstance(kind, EnumType))
    member = _enum_value(value)
    return (
        member if member is not None else next((kind.members[value] for kind in enums if value in kind.members), value)
    )


def _python_meaning(library: Mapping[str, Cell], name: str, is_qualified: bool) -> Any:
    """Unqualified, a short name such as `A1` is likelier the user's own."""
    if name in APIS or name in library:
        return model_type(name) if name in APIS else library[name].value
    is_member = name.startswith("DT_") or (is_qualified if name.islower() else name.isupper())
    return _enum_value(name) if is_member and (is_qualified or len(name) > 2 or name in ("GM", "ND", "NZ")) else None


def _cpp_missing(m: Machine, name: str) -> Any:
    """The enums' members without their enums, as `using` declarations or a macro of a missing header may leave them."""
    last = name.rpartition("::")[2]
    return _python_meaning({}, last, "::" in name) if last.isupper() else None


def _unfollowed(m: Machine, name: str, arguments: Any) -> None:
    m.state.unfollowed.add(name)
    if name == "*" and (tiler := as_tiler(m, arguments[0])):
        tiler.lose_track(m, "spread")
    else:
        lose_track_of(m, name, arguments)


@_OBJECTS.method(Unknown, ".*")
def _member(m: Machine, owner: Unknown) -> Cell:
    if m.callee == "second":  # What a map has for a key that is not known goes by that key.
        return m.cell(owner)
    return _ends_of(m).member(owner, m.callee, m.place)


@_OBJECTS.method(Unknown, "[]")
def _element(m: Machine, owner: Unknown, index: Any) -> Any:
    ends = _ends_of(m)
    return ends.member(owner, int(index), m.place) if isinstance(index, int) else ends.by_text(m.place)


@_OBJECTS.method(Unknown, "*", params=(OUT,) * 8)
def _method(m: Machine, owner: Unknown, *items: Any) -> Any:
    """It may turn out to be a tiling object, a struct with accessors or the platform."""
    name, ends, language = m.callee, _ends_of(m), ledger_of(m).language
    if name == "get" and not items:
        return owner  # A smart pointer's.
    if (tiler := as_tiler(m, owner) or _adopted(m, owner, name, len(items))) and not name.startswith("("):
        return tiler_method(m, tiler, *items)
    if language == "cpp" and (accessor := _ACCESSOR.fullmatch(name)) and len(items) == (accessor[1] == "set"):
        cell = ends.member(owner, accessor[2], m.place)
        if items:
            m.assign(cell, items[0])
            ends.wrote(cell, ends.sites[-1].arguments[0][0], m.place)
        return cell.value
    if name in _PLATFORM_QUERIES:
        m.state.trace.lacked.append(MissingValue(f"PlatformAscendC.{name}", m.place))
        return getattr(m.state.chip.hardware, f"{name[-3:]}_core_num")
    if (Platform, name) in m.model.methods and (name != "GetCoreNum" or not items):
        return calls.call_method(m, Platform(m), name, items)
    if name in ("GetCompileInfo", "GetCompiledInfo") and (info := _compile_info(m)) is not None:
        return info
    return _not_followed(m, name, items)


def _adopted(m: Machine, owner: Unknown, name: str, count: int) -> Tiler | None:
    setter = find_setter(name)
    if setter is None or (ledger_of(m).language == "cpp") == ("_" in name):
        return None
    if not (count == 1 if setter.name in _AMBIGUOUS_SETTERS else count):
        return None
    tiler = new_tiler(m, None, None)
    _ends_of(m).members_of(owner)[ADOPTED] = Cell(None, tiler, ALWAYS)
    if isinstance(owner.type, ModelType) and owner.type.name in APIS:
        tiler.lose_track(m, "which-object")
    return tiler


def _compile_info(m: Machine) -> Any:
    if m.callee == "GetCompiledInfo" and m.targs and isinstance(m.targs[0], CType):
        info = m.uninitialised(m.targs[0])
        m.state.compile_info = Pointer(info, 0, info.type) if type(info) is Record else info
    return m.state.compile_info


def _not_followed(m: Machine, name: str, items: Any) -> Any:
    """A method may fill what it gets by address, or a struct. It is taken to leave plain numbers alone."""
    unknown = m.unknown("call", name)
    if not re.search(r"(?i)^(?:log|info|debug|warn|error|print|format)", name):
        _unfollowed(m, name, items)
        for item in items:
            if type(objects.value_of(item)) in (Pointer, Record):
                m.spoil(item, unknown)
    return unknown


def _ends_of(m: Machine) -> OpenEnds:
    ends = ledger_of(m).ends
    assert ends is not None, "only a lone file is followed with these models"
    return ends


_OBJECTS.on_unfollowed, _OBJECTS.on_missing = _unfollowed, _cpp_missing
_LONE_PYTHON = Model(TILER, _OBJECTS)
_LONE_PYTHON.preludes = ()
_LONE_FILE = Model(
    HOST_API,
    TILER,
    _OBJECTS,
    prelude="""
template <typename T, typename U> T Ceil(T x, U y) { return CeilDiv(x, y); }
template <typename T, typename U> T DivCeil(T x, U y) { return CeilDiv(x, y); }
template <typename T, typename U> T CeilDivision(T x, U y) { return CeilDiv(x, y); }
template <typename T, typename U> T AlignUp(T x, U y) { return CeilAlign(x, y); }
template <typename T, typename U> T AlignDown(T x, U y) { return FloorAlign(x, y); }
template <typename T, typename U> auto MIN(T x, U y) { return x < y ? x : y; }
template <typename T, typename U> auto MAX(T x, U y) { return x < y ? y : x; }
constexpr int ACL_SUCCESS = 0;
""",
)
