"""A MatMul kernel's accesses. A tile is one base_m x base_n block of C, and is taken to fill its buffers.

Every matrix of a batch is walked alike, so offsets count from the start of one matrix.
"""

from collections.abc import Iterator
from math import prod

from tiling_tui.chips.dtypes import BITS
from tiling_tui.operators.accesses import StoredTensor, Sweep, WalkFault, physical_end, slot_access, slots_past
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.matmul.layout import ROUND_ROBIN
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.problems import Tiling
from tiling_tui.terms.arithmetic import ceil_div

_DATA_PATH = ("L1", "BT", "L0A", "L0B", "L0C", "UB")


class MatmulWalk:
    def __init__(self, problem: MatmulProblem, tiling: Tiling) -> None:
        self._problem, self._tiling, self._cores = problem, tiling, tiling["used_core_num"]
        self._clips = problem.handles_tails is not False
        self._m, self._n, self._k = (self._sweep(axis) for axis in "MNK")
        self._shares = self._m.shares * self._n.shares * self._k.shares
        self._shares_run = self._shares if tiling["schedule"] == ROUND_ROBIN else min(self._shares, self._cores)
        self._a = _stored("A", problem.M, problem.K, problem.trans_a, problem.a_dtype)
        self._b = _stored("B", problem.K, problem.N, problem.trans_b, problem.b_dtype)

    def bad_accesses(self) -> Iterator[WalkFault]:
        if not self._clips:
            yield from map(_in_whole_bytes, self._past_the_matrices())
        if self._cores > (jobs := self._shares * self._problem.batch):
            yield _in_whole_bytes(self._b.idle_core(jobs)._replace(variant="surplus"))
        yield from (access for _, access in sorted(self._past_the_buffers(), key=lambda timed: timed[0]))

    def facts(self) -> dict[str, int]:
        problem, last = self._problem, self._shares_run - 1
        row, column = last % self._m.shares, last // self._m.shares % self._n.shares
        extents = (
            min(s.stride, size - i * s.stride)
            for s, size, i in ((self._m, problem.M, row), (self._n, problem.N, column))
        )
        return {"last_core_elements": prod(extents)}

    def unwritten(self) -> int:
        """The elements of C that miss their last share of K, or their only one."""
        problem = self._problem
        finished = max(self._shares_run - (self._k.shares - 1) * self._m.shares * self._n.shares, 0)
        whole_columns, more_rows = divmod(finished, self._m.shares)
        done_width = min(whole_columns * self._n.stride, problem.N)
        next_width = min(self._n.stride, problem.N - done_width)
        return problem.batch * (problem.M * (problem.N - done_width) - more_rows * self._m.stride * next_width)

    def overlap(self) -> int:
        if self._clips or self._shares_run == 1:
            return 0
        past_m, past_n = (-sweep.stride % sweep.piece if sweep.shares > 1 else 0 for sweep in (self._m, self._n))
        return past_m * min(self._n.stride, self._problem.N) or past_n * min(self._m.stride, self._problem.M)

    def _sweep(self, axis: str) -> Sweep:
        length = self._problem.shape[axis]
        share, block = (self._tiling[f"{size}_{axis.lower()}"] for size in ("single_core", "base"))
        return Sweep(
            ceil_div(length, share), share, ceil_div(min(share, length) if self._clips else share, block), block
        )

    def _past_the_matrices(self) -> Iterator[WalkFault]:
        problem, m, n, k = self._problem, self._m, self._n, self._k
        if (found := m.first_past(problem.M)) and found[0] < self._shares_run:
            place = self._place(found[0], self._tile_number(found[1], 0))
            yield _past(self._a, not problem.trans_a, place, m.start(*found), m.piece, k.piece)
        if (found := n.first_past(problem.N)) and found[0] * m.shares < self._shares_run:
            place = self._place(found[0] * m.shares, self._tile_number(0, found[1]))
            yield _past(self._b, problem.trans_b, place, n.start(*found), n.piece, k.piece)
        if (found := k.first_past(problem.K)) and found[0] * m.shares * n.shares < self._shares_run:
            place = self._place(found[0] * m.shares * n.shares, 0)
            yield _past(self._a, problem.trans_a, place, k.start(*found), k.piece, m.piece)

    def _place(self, share: int, tile: int) -> tuple[int, int]:
        """The core that takes a share, and the number that a tile of the share has on that core."""
        earlier_shares, core = divmod(share, self._cores)
        return core, earlier_shares * self._m.pieces * self._n.pieces + tile

    def _tile_number(self, row: int, column: int) -> int:
        """The operand that stays in L1 is taken in groups; within a group the other one moves outermost."""
        if self._tiling["iterate_order"] == 0:
            moving, staying, moves, stays, step = row, column, self._m, self._n, self._tiling["step_n"]
        else:
            moving, staying, moves, stays, step = column, row, self._n, self._m, self._tiling["step_m"]
        group_start = staying // step * step
        return group_start * moves.pieces + moving * min(step, stays.pieces - group_start) + staying - group_start

    def _past_the_buffers(self) -> Iterator[tuple[tuple[int, int], WalkFault]]:
        """Each with its time: the multiply, and the place along the data path."""
        tiles = self._m.pieces * self._n.pieces * ceil_div(self._shares_run, self._cores)
        for use in operator_for(self._problem).memory_use(self._tiling):
            limit = physical_end(self._problem, use)
            for slot in slots_past(use, limit):
                holds_operands = use.memory in ("L1", "L0A", "L0B")
                multiply = slot.copy if holds_operands else slot.copy * self._k.pieces
                if (tile := multiply // self._k.pieces) < tiles:
                    access = slot_access(use, slot, limit, 0, tile, slot.allocation.bytes)
                    yield (multiply, _DATA_PATH.index(use.memory)), access


def _stored(name: str, rows: int, cols: int, transposed: bool, dtype: str) -> StoredTensor:
    """In bits, since an element may take half a byte."""
    return StoredTensor(name, cols, rows, BITS[dtype]) if transposed else StoredTensor(name, rows, cols, BITS[dtype])


def _in_whole_bytes(bits: WalkFault) -> WalkFault:
    return bits._replace(start=bits.start // 8, end=ceil_div(bits.end, 8), limit=ceil_div(bits.limit, 8))


def _past(
    matrix: StoredTensor, along_rows: bool, place: tuple[int, int], first: int, count: int, width: int
) -> WalkFault:
    if along_rows:
        return matrix.past_last_row(*place, first, count, width)
    return matrix.past_last_column(*place, first, count)


walk = MatmulWalk
