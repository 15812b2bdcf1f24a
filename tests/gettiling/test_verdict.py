import pytest

from benchmarks.gettiling import kept_cases, parse_calls, tallies
from tiling_tui.cann.gettiling.calls import MULTI_CORE_API
from tiling_tui.cann.gettiling.verdict import judge
from tiling_tui.chips.table import find_chip
from tiling_tui.core.catalogue import word

HALF = "set_a_type GM ND half;set_b_type GM ND half"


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
    assert rates["called certain"] >= 0.65
    assert rates["core share exact"] >= 0.98
    assert rates["base block exact"] >= 0.9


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
    verdict = judged("set_dim 1;set_shape 0 64 64", soc="950PR_9599")
    assert (verdict.code, verdict.certain, causes(verdict, "note")) == (-1, False, ["chip-rules-unverified"])


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        ("set_dim 48;set_shape 8192 8192 64", "set-dim-mismatch"),
        ("set_dim 4;set_shape 512 512 64;set_single_shape 128 128", "shares-outnumber-cores"),
        ("set_dim 1;set_org_shape 64 -1 64;set_shape 64 64 64", "org-shape-mismatch"),
        ("set_dim 1;set_shape 64 64 64;set_a_type GM ND int16", "dtype-combination"),
        (f"set_dim 1;{HALF};set_shape 4096 64 64;set_fix_split 1536 16", "l0a-overflow"),
        (f"set_dim 20;{HALF};set_org_shape 8192 8192 64;set_fix_split 256", "l0c-overflow"),
        ("set_dim 2;set_shape 64 64 64;enable_bias true;set_single_shape 64 64 32", "split-k-with-bias"),
    ],
)
def test_an_error_that_cann_lets_through_is_caught(calls, cause):
    verdict = judged(calls)
    assert (verdict.code, causes(verdict, "error")) == (0, [cause])


def test_the_vector_count_is_right_for_a_mix_kernel():
    verdict = judged("set_dim 40;set_shape 8192 8192 64")
    assert [(finding.cause, finding.severity) for finding in verdict.findings] == [("set-dim-mismatch", "note")]


@pytest.mark.parametrize("written", [{"schedule": 1}, {"used_core_num": 16}])
def test_fields_written_afterwards_replace_the_predicted_ones(written):
    assert judged("set_dim 4;set_shape 512 512 64;set_single_shape 128 128", written=written).findings == ()
