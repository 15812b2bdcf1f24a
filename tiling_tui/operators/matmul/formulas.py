"""Ways to stretch one size's tiling over its neighbours. The blocks stay, and the shares and cores follow the size."""

from collections.abc import Iterator
from functools import cache
from math import gcd, lcm

from tiling_tui.operators.grain import Grain
from tiling_tui.operators.matmul.constraints import AXES, K_AXIS, Axis
from tiling_tui.operators.matmul.layout import API_BLOCK_UNIT, ROUND_ROBIN, Layout
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.matmul.space import k_share_unit
from tiling_tui.operators.matmul.workload import ALIGNED_PITCH, SMALLEST_REQUEST, StoredInput, Workloads
from tiling_tui.operators.problems import Tiling
from tiling_tui.terms.arithmetic import ceil_div

Formulas = dict[str, int | str]


def formulas(problem: MatmulProblem, tiling: Tiling, field: str) -> Iterator[Formulas]:
    """Each holds the fields that differ from `tiling`. The caller finds out where it is legal."""
    layout, v = Layout(problem), {**problem.shape, **tiling}
    axis = next((axis for axis in AXES if axis.length == field), None)
    others = 1
    for other in AXES:
        others *= 1 if other == axis else ceil_div(v[other.length], v[other.share])
    if axis is None:
        yield _with_cores(layout, v, {}, str(others), "batch")
        return
    shares = f"ceil_div({field}, {axis.share})" + f" * {others}" * (others > 1)
    for share in dict.fromkeys(_shares(layout, v, axis, others)):
        changed: Formulas = {axis.share: share}
        if axis == K_AXIS:
            changed |= _equal_k_steps(v)
        yield _with_cores(layout, v, changed, str(others) if share == field else shares, problem.batch)


def grain(problem: MatmulProblem, field: str) -> Grain:
    """Work grows by whole fractals. Where the size is the length of stored rows, a few lengths are spared a repack."""
    axis, layout = next((axis for axis in AXES if axis.length == field), None), Layout(problem)
    if axis is None:
        return Grain()
    widths = [layout.a_bits] * (field == ("M" if problem.trans_a else "K"))
    widths += [layout.b_bits] * (field == ("K" if problem.trans_b else "N") and not layout.is_nz)

    @cache
    def alignment(size: int) -> tuple[bool, ...]:
        return tuple(StoredInput(layout, size, bits, rows_run_along_k=False).is_repacked for bits in widths)

    return Grain(
        step=gcd(API_BLOCK_UNIT, problem.fixed.get(axis.share, 0), *(SMALLEST_REQUEST * 8 // bits for bits in widths)),
        alignment=alignment,
        period=lcm(API_BLOCK_UNIT, *(ALIGNED_PITCH * 8 // bits for bits in widths)),
    )


def _shares(layout: Layout, v: Tiling, axis: Axis, others: int) -> Iterator[int | str]:
    length, base = axis.length, v[axis.base]
    if v["schedule"] == ROUND_ROBIN and axis != K_AXIS:
        yield v[axis.share]
        return
    count = ceil_div(v[length], v[axis.share])
    if axis == K_AXIS:
        yield f"min(K, round_up(ceil_div(K, {count}), {k_share_unit(layout)}))" if count > 1 else "K"
        return
    unit = max(API_BLOCK_UNIT, layout.share_units[AXES.index(axis)])
    workloads = Workloads(layout)
    wide, pitch = (workloads.a, workloads.b)[AXES.index(axis)].alignment(base), grain(layout.problem, length).period
    # At a larger size the cores that this one leaves idle may pay.
    for pieces in (count, count if layout.problem.batch > 1 else layout.core_limit // others):
        piece = f"ceil_div({length}, {pieces})" if pieces > 1 else length
        yield f"round_up({piece}, {unit})" if pieces > 1 or layout.share_units[AXES.index(axis)] > 1 else piece
        if v[axis.share] % base == 0 and (pieces > 1 or v[axis.share] > v[length]):
            yield f"round_up({piece}, {base})"
        if pieces > 1 and wide > unit:
            # Off the pitch the second term falls below the first. Such rows are repacked, and any share suits them.
            yield f"round_up({piece}, {wide})"
            yield f"max(round_up({piece}, {unit}), round_up({piece}, {wide}) - {length} % {pitch} * {wide})"
        if layout.problem.require or layout.problem.handles_tails is False:
            yield piece
    if layout.problem.fixed or layout.problem.require:
        yield v[axis.share]


def _equal_k_steps(v: Tiling) -> Formulas:
    """Unequal steps load A and B in step only for some lengths of K."""
    step = min(v["step_ka"], v["step_kb"])
    depths = {
        depth: v[depth] // v[k_step] * step for depth, k_step in (("depth_a1", "step_ka"), ("depth_b1", "step_kb"))
    }
    return {"step_ka": step, "step_kb": step, **depths}


def _with_cores(layout: Layout, v: Tiling, changed: Formulas, shares: str, batch: int | str) -> Formulas:
    """`shares` counts those of one matrix."""
    limit = layout.problem.fixed.get("used_core_num", layout.core_limit)
    if v["schedule"] == ROUND_ROBIN:
        cores = f"min({v['used_core_num']}, {shares}{f' * {batch}' * (batch != 1)})"
    elif batch == 1:
        cores = shares
    elif shares.isdecimal():
        groups = f"min({batch}, {max(limit // int(shares), 1)})"
        cores = str(v["used_core_num"]) if isinstance(batch, int) else f"{shares} * {groups}".removeprefix("1 * ")
    else:
        cores = f"{shares} * min({batch}, max({limit} // ({shares}), 1))"
    if cores.isdecimal():
        return changed | {"used_core_num": int(cores), "launch_blocks": layout.launch_blocks(int(cores))}
    blocks = f"ceil_div(used_core_num, {layout.cores_per_block})" if layout.cores_per_block > 1 else "used_core_num"
    return changed | {"used_core_num": cores, "launch_blocks": blocks}
