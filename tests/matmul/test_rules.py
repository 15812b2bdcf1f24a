import random

import pytest

from tests.matmul.problems import VENDOR_TILING, broken, matmul
from tiling_tui.chips.table import find_chip
from tiling_tui.core.rulebook import cause_of_constraint
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.matmul.dtype_rules import MatmulTypes, changes, is_supported, nearest_supported


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"base_m": 256, "base_k": 128, "db_l0b": 1, "base_n": 16}, ["l0a-overflow", "l1-overflow"]),
        ({"base_k": 80}, ["l0b-overflow"]),
        ({"db_l0c": 2}, ["l0c-overflow"]),
        ({"step_ka": 8, "depth_a1": 16}, ["l1-overflow"]),
        ({"base_m": 100}, ["block-unaligned"]),
        ({"depth_b1": 6}, ["depth-step-mismatch"]),
        ({"step_m": 2}, ["step-needs-whole-k"]),
        ({"step_ka": 3, "depth_a1": 6}, ["k-loads-mismatch"]),
        ({"used_core_num": 21}, ["matmul-core-limit"]),
        ({"used_core_num": 15}, ["shares-outnumber-cores"]),
        ({"used_core_num": 15, "schedule": 1}, []),
        ({"used_core_num": 16, "launch_blocks": 8}, ["launch-blocks-mismatch"]),
        ({"iterate_order": 2}, ["matmul-field-range"]),
    ],
)
def test_each_rule_catches_its_own_fault(change, expected):
    assert broken(matmul(), VENDOR_TILING | change) == expected


def test_a_tiling_of_zeros_is_judged_without_dividing_by_them():
    problem = matmul(handles_tails=False, extended=True)
    operator, zeros = operator_for(problem), dict.fromkeys(problem.result_fields, 0)
    assert "matmul-field-range" in broken(problem, zeros, in_space=True)
    assert all(rule.facts(problem.shape | zeros) for rule in [*operator.rules(), *operator.space()])
    assert operator.estimate(zeros) is None and not any(operator.core_loads(zeros))


@pytest.mark.parametrize(
    ("problem", "change", "needed"),
    [
        (matmul(), {}, 8 * 128 * 64 * 2 + 8 * 256 * 64 * 2),
        (matmul(has_bias=True, bias_dtype="float16"), {}, 393216 + 256 * 2),
        (matmul(has_bias=True, soc="Ascend310P3"), {}, 393216),
        (matmul(dtype="int8", dequant="tensor"), {}, 196608 + 256 * 8),
        (matmul(dtype="int8", trans_a=True), {"base_m": 48, "base_n": 80}, 8 * 64 * 64 + 8 * 96 * 64),
        (matmul(dtype="int8", trans_b=True), {"base_m": 48, "base_n": 80}, 8 * 48 * 64 + 8 * 80 * 64),
        (matmul(dtype="float32"), {"base_k": 24}, 8 * 128 * 24 * 4 + 8 * 256 * 32 * 4),
    ],
)
def test_l1_counts_padding_bias_and_scales(problem, change, needed):
    operator = operator_for(problem)
    uses = operator.memory_use(operator.complete(VENDOR_TILING | change))
    assert [use.used for use in uses if use.memory == "L1"] == [needed]


def test_a_310p_tile_that_fills_ub_leaves_no_room_to_pad_rows():
    tiling = VENDOR_TILING | {"base_m": 256, "single_core_m": 512}
    assert broken(matmul(1024, 1024, 1024, soc="Ascend310P3"), tiling) == []
    assert broken(matmul(1024, 1024, 1000, soc="Ascend310P3"), tiling) == ["ub"]


def test_every_constraint_has_a_cause_and_reads_only_the_fields_that_it_lists():
    for options in ({"has_bias": True, "handles_tails": False}, {"extended": True, "soc": "Ascend310P3"}):
        problem = matmul(hardware={"L1_SIZE": 2**30}, **options)
        operator = operator_for(problem)
        values = problem.shape | operator.complete(VENDOR_TILING)
        for rule in [*operator.rules(), *operator.space()]:
            assert cause_of_constraint(rule.name)
            assert rule.holds({field: values[field] for field in rule.fields}) == rule.holds(values)


