"""Every tiling of rows, as boxes whose axes are `tile_rows` and `tile_cols`, and the least work of a box."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from tiling_tui.core.text import text
from tiling_tui.operators.box_search import Axis, Box, axis_term
from tiling_tui.operators.common_rules import BUFFER_COUNTS, ub_constraint
from tiling_tui.operators.interface import Estimate, Values
from tiling_tui.operators.op_rates import REPEAT_BYTES, fewest_repeats, op_rate, total_rate
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.rows.constraints import MOST_BYTES_IN_A_COPIED_ROW, MOST_ROWS_IN_A_COPY
from tiling_tui.operators.rows.kernel import WORKING_DTYPE, RowKernel
from tiling_tui.operators.stream_cost import StreamCost, Traffic, Work
from tiling_tui.terms.arithmetic import (
    ceil_div,
    divisors_among,
    elements_in_step,
    holds_a_multiple,
    tile_step_bytes,
    while_true,
)


class RowCost:
    """A box's axes are `tile_rows` and `tile_cols`."""

    def __init__(self, kernel: RowKernel) -> None:
        self._kernel, self._problem, self._stream = kernel, kernel.problem, StreamCost(kernel.problem)
        self._granule_bytes = self._problem.hardware.GM_TRANSFER_GRANULARITY
        self._granule = elements_in_step(self._granule_bytes, kernel.element_bytes)
        self._repeat = REPEAT_BYTES // kernel.working_bytes
        instructions, casts = kernel.instructions(), ("TCVT",) if kernel.widens else ()
        self._each_element = total_rate((*casts, *instructions.each_element), WORKING_DTYPE)
        self._each_output = total_rate((*instructions.each_output, *casts), WORKING_DTYPE)
        self._fold = op_rate(instructions.fold, WORKING_DTYPE)
        self._combine = op_rate(instructions.combine, WORKING_DTYPE)

    def bound_us(self, box: Box) -> float:
        return self._stream.time_us(self._least_work(box))

    def estimate(self, tiling: Tiling) -> Estimate:
        box = Box(tiling["buf_num"], tiling["block_dim"], ((tiling["tile_rows"],), (tiling["tile_cols"],)))
        caveats = [text("vector.caveat.unmeasured", type=self._problem.type)]
        if self._problem.dtype not in ("float16", "bfloat16", "float32"):
            caveats.append(text("vector.caveat.dtype", dtype=self._problem.dtype))
        return self._stream.estimate(self._least_work(box), caveats, measured=False)

    def _least_work(self, box: Box) -> Work:
        (heights, widths), kernel, cols = box.axes, self._kernel, self._problem.cols
        share = len(kernel.share(0, box.block_dim))
        row_tiles = kernel.row_tiles(share, heights[-1])
        may_overlap = widths[0] < cols or kernel.row_tiles(share, heights[0]) > 1
        waste = self._waste(widths)
        busiest = self._traffic(share, cols, row_tiles, widths, waste)
        return Work(
            cores=box.block_dim,
            in_flight=2 if box.buf_num > 1 and may_overlap else 1,
            busiest_core=busiest,
            first_tile=self._traffic(min(heights[0], share), min(widths[0], cols), 1, widths, waste),
            hbm_bytes=self._hbm_bytes(busiest, share),
        )

    def _traffic(self, outputs: int, cols: int, row_tiles: int, widths: Axis, waste: int) -> Traffic:
        kernel, chunks = self._kernel, ceil_div(cols, widths[-1])
        tiles = row_tiles * chunks
        rows_read = outputs + kernel.shared_rows * row_tiles
        reads = tiles * (1 + kernel.shared_rows)
        # Whole rows lie side by side and come in one burst; chunks of rows take one burst each.
        bursts = reads if chunks == 1 else rows_read * chunks
        output_repeats = ceil_div(outputs, self._repeat)
        cycles = (
            self._each_element.cycles(tiles, outputs * fewest_repeats(cols, widths, self._repeat))
            + self._fold.cycles(tiles, outputs * chunks)
            + self._combine.cycles(tiles - row_tiles, output_repeats * (chunks - 1))
            + self._each_output.cycles(row_tiles, output_repeats)
        )
        read_bytes = rows_read * cols * kernel.element_bytes + bursts * waste
        return Traffic(reads, read_bytes, cycles, row_tiles, outputs * kernel.element_bytes)

    def _waste(self, widths: Axis) -> int:
        """A burst that starts off the grid touches one more granule of global memory."""
        cols = self._problem.cols
        chunks_on_grid = widths[-1] >= cols or holds_a_multiple(widths[0], widths[-1], self._granule)
        return 0 if cols % self._granule == 0 and chunks_on_grid else self._granule_bytes

    def _hbm_bytes(self, busiest: Traffic, share: int) -> int:
        problem, element_bytes = self._problem, self._kernel.element_bytes
        outputs: int = self._kernel.outputs(problem.rows)
        input_bytes, output_bytes = problem.rows * problem.cols * element_bytes, outputs * element_bytes
        if input_bytes > problem.hardware.L2_SIZE:
            return busiest.read_bytes * outputs // max(share, 1) + output_bytes
        return input_bytes + output_bytes if input_bytes + output_bytes > problem.hardware.L2_SIZE else 0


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
