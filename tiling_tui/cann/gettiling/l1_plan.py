"""How CANN fills L1 with blocks: its steps and depths. Several of its failures are slips in this arithmetic."""

from math import inf
from typing import NamedTuple

from tiling_tui.cann.gettiling.block_search import k_units, moves_into_l0, scale_bytes
from tiling_tui.cann.gettiling.core_split import Share, fractals_of
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, FRACTAL_BYTES, ROW_BYTES, Matrix, Mnk, TilingObject
from tiling_tui.terms.arithmetic import ceil_div, round_up

A, B = 0, 1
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


NO_PLAN = L1Plan(Panel(0, 0), Panel(0, 0))


def searched_plan(tiler: TilingObject, share: Share, block: Mnk) -> L1Plan | None:
    """None where CANN divides by zero. Panels of no blocks, or fewer, are its own result where it finds no room."""
    return _Planner(tiler, share, block).best()


class _Offer(NamedTuple):
    plan: L1Plan
    traffic: float
    """The rows of A and columns of B that one core reads from GM."""


class _Planner:
    """Sizes count fractals, and each pair holds A's figure and then B's."""

    def __init__(self, tiler: TilingObject, share: Share, block: Mnk) -> None:
        self._tiler, self._block, self._share_k = tiler, block, share.fractals.k
        self._room = tiler.sizes["L1"]
        self._length, self._side = share.fractals[:2], block[:2]
        self._blocks = (ceil_div(share.fractals.m, block.m), ceil_div(share.fractals.n, block.n))
        self._k_blocks: int = ceil_div(self._share_k, block.k)
        self._bias_bytes = tiler.bias.bytes_of(FRACTAL) * (tiler.has_bias and tiler.bias.position != "TSCM")
        self._k_unit = k_units(tiler)
        self._in_l1 = (tiler.a.position != "TSCM", tiler.b.position != "TSCM")
        self._counted = (_counted_bytes(tiler, tiler.a, A), _counted_bytes(tiler, tiler.b, B))
        # A share that was padded downwards holds less than the core's K, and CANN then keeps no ND input whole.
        holds_k = self._k_blocks * block.k * share.parts.k >= fractals_of(tiler, tiler.whole).k
        self._may_keep = holds_k or (tiler.a.format, tiler.b.format) != ("ND", "ND")

    def best(self) -> L1Plan | None:
        """The plan that reads least from GM. Of equal ones it takes the later, if that holds no fewer blocks."""
        if (streaming := self._streaming()) is None:
            return None
        offers = [streaming]
        if self._may_keep:
            offers += filter(None, (self._keeping(A), self._keeping(B), self._keeping_both()))
        return min(reversed(offers), key=lambda offer: (offer.traffic, -offer.plan.a.step - offer.plan.b.step)).plan

    def _keeping_both(self) -> _Offer | None:
        plan = L1Plan(self._whole(A), self._whole(B))
        return _Offer(plan, self._read_once(A) + self._read_once(B)) if self._fits(plan) else None

    def _keeping(self, kept: int) -> _Offer | None:
        other, whole = 1 - kept, self._whole(kept)
        # These plans use no UB, but CANN asks for some all the same.
        if not (self._in_l1[other] and self._tiler.sizes["UB"] and self._fits(_plan(kept, whole, Panel()))):
            return None
        panel = Panel(copies=2 if self._fits(_plan(kept, whole, Panel(copies=2))) else 1)
        # CANN counts sparse B at 5/8 when it asks whether B fits, and in full here: the room left can be negative.
        room, plan = self._room - self._bytes(kept, whole), _plan(kept, whole, panel)
        panel = self._deepened(other, panel, room - self._extras(plan.b), self._enough_k(other))
        if holds_k := panel.k_step * self._block.k == self._share_k:
            panel = self._widened(other, panel, room - (self._bias(plan.b) if other == A else 0))
            surplus = panel.step * self._side[other] - self._length[other]
            panel = panel._replace(copies=1) if surplus == 0 or (surplus > 0 and other == A) else panel
        traffic = self._read_once(kept) + self._length[other] * (1 if holds_k else self._blocks[kept])
        return _Offer(_plan(kept, whole, panel), traffic if panel.k_step and panel.step else inf)

    def _streaming(self) -> _Offer | None:
        if not all(self._in_l1):
            return _Offer(NO_PLAN, inf)
        plan = self._double_buffered()
        if self._block.k != self._share_k:
            plan = self._nested(self._with_long_loads(plan))
        if plan.a.k_step == 0:
            return None
        resident = [operand for operand in (B, A) if plan[operand].k_step * self._block.k >= self._share_k]
        offers = [self._led_by(operand, plan, len(resident) == 2) for operand in resident]
        if offers:
            return min(offers, key=lambda offer: offer.traffic)
        grown = self._led_by(A, plan, True).plan
        return _Offer(plan, sum(self._length[1 - x] * ceil_div(self._blocks[x], grown[x].step) for x in (A, B)))

    def _led_by(self, first: int, plan: L1Plan, widens_both: bool) -> _Offer:
        """`first` takes all the room that it can use, and the other input what is left."""
        second, room = 1 - first, self._room - self._extras(plan.b)
        wide = self._widened(first, plan[first], room - self._bytes(second, plan[second]), least=1)
        rest = self._widened(second, plan[second], room - self._bytes(first, wide), least=1)
        traffic = self._length[first] + self._length[second] * ceil_div(self._blocks[first], wide.step)
        return _Offer(_plan(first, wide, rest if widens_both else plan[second]), traffic)

    def _double_buffered(self) -> L1Plan:
        """CANN first tries B with two fractals of K, not a whole block, and corrects that only for a tall share."""
        trial = self._copies_that_fit(b_k=2)
        is_corrected = self._length[A] != self._side[A] and self._share_k > self._block.k
        if is_corrected and not self._fits(trial, b_k=self._share_k):
            return self._copies_that_fit(b_k=self._block.k)
        return trial

    def _copies_that_fit(self, b_k: int) -> L1Plan:
        plans = [L1Plan(Panel(copies=a), Panel(copies=b)) for a, b in ((2, 2), (2, 1), (1, 1))]
        return next((plan for plan in plans if self._fits(plan, b_k)), plans[-1])

    def _with_long_loads(self, plan: L1Plan) -> L1Plan:
        """An input whose stored rows run along K gets the long loads."""
        a_is_transposed, b_is_transposed = self._tiler.a.transposed, self._tiler.b.transposed
        room = self._room - self._extras(plan.b)
        if a_is_transposed and not b_is_transposed:
            if not self._fits(plan, b_k=self._share_k):
                pair_bytes = sum(self._side[x] * plan[x].copies for x in (A, B)) * self._block.k * FRACTAL_BYTES
                most = min(room // pair_bytes, self._share_k // self._block.k, max(map(self._enough_k, (A, B))))
                k_step = _divisor(self._k_blocks, most)
                return L1Plan(plan.a._replace(k_step=k_step), plan.b._replace(k_step=k_step))
            deep = plan.b._replace(k_step=self._k_blocks)
            return L1Plan(self._deepened(A, plan.a, room - self._bytes(B, deep), self._enough_k(A), least=1), deep)
        first = B if b_is_transposed and (a_is_transposed or self._side[A] <= self._side[B]) else A
        second, weight = 1 - first, self._weight_of_second(1 - first)
        reserved = self._side[second] * self._block.k * plan[second].copies * FRACTAL_BYTES
        deep = self._deepened(first, plan[first], room - reserved * weight, self._k_blocks, least=1)
        room -= self._side[first] * deep.k_step * self._block.k * deep.copies * FRACTAL_BYTES
        return _plan(first, deep, self._deepened(second, plan[second], room // weight, self._enough_k(second), least=1))

    def _weight_of_second(self, operand: int) -> int:
        """Where CANN pads the input with the short loads, it counts each of its fractals as a whole block's K."""
        a, b = self._tiler.a, self._tiler.b
        padded_k: int = round_up(self._block.k, 2) if a.bits == 32 else self._block.k
        if operand == A:
            is_padded = a.dtype == "float32" if a.transposed else a.bits <= 8
            return padded_k * 2 if a.transposed and a.bits == 8 else padded_k if is_padded else 1
        if b.dtype == "float32":
            return padded_k
        return padded_k * a.c0 // FRACTAL if b.bits <= 8 and not b.transposed else 1

    def _nested(self, plan: L1Plan) -> L1Plan:
        """The longer loads are shortened until they are made of the shorter ones, and divide K."""
        longer = A if plan.a.k_step > plan.b.k_step else B
        short, k_step = plan[1 - longer].k_step, plan[longer].k_step
        if short > 0 and k_step % short:
            steps = range(k_step - k_step % short, short, -short)
            k_step = next((step for step in steps if self._share_k % (step * self._block.k) == 0), short)
        return _plan(longer, plan[longer]._replace(k_step=k_step), plan[1 - longer])

    def _deepened(self, operand: int, panel: Panel, room: int, most: int, least: float = -inf) -> Panel:
        fractals = _towards_zero(room, self._side[operand] * FRACTAL_BYTES * panel.copies)
        blocks = min(_towards_zero(min(fractals, self._share_k), self._block.k), most)
        return panel._replace(k_step=_divisor(self._k_blocks, int(max(blocks, least))))

    def _widened(self, operand: int, panel: Panel, room: int, least: int = 0) -> Panel:
        each = self._bytes(operand, panel._replace(step=1))
        if operand == B and self._tiler.has_bias:
            each += self._side[B] * FRACTAL * ROW_BYTES
        return panel._replace(step=_divisor(self._blocks[operand], max(room // max(each, 1), least)))

    def _enough_k(self, operand: int) -> int:
        by_size = ceil_div(_ENOUGH_FRACTALS_PER_LOAD, self._side[operand] * self._block.k)
        return int(max(_ENOUGH_FRACTALS_PER_LOAD // moves_into_l0(self._block), by_size))

    def _whole(self, operand: int) -> Panel:
        return Panel(self._k_blocks, self._blocks[operand])

    def _read_once(self, operand: int) -> int:
        return self._length[operand] * self._in_l1[operand]

    def _fits(self, plan: L1Plan, b_k: int | None = None) -> bool:
        a, b = self._fractals(A, plan.a), self._fractals(B, plan.b, b_k)
        return a * self._counted[A] + b * self._counted[B] + self._extras(plan.b) <= self._room or not any(self._in_l1)

    def _bytes(self, operand: int, panel: Panel) -> int:
        return self._fractals(operand, panel) * FRACTAL_BYTES

    def _fractals(self, operand: int, panel: Panel, k: int | None = None) -> int:
        padded = round_up(k or panel.k_step * self._block.k, self._k_unit[operand])
        return int(self._in_l1[operand] * padded * self._side[operand] * panel.step * panel.copies)

    def _bias(self, b: Panel) -> int:
        return self._bias_bytes * self._side[B] * b.step * b.copies

    def _extras(self, b: Panel) -> int:
        return self._bias(b) + scale_bytes(self._tiler, self._side[B] * b.step)


def _counted_bytes(tiler: TilingObject, matrix: Matrix, operand: int) -> int:
    """What CANN takes a fractal to need when it asks whether a plan fits."""
    is_turned = matrix.transposed == (operand == A)
    if tiler.is_mx:
        return FRACTAL * tiler.a.c0 * (tiler.a.c0 // FRACTAL if is_turned else 1)
    dense = FRACTAL_BYTES * (2 if matrix.dtype == "float32" or (matrix.dtype == "int8" and is_turned) else 1)
    # Sparse B is half of its values, and an index an eighth of its size.
    return dense * 5 // 8 if tiler.sparse and operand == B else dense


def _plan(operand: int, panel: Panel, other: Panel) -> L1Plan:
    return L1Plan(panel, other) if operand == A else L1Plan(other, panel)


def _divisor(count: int, most: int) -> int:
    """The largest divisor of `count` up to `most`. Like CANN, it passes on a `most` that is not positive."""
    return next((n for n in range(min(most, count), 0, -1) if count % n == 0), most)


def _towards_zero(a: int, b: int) -> int:
    return a // b if a >= 0 else -(-a // b)
