"""The arithmetic that finds a bad access without visiting the tiles before it."""

from collections.abc import Iterator
from typing import NamedTuple

from tiling_tui.chips.table import tile_step_bytes
from tiling_tui.operators.interface import Allocation, MemoryUse
from tiling_tui.operators.problems import Problem

PAST_BUFFER, PAST_TENSOR, MISALIGNED = "access-past-buffer", "access-past-tensor", "access-misaligned"


class WalkFault(NamedTuple):
    cause: str
    core: int
    tile: int
    """Counted from 0 on each core."""
    memory: str
    buffer: str
    start: int
    end: int
    limit: int
    """In bytes, like `start` and `end`: where the memory, tensor or row ends, or the alignment."""
    variant: str | None = None


class Slot(NamedTuple):
    """One copy of a buffer. Tiles take the copies in turn."""

    allocation: Allocation
    copy: int
    start: int


class Sweep(NamedTuple):
    """Along one axis, each of `shares` goes through `pieces` full pieces, starting `stride` after the one before."""

    shares: int
    stride: int
    pieces: int
    piece: int

    def first_past(self, length: int) -> tuple[int, int] | None:
        """The share and the piece that first reach past `length`."""
        share = max((length - self.pieces * self.piece) // self.stride + 1, 0)
        return (share, max((length - share * self.stride) // self.piece, 0)) if share < self.shares else None

    def start(self, share: int, piece: int) -> int:
        return share * self.stride + piece * self.piece


class StoredTensor(NamedTuple):
    """A row-major tensor in global memory."""

    name: str
    rows: int
    cols: int
    element_bytes: int

    def past_last_row(self, core: int, tile: int, first: int, count: int, width: int) -> WalkFault:
        start = first * self.cols * self.element_bytes
        end = start + ((count - 1) * self.cols + min(width, self.cols)) * self.element_bytes
        return WalkFault(PAST_TENSOR, core, tile, "GM", self.name, start, end, self.size)

    def past_last_column(self, core: int, tile: int, first: int, count: int) -> WalkFault:
        start, end, limit = (column * self.element_bytes for column in (first, first + count, self.cols))
        return WalkFault(PAST_TENSOR, core, tile, "GM", self.name, start, end, limit, "row")

    def idle_core(self, core: int) -> WalkFault:
        return WalkFault(PAST_TENSOR, core, 0, "GM", self.name, self.size, self.size, self.size, "idle")

    @property
    def size(self) -> int:
        return self.rows * self.cols * self.element_bytes


def physical_end(problem: Problem, use: MemoryUse) -> int:
    """The bytes that the platform holds back exist all the same, so reaching into them is no fault."""
    chip = problem.chip
    usable = {"UB": chip.hardware.UB_SIZE, "L1": chip.hardware.L1_SIZE}.get(use.memory)
    # A smaller size in the document is the user's own limit.
    return (
        use.available if usable is None or use.available < usable else max(use.available, usable + chip.reserved_bytes)
    )


def slots_past(use: MemoryUse, limit: int) -> Iterator[Slot]:
    """Of each buffer, the first copy that ends past the limit, and the next in case a short tile spares that one."""
    base = 0
    for allocation in use.allocations:
        if allocation.bytes > 0:
            first = max((limit - base) // allocation.bytes, 0)
            for copy in range(first, min(first + 2, allocation.copies)):
                yield Slot(allocation, copy, base + copy * allocation.bytes)
        base += allocation.bytes * allocation.copies


def slot_access(use: MemoryUse, slot: Slot, limit: int, core: int, tile: int, touched: int) -> WalkFault:
    return WalkFault(PAST_BUFFER, core, tile, use.memory, slot.allocation.name, slot.start, slot.start + touched, limit)


def misaligned_tile(problem: Problem, core: int, buffer: str, size: int) -> list[WalkFault]:
    step = tile_step_bytes(problem.hardware)
    return [WalkFault(MISALIGNED, core, 0, "UB", buffer, 0, size, step)] if size % step else []
