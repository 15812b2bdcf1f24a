"""Ascend 950's types, NZ weights, batches and 4-bit types, each rule with a case on either side."""

import pytest

from tests.matmul.problems import VENDOR_TILING, broken, matmul
from tiling_tui.core.patches import apply_patch
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.walks import walk_findings

A950 = "Ascend950PR_9579"
SHAPE = {"type": "matmul", "soc": "910B3", "M": 512, "N": 1024, "K": 2048}


def types(a, b=None, c="float32", **more):
    return {"a_dtype": a, "b_dtype": b or a, "c_dtype": c, **more}


@pytest.mark.parametrize(
    "fields",
    [
        types("float8_e4m3fn", "float8_e5m2", "float8_e4m3fn", soc=A950),
        types("hifloat8", c="bfloat16", soc=A950, has_bias=True, bias_dtype="bfloat16"),
        types("float8_e5m2", soc=A950, mx=True, extended=True),
        types("float4_e2m1", "float4_e1m2", soc=A950, mx=True, trans_a=True),
        types("int8", c="bfloat16", soc=A950),
        types("int4", c="float16", trans_b=True, dequant="tensor"),
        types("int8", c="bfloat16", kernel="mix", dequant="tensor"),
        types("int8", c="int8", soc="310P3"),
        types("int8", c="int32", b_format="NZ", M=694),
        types("float16", soc=A950, kernel="mix", M=4096, N=4096),
        types("bfloat16", batch=7, extended=True),
    ],
)
def test_an_answer_is_legal_fits_and_walks_clean(fields):
    solved = solve(SHAPE | fields)
    problem, tiling = solved.detail.reading.problem, solved.detail.best.tiling
    assert solved.fields["optimal"] and broken(problem, tiling, in_space=True) == []
    assert all(use.used <= use.available for use in operator_for(problem).memory_use(tiling))
    assert not [found for found in walk_findings(problem, tiling) if found.severity == "error"]
    pasted = {name: value for name, value in solved.fields.items() if name != "estimate"}
    assert check_tiling(SHAPE | fields | {"tiling": pasted}).status == "ok"


@pytest.mark.parametrize(
    ("fields", "cause", "offered"),
    [
        (types("float4_e2m1", soc=A950), "mx-mismatch", {"mx": True}),
        (types("hifloat8", soc=A950, mx=True), "mx-mismatch", {"mx": False}),
        (types("float16", mx=True), "mx-mismatch", {"mx": False}),
        (types("float8_e5m2", "float4_e2m1", soc=A950, mx=True), "dtype-combination", {"b_dtype": "float8_e4m3fn"}),
        (types("int4", c="int32", soc=A950), "dtype-combination", {"a_dtype": "int8", "b_dtype": "int8"}),
        (types("int4", c="int32", trans_a=True), "dtype-combination", {"trans_a": False}),
        (types("int8", c="bfloat16"), "dtype-combination", {"kernel": "mix"}),
        (types("float16", b_format="NZ", N=1000), "nz-unaligned", {"N": 1008}),
        (types("int8", c="int32", b_format="NZ", trans_b=True, K=2000), "nz-unaligned", {"K": 2016}),
        (types("int4", c="int32", K=2047), "fp4-row-odd", {"K": 2048}),
    ],
)
def test_what_cannot_run_is_refused_with_a_fix(fields, cause, offered):
    main = solve(SHAPE | fields).findings[0]
    assert main.cause == cause and offered in [fix.patch for fix in main.fixes]
    assert solve(apply_patch(SHAPE | fields, offered)).status == "ok"


MX = {"soc": A950, "dtype": "float8_e5m2", "mx": True}
FULL_L1 = {"base_n": 128, "base_k": 128, "step_ka": 8, "step_kb": 8, "depth_a1": 16, "depth_b1": 16}


@pytest.mark.parametrize(
    ("fields", "changes", "expected"),
    [
        ({"soc": A950}, {"base_m": 256}, []),
        ({"soc": A950, "has_bias": True}, {"base_m": 16, "base_n": 1024, "base_k": 16}, []),
        (
            {"soc": A950, "has_bias": True},
            {"base_m": 16, "base_n": 1040, "base_k": 16, "db_l0b": 1},
            ["bias-table-overflow"],
        ),
        (MX, {"base_k": 96}, ["mx-k-unaligned"]),
        (MX, {"single_core_k": 2080, "single_core_m": 4096}, ["mx-k-unaligned"]),
        (
            MX,
            {"single_core_k": 2112, "single_core_m": 4096, "step_ka": 1, "depth_a1": 2, "step_kb": 1, "depth_b1": 2},
            [],
        ),
        (MX | {"mx": False}, FULL_L1, []),
        (MX, FULL_L1, ["l1-overflow"]),
        ({"dtype": "int4", "c_dtype": "int32"}, {"base_k": 256}, []),
        (
            {"dtype": "int4", "c_dtype": "int32"},
            {"base_k": 320, "step_ka": 1, "step_kb": 1, "depth_a1": 2, "depth_b1": 2},
            ["l0b-overflow"],
        ),
        ({"b_format": "NZ"}, {"single_core_n": 1032}, ["nz-unaligned"]),
        ({"b_format": "NZ"}, {"single_core_n": 1040, "single_core_m": 1025}, []),
        (
            {"soc": "Ascend310P3", "dtype": "int8"},
            {"single_core_k": 2048, "single_core_m": 4096},
            ["split-k-no-atomic-add"],
        ),
        ({"soc": "Ascend310P3"}, {"single_core_k": 2048, "single_core_m": 4096}, []),
    ],
)
def test_rules(fields, changes, expected):
    assert broken(matmul(**fields), VENDOR_TILING | changes) == expected


@pytest.mark.parametrize(
    ("fields", "mode", "each"),
    [
        ({"batch": 20 * 31}, "BATCH_LESS_THAN_L1", 31),
        ({"batch": 20 * 31 + 1}, "BATCH_LARGE_THAN_L1", 32),
        ({"batch": 40, "K": 2032}, "BATCH_LARGE_THAN_L1", 2),
        ({"batch": 40, "K": 2033}, "SINGLE_LARGE_THAN_L1", 2),
        ({"batch": 40, "M": 128}, None, 4),
        ({"batch": 40, "c_dtype": "int8"}, None, 2),
    ],
)
def test_the_batch_mode_follows_what_l1_holds(fields, mode, each):
    problem = matmul(fields.pop("M", 64), 64, fields.pop("K", 64), **fields)
    operator = operator_for(problem)
    tiling = operator.complete(VENDOR_TILING | {"single_core_m": 64, "single_core_n": 64})
    result = operator.result_fields(tiling)
    assert (result["batch_mode"], result["batches_per_core"], result["used_core_num"]) == (mode, each, 20)
    assert sum(operator.core_loads(tiling)) == problem.batch * problem.M * problem.N


def test_a_batch_takes_about_its_count_times_as_long():
    one, many = (solve(SHAPE | {"M": 4096, "batch": batch}).fields["estimate"]["time_us"] for batch in (1, 10))
    assert 7 < many / one < 14
