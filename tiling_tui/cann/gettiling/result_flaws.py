"""What is wrong with the tiling that a successful GetTiling gives, by the solver's own rules."""

from collections.abc import Iterator, Mapping

from tiling_tui.cann.gettiling.as_problem import limited, matmul_problem
from tiling_tui.cann.gettiling.core_split import assumed_c0
from tiling_tui.cann.gettiling.cube_tiling import CubeTiling
from tiling_tui.cann.gettiling.flaws import Flaw
from tiling_tui.cann.gettiling.tiling_object import FRACTAL, TilingObject
from tiling_tui.core.findings import Severity
from tiling_tui.core.rulebook import variants_of
from tiling_tui.operators.interface import Constraint
from tiling_tui.operators.matmul.constraints import hardware_rules
from tiling_tui.operators.matmul.layout import STATIC, Layout
from tiling_tui.operators.matmul.operator import advice
from tiling_tui.solver.judging import is_broken

AT_RISK = "get-tiling-at-risk"
MDL_RULES = ("depth-step-mismatch", "step-needs-whole-k", "k-loads-mismatch")
_ROUTE = ("set_shape", "set_org_shape")
RULES_OF_THE_BLOCK = {
    "matmul-field-range": ("L1", *_ROUTE),
    "l0a-overflow": ("base_m", "set_a_type"),
    "l0b-overflow": ("base_n", "set_b_type"),
    "l0c-overflow": ("L0C", "base_m", "base_n", *_ROUTE),
    "bias-table-overflow": ("BT", "enable_bias", *_ROUTE),
    "l1-overflow": ("L1", "base_m", "base_n", *_ROUTE),
    **dict.fromkeys(MDL_RULES, ("base_m", "base_n", *_ROUTE)),
}
"""The rules that CANN's own block, steps and depths may break, each with the settings to blame."""
_SPLIT_K = ("enable_multi_core_split_k", "set_single_shape")
_BLAMED_FOR_RULE = RULES_OF_THE_BLOCK | {
    "shares-outnumber-cores": ("set_single_shape", "set_dim"),
    "split-k-with-bias": (*_SPLIT_K, "enable_bias"),
    "split-k-no-atomic-add": (*_SPLIT_K, "set_c_type"),
    "nz-unaligned": ("set_single_shape", "set_b_type"),
    "fp4-row-odd": _ROUTE,
    "mx-k-unaligned": (*_SPLIT_K, "set_mad_type"),
}
_BLAMED_FOR_ADVICE = {
    "matmul-idle-cores": ("set_dim", "set_single_shape"),
    "split-k-needs-atomic-add": _SPLIT_K,
    "row-over-65535": ("set_org_shape", "set_shape"),
    "output-row-unaligned": ("set_c_type", "set_shape"),
}
_SHAPE_FIELDS = frozenset("MNK")
_SHARE_FIELDS = _SHAPE_FIELDS | {"single_core_m", "single_core_n", "single_core_k", "used_core_num", "schedule"}


def tiling_flaws(tiler: TilingObject, tiling: CubeTiling, written: Mapping[str, int]) -> Iterator[Flaw]:
    """`written` holds the fields that the host sets afterwards."""
    fields = {"schedule": STATIC, **tiling.result_fields, **written}
    if (problem := matmul_problem(tiler)) is None or fields["used_core_num"] < 1:
        return
    layout, values = Layout(limited(tiler, problem)), {**problem.shape, **fields}
    yield from _broken_rules(tiler, layout, values, written)
    yield from _nz_a(tiler, values)
    for said in advice(layout, values):
        if said.cause in _BLAMED_FOR_ADVICE and _advice_applies(tiler, said.cause):
            variant = next(iter(variants_of(said)), None)
            yield Flaw(said.cause, said.facts, tiler.blame(*_BLAMED_FOR_ADVICE[said.cause]), variant)
    yield from _risks(tiler, values)


