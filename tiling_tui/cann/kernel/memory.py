"""Global memory, on-chip buffers, and the tensors that look into them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tiling_tui.interpreter.ctype import U8, CType, ModelType
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.values import Cell, Memory, Pointer

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

BLOCK = 32
REPEAT = 256
Role = Literal["input", "output", "workspace", "memory"]
WriteKind = Literal["copy", "scalar", "atomic"]


def parts_of(size: Any, part: Any) -> Any:
    """How many it takes, the last perhaps not full."""
    return (size + part - 1) // part


def whole_blocks(size: Any) -> Any:
    return parts_of(size, BLOCK) * BLOCK


class Write(NamedTuple):
    """`start` and `core` may be Affine. How many turns they stand for is known only when the launch ends."""

    start: Any
    length: int
    strides: tuple[tuple[int, int], ...]
    core: Any
    phase: Any
    """Writes in different phases are ordered by a barrier. None when that is not known."""
    kind: WriteKind
    conditions: frozenset[tuple[int, bool]]
    """The unknown conditions that it stands under, each with the side taken."""
    place: Place
    tensor: GlobalTensor
    operands: tuple[Any, ...]


class Region(Memory):
    """A tensor, a workspace or an allocation in global memory."""

    def __init__(self, name: str, size: int, role: Role, element_bytes: int = 1) -> None:
        self.name, self.size, self.role, self.element_bytes = name, size, role, element_bytes
        self.contents: Any = None
        """A value that the host put there, such as a tiling struct."""
        self.unshaped = False
        """The size is a guess, so nothing about its bounds or coverage is an error."""
        self.asked: int | None = None
        """For a workspace, the size that the host gave, which includes the system's part."""
        self.writes: list[Write] = []
        self.unfollowed_write: Place | None = None

    @property
    def pointer(self) -> Pointer:
        return Pointer(self, 0, U8)

    def load(self, m: Machine, offset: Any, kind: CType) -> Any:
        if self.contents is not None:
            return m.load(Pointer(m.cell(self.contents, getattr(self.contents, "type", None)), offset, kind))
        m.state.access_global(GlobalTensor.over(Pointer(self, offset, kind)), kind.size)
        return m.unknown("data", type=kind)

    def store(self, m: Machine, offset: Any, kind: CType, value: Any) -> None:
        m.state.access_global(GlobalTensor.over(Pointer(self, offset, kind)), kind.size, write="scalar")


class TensorList(Memory):
    """What a kernel gets for a dynamic input or output: ListTensorDesc finds the tensors and their shapes in it."""

    def __init__(self, tensors: Sequence[tuple[Region, Sequence[int]]]) -> None:
        self.tensors = tensors
        words = [word for _, shape in tensors for word in (len(shape) | len(tensors) << 32, *(shape or (2**32 - 1,)))]
        self._words = [8 * (len(words) + 1), *words, *(region.pointer for region, _ in tensors)]
        """Where the table of addresses starts; each tensor's rank and shape; that table."""

    @property
    def pointer(self) -> Pointer:
        return Pointer(self, 0, U8)

    def load(self, m: Machine, offset: Any, kind: CType) -> Any:
        index, rest = divmod(int(offset), 8)
        if rest or kind.size != 8 or not 0 <= index < len(self._words):
            return m.unknown("memory", type=kind)
        return m.convert(self._words[index], kind)


class Buffer(Memory):
    """What InitBuffer gives a TBuf, or one of those that it gives a queue."""

    def __init__(self, name: str, memory: str, start: int, size: int, place: Place | None, asked: Any = 0) -> None:
        self.name, self.memory, self.start, self.size, self.place = name, memory, start, size, place
        self.asked = asked
        """The length as InitBuffer got it, with its origin."""
        self.farthest_start = start
        """Of the last of its queue's buffers. They take turns, so an access to one stands for one to each."""
        self.plain_size = size
        """How much from there lies before the scratch space and the end of UB."""
        self.queue_state: Cell | None = None
        self.accesses: dict[int, tuple[int, int, int, Place]] = {}
        """For pipes.py: the latest read and write by each pipe."""

    def load(self, m: Machine, offset: Any, kind: CType) -> Any:
        m.state.access_element(self, offset, kind.size, offset, writes=False)
        return m.unknown("data", type=kind)

    def store(self, m: Machine, offset: Any, kind: CType, value: Any) -> None:
        m.state.access_element(self, offset, kind.size, offset, writes=True)


class LocalTensor(NamedTuple):
    type: ModelType
    width: Any
    """Of an element, in bytes. Unknown for a type whose size is not known."""
    buffer: Buffer | None
    offset: Any
    length: Any
    """In bytes, for GetSize. It is no bound: only the buffer is."""
    subscript: Any = 0
    """The latest `[i]`, with its origin."""

    @property
    def element(self) -> CType:
        return self.type.arguments[0]  # type: ignore[no-any-return]


class GlobalTensor(NamedTuple):
    type: Any
    width: Any
    pointer: Any
    """As SetGlobalBuffer got it: a Pointer, None for null, or an Unknown."""
    offset: Any
    """From the start of the pointer's memory."""
    length: Any = 0
    subscript: Any = 0
    place: Place | None = None
    """Of SetGlobalBuffer."""

    @classmethod
    def over(cls, pointer: Pointer) -> GlobalTensor:
        return cls(None, pointer.target.size, pointer, pointer.offset)

    @property
    def element(self) -> CType:
        return self.type.arguments[0]  # type: ignore[no-any-return]
