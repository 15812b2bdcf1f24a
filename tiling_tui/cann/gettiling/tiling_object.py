"""What the setters leave behind in a tiling object."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tiling_tui.cann.gettiling.calls import FREE, SETTERS, Call
from tiling_tui.chips.dtypes import BITS
from tiling_tui.chips.table import Chip
from tiling_tui.operators.matmul.layout import ACCUMULATOR_BYTES

FRACTAL = 16
"""The side of the cube's smallest block, in elements."""
ROW_BYTES = 32
"""The bytes in one row of a fractal."""
FRACTAL_BYTES = FRACTAL * ROW_BYTES
MEMORIES = ("L1", "L0C", "UB", "BT")
"""In the order of SetBufferSpace's arguments."""


class Mnk(NamedTuple):
    m: int = FREE
    n: int = FREE
    k: int = FREE

    def or_else(self, other: "Mnk") -> "Mnk":
        """With each free axis taken from `other`."""
        return Mnk(*(own if own != FREE else theirs for own, theirs in zip(self, other, strict=True)))


UNSET = Mnk()


class Matrix(NamedTuple):
    position: str = "GM"
    format: str = "ND"
    dtype: str = "float32"
    transposed: bool = False

    @property
    def bits(self) -> int:
        return BITS.get(self.dtype, 8)

    @property
    def c0(self) -> int:
        """The elements in one row of a fractal."""
        return ROW_BYTES * 8 // self.bits

    @property
    def element_bytes(self) -> float:
        return self.bits // 8 or self.bits / 8

    def bytes_of(self, elements: int) -> int:
        return elements * self.bits // 8


class Refusal(NamedTuple):
    """A setter that returned -1."""

    call: int
    reason: str
    """zero, unaligned or out-of-range."""
    argument: int
    limit: int
    """The multiple that was needed, or the largest size allowed."""


