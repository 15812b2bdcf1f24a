"""Row reductions: each core takes a run of consecutive rows, and adds up a long row chunk by chunk."""

from collections.abc import Sequence

from tiling_tui.operators.interface import Allocation, Constraint, Values
from tiling_tui.operators.problems import ReduceProblem
from tiling_tui.operators.rows.constraints import divides
from tiling_tui.operators.rows.kernel import Instructions, RowKernel
from tiling_tui.operators.rows.operator import RowOperator
from tiling_tui.terms.arithmetic import Number, ceil_div

_INSTRUCTIONS = {
    "sum": Instructions(each_element=("TADD",), fold="TROWSUM", combine="TADD"),
    "max": Instructions(each_element=("TMAX",), fold="TROWMAX", combine="TMAX"),
    "min": Instructions(each_element=("TMIN",), fold="TROWMIN", combine="TMIN"),
}


def bind(problem: ReduceProblem) -> RowOperator:
    return RowOperator(ReduceKernel(problem))


class ReduceKernel(RowKernel):
    problem: ReduceProblem

    def outputs(self, rows: Number) -> Number:
        return rows

    def buffers(self, values: Values) -> Sequence[Allocation]:
        """A row is folded in place, in `work` when the data is widened and in `x` otherwise."""
        elements = values["tile_rows"] * values["tile_cols"]
        tile = Allocation("x", elements * self.element_bytes, values["buf_num"])
        widened = [Allocation("work", elements * self.working_bytes)] if self.widens else []
        return [tile, *widened, *self.result_buffers(values)]

    def instructions(self) -> Instructions:
        return _INSTRUCTIONS[self.problem.op]

    def row_tiles(self, share: int, tile_rows: int) -> int:
        return int(ceil_div(share, tile_rows))

    def no_row_tails(self) -> Sequence[Constraint]:
        fields = ("block_dim", "tile_rows", "rows")
        return [
            Constraint(
                "rows-no-tails",
                fields,
                lambda v: divides(v["block_dim"] * v["tile_rows"], v["rows"]),
                lambda v: {"variant": "rows", **{field: v[field] for field in fields}},
            )
        ]
