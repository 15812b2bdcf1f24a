"""What a row operator says about its kernel. The rules, cost, search and walk follow from this."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.operators.interface import Allocation, Constraint, Values
from tiling_tui.operators.problems import RowProblem
from tiling_tui.terms.arithmetic import Number, ceil_div, larger

WORKING_DTYPE = "float32"
"""Narrower data is cast to this in UB."""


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

    @abstractmethod
    def outputs(self, rows: Number) -> Number: ...

    @abstractmethod
    def buffers(self, values: Values) -> Sequence[Allocation]: ...

    @abstractmethod
    def instructions(self) -> Instructions: ...

    @abstractmethod
    def row_tiles(self, share: int, tile_rows: int) -> int:
        """How many tiles the busiest core's share takes, for each chunk. It never rises with `tile_rows`."""

    @abstractmethod
    def no_row_tails(self) -> Sequence[Constraint]:
        """What a kernel with no tail handling needs of `block_dim` and `tile_rows`."""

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