@dataclass
class TilingObject:
    chip: Chip
    api: str
    a: Matrix = field(default_factory=Matrix)
    b: Matrix = field(default_factory=Matrix)
    c: Matrix = field(default_factory=Matrix)
    bias: Matrix = field(default_factory=Matrix)
    has_bias: bool = False
    shape: Mnk = UNSET
    org_shape: Mnk = UNSET
    org_kb: int = FREE
    single_shape: Mnk = UNSET
    fixed: Mnk = UNSET
    dim: int = 1
    split_k: bool = False
    sparse: bool = False
    is_mdl: bool = True
    schedule: str = "INNER_PRODUCT"
    traverse: str = "NOSET"
    dequant: str = "SCALAR"
    batch: int = 0
    mad_type: str = "NORMAL"
    align_n: int = 1
    converts_in_ub: bool = False
    """ND inputs become NZ on their way through UB."""
    calls: list[Call] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    sizes: dict[str, int] = field(init=False)
    """The bytes of each memory that the tiling may use."""
    set_by: dict[str, int] = field(default_factory=dict)
    """The index of the call in force, for each setter's name, each memory, and `base_m`, `base_n` and `base_k`."""

    def __post_init__(self) -> None:
        self.sizes = {memory: self.full_size(memory) for memory in MEMORIES}

    def full_size(self, memory: str) -> int:
        """As the tiling object sees it."""
        is_hidden = memory == "BT" and not self.chip.traits.gettiling_sees_bias_table
        return 0 if is_hidden else int(getattr(self.chip.hardware, f"{memory}_SIZE"))

    def size_of(self, memory: str) -> int:
        """After SetBufferSpace, which cannot limit L0A or L0B."""
        return self.sizes[memory] if memory in self.sizes else self.full_size(memory)

    def block_bytes(self, block: Mnk, buffer: str) -> int:
        """What a block, in elements, takes of L0A, L0B or L0C."""
        if buffer == "L0C":
            return block.m * block.n * ACCUMULATOR_BYTES
        return self.a.bytes_of(block.m * block.k) if buffer == "L0A" else self.b.bytes_of(block.n * block.k)

    def arguments_of(self, setter: str) -> tuple[Any, ...]:
        """Those of the call in force; none if there is no such call."""
        return self.calls[self.set_by[setter]].args if setter in self.set_by else ()

    @property
    def scales(self) -> tuple[Matrix, Matrix]:
        """Those of A and of B under MXMODE. Without its setter, a scale is stored as its matrix is."""
        a, b = (self.arguments_of(f"set_scale_{name}_type") for name in "ab")
        return Matrix(a[0], a[1], transposed=a[2]) if a else self.a, Matrix(
            b[0], b[1], transposed=b[2]
        ) if b else self.b

    @property
    def is_batched(self) -> bool:
        return self.batch > 0 or "set_batch_info_for_normal" in self.set_by

    @property
    def is_mx(self) -> bool:
        return self.mad_type == "MXMODE"

    @property
    def is_n_buffer(self) -> bool:
        return self.schedule == "N_BUFFER_33"

    @property
    def matrices(self) -> dict[str, Matrix]:
        """Those in use, by the word in their setter's name."""
        return {"a": self.a, "b": self.b, "c": self.c} | ({"bias": self.bias} if self.has_bias else {})

    @property
    def has_single_shape(self) -> bool:
        return self.single_shape != UNSET

    @property
    def whole(self) -> Mnk:
        """What is to be computed, over all cores."""
        return self.shape.or_else(self.org_shape)

    @property
    def region(self) -> Mnk:
        """What GetTiling tiles. The original shape does not fill the gaps of a single shape."""
        return self.single_shape.or_else(self.shape) if self.has_single_shape else self.whole

    @property
    def cores_to_share(self) -> int:
        """Among how many cores GetTiling divides the region."""
        return 1 if self.has_single_shape or self.dim == 0 else self.dim

    @property
    def core_limit(self) -> int:
        """The cores that the kernel can use. More in SetDim than there are cube cores marks a MIX kernel."""
        cube, vector = self.chip.hardware.aic_core_num, self.chip.hardware.aiv_core_num
        return vector if self.dim > cube else cube

    @property
    def has_bias_table(self) -> bool:
        return self.chip.traits.gettiling_sees_bias_table

    @property
    def is_reused(self) -> bool:
        """Whether a side of the block is fixed only because an earlier GetTiling left it so."""
        return any(self.calls[index].name == "get_tiling" for index in self.blame("base_m", "base_n", "base_k"))

    def blame(self, *settings: str) -> tuple[int, ...]:
        """The calls that made these settings, in this order."""
        return tuple(dict.fromkeys(self.set_by[setting] for setting in settings if setting in self.set_by))

    def accepts(self, name: str) -> bool:
        return SETTERS[name].only_in in (None, self.api)

    def apply(self, call: Call) -> int | None:
        """What the setter returns; None for a void one."""
        refused_so_far = len(self.refusals)
        self.calls.append(call)
        if self.accepts(call.name):
            self._store(call.name, call.args)
        if len(self.refusals) > refused_so_far:
            return -1
        self._note(call.name)
        return 0 if SETTERS[call.name].returns_code else None

    def keep_block(self, call: Call, block: Mnk | None) -> None:
        """Record a GetTiling. One that succeeded leaves its block on the object, as if SetFixSplit had set it."""
        self.calls.append(call)
        for axis, before, after in zip("mnk", self.fixed, block or self.fixed, strict=True):
            if before != after:
                self._note(f"base_{axis}")
        self.fixed = block or self.fixed

    def _store(self, name: str, args: tuple[Any, ...]) -> None:
        match name:
            case "set_a_type" | "set_b_type" | "set_c_type" | "set_bias_type":
                setattr(self, name.split("_")[1], Matrix(*args))
            case "set_shape":
                self.shape = Mnk(*args)
                if self.org_shape == UNSET:  # A -1 beside a real size stays, and reaches the kernel.
                    self.org_shape, self.org_kb = self.shape, self.shape.k
            case "set_org_shape":
                self.org_shape, self.org_kb = Mnk(*args[:3]), args[-1]
            case "set_single_shape":
                self.single_shape = Mnk(*args)
            case "set_fix_split":
                self._fix_split(Mnk(*args))
            case "set_buffer_space":
                self._limit_buffers(args)
            case "set_matmul_config_params":
                self.is_mdl, self.schedule, self.traverse = args[0] == 1, args[2], args[3]
                self.converts_in_ub = args[4]
            case "set_align_split":
                self.align_n = args[1]
            case _ if name in _PLAIN_SETTINGS:
                setattr(self, _PLAIN_SETTINGS[name], args[0])

    def _fix_split(self, block: Mnk) -> None:
        if 0 in block:
            self._refuse("zero", block.index(0), FRACTAL)
            return
        for place, (axis, side, unit) in enumerate(zip("mnk", block, (FRACTAL, FRACTAL, self.a.c0), strict=True)):
            if side == FREE:
                continue
            if side % unit:
                self._refuse("unaligned", place, unit)  # The sides before this one stay fixed.
                return
            self.fixed = self.fixed._replace(**{axis: side})
            self._note(f"base_{axis}")

    def _limit_buffers(self, sizes: tuple[int, ...]) -> None:
        for place, (memory, size) in enumerate(zip(MEMORIES, sizes, strict=True)):
            if not FREE <= size <= self.sizes[memory]:
                self._refuse("out-of-range", place, self.sizes[memory])
                return
        for memory, size in zip(MEMORIES, sizes, strict=True):
            if size != FREE:
                self.sizes[memory] = size if memory == "BT" else size - size % ROW_BYTES
                self._note(memory)

    def _note(self, setting: str) -> None:
        self.set_by[setting] = len(self.calls) - 1

    def _refuse(self, reason: str, argument: int, limit: int) -> None:
        self.refusals.append(Refusal(len(self.calls) - 1, reason, argument, limit))


_PLAIN_SETTINGS = {
    "enable_bias": "has_bias",
    "set_dim": "dim",
    "enable_multi_core_split_k": "split_k",
    "set_sparse": "sparse",
    "set_traverse": "traverse",
    "set_dequant_type": "dequant",
    "set_batch_num": "batch",
    "set_mad_type": "mad_type",
}
