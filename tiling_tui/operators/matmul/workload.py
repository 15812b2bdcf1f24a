"""What the busiest cube core has to do, which follows from the base block and the shares alone."""

from math import gcd
from typing import NamedTuple

from tiling_tui.operators.matmul.layout import API_BLOCK_UNIT, ROUND_ROBIN, Layout, pieces
from tiling_tui.operators.problems import Tiling
from tiling_tui.terms.arithmetic import ceil_div, round_up

SMALLEST_REQUEST = 32
ALIGNED_PITCH = 128
REPACKED_PENALTY = 0.25
"""The part of an awkward row width's cost that is kept for a repacked input, since not every kernel repacks."""


class Cut(NamedTuple):
    """How M or N is divided. For a bound, each member is the least that it can turn out to be."""

    shares: int
    extent: int
    """One share, padded to whole fractals."""
    tiles: int
    """In one share."""
    first: int
    """The first tile's side."""
    requests: float
    """For one tile's part of a stored row. 0 when the operand's stored rows run along K."""
    is_unusual: bool
    """The tile's side is not a power of two, as few measured ones are."""


class Work(NamedTuple):
    """Totals for the busiest cube core. They are fractions when a bound spreads the work perfectly."""

    m: Cut
    n: Cut
    k: int
    tiles: float
    area: float
    a_rows: float
    """The heights of all its tiles added up. `b_rows` adds up their widths."""
    b_rows: float
    blocks: float
    """The cube cores launched."""
    splits_k: bool = False
    idle_blocks: int = 0
    """Those of `blocks` that have no share."""


def is_power_of_two(number: int) -> bool:
    return number & (number - 1) == 0


