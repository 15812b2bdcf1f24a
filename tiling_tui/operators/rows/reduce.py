"""Row reductions: each core takes a run of consecutive rows, and adds up a long row chunk by chunk."""

from collections.abc import Sequence
from dataclasses import dataclass

from tiling_tui.core.text import Text, text
from tiling_tui.operators.fields import Field
from tiling_tui.operators.interface import Allocation, Values
from tiling_tui.operators.rows.kernel import FOLDS, Instructions, RowKernel, RowProblem, RowProgram


@dataclass(frozen=True, kw_only=True)
class ReduceProblem(RowProblem):
    type = "reduce"
    own_fields = (*RowProblem.own_fields, Field("op", "choice", "types", choices=tuple(FOLDS)))

    op: str = "sum"

    def row_kernel(self) -> RowKernel:
        return ReduceKernel(self)


class ReduceKernel(RowKernel):
    problem: ReduceProblem
    template = "reduce"

    def buffers(self, values: Values) -> Sequence[Allocation]:
        """A row is folded in place, in `work` when the data is widened and in `x` otherwise."""
        elements = values["tile_rows"] * values["tile_cols"]
        tile = Allocation("x", elements * self.element_bytes, values["buf_num"])
        widened = [Allocation("work", elements * self.working_bytes)] if self.widens else []
        return [tile, *widened, *self.result_buffers(values)]

    def passes(self, is_chunked: bool) -> Sequence[Instructions]:
        return [Instructions(FOLDS[self.problem.op][1:], (self.problem.op,))]

    def program(self) -> RowProgram:
        return RowProgram({}, ())

    def arithmetic(self) -> Text:
        return text("vector.code.reduction", op=self.problem.op)
