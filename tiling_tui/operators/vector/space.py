"""Every elementwise tiling, as boxes whose axes are `tile_length` and `block_length`, and the least work of a box."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.core.text import Text, text
from tiling_tui.operators.box_search import Box, BoxAxis, axis_term
from tiling_tui.operators.calls import FLOATS
from tiling_tui.operators.interface import Estimate, Values
from tiling_tui.operators.op_rates import Rates, is_priced
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.stream_cost import StreamCost, Traffic, VectorConstants, VectorWork
from tiling_tui.operators.vector.constraints import searched_plan, tile_step, vector_ub
from tiling_tui.operators.vector.plan import Plan
from tiling_tui.operators.vector.problem import VectorProblem
from tiling_tui.terms.arithmetic import (
    ceil_div,
    divisors_among,
    elements_in_step,
    holds_a_multiple,
    round_up,
    while_true,
)
from tiling_tui.terms.intervals import span

TAIL_CHARGE = 1.02
DEFAULT_OP = "TADD"


class VectorCost:
    """A box's axes are `tile_length` and `block_length`."""

    def __init__(self, problem: VectorProblem, constants: VectorConstants | None = None) -> None:
        self._problem, self._stream = problem, StreamCost(problem, constants)
        self._granule_bytes = problem.hardware.GM_TRANSFER_GRANULARITY
        self._granule = elements_in_step(self._granule_bytes, problem.narrowest_bytes)
        self._inputs, self._outputs = len(problem.inputs), len(problem.outputs)
        self._read, self._written = (sum(map(BYTES.__getitem__, ends)) for ends in (problem.inputs, problem.outputs))
        """Bytes for each element."""
        self._prices = problem.plan.prices
        if problem.plan.is_assumed and all(step.call in ("Add", "Adds") for step in problem.plan.steps):
            self._prices = ((DEFAULT_OP, problem.dtype),) * max(self._inputs - 1, 1)
        self._rates = Rates(self._prices)

    def bound_us(self, box: Box) -> float:
        return self._stream.time_us(self._least_work(box, self._kept_off_grid))

    @cached_property
    def _kept_off_grid(self) -> frozenset[str]:
        """The lengths that a condition such as `block_length % 32 == 16` keeps from being whole granules."""
        problem = self._problem
        any_size = span(0, problem.total_length + problem.hardware.UB_SIZE + problem.hardware.aiv_core_num)
        anything = dict.fromkeys(problem.result_fields, any_size) | problem.shape
        return frozenset(
            field
            for field in ("tile_length", "block_length")
            for condition in problem.require
            if condition.evaluate(anything | {field: any_size * self._granule}) is False
        )

    def work(self, tiling: Tiling) -> VectorWork:
        axes = ((tiling["tile_length"],), (tiling["block_length"],))
        return self._least_work(Box(tiling["buf_num"], tiling["block_dim"], axes, bool(tiling["exact"])))

    def estimate(self, tiling: Tiling) -> Estimate:
        measured = {*self._problem.inputs, *self._problem.outputs} <= {*FLOATS, "bfloat16"}
        return self._stream.estimate(self.work(tiling), self._caveats, measured=measured)

    def _least_work(self, box: Box, off_grid: Container[str] = ()) -> VectorWork:
        (tiles, shares), total = box.axes, self._problem.total_length
        least_share, most_share = min(shares[0], total), min(shares[-1], total)
        copies = ceil_div(least_share, tiles[-1])
        starts_on_grid = box.block_dim == 1 or (
            "block_length" not in off_grid and holds_a_multiple(least_share, most_share, self._granule)
        )
        steps_on_grid = copies == 1 or (
            "tile_length" not in off_grid and holds_a_multiple(tiles[0], tiles[-1], self._granule)
        )
        # A copy that starts off the grid touches one more granule of global memory.
        waste = 0 if starts_on_grid and steps_on_grid else self._granule_bytes
        total_waste = ceil_div(total, tiles[-1]) * waste
        return VectorWork(
            cores=box.block_dim,
            in_flight=2 if box.buf_num > 1 and most_share > tiles[0] else 1,
            busiest_core=self._traffic(copies, least_share, tiles, waste),
            first_tile=self._traffic(1, min(tiles[0], least_share), tiles, waste),
            read_bytes=total * self._read + self._inputs * total_waste,
            written_bytes=total * self._written + self._outputs * total_waste,
            charge=1.0 if box.exact else TAIL_CHARGE,
        )

    def _traffic(self, copies: int, elements: int, tiles: BoxAxis, waste: int) -> Traffic:
        reads, writes = self._inputs * copies, self._outputs * copies
        read, written = elements * self._read + reads * waste, elements * self._written + writes * waste
        return Traffic(reads, read, self._rates.cycles(copies, elements, tiles), writes, written)

    @cached_property
    def _caveats(self) -> list[Text]:
        instructions = [f"{count} x {op}" for op, count in Counter(op for op, _ in self._prices).items()]
        assumed = [] if self._problem.ops else [text("vector.caveat.default_ops", instructions=instructions)]
        unpriced = dict.fromkeys(dtype for op, dtype in self._prices if not is_priced(op, dtype))
        return [*assumed, *(text("vector.caveat.dtype", dtype=dtype) for dtype in unpriced)]


