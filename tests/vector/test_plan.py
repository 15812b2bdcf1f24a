"""`ops` and dtypes as people write them, and the limits of a chip that follow."""

import random

import pytest

from tests.vector.cases import problem_of
from tiling_tui.chips.dtypes import BYTES
from tiling_tui.inputs.problem import read_problem
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.solve import solve
from tiling_tui.jobs.validate import validate
from tiling_tui.operators.calls import CALLS
from tiling_tui.operators.vector.plan import tensor_names

LONG = {"type": "vector", "soc": "910B3", "total_length": 10485760, "handles_tails": True}


def causes(report):
    return [found.cause for found in report.findings if found.severity != "note"]


def budget(report):
    return {buffer["name"]: buffer["bytes"] * buffer["count"] for buffer in report.fields["buffers"]}


@pytest.mark.parametrize(
    ("fields", "working", "work"),
    [
        ({"ops": "TEXP TADD"}, "float16", []),
        ({"ops": "Add Sigmoid"}, "float16", []),
        ({"ops": "Add", "dtype": "bf16"}, "float32", ["float32"] * 2),
        ({"ops": "Add", "dtype": "bf16", "soc": "ascend950"}, "bfloat16", []),
        ({"ops": "Exp Add", "dtype": "bf16", "soc": "ascend950"}, "float32", ["float32"] * 2),
        ({"ops": "Cast Add Cast", "dtype": "bf16", "temp_buf_dtypes": "fp32 fp32"}, "float32", []),
        ({"ops": "Cast Exp Cast", "num_inputs": 1}, "float32", ["float32"]),
        ({"ops": "Add", "dtype": "int8"}, "float16", ["float16"] * 2),
        ({"ops": "Cast", "input_dtypes": "bf16", "output_dtypes": "fp32"}, "bfloat16", []),
        ({"ops": "Cast", "input_dtypes": "bf16", "output_dtypes": "fp16"}, "bfloat16", ["float32"]),
        ({"ops": "And", "dtype": "int32"}, "int32", []),
    ],
)
def test_data_is_computed_in_a_type_that_the_chip_has(fields, working, work):
    plan = problem_of(LONG | fields).plan
    assert (plan.working_dtype, [dtype for _, dtype in plan.work]) == (working, work)


def test_every_tensor_is_aligned_and_every_buffer_is_listed():
    document = LONG | {"input_dtypes": ["bf16", "fp32"], "output_dtypes": ["int8"], "ops": ["Gelu", "Mul"]}
    solved = solve(document)
    length, sizes = solved.fields["tile_length"], budget(solved)
    assert length % 32 == 0 and solved.fields["block_length"] % 32 == 0
    assert sizes["x1"] == solved.fields["buf_num"] * length * BYTES["float32"] and sizes["scratch"] >= 3 * 4 * length
    assert 190000 < sum(sizes.values()) <= 196352
    assert solve(validate(document).fields["input"]).fields["buffers"] == solved.fields["buffers"]


def test_a_users_tiling_is_not_blamed_for_room_that_is_only_nice_to_have():
    full = {"tiling": {"block_dim": 40, "buf_num": 2, "tile_length": 16256}}
    assert causes(check_tiling(LONG | full | {"dtype": "bf16"})) == []
    assert causes(check_tiling(LONG | full | {"ops": ["Gelu", "Mul"]})) == []
    assert causes(check_tiling(LONG | full | {"ops": ["Erf", "Mul"]})) == ["ub-overflow"]
    assert solve(LONG | {"ops": ["Gelu", "Mul"], "fixed": {"tile_length": 16256, "buf_num": 2}}).status == "ok"


