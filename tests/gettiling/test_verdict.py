# One case to a line reads best.
# ruff: noqa: E501

import pytest

from benchmarks.gettiling import kept_cases, parse_calls, tallies
from tiling_tui.cann.gettiling.as_problem import problem_document
from tiling_tui.cann.gettiling.calls import MULTI_CORE_API
from tiling_tui.cann.gettiling.repair import review
from tiling_tui.cann.gettiling.tiling_struct import struct_members
from tiling_tui.cann.gettiling.verdict import judge
from tiling_tui.chips.table import find_chip
from tiling_tui.core.catalogue import word
from tiling_tui.jobs.check_tiling import check_tiling

HALF = "set_a_type GM ND half;set_b_type GM ND half"
FP8 = "set_a_type GM ND fp8;set_b_type GM ND fp8"
N_BUFFER = "set_matmul_config_params 1 false N_BUFFER_33"
SPLIT_K = "enable_multi_core_split_k true"


def judged(calls, soc="910B3", **options):
    return judge(find_chip(soc), MULTI_CORE_API, parse_calls(calls), **options)


def causes(verdict, severity):
    return [finding.cause for finding in verdict.findings if finding.severity == severity]


def test_the_model_agrees_with_what_cann_returned():
    cases = list(kept_cases())
    rows = tallies(cases, [judge(case.chip, case.api, case.calls) for case in cases])
    rates = {name: sum(outcomes) / len(outcomes) for name, outcomes in rows.items()}
    assert rates["return value right"] >= 0.99
    assert rates["cause of a -1 right"] >= 0.98
    assert rates["right when certain"] == rates["setter returns right"] == 1
    assert rates["called certain"] >= 0.9
    assert rates["whole tiling exact"] >= 0.95
    assert rates["whole tiling exact when certain"] >= 0.99


def test_the_recommended_block_fails_on_a_small_share_and_its_call_is_blamed():
    verdict = judged(f"set_dim 20;{HALF};set_shape 512 512 512;set_fix_split 128 256")
    cause = verdict.findings[0]
    assert (verdict.code, cause.cause, cause.facts["calls"]) == (-1, "no-block-base-over-core-share", [4, 0])
    assert "64 x 256" in word(cause.message)


def test_a_cause_gives_its_arithmetic_and_says_how_sure_it_is():
    cause = judged("set_shape 1024 1024 64;set_fix_split 256 256").findings[0]
    assert (cause.facts["bytes_needed"], cause.facts["bytes_available"]) == (262144, 131072)
    assert word(cause.message).startswith("baseM 256 x baseN 256 x 4 B") and cause.facts["certain"]


def test_a_limit_is_blamed_before_the_block_when_the_chip_had_room():
    assert judged("set_shape 512 512 64;set_fix_split 128 256;set_buffer_space -1 65536").findings[0].facts[
        "calls"
    ] == [2, 1]


def test_nothing_is_certain_on_a_chip_that_was_not_measured():
    verdict = judged("set_dim 1;set_shape 0 64 64", soc="910A")
    assert (verdict.code, verdict.certain, causes(verdict, "note")) == (-1, False, ["chip-rules-unverified"])


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        ("set_dim 48;set_shape 8192 8192 64", "set-dim-mismatch"),
        ("set_dim 4;set_shape 512 512 64;set_single_shape 128 128", "shares-outnumber-cores"),
        ("set_dim 1;set_org_shape 64 -1 64;set_shape 64 64 64", "org-shape-mismatch"),
        ("set_dim 1;set_shape 64 64 64;set_a_type GM ND int16", "dtype-combination"),
        (f"set_dim 20;{HALF};set_org_shape 8192 8192 64;set_fix_split 512 64", "l0a-overflow"),
        (f"set_dim 20;{HALF};set_org_shape 8192 8192 64;set_fix_split 256", "l0c-overflow"),
        ("set_dim 2;set_shape 64 64 64;enable_bias true;set_single_shape 64 64 32", "split-k-with-bias"),
    ],
)
def test_an_error_that_cann_lets_through_is_caught(calls, cause):
    verdict = judged(calls)
    assert (verdict.code, causes(verdict, "error")) == (0, [cause])


