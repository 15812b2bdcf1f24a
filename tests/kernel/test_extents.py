import itertools
import random

import pytest

from tiling_tui.cann.kernel.extents import Extent, TooIrregular, extent, union, union_size


def bytes_of(start, length, strides):
    turns = itertools.product(*(range(count) for _, count in strides))
    starts = [start + sum(k * step for k, (step, _) in zip(ks, strides, strict=True)) for ks in turns]
    return {at + i for at in starts for i in range(length)}


def test_a_union_is_exact_on_random_strided_runs():
    rng = random.Random(1)
    for _ in range(600):
        runs = [
            (rng.randrange(120), rng.randint(1, 6), [(rng.randint(-9, 40), rng.randint(1, 9)) for _ in range(depth)])
            for depth in rng.choices(range(4), k=rng.randint(1, 5))
        ]
        low, high = rng.randrange(100), rng.randrange(100, 400)
        missing = set(range(low, high)).difference(*(bytes_of(*run) for run in runs))
        measured = union([extent(*run) for run in runs], low, high)
        assert measured == (high - low - len(missing), min(missing, default=None)), runs


def test_tiles_dealt_to_cores_in_turn_become_one_run():
    assert extent(0, 4096, [(40 * 4096, 2**30), (4096, 40)]) == Extent(0, 40 * 2**42)


def test_a_gap_in_every_row_is_counted_past_2_to_the_40():
    rows = 2**33
    assert union([extent(0, 96, [(100, rows)])], 0, 100 * rows) == (96 * rows, 96)


def test_column_tiles_with_a_ragged_last_column_cover_a_matrix():
    rows, pitch = 2**24, 1000
    full = extent(0, 256, [(pitch, 16), (256, 3), (16 * pitch, rows // 16)])
    last = [extent(768, 232, [(pitch, rows - 5)]), extent(768 + (rows - 5) * pitch, 232, [(pitch, 5)])]
    assert union([full, *last], 0, rows * pitch) == (rows * pitch, None)


def test_a_pattern_with_no_short_period_is_refused():
    with pytest.raises(TooIrregular):
        union_size([extent(0, 1, [(1_000_003, 2**30)]), extent(0, 1, [(1_000_033, 2**30)])])
