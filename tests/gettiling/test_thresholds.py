"""Each threshold of the model, with a case on either side. `{}` stands for the figure that crosses it."""

# One case to a line reads best.
# ruff: noqa: E501

import pytest

from benchmarks.gettiling import parse_calls
from tiling_tui.cann.gettiling.calls import MULTI_CORE_API
from tiling_tui.cann.gettiling.prediction import predict, replay
from tiling_tui.chips.table import find_chip

A2, P310, A950 = "910B3", "310P3", "950PR_9579"
HALF, INT8, FP8 = (f"set_a_type GM ND {dtype};set_b_type GM ND {dtype}" for dtype in ("half", "int8", "fp8"))
N_BUFFER = "set_matmul_config_params 1 false N_BUFFER_33"
SPLIT_K = "enable_multi_core_split_k true"
BIAS = "enable_bias true"


def predictions(soc, calls, figures):
    return [
        predict(replay(find_chip(soc), MULTI_CORE_API, parse_calls(calls.replace("{}", str(f))))[0]) for f in figures
    ]


@pytest.mark.parametrize(
    ("soc", "calls", "passing", "failing", "cause"),
    [
        (A2, f"{HALF};set_shape 512 512 512;set_fix_split 128 -1 {{}}", 256, 272, "fix-split-exceeds-l0a"),
        (A2, f"{HALF};set_shape 512 512 512;set_fix_split -1 128 {{}}", 256, 272, "fix-split-exceeds-l0b"),
        (A2, f"{HALF};set_shape 512 512 512;set_fix_split {{}} 256", 128, 144, "fix-split-exceeds-l0c"),
        (A950, f"{HALF};set_shape 512 512 512;set_fix_split {{}} 256", 256, 272, "fix-split-exceeds-l0c"),
        (A2, f"{HALF};{BIAS};set_shape 512 512 512;set_fix_split 16 {{}}", 256, 272, "bias-base-n-over-256"),
        (A950, f"{HALF};{BIAS};set_shape 64 4096 64;set_fix_split 16 {{}}", 1024, 1040, "no-block-bias-base-n-over-1024"),
        (A950, f"{HALF};set_shape 16 4096 16;set_fix_split 16 {{}}", 2048, 2064, "fix-split-single-dim-too-large"),
        (A2, f"{HALF};set_shape 40 512 512;set_fix_split {{}} 16", 48, 64, "no-block-base-m-over-m"),
        (A2, f"{HALF};set_shape 272 512 512;set_fix_split {{}} 16", 288, 304, "no-block-base-m-over-m"),
        (A2, f"{INT8};set_shape 512 40 512;set_fix_split 16 {{}}", 64, 80, "no-block-base-n-over-n"),
        (A2, f"set_dim 20;{HALF};set_shape 512 512 512;set_fix_split {{}} 256", 64, 80, "no-block-base-over-core-share"),
        (A2, f"{HALF};set_shape 512 {{}} 512;set_fix_split 144", 224, 256, "no-block-base-m-without-base-n"),
        (A2, f"{HALF};set_shape 512 512 512;set_buffer_space -1 {{}}", 16384, 16352, "no-block-l0c-too-small"),
        (A2, "set_shape 512 512 512;set_buffer_space -1 {}", 8192, 8160, "no-block-l0c-too-small"),
        (A2, f"{HALF};set_shape 16 16 16;set_buffer_space {{}}", 1024, 992, "no-block-l1-too-small"),
        (A2, f"{HALF};{BIAS};set_shape 512 512 512;set_buffer_space -1 -1 -1 {{}}", 1024, 1023, "no-block-bt-too-small"),
        (A2, "set_shape 16 4096 64;set_fix_split 16 {}", 512, 528, "no-block-fix-split-no-l0-room"),
        (A2, f"{INT8};set_shape 4096 32 64;set_fix_split {{}} 16", 1024, 1040, "no-block-fix-split-no-l0-room"),
        (A2, f"{HALF};set_shape 128 256 {{}};set_matmul_config_params 1 false OUTER_PRODUCT", 64, 80, "outer-product-k-not-single-block"),
        (P310, f"{HALF};set_c_type VECCALC ND half;set_shape 64 {{}} 64", 48, 40, "c-veccalc-n-unaligned"),
        (P310, f"{HALF};set_shape 1024 1024 {{}}", 1008, 1000, "used-ub-exceeds"),
        (P310, f"{HALF};set_b_type {{}} NZ half;set_shape 1024 1000 256", "TSCM", "GM", "used-ub-exceeds"),
        (P310, f"{HALF};set_shape 64 100 1024;set_buffer_space -1 -1 {{}}", 32800, 32768, "used-ub-exceeds"),
        (A2, f"{HALF};set_shape 64 64 64;set_batch_num {{}}", 31, 32, "batch-exceeds-l1"),
        (A2, f"{HALF};{BIAS};set_shape 64 64 64;set_batch_num 16;set_buffer_space {{}}", 264192, 264160, "batch-exceeds-l1"),
        (A2, f"set_dim 2;{HALF};set_b_type TSCM NZ half;set_shape 512 512 {{}}", 480, 496, "b-tscm-multicore-split"),
        (A2, f"{HALF};set_a_type TSCM NZ half;set_shape 128 4096 4096;set_buffer_space -1 -1 {{}}", 32, 0, "step-or-depth-zero"),
        (A2, f"set_dim 2;{HALF};set_shape 256 256 {{}};{N_BUFFER}", 192, 193, "nbuffer33-k-needs-split"),
        (A2, f"{HALF};set_shape {{}} 256 64;set_fix_split 64;{N_BUFFER}", 192, 193, "nbuffer33-m-blocks"),
        (A2, f"{HALF};set_shape 128 16 {{}};set_fix_split 128 16;{N_BUFFER}", 768, 769, "nbuffer33-l0a"),
        (A2, f"{HALF};set_shape 16 256 {{}};set_fix_split -1 256;{N_BUFFER}", 384, 385, "nbuffer33-l0b"),
        (A2, f"{HALF};set_shape {{}} 256 16;set_fix_split -1 256;{N_BUFFER}", 384, 385, "nbuffer33-l0c"),
        (A2, f"set_dim 2;{HALF};set_shape 384 256 192;{N_BUFFER};set_buffer_space {{}}", 245760, 245728, "nbuffer33-l1"),
        (A950, f"{HALF};set_shape 256 256 64;set_fix_split {{}} 256;{N_BUFFER}", 128, 144, "no-block-nbuffer33-half-l0c"),
    ],
)  # fmt: skip
def test_a_failure_starts_at_its_threshold(soc, calls, passing, failing, cause):
    assert [p.failure and p.failure.cause for p in predictions(soc, calls, (passing, failing))] == [None, cause]