def _broken_rules(
    tiler: TilingObject, layout: Layout, values: Mapping[str, int], written: Mapping[str, int]
) -> Iterator[Flaw]:
    # An input in TSCM takes nothing of this L1, and the rules do not describe how sparse B is stored.
    elsewhere = {"depth_a1": tiler.a.position == "TSCM", "depth_b1": tiler.b.position == "TSCM" or tiler.sparse}
    in_l1 = {**values, **{depth: 0 for depth, is_elsewhere in elsewhere.items() if is_elsewhere}}
    of_the_shape: set[str] = set()
    for rule in hardware_rules(layout):
        seen = in_l1 if rule.name == "l1-overflow" else values
        if rule.name not in _BLAMED_FOR_RULE or rule.name in of_the_shape or not seen.keys() >= set(rule.fields):
            continue
        if not rule.holds(seen) and is_broken(layout.problem, rule, seen):
            yield _flaw(tiler, rule, seen, written)
            if _SHAPE_FIELDS.issuperset(rule.fields):
                of_the_shape.add(rule.name)  # No share of such a shape could do better.
            if rule.name == "matmul-field-range":
                return  # The sums that a zero spoils would only bury it.


def _flaw(tiler: TilingObject, rule: Constraint, values: Mapping[str, int], written: Mapping[str, int]) -> Flaw:
    facts = dict(rule.facts(values))
    variant, is_users = facts.pop("variant", None), tiler.has_single_shape or "single_core_k" in written
    if rule.name == "shares-outnumber-cores" and not is_users:
        if tiler.split_k and assumed_c0(tiler) < tiler.a.c0 and facts["shares_k"] > 1:
            facts |= {"dtype": tiler.a.dtype, "needed_k": values["single_core_k"] * tiler.a.c0 // assumed_c0(tiler)}
            return Flaw("split-k-drops-k", facts, tiler.blame("enable_multi_core_split_k", "set_a_type"))
        if tiler.is_n_buffer:
            return Flaw("nbuffer33-drops-shares", facts, tiler.blame("set_matmul_config_params", "set_dim"))
    is_of_the_shape = _SHAPE_FIELDS.issuperset(rule.fields)
    # No call can mend a shape, and the Norm template does not mind the rules of MDL.
    severity: Severity | None = "warning" if is_of_the_shape or (rule.name in MDL_RULES and not tiler.is_mdl) else None
    is_written = not written.keys().isdisjoint(set(rule.fields) - {"schedule"})
    is_predicted = not (is_of_the_shape or is_written) and not (is_users and _SHARE_FIELDS.issuperset(rule.fields))
    return Flaw(rule.name, facts, tiler.blame(*_BLAMED_FOR_RULE[rule.name]), variant, severity, is_predicted)


def _advice_applies(tiler: TilingObject, cause: str) -> bool:
    if cause == "matmul-idle-cores":
        return tiler.has_single_shape
    return tiler.c.format == "ND" or cause != "output-row-unaligned"


def _nz_a(tiler: TilingObject, values: Mapping[str, int]) -> Iterator[Flaw]:
    """The solver has NZ for B alone."""
    m_unit, k_unit = (tiler.a.c0, FRACTAL) if tiler.a.transposed else (FRACTAL, tiler.a.c0)
    units = {"M": m_unit, "K": k_unit, "single_core_m": FRACTAL, "single_core_k": k_unit}
    if tiler.a.format == "NZ" and (field := next((f for f, unit in units.items() if values[f] % unit), None)):
        facts = {"matrix": "A", "field": field, "value": values[field], "unit": units[field]}
        is_predicted = field.islower() and tiler.cores_to_share > 1
        severity: Severity = "error" if is_predicted else "warning"
        yield Flaw("matrix-layout-unsupported", facts, tiler.blame("set_a_type"), "nz", severity, is_predicted)


def _risks(tiler: TilingObject, values: Mapping[str, int]) -> Iterator[Flaw]:
    if tiler.split_k and tiler.has_bias and values["single_core_k"] >= values["K"]:
        yield Flaw(AT_RISK, {}, tiler.blame("enable_multi_core_split_k", "enable_bias"), "split-k-bias")
    across = {"FIRSTM": values["step_n"], "FIRSTN": values["step_m"]}
    if tiler.schedule == "OUTER_PRODUCT" and tiler.is_mdl and across.get(tiler.traverse, 1) <= 1:
        yield Flaw(AT_RISK, {}, tiler.blame("set_matmul_config_params"))
