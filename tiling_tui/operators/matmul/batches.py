"""How a batch of matrices falls on the cores, and whether IterateBatch can take it.

Under a static schedule the cores form groups, each with one core for every share of a matrix. The matrices are dealt
to the groups. Round robin deals the shares of all the matrices to the cores in turn.
"""

from typing import Any

from tiling_tui.chips.dtypes import BITS
from tiling_tui.operators.matmul.constraints import Figures, share_count
from tiling_tui.operators.matmul.layout import API_BLOCK_UNIT, STATIC, Layout, bytes_of
from tiling_tui.terms.arithmetic import ceil_div, round_up

WHOLE_BATCH_FITS, ONE_FITS, NONE_FITS = "BATCH_LESS_THAN_L1", "BATCH_LARGE_THAN_L1", "SINGLE_LARGE_THAN_L1"
BATCH_INPUT_DTYPES = ("float16", "bfloat16", "float32", "int8")


def group_count(v: Figures) -> int:
    return int(max(min(v["used_core_num"] // max(share_count(v), 1), v["batch"]), 1))


def batch_fields(layout: Layout, v: Figures) -> dict[str, Any]:
    """`batches_per_core` is the most matrices that one core works on."""
    turns = ceil_div(v["batch"] * share_count(v), max(v["used_core_num"], 1))
    most = ceil_div(v["batch"], group_count(v)) if v["schedule"] == STATIC else min(turns, v["batch"])
    return {"batch_mode": batch_mode(layout, v), "batches_per_core": most}


def obstacle(layout: Layout, v: Figures) -> str | None:
    """Why IterateBatch cannot be used: a variant of `batch-dealing`."""
    problem = layout.problem
    if not problem.chip.traits.has_call("IterateBatch"):
        return "chip"
    scales = layout.is_quantised or layout.dequantises_in_ub or problem.a_dtype != problem.b_dtype
    if scales or problem.a_dtype not in BATCH_INPUT_DTYPES:
        return "types"
    return "shared" if share_count(v) > 1 or v["schedule"] != STATIC else None


def batch_mode(layout: Layout, v: Figures) -> str | None:
    """The kernel's BatchMode for one core's matrices in the NORMAL layout."""
    if v["batch"] == 1 or obstacle(layout, v):
        return None
    one = matrix_bytes(layout)
    return fitting_mode(one * ceil_div(v["batch"], group_count(v)), one, layout.problem.hardware.L1_SIZE)


def fitting_mode(batch_bytes: int, one_bytes: int, l1_bytes: int) -> str:
    return WHOLE_BATCH_FITS if batch_bytes <= l1_bytes else ONE_FITS if one_bytes <= l1_bytes else NONE_FITS


def iterates_batches(layout: Layout, v: Figures) -> bool:
    """Whether the emitted kernel calls IterateBatch. Matrices that L1 cannot hold do better one by one, under MDL."""
    return not layout.problem.is_fused and batch_mode(layout, v) in (WHOLE_BATCH_FITS, ONE_FITS)


def matrix_bytes(layout: Layout) -> int:
    return sum(whole_in_l1(layout, layout.problem.M, layout.problem.N, layout.problem.K))


def whole_in_l1(layout: Layout, m: int, n: int, k: int) -> tuple[int, int, int]:
    """The bytes of one A, one B and one bias."""
    problem, c0, unit = layout.problem, layout.c0, API_BLOCK_UNIT
    k_rows = round_up(k, max(unit, c0))
    a = round_up(m, c0) * k_rows if problem.trans_a else round_up(m, unit) * round_up(k, c0)
    b = round_up(n, unit) * round_up(k, c0) if problem.trans_b else round_up(n, c0) * k_rows
    return bytes_of(a, layout.a_bits), bytes_of(b, layout.b_bits), problem.has_bias * n * BITS[problem.bias_dtype] // 8
