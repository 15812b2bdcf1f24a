"""One core while it is followed: its state, and the checks that every access goes through."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tiling_tui.cann.kernel.memory import (
    BLOCK,
    Buffer,
    GlobalTensor,
    LocalTensor,
    Region,
    Write,
    WriteKind,
    whole_blocks,
)
from tiling_tui.cann.kernel.outcome import BufferLayout, KernelFault, NotFollowed
from tiling_tui.cann.kernel.pipes import PipeOrder
from tiling_tui.chips.dtypes import canonical_dtype
from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import Severity
from tiling_tui.core.text import Text, text
from tiling_tui.interpreter.affine import Affine, first
from tiling_tui.interpreter.ctype import CType
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.provenance import exact_of, loss_of
from tiling_tui.interpreter.values import Cell, Halt, Pointer, Undecided, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

FAULTS_PER_CAUSE = 3
MOST_WRITES = 100_000
"""That are kept for one tensor. A skipped stretch counts once."""
HARMLESS_READ_ROUNDING = 512
TrafficKind = Literal["copies_in", "copies_out", "vector_calls"]


class CoreMix(NamedTuple):
    """How many cores of each kind a block starts."""

    cubes: int
    vectors: int


VECTOR_ONLY, CUBE_ONLY, MIXED = CoreMix(0, 1), CoreMix(1, 0), CoreMix(1, 2)


class OtherCores(Halt):
    """The kernel turns out to run on other cores than was assumed, so the launch starts again."""

    def __init__(self, mix: CoreMix, declared: int) -> None:
        self.mix, self.declared = mix, declared


class CoreStopped(Halt):
    """After a fault past which the hardware's behaviour is not defined."""


class VectorMask(NamedTuple):
    is_counter: bool
    elements: Any


FULL_MASK = VectorMask(False, 128)


class SharedState:
    """What the cores of one launch share."""

    def __init__(self, chip: Chip, blocks: int, mix: CoreMix, declared: int, serial: int) -> None:
        self.chip, self.traits, self.blocks, self.serial = chip, chip.traits, blocks, serial
        self.mix, self.declared = mix, declared
        """How firmly the kernel has named its cores: 0 not at all, 1 by default, 2 for this tiling key."""
        self.context: Any = None
        """The caller's own, for the models that it adds."""
        self.workspace: Region | None = None
        self.counts_traffic = False
        self.asked_core_kind = False
        self.faults: dict[tuple[Any, ...], KernelFault] = {}
        self.suspects: dict[Place, KernelFault] = {}
        """Narrowings that may be meant, as in unpacking a field. They count only if something else goes wrong."""
        self.not_followed: dict[Place | None, NotFollowed] = {}
        self.judged_calls: set[tuple[Any, ...]] = set()
        self.has_misaligned = False
        self.ub_limits = (self.traits.scratch_start or chip.ub_end, chip.ub_end)
        self.passed_limits: set[int] = set()
        """Those of `ub_limits` that some access goes past."""

    def add(self, fault: KernelFault, subject: Any = None, replaces: bool = False) -> None:
        """Keeps the first fault of each cause for a subject, such as a buffer."""
        key = (*fault[:2], subject or fault.place)
        if replaces or (key not in self.faults and sum(k[:2] == key[:2] for k in self.faults) < FAULTS_PER_CAUSE):
            self.faults[key] = fault


