"""What a row operator says about its kernel. The rules, cost, search and walk follow from this."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.chips.table import Chip
from tiling_tui.core.text import Text, text
from tiling_tui.operators.accesses import Sweep
from tiling_tui.operators.common_rules import doubtful_dtype, pads_copies
from tiling_tui.operators.fields import Field, dtype_field
from tiling_tui.operators.interface import Allocation, Constraint, Values
from tiling_tui.operators.problems import Document, Objection, Problem
from tiling_tui.terms.arithmetic import Number, Truth, ceil_div, elements_in_step, larger, round_up

WORKING_DTYPE = "float32"
"""Narrower data is cast to this in UB."""
FOLDS = {"sum": ("TROWSUM", "TADD"), "max": ("TROWMAX", "TMAX"), "min": ("TROWMIN", "TMIN")}
"""The instruction that folds a row, and the one that merges the results of two chunks."""
MERGED = {"sum": "{} + {}", "max": "Larger({}, {})", "min": "Smaller({}, {})"}
"""The same merge on two scalars, in C++."""


@dataclass(frozen=True, kw_only=True)
class RowProblem(Problem):
    package = __package__
    own_fields: ClassVar[tuple[Field, ...]] = (
        Field("rows", "count", "shape", required=True),
        Field("cols", "count", "shape", required=True),
        dtype_field("dtype", original=True),
    )
    shape_fields = ("rows", "cols")
    result_fields = ("block_dim", "buf_num", "tile_rows", "tile_cols")
    examples = ("tile_cols >= cols", "tile_cols * 4")

    rows: int
    cols: int
    dtype: str = "float16"

    def row_kernel(self) -> "RowKernel":
        raise NotImplementedError

    @classmethod
    def objections(cls, given: Document, complete: Document, chip: Chip) -> Iterable[Objection]:
        return doubtful_dtype(chip, "dtype", complete["dtype"])


class Instructions(NamedTuple):
    """Of one pass over a row, in PTO's names, without the conversions."""

    each_element: tuple[str, ...]
    folds: tuple[str, ...] = ()
    """Each a key of FOLDS, and turns a row of a tile into one value."""
    each_row: tuple[str, ...] = ()
    """After the last chunk."""


class RowProgram(NamedTuple):
    """A kernel's arithmetic in Ascend C."""

    figures: Mapping[str, Any]
    """For its template."""
    calls: Iterable[str]
    """Those that the chip must have for float32, besides the folds."""
    has_epsilon: bool = False
    has_mean: bool = False


class RowKernel(ABC):
    """Each output comes from passes along `cols`. A tile works on `tile_rows` outputs, `tile_cols` at a time."""

    shared_rows = 0
    """Rows that a tile reads besides one for each output."""
    writes_rows = False
    """Whether an output is a whole row, and not one value."""
    weights: tuple[str, ...] = ()
    """Further inputs of `cols` elements, which every row uses."""
    is_measured = False
    template: str
    """Its kernel in a project."""

    def __init__(self, problem: RowProblem) -> None:
        self.problem = problem
        self.element_bytes = BYTES[problem.dtype]
        self.working_bytes = max(self.element_bytes, BYTES[WORKING_DTYPE])
        self.block = elements_in_step(problem.hardware.DATABLOCK_SIZE, self.element_bytes)
        self.pads = pads_copies(problem, [problem.dtype])

    @property
    def selects(self) -> bool:
        return False

    @property
    def widens(self) -> bool:
        return self.working_bytes > self.element_bytes

    @property
    def run(self) -> int:
        """Outputs are dealt to the cores this many at a time."""
        return 1

    def outputs(self, rows: Number) -> Number:
        return rows

    @abstractmethod
    def buffers(self, values: Values) -> Sequence[Allocation]: ...

    @abstractmethod
    def passes(self, is_chunked: bool) -> Sequence[Instructions]:
        """Each reads the row from global memory. A whole row never costs more than one in chunks."""

    @abstractmethod
    def program(self) -> RowProgram: ...

    def space(self) -> Sequence[Constraint]:
        return []

    def row_tiles(self, share: int, tile_rows: int) -> int:
        """How many tiles the busiest core's share takes, for each chunk. It never rises with `tile_rows`."""
        return int(ceil_div(share, tile_rows))

    def no_row_tails(self) -> Sequence[Constraint]:
        """What a kernel with no tail handling needs of `block_dim` and `tile_rows`."""
        fields = ("block_dim", "tile_rows", "rows")
        return [
            Constraint(
                "rows-no-tails",
                fields,
                lambda v: divides(v["block_dim"] * v["tile_rows"], v["rows"]),
                lambda v: {"variant": "rows", **{field: v[field] for field in fields}},
            )
        ]

    def arithmetic(self) -> Text:
        """What it computes, for a comment in its code."""
        return text(f"wizard.operator.{self.problem.type}")

    def first_past_rows(self, cores: int, height: int) -> tuple[int, int, int] | None:
        """The core, the tile and its first row, where a kernel with no tail handling first passes the last row."""
        share = len(self.share(0, cores))
        sweep = Sweep(cores, share, ceil_div(share, height), height)
        return (found := sweep.first_past(self.problem.rows)) and (*found, sweep.start(*found))

    def result_buffers(self, values: Values) -> list[Allocation]:
        """Without DataCopyPad, outputs wait in UB until they fill whole blocks."""
        rows = values["tile_rows"]
        waiting = rows if self.pads else round_up(rows, self.block)
        return [
            Allocation("partial", rows * self.working_bytes),
            Allocation("total", waiting * self.working_bytes),
            Allocation("y", waiting * self.element_bytes, values["buf_num"]),
        ]

    def most_cores(self, rows: Number) -> Number:
        return larger(ceil_div(self.outputs(rows), self.run), 1)

    def share(self, core: int, cores: int) -> range:
        """A core's outputs. The first cores take one run more than the rest."""
        outputs = self.outputs(self.problem.rows)
        each, spare = divmod(ceil_div(outputs, self.run), cores)
        start, stop = ((index * each + min(index, spare)) * self.run for index in (core, core + 1))
        return range(min(start, outputs), min(stop, outputs))


def divides(divisor: Number, number: Number) -> Truth:
    """A divisor under 1 is left to the rule on ranges."""
    return number % larger(divisor, 1) == 0
