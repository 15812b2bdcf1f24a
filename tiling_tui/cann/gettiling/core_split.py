"""How CANN shares the matrices among cores. The search counts fractals: 16 rows, 16 columns, or 32 bytes of K."""

from collections.abc import Iterator
from functools import lru_cache
from math import isqrt
from typing import NamedTuple

from tiling_tui.cann.gettiling.tiling_object import FRACTAL, FRACTAL_BYTES, Matrix, Mnk, TilingObject
from tiling_tui.terms.arithmetic import ceil_div, round_up

ONE_CORE = Mnk(1, 1, 1)
LONG_ROW = 16
"""A stored row of this many fractals is copied efficiently, so CANN avoids cutting rows shorter."""
COPY_BYTES = 256
"""CANN likes a cut row to be a multiple of this."""
MOST_CORES = 512
"""A bound on our own work for an absurd SetDim."""
_L0AB_FRACTALS, _L0C_FRACTALS = 64, 128
"""The room that CANN assumes while it compares splits, on every chip."""
_TINY_SIDE = 32
_KEEPS_ITS_K_UNIT = ("float32", "int8", "int4")


class Share(NamedTuple):
    """One core's part of the work."""

    size: Mnk
    """In elements: singleCoreM, singleCoreN and singleCoreK."""
    fractals: Mnk
    """What the block search works on, which CANN may have padded to a count with more divisors."""
    parts: Mnk
    cores: int


