"""What a legal tiling still asks of the kernel."""

from collections.abc import Iterator

from tiling_tui.base.findings import Finding
from tiling_tui.base.terms import round_up
from tiling_tui.operators.matmul.constraints import AXES, Figures, divide_either_way, share_facts
from tiling_tui.operators.matmul.layout import ROUND_ROBIN, Layout
from tiling_tui.rulebook.engine import finding

LONGEST_ROW = 65535


def advice(layout: Layout, v: Figures) -> list[Finding]:
    """`v` holds the shape and a complete tiling."""
    return [*_about_shares(layout, v), *_about_staging(v), *_about_the_shape(layout)]


def _about_shares(layout: Layout, v: Figures) -> Iterator[Finding]:
    problem = layout.problem
    counts, cores = share_facts(v), v["used_core_num"]
    shares = counts["shares"]
    if counts["shares_k"] > 1:
        facts = {"shares_k": counts["shares_k"], "c_dtype": problem.c_dtype}
        yield finding("split-k-needs-atomic-add", facts, variant="rounded" if layout.c_bytes < 4 else None)
    if v["schedule"] == ROUND_ROBIN and shares > cores:
        yield finding("round-robin-needs-loop", {"shares": shares, "used_core_num": cores})
    if shares < cores:
        yield finding("matmul-idle-cores", {"shares": shares, "used_core_num": cores, "idle": cores - shares})
    if problem.handles_tails is None and any(v[axis.length] % v[axis.share] for axis in AXES):
        last = {f"last_{axis.length.lower()}": v[axis.length] % v[axis.share] or v[axis.share] for axis in AXES}
        yield finding("matmul-needs-tails", last | {axis.share: v[axis.share] for axis in AXES})


def _about_staging(v: Figures) -> Iterator[Finding]:
    steps = {field: v[field] for field in ("step_ka", "step_kb", "step_m", "step_n")}
    if not divide_either_way(v["step_ka"], v["step_kb"]):
        yield finding("k-steps-not-nested", steps)
    if max(steps.values()) > 1:
        yield finding("steps-need-mdl", steps, variant="groups" if v["step_m"] * v["step_n"] > 1 else None)
    if v["db_l0a"] != v["db_l0b"]:
        yield finding("l0-double-buffer-unpaired", {"db_l0a": v["db_l0a"], "db_l0b": v["db_l0b"]})


def _about_the_shape(layout: Layout) -> Iterator[Finding]:
    problem, hardware = layout.problem, layout.problem.hardware
    m, n, k = problem.M, problem.N, problem.K
    a_row, b_row = m if problem.trans_a else k, k if problem.trans_b else n
    if min(a_row, b_row) > LONGEST_ROW:
        yield finding("row-over-65535", {"a_length": a_row, "b_length": b_row}, variant="both")
    elif max(a_row, b_row) > LONGEST_ROW:
        yield finding("row-over-65535", {"operand": "A" if a_row > b_row else "B", "length": max(a_row, b_row)})
    if layout.writes_through_ub and n * layout.c_bytes % hardware.DATABLOCK_SIZE:
        padded_n = round_up(n, max(hardware.DATABLOCK_SIZE // layout.c_bytes, 1))
        facts = {"N": n, "element_bytes": layout.c_bytes, "row_bytes": n * layout.c_bytes, "padded_n": padded_n}
        yield finding("output-row-unaligned", facts)
    if layout.footprint > hardware.HBM_SIZE > 0:
        facts = {"bytes_needed": layout.footprint, "bytes_available": hardware.HBM_SIZE}
        yield finding("matrices-exceed-memory", facts)
