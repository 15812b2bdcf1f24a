"""For one base block and one way of sharing, how A and B are staged: base_k, the buffers, the order and the steps."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from tiling_tui.operators.matmul.constraints import OPERANDS, StagedInput, k_loads_nest
from tiling_tui.operators.matmul.cost import Compute, Load, Reach, passes, unusual_staging
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.operators.matmul.search.conditions import Conditions
from tiling_tui.operators.matmul.search.context import SearchContext
from tiling_tui.operators.matmul.workload import Work
from tiling_tui.terms.arithmetic import ceil_div, round_up


def reach_of(context: SearchContext, base_m: int, base_n: int) -> Reach | None:
    """None when the block does not fit, and then no larger one does."""
    layout, allowed, hardware = context.layout, context.domain.allowed, context.layout.problem.hardware
    c_buffers = hardware.L0C_SIZE // layout.l0c_block(base_m, base_n)
    if c_buffers < allowed["db_l0c"].start or layout.bias_table(base_n) > hardware.BT_SIZE:
        return None
    base_ks, unit = allowed["base_k"], layout.k_unit
    room = hardware.L1_SIZE - layout.l1_extras(base_n, allowed["step_n"].start)
    a_unit, b_unit = layout.l1_a_block(base_m, unit), layout.l1_b_block(base_n, unit)
    a_least, b_least = a_unit * allowed["depth_a1"].start, b_unit * allowed["depth_b1"].start
    deepest = min(room // (a_least + b_least) * unit, base_ks[-1])
    single = min(deepest, deepest_in_l0(layout, base_m, base_n, allowed["db_l0a"].start, allowed["db_l0b"].start))
    if single < base_ks.start:
        return None
    double = min(deepest, deepest_in_l0(layout, base_m, base_n, 2, 2))
    if double < base_ks.start or 2 not in allowed["db_l0a"] or 2 not in allowed["db_l0b"]:
        double = 0
    least_units = base_ks.start // unit
    panels = (
        min((room - b_least * least_units) // a_unit * unit, allowed["step_ka"][-1] * single),
        min((room - a_least * least_units) // b_unit * unit, allowed["step_kb"][-1] * single),
    )
    doubles_l1 = (
        allowed["depth_a1"][-1] >= 2 * allowed["step_ka"].start,
        allowed["depth_b1"][-1] >= 2 * allowed["step_kb"].start,
    )
    return Reach(base_ks.start, double, single, c_buffers >= 2 and 2 in allowed["db_l0c"], panels, doubles_l1)


def deepest_in_l0(layout: Layout, base_m: int, base_n: int, db_l0a: int, db_l0b: int) -> int:
    hardware, unit = layout.problem.hardware, layout.k_unit
    in_a = hardware.L0A_SIZE // (layout.l0a_block(base_m, unit) * db_l0a)
    return int(min(in_a, hardware.L0B_SIZE // (layout.l0b_block(base_n, unit) * db_l0b)) * unit)


def reach_under(context: SearchContext, base_m: int, base_n: int, reach: Reach, conditions: Conditions) -> Reach | None:
    """Tightened by the conditions on base_k and the depths. None when they leave the block no staging."""
    if not conditions.read("base_k", "depth_a1", "depth_b1"):
        return reach
    base_ks, panels = [], [0, 0]
    for base_k in context.domain.between("base_k", 1, reach.single_base_k):
        if narrowed := conditions.given({"base_k": base_k}):
            blocks = context.layout.l1_a_block(base_m, base_k), context.layout.l1_b_block(base_n, base_k)
            if depths := _greatest_depths(context.layout, blocks, narrowed):
                base_ks.append(base_k)
                panels = [max(panel, depth * base_k) for panel, depth in zip(panels, depths, strict=True)]
    if not base_ks:
        return None
    return reach._replace(
        least_base_k=base_ks[0],
        double_base_k=max((base_k for base_k in base_ks if base_k <= reach.double_base_k), default=0),
        single_base_k=base_ks[-1],
        panels=(min(reach.panels[0], panels[0]), min(reach.panels[1], panels[1])),
    )


def _greatest_depths(layout: Layout, block_bytes: tuple[int, int], conditions: Conditions) -> list[int] | None:
    """For A and B, when the other takes the least of L1 that it may. None when even the least of both does not fit."""
    least = [conditions.smallest(operand.depth) for operand in OPERANDS]
    spare = layout.problem.hardware.L1_SIZE - least[0] * block_bytes[0] - least[1] * block_bytes[1]
    if spare < 0 or not all(least):
        return None
    return [
        min(conditions.largest(operand.depth), depth + spare // size)
        for operand, depth, size in zip(OPERANDS, least, block_bytes, strict=True)
    ]


L0_FLAGS = ((2, 2), (1, 1), (2, 1), (1, 2))


class _Plan(NamedTuple):
    """base_k and the L0 buffers."""

    bound_us: float
    base_k: int
    flags: tuple[int, int, int]
    compute: Compute


class _Sweep(NamedTuple):
    """The order in which a core visits its tiles."""

    order: int
    steps: tuple[int, int]
    resident: tuple[bool, bool]
    """Whether A and B must have all of K in L1, for this sweep to be legal or of any use."""


class _Panel(NamedTuple):
    """How one input is held in L1."""

    k_step: int
    depth: int
    l1_bytes: int
    total: float
    exposed: float


class StagingSearch:
    """`run` sets what the other methods share: the work, its fields, and the least loads of A, of B and of both.

    As in the cost model, `side` is 0 for A and 1 for B.
    """

    _work: Work
    _fields: dict[str, int]
    _least: tuple[Load, Load, Load]

    def __init__(self, context: SearchContext, base_m: int, base_n: int, reach: Reach) -> None:
        self._base_m, self._base_n, self._reach = base_m, base_n, reach
        self._context, self._model, self._best = context, context.model, context.best
        self._allowed = context.domain.allowed

    def run(self, work: Work, fields: dict[str, int], conditions: Conditions) -> None:
        self._work, self._fields = work, fields
        self._least = self._model.least_loads(work, self._reach, work.k)
        for plan in sorted(self._plans(conditions), key=lambda plan: plan.bound_us):
            if plan.bound_us >= self._best.cutoff_us:
                return
            chosen = dict(zip(("db_l0a", "db_l0b", "db_l0c"), plan.flags, strict=True), base_k=plan.base_k)
            if planned := conditions.given(chosen):
                for sweep in self._sweeps(planned):
                    swept = {**chosen, "iterate_order": sweep.order, "step_m": sweep.steps[0], "step_n": sweep.steps[1]}
                    if narrowed := planned.given(swept):
                        self._fill_l1(plan, sweep, swept, narrowed)

    def _plans(self, conditions: Conditions) -> Iterator[_Plan]:
        layout, work, load = self._context.layout, self._work, self._least[2]
        deepest = self._reach.single_base_k
        if not self._context.holds("base_k"):
            deepest = min(deepest, round_up(work.k, layout.k_unit))
        c_flags = [flag for flag in ((2, 1) if self._reach.doubles_l0c else (1,)) if flag in self._allowed["db_l0c"]]
        covered = 0
        for db_a, db_b in L0_FLAGS:
            if db_a not in self._allowed["db_l0a"] or db_b not in self._allowed["db_l0b"]:
                continue
            fits = min(deepest, deepest_in_l0(layout, self._base_m, self._base_n, db_a, db_b))
            for db_c in c_flags if conditions.read("db_l0c") else c_flags[:1]:
                for base_k in reversed(self._context.domain.between("base_k", covered + 1, fits)):
                    k_blocks = ceil_div(work.k, base_k)
                    compute = self._model.compute(work, k_blocks, db_a == db_b == 2, db_c == 2)
                    if self._model.time_us(work, compute, *load) >= self._best.cutoff_us:
                        break
                    bound_us = self._model.time_us(work, compute, *load, unusual_staging(base_k, k_blocks))
                    yield _Plan(bound_us, base_k, (db_a, db_b, db_c), compute)
            # Flags that come later are no faster, so they are left only the depths that these do not fit.
            if not conditions.read("db_l0a", "db_l0b"):
                covered = max(covered, fits)

    def _sweeps(self, conditions: Conditions) -> Iterator[_Sweep]:
        orders = self._allowed["iterate_order"]
        for order in orders:
            # N first gains only by keeping A in L1.
            a_must_stay = order == 1 and 0 in orders and not conditions.read("iterate_order")
            if a_must_stay and (self._work.n.tiles == 1 or self._work.k > self._reach.panels[0]):
                continue
            for steps in product(self._steps(0, order == 1), self._steps(1, order == 0)):
                self._best.keep_going()
                yield _Sweep(order, steps, (steps[0] > 1 or a_must_stay, steps[1] > 1))

    def _steps(self, side: int, stays: bool) -> Sequence[int]:
        """step_m or step_n: for each number of times that the other input is read, the smallest that gives it."""
        layout, work, operand = self._context.layout, self._work, OPERANDS[side]
        tiles, whole_k = work.n.tiles if side else work.m.tiles, round_up(work.k, layout.k_unit)
        strip = layout.l1_b_block(self._base_n, whole_k) if side else layout.l1_a_block(self._base_m, whole_k)
        most = layout.problem.hardware.L1_SIZE // strip if work.k <= self._reach.panels[side] else 1
        steps = self._context.domain.between(operand.step, 1, max(most, 1))
        if self._context.holds(operand.step, operand.depth):
            return steps
        if stays:
            return [s for s in steps if s == 1 or ceil_div(tiles, s) < ceil_div(tiles, s - 1)]
        return [step for step in dict.fromkeys((1, tiles)) if step in steps]

    def _fill_l1(self, plan: _Plan, sweep: _Sweep, chosen: dict[str, int], conditions: Conditions) -> None:
        layout, work, best = self._context.layout, self._work, self._best
        k_blocks = ceil_div(work.k, plan.base_k)
        unusual = unusual_staging(plan.base_k, k_blocks, *sweep.steps)
        if self._model.time_us(work, plan.compute, *self._least[2], unusual) >= best.cutoff_us:
            return
        room = layout.problem.hardware.L1_SIZE - layout.l1_extras(self._base_n, sweep.steps[1])
        a_panels = list(self._panels(0, plan, sweep, self._least[1], conditions))
        if not a_panels:
            return
        least_a = Load(min(a.total for a in a_panels), min(a.exposed for a in a_panels))
        b_panels = list(self._panels(1, plan, sweep, least_a, conditions))
        for a in a_panels:
            best.keep_going()
            for b in b_panels:
                if a.l1_bytes + b.l1_bytes > room or (a.k_step % b.k_step and b.k_step % a.k_step):
                    continue
                time_us = self._model.time_us(work, plan.compute, a.total + b.total, a.exposed + b.exposed, unusual)
                if time_us < best.cutoff_us and k_loads_nest(k_blocks, a.k_step, b.k_step):
                    panels = {"step_ka": a.k_step, "step_kb": b.k_step, "depth_a1": a.depth, "depth_b1": b.depth}
                    if conditions.given(panels):
                        block = {"base_m": self._base_m, "base_n": self._base_n}
                        best.offer(time_us, block | self._fields | chosen | panels)

    def _panels(self, side: int, plan: _Plan, sweep: _Sweep, other: Load, conditions: Conditions) -> Iterator[_Panel]:
        """Those that could still win if the other input's load were as small as `other`."""
        layout, work, operand, step = self._context.layout, self._work, OPERANDS[side], sweep.steps[side]
        k_blocks = ceil_div(work.k, plan.base_k)
        unusual = unusual_staging(plan.base_k, k_blocks, *sweep.steps)
        blocks = layout.l1_a_block(self._base_m, plan.base_k), layout.l1_b_block(self._base_n, plan.base_k)
        room = layout.problem.hardware.L1_SIZE - blocks[1 - side]
        deepest = min(room // blocks[side], conditions.largest(operand.depth))
        own, across = (work.n, work.m) if side else (work.m, work.n)
        reads = passes(own, across, step, sweep.steps[1 - side], stays=sweep.order != side)
        longest = min(deepest // step, self._longest_useful_step(operand, OPERANDS[1 - side], k_blocks))
        shortest = max(k_blocks if sweep.resident[side] else 1, ceil_div(conditions.smallest(operand.depth), 2 * step))
        for k_step in self._context.domain.between(operand.k_step, shortest, longest):
            self._best.keep_going()
            total, first = self._model.load(work, side, k_step * plan.base_k, step, reads)
            for depth, exposed in ((2 * step * k_step, first), (step * k_step, total)):
                if depth > deepest or depth not in self._allowed[operand.depth]:
                    continue
                time_us = self._model.time_us(work, plan.compute, total + other.total, exposed + other.exposed, unusual)
                if time_us >= self._best.cutoff_us:
                    break
                if conditions.given({operand.k_step: k_step, operand.depth: depth}):
                    yield _Panel(k_step, depth, depth * blocks[side], total, exposed)

    def _longest_useful_step(self, operand: StagedInput, other: StagedInput, k_blocks: int) -> int:
        """A step beyond K serves only to be a multiple of the other step, or to meet a condition."""
        if self._context.holds(operand.k_step, operand.depth):
            return self._allowed[operand.k_step][-1]
        longest = max(2 * k_blocks - 2, 1)
        if self._context.holds(other.k_step, other.depth):
            return max(longest, self._allowed[other.k_step][-1])
        return longest
