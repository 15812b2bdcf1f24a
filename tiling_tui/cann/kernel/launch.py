"""Following a kernel on every core of a launch."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING, Any

from tiling_tui.cann.kernel import coverage
from tiling_tui.cann.kernel.core import CUBE_ONLY, VECTOR_ONLY, Core, CoreMix, CoreStopped, OtherCores, SharedState
from tiling_tui.cann.kernel.library import KERNEL_MODEL
from tiling_tui.cann.kernel.matmul import CoreServes
from tiling_tui.cann.kernel.memory import Region, Role
from tiling_tui.cann.kernel.outcome import CallCount, CoreWork, KernelFault, LaunchOutcome, NotFollowed
from tiling_tui.cann.kernel.sync import SyncTotals, finish_core, judge_barriers
from tiling_tui.chips.table import Chip
from tiling_tui.core.text import text
from tiling_tui.interpreter.affine import first
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.provenance import Loss, loss_of
from tiling_tui.interpreter.values import Aborted, BadAccess, DivisionByZero, Gap, LimitReached

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

MOST_CORE_RUNS = 512
"""Runs of like-behaving cores that are followed in one launch."""

_METHODS = {name for _, name in KERNEL_MODEL.methods}
_CUBE_MACROS, _VECTOR_MACROS = ("__DAV_CUBE__", "__DAV_C220_CUBE__"), ("__DAV_VEC__", "__DAV_C220_VEC__")
_LAID_OUT_TOO_FAR = ("kernel.overflow.end", "kernel.overflow.scratch")
_HIDES_NO_WRITE = ("data", "branch", "operation", "unset")


class DeviceMemory:
    """The global memory of one case, which its launches share."""

    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self.regions: list[Region] = []
        self._workspace: Region | None = None
        self._launches = 0
        self._saw_every_write = True
        self._suspects: list[KernelFault] = []

    def allocate(self, name: str, size: int, role: Role, element_bytes: int = 1) -> Region:
        self.regions.append(Region(name, size, role, element_bytes))
        return self.regions[-1]

    def allocate_workspace(self, host_size: int) -> Region:
        """The user's part of the workspace that a tiling function asked for."""
        reserved = self.chip.traits.kernel_workspace_bytes
        self._workspace = self.allocate("workspace", max(0, host_size - reserved), "workspace")
        self._workspace.asked = host_size
        return self._workspace

    def launch(
        self,
        m: Machine,
        entry: Any,
        arguments: Sequence[Any],
        blocks: int,
        *,
        targs: Sequence[Any] = (),
        context: Any = None,
        mix: CoreMix | None = None,
        stop_at_first_error: bool = False,
        with_shares: bool = False,
    ) -> LaunchOutcome:
        """`context` is for the caller's own models, as `m.state.launch.context`. `mix` is what the entry declares."""
        self._launches += 1
        earlier = [len(region.writes) for region in self.regions]
        mix, declared = (mix, 2) if mix and self.chip.has_split_cores else (VECTOR_ONLY, 0)
        while True:
            launch = SharedState(self.chip, int(blocks), mix, declared, self._launches)
            launch.context, launch.workspace, launch.counts_traffic = context, self._workspace, with_shares
            run = _Run(m, launch, entry, arguments, targs, stop_at_first_error)
            try:
                run.all_cores()
                if launch.asked_core_kind and not launch.declared and self.chip.has_split_cores:
                    self._look_for_cube_work(run)
                break
            except OtherCores as other:
                mix, declared = other.mix, other.declared
                self._forget_writes(earlier)
        if macro := _macro_of_one_kind(m, launch):
            launch.faults.clear()
            launch.not_followed[None] = NotFollowed(None, text("kernel.unknown.core_macro", name=macro))
            run.saw_every_write = False
        self._saw_every_write &= run.saw_every_write
        self._suspects += launch.suspects.values()
        shares = [
            share
            for region, count in zip(self.regions, earlier, strict=True)
            if with_shares
            for share in coverage.shares_of(region, region.writes[count:])
        ]
        fullest = max(run.cores, key=lambda core: (core.ub_bytes, len(core.layout)), default=None)
        return LaunchOutcome(
            self._with_suspects(map(run.with_reach, launch.faults.values())),
            tuple(launch.not_followed.values()),
            fullest.ub_bytes if fullest else 0,
            tuple(fullest.layout) if fullest else (),
            tuple(sorted(shares)),
            max(map(_work_of, run.cores), key=_total_size, default=None) if with_shares else None,
            tuple(run.losses.values()),
        )

    def coverage(self, outputs: Iterable[Region], sizes: Mapping[Region, int] | None = None) -> tuple[KernelFault, ...]:
        """After the last launch. A `dropped-tail` note says that an output's coverage was not decided."""
        in_place = any(region.writes for region in self.regions if region.role == "input")
        faults = [
            coverage.unwritten(
                region,
                (sizes or {}).get(region, region.size),
                self._saw_every_write and bool(region.writes or not in_place),
            )
            for region in outputs
        ]
        return self._with_suspects(filter(None, [*faults, *map(coverage.overlap, self.regions)]))

    def _with_suspects(self, found: Iterable[KernelFault]) -> tuple[KernelFault, ...]:
        faults = tuple(found)
        if any(fault.severity == "error" for fault in faults):
            faults, self._suspects = (*self._suspects, *faults), []
        return faults

    def _forget_writes(self, earlier: Sequence[int]) -> None:
        for region, count in zip(self.regions, earlier, strict=True):
            del region.writes[count:]

    def _look_for_cube_work(self, run: _Run) -> None:
        """A kernel that asks which core it is on, and names no task type, is mixed if its cube side does cube work."""
        earlier = [len(region.writes) for region in self.regions]
        trial = SharedState(self.chip, run.launch.blocks, CUBE_ONLY, 0, self._launches)
        trial.context, trial.workspace = run.launch.context, self._workspace
        _Run(run.m, trial, run.entry, run.arguments, run.targs, False).one_core(0, is_cube=True)
        self._forget_writes(earlier)


