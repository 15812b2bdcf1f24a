"""The tilings that the solver may answer with: the legal ones that also keep to these rules."""

from collections.abc import Iterator
from math import lcm
from typing import Any

from tiling_tui.operators.interface import Constraint, Values
from tiling_tui.operators.matmul.constraints import (
    AXES,
    CHOICES,
    M_AXIS,
    N_AXIS,
    SHARE_FIELDS,
    Axis,
    Figures,
    aligned,
    divide_either_way,
    k_not_split,
    no_tail,
    rule,
    share_count,
    share_facts,
)
from tiling_tui.operators.matmul.layout import MX_K_UNIT, ROUND_ROBIN, STATIC, Layout, pieces
from tiling_tui.terms.arithmetic import Number, ceil_div, implies, larger, round_up

LARGEST = {
    "base_m": 4096, "base_n": 4096, "base_k": 4096, "step_m": 4096, "step_n": 4096, "step_ka": 4096, "step_kb": 4096,
}  # fmt: skip
"""No real chip has room for more. They keep the search finite on made-up hardware."""

K_SHARE_BYTES = 256


def space_rules(layout: Layout) -> list[Constraint]:
    rules = [_k_steps_nest(), _cores_match_shares(layout), _share_within_matrix(M_AXIS), _share_within_matrix(N_AXIS)]
    rules.append(_k_share_within_k())
    rules += [_share_in_units(axis, unit) for axis, unit in zip(AXES, layout.share_units, strict=False) if unit > 1]
    if layout.problem.batch > 1:
        rules.append(_cores_in_whole_groups())
    if layout.k_unit != lcm(layout.legal_k_unit, MX_K_UNIT if layout.problem.mx else 1):
        rules.append(_base_k_in_whole_units(layout))
    rules += _extended_rules(layout) if layout.problem.extended else _plain_rules()
    room = _room(layout)
    return rules + [_at_most(field, limit) for field, limit in LARGEST.items() if room[field] > limit]


def field_ranges(layout: Layout) -> dict[str, tuple[int, int]]:
    problem = layout.problem
    largest = {field: min(room, LARGEST.get(field, room)) for field, room in _room(layout).items()}
    largest |= {
        axis.share: problem.shape[axis.length] + max(largest[axis.base], unit) - 1
        for axis, unit in zip(AXES, layout.share_units, strict=False)
    }
    largest["single_core_k"] = problem.K
    largest |= {"used_core_num": layout.core_limit, "launch_blocks": layout.launch_blocks(layout.core_limit)}
    ranges = {field: (1, max(high, 1)) for field, high in largest.items()} | CHOICES
    return {field: ranges[field] for field in problem.result_fields}


def may_split_k(layout: Layout) -> bool:
    problem = layout.problem
    needs_whole_sums = problem.has_bias or layout.is_quantised or problem.is_fused
    return problem.extended and layout.adds_atomically and not needs_whole_sums


def k_shares(layout: Layout, cores: int) -> list[int]:
    """The values of single_core_k, from K downwards."""
    k = layout.problem.K
    splits = range(2, min(cores, ceil_div(k, k_share_unit(layout))) + 1) if may_split_k(layout) else ()
    return list(dict.fromkeys([k, *(min(_even_k_share(layout, k, count), k) for count in splits)]))