def fitting_tile_lengths(problem: VectorProblem, plan: Plan, buf_num: int) -> range:
    """The aligned lengths that fit UB, leaving out the kernel's own buffers, which need not grow with the tile."""
    step, ub = tile_step(problem, plan), vector_ub(replace(problem, ub_buffers=()), plan)
    lengths = range(step, problem.hardware.UB_SIZE // problem.narrowest_bytes + 1, step)
    return while_true(lengths, lambda length: ub.holds({"tile_length": length, "buf_num": buf_num}))


class VectorSpace:
    def __init__(self, problem: VectorProblem, cost: VectorCost, buffer_counts: Iterable[int]) -> None:
        self._total, self._cost = problem.total_length, cost
        self._share_step = elements_in_step(problem.hardware.DATABLOCK_SIZE, problem.narrowest_bytes)
        self._core_counts = range(1, min(problem.hardware.aiv_core_num, ceil_div(self._total, self._share_step)) + 1)
        self._tile_lengths = {n: fitting_tile_lengths(problem, searched_plan(problem), n) for n in buffer_counts}

    def exact_boxes(self) -> Iterator[Box]:
        for buf_num, lengths in self._tile_lengths.items():
            divisors = divisors_among(self._total, lengths)
            for cores in self._core_counts:
                if self._total % (cores * buf_num) == 0:
                    share = self._total // cores
                    dividing = [length for length in divisors if share % (buf_num * length) == 0]
                    yield Box(buf_num, cores, (dividing, (share,)), exact=True)

    def tailed_boxes(self) -> Iterator[Box]:
        """The exact tilings that these hold too are turned down by the rule on `exact`."""
        for buf_num, lengths in self._tile_lengths.items():
            for cores in self._core_counts if lengths else ():
                yield Box(buf_num, cores, (lengths, self._shares(cores, buf_num * lengths[-1])))

    def values(self, box: Box) -> Values:
        tile_length, block_length = map(axis_term, box.axes)
        return {
            "block_dim": box.block_dim,
            "tile_num": ceil_div(block_length, box.buf_num * tile_length),
            "buf_num": box.buf_num,
            "tile_length": tile_length,
            "block_length": block_length,
            "last_block_length": self._total - (box.block_dim - 1) * block_length,
            "exact": int(box.exact),
        }

    def bound_us(self, box: Box) -> float:
        return self._cost.bound_us(box)

    def axis_to_halve(self, box: Box) -> int:
        """Tiles come first, since the shortest share is nearly always the best; but tiles that hold a whole share all
        cost the same."""
        tiles, shares = box.axes
        return int(len(tiles) == 1 or (len(shares) > 1 and tiles[0] >= shares[0]))

    def _shares(self, cores: int, longest_round: int) -> range:
        """Long enough to cover the tensor, and short enough to leave the last core something."""
        if cores == 1:
            return range(self._total, self._total + longest_round)
        shortest = round_up(ceil_div(self._total, cores), self._share_step)
        return range(shortest, ceil_div(self._total, cores - 1), self._share_step)
