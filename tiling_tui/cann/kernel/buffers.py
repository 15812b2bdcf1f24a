"""TPipe and its kin, which hand out on-chip memory; TBuf and the queues, which hold it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from tiling_tui.cann.kernel.core import Core, CoreStopped
from tiling_tui.cann.kernel.memory import BLOCK, REPEAT, Buffer, LocalTensor, whole_blocks
from tiling_tui.cann.kernel.outcome import BufferLayout
from tiling_tui.cann.kernel.pipes import MTE2, MTE3, VECTOR
from tiling_tui.cann.kernel.positions import POSITIONS, memory_of, memory_size, position_name
from tiling_tui.cann.kernel.tensors import element_argument, view, width_of
from tiling_tui.interpreter.ctype import BOOL, I32, U8, U32, CType, ModelType
from tiling_tui.interpreter.model import OUT, Model
from tiling_tui.interpreter.values import Cell, Pointer

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

model = Model()

_VECCALC = POSITIONS.index("VECCALC")
_PIPES_OF_QUEUE: dict[tuple[str, ...], tuple[int | None, int | None]] = {
    ("VECIN",): (MTE2, VECTOR),
    ("GM", "VECIN"): (MTE2, VECTOR),
    ("VECOUT",): (VECTOR, MTE3),
    ("VECOUT", "GM"): (VECTOR, MTE3),
    ("VECIN", "VECOUT"): (MTE2, MTE3),
}
_FIRST_ARGUMENT = re.compile(r"\(\s*(?:this\s*->\s*)?([^,()]{1,60}?)\s*,")
_ASSIGNED = re.compile(r"(\w+)\s*=")
_SHOWN_TERMS = 12


class Taken(NamedTuple):
    """One allocation, with the arguments that asked for it."""

    layout: BufferLayout
    operands: tuple[Any, ...]


class Pipe:
    """A TPipe, a TBufPool or a LocalMemAllocator: each takes the next free addresses, and gives none back."""

    def __init__(self, m: Machine, kind: ModelType) -> None:
        self.type = kind
        self.taken = m.cell(())
        self.pool: Buffer | None = None
        """What a TBufPool was given."""

    def top(self, memory: str) -> int:
        ends = [taken.layout.end for taken in self.taken.value if taken.layout.memory == memory]
        return max(ends, default=self.pool.start if self.pool else 0)


class Queue:
    def __init__(self, m: Machine, kind: ModelType, positions: tuple[Any, ...], depth: Any) -> None:
        names = tuple(position_name(m, position) for position in positions)
        self.type, self.depth = kind, int(depth)
        self.position = positions[-1] if names[0] == "GM" else positions[0]
        self.producer, self.consumer = _PIPES_OF_QUEUE.get(names, (None, None))
        self.state = m.cell(((), (), ()))
        """All its buffers, the free ones, and the queued ones. The first free buffer is always the one taken: that
        changes no extent, and lets one turn of a double-buffered loop stand for the next."""


class TBuf:
    def __init__(self, m: Machine, kind: ModelType) -> None:
        self.type = kind
        self.position = kind.arguments[0] if kind.arguments else _VECCALC
        self.state = m.cell(())


@model.type("TPipe")
def _pipe(m: Machine, kind: ModelType, *_: Any) -> Pipe:
    m.state.pipe = pipe = Pipe(m, kind)
    return pipe


@model.type("TBufPool", "LocalMemAllocator")
def _allocator(m: Machine, kind: ModelType, *_: Any) -> Pipe:
    return Pipe(m, kind)


@model.type("TQue", "TQueBind", "TSCM")
def _queue(m: Machine, kind: ModelType, *copied: Any) -> Any:
    count = 2 if kind.name == "TQueBind" else 1
    if len(kind.arguments) < count:
        raise m.state.undecided()
    positions = (POSITIONS.index("TSCM"),) if kind.name == "TSCM" else kind.arguments[:count]
    return copied[0] if copied else Queue(m, kind, positions, (*kind.arguments, 1)[count])


@model.type("TBuf")
def _tbuf(m: Machine, kind: ModelType, *copied: Any) -> Any:
    return copied[0] if copied else TBuf(m, kind)


@model.function("GetTPipePtr")
def _pipe_pointer(m: Machine) -> Pointer:
    pipe = m.state.pipe or _pipe(m, ModelType("TPipe"))
    return Pointer(m.cell(pipe), 0, pipe.type)


@model.method(Pipe, "InitBuffer", returns=BOOL)
def _init_buffer(m: Machine, pipe: Pipe, holder: Any, *sizes: Any) -> bool:
    if type(holder) is Queue and len(sizes) == 2:
        buffers = _take(m, pipe, holder.position, m.convert(sizes[0], U8), sizes[1], is_queue=True)
        for buffer in buffers:
            buffer.queue_state = holder.state
        m.store(holder.state, (buffers, buffers, ()))
    elif type(holder) is TBuf and len(sizes) in (1, 2):
        m.store(holder.state, _take(m, pipe, holder.position, (1, *sizes)[-2], sizes[-1]))
    else:
        raise m.state.undecided()
    return True


@model.method(Pipe, "InitBufPool", returns=BOOL)
def _init_pool(m: Machine, pipe: Pipe, pool: Any, size: Any, shared: Any = None) -> bool:
    if type(pool) is not Pipe or (shared is not None and getattr(shared, "pool", None) is None):
        raise m.state.undecided()
    if shared is None:
        (pool.pool,) = _take(m, pipe, pool.type.arguments[0] if pool.type.arguments else _VECCALC, 1, size)
    else:
        pool.pool = Buffer(_holder_name(m), shared.pool.memory, shared.pool.start, int(whole_blocks(size)), m.place)
    return True


@model.method(Pipe, "Alloc")
def _allocate_directly(m: Machine, allocator: Pipe, *count: Any) -> LocalTensor:
    element = element_argument(m)
    at = m.targs.index(element)
    counts = count or m.targs[at + 1 :]
    if not counts:
        raise m.state.undecided()
    memory = allocator.type.arguments[0].name if allocator.type.arguments else "UB"
    usual = next((i for i in range(len(POSITIONS)) if memory_of(m, i) == memory and POSITIONS[i] != "CO2"), _VECCALC)
    size = counts[0] * width_of(m, element)
    return view(m, _take(m, allocator, m.targs[0] if at else usual, 1, size)[0], element, 0, size)


@model.method(Pipe, "Reset", "Destroy", "DestroyWithoutPipeAll", "Init")
def _reset(m: Machine, pipe: Pipe) -> None:
    m.store(pipe.taken, ())
    m.state.order.wait(None, None)


def _holder_name(m: Machine) -> str:
    named = (
        _ASSIGNED.search(m.place.evidence().text) if m.callee == "Alloc" else _FIRST_ARGUMENT.search(m.place.excerpt)
    )
    return named[1] if named else m.callee


def _take(m: Machine, pipe: Pipe, position: Any, copies: Any, asked: Any, is_queue: bool = False) -> tuple[Buffer, ...]:
    core: Core = m.state
    asked, memory = m.convert(asked, U32), memory_of(m, position)
    core.require_exact(asked, "length")
    start, size = pipe.top(memory), int(whole_blocks(asked))
    key = (m.place, memory, start, size, int(copies))
    if key not in core.allocations:  # The same objects on each turn of a loop that resets the pipe.
        name, place = _holder_name(m), m.place
        layout = BufferLayout(name, memory, POSITIONS[position] if is_queue else "", start, size, int(copies), place)
        buffers = tuple(Buffer(name, memory, start + i * size, size, place, asked) for i in range(layout.copies))
        for buffer in buffers if memory == "UB" else ():
            buffer.farthest_start = buffers[-1].start
            buffer.plain_size = min(size, core.launch.ub_limits[0] - buffer.farthest_start)
        core.allocations[key] = Taken(layout, (asked, copies)), buffers
    taken, buffers = core.allocations[key]
    m.store(pipe.taken, (*pipe.taken.value, taken))
    if not (core.skips_vector_calls and memory == "UB"):
        _judge_allocation(core, pipe, taken.layout)
    return buffers  # type: ignore[no-any-return]


def _judge_allocation(core: Core, pipe: Pipe, latest: BufferLayout) -> None:
    layout = [taken.layout for taken in pipe.taken.value]
    memory, traits = latest.memory, core.launch.traits
    facts: dict[str, Any]
    if not pipe.pool and (latest.end >= core.ub_bytes if memory == "UB" else not core.ub_bytes):
        core.layout, core.ub_bytes = layout, pipe.top("UB")
    if pipe.pool and latest.end > pipe.pool.start + pipe.pool.size:
        needed, pool = latest.end - pipe.pool.start, pipe.pool
        facts = {"pool": pool.name, "bytes_needed": needed, "bytes_available": pool.size}
        core.report(
            "ub-overflow", "overflow.pool", severity="warning", subject=pool.place, related=(pool.place,), **facts
        )
    if latest.end > (limit := memory_size(core.launch.chip, memory)):
        _report_overflow(core, pipe, "overflow.end", memory, limit)
    queued = sum(entry.copies for entry in layout if entry.position == latest.position)
    if latest.position and queued > traits.queue_buffers:
        facts = {"position": latest.position, "count": queued, "limit": traits.queue_buffers}
        core.report("queue-buffer-limit", "limit.position", severity="warning", subject=latest.position, **facts)
    if (total := sum(entry.copies for entry in layout)) > traits.kernel_buffers and pipe.type.name == "TPipe":
        facts = {"count": total, "limit": traits.kernel_buffers}
        core.report("queue-buffer-limit", "limit.kernel", severity="warning", subject="all", **facts)


def _report_overflow(core: Core, pipe: Pipe, key: str, memory: str, limit: int, **facts: Any) -> None:
    """At the InitBuffer that first passes the limit. A later one on the same core brings the total up to date."""
    taken = [entry for entry in pipe.taken.value if entry.layout.memory == memory]
    layout = [entry.layout for entry in taken]
    culprit = next((entry for entry in layout if entry.end > limit), layout[-1])
    terms = [f"{entry.copies} x {entry.size}" if entry.copies > 1 else str(entry.size) for entry in layout]
    arithmetic, total = " + ".join(terms[:_SHOWN_TERMS] + ["..."] * (len(terms) > _SHOWN_TERMS)), layout[-1].end
    cause = {"BT": "bias-table-overflow", "FP": "l1-overflow"}.get(memory, f"{memory.lower()}-overflow")
    culprit_first = sorted(taken, key=lambda entry: entry.layout is not culprit)
    known = core.launch.faults.get((cause, "error", key))
    core.report(
        cause, key, place=culprit.place, subject=key, replaces=known is not None and known.core == core.number,
        operands=[operand for entry in culprit_first for operand in entry.operands],
        related=(core.m.place, *(entry.place for entry in layout)), buffer=culprit.name, end=culprit.end, memory=memory,
        arithmetic=arithmetic, equation=arithmetic if arithmetic == str(total) else f"{arithmetic} = {total}",
        bytes_needed=total, bytes_available=limit, **facts,
    )  # fmt: skip


def require_scratch(core: Core) -> None:
    """For a call that may use the fixed scratch space near the end of UB."""
    traits = core.launch.traits
    if core.m.callee in traits.scratch_calls and traits.scratch_start:
        _keep_free(core, "overflow.scratch", traits.scratch_start)


def require_stack(core: Core, size: int) -> None:
    """For a high-level call that was given no work buffer, and so takes what lies after the last buffer."""
    if size and (end := core.launch.traits.stack_end):
        # Below the documented least a call may still work, with less than a repeat for each of its temporaries.
        still_works = core.ub_bytes + size // REPEAT * BLOCK <= end
        _keep_free(core, "overflow.stack", end - size, stack=size, severity="warning" if still_works else "error")


def _keep_free(core: Core, key: str, start: int, **facts: Any) -> None:
    if core.ub_bytes > core.launch.chip.ub_end:  # The overflow is reported, and this call then has no room.
        core.launch.passed_limits.add(core.launch.chip.ub_end)
    if core.ub_bytes > start and core.pipe and start < core.pipe.top("UB") <= core.launch.chip.ub_end:
        _report_overflow(core, core.pipe, key, "UB", start, call=core.m.callee, **facts)


@model.function("PopStackBuffer", params=(OUT,), returns=BOOL)
def _pop_stack(m: Machine, cell: Cell) -> bool:
    core: Core = m.state
    if type(cell) is not Cell or type(cell.value) is not LocalTensor or not core.pipe:
        raise core.undecided()
    start, end = core.pipe.top("UB"), core.launch.traits.stack_end or core.launch.chip.ub_end
    stack = core.buffers.setdefault(("stack", start), Buffer(m.callee, "UB", start, max(0, end - start), m.place))
    m.store(cell, view(m, stack, cell.value.element))
    return True


@model.method(TBuf, "Get", "GetWithOffset", "AllocTensor", "DeQue")
def _get(m: Machine, holder: TBuf, count: Any = None, offset: Any = 0) -> LocalTensor:
    element = element_argument(m)
    for buffer in holder.state.value:
        return view(m, buffer, element, offset, None if count is None else count * width_of(m, element))
    return view(m, Buffer("", "UB", 0, 0, None), element)


@model.method(TBuf, "FreeTensor", "EnQue")
@model.method(Queue, "FreeAllEvent")
def _no_effect(m: Machine, *arguments: Any) -> None:
    pass


def _misuse(m: Machine, key: str, buffers: tuple[Buffer, ...], **facts: Any) -> NoReturn:
    m.state.doubt_if_incomplete()
    name, place = (buffers[0].name, buffers[0].place) if buffers else ("", None)
    m.state.report("queue-misuse", f"queue.{key}", related=(place,), queue=name, count=len(buffers), **facts)
    raise CoreStopped


def _handed_out(m: Machine, buffer: Buffer, target: Cell | None) -> LocalTensor | None:
    if target is None:
        return view(m, buffer, element_argument(m))
    if type(target) is not Cell or type(target.value) is not LocalTensor:
        raise m.state.undecided()
    m.store(target, view(m, buffer, target.value.element))
    return None


@model.method(Queue, "AllocTensor", params=(OUT,))
def _allocate(m: Machine, queue: Queue, target: Cell | None = None) -> LocalTensor | None:
    buffers, free, queued = queue.state.value
    if not free:
        _misuse(m, "none_free" if buffers else "no_buffers", buffers)
    m.store(queue.state, (buffers, free[1:], queued))
    if free[0].accesses:
        free[0].accesses.clear()
        m.state.order.wait(queue.consumer, queue.producer)
    return _handed_out(m, free[0], target)


@model.method(Queue, "EnQue", returns=BOOL)
def _enqueue(m: Machine, queue: Queue, tensor: Any) -> bool:
    buffers, free, queued = queue.state.value
    if type(tensor) is not LocalTensor or tensor.buffer is None:
        raise m.state.undecided()
    if 0 < queue.depth <= len(queued):
        _misuse(m, "full", buffers, depth=queue.depth)
    m.store(queue.state, (buffers, free, (*queued, tensor.buffer)))
    return True


@model.method(Queue, "DeQue", params=(OUT,))
def _dequeue(m: Machine, queue: Queue, target: Cell | None = None) -> LocalTensor | None:
    buffers, free, queued = queue.state.value
    if not queued:
        _misuse(m, "empty", buffers)
    m.store(queue.state, (buffers, free, queued[1:]))
    if m.targs and not isinstance(m.targs[0], CType):  # The call names its own pair of positions.
        m.state.order.wait(None, None)
    else:
        m.state.order.wait(queue.producer, queue.consumer)
    return _handed_out(m, queued[0], target)


@model.method(Queue, "FreeTensor")
def _free(m: Machine, queue: Queue, tensor: Any) -> None:
    if type(tensor) is not LocalTensor:
        raise m.state.undecided()
    if (freed := tensor.buffer) is None or freed.queue_state is None:
        return
    buffers, free, queued = freed.queue_state.value  # The state is in the handle, whichever queue is asked.
    if freed in free:
        _misuse(m, "freed_twice", buffers)
    m.store(freed.queue_state, (buffers, tuple([b for b in buffers if b is freed or b in free]), queued))


@model.method(Queue, "HasTensorInQue", "VacantInQue", "HasIdleBuffer", returns=BOOL)
def _ask(m: Machine, queue: Queue) -> bool:
    _, free, queued = queue.state.value
    return bool({"HasTensorInQue": queued, "VacantInQue": len(queued) < queue.depth, "HasIdleBuffer": free}[m.callee])


@model.method(Queue, "GetTensorCountInQue", returns=I32)
def _queued_count(m: Machine, queue: Queue) -> int:
    _, _, queued = queue.state.value
    return len(queued)
