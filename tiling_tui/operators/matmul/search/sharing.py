"""For one base block, the ways to share the work among the cores."""

from collections.abc import Callable, Iterator
from functools import partial
from math import lcm
from typing import NamedTuple

from tiling_tui.operators.matmul.constraints import OPERANDS, Axis
from tiling_tui.operators.matmul.cost import Reach
from tiling_tui.operators.matmul.layout import API_BLOCK_UNIT, ROUND_ROBIN, STATIC
from tiling_tui.operators.matmul.search.conditions import Conditions, RunTest
from tiling_tui.operators.matmul.search.context import SearchContext
from tiling_tui.operators.matmul.search.staging import StagingSearch
from tiling_tui.operators.matmul.space import k_shares
from tiling_tui.operators.matmul.workload import Cut, StoredInput, Work
from tiling_tui.terms.arithmetic import ceil_div, round_up

SHARING_FIELDS = ("single_core_m", "single_core_n", "used_core_num", "launch_blocks", "schedule")

CutBound = Callable[[Cut], float]


class Side(NamedTuple):
    """M or N, with the base block's side along it."""

    axis: Axis
    matrix: StoredInput
    base: int
    shares: range
    """The values open to a share."""
    uncut: Cut
    fills_block: bool
    """Whether every share holds at least one whole tile."""


def sides(context: SearchContext, axis: Axis, matrix: StoredInput) -> Iterator[Side]:
    """A block beyond its share does nothing that a trimmed one does not, unless a condition asks for it."""
    may_overhang = context.holds(axis.base)
    for base in context.domain.allowed[axis.base]:
        least = 1 if may_overhang else base - context.layout.block_unit + 1
        if least > matrix.length and not context.holds(axis.share):
            return
        if shares := context.domain.between(axis.share, least, round_up(matrix.length, base)):
            uncut = matrix.uncut(base, shares.start)
            yield Side(axis, matrix, base, shares, uncut, uncut.first == min(base, uncut.extent))


def block_bound(context: SearchContext, m: Side, n: Side, reach: Reach) -> float:
    """As if the tiles could be spread perfectly over the cores."""
    layout, allowed = context.layout, context.domain.allowed
    whole_k, cores = layout.problem.K, allowed["used_core_num"][-1]
    least_k = max(allowed["single_core_k"].start, ceil_div(whole_k, cores))
    blocks, batch = layout.launch_blocks(cores), layout.problem.batch
    if m.fills_block and n.fills_block and least_k == whole_k:
        blocks = min(blocks, batch * m.uncut.tiles * n.uncut.tiles)
    work = context.model.workloads.spread(m.uncut, n.uncut, whole_k, batch / blocks, blocks)
    return context.model.bound_us(work, reach, least_k, 1)


