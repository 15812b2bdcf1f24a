"""An operator with no OpDef: `main` allocates device memory with acl calls, and launches with `<<<>>>`."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from tiling_tui.cann.hostcode.in_project import tiler_faults, with_tiler
from tiling_tui.cann.kernel.launch import DeviceMemory
from tiling_tui.cann.kernel.library import KERNEL_MODEL, kernel_defines
from tiling_tui.cann.kernel.memory import Region
from tiling_tui.cann.kernel.outcome import NotFollowed
from tiling_tui.cann.platform import PLATFORM
from tiling_tui.cann.project.cases import Case, invalid
from tiling_tui.cann.project.detail import CaseOutcome, Launch
from tiling_tui.cann.project.discovery import FoundOperator, reached_files
from tiling_tui.cann.project.files import ProjectFiles
from tiling_tui.cann.project.host import (
    as_json,
    blocks_fault,
    gap_of,
    halted,
    has_wrapped,
    leaves,
    project_loader,
    unfollowed,
)
from tiling_tui.cann.project.host_memory import HOST_MEMORY, HostBytes, copy_into, forget_reached, struct_at
from tiling_tui.cann.project.kernel_entry import kernel_outcome, mix_of, with_kernel
from tiling_tui.cann.project.scratch_sizes import SCRATCH_SIZES
from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.operator_folders import code_of
from tiling_tui.interpreter.ctype import I32, U8, U32, U64
from tiling_tui.interpreter.loading import Program
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import Model
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.values import Aborted, Halt, Memory, Pointer, Record, Unknown, plain

MAX_LAUNCHES = 16
TURNS_IN_MAIN = 100
"""A longer loop there fills or compares test data. It is cut, and what it writes is unknown."""
SUCCEEDING = (
    "aclInit", "aclFinalize", "aclrtSetDevice", "aclrtResetDevice", "aclrtCreateContext", "aclrtDestroyContext",
    "aclrtSetCurrentContext", "aclrtCreateStream", "aclrtDestroyStream", "aclrtSynchronizeStream",
    "aclrtSynchronizeStreamWithTimeout", "aclrtSynchronizeDevice", "aclrtFree", "aclrtFreeHost", "aclrtCreateEvent",
    "aclrtDestroyEvent", "aclrtRecordEvent", "aclrtSynchronizeEvent", "aclrtGetLastError",
)  # fmt: skip

ACL = Model(
    SCRATCH_SIZES,
    KERNEL_MODEL,
    PLATFORM,
    HOST_MEMORY,
    prelude="""