def test_core_loads_agree_with_dealing_the_shares_one_by_one():
    rng = random.Random(0)
    for _ in range(200):
        m, n, k, cores, schedule = *(rng.randint(1, 60) for _ in "mnk"), rng.randint(1, 20), rng.randint(0, 1)
        share_m, share_n, share_k = rng.randint(1, 40), rng.randint(1, 40), rng.randint(20, 60)
        areas = [
            min(share_m, m - row) * min(share_n, n - column)
            for _ in range(0, k, share_k)
            for column in range(0, n, share_n)
            for row in range(0, m, share_m)
        ]
        dealt = areas if schedule else areas[:cores]
        tiling = {"single_core_m": share_m, "single_core_n": share_n, "single_core_k": share_k}
        loads = operator_for(matmul(m, n, k)).core_loads(tiling | {"used_core_num": cores, "schedule": schedule})
        assert loads == [sum(dealt[core::cores]) for core in range(cores)] + [0] * (20 - cores)


@pytest.mark.parametrize(
    ("soc", "types", "runs"),
    [
        ("910B3", MatmulTypes("bfloat16", "bfloat16", "bfloat16", "float32"), True),
        ("910B3", MatmulTypes("bfloat16", "bfloat16", "bfloat16", "float16"), False),
        ("910B3", MatmulTypes("float16", "int8", "float32"), False),
        ("310P3", MatmulTypes("float16", "int8", "float32"), True),
        ("310P3", MatmulTypes("float32", "float32", "float32"), False),
        ("310P3", MatmulTypes("int8", "int8", "int32", trans_a=True), False),
        ("310B1", MatmulTypes("int8", "int8", "int8"), False),
        ("910_9382", MatmulTypes("int8", "int8", "bfloat16"), False),
        ("950PR_9579", MatmulTypes("int8", "int8", "bfloat16"), True),
    ],
)
def test_dtype_combinations(soc, types, runs):
    assert is_supported(find_chip(soc), types) == runs


def test_the_nearest_combination_changes_the_fewest_types():
    mixed = MatmulTypes("int8", "float16", "float32")
    assert changes(mixed, nearest_supported(find_chip("910B3"), mixed)[0]) == {"a_dtype": "float16"}


def test_two_long_rows_make_one_warning():
    operator = operator_for(matmul(16, 70_000, 80_000))
    (said,) = (f for f in operator.advice(operator.complete(VENDOR_TILING)) if f.cause == "row-over-65535")
    assert said.facts == {"a_length": 80_000, "b_length": 70_000}


@pytest.mark.parametrize(("m", "variant"), [(1000, "indivisible"), (1008, None)])
def test_a_tail_is_blamed_on_the_shape_only_when_no_block_divides_it(m, variant):
    problem = matmul(m, handles_tails=False)
    operator = operator_for(problem)
    values = problem.shape | operator.complete(VENDOR_TILING)
    (rule,) = (rule for rule in operator.rules() if not rule.holds(values))
    assert (rule.name, rule.facts(values).get("variant")) == ("matmul-tail", variant)


@pytest.mark.parametrize(
    ("dtype", "k", "options", "unit"),
    [
        ("float16", 1000, {"has_bias": True}, 16),
        ("float32", 1000, {"trans_b": True}, 16),
        ("int8", 48, {}, 32),
        ("int8", 1000, {}, 32),
    ],
)
def test_a_k_that_no_searched_block_divides_is_the_one_conflict(dtype, k, options, unit):
    shape = {"M": 512, "N": 512, "K": k, "a_dtype": dtype, "b_dtype": dtype, **options}
    (error,) = solve({"type": "matmul", "soc": "Ascend910B3", "handles_tails": False, **shape}).findings
    assert (error.cause, error.facts["whole"], error.facts["multiple"]) == ("matmul-tail", "K", unit)
    assert {"handles_tails": True} in [fix.patch for fix in error.fixes if fix.verified]
