"""Every member of a TCubeTiling, as GetTiling fills it in."""

import re
from collections.abc import Mapping

from tiling_tui.cann.gettiling import mx
from tiling_tui.cann.gettiling.as_problem import matmul_problem
from tiling_tui.cann.gettiling.calls import field_name
from tiling_tui.cann.gettiling.final_checks import l1_parts, ub_parts
from tiling_tui.cann.gettiling.l1_plan import L1Plan, Panel
from tiling_tui.cann.gettiling.tiling_object import Mnk, TilingObject
from tiling_tui.operators.matmul.layout import Layout

_AXES = {"A": ("B", "S", "N", "G", "D"), "B": ("B", "S", "N", "G", "D"), "C": ("B", "S1", "N", "G", "S2")}
MEMBERS = (
    "usedCoreNum", "M", "N", "Ka", "Kb", "singleCoreM", "singleCoreN", "singleCoreK", "baseM", "baseN", "baseK",
    "depthA1", "depthB1", "stepM", "stepN", "isBias", "transLength", "iterateOrder", "shareMode", "shareL1Size",
    "shareL0CSize", "shareUbSize", "batchM", "batchN", "singleBatchM", "singleBatchN", "stepKa", "stepKb",
    "depthAL1CacheUB", "depthBL1CacheUB", "dbL0A", "dbL0B", "dbL0C",
    *(f"{matrix}LayoutInfo{axis}" for matrix, axes in _AXES.items() for axis in axes), "BatchNum", "mxTypePara",
)  # fmt: skip
"""In the struct's order. Each is an int32_t."""
_ODD_NAMES = {
    "Ka": "k_a", "Kb": "k_b", "stepKa": "step_k_a", "stepKb": "step_k_b",
    "depthAL1CacheUB": "depth_a_l1_cache_ub", "depthBL1CacheUB": "depth_b_l1_cache_ub",
}  # fmt: skip


def pyasc_name(member: str) -> str:
    """`step_k_a` for `stepKa`."""
    return (
        _ODD_NAMES.get(member) or re.sub(r"(?<=[a-z0-9])(?<!L0)(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", member).lower()
    )


def struct_members(tiler: TilingObject, fields: Mapping[str, int]) -> dict[str, int]:
    """`fields` are a whole tiling under the names of our own result: CANN's predicted one, or ours."""
    share, block = (Mnk(*(fields[f"{name}_{axis}"] for axis in "mnk")) for name in ("single_core", "base"))
    a_bytes, b_bytes, bias_bytes = l1_parts(tiler, block)
    members = dict.fromkeys(MEMBERS, 0)
    members |= {name: value for field, value in fields.items() if (name := field_name(field, "cpp")) in members}
    members |= zip(("M", "N", "Ka", "Kb"), (*tiler.org_shape, tiler.org_kb), strict=True)
    members |= zip(("batchM", "batchN"), tiler.arguments_of("set_batch") or (1, 1), strict=True)
    members |= zip(("singleBatchM", "singleBatchN"), tiler.arguments_of("set_single_batch") or (1, 1), strict=True)
    members |= {
        "isBias": int(tiler.has_bias),
        "shareL1Size": fields["depth_a1"] * a_bytes + fields["depth_b1"] * b_bytes + bias_bytes,
        "shareL0CSize": tiler.block_bytes(block, "L0C"),
        "shareUbSize": sum(ub_parts(tiler, share, block)),
        "BatchNum": tiler.batch,
    }
    for matrix, layout in _layouts(tiler).items():
        members |= zip((f"{matrix}LayoutInfo{axis}" for axis in _AXES[matrix]), layout, strict=False)
    if tiler.chip.traits.matmul_pads_rows_in_ub and (problem := matmul_problem(tiler)):
        members["transLength"] = Layout(problem).trans_length(fields, tiler.is_mdl)
    if tiler.is_mx:
        members["mxTypePara"] = mx.scale_factors(tiler, share, block, _plan(fields))
    return members


def _layouts(tiler: TilingObject) -> dict[str, tuple[int, ...]]:
    """Of SetBatchInfoForNormal and a matrix's own setter, the later call counts."""
    layouts = {matrix: tiler.arguments_of(f"set_{matrix.lower()}_layout") for matrix in _AXES}
    if normal := tiler.arguments_of("set_batch_info_for_normal"):
        a, b, m, n, k = normal
        for matrix, layout in {"A": (a, m, 1, 1, k), "B": (b, n, 1, 1, k), "C": (max(a, b), m, 1, 1, n)}.items():
            if tiler.set_by.get(f"set_{matrix.lower()}_layout", -1) < tiler.set_by["set_batch_info_for_normal"]:
                layouts[matrix] = layout
    return layouts


def _plan(fields: Mapping[str, int]) -> L1Plan:
    def panel(k_step: str, step: str, depth: str) -> Panel:
        return Panel(fields[k_step], fields[step], fields[depth] // max(fields[k_step] * fields[step], 1))

    return L1Plan(panel("step_ka", "step_m", "depth_a1"), panel("step_kb", "step_n", "depth_b1"))
