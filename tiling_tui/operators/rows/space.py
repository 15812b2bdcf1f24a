"""Every tiling of rows, as boxes whose axes are `tile_rows` and `tile_cols`."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from tiling_tui.operators.box_search import Axis, Box, axis_term
from tiling_tui.operators.core_rules import BUFFER_COUNTS
from tiling_tui.operators.interface import Values
from tiling_tui.operators.rows.constraints import MOST_BYTES_IN_A_COPIED_ROW, MOST_ROWS_IN_A_COPY
from tiling_tui.operators.rows.cost import RowCost
from tiling_tui.operators.rows.kernel import RowKernel
from tiling_tui.operators.sizes import divisors_among, elements_in_step, tile_step_bytes, while_true
from tiling_tui.operators.ub_rule import ub_constraint


def aligned_widths(kernel: RowKernel) -> range:
    step = elements_in_step(tile_step_bytes(kernel.problem.hardware), kernel.element_bytes)
    return range(step, MOST_BYTES_IN_A_COPIED_ROW // kernel.element_bytes + 1, step)


class RowSpace:
    def __init__(self, kernel: RowKernel, cost: RowCost) -> None:
        self._kernel, self._problem, self._cost = kernel, kernel.problem, cost
        # The kernel's own buffers need not grow with the tile, so they are left to the search's checks.
        self._ub = ub_constraint(replace(self._problem, ub_buffers=()), kernel.buffers)
        self._heights = range(1, MOST_ROWS_IN_A_COPY + 1)
        self._widths = aligned_widths(kernel)
        self._widest: dict[tuple[int, int], int] = {}
        self._tallest: dict[tuple[int, int], int] = {}

    def boxes(self) -> Iterator[Box]:
        problem = self._problem
        most_cores = min(problem.hardware.aiv_core_num, self._kernel.most_cores(problem.rows))
        for buf_num in BUFFER_COUNTS:
            heights = self._heights[: self._tallest_for(buf_num, self._widths.start)]
            fitting = range(self._widths.start, self._widest_for(buf_num, 1) + 1, self._widths.step)
            widths: Axis = divisors_among(problem.cols, fitting) if problem.handles_tails is False else fitting
            for cores in range(1, most_cores + 1):
                yield Box(buf_num, cores, (heights, widths))

    def values(self, box: Box) -> Values:
        tile_rows, tile_cols = map(axis_term, box.axes)
        return {"block_dim": box.block_dim, "buf_num": box.buf_num, "tile_rows": tile_rows, "tile_cols": tile_cols}

    def bound_us(self, box: Box) -> float:
        heights, widths = box.axes
        widest = min(widths[-1], self._widest_for(box.buf_num, heights[0]))
        if widest < widths[0]:
            return inf
        tallest = min(heights[-1], self._tallest_for(box.buf_num, widths[0]))
        return self._cost.bound_us(box._replace(axes=((heights[0], tallest), (widths[0], widest))))

    def axis_to_halve(self, box: Box) -> int:
        """The one whose ends are further apart as a ratio, since costs go with the number of tiles."""
        heights, widths = box.axes
        return 0 if heights[-1] * widths[0] > widths[-1] * heights[0] else 1

    def _fits(self, buf_num: int, tile_rows: int, tile_cols: int) -> bool:
        return bool(self._ub.holds({"buf_num": buf_num, "tile_rows": tile_rows, "tile_cols": tile_cols}))

    def _widest_for(self, buf_num: int, tile_rows: int) -> int:
        if (buf_num, tile_rows) not in self._widest:
            fitting = while_true(self._widths, lambda tile_cols: self._fits(buf_num, tile_rows, tile_cols))
            self._widest[buf_num, tile_rows] = len(fitting) * self._widths.step
        return self._widest[buf_num, tile_rows]

    def _tallest_for(self, buf_num: int, tile_cols: int) -> int:
        if (buf_num, tile_cols) not in self._tallest:
            fitting = while_true(self._heights, lambda tile_rows: self._fits(buf_num, tile_rows, tile_cols))
            self._tallest[buf_num, tile_cols] = len(fitting)
        return self._tallest[buf_num, tile_cols]
