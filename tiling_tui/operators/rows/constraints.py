"""When a tiling of rows is legal."""

from collections.abc import Mapping
from typing import Any

from tiling_tui.operators import common_rules
from tiling_tui.operators.common_rules import ub_constraint
from tiling_tui.operators.interface import Constraint
from tiling_tui.operators.rows.kernel import RowKernel, divides

MOST_ROWS_IN_A_COPY = 4095
MOST_BYTES_IN_A_COPIED_ROW = 2097151


def row_rules(kernel: RowKernel) -> list[Constraint]:
    problem = kernel.problem
    return [
        *map(common_rules.at_least_one, ("block_dim", "tile_rows", "tile_cols")),
        common_rules.buffer_count(),
        common_rules.core_limit(problem),
        row_ub(kernel),
        common_rules.tile_alignment(problem, "tile_cols", kernel.element_bytes),
        _every_core_has_work(kernel),
        *_copy_limits(kernel.element_bytes),
        *tail_rules(kernel),
    ]


def row_ub(kernel: RowKernel) -> Constraint:
    return ub_constraint(kernel.problem, kernel.buffers, ("tile_rows", "tile_cols", "buf_num"), selects=kernel.selects)


def no_tails(kernel: RowKernel) -> list[Constraint]:
    return [*kernel.no_row_tails(), _no_column_tail(kernel)]


def tail_rules(kernel: RowKernel) -> list[Constraint]:
    """A kernel is taken to handle tails unless the problem says otherwise."""
    return no_tails(kernel) if kernel.problem.handles_tails is False else []


def _every_core_has_work(kernel: RowKernel) -> Constraint:
    return Constraint(
        "rows-idle-core",
        ("block_dim", "rows"),
        lambda v: v["block_dim"] <= kernel.most_cores(v["rows"]),
        lambda v: {
            "variant": "rows",
            "block_dim": v["block_dim"],
            "outputs": kernel.outputs(v["rows"]),
            "run": kernel.run,
            "most": kernel.most_cores(v["rows"]),
        },
    )


def _copy_limits(element_bytes: int) -> list[Constraint]:
    rows = Constraint(
        "rows-copy",
        ("tile_rows",),
        lambda v: v["tile_rows"] <= MOST_ROWS_IN_A_COPY,
        lambda v: {"tile_rows": v["tile_rows"], "most": MOST_ROWS_IN_A_COPY},
    )
    limit = {"variant": "cols", "element_bytes": element_bytes, "most": MOST_BYTES_IN_A_COPIED_ROW}
    cols = Constraint(
        "rows-copy",
        ("tile_cols",),
        lambda v: v["tile_cols"] * element_bytes <= MOST_BYTES_IN_A_COPIED_ROW,
        lambda v: {"tile_cols": v["tile_cols"], **limit},
    )
    return [rows, cols]


def _no_column_tail(kernel: RowKernel) -> Constraint:
    def facts(values: Mapping[str, int]) -> dict[str, Any]:
        sizes = {"variant": "cols", "cols": values["cols"], "tile_cols": values["tile_cols"]}
        return sizes | common_rules.indivisible_facts(kernel.problem, values, "cols", kernel.element_bytes)

    return Constraint("rows-no-tails", ("tile_cols", "cols"), lambda v: divides(v["tile_cols"], v["cols"]), facts)
