"""Flags between a core's pipes, and barriers between cores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.cann.kernel.buffers import Pipe
from tiling_tui.cann.kernel.core import Core, SharedState
from tiling_tui.cann.kernel.memory import BLOCK, GlobalTensor, LocalTensor
from tiling_tui.cann.kernel.outcome import KernelFault
from tiling_tui.cann.kernel.overloads import call, model
from tiling_tui.cann.kernel.pipes import PIPE_NAMES
from tiling_tui.core.text import text
from tiling_tui.interpreter.affine import first
from tiling_tui.interpreter.ctype import I8, ModelType
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.values import Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

UNITS = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL", "FIX")
EVENTS = tuple(f"{source}_{waiter}" for source in UNITS for waiter in UNITS)
EVENT_IDS = 8
_PIPE_OF_UNIT = {name: pipe for pipe, name in enumerate(PIPE_NAMES)}

model.enum("pipe_t", [f"PIPE_{unit}" for unit in UNITS], scoped=False)
model.enum("HardEvent", EVENTS)
model.enum("event_t", [f"EVENT_ID{number}" for number in range(EVENT_IDS)], scoped=False)
model.alias("TEventID", I8)


class QueueSync(NamedTuple):
    type: ModelType


def _event(core: Core, units: Sequence[Any]) -> str:
    """From a HardEvent, or from two pipes."""
    number = units[0] * len(UNITS) + units[1] if len(units) == 2 else units[0] if units else -1
    if not 0 <= number < len(EVENTS):
        raise core.undecided()
    return EVENTS[number]


def _flag(core: Core, sets: bool, units: Sequence[Any], number: Any) -> None:
    event, m = _event(core, units), core.m
    key = ("flag", event, int(number))
    pending = core.counter(*key)
    before = pending.value
    m.store(pending, before + (1 if sets else -1))
    if type(before) is Unknown:
        return
    if before == 0:
        core.flag_places[key] = m.place
    elif sets:
        problem = "set_twice" if before > 0 else "set_late"
        facts = {"event": event, "id": number, "related": (core.flag_places.get(key),)}
        core.report("sync-flag-unpaired", f"flag.{problem}", severity="warning", subject=key, **facts)
    if not sets:
        source, waiter = event.split("_")
        if source in _PIPE_OF_UNIT:
            core.order.wait(_PIPE_OF_UNIT[source], _PIPE_OF_UNIT.get(waiter))


@call("SetFlag WaitFlag", "n")
def _flag_by_event(core: Core, number: Any) -> None:
    _flag(core, core.m.callee == "SetFlag", core.m.targs, number)


@call("set_flag wait_flag", "nnn")
def _flag_by_pipes(core: Core, source: Any, waiter: Any, number: Any) -> None:
    _flag(core, core.m.callee == "set_flag", (source, waiter), number)


@model.type("TQueSync")
def _queue_sync(m: Machine, kind: ModelType) -> QueueSync:
    return QueueSync(kind)


@model.method(QueueSync, "SetFlag", "WaitFlag")
def _flag_by_object(m: Machine, sync: QueueSync, number: Any) -> None:
    _flag(m.state, m.callee == "SetFlag", sync.type.arguments, number)


@model.method(Pipe, "FetchEventID", "AllocEventID", returns=I8)
def _next_event(m: Machine, pipe: Pipe, *named: Any) -> int:
    core: Core = m.state
    event, reserved = _event(core, named or m.targs), core.reserved_events.value
    taken = {number for kind, number in reserved if kind == event}
    number = min(set(range(len(taken) + 1)) - taken)
    if m.callee == "AllocEventID":
        if number >= EVENT_IDS:
            core.report("queue-buffer-limit", "limit.events", severity="warning", event=event, limit=EVENT_IDS)
            return number
        m.store(core.reserved_events, tuple(sorted((*reserved, (event, number)))))
    return number


@model.method(Pipe, "ReleaseEventID")
def _release_event(m: Machine, pipe: Pipe, number: Any) -> None:
    core: Core = m.state
    released = _event(core, m.targs), int(number)
    m.store(core.reserved_events, tuple(entry for entry in core.reserved_events.value if entry != released))


@call("PipeBarrier pipe_barrier", "", "n")
def _pipe_barrier(core: Core, *named: Any) -> None:
    if UNITS.index("ALL") in (named or core.m.targs):
        core.order.wait(None, None)


@call("Lock Unlock ReleaseMutexID", "n")
@call("AllocMutexID", "")
def _mutex(core: Core, *number: Any) -> int:
    core.order.wait(None, None)
    return 0


@call("SyncAll", "", "GL", "GLn")
def _sync_all(core: Core, shared: GlobalTensor | None = None, local: LocalTensor | None = None, cores: Any = 0) -> None:
    launch, m = core.launch, core.m
    if core.skips_vector_calls and False not in m.targs[:1]:
        return
    core.order.wait(None, None)
    core.barrier_place, core.barrier_cores = m.place, int(cores)
    m.store(core.barriers, core.barriers.value + 1)
    started, hardware = launch.blocks * launch.mix.vectors, launch.chip.hardware
    present = hardware.aiv_core_num if launch.chip.has_split_cores else hardware.aic_core_num
    if (core.barrier_cores or started) > present:
        core.report("sync-flag-unpaired", "barrier.too_many", subject="cores", blocks=started, cores=present)
    if shared is not None and local is not None:
        size = (core.barrier_cores or started) * BLOCK
        core.access_global(shared, size, cores)
        core.access_element(local.buffer, local.offset, size, cores, writes=True)


@call("CrossCoreSetFlag CrossCoreWaitFlag", "n")
@call("IBSet IBWait", "GLnn")
def _signal(core: Core, *arguments: Any) -> None:
    name = core.m.callee
    key = ("wait" if "Wait" in name else "set", name[:2], int(arguments[-1]) % 16)
    counter = core.counter(*key)
    core.m.store(counter, counter.value + 1)
    core.flag_places.setdefault(key, core.m.place)
    core.has_signals = True
    core.order.wait(None, None)


class SyncTotals(NamedTuple):
    """How a core, or a run of like cores, ended."""

    core: int
    is_cube: bool
    barriers: int | None
    barrier_place: Place | None
    barrier_cores: int
    signals: dict[tuple[Any, ...], tuple[int | None, Place]]


def finish_core(core: Core) -> SyncTotals:
    """Judges the flags of a core that ran to its end."""
    signals = {}
    for key, counter in core.flags.items():
        count, place = counter.value, core.flag_places.get(key)
        if type(count) is Unknown:
            core.not_followed(text("kernel.unknown.flags"), place)
        if key[0] != "flag":
            signals[key] = None if type(count) is Unknown else int(count), core.flag_places[key]
        elif type(count) is not Unknown and count:
            is_hang = count < 0 and not core.m.gaps
            core.report(
                "sync-flag-unpaired", "flag.never_set" if count < 0 else "flag.left_set", place=place, subject=key,
                severity="error" if is_hang else "warning", event=key[1], id=key[2], count=abs(first(count)),
            )  # fmt: skip
    barriers = core.barriers.value
    if type(barriers) is Unknown:
        core.not_followed(text("kernel.unknown.flags"), core.barrier_place)
    known = None if type(barriers) is Unknown or core.m.gaps else int(barriers)
    return SyncTotals(core.number, core.is_cube, known, core.barrier_place, core.barrier_cores, signals)


def judge_barriers(launch: SharedState, ends: Sequence[SyncTotals]) -> None:
    """Needs the totals of every core."""
    counted = [(end.barriers, end) for end in ends if end.barriers is not None and not end.is_cube]
    most, waiting = max(counted, key=lambda pair: pair[0], default=(0, None))
    for reached, end in counted:
        if waiting and reached < most and end.core < (waiting.barrier_cores or end.core + 1):
            message = text("kernel.barrier.left", core=end.core, reached=reached, other=waiting.core, count=most)
            launch.add(KernelFault("sync-flag-unpaired", "error", message, waiting.barrier_place, end.core))
    if launch.not_followed:
        return
    for end in ends:
        for (action, *signal), (waits, place) in end.signals.items():
            sets = [other.signals.get(("set", *signal), (0,))[0] for other in ends]
            if action == "wait" and waits and all(count == 0 for count in sets):
                message = text("kernel.barrier.signal", core=end.core, id=signal[1])
                launch.add(KernelFault("sync-flag-unpaired", "error", message, place, end.core))