class ShareSearch:
    def __init__(self, context: SearchContext, m: Side, n: Side, reach: Reach, conditions: Conditions) -> None:
        self._context, self._m, self._n, self._reach, self._conditions = context, m, n, reach, conditions
        self._workloads, self._best, self._layout = context.model.workloads, context.best, context.layout
        self._staging = StagingSearch(context, m.base, n.base, reach)
        self._cores = context.domain.allowed["used_core_num"]
        self._batch = context.layout.problem.batch
        self._unstageable: set[int] = set()
        """The shares of K for which no staging meets the conditions, however M and N are shared."""

    def run(self) -> None:
        """What asks least of the kernel comes first, so that it wins a tie."""
        allowed = self._context.domain.allowed
        for k in k_shares(self._layout, self._cores[-1]):
            if k not in allowed["single_core_k"] or k > self._deepest_share():
                continue
            if STATIC in allowed["schedule"]:
                self._static(k)
            if ROUND_ROBIN in allowed["schedule"] and k == self._layout.problem.K:
                self._round_robin()

    def _deepest_share(self) -> int:
        """An input whose step must be above 1 needs all of a core's K in one panel."""
        allowed, panels = self._context.domain.allowed, zip(OPERANDS, self._reach.panels, strict=True)
        return min((k for operand, k in panels if allowed[operand.step].start > 1), default=self._layout.problem.K)

    def _static(self, k: int) -> None:
        conditions = self._conditions.given({"schedule": STATIC, "single_core_k": k})
        layers = ceil_div(self._layout.problem.K, k)
        if conditions is None or self._open_bound(None, k, layers) >= self._best.cutoff_us:
            return

        def columns(m: Cut, given_m: Conditions) -> Iterator[tuple[int, Cut, Conditions]]:
            bound = partial(self._whole_bound, m, k=k, layers=layers)
            return self._cuts(self._n, self._cores[-1] // (layers * m.shares), given_m, bound)

        def leaves_a_column(run: range, given_run: Conditions) -> bool:
            """When a condition ties the two shares together, this drops a whole run of M's shares at once."""
            if not given_run.read("single_core_n"):
                return True
            return any(columns(self._m.matrix.least_cut(run[0], self._m.base), given_run))

        bound_of_rows = partial(self._open_bound, k=k, layers=layers)
        rows = self._cuts(self._m, self._cores[-1] // layers, conditions, bound_of_rows, leaves_a_column)
        for share_m, m, given_m in rows:
            for share_n, n, given_n in columns(m, given_m):
                for cores, work in self._groupings(m, n, k, layers * m.shares * n.shares):
                    self._stage(work, self._fields(share_m, share_n, k, cores, STATIC), given_n)
                    if k in self._unstageable:
                        return

    def _core_counts(self, shares: int) -> list[int]:
        """A core for each share of a matrix, and as many such groups as the batch can keep busy."""
        counts = range(shares, min(shares * self._batch, self._cores[-1]) + 1, shares)
        return [cores for cores in counts if cores in self._cores]

    def _groupings(self, m: Cut, n: Cut, k: int, shares: int) -> Iterator[tuple[int, Work]]:
        for cores in reversed(self._core_counts(shares)):
            turns, blocks = self._workloads.turns(self._batch * shares, cores), self._layout.launch_blocks(cores)
            work = self._workloads.spread(m, n, k, turns, blocks)
            if self._batch == 1 or self._context.model.bound_us(work, self._reach, k, blocks) < self._best.cutoff_us:
                yield cores, work

    def _open_bound(self, m: Cut | None, k: int, layers: int) -> float:
        """While N is not yet cut, nor M if it is None. `layers` counts the shares of K."""
        shares = layers * m.shares if m else layers
        ways: float = self._cores[-1] // shares / self._layout.cores_per_block
        if self._n.fills_block and (m or self._m.fills_block):
            ways = min(ways, self._batch * self._n.uncut.tiles * (1 if m else self._m.uncut.tiles))
        if shares == 1:
            ways = max(ways, 1)
        work = self._workloads.spread(m or self._m.uncut, self._n.uncut, k, self._batch / ways, shares * ways)
        return self._context.model.bound_us(work, self._reach, k, shares / self._layout.cores_per_block)

    def _whole_bound(self, m: Cut, n: Cut, k: int, layers: int) -> float:
        shares = layers * m.shares * n.shares
        if not (counts := self._core_counts(shares)):
            return float("inf")
        fewest, most = self._layout.launch_blocks(counts[0]), self._layout.launch_blocks(counts[-1])
        turns = (
            self._workloads.turns(self._batch * shares, counts[0]) if len(counts) == 1 else self._batch * shares / most
        )
        return self._context.model.bound_us(self._workloads.spread(m, n, k, turns, most), self._reach, k, fewest)

    def _cuts(
        self, side: Side, most: int, conditions: Conditions, bound: CutBound, worth_splitting: RunTest | None = None
    ) -> Iterator[tuple[int, Cut, Conditions]]:
        """The promising shares of one side, the most promising number of them first."""
        ranked = []
        for shares in _by_count(side, most):
            self._best.keep_going()
            least = side.matrix.least_cut(shares[0], side.base)
            ranked.append((bound(least), least.shares, shares))
        for least_us, _, shares in sorted(ranked):
            if least_us >= self._best.cutoff_us:
                return
            runs = conditions.runs(side.axis.share, shares, worth_splitting)
            yield from self._cuts_of_one_count(side, shares[0], runs, bound)

    def _cuts_of_one_count(
        self, side: Side, smallest: int, runs: Iterator[tuple[range, Conditions]], bound: CutBound
    ) -> Iterator[tuple[int, Cut, Conditions]]:
        """A larger share only helps by being better aligned, or by meeting a condition that the smaller one fails."""
        unconditional: list[Cut] = []
        for run, narrowed in runs:
            least = side.matrix.least_cut(run[0], side.base)
            if _is_dominated(least, unconditional):
                return
            if run[0] != smallest and bound(least) >= self._best.cutoff_us:
                return
            for share in _well_aligned(side, run):
                cut = side.matrix.cut(share, side.base)
                if _is_dominated(cut, unconditional):
                    continue
                if not narrowed.read(side.axis.share):
                    unconditional.append(cut)
                if (cut == least and run[0] == smallest) or bound(cut) < self._best.cutoff_us:
                    yield share, cut, narrowed

    def _round_robin(self) -> None:
        whole_k = self._layout.problem.K
        # By core count, the busiest core's tiles under shares that met every condition. More tiles cannot win.
        fewest_tiles: dict[int, int] = {}
        for share_m, share_n, conditions in self._whole_block_shares():
            m, n = self._m.matrix.cut(share_m, self._m.base), self._n.matrix.cut(share_n, self._n.base)
            shares, ranked = self._batch * m.shares * n.shares, []
            for cores in self._cores[: max(shares - self._cores.start, 0)]:
                self._best.keep_going()
                tiles = self._workloads.turns(shares, cores) * m.tiles * n.tiles
                if tiles < fewest_tiles.get(cores, tiles + 1):
                    work = self._workloads.dealt(self._m.base, self._n.base, whole_k, tiles, cores)
                    ranked.append((self._context.model.bound_us(work, self._reach, whole_k, work.blocks), cores, work))
                    if not conditions.read("single_core_m", "single_core_n"):
                        fewest_tiles[cores] = tiles
            for least_us, cores, work in sorted(ranked):
                if least_us < self._best.cutoff_us:
                    self._stage(work, self._fields(share_m, share_n, whole_k, cores, ROUND_ROBIN), conditions)
            if whole_k in self._unstageable:
                return

    def _whole_block_shares(self) -> Iterator[tuple[int, int, Conditions]]:
        conditions = self._conditions.given({"schedule": ROUND_ROBIN, "single_core_k": self._layout.problem.K})
        if conditions:
            for share_m, given_m in _multiples(self._m, conditions):
                for share_n, given_n in _multiples(self._n, given_m):
                    self._best.keep_going()
                    yield share_m, share_n, given_n

    def _fields(self, share_m: int, share_n: int, k: int, cores: int, schedule: int) -> dict[str, int]:
        values = share_m, share_n, cores, self._layout.launch_blocks(cores), schedule
        return dict(zip(SHARING_FIELDS, values, strict=True), single_core_k=k)

    def _stage(self, work: Work, fields: dict[str, int], conditions: Conditions) -> None:
        if fields["launch_blocks"] not in self._context.domain.allowed["launch_blocks"]:
            return
        if narrowed := conditions.given(fields):
            self._staging.run(work, fields, narrowed)
            if not self._best.entries and not narrowed.read(*SHARING_FIELDS):
                self._unstageable.add(fields["single_core_k"])


def _by_count(side: Side, most: int) -> Iterator[range]:
    """The values of a share, in runs that cut the length into the same number of pieces, `most` at most."""
    length = side.matrix.length
    step = side.shares.step
    share = max(side.shares.start, round_up(ceil_div(length, most), step))
    while share < side.shares.stop:
        count = ceil_div(length, share)
        stop = side.shares.stop if count == 1 else min(ceil_div(length, count - 1), side.shares.stop)
        yield range(share, stop, step)
        share = round_up(stop, step)


def _well_aligned(side: Side, run: range) -> list[int]:
    """Every other share of the run costs at least as much as one of these."""
    if run[0] >= side.matrix.length:
        return [run[0]]
    unit = lcm(API_BLOCK_UNIT, run.step)
    first = round_up(run[0], unit)
    widths = range(first, min(max(round_up(side.base, unit), first), round_up(run[-1], unit)) + 1, unit)
    aligned = round_up(run[0], lcm(side.matrix.alignment(side.base), run.step))
    return [min(share, run[-1]) for share in widths] + ([aligned] if widths[-1] < aligned <= run[-1] else [])


def _is_dominated(cut: Cut, smaller: list[Cut]) -> bool:
    return any(other.requests <= cut.requests and other.is_unusual <= cut.is_unusual for other in smaller)


def _multiples(side: Side, conditions: Conditions) -> Iterator[tuple[int, Conditions]]:
    """Whole blocks for a round-robin share. One block balances best, so more are tried only for a condition."""
    unit = lcm(side.base, side.shares.step)
    shares = range(round_up(side.shares.start, unit), side.shares.stop, unit)
    for run, narrowed in conditions.runs(side.axis.share, shares):
        for share in run:
            yield share, narrowed
            if share == unit == side.base and not narrowed.read(side.axis.share):
                return
