"""Every elementwise tiling, as boxes whose axes are `tile_length` and `block_length`."""

from collections.abc import Iterator
from dataclasses import replace

from tiling_tui.base.dtypes import BYTES
from tiling_tui.base.terms import ceil_div, round_up
from tiling_tui.operators.box_search import Box, axis_term
from tiling_tui.operators.core_rules import BUFFER_COUNTS
from tiling_tui.operators.interface import Values
from tiling_tui.operators.sizes import divisors_among, elements_in_step, tile_step_bytes, while_true
from tiling_tui.operators.vector.constraints import vector_ub
from tiling_tui.operators.vector.cost import VectorCost
from tiling_tui.problem.problems import VectorProblem


def fitting_tile_lengths(problem: VectorProblem, buf_num: int) -> range:
    """The aligned lengths that fit UB, leaving out the kernel's own buffers, which need not grow with the tile."""
    element_bytes, ub = BYTES[problem.dtype], vector_ub(replace(problem, ub_buffers=()))
    step = elements_in_step(tile_step_bytes(problem.hardware), element_bytes)
    lengths = range(step, problem.hardware.UB_SIZE // element_bytes + 1, step)
    return while_true(lengths, lambda length: ub.holds({"tile_length": length, "buf_num": buf_num}))


class VectorSpace:
    def __init__(self, problem: VectorProblem, cost: VectorCost) -> None:
        self._total, self._cost = problem.total_length, cost
        self._share_step = elements_in_step(problem.hardware.DATABLOCK_SIZE, BYTES[problem.dtype])
        self._core_counts = range(1, min(problem.hardware.aiv_core_num, ceil_div(self._total, self._share_step)) + 1)
        self._tile_lengths = {buf_num: fitting_tile_lengths(problem, buf_num) for buf_num in BUFFER_COUNTS}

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