typedef int aclError;
typedef void* aclrtStream;
typedef void* aclrtContext;
typedef uint16_t aclFloat16;
constexpr int ACL_SUCCESS = 0, ACL_ERROR_NONE = 0;
enum { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum { ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE };
enum { ACL_DEV_ATTR_AICORE_CORE_NUM = 101, ACL_DEV_ATTR_CUBE_CORE_NUM = 102, ACL_DEV_ATTR_VECTOR_CORE_NUM = 201 };
#define CHECK_ACL(call) call
""",
)


class _Launched(NamedTuple):
    place: Place
    function: Any
    targs: Any
    blocks: Any
    arguments: list[Any]
    contents: list[tuple[Region, Any]]
    doubt: Unknown | None


class _Main:
    """The state of the machine while it follows `main`."""

    def __init__(self, chip: Chip) -> None:
        self.chip, self.device = chip, DeviceMemory(chip)
        self.launches: list[_Launched] = []
        self.filled: set[Region] = set()
        self.copied_back: dict[Region, Any] = {}


def _memory_of(pointer: Any) -> Any:
    return pointer.memory if isinstance(pointer, Pointer) else None


def _point(m: Machine, holder: Any, memory: Memory) -> int:
    if isinstance(holder, Pointer):
        cell = m.deref(holder)
        m.store(cell, Pointer(memory, 0, getattr(cell.type, "target", U8)))
    return 0


ACL.function(*SUCCEEDING, returns=I32)(lambda m, *_: 0)
ACL.function("WriteFile")(lambda m, *_: True)


@ACL.function("ReadFile")
def _overwrite(m: Machine, *arguments: Any) -> bool:
    forget_reached(m, arguments)
    for buffer in (argument for argument in arguments if isinstance(argument, Pointer)):
        m.spoil(buffer, m.unknown("data"))
    return True


@ACL.function("aclrtMalloc", "aclrtMallocAlign32", "aclrtMallocCached", params=(None, U64), returns=I32)
def _malloc(m: Machine, holder: Any, size: Any, *_: Any) -> int:
    main: _Main = m.state
    named = re.search(r"&\s*\(?([\w.\[\]]+)", m.place.text)
    region = main.device.allocate(
        named[1] if named else "memory", 0 if isinstance(size, Unknown) else int(size), "memory"
    )
    region.unshaped = isinstance(size, Unknown)
    if sum(other.size for other in main.device.regions) > main.chip.hardware.HBM_SIZE:
        raise Aborted(m.place)
    return _point(m, holder, region)


@ACL.function("aclrtMallocHost", returns=I32)
def _malloc_host(m: Machine, holder: Any, size: Any) -> int:
    return _point(m, holder, HostBytes(m, size))


@ACL.function("aclrtMemcpy", "aclrtMemcpyAsync", returns=I32)
def _copy(m: Machine, target: Any, _: Any, source: Any, count: Any, *rest: Any) -> int:
    main: _Main = m.state
    to, origin = _memory_of(target), _memory_of(source)
    if isinstance(to, Region):
        main.filled.add(to)
        to.contents = struct_at(m, source, count) if isinstance(target.offset, int) and not target.offset else None
    elif isinstance(origin, Region):
        if main.launches and isinstance(source.offset, int) and source.offset == 0:
            main.copied_back[origin] = count
        _overwrite(m, target)
    elif isinstance(to, HostBytes):
        copy_into(m, target, source, count)
    return 0


@ACL.function("aclrtMemset", "aclrtMemsetAsync", returns=I32)
def _fill(m: Machine, target: Any, _: Any, byte: Any, count: Any, *stream: Any) -> int:
    memory = _memory_of(target)
    if isinstance(memory, Region):
        m.state.filled.add(memory)
        memory.contents = None
    elif isinstance(memory, HostBytes):
        memory.fill(m, target.offset, byte, count)
    return 0


@ACL.function("aclrtGetDeviceInfo", returns=I32)
def _device_info(m: Machine, _: Any, attribute: int, holder: Pointer) -> int:
    hardware = m.state.chip.hardware
    count = {101: hardware.aic_core_num, 102: hardware.aic_core_num, 201: hardware.aiv_core_num}.get(int(attribute))
    m.assign(m.deref(holder), U32.of(count) if count else m.unknown("call", m.callee))
    return 0


def _on_launch(m: Machine, function: Any, targs: Any, settings: Any, arguments: Any) -> None:
    main: _Main = m.state
    contents = [(region, region.contents) for region in main.device.regions]
    main.launches.append(
        _Launched(m.place, function, targs, m.convert(settings[0], U32), list(arguments), contents, m.uncertain)
    )


def _on_unfollowed(m: Machine, name: str, arguments: Any) -> None:
    if isinstance(m.state, _Main):
        forget_reached(m, arguments)
    elif KERNEL_MODEL.on_unfollowed:
        KERNEL_MODEL.on_unfollowed(m, name, arguments)


ACL.on_launch, ACL.on_unfollowed = _on_launch, _on_unfollowed
MODEL = with_tiler(ACL)


def _without_launch(m: Machine, ending: CaseOutcome, case: Case) -> CaseOutcome:
    """Only a value that the user gave can be refused. As written, a program lacks its arguments or its macros."""
    if ending.faults or ending.not_followed or (ending.refused and case.values):
        return ending
    if m.gaps:
        return CaseOutcome(not_followed=tuple(map(gap_of, m.gaps[:3])))
    if case.values:
        return CaseOutcome(refused=True)
    return CaseOutcome(not_followed=(NotFollowed(ending.refused_at, text("kernel.unknown.no_launch")),))


def _with_hint(gap: NotFollowed) -> NotFollowed:
    name = str(gap.what.figures.get("name"))
    is_macro = gap.what.key.endswith(".name") and re.fullmatch(r"[A-Z][A-Z0-9_]{2,}", name)
    return gap._replace(what=text("kernel.unknown.macro", name=name)) if is_macro else gap


class DirectProgram:
    def __init__(self, files: ProjectFiles, operator: FoundOperator, control: Control) -> None:
        self._files, self._operator, self._control = files, operator, control
        self._loader = project_loader(files, self._read)
        self._prepared: dict[Any, tuple[Machine, Program]] = {}
        self.variables: tuple[str, ...] = ()

    def declare_variables(self, names: Iterable[str]) -> None:
        self.variables = tuple(names)
        code = "\n".join(
            code_of(self._files.source(name).text) for name in reached_files(self._files, self._operator.host_units)
        )
        for name in self.variables:
            if not name.isidentifier() or not re.search(rf"\b{name}\b", code):
                raise invalid("values", name, "variable")

    def run(self, case: Case, chip: Chip, *, host_only: bool, traced: bool, with_shares: bool) -> CaseOutcome:
        outcome = self._followed(case, chip, host_only, traced, with_shares)
        return outcome._replace(not_followed=tuple(map(_with_hint, outcome.not_followed)))

    def _followed(self, case: Case, chip: Chip, host_only: bool, traced: bool, with_shares: bool) -> CaseOutcome:
        m, program = self._machine(case, chip, traced)
        m.reset(main := _Main(chip))
        ending, usual_turns = CaseOutcome(), m.max_turns
        m.max_turns = TURNS_IN_MAIN
        try:
            takes_arguments = any(f.name == "main" and f.parameters for f in program.functions())
            m.call("main", [I32.of(1), m.unknown("data", "argv")] if takes_arguments else [])
        except Halt as halt:
            ending = halted(m, halt)
        m.max_turns = usual_turns
        losses = tuple(m.losses)
        ending = ending._replace(losses=losses, wrapped=has_wrapped(losses))
        tiling_faults = tiler_faults(m, refused=not main.launches)
        if any(fault.severity == "error" for fault in tiling_faults):
            return ending._replace(faults=tiling_faults)
        if not main.launches:
            return _without_launch(m, ending, case)
        launches = main.launches[:MAX_LAUNCHES]
        if unknown := [gap_of(v) for one in launches for v in (one.blocks, one.function) if isinstance(v, Unknown)]:
            return CaseOutcome(not_followed=tuple(unknown))
        first = launches[0]
        structs = [
            value for value in (*first.arguments, *(held for _, held in first.contents)) if isinstance(value, Record)
        ]
        sent = (*leaves([plain(value) for value in (*first.arguments, *structs)]), first.blocks)
        doubts = tuple(gap_of(one.doubt) for one in launches if one.doubt is not None)
        launch = Launch(int(first.blocks), 0, as_json(plain(structs[0])) if structs else {})
        # What main does after it has copied the results back is no part of the operator.
        gaps = (*doubts, *(() if main.copied_back else ending.not_followed))
        host = ending._replace(launch=launch, refused=False, faults=tiling_faults, not_followed=gaps, sent=sent)
        if faults := tuple(filter(None, (blocks_fault(one.blocks, one.place) for one in launches))):
            return with_kernel(host, CaseOutcome(faults=faults[:1]), is_sure=not doubts)
        return (
            host if host_only else with_kernel(host, self._on_device(m, program, main, with_shares), is_sure=not doubts)
        )

    def _on_device(self, m: Machine, program: Program, main: _Main, with_shares: bool) -> CaseOutcome:
        entries = {function.name: function for function in program.functions()}
        outcomes = []
        for one in main.launches[:MAX_LAUNCHES]:
            for region, held in one.contents:
                region.contents = held
            entry = entries.get(one.function.name.rpartition("::")[2])
            options: dict[str, Any] = {"targs": one.targs, "mix": entry and mix_of(entry), "with_shares": with_shares}
            outcomes.append(main.device.launch(m, one.function, one.arguments, one.blocks, **options))
        # Memory that main has filled may be meant to keep part of what it held.
        sizes = {r: int(size) for r, size in main.copied_back.items() if isinstance(size, int) and r not in main.filled}
        is_whole = len(main.launches) <= MAX_LAUNCHES
        outcome = kernel_outcome(m, outcomes, main.device.coverage(sizes if is_whole else (), sizes))
        if main.copied_back and is_whole:
            return outcome
        missing = unfollowed(main.launches[-1].place, "no_output" if is_whole else "launches", most=MAX_LAUNCHES)
        return outcome._replace(not_followed=outcome.not_followed + missing.not_followed)

    def _machine(self, case: Case, chip: Chip, traced: bool) -> tuple[Machine, Program]:
        key = (chip.soc, traced, *case.values.items())  # A machine keeps the constants that it has worked out.
        if key not in self._prepared:
            given = {name: str(value) for name, value in case.values.items() if name.isupper()}  # For `#if`.
            program = self._loader.load(self._operator.host_units, MODEL, kernel_defines(chip) | given, self.variables)
            self._prepared = {
                key: (Machine(program, traced=traced, control=self._control, overrides=case.values), program)
            }
        return self._prepared[key]

    def _read(self, name: str) -> Source | None:
        """Two idioms of the vendor's samples are respelt in place, so that every position stays."""
        if name not in self._files:
            return None
        source = self._files.source(name)
        # Their ReadFile sets the size that it is given to the file's, which is the same size.
        code = re.sub(r"\b(bool\s+)(Read|Write)File\b", r"\1\2Fil_", source.text)
        by_macro = re.compile(r"ACLRT_LAUNCH_KERNEL\s*\(\s*(\w+)\s*\)\s*\(([^,]+),([^,]+),")
        code = by_macro.sub(lambda found: f"{found[1]}<<<{found[2]},0,{found[3]}>>>(".ljust(len(found[0])), code)
        return source._replace(text=code)