@pytest.mark.parametrize(
    ("soc", "calls", "field", "expected"),
    [
        # The automatic route: 26214 elements a core, and 128 rows.
        (A2, f"set_dim 2;{HALF};set_fix_split 16 16;set_org_shape {{}} 1 64", "base_m", {52427: 128, 52429: 16}),
        (A2, f"set_dim 2;{HALF};set_org_shape {{}} 1 64", "is_automatic", {52427: True, 52428: False}),
        (A2, f"set_dim 2;{HALF};set_org_shape {{}} 4096 64", "is_automatic", {127: False, 128: True}),
        (A950, f"set_dim 2;{HALF};set_org_shape 4096 4096 64;set_buffer_space -1 {{}}", "base_m", {262112: 128, 262144: 256}),
        (A2, f"set_dim 4;{HALF};set_org_shape 46 1728 {{}}", "base_n", {32: 384, 33: 256}),
        (A2, "set_dim 2;set_org_shape {} 768 64", "base_n", {64: 384, 65: 256}),
        (A950, f"set_dim 8;{FP8};set_org_shape 16 16 {{}}", "base_k", {16: 0, 17: 32}),
        # The core split: tiny problems, long rows, and K cut when it is long.
        (A2, f"set_dim 20;{HALF};set_shape 64 64 {{}}", "used_core_num", {512: 1, 513: 16}),
        (A2, f"set_dim {{}};{HALF};set_shape 64 64 64", "used_core_num", {15: 8, 16: 1}),
        (A2, f"set_dim 20;{HALF};set_shape 2048 {{}} 512", "single_core_n", {240: 16, 241: 256}),
        (A2, f"set_dim 4;{HALF};{SPLIT_K};set_shape 16 16 {{}}", "used_core_num", {512: 1, 544: 2}),
        # The block and its buffers.
        (A2, f"{HALF};set_shape 4096 16 64;set_fix_split {{}} 16", "db_l0a", {1024: 2, 1040: 1}),
        (A2, f"{HALF};set_shape 128 256 16;set_fix_split {{}} 256;set_matmul_config_params 1 false OUTER_PRODUCT FIRSTM", "base_n", {64: 256, 80: 128}),
        (A950, f"{FP8};set_b_type GM NZ fp8;set_mad_type MXMODE;set_shape 512 512 512;set_fix_split 128 {{}}", "base_n", {48: 64, 112: 64, 128: 128}),
        (A2, f"{HALF};set_shape 512 512 512;set_buffer_space {{}}", "is_exact", {65536: False, 65568: True}),
    ],
)  # fmt: skip
def test_a_choice_changes_at_its_threshold(soc, calls, field, expected):
    seen = [
        (p._asdict() | p.tiling._asdict() | p.tiling.result_fields)[field] for p in predictions(soc, calls, expected)
    ]
    assert seen == list(expected.values())