class Core:
    """`Machine.state` in a kernel. Whatever bears on later turns of a loop is in a Cell."""

    def __init__(self, m: Machine, launch: SharedState, index: Any, is_cube: bool) -> None:
        self.m, self.launch, self.index, self.is_cube = m, launch, index, is_cube
        self.number = int(first(index))
        """The first of the cores that `index` stands for."""
        self.skips_vector_calls = is_cube and launch.chip.has_split_cores
        self.order = PipeOrder()
        self.layout: list[BufferLayout] = []
        self.buffers: dict[tuple[Any, ...], Buffer] = {}
        self.allocations: dict[tuple[Any, ...], Any] = {}
        self.pipe: Any = None
        self.ub_bytes = 0
        self.flags: dict[tuple[Any, ...], Cell] = {}
        self.flag_places: dict[tuple[Any, ...], Place] = {}
        self.barrier_place: Place | None = None
        self.barrier_cores: Any = 0
        """How many cores a software SyncAll waits for, or 0 for all."""
        self.traffic: list[tuple[TrafficKind, Any, tuple[Any, ...]]] = []

    def start(self) -> None:
        m = self.m
        m.reset(self)
        self.mask, self.is_atomic, self.barriers = m.cell(FULL_MASK), m.cell(False), m.cell(0)
        self.reserved_events = m.cell(())
        self.has_signals = False
        """It signals to other cores, so its writes may be ordered with theirs."""

    def counter(self, *key: Any) -> Cell:
        """A count that is as old as the core, whichever loop first asks for it."""
        if key not in self.flags:
            self.flags[key] = Cell(None, 0, self.barriers.born)
        return self.flags[key]

    def report(
        self,
        cause: str,
        key: str,
        *,
        severity: Severity = "error",
        place: Place | None = None,
        subject: Any = None,
        replaces: bool = False,
        operands: Iterable[Any] = (),
        related: Iterable[Place | None] = (),
        **facts: Any,
    ) -> None:
        m, core = self.m, self.number
        message = text(f"kernel.{key}", core=core, **{name: _figure(fact) for name, fact in facts.items()})
        if m.uncertain is None:
            places = tuple(dict.fromkeys(filter(None, (*related, *reversed(m.stack)))))
            fault = KernelFault(cause, severity, message, place or m.place, core, (*operands,), places)
            self.launch.add(fault, subject, replaces)
        elif severity == "error":
            self.not_followed(text("kernel.unknown.possible_fault", fault=message))

    def not_followed(self, what: Text, place: Place | None = None) -> None:
        place = place or self.m.place
        self.launch.not_followed.setdefault(place, NotFollowed(place, what))

    def undecided(self) -> Undecided:
        """To raise for a form of a call that is not modelled."""
        return Undecided(self.m.unknown("call", self.m.callee))

    def doubt_if_incomplete(self) -> None:
        """Something looks unset, but code that was not followed may have set it."""
        if any(gap.reason in ("call", "syntax", "name", "memory") for gap in self.m.gaps):
            raise self.undecided()

    def require_call(self, name: str, element: CType) -> bool:
        """Whether the chip has the call at all. A type that it lacks is reported, and the call goes on."""
        traits = self.launch.traits
        if (name, element) not in self.launch.judged_calls:
            dtype, soc = canonical_dtype(element.name), self.launch.chip.soc
            if not traits.has_call(name):
                self.report("call-unsupported", "unsupported.call", subject=name, call=name, soc=soc)
                return False
            if dtype and not traits.computes(name, dtype) and dtype not in traits.unlisted_dtypes.get(name, ()):
                self.report("call-unsupported", "unsupported.type", subject=name, call=name, soc=soc, dtype=dtype)
            else:
                self.launch.judged_calls.add((name, element))
        return True

    def require_exact(self, value: Any, what: str) -> None:
        """For a number that decides what an access touches."""
        loss = loss_of(value)
        if loss is None or (loss.type.bits == 64 and what == "offset"):  # An address wraps back at 64 bits.
            return
        facts: dict[str, Any] = {"call": self.m.callee, "value": value, "meant": exact_of(value)}
        facts |= {"what": text(f"kernel.what.{what}"), "exact": loss.exact, "kept": loss.kept, "type": loss.type.name}
        facts |= {"highest": loss.type.highest, "lowest": loss.type.lowest}
        is_direct = first(value) == loss.kept and getattr(value, "type", None) is loss.type
        if is_direct or loss.type.bits >= 32:
            operands, related = (value,), (self.m.place,)
            self.report("value-truncated", "truncated", place=loss.place, operands=operands, related=related, **facts)
        elif self.m.uncertain is None and loss.place not in self.launch.suspects:
            message = text("kernel.truncated", **{name: _figure(fact) for name, fact in facts.items()})
            core, related = self.number, (self.m.place,)
            fault = KernelFault("value-truncated", "error", message, loss.place, core, (value,), related)
            self.launch.suspects[loss.place] = fault

    def count(self, kind: TrafficKind, size: Any) -> None:
        if self.launch.counts_traffic:
            self.traffic.append((kind, size, tuple(self.m.turns)))

    def access_local(self, tensor: LocalTensor, size: Any, access: int, *operands: Any, boundary: int = BLOCK) -> None:
        """A copy or a vector call reaches `size` bytes into the tensor."""
        buffer, start = tensor.buffer, tensor.offset
        if buffer is None:
            return self._unset_local()
        end = start + size
        if end > buffer.plain_size or (start and start < 0):
            self._past_plain_part(buffer, start, size, bool(access & 1), (*operands, tensor.subscript))
        if start and not self.launch.has_misaligned and start % boundary:
            self._misaligned(tensor, buffer, boundary)
        if buffer.memory == "UB" and self.m.uncertain is None:
            if type(end) is Affine:
                start, end = first(start), end.base
            if race := self.order.access(buffer, access, start, end, self.m.place):
                self.report(
                    "pipeline-race", "race", severity="warning", subject=buffer.place, related=(race.place,),
                    call=self.m.callee,
                    buffer=buffer.name, earlier=race.earlier, later=race.later, line=race.place.line,
                )  # fmt: skip
        return None

    def access_element(self, buffer: Buffer | None, start: Any, size: Any, *operands: Any, writes: bool) -> None:
        if buffer is None:
            return self._unset_local()
        self.order.scalar_access(buffer)
        if type(start) is Unknown:
            self._unknown_address(start, buffer.name)
        elif start + size > buffer.plain_size or start < 0:
            self._past_plain_part(buffer, start, size, writes, operands)
        return None

    def access_global(
        self,
        tensor: GlobalTensor,
        length: Any,
        *operands: Any,
        strides: tuple[tuple[Any, Any], ...] = (),
        write: WriteKind | None = None,
    ) -> None:
        """`length` bytes, repeated along each (step, count) of `strides`."""
        pointer, start = tensor.pointer, tensor.offset
        if type(pointer) is not Pointer:
            return self._unset_global(tensor)
        region = pointer.memory
        if type(region) is not Region:
            return None
        if type(start) is Unknown:
            if write:
                region.unfollowed_write = self.m.place
            return self._unknown_address(start, region.name)
        self.require_exact(tensor.subscript, "offset")
        self.require_exact(pointer.offset, "offset")
        low, end = start, start + length
        for step, count in strides:
            if step < 0:
                low += step * (count - 1)
            else:
                end += step * (count - 1)
        if end > region.size or low < 0:
            self._past_tensor(tensor, region, low, end, bool(write), operands)
        if write and len(region.writes) >= MOST_WRITES:
            region.unfollowed_write = self.m.place
            self.not_followed(text("kernel.unknown.writes", name=region.name, limit=MOST_WRITES))
        elif write:
            kind = "atomic" if write == "copy" and self.is_atomic.value is not False else write
            passed = self.barriers.value
            is_known = isinstance(passed, int) and not self.has_signals
            phase = (self.launch.serial, self.is_cube, passed) if is_known else None
            conditions = frozenset([(branch.serial, branch.side) for branch in self.m.branches])
            region.writes.append(
                Write(
                    start, int(length), tuple([(int(step), int(count)) for step, count in strides]), self.index,
                    phase, kind, conditions, self.m.place, tensor, operands,
                )
            )  # fmt: skip
        return None

    def _unknown_address(self, address: Unknown, name: str) -> None:
        if address.reason != "data":
            raise Undecided(address)
        self.not_followed(text("kernel.unknown.address", name=name))

    def _unset_local(self) -> None:
        self.doubt_if_incomplete()
        self.report("local-tensor-overrun", "local.unset", call=self.m.callee)

    def _unset_global(self, tensor: GlobalTensor) -> None:
        if tensor.pointer is not None:
            raise Undecided(tensor.pointer) if type(tensor.pointer) is Unknown else self.undecided()
        self.doubt_if_incomplete()
        self.report("access-past-tensor", "global.unset", related=(tensor.place,), call=self.m.callee)

    def _past_plain_part(self, buffer: Buffer, start: Any, size: Any, writes: bool, operands: tuple[Any, ...]) -> None:
        launch = self.launch
        for limit in launch.ub_limits if buffer.memory == "UB" else ():
            if limit not in launch.passed_limits and buffer.farthest_start + start + size > limit:
                launch.passed_limits.add(limit)
        if start + size > buffer.size or start < 0:
            self._overrun(buffer, start, size, writes, operands)

    def _overrun(self, buffer: Buffer, start: Any, size: Any, writes: bool, operands: tuple[Any, ...]) -> None:
        if buffer.place is None and not buffer.size:
            return self._unset_local()
        self.require_exact(operands[-1], "offset")
        is_whole_ub = buffer.place is None and buffer.memory == "UB"
        is_mild = is_whole_ub and start >= 0 and start + size <= buffer.size + self.launch.traits.compiler_ub_bytes
        return self.report(
            "local-tensor-overrun", "local.reserved" if is_mild else "local.overrun",
            severity="warning" if is_mild else "error", subject=buffer.place, related=(buffer.place,),
            operands=(*operands, buffer.asked), call=self.m.callee, buffer=buffer.name, start=start, size=size,
            end=start + size, limit=buffer.size, action=text("kernel.writes" if writes else "kernel.reads"),
        )  # fmt: skip

    def _misaligned(self, tensor: LocalTensor, buffer: Buffer, boundary: int) -> None:
        self.launch.has_misaligned = self.m.uncertain is None
        self.report(
            "ub-misaligned", "local.misaligned", operands=(tensor.subscript,), related=(buffer.place,),
            call=self.m.callee, buffer=buffer.name, start=tensor.offset, boundary=boundary,
            rest=first(tensor.offset) % boundary,
        )  # fmt: skip

    def _past_tensor(
        self, tensor: GlobalTensor, region: Region, start: Any, end: Any, writes: bool, operands: tuple[Any, ...]
    ) -> None:
        rounded, padded = (-(-region.size // unit) * unit for unit in (BLOCK, HARMLESS_READ_ROUNDING))
        if start >= 0 and end <= rounded:
            return
        if region.unshaped:
            self.not_followed(text("kernel.unknown.size", name=region.name))
            return
        is_mild = not writes and start >= 0 and end <= padded
        key, facts = "before" if start < 0 else "mild" if is_mild else "past", dict[str, Any]()
        if region.asked is not None and key == "past":
            traits = self.launch.traits
            is_mild = end <= whole_blocks(region.asked - traits.host_workspace_bytes)
            key = "workspace_misstated" if is_mild else "workspace"
            facts = {"asked": region.asked, "reserved": traits.kernel_workspace_bytes}
        self.report(
            "access-past-tensor", f"global.{key}",
            severity="warning" if is_mild else "error", subject=region, related=(tensor.place,),
            operands=(*operands, tensor.subscript, tensor.pointer.offset), call=self.m.callee, tensor=region.name,
            action=text("kernel.writes" if writes else "kernel.reads"), start=start, end=end, size=region.size,
            excess=end - region.size, rounded=rounded, **facts,
        )  # fmt: skip


def _figure(fact: Any) -> Any:
    """As plain data, which can be printed as JSON and pickled."""
    fact = first(fact)
    return int(fact) if isinstance(fact, int) else fact
