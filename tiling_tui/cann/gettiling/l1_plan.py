"""How CANN fills L1 with blocks: its steps and depths. Several of its failures are slips in this arithmetic."""

from typing import NamedTuple

from tiling_tui.cann.gettiling.block_search import bias_bytes, padded_k, scale_bytes
from tiling_tui.cann.gettiling.tiling_object import FRACTAL_BYTES, Mnk, TilingObject
from tiling_tui.terms.arithmetic import ceil_div

A, B = 0, 1
_SPARSE_FRACTAL_BYTES = FRACTAL_BYTES * 5 // 8
"""Half of B's values, and an index an eighth of its size."""
_ENOUGH_FRACTALS_PER_LOAD = 32


class Panel(NamedTuple):
    """What L1 holds of one input, in blocks."""

    k_step: int = 1
    step: int = 1
    copies: int = 1

    @property
    def depth(self) -> int:
        return self.k_step * self.step * self.copies


class L1Plan(NamedTuple):
    a: Panel
    b: Panel


def likely_plan(tiler: TilingObject, share: Mnk, block: Mnk) -> L1Plan:
    """Panels of no blocks, or of a negative number, are CANN's own result where it finds no room."""
    return _Planner(tiler, share, block).best()


class _Planner:
    """Sizes count fractals, and each pair holds A's figure and then B's."""

    def __init__(self, tiler: TilingObject, share: Mnk, block: Mnk) -> None:
        self._tiler, self._block, self._share_k = tiler, block, share.k
        self._room = tiler.sizes["L1"]
        self._length, self._side = (share.m, share.n), (block.m, block.n)
        self._blocks = (ceil_div(share.m, block.m), ceil_div(share.n, block.n))
        self._k_blocks: int = ceil_div(share.k, block.k)
        self._in_l1 = (tiler.a.position != "TSCM", tiler.b.position != "TSCM")

    def best(self) -> L1Plan:
        """The plan that reads least from GM. Of equal ones it takes the later, if that holds no fewer blocks."""
        plans = [self._streaming(), self._keeping(A), self._keeping(B), self._keeping_both()]
        usable = [plan for plan in reversed(plans) if plan]
        nothing = L1Plan(Panel(0, 0), Panel(0, 0))
        return min(usable, key=lambda plan: (self._traffic(plan), -plan.a.step - plan.b.step), default=nothing)

    def _keeping_both(self) -> L1Plan | None:
        plan = L1Plan(self._whole(A), self._whole(B))
        return plan if self._fits(plan) else None

    def _keeping(self, kept: int) -> L1Plan | None:
        other, whole = 1 - kept, self._whole(kept)
        if not self._in_l1[other] or not self._fits(_plan(kept, whole, Panel())):
            return None
        copies = 2 if self._fits(_plan(kept, whole, Panel(copies=2))) else 1
        # CANN counts sparse B at 5/8 when it asks whether B fits, and in full here: the room left can be negative.
        room = self._room - self._dense_bytes(kept, whole) - self._extras(_plan(kept, whole, Panel(copies=copies)).b)
        k_step = self._k_step(other, room, copies, self._enough_k(other))
        panel = Panel(k_step, 1, copies)
        if k_step * self._block.k == self._share_k:
            panel = self._widened(other, panel, room)
        return _plan(kept, whole, panel) if k_step else None

    def _streaming(self) -> L1Plan | None:
        if not all(self._in_l1):
            return None
        plan = self._double_buffered()
        if self._k_blocks > 1:
            plan = self._deepened(plan)
        for operand in (B, A):
            if plan[operand].k_step == self._k_blocks:
                room = self._room - self._dense_bytes(1 - operand, plan[1 - operand]) - self._extras(plan.b)
                plan = _plan(operand, self._widened(operand, plan[operand], room), plan[1 - operand])
        return plan

    def _double_buffered(self) -> L1Plan:
        """CANN first tries B with two fractals of K, not a whole block, and corrects that only for a tall share."""
        trial = self._copies_that_fit(b_k=2)
        is_corrected = self._length[A] != self._side[A] and self._k_blocks > 1
        if is_corrected and self._bytes(trial, b_k=self._share_k) > self._room:
            return self._copies_that_fit(b_k=self._block.k)
        return trial

    def _copies_that_fit(self, b_k: int) -> L1Plan:
        plans = [L1Plan(Panel(copies=a), Panel(copies=b)) for a, b in ((2, 2), (2, 1), (1, 1))]
        return next((plan for plan in plans if self._bytes(plan, b_k) <= self._room), plans[-1])

    def _deepened(self, plan: L1Plan) -> L1Plan:
        """An input whose stored rows run along K gets the long loads."""
        a_is_transposed, b_is_transposed = self._tiler.a.transposed, self._tiler.b.transposed
        room = self._room - self._extras(plan.b)
        if a_is_transposed and not b_is_transposed:
            if self._bytes(plan, b_k=self._share_k) > self._room:
                pair_bytes = self._dense_bytes(A, plan.a) + self._dense_bytes(B, plan.b)
                k_step = _divisor(self._k_blocks, min(room // pair_bytes, max(map(self._enough_k, (A, B)))))
                return L1Plan(plan.a._replace(k_step=k_step), plan.b._replace(k_step=k_step))
            first = B
        else:
            first = B if b_is_transposed and (a_is_transposed or self._side[A] <= self._side[B]) else A
        second = 1 - first
        k_step = self._k_step(first, room - self._dense_bytes(second, plan[second]), plan[first].copies, self._k_blocks)
        deep = plan[first]._replace(k_step=max(k_step, 1))
        k_step = self._k_step(
            second, room - self._dense_bytes(first, deep), plan[second].copies, self._enough_k(second)
        )
        return _plan(first, deep, plan[second]._replace(k_step=max(k_step, 1)))

    def _k_step(self, operand: int, room: int, copies: int, most: int) -> int:
        fractals = min(_towards_zero(room, self._side[operand] * FRACTAL_BYTES * copies), self._share_k)
        return _divisor(self._k_blocks, min(_towards_zero(fractals, self._block.k), most))

    def _widened(self, operand: int, panel: Panel, room: int) -> Panel:
        return panel._replace(step=_divisor(self._blocks[operand], max(room // self._dense_bytes(operand, panel), 1)))

    def _enough_k(self, operand: int) -> int:
        m, n, k = self._block
        moves = (k if n > 1 else 1) + (m if k > 1 else 1)
        return int(
            max(_ENOUGH_FRACTALS_PER_LOAD // moves, ceil_div(_ENOUGH_FRACTALS_PER_LOAD, self._side[operand] * k))
        )

    def _whole(self, operand: int) -> Panel:
        return Panel(self._k_blocks, self._blocks[operand])

    def _fits(self, plan: L1Plan) -> bool:
        return self._bytes(plan) <= self._room

    def _bytes(self, plan: L1Plan, b_k: int | None = None) -> int:
        b = self._dense_bytes(B, plan.b, b_k)
        b = b * _SPARSE_FRACTAL_BYTES // FRACTAL_BYTES if self._tiler.sparse else b
        return self._dense_bytes(A, plan.a) + b + self._extras(plan.b)

    def _dense_bytes(self, operand: int, panel: Panel, k: int | None = None) -> int:
        padded = padded_k(self._tiler, k or panel.k_step * self._block.k)[operand]
        return self._in_l1[operand] * padded * self._side[operand] * panel.step * panel.copies * FRACTAL_BYTES

    def _extras(self, b: Panel) -> int:
        width = self._side[B] * b.step
        return bias_bytes(self._tiler, width) * b.copies + scale_bytes(self._tiler, width)

    def _traffic(self, plan: L1Plan) -> int:
        """The rows of A and columns of B that one core reads. An input with all of K in L1 is read once."""
        total = 0
        for operand, other in ((A, B), (B, A)):
            passes = ceil_div(self._blocks[other], plan[other].step)
            is_kept = plan[operand].k_step == self._k_blocks and plan[operand].step >= plan[other].step
            total += self._length[operand] * (1 if is_kept else passes)
        return total


def _plan(operand: int, panel: Panel, other: Panel) -> L1Plan:
    return L1Plan(panel, other) if operand == A else L1Plan(other, panel)


def _divisor(count: int, most: int) -> int:
    """The largest divisor of `count` up to `most`. Like CANN, it passes on a `most` that is not positive."""
    return next((n for n in range(min(most, count), 0, -1) if count % n == 0), most)


def _towards_zero(a: int, b: int) -> int:
    return a // b if a >= 0 else -(-a // b)