def k_share_unit(layout: Layout) -> int:
    return lcm(K_SHARE_BYTES * 8 // layout.a_bits, layout.k_unit)


def _even_k_share(layout: Layout, k: Number, count: Number) -> Number:
    return round_up(pieces(k, count), k_share_unit(layout))


def _k_split_evenly(layout: Layout) -> Constraint:
    def even(v: Values) -> Number:
        return _even_k_share(layout, v["K"], pieces(v["K"], v["single_core_k"]))

    return rule(
        "outside-search-space",
        ("K", "single_core_k"),
        lambda v: (v["single_core_k"] >= v["K"]) | (v["single_core_k"] == even(v)),
        lambda v: {"unit": k_share_unit(layout), "even": even(v), "variant": "uneven_k"},
    )


def _base_k_in_whole_units(layout: Layout) -> Constraint:
    """With no tails this passes on to K. Where K fails only this, one rule says both, so that K gets the blame."""
    unit, k = layout.k_unit, layout.problem.K
    if layout.problem.handles_tails is not False or k % unit == 0 or k % layout.legal_k_unit:
        return aligned("base_k", unit)
    return no_tail("K", "base_k", unit)._replace(holds=lambda v: (v["base_k"] % unit == 0) & (v["K"] % unit == 0))


def _k_share_within_k() -> Constraint:
    return rule(
        "outside-search-space",
        ("K", "single_core_k"),
        lambda v: v["single_core_k"] <= v["K"],
        lambda v: {"field": "single_core_k", "value": v["single_core_k"], "limit": v["K"]},
    )


def _room(layout: Layout) -> dict[str, int]:
    """The most that each field can be when all the others are at their least."""
    hardware, unit, k_unit = layout.problem.hardware, layout.block_unit, layout.k_unit
    a_blocks = hardware.L1_SIZE // layout.l1_a_block(unit, k_unit)
    b_blocks = hardware.L1_SIZE // layout.l1_b_block(unit, k_unit)
    # A chip with no room for the smallest block still gets ranges that hold it, so that its overflow can be named.
    return {
        "base_m": max(hardware.L0A_SIZE // layout.l0a_block(1, k_unit), unit),
        "base_n": max(hardware.L0B_SIZE // layout.l0b_block(1, k_unit), unit),
        "base_k": max(hardware.L0A_SIZE // layout.l0a_block(unit, 1), k_unit),
        **dict.fromkeys(("step_m", "step_ka", "depth_a1"), a_blocks),
        **dict.fromkeys(("step_n", "step_kb", "depth_b1"), b_blocks),
    }


def _plain_rules() -> Iterator[Constraint]:
    yield _needs_extended("step_m", 1)
    yield _needs_extended("step_n", 1)
    yield _needs_extended("schedule", STATIC)
    yield k_not_split("needs-extended", variant="single_core_k")


def _extended_rules(layout: Layout) -> Iterator[Constraint]:
    yield _round_robin_takes_whole_blocks(M_AXIS)
    yield _round_robin_takes_whole_blocks(N_AXIS)
    if may_split_k(layout):
        yield _k_split_evenly(layout)
        yield rule(
            "outside-search-space",
            ("K", "single_core_k", "schedule"),
            lambda v: implies(v["schedule"] == ROUND_ROBIN, v["single_core_k"] >= v["K"]),
            lambda v: {"variant": "round_robin_split_k"},
        )
    elif not layout.problem.has_bias and layout.adds_atomically:
        yield k_not_split("outside-search-space", variant="partial_sums")


def _needs_extended(field: str, value: int) -> Constraint:
    variant = "schedule" if field == "schedule" else "step"
    return rule(
        "needs-extended",
        (field,),
        lambda v: v[field] == value,
        lambda v: {"field": field, "value": v[field], "variant": variant},
    )


def _k_steps_nest() -> Constraint:
    return rule("k-steps-mismatch", ("step_ka", "step_kb"), lambda v: divide_either_way(v["step_ka"], v["step_kb"]))


def _cores_match_shares(layout: Layout) -> Constraint:
    """With `shares-outnumber-cores`, this gives a static schedule exactly one share of a matrix for each core."""
    is_batch = layout.problem.batch > 1

    def facts(v: Figures) -> dict[str, Any]:
        variant = "batch" if is_batch else "round_robin" if v["schedule"] == ROUND_ROBIN else None
        return share_facts(v) | ({"variant": variant} if variant else {})

    return rule(
        "cores-outnumber-shares",
        (*SHARE_FIELDS, "used_core_num", "schedule", *(["batch"] if is_batch else [])),
        lambda v: (share_count(v) * v["batch"] if is_batch else share_count(v)) >= v["used_core_num"] + v["schedule"],
        facts,
    )


def _cores_in_whole_groups() -> Constraint:
    return rule(
        "cores-outnumber-shares",
        (*SHARE_FIELDS, "used_core_num", "schedule"),
        lambda v: (v["schedule"] == ROUND_ROBIN) | (v["used_core_num"] % larger(share_count(v), 1) == 0),
        lambda v: share_facts(v) | {"variant": "groups"},
    )


def _share_in_units(axis: Axis, unit: int) -> Constraint:
    return aligned(axis.share, unit, "outside-search-space", variant="share_unit")


def _share_within_matrix(axis: Axis) -> Constraint:
    return rule(
        "outside-search-space",
        axis,
        lambda v: v[axis.share] <= round_up(v[axis.length], larger(v[axis.base], 1)),
        lambda v: {
            "field": axis.share,
            "value": v[axis.share],
            "axis": axis.length,
            "length": v[axis.length],
            "variant": "share",
        },
    )


def _round_robin_takes_whole_blocks(axis: Axis) -> Constraint:
    return rule(
        "outside-search-space",
        (axis.share, axis.base, "schedule"),
        lambda v: implies(v["schedule"] == ROUND_ROBIN, v[axis.share] % larger(v[axis.base], 1) == 0),
        lambda v: {
            "field": axis.share,
            "value": v[axis.share],
            "base": axis.base,
            "unit": v[axis.base],
            "variant": "round_robin_share",
        },
    )


def _at_most(field: str, limit: int) -> Constraint:
    return rule(
        "outside-search-space",
        (field,),
        lambda v: v[field] <= limit,
        lambda v: {"field": field, "value": v[field], "limit": limit},
    )
