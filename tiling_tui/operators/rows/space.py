"""Every tiling of rows, as boxes whose axes are `tile_rows` and `tile_cols`, and the least work of a box."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf

from tiling_tui.chips.table import tile_step_bytes
from tiling_tui.core.text import text
from tiling_tui.operators.box_search import Box, BoxAxis, axis_term
from tiling_tui.operators.calls import REPEAT_BYTES
from tiling_tui.operators.common_rules import BUFFER_COUNTS, ub_constraint
from tiling_tui.operators.interface import Estimate, Values
from tiling_tui.operators.op_rates import Rates, op_rate
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.rows.constraints import MOST_BYTES_IN_A_COPIED_ROW, MOST_ROWS_IN_A_COPY
from tiling_tui.operators.rows.kernel import FOLDS, WORKING_DTYPE, Instructions, RowKernel
from tiling_tui.operators.stream_cost import StreamCost, Traffic, VectorWork
from tiling_tui.terms.arithmetic import ceil_div, divisors_among, elements_in_step, holds_a_multiple, while_true


class _PassCost:
    def __init__(self, kernel: RowKernel, instructions: Instructions, is_last: bool) -> None:
        casts, writes_rows = ("TCVT",) * kernel.widens, is_last and kernel.writes_rows
        # The cycle model has no 8-byte types. Their repeats are priced as float32's.
        self._repeat, self._stretch = REPEAT_BYTES // kernel.working_bytes, kernel.working_bytes // 4
        self._each_element = _rates((*casts, *instructions.each_element, *casts * writes_rows))
        self._each_row = _rates((*instructions.each_row, *casts * (not kernel.writes_rows)))
        self._folds = [[op_rate(op, WORKING_DTYPE) for op in FOLDS[fold]] for fold in instructions.folds]

    def cycles(self, outputs: int, cols: int, row_tiles: int, widths: BoxAxis) -> int:
        chunks, stretch = ceil_div(cols, widths[-1]), self._stretch
        tiles, output_repeats = row_tiles * chunks, ceil_div(outputs, self._repeat)
        folding = sum(
            fold.cycles(tiles, outputs * chunks) + merge.cycles(tiles - row_tiles, output_repeats * (chunks - 1))
            for fold, merge in self._folds
        )
        each_element = self._each_element.cycles(
            tiles, cols * stretch, (widths[0] * stretch, widths[-1] * stretch), outputs
        )
        return each_element + folding + self._each_row.cycles(row_tiles, outputs * stretch, (0, 1))


def _rates(instructions: Iterable[str]) -> Rates:
    return Rates((op, WORKING_DTYPE) for op in instructions)


class RowCost:
    """A box's axes are `tile_rows` and `tile_cols`."""

    def __init__(self, kernel: RowKernel) -> None:
        self._kernel, self._problem, self._stream = kernel, kernel.problem, StreamCost(kernel.problem)
        self._granule_bytes = self._problem.hardware.GM_TRANSFER_GRANULARITY
        self._granule = elements_in_step(self._granule_bytes, kernel.element_bytes)
        self._whole, self._chunked = (
            [_PassCost(kernel, one, index == len(passes) - 1) for index, one in enumerate(passes)]
            for passes in (kernel.passes(False), kernel.passes(True))
        )

    def bound_us(self, box: Box) -> float:
        return self._stream.time_us(self._least_work(box))

    def work(self, tiling: Tiling) -> VectorWork:
        axes = ((tiling["tile_rows"],), (tiling["tile_cols"],))
        return self._least_work(Box(tiling["buf_num"], tiling["block_dim"], axes))

    def estimate(self, tiling: Tiling) -> Estimate:
        measured = self._kernel.is_measured
        caveats = [] if measured else [text("vector.caveat.unmeasured", type=self._problem.type)]
        if self._problem.dtype not in ("float16", "bfloat16", "float32"):
            caveats.append(text("vector.caveat.dtype", dtype=self._problem.dtype))
        return self._stream.estimate(self.work(tiling), caveats, measured=measured)

    def _least_work(self, box: Box) -> VectorWork:
        (heights, widths), kernel, cols = box.axes, self._kernel, self._problem.cols
        share = len(kernel.share(0, box.block_dim))
        row_tiles = kernel.row_tiles(share, heights[-1])
        may_overlap = widths[0] < cols or kernel.row_tiles(share, heights[0]) > 1
        waste = self._waste(widths)
        busiest = self._traffic(share, cols, row_tiles, widths, waste)
        outputs, input_bytes = kernel.outputs(self._problem.rows), self._problem.rows * cols * kernel.element_bytes
        again = max(busiest.read_bytes * outputs // max(share, 1) - input_bytes, 0)
        return VectorWork(
            cores=box.block_dim,
            in_flight=2 if box.buf_num > 1 and may_overlap else 1,
            busiest_core=busiest,
            first_tile=self._traffic(min(heights[0], share), min(widths[0], cols), 1, widths, waste),
            read_bytes=input_bytes,
            written_bytes=outputs * kernel.element_bytes * (cols if kernel.writes_rows else 1),
            reread_bytes=0 if kernel.shared_rows else again,
            swept_bytes=again if kernel.shared_rows else 0,
        )

    def _traffic(self, outputs: int, cols: int, row_tiles: int, widths: BoxAxis, waste: int) -> Traffic:
        kernel, chunks = self._kernel, ceil_div(cols, widths[-1])
        tiles, passes = row_tiles * chunks, self._chunked if chunks > 1 else self._whole
        weight_rows = len(kernel.weights) * (row_tiles if chunks > 1 else 1)
        rows_read = (outputs + kernel.shared_rows * row_tiles) * len(passes) + weight_rows
        reads = tiles * (1 + kernel.shared_rows) * len(passes) + weight_rows * chunks
        # Whole rows lie side by side and come in one burst; chunks of rows take one burst each.
        bursts = reads if chunks == 1 else rows_read * chunks
        read_bytes = rows_read * cols * kernel.element_bytes + bursts * waste
        cycles = sum(one.cycles(outputs, cols, row_tiles, widths) for one in passes)
        if not kernel.writes_rows:
            return Traffic(reads, read_bytes, cycles, row_tiles, outputs * kernel.element_bytes)
        written = outputs * cols * kernel.element_bytes + (tiles if chunks == 1 else outputs * chunks) * waste
        return Traffic(reads, read_bytes, cycles, tiles, written)

    def _waste(self, widths: BoxAxis) -> int:
        """A burst that starts off the grid touches one more granule of global memory."""
        cols = self._problem.cols
        chunks_on_grid = widths[-1] >= cols or holds_a_multiple(widths[0], widths[-1], self._granule)
        return 0 if cols % self._granule == 0 and chunks_on_grid else self._granule_bytes


def aligned_widths(kernel: RowKernel) -> range:
    step = elements_in_step(tile_step_bytes(kernel.problem.hardware), kernel.element_bytes)
    return range(step, MOST_BYTES_IN_A_COPIED_ROW // kernel.element_bytes + 1, step)


class RowSpace:
    def __init__(self, kernel: RowKernel, cost: RowCost) -> None:
        self._kernel, self._problem, self._cost = kernel, kernel.problem, cost
        # The kernel's own buffers need not grow with the tile, so they are left to the search's checks.
        self._ub = ub_constraint(replace(self._problem, ub_buffers=()), kernel.buffers, selects=kernel.selects)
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
            widths: BoxAxis = divisors_among(problem.cols, fitting) if problem.handles_tails is False else fitting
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
