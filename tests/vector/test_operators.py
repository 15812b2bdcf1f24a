from dataclasses import replace

import pytest

from tests.vector.cases import problem_of, searched
from tiling_tui.chips.table import find_chip
from tiling_tui.cycles.pricing import vector_op_cycles
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.rows.pdist import pair_at
from tiling_tui.operators.stream_cost import constants_for

ADD = {"type": "vector", "soc": "Ascend910B3", "total_length": 16384}
SAMPLE = {"block_dim": 8, "tile_num": 8, "buf_num": 2, "tile_length": 128}


def judged(document):
    problem = problem_of(document)
    operator = operator_for(problem)
    tiling = operator.complete(problem.tiling)
    return operator, tiling, {rule.name for rule in operator.rules() if not rule.holds({**problem.shape, **tiling})}


def estimate_of(document):
    operator, tiling, _ = judged(document)
    return operator.estimate(tiling)


@pytest.mark.parametrize(
    ("changes", "tiling", "broken"),
    [
        ({}, {}, set()),
        ({"total_length": 16000}, {}, {"vector-no-tails"}),
        ({"total_length": 16000}, {"last_block_length": 1664}, set()),
        ({"total_length": 16000, "handles_tails": False}, {"last_block_length": 1664}, {"vector-no-tails"}),
        ({"total_length": 16000, "handles_tails": True}, {}, set()),
        ({"total_length": 4096, "handles_tails": True}, {"tile_num": 1, "tile_length": 1024}, set()),
        ({"total_length": 16000}, {"tile_num": 10, "tile_length": 100}, {"vector-tile-alignment"}),
        ({"total_length": 131072}, {"block_dim": 64}, {"vector-cores"}),
        ({"total_length": 262144}, {"tile_num": 1, "tile_length": 16384}, {"ub"}),
        ({}, {"exact": False}, {"vector-exact-flag"}),
    ],
)
def test_a_users_tiling_breaks_just_these_rules(changes, tiling, broken):
    assert judged(ADD | changes | {"tiling": SAMPLE | tiling})[2] == broken


@pytest.mark.parametrize("kind", ["vector", "reduce", "pdist"])
def test_a_tiling_of_zeros_is_judged_and_has_no_estimate(kind):
    shape = ADD if kind == "vector" else {"type": kind, "rows": 8, "cols": 8, "handles_tails": False}
    fields = SAMPLE if kind == "vector" else ("block_dim", "buf_num", "tile_rows", "tile_cols")
    operator, tiling, broken = judged(shape | {"tiling": dict.fromkeys(fields, 0)})
    assert "vector-field" in broken
    assert operator.estimate(tiling) is None
    assert not any(operator.core_loads(tiling))


def test_ub_holds_each_queue_twice_and_each_temporary_once_rounded_up():
    extras = {"temp_buf_dtypes": ["int8"], "ub_buffers": [{"name": "table", "bytes": "tile_length + 30", "count": 3}]}
    operator, tiling, _ = judged(ADD | extras | {"tiling": SAMPLE | {"tile_length": 16}})
    (use,) = operator.memory_use(tiling)
    assert use.allocations == (("x0", 32, 2), ("x1", 32, 2), ("y", 32, 2), ("tmp0", 32, 1), ("table", 64, 3))


def test_tail_handling_costs_two_percent():
    exact = estimate_of(ADD | {"tiling": SAMPLE})
    tailed = estimate_of(ADD | {"total_length": 16383, "handles_tails": True, "tiling": SAMPLE})
    assert tailed.time_us == pytest.approx(1.02 * exact.time_us)


@pytest.mark.parametrize("tile_length", [128, 8192, 40960])
def test_named_ops_are_priced_by_their_real_repeats(tile_length):
    ops, tiling = ["TEXP", "TADD"], SAMPLE | {"tile_length": tile_length}
    estimate = estimate_of(ADD | {"total_length": 128 * tile_length, "ops": ops, "tiling": tiling})
    cycles = (
        16
        * constants_for(find_chip("Ascend910B3")).vector_scale
        * sum(vector_op_cycles(op, "float16", tile_length) for op in ops)
    )
    # Past 255 repeats the estimate leaves out the few cycles that switch to counter mode.
    assert estimate.pipes_us["vector"] == pytest.approx(cycles / 1800, rel=0.02 if tile_length > 255 * 128 else 1e-9)


def test_an_error_is_stated_only_where_there_are_measurements():
    assert 0 < estimate_of(ADD | {"tiling": SAMPLE}).typical_error < 0.15
    for change in ({"soc": "Ascend310P3"}, {"dtype": "int8"}):
        assert estimate_of(ADD | change | {"tiling": SAMPLE}).typical_error is None
    assert searched(problem_of({"type": "pdist", "rows": 64, "cols": 64})).best.estimate.typical_error is None


def test_the_tail_warning_is_for_users_who_have_not_said():
    problem = problem_of(ADD | {"total_length": 16 * 100003})
    outcome = searched(problem)
    assert [f.cause for f in operator_for(problem).advice(outcome.best.tiling)] == ["tail-handling-needed"]
    assert outcome.tail_free.tiling["exact"]
    vouched = replace(problem, handles_tails=True)
    assert not operator_for(vouched).advice(outcome.best.tiling)
    assert searched(vouched).tail_free is None


@pytest.mark.parametrize(("kind", "outputs", "run"), [("reduce", 1003, 1), ("pdist", 1003 * 501, 16)])
def test_the_remainder_is_spread_over_the_cores(kind, outputs, run):
    operator = operator_for(problem_of({"type": kind, "soc": "Ascend910B3", "rows": 1003, "cols": 64}))
    loads = operator.core_loads({"block_dim": 37})
    assert sum(loads) == outputs and loads[37:] == [0, 0, 0]
    assert max(loads) - min(loads[:36]) <= run


def test_16_bit_rows_get_float32_temporaries():
    tiling = {"block_dim": 1, "buf_num": 2, "tile_rows": 2, "tile_cols": 64}
    operator, _, _ = judged({"type": "reduce", "rows": 8, "cols": 64, "tiling": tiling})
    assert operator.result_fields(tiling)["buffers"][:2] == [
        {"name": "x", "bytes": 256, "count": 2},
        {"name": "work", "bytes": 512, "count": 1},
    ]


def test_each_kind_of_p_has_its_own_cost():
    tiling = {"block_dim": 8, "buf_num": 2, "tile_rows": 8, "tile_cols": 512}
    shape = {"type": "pdist", "rows": 200, "cols": 512, "tiling": tiling}
    times = {p: estimate_of(shape | {"p": p}).time_us for p in (0, 1, 2, 3, "inf")}
    assert times[1] < times[2] < times[3] and times["inf"] < times[0]


def test_pairs_are_numbered_row_by_row():
    pairs = [(i, j) for i in range(9) for j in range(i + 1, 9)]
    assert [pair_at(index, 9) for index in range(len(pairs))] == pairs