@pytest.mark.parametrize(
    ("soc", "calls", "cause"),
    [
        ("910B3", f"set_dim 20;{HALF};set_shape 4096 4096 4096;{N_BUFFER};{SPLIT_K}", "nbuffer33-drops-shares"),
        ("950PR_9579", f"set_dim 28;{FP8};set_shape 128 128 4096;{SPLIT_K}", "split-k-drops-k"),
        ("910B3", "set_dim 4;set_b_type GM ND float true;enable_bias true;set_org_shape 46 1728 2048", "bias-table-overflow"),
        ("910B3", f"set_dim 20;{HALF};set_org_shape 4096 4096 512;set_buffer_space 65536", "matmul-field-range"),
        ("910B3", f"set_dim 20;{HALF};set_org_shape 4096 4096 512;set_buffer_space -1 65536", "l0c-overflow"),
        ("910B3", "set_dim 20;set_a_type GM ND bf16;set_b_type GM NZ bf16 true;set_shape 694 7168 1536", "nz-unaligned"),
        ("910B3", f"{HALF};set_shape 49 49 40;set_batch_num 66", "batch-exceeds-l1"),
        ("950PR_9579", "set_a_type GM ND fp4;set_b_type GM ND fp4;set_shape 64 64 64", "mx-mismatch"),
    ],
)  # fmt: skip
def test_a_0_with_an_illegal_tiling_is_an_error_and_its_repair_is_legal(soc, calls, cause):
    reviewed = review(find_chip(soc), MULTI_CORE_API, parse_calls(calls))
    assert (reviewed.verdict.code, causes(reviewed.verdict, "error")[0]) == (0, cause)
    after = judge(find_chip(soc), MULTI_CORE_API, reviewed.repair.calls)
    assert (after.code, causes(after, "error")) == (0, [])
    if not after.settings.is_batched:
        assert check_tiling(problem_document(after.settings) | {"tiling": after.tiling}).status == "ok"


def test_n_buffer_is_not_mended_by_a_split_that_drops_most_of_c():
    repair = review(
        find_chip("910B3"), MULTI_CORE_API, parse_calls(f"set_dim 20;{HALF};set_shape 4096 4096 4096;{N_BUFFER}")
    ).repair
    assert [edit.call.args[2] for edit in repair.edits] == ["INNER_PRODUCT"]


def test_the_struct_holds_the_layouts_and_the_mx_factors():
    batched = judged(f"{HALF};set_shape 128 64 32;set_batch_info_for_normal 6 2 128 64 32")
    members = struct_members(batched.settings, batched.tiling)
    assert [members[name] for name in ("ALayoutInfoB", "BLayoutInfoS", "CLayoutInfoS2", "BatchNum")] == [6, 64, 64, 0]
    assert batched.findings[-1].facts["mode"] == "BATCH_LESS_THAN_L1"
    fp4 = "set_a_type GM ND fp4;set_b_type GM NZ fp4;set_scale_b_type GM NZ true;set_mad_type MXMODE"
    scaled = judged(f"set_dim 8;{fp4};set_shape 2198 4096 8192", soc="950DT_950x")
    assert struct_members(scaled.settings, scaled.tiling)["mxTypePara"] == 0x01010D20


def test_the_vector_count_is_right_for_a_mix_kernel():
    verdict = judged("set_dim 40;set_shape 8192 8192 64")
    assert [(finding.cause, finding.severity) for finding in verdict.findings] == [("set-dim-mismatch", "note")]


@pytest.mark.parametrize("written", [{"schedule": 1}, {"used_core_num": 16}])
def test_fields_written_afterwards_replace_the_predicted_ones(written):
    assert judged("set_dim 4;set_shape 512 512 64;set_single_shape 128 128", written=written).findings == ()
