"""How CANN shares the matrices among cores. Everything here counts fractals: 16 rows, 16 columns, or 32 bytes of K."""

from collections.abc import Iterator
from functools import lru_cache
from math import isqrt
from typing import NamedTuple

from tiling_tui.cann.gettiling.tiling_object import FRACTAL, FRACTAL_BYTES, Mnk, TilingObject
from tiling_tui.terms.arithmetic import ceil_div, round_up

ONE_CORE = Mnk(1, 1, 1)
LONG_ROW = 16
"""A stored row of this many fractals is copied efficiently, so CANN avoids cutting rows shorter."""
_MOST_CORES = 512
"""A bound on our own work for an absurd SetDim."""
_L0AB_FRACTALS, _L0C_FRACTALS = 64, 128
"""The room that CANN assumes while it compares splits, on every chip."""
_RIVAL_MARGIN = 1.25


class Share(NamedTuple):
    """One core's part of the work."""

    size: Mnk
    """In elements: singleCoreM, singleCoreN and singleCoreK."""
    fractals: Mnk
    """What the block search works on, which CANN may have padded to a count with more divisors."""
    cores: int


class _Work(NamedTuple):
    """All that the choice of a split depends on. A fixed block is not among it."""

    whole: Mnk
    cores: int
    a_rows_run_along_m: bool
    b_rows_run_along_n: bool
    keeps_b: bool
    may_split_k: bool
    l1_bytes: int

    @property
    def stays_on_one_core(self) -> bool:
        m, n, k = self.whole
        return self.cores == 1 or (m * n <= self.cores and max(m, n) * k <= _L0C_FRACTALS)

    def each(self, parts: Mnk) -> Mnk:
        m, n, k = self.whole
        return Mnk(ceil_div(m, parts.m), ceil_div(n, parts.n), max(k // parts.k, 1))

    def has_short_rows(self, size: Mnk) -> bool:
        return (self.a_rows_run_along_m and size.m < LONG_ROW) or (self.b_rows_run_along_n and size.n < LONG_ROW)

    def is_thin(self, each: Mnk) -> bool:
        """Whether this share cuts a long stored row short."""
        thin_a = self.a_rows_run_along_m and each.m < LONG_ROW <= self.whole.m
        return thin_a or (self.b_rows_run_along_n and each.n < LONG_ROW <= self.whole.n)


class _Option(NamedTuple):
    parts: Mnk
    cores: int
    multiplies: int
    traffic: int
    is_thin: bool
    has_long_rows: bool


def likely_share(tiler: TilingObject) -> Share:
    work = _work(tiler)
    return share_for(tiler, ONE_CORE if work.stays_on_one_core else _choose(work).parts)


def rival_shares(tiler: TilingObject) -> set[Share]:
    """The shares of every split that comes close to the likely one, allowed or not."""
    return {share_for(tiler, parts) for parts in _rivals(_work(tiler))}


def share_for(tiler: TilingObject, parts: Mnk) -> Share:
    region, whole = tiler.region, fractals_of(tiler, tiler.region)
    m, n = _well_divisible(whole.m, parts.m), _well_divisible(whole.n, parts.n)
    may_split_k = tiler.split_k and tiler.cores_to_share > 1
    k = round_up(ceil_div(region.k, parts.k), tiler.a.c0) if may_split_k else region.k
    fractals = Mnk(m, n, ceil_div(k, tiler.a.c0))
    if tiler.cores_to_share == 1:
        return Share(region, fractals, tiler.dim)
    rows, columns = ceil_div(whole.m, m), ceil_div(whole.n, n)  # Parts left empty are dropped.
    size = Mnk(ceil_div(FRACTAL * whole.m, rows), ceil_div(FRACTAL * whole.n, columns), k)
    return Share(size, fractals, rows * columns * (ceil_div(region.k, k) if parts.k > 1 else 1))


def fractals_of(tiler: TilingObject, size: Mnk) -> Mnk:
    return Mnk(ceil_div(size.m, FRACTAL), ceil_div(size.n, FRACTAL), ceil_div(size.k, tiler.a.c0))


def resident_b_bytes(share: Mnk) -> int:
    """The L1 that CANN asks for to keep a core's B in TSCM: twice its size, and about one full block of A."""
    return (2 * share.n * share.k + _L0AB_FRACTALS) * FRACTAL_BYTES


def _work(tiler: TilingObject) -> _Work:
    whole, cores = fractals_of(tiler, tiler.region), min(tiler.cores_to_share, _MOST_CORES)
    a, b = tiler.a, tiler.b
    return _Work(whole, cores, a.transposed, not b.transposed, b.position == "TSCM", tiler.split_k, tiler.sizes["L1"])


@lru_cache(maxsize=256)
def _choose(work: _Work) -> _Option:
    """CANN's preferences do not form an order, so the options are compared one by one, as it meets them."""
    options = (_option(work, parts) for parts in _allowed_splits(work))
    best = next(options)
    rows_matter = work.a_rows_run_along_m or work.b_rows_run_along_n
    for option in options:
        if work.keeps_b and resident_b_bytes(work.each(option.parts)) > work.l1_bytes:
            continue
        if rows_matter and option.is_thin == best.has_long_rows:
            # A thin split never replaces long rows, and any other always replaces short ones.
            best = best if option.is_thin else option
        elif _is_better(option, best):
            best = option
    return best


@lru_cache(maxsize=256)
def _rivals(work: _Work) -> tuple[Mnk, ...]:
    if work.stays_on_one_core or work.has_short_rows(work.whole):
        return ()
    winner = _choose(work)
    splits = (
        Mnk(p, q, winner.parts.k)
        for q in range(1, min(work.whole.n, work.cores) + 1)
        for p in range(1, min(work.whole.m, work.cores // (q * winner.parts.k)) + 1)
    )
    most = _RIVAL_MARGIN * winner.multiplies
    return tuple(parts for parts in splits if _multiplies(each := work.each(parts)) <= most and not work.is_thin(each))


def _is_better(option: _Option, best: _Option) -> bool:
    if (option.multiplies, -option.cores) < (best.multiplies, -best.cores):
        return True
    return option.cores == best.cores and option.traffic < best.traffic


def _allowed_splits(work: _Work) -> Iterator[Mnk]:
    """Besides the divisors, CANN tries the counts that would make the shares nearly square."""
    (m, n, k), cores = work.whole, work.cores
    square_m, square_n = _ceil_sqrt(m * cores, n), _ceil_sqrt(n * cores, m)
    m_parts = sorted({*_part_counts(m, cores), square_m, cores // square_n} - {0})
    n_parts = sorted({*_part_counts(n, cores), square_n, cores // square_m} - {0})
    k_parts = _part_counts(k, cores) if work.may_split_k and k > 0 else [1]
    return (Mnk(p, q, r) for q in n_parts for p in m_parts if p * q <= cores for r in k_parts if p * q * r <= cores)


def _part_counts(fractals: int, cores: int) -> list[int]:
    padded = _power_of_two_above(fractals)
    return [n for n in range(1, min(fractals, cores) + 1) if fractals % n == 0 or padded % n == 0 or cores % n == 0]


def _option(work: _Work, parts: Mnk) -> _Option:
    each, cores = work.each(parts), parts.m * parts.n * parts.k
    has_long_rows = cores > 1 and not work.has_short_rows(each)
    traffic = _traffic(work.whole, parts, each, work.l1_bytes)
    return _Option(parts, cores, _multiplies(each), traffic, work.is_thin(each), has_long_rows)


def _multiplies(each: Mnk) -> int:
    """How many block multiplies one core needs, with the largest block that suits its share."""
    m = min(each.m, _L0C_FRACTALS // min(each.n, LONG_ROW), _L0AB_FRACTALS)
    n = min(each.n, _L0C_FRACTALS // m, _L0AB_FRACTALS)
    return int(ceil_div(each.m, m) * ceil_div(each.n, n) * ceil_div(each.k, _L0AB_FRACTALS // max(m, n)))


def _traffic(whole: Mnk, parts: Mnk, each: Mnk, l1_bytes: int) -> int:
    """The rows of A and columns of B that all cores read from GM, which depends on what stays in L1."""
    n = min(each.n, LONG_ROW)
    m = min(each.m, LONG_ROW, _L0C_FRACTALS // n)
    k = min(each.k, _L0AB_FRACTALS // max(m, n))
    room = l1_bytes // FRACTAL_BYTES
    a_once, b_once = whole.m * parts.n, whole.n * parts.m
    if min(each.m + each.n, each.m + 2 * n, each.n + 2 * m) * each.k <= room:
        return a_once + b_once
    if 2 * (m + n) * each.k <= room:
        held_m = max(round_up(ceil_div(room - 2 * n * each.k, 2 * each.k), m), m)
        held_n = max(round_up(ceil_div(room - 2 * m * each.k, 2 * each.k), n), n)
        return int(min(a_once + whole.n * ceil_div(whole.m, held_m), b_once + whole.m * ceil_div(whole.n, held_n)))
    a_again, b_again = whole.m * ceil_div(whole.n, n), whole.n * ceil_div(whole.m, m)
    if 2 * (n * each.k + m * k) <= room:
        return int(a_again + b_once)
    return int(b_again + (a_once if 2 * (m * each.k + n * k) <= room else a_again))


@lru_cache(maxsize=4096)
def _well_divisible(fractals: int, parts: int) -> int:
    """One part's fractals, padded until the count has divisors enough to make blocks of."""
    count, ceiling = ceil_div(fractals, parts), ceil_div(_power_of_two_above(fractals), parts)
    while count < ceiling and not _has_divisors(count):
        count += 1
    return int(count)


def _has_divisors(count: int) -> bool:
    small = sum(count % n == 0 for n in range(1, _L0AB_FRACTALS + 1))
    large = sum(count % n == 0 for n in range(_L0AB_FRACTALS + 1, _L0C_FRACTALS + 1))
    return count <= 8 or (small > 2 and (count <= _L0C_FRACTALS or small + large > 4))


def _power_of_two_above(fractals: int) -> int:
    return fractals if fractals <= LONG_ROW else 1 << (fractals - 1).bit_length()


def _ceil_sqrt(numerator: int, denominator: int) -> int:
    return isqrt(ceil_div(numerator, denominator) - 1) + 1