class StoredInput:
    """An input as it lies in GM. `length` is its side other than K."""

    def __init__(self, layout: Layout, length: int, bits: int, rows_run_along_k: bool, is_nz: bool = False) -> None:
        problem = layout.problem
        self.length, self._bits, self.rows_run_along_k, self._is_nz = length, bits, rows_run_along_k, is_nz
        self.bytes = problem.batch * length * problem.K * bits // 8
        self._longest_request = max(problem.hardware.GM_TRANSFER_GRANULARITY, SMALLEST_REQUEST)
        pitch = (problem.K if rows_run_along_k else length) * bits // 8
        is_short_and_whole = pitch <= 2 * ALIGNED_PITCH and pitch % SMALLEST_REQUEST == 0
        self.is_repacked = pitch % ALIGNED_PITCH != 0 and not is_short_and_whole and not is_nz
        self._requests: dict[int, float] = {}

    def requests(self, elements: int) -> float:
        """A piece of a row is read in powers of two. One that keeps only 32-byte alignment takes a request more."""
        if elements not in self._requests:
            whole, rest = divmod(-(-elements * self._bits // 8), self._longest_request)
            units = ceil_div(rest, SMALLEST_REQUEST)
            straddles = units % 2 == 1 and (whole > 0 or units > 1)
            self._requests[elements] = self._after_repacking(whole + units.bit_count() + straddles, elements)
        return self._requests[elements]

    def fewest_requests(self, elements: int) -> float:
        """For a row that is read in one piece. No way of cutting it up takes fewer."""
        return self._after_repacking(-(-elements * self._bits // (8 * self._longest_request)), elements)

    def alignment(self, side: int) -> int:
        """Shares that start on a multiple of this leave tiles of that side as well aligned as they can be."""
        aligned_bits = gcd(side * self._bits, 8 * self._longest_request)
        return 1 if self.rows_run_along_k or self._is_nz else aligned_bits // gcd(aligned_bits, self._bits)

    def cut(self, share: int, base: int) -> Cut:
        shares, extent = ceil_div(self.length, share), round_up(min(share, self.length), API_BLOCK_UNIT)
        tiles, first = ceil_div(extent, base), min(base, extent)
        if shares * tiles == 1:
            return Cut(1, extent, 1, first, 0 if self.rows_run_along_k else self.fewest_requests(first), False)
        requests = 0 if self.rows_run_along_k else self.requests(first)
        if shares > 1 and share % self.alignment(first):
            requests += REPACKED_PENALTY if self.is_repacked else 1
        return Cut(shares, extent, tiles, first, requests, not is_power_of_two(first))

    def least_cut(self, share: int, base: int) -> Cut:
        """Nothing in it is more than in the cut of any share from this one up, with as many shares."""
        cut = self.cut(share, base)
        if cut.shares == 1:
            return cut
        if cut.first < base:
            requests = 0 if self.rows_run_along_k else self.fewest_requests(cut.first)
            return Cut(cut.shares, cut.extent, 1, cut.first, requests, False)
        requests = 0 if self.rows_run_along_k else self.requests(base)
        return Cut(cut.shares, cut.extent, cut.tiles, base, requests, cut.is_unusual)

    def uncut(self, base: int, least_share: int) -> Cut:
        """The whole length, for a bound on every way of sharing it out."""
        whole = self.cut(self.length, base)
        first = round_up(min(least_share, self.length), API_BLOCK_UNIT)
        if first >= whole.first:
            return whole
        requests = 0 if self.rows_run_along_k else self.fewest_requests(first)
        return Cut(1, whole.extent, whole.tiles, first, requests, False)

    def _after_repacking(self, requests: int, elements: int) -> float:
        """NZ stores whole fractals one after another, so its reads are contiguous however it is cut."""
        if not (self.is_repacked or self._is_nz):
            return requests
        contiguous = elements * self._bits / 8 / self._longest_request
        return contiguous if self._is_nz else contiguous + REPACKED_PENALTY * (requests - contiguous)


class Workloads:
    def __init__(self, layout: Layout) -> None:
        problem = layout.problem
        self._layout = layout
        self.a = StoredInput(layout, problem.M, layout.a_bits, not problem.trans_a)
        self.b = StoredInput(layout, problem.N, layout.b_bits, problem.trans_b, layout.is_nz)

    def of_tiling(self, tiling: Tiling) -> Work:
        """Shares beyond the cores are taken in turns, so that an illegal tiling is not made to look fast."""
        base_m, base_n = tiling["base_m"], tiling["base_n"]
        m, n = self.a.cut(tiling["single_core_m"], base_m), self.b.cut(tiling["single_core_n"], base_n)
        k, cores = min(tiling["single_core_k"], self._layout.problem.K), tiling["used_core_num"]
        shares = m.shares * n.shares * pieces(self._layout.problem.K, k)
        batch = self._layout.problem.batch
        if batch > 1 and tiling["schedule"] != ROUND_ROBIN and cores > shares:
            cores -= cores % shares
        shares *= batch
        if tiling["schedule"] == ROUND_ROBIN:
            work = self.dealt(base_m, base_n, k, self.turns(shares, cores) * m.tiles * n.tiles, cores)
        else:
            work = self.spread(m, n, k, self.turns(shares, cores), self._layout.launch_blocks(cores))
        return work._replace(idle_blocks=work.blocks - self._layout.launch_blocks(min(cores, shares)))

    def turns(self, shares: int, cores: int) -> int:
        """How many shares the busiest cube core computes. In a MIX kernel it serves two vector cores."""
        per_block, cubes = self._layout.cores_per_block, self._layout.problem.hardware.aic_core_num
        cores = min(cores, per_block * cubes)
        return min(-(-shares // cores) * min(cores, per_block), shares)

    def spread(self, m: Cut, n: Cut, k: int, turns: float, blocks: float) -> Work:
        rows, columns = turns * m.extent, turns * n.extent
        return Work(
            m, n, -(-k // API_BLOCK_UNIT) * API_BLOCK_UNIT, turns * m.tiles * n.tiles, rows * n.extent,
            rows * n.tiles, columns * m.tiles, blocks, k < self._layout.problem.K,
        )  # fmt: skip

    def dealt(self, base_m: int, base_n: int, k: int, tiles: int, cores: int) -> Work:
        """Tiles dealt out in turn. Each counts as whole, but for those of the last column that every core must get."""
        m, n = self.a.cut(base_m, base_m), self.b.cut(base_n, base_n)
        narrower_by = n.shares * n.extent - round_up(self.b.length, API_BLOCK_UNIT)
        columns = tiles * n.extent - max(narrower_by, 0) * (m.shares // cores)
        work = self.spread(m, n, k, tiles, self._layout.launch_blocks(cores))
        return work._replace(area=m.extent * columns, b_rows=columns)
