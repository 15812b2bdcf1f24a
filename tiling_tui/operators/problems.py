"""Problems as the solver and the checker see them: complete, canonical and within the limits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from tiling_tui.chips.table import Chip, Hardware
from tiling_tui.terms.expressions import Expression

Tiling = Mapping[str, int]
"""Result fields by name. `schedule` is an index into SCHEDULES and `exact` is 0 or 1, so that each is a number."""

SCHEDULES = ("static", "round_robin")
DEFAULT_TIMEOUT_MS = 10000


class UbBuffer(NamedTuple):
    """One of the kernel's own buffers."""

    name: str
    bytes: Expression
    copies: int = 1
    """`count` in a document."""


@dataclass(frozen=True, kw_only=True)
class Problem:
    type: ClassVar[str]
    shape_fields: ClassVar[tuple[str, ...]]
    result_fields: ClassVar[tuple[str, ...]]
    """What `fixed`, `require` and `tiling` may name."""

    chip: Chip
    hardware: Hardware
    """The chip's figures, with the document's own laid over them."""
    optimize: bool = True
    timeout_ms: int = DEFAULT_TIMEOUT_MS
    handles_tails: bool | None = None
    fixed: Tiling = field(default_factory=dict)
    require: tuple[Expression, ...] = ()
    ub_buffers: tuple[UbBuffer, ...] = ()
    tiling: Tiling | None = None
    """The tiling to judge, with only the fields that the user gave."""

    @property
    def shape(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in self.shape_fields}


@dataclass(frozen=True, kw_only=True)
class MatmulProblem(Problem):
    type = "matmul"
    shape_fields = ("M", "N", "K")
    result_fields = (
        "base_m", "base_n", "base_k", "single_core_m", "single_core_n", "step_ka", "step_kb", "depth_a1", "depth_b1",
        "db_l0a", "db_l0b", "db_l0c", "iterate_order",
        "used_core_num", "launch_blocks", "single_core_k", "step_m", "step_n", "schedule",
    )  # fmt: skip

    M: int
    N: int
    K: int
    a_dtype: str = "float16"
    b_dtype: str = "float16"
    c_dtype: str = "float32"
    has_bias: bool = False
    bias_dtype: str = "float32"
    trans_a: bool = False
    trans_b: bool = False
    dequant: str | None = None
    kernel: str = "cube"
    extended: bool = False


@dataclass(frozen=True, kw_only=True)
class VectorProblem(Problem):
    type = "vector"
    shape_fields = ("total_length",)
    result_fields = ("block_dim", "tile_num", "buf_num", "tile_length", "block_length", "last_block_length", "exact")

    total_length: int
    dtype: str = "float16"
    num_inputs: int = 2
    num_outputs: int = 1
    temp_buf_dtypes: tuple[str, ...] = ()
    ops: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class RowProblem(Problem):
    shape_fields = ("rows", "cols")
    result_fields = ("block_dim", "buf_num", "tile_rows", "tile_cols")

    rows: int
    cols: int
    dtype: str = "float16"


@dataclass(frozen=True, kw_only=True)
class ReduceProblem(RowProblem):
    type = "reduce"

    op: str = "sum"


@dataclass(frozen=True, kw_only=True)
class PdistProblem(RowProblem):
    type = "pdist"

    p: float = 2.0


PROBLEM_TYPES: dict[str, type[Problem]] = {
    kind.type: kind for kind in (MatmulProblem, VectorProblem, ReduceProblem, PdistProblem)
}