@pytest.mark.parametrize(("soc", "start"), [("910B3", 188416), ("910_9382", 188416), ("310P3", 253952)])
def test_buffers_stay_below_selects_scratch_space(soc, start):
    for document in (LONG | {"ops": ["TSEL"]}, {"type": "pdist", "rows": 1000, "cols": 100, "p": 0}):
        sizes = budget(solve(document | {"soc": soc}))
        assert sizes.pop("select_scratch") > 0 and sum(sizes.values()) <= start
    for length, expected in ((start // 12 // 16 * 16, []), (start // 12 // 16 * 16 + 16, ["ub-overflow"])):
        tiling = {"block_dim": 8, "buf_num": 2, "tile_length": length}
        assert causes(check_tiling(LONG | {"soc": soc, "ops": ["TSEL"], "tiling": tiling})) == expected


def test_a_guessed_comparison_does_not_rule_out_an_exact_tiling():
    short = {"total_length": 96, "handles_tails": False, "input_dtypes": ["fp32", "fp32"], "output_dtypes": ["bool"]}
    assert [solve(LONG | short | ops).status for ops in ({}, {"ops": ["Compare"]})] == ["ok", "unsat"]


def test_select_takes_nothing_where_its_scratch_space_lies_past_the_end():
    assert "select_scratch" not in budget(solve(LONG | {"soc": "310B1", "ops": ["Compare", "Select"]}))


@pytest.mark.parametrize(
    ("fields", "buf_num", "warned"),
    [
        ({"num_inputs": 4}, 2, False),
        ({"num_inputs": 5}, 1, False),
        ({"num_outputs": 5}, 1, False),
        ({"num_inputs": 3, "soc": "910A"}, 1, False),
        ({"num_inputs": 5, "fixed": {"buf_num": 2}}, 2, True),
        ({"num_inputs": 9, "fixed": {"buf_num": 1}}, 1, True),
        ({"ub_buffers": [{"bytes": 32, "count": 59}]}, 1, False),
    ],
)
def test_a_position_holds_only_so_many_queue_buffers(fields, buf_num, warned):
    solved = solve(LONG | {"total_length": 2**20} | fields)
    assert (solved.fields["buf_num"], "queue-buffer-limit" in causes(solved)) == (buf_num, warned)


def test_a_tiling_with_too_many_queue_buffers_is_warned_of():
    tiling = {"block_dim": 40, "buf_num": 2, "tile_length": 4096}
    assert causes(check_tiling(LONG | {"num_inputs": 5, "tiling": tiling})) == ["queue-buffer-limit"]


@pytest.mark.parametrize(
    ("tiling", "expected"),
    [
        ({"totalLength": 16384, "blockDim": 8, "tileNum": 8, "BUFFER_NUM": 2}, []),
        ({"TOTAL_LENGTH": 16384, "USE_CORE_NUM": 8, "TILE_NUM": 8, "BUFFER_NUM": 2, "TILE_LENGTH": 128}, []),
        ({"totalLength": 16384, "blockDim": 8, "tileNum": 16, "BUFFER_NUM": 2, "tileLength": 128}, []),
        ({"totalLength": 15360, "blockDim": 8, "tileNum": 15, "BUFFER_NUM": 2, "tileLength": 128}, []),
        ({"totalLength": 16384, "blockDim": 8, "tileNum": 7, "BUFFER_NUM": 2, "tileLength": 128}, ["tail-not-handled"]),
        ({"totalLength": 2**23, "blockDim": 8, "tileNum": 8, "BUFFER_NUM": 2}, ["ub-overflow"]),
    ],
)
def test_the_add_samples_own_fields_are_a_tiling_whichever_way_tiles_are_counted(tiling, expected):
    assert causes(check_tiling({"type": "vector", "soc": "910B3", "tiling": tiling}))[:1] == expected


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (LONG | {"out_dtype": "float32"}, "field-misspelt"),
        (LONG | {"batch": 8}, "field-unsupported"),
        (LONG | {"batch": 1}, "field-unknown"),
        (LONG | {"b_format": "NZ"}, "field-unsupported"),
        ({"type": "softmax", "rows": 8, "cols": 8, "dim": 0}, "field-unsupported"),
        ({"type": "softmax", "rows": 8, "cols": 8, "dim": -1}, "field-unknown"),
        ({"type": "rms_norm", "rows": 8, "cols": 8, "output_dtypes": ["int8"]}, "field-unsupported"),
        ({"type": "reduce", "rows": 8, "cols": 8, "ops": "max"}, "field-misspelt"),
        ({"type": "matmul", "M": 8, "N": 8, "K": 8, "a_format": "NZ"}, "field-unsupported"),
        ({"type": "matmul", "M": 8, "N": 8, "K": 8, "out_dtype": "fp16"}, "field-misspelt"),
    ],
)
def test_no_field_that_changes_the_problem_is_ignored(document, cause):
    solved = solve(document)
    assert (causes(solved), solved.status) == ([cause], "ok" if cause == "field-unknown" else "error")


def random_ops(rng):
    dtypes = ["float16", "float32", "bfloat16", "int8", "uint8", "int16", "int32", "int64", "bool"]
    ends = {"input_dtypes": rng.choices(dtypes, k=rng.randint(1, 3)), "output_dtypes": rng.choices(dtypes)}
    if rng.random() < 0.5:
        ends = {"dtype": rng.choice(dtypes), "num_inputs": rng.randint(1, 3)}
    ops = {
        "ops": rng.choices(list(CALLS), k=rng.randint(0, 5)),
        "temp_buf_dtypes": rng.choices(dtypes, k=rng.randint(0, 1)),
    }
    return LONG | ends | ops | {"soc": rng.choice(["910B3", "310P3", "310B1", "ascend950", "910A"])}


def test_any_chain_uses_only_what_the_chip_has_and_keeps_its_values():
    rng, planned = random.Random(0), 0
    for _ in range(400):
        reading = read_problem(document := random_ops(rng), with_fixes=False)
        if not reading.problem:
            assert reading.findings[0].cause == "op-unsupported"
            continue
        problem, traits = reading.problem, reading.chip.traits
        plan, planned = problem.plan, planned + 1
        inputs = dict(zip(tensor_names("x", len(problem.inputs)), problem.inputs, strict=True))
        dtypes = inputs | dict(plan.work) | {"y": problem.outputs[0], "tmp0": "".join(problem.temp_buf_dtypes)}
        dtypes = {name: dtype.replace("bool", "uint8") for name, dtype in dtypes.items()}
        holds, unread = dict.fromkeys(inputs, "input"), set()
        for call, dtype, target, sources, _ in plan.steps:
            assert all(source in holds and dtypes.get(source, dtype) == dtype for source in sources), document
            if call == "Cast":
                assert dtypes[target] in traits.casts[dtype] and target not in sources, document
            else:
                assert traits.computes(call, dtype) and dtypes.get(target, dtype) == dtype, document
                assert call not in CALLS or not (CALLS[call].is_high_level and target in sources), document
            unread -= set(sources)
            assert target not in unread, document
            holds[target] = call
            unread.add(target)
        assert unread <= {"y"}, document
    assert planned > 150
