"""What a row operator says about its kernel. The rules, cost, search and walk follow from this."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.chips.table import Chip
from tiling_tui.core.text import Text, text
from tiling_tui.operators.accesses import Sweep
from tiling_tui.operators.common_rules import doubtful_dtype
from tiling_tui.operators.fields import Field, dtype_field
from tiling_tui.operators.interface import Allocation, Constraint, Values
from tiling_tui.operators.problems import Document, Objection, Problem
from tiling_tui.terms.arithmetic import Number, Truth, ceil_div, larger

WORKING_DTYPE = "float32"
"""Narrower data is cast to this in UB."""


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
    each_element: tuple[str, ...]
    fold: str
    """Turns each row of a tile into one value."""
    combine: str
    """Merges a chunk's values into the running ones."""
    each_output: tuple[str, ...] = ()


class RowKernel(ABC):
    """Each output comes from one pass along `cols`. A tile works on `tile_rows` outputs, `tile_cols` at a time."""

    shared_rows = 0
    """Rows that a tile reads besides one for each output."""

    outline = "reduce"
    """The template that shows its loop."""

    def __init__(self, problem: RowProblem) -> None:
        self.problem = problem
        self.element_bytes = BYTES[problem.dtype]
        self.working_bytes = max(self.element_bytes, BYTES[WORKING_DTYPE])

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
    def instructions(self) -> Instructions: ...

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
        running = values["tile_rows"] * self.working_bytes
        output = Allocation("y", values["tile_rows"] * self.element_bytes, values["buf_num"])
        return [Allocation("partial", running), Allocation("total", running), output]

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
