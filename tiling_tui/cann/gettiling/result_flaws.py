"""What is wrong with the tiling that a successful GetTiling gives, by the solver's own rules."""

from collections.abc import Iterator, Mapping

from tiling_tui.cann.gettiling import n_buffer
from tiling_tui.cann.gettiling.as_problem import matmul_problem
from tiling_tui.cann.gettiling.calls import FREE
from tiling_tui.cann.gettiling.flaws import Flaw, capacity
from tiling_tui.cann.gettiling.prediction import Prediction, splits_automatically
from tiling_tui.cann.gettiling.tiling_object import TilingObject
from tiling_tui.core.rulebook import variants_of
from tiling_tui.operators.matmul.constraints import hardware_rules
from tiling_tui.operators.matmul.layout import ACCUMULATOR_BYTES, STATIC, Layout
from tiling_tui.operators.matmul.operator import advice

AT_RISK = "get-tiling-at-risk"
_TIGHT_L1 = 64 * 1024
_SPARSE_DANGER = (0.75, 1.75)
"""The sizes of one core's B, as multiples of L1, around those at which CANN miscounts sparse B."""

_BLAMED_FOR_RULE = {
    "l0a-overflow": ("base_m", "set_a_type"),
    "l0b-overflow": ("base_n", "set_b_type"),
    "l0c-overflow": ("base_m", "base_n"),
    "shares-outnumber-cores": ("set_single_shape", "set_dim"),
    "split-k-with-bias": ("enable_multi_core_split_k", "set_single_shape", "enable_bias"),
}
_BLAMED_FOR_ADVICE = {
    "matmul-idle-cores": ("set_dim", "set_single_shape"),
    "split-k-needs-atomic-add": ("enable_multi_core_split_k", "set_single_shape"),
    "row-over-65535": ("set_org_shape", "set_shape"),
    "output-row-unaligned": ("set_c_type", "set_shape"),
}


def likely_tiling(tiler: TilingObject, prediction: Prediction) -> dict[str, int]:
    """The result fields that can be predicted. L1's steps and depths are too rough to be among them."""
    tiling: dict[str, int] = {}
    if share := prediction.share:
        tiling |= dict(zip(("single_core_m", "single_core_n", "single_core_k"), share.size, strict=True))
        tiling["used_core_num"] = share.cores
    if block := prediction.block:
        copies = 1 if tiler.schedule == n_buffer.SCHEDULE else 2
        tiling |= dict(zip(("base_m", "base_n", "base_k"), block, strict=True))
        tiling |= {"db_l0a": copies, "db_l0b": copies, "db_l0c": 1}
    return tiling


def rule_flaws(tiler: TilingObject, tiling: Mapping[str, int]) -> Iterator[Flaw]:
    if (problem := matmul_problem(tiler)) is None or tiling.get("used_core_num", 1) < 1:
        return
    layout, values = Layout(problem), {"schedule": STATIC, **problem.shape, **tiling}
    for rule in hardware_rules(layout):
        if rule.name in _BLAMED_FOR_RULE and values.keys() >= set(rule.fields) and not rule.holds(values):
            is_estimate = not (tiler.has_single_shape and "single_core_k" in rule.fields)
            yield Flaw(
                rule.name, rule.facts(values), tiler.blame(*_BLAMED_FOR_RULE[rule.name]), None, None, is_estimate
            )
    one_share = {"single_core_m": problem.M, "single_core_n": problem.N, "single_core_k": problem.K}
    steps = dict.fromkeys(("step_m", "step_n", "step_ka", "step_kb", "db_l0a", "db_l0b", "used_core_num"), 1)
    for said in advice(layout, {**one_share, **steps, **values}):
        is_nd_only = said.cause == "output-row-unaligned"
        if said.cause in _BLAMED_FOR_ADVICE and (tiler.c.format == "ND" or not is_nd_only):
            variant = next(iter(variants_of(said)), None)
            yield Flaw(said.cause, said.facts, tiler.blame(*_BLAMED_FOR_ADVICE[said.cause]), variant)


def risks(tiler: TilingObject, prediction: Prediction) -> Iterator[Flaw]:
    l1 = tiler.sizes["L1"]
    limited = [memory for memory in ("L1", "L0C") if tiler.sizes[memory] < tiler.full_size(memory)]
    if splits_automatically(tiler) and limited:
        yield Flaw(AT_RISK, {}, tiler.blame(*limited), "unchecked")
    elif l1 <= _TIGHT_L1 and limited:
        yield Flaw(AT_RISK, {"bytes_available": l1}, tiler.blame("L1"))
    if (share := prediction.share) and tiler.sparse:
        b_bytes = tiler.b.bytes_of(share.size.n * share.size.k)
        if _SPARSE_DANGER[0] * l1 < b_bytes < _SPARSE_DANGER[1] * l1:
            yield Flaw(AT_RISK, {"b_bytes": b_bytes, "bytes_available": l1}, tiler.blame("set_sparse"), "sparse")
    if tiler.split_k and tiler.has_bias and not (share and share.size.k < tiler.whole.k):
        yield Flaw(AT_RISK, {}, tiler.blame("enable_multi_core_split_k", "enable_bias"), "split-k-bias")
    if (plan := prediction.plan) and tiler.schedule == "OUTER_PRODUCT" and tiler.is_mdl:
        step = {"FIRSTM": plan.b.step, "FIRSTN": plan.a.step}.get(tiler.traverse, FREE)
        if step <= 1:
            yield Flaw(AT_RISK, {}, tiler.blame("set_matmul_config_params"), "outer-product")
    yield from _over_the_limits(tiler, prediction)


def _over_the_limits(tiler: TilingObject, prediction: Prediction) -> Iterator[Flaw]:
    if (block := prediction.block) is None:
        return
    for memory, elements in (("L0C", block.m * block.n), ("BT", block.n * tiler.has_bias)):
        if tiler.sizes[memory] < (needed := elements * ACCUMULATOR_BYTES) <= tiler.full_size(memory):
            facts = {"base_m": block.m, "base_n": block.n, **capacity(needed, tiler.sizes[memory], memory)}
            yield Flaw(AT_RISK, facts, tiler.blame(memory), "over-limit")