class _Run:
    def __init__(
        self, m: Machine, launch: SharedState, entry: Any, arguments: Sequence[Any], targs: Sequence[Any], stops: bool
    ) -> None:
        self.m, self.launch, self.entry, self.arguments, self.targs = m, launch, entry, arguments, targs
        self._stops_at_first_error = stops
        self.cores: list[Core] = []
        self._ends: list[SyncTotals] = []
        self.saw_every_write = True
        self._is_over = False
        self._roots: set[tuple[Place, str]] = set()
        self.losses: dict[Place, Loss] = {}

    def all_cores(self) -> None:
        launch = self.launch
        for is_cube, count in ((False, launch.mix.vectors), (True, launch.mix.cubes)):
            for index in self.m.each(launch.blocks * count):
                self.one_core(index, is_cube)
                if len(self.cores) >= MOST_CORE_RUNS:
                    self.cores[-1].not_followed(text("kernel.unknown.cores", limit=MOST_CORE_RUNS))
                    self._is_over = True
                if self._is_over or (self._stops_at_first_error and any(key[1] == "error" for key in launch.faults)):
                    self.saw_every_write = False
                    return
        judge_barriers(launch, self._ends)

    def one_core(self, index: Any, is_cube: bool) -> None:
        m, core = self.m, Core(self.m, self.launch, index, is_cube)
        self.cores.append(core)
        core.start()
        finished = len(self._ends)
        try:
            m.call(self.entry, self.arguments, targs=tuple(self.targs))
            self._ends.append(finish_core(core))
        except DivisionByZero as stop:
            operands, dividend = (stop.divisor, stop.dividend), stop.dividend
            shown = dividend if isinstance(first(dividend), int) else "?"
            core.report(
                "division-by-zero",
                "division",
                place=stop.place,
                operands=operands,
                related=stop.stack[::-1],
                dividend=shown,
            )
        except BadAccess as stop:
            key = "null" if stop.index is None else "array"
            core.not_followed(
                text(f"kernel.unknown.{key}", index=_shown(stop.index), length=_shown(stop.length)), stop.place
            )
        except Aborted as stop:
            core.not_followed(text("kernel.unknown.trap"), stop.place)
        except LimitReached as stop:
            _report_wrapped_counter(core, stop)
            core.not_followed(text(f"kernel.unknown.limit.{stop.limit}"), stop.place)
            self._is_over = stop.limit in ("time", "steps")
        except CoreServes:
            self._ends.append(finish_core(core))
        except CoreStopped:
            pass
        self.saw_every_write &= len(self._ends) > finished
        for loss in m.losses:
            self.losses.setdefault(loss.place, loss)
        for gap in m.gaps:
            self._note(gap)
            self.saw_every_write &= gap.reason in _HIDES_NO_WRITE

    def with_reach(self, fault: KernelFault) -> KernelFault:
        """The author of a kernel that overflows UB on paper only has seen it work, and needs to hear why."""
        launch, limit = self.launch, fault.facts.get("bytes_available")
        is_on_paper = fault.message.key in _LAID_OUT_TOO_FAR and fault.cause == "ub-overflow"
        if not is_on_paper or limit in launch.passed_limits or launch.not_followed or not self.saw_every_write:
            return fault
        return fault._replace(message=text("kernel.overflow.unreached", fault=fault.message, **fault.facts))

    def _note(self, gap: Gap) -> None:
        """Once for each thing that is not known, however many lines it leaves undecided."""
        root = gap if gap.cause is None or gap.cause.reason == "data" else gap.cause
        is_sequel = self.launch.not_followed and root.reason == "call" and root.name in _METHODS
        if (root.place, root.name) not in self._roots and not is_sequel:
            self._roots.add((root.place, root.name))
            place = root.place if root.reason == "call" else gap.place
            what = text(f"kernel.gap.{root.reason}", name=root.name)
            self.launch.not_followed.setdefault(place, NotFollowed(place, what))


def _macro_of_one_kind(m: Machine, launch: SharedState) -> str | None:
    """The code is read once, as a vector core's. A macro that tells the kinds apart hides a cube core's part."""
    if not launch.chip.has_split_cores or (launch.declared and not launch.mix.cubes):
        return None
    telling = _CUBE_MACROS + (_VECTOR_MACROS if launch.mix.cubes else ())
    return next((name for name in telling if name in m.program.own.consulted), None)


def _report_wrapped_counter(core: Core, stop: LimitReached) -> None:
    if stop.limit == "endless" and not stop.was_uncertain and (loss := loss_of(stop.wrapped)):
        core.report(
            "value-truncated", "endless", place=loss.place, operands=(stop.wrapped,), related=(stop.place,),
            exact=loss.exact, kept=loss.kept, type=loss.type.name, highest=loss.type.highest, line=stop.place.line,
        )  # fmt: skip


def _shown(number: Any) -> Any:
    return int(first(number)) if isinstance(first(number), int) else "?"


def _work_of(core: Core) -> CoreWork:
    cores = {turns for turns, _ in getattr(core.index, "terms", ())}
    totals = dict.fromkeys(CoreWork._fields, CallCount())
    for kind, size, stretches in core.traffic:
        times = prod(turns.count for turns in stretches if turns not in cores)
        totals[kind] = CallCount(totals[kind].calls + times, totals[kind].size + times * int(first(size)))
    return CoreWork(**totals)


def _total_size(work: CoreWork) -> int:
    return sum(traffic.size for traffic in work)