class _Work(NamedTuple):
    """All that the choice of a split depends on. A fixed block is not among it."""

    whole: Mnk
    cores: int
    a_rows_run_along_m: bool
    b_rows_run_along_n: bool
    may_split_k: bool
    l1_bytes: int
    resident_unit: int
    """The unit of the width of a B that must stay in TSCM; 0 for any other B."""
    bias_bytes: int
    """For a fractal's width."""

    @property
    def targets(self) -> Mnk:
        """The counts towards which CANN may pad each axis."""
        m, n, k = self.whole
        if not self.may_split_k:
            return Mnk(_padding_target(m), _padding_target(n), k)
        return Mnk(m, n, _padding_target(k) // 2 if _is_awkward(k) else k)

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


def searched_share(tiler: TilingObject) -> Share | None:
    """None when B is in TSCM and no split lets it stay there."""
    if tiler.cores_to_share == 1:
        return whole_share(tiler)
    work = _work(tiler)
    m, n, k = work.whole
    is_tiny = m * n <= work.cores and max(m, n) * k <= _L0C_FRACTALS and 2 * m * n * FRACTAL_BYTES <= tiler.sizes["L0C"]
    fractals = _tiny_share(work) if is_tiny else _best_share(work)
    if fractals is None:
        return None
    parts = Mnk(
        *(min(ceil_div(length, max(each, 1)), work.cores) for length, each in zip(work.whole, fractals, strict=True))
    )
    parts = parts if work.may_split_k and parts.k > 0 else parts._replace(k=1)
    return share_of(tiler, parts, aligns_rows="NZ" in (tiler.a.format, tiler.b.format))._replace(fractals=fractals)


def whole_share(tiler: TilingObject) -> Share:
    """On one core the block search sees a padded share, which is why a fixed side may be slightly over the matrix."""
    padded = Mnk(*(_settled(count, _padding_target(count), 1) for count in fractals_of(tiler, tiler.region)))
    if tiler.dim == 0 and not tiler.has_single_shape:
        return Share(tiler.region._replace(m=0, n=0), padded, ONE_CORE, 0)
    return Share(tiler.region, padded, ONE_CORE, tiler.dim)


def share_of(tiler: TilingObject, parts: Mnk, *, aligns_rows: bool) -> Share:
    """The share in elements, once the work is cut into these parts."""
    a, b, c, whole = tiler.a, tiler.b, tiler.c, fractals_of(tiler, tiler.region)
    m, n, k = (ceil_div(length, count) for length, count in zip(tiler.region, parts, strict=True))
    output_dominates = 2 * m * n * c.bits > k * (n * a.bits + m * b.bits)
    aligns_m = c.format == "NZ" or (aligns_rows and a.transposed)
    aligns_n = c.format == "NZ" or (aligns_rows and (output_dominates or not b.transposed))
    if tiler.split_k:
        k = ceil_div(whole.k, parts.k) * assumed_c0(tiler)
    m = (aligns_m and aligned_part(whole.m * FRACTAL, parts.m, a)) or ceil_div(whole.m * FRACTAL, parts.m)
    n = (aligns_n and aligned_part(whole.n * FRACTAL, parts.n, b)) or ceil_div(whole.n * FRACTAL, parts.n)
    return Share(Mnk(m, n, k), fractals_of(tiler, Mnk(m, n, k)), parts, parts.m * parts.n * parts.k)


def assumed_c0(tiler: TilingObject) -> int:
    """The elements in a fractal of K, by a table of CANN's that lacks the 8- and 4-bit floats and gives too few."""
    inputs = {matrix.dtype: matrix for matrix in (tiler.a, tiler.b)}
    return next((inputs[dtype].c0 for dtype in _KEEPS_ITS_K_UNIT if dtype in inputs), FRACTAL)


def aligned_part(length: int, parts: int, matrix: Matrix) -> int | None:
    """One part in whole copies; None where that would make a part needless."""
    if parts == 1:
        return length
    aligned: int = round_up(ceil_div(length, parts), COPY_BYTES * 8 // matrix.bits)
    return aligned if aligned < ceil_div(length, parts - 1) else None


def fractals_of(tiler: TilingObject, size: Mnk) -> Mnk:
    return Mnk(ceil_div(size.m, FRACTAL), ceil_div(size.n, FRACTAL), ceil_div(size.k, tiler.a.c0))


def resident_b_bytes(tiler: TilingObject, fractals: Mnk) -> int:
    """What CANN takes off L1 for a core's B in TSCM, which is twice its size."""
    return _int32(2 * round_up(fractals.n, _resident_unit(tiler)) * fractals.k * FRACTAL_BYTES)


def _resident_unit(tiler: TilingObject) -> int:
    return int(max(ceil_div(tiler.align_n, FRACTAL), 1))


def _work(tiler: TilingObject) -> _Work:
    return _Work(
        fractals_of(tiler, tiler.region),
        min(tiler.cores_to_share, MOST_CORES),
        tiler.a.transposed,
        not tiler.b.transposed,
        tiler.split_k,
        tiler.sizes["L1"],
        _resident_unit(tiler) if tiler.b.position == "TSCM" else 0,
        tiler.bias.bytes_of(FRACTAL) if tiler.has_bias else 0,
    )


def _tiny_share(work: _Work) -> Mnk:
    m, n, k = work.whole
    cuts = range(2, work.cores + 1) if work.may_split_k and k > _TINY_SIDE else ()
    return Mnk(min(m, _TINY_SIDE), min(n, _TINY_SIDE), k // next((parts for parts in cuts if k % parts == 0), 1))


@lru_cache(maxsize=256)
def _best_share(work: _Work) -> Mnk | None:
    """CANN's preferences do not form an order, so the options are compared one by one, as it meets them."""
    best, rows_matter = None, work.a_rows_run_along_m or work.b_rows_run_along_n
    for option in _options(work):
        if best and rows_matter and option.is_thin == best.has_long_rows:
            # A thin split never replaces long rows, and any other always replaces short ones.
            best = best if option.is_thin else option
        elif best is None or _is_better(option, best):
            best = option
    if best is None:
        return None
    (m, n, k), targets, (p, q, r) = work.whole, work.targets, best.parts
    padded = Mnk(_settled(m, targets.m, p), _settled(n, targets.n, q), ceil_div(targets.k if k % r else k, r))
    if ceil_div(m, padded.m) * ceil_div(n, padded.n) * ceil_div(k, padded.k or 1) > work.cores:
        return Mnk(ceil_div(m, p), ceil_div(n, q), ceil_div(k, r))
    return padded


def _is_better(new: _Option, best: _Option) -> bool:
    if (new.multiplies, -new.cores) < (best.multiplies, -best.cores):
        return True
    return new.cores == best.cores and (new.traffic, new.parts.k) < (best.traffic, best.parts.k)


def _options(work: _Work) -> Iterator[_Option]:
    (m, n, k), k_target = work.whole, work.targets.k
    for parts in _allowed_splits(work):
        each = Mnk(ceil_div(m, parts.m), ceil_div(n, parts.n), k // parts.k)
        depth = each.k if k_target == k else 2 * (k_target // parts.k)
        block = _usual_block(each._replace(k=depth))
        if work.resident_unit and not _b_stays(work, each, block):
            continue
        cores, traffic = parts.m * parts.n * parts.k, _traffic(work, parts, each, block)
        yield _Option(
            parts,
            cores,
            _multiplies(each.m, each.n, depth),
            _int32(traffic * depth) if work.may_split_k else traffic,
            work.is_thin(each),
            cores > 1 and not work.has_short_rows(each),
        )


def _allowed_splits(work: _Work) -> Iterator[Mnk]:
    """Besides the divisors, CANN tries the counts that would make the shares nearly square."""
    (m, n, k), targets, cores = work.whole, work.targets, work.cores
    square_m, square_n = _ceil_sqrt(m * cores, n), _ceil_sqrt(n * cores, m)
    m_parts = sorted({*_dividing((m, targets.m, cores), min(m, cores)), square_m, cores // square_n} - {0})
    n_parts = sorted({*_dividing((n, targets.n, cores), min(n, cores)), square_n, cores // square_m} - {0})
    k_parts = _dividing((k, targets.k, cores), cores) if work.may_split_k else [1]
    return (Mnk(p, q, r) for q in n_parts for p in m_parts if p * q <= cores for r in k_parts if p * q * r <= cores)


def _dividing(counts: tuple[int, int, int], most: int) -> list[int]:
    first, second, third = counts
    return [n for n in range(1, most + 1) if not (first % n and second % n and third % n)]


def _usual_block(each: Mnk) -> Mnk:
    n = min(each.n, LONG_ROW)
    m = min(each.m, LONG_ROW, _L0C_FRACTALS // n)
    return Mnk(m, n, min(each.k, _L0AB_FRACTALS // max(m, n)))


def _b_stays(work: _Work, each: Mnk, block: Mnk) -> bool:
    width = round_up(each.n, work.resident_unit)
    needed = (2 * width * each.k + block.m * block.k) * FRACTAL_BYTES + width * work.bias_bytes
    return each.n >= work.resident_unit and _int32(needed) <= work.l1_bytes


def _multiplies(rows: int, columns: int, depth: int) -> int:
    """How many block multiplies one core needs, with the largest block that suits its share."""
    m = min(rows, _L0C_FRACTALS // min(columns, LONG_ROW), _L0AB_FRACTALS)
    n = min(columns, _L0C_FRACTALS // m, _L0AB_FRACTALS)
    m = min(rows, _L0C_FRACTALS // n, _L0AB_FRACTALS)
    return int(ceil_div(rows, m) * ceil_div(columns, n) * ceil_div(depth, _L0AB_FRACTALS // max(m, n)))


def _traffic(work: _Work, parts: Mnk, each: Mnk, block: Mnk) -> int:
    """The rows of A and columns of B that all cores read from GM, which depends on what stays in L1."""
    whole, (m, n, k), room = work.whole, block, work.l1_bytes // FRACTAL_BYTES
    a_once, b_once = whole.m * parts.n, whole.n * parts.m
    a_again, b_again = whole.m * ceil_div(whole.n, n), whole.n * ceil_div(whole.m, m)
    if min(each.m + each.n, each.m + 2 * n, each.n + 2 * m) * each.k <= room:
        return a_once + b_once
    if 2 * min(n * each.k + m * k, m * each.k + n * k) > room:
        return int(a_again + b_again)
    if 2 * (m + n) * each.k <= room:
        held_m = max(round_up(ceil_div(room - 2 * n * each.k, 2 * each.k), m), m)
        held_n = max(round_up(ceil_div(room - 2 * m * each.k, 2 * each.k), n), n)
        return int(min(a_once + whole.n * ceil_div(whole.m, held_m), b_once + whole.m * ceil_div(whole.n, held_n)))
    keeps_a = min(each.m, 2 * m) * each.k + 2 * n * k <= room
    # Once it has found that A can stay, CANN takes B's repeated traffic for B's width.
    b_bytes = min(_int32((b_again if keeps_a else each.n) * each.k * FRACTAL_BYTES), 2 * n * each.k * FRACTAL_BYTES)
    keeps_b = b_bytes + 2 * m * k * FRACTAL_BYTES <= work.l1_bytes
    choices = [a_once + b_again] * keeps_a + [b_once + a_again] * keeps_b
    return int(min(choices, default=a_again + b_again))


@lru_cache(maxsize=4096)
def _settled(count: int, target: int, parts: int) -> int:
    """One part's fractals, moved towards the target's until the count has divisors enough to make blocks of."""
    each, goal = ceil_div(count, parts), ceil_div(target, parts)
    while each != goal and not _is_good(each):
        each += 1 if each < goal else -1
    return int(each)


def _is_good(count: int) -> bool:
    def richest(low: int, high: int) -> int:
        return max((_divisors_up_to(n, n) for n in range(low + 1, high + 1) if count % n == 0), default=0)

    small, large = richest(0, _L0AB_FRACTALS), richest(_L0AB_FRACTALS, _L0C_FRACTALS)
    return count <= 8 or (small > 2 and (count <= _L0C_FRACTALS or small + large > 4))


def _is_awkward(count: int) -> bool:
    return any(
        count > limit and _divisors_up_to(count, limit) <= few
        for limit, few in ((_L0AB_FRACTALS, 2), (_L0C_FRACTALS, 4))
    )


@lru_cache(maxsize=1024)
def _divisors_up_to(count: int, most: int) -> int:
    return sum(count % n == 0 for n in range(1, most + 1))


def _padding_target(count: int) -> int:
    if count < LONG_ROW:
        return count
    return 2048 if count == LONG_ROW or count > 1024 else 1 << (count - 1).bit_length()


def _ceil_sqrt(numerator: int, denominator: int) -> int:
    return isqrt(ceil_div(numerator, denominator) - 1) + 1


def _int32(value: int) -> int:
    return (value + 2**31) % 2**32 - 2**31
