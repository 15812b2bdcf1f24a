"""When a MatMul tiling is legal, after the Matmul API's manual and the asserts of its kernel (asc-devkit).

Each rule is small and named, so that a conflict names only what takes part in it.
"""

from collections.abc import Callable, Iterator, Mapping
from math import lcm
from typing import Any, NamedTuple

from tiling_tui.operators.common_rules import ub_constraint
from tiling_tui.operators.interface import Allocation, Constraint, Values
from tiling_tui.operators.matmul.layout import (
    ACCUMULATOR_BYTES,
    API_BLOCK_UNIT,
    MX_K_UNIT,
    ROUND_ROBIN,
    Layout,
    MxFactors,
    pieces,
)
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.terms.arithmetic import Number, Truth, implies, larger

Figures = Mapping[str, int]


class Axis(NamedTuple):
    """The fields that cut one dimension."""

    length: str
    share: str
    base: str


class StagedInput(NamedTuple):
    """The fields that stage one input."""

    name: str
    base: str
    step: str
    k_step: str
    depth: str
    db: str


AXES = M_AXIS, N_AXIS, K_AXIS = (
    Axis("M", "single_core_m", "base_m"),
    Axis("N", "single_core_n", "base_n"),
    Axis("K", "single_core_k", "base_k"),
)
OPERANDS = A, B = (
    StagedInput("A", "base_m", "step_m", "step_ka", "depth_a1", "db_l0a"),
    StagedInput("B", "base_n", "step_n", "step_kb", "depth_b1", "db_l0b"),
)
CHOICES = {"db_l0a": (1, 2), "db_l0b": (1, 2), "db_l0c": (1, 2), "iterate_order": (0, 1), "schedule": (0, 1)}
LARGEST_MX_FACTOR = 127
SHARE_FIELDS = tuple(name for axis in AXES for name in (axis.length, axis.share))


def hardware_rules(layout: Layout) -> list[Constraint]:
    """The rules that hold whatever the kernel does around the MatMul."""
    return [
        *(_in_range(field) for field in MatmulProblem.result_fields),
        *capacity_rules(layout),
        aligned("base_m", layout.block_unit),
        aligned("base_n", layout.block_unit),
        aligned("base_k", layout.legal_k_unit),
        *(_depth(operand) for operand in OPERANDS),
        *(_step_needs_whole_k(operand) for operand in OPERANDS),
        _k_loads(),
        *_core_rules(layout),
        *_format_rules(layout),
    ]


def kernel_rules(layout: Layout) -> list[Constraint]:
    """The rules that the user's kernel adds: its UB buffers, and exact division if it handles no tails."""
    uses_ub = layout.problem.ub_buffers or _ub_fields(layout)
    return [_ub(layout), *tail_rules(layout)] if uses_ub else tail_rules(layout)


def tail_rules(layout: Layout) -> list[Constraint]:
    if layout.problem.handles_tails is not False:
        return []
    rules = []
    for axis in (M_AXIS, N_AXIS):
        rules += [no_tail(axis.length, axis.share, layout.block_unit), no_tail(axis.share, axis.base)]
    # With a bias a core's share is all of K. Saying so keeps the ban on splitting K out of a conflict about tails.
    k_block = no_tail("K", "base_k", layout.k_unit) if layout.problem.has_bias else no_tail("single_core_k", "base_k")
    return [*rules, no_tail("K", "single_core_k", layout.k_unit), k_block]


def rule(
    name: str,
    fields: tuple[str, ...],
    holds: Callable[[Values], Truth],
    more_facts: Callable[[Figures], dict[str, Any]] | None = None,
    hardware_fields: tuple[str, ...] = (),
) -> Constraint:
    """A constraint whose facts are the fields that it reads, and any more that its message needs."""

    def facts(v: Figures) -> dict[str, Any]:
        return {**{field: v[field] for field in fields}, **(more_facts(v) if more_facts else {})}

    return Constraint(name, fields, holds, facts, hardware_fields)


def aligned(field: str, unit: int, name: str = "block-unaligned", **facts: Any) -> Constraint:
    return rule(
        name,
        (field,),
        lambda v: v[field] % unit == 0,
        lambda v: {"field": field, "value": v[field], "unit": unit, "remainder": v[field] % unit, **facts},
    )


def share_count(v: Values) -> Number:
    m, n, k = (pieces(v[axis.length], v[axis.share]) for axis in AXES)
    return m * n * k


def share_facts(v: Figures) -> dict[str, Any]:
    m, n, k = (pieces(v[axis.length], v[axis.share]) for axis in AXES)
    return {"shares_m": m, "shares_n": n, "shares_k": k, "shares": m * n * k}


def k_blocks(v: Values) -> Number:
    return pieces(v["single_core_k"], v["base_k"])


def divide_either_way(a: Number, b: Number) -> Truth:
    return (a % larger(b, 1) == 0) | (b % larger(a, 1) == 0)


def k_loads_nest(blocks: Number, step_ka: Number, step_kb: Number) -> Truth:
    return divide_either_way(pieces(blocks, step_ka), pieces(blocks, step_kb))


def capacity_rules(layout: Layout) -> Iterator[Constraint]:
    yield _capacity(
        layout, "l0a-overflow", "L0A_SIZE", ("base_m", "base_k", "db_l0a"),
        lambda v: layout.l0a_block(v["base_m"], v["base_k"]) * v["db_l0a"],
        lambda v: {"element_bytes": layout.a_bytes},
    )  # fmt: skip
    yield _capacity(
        layout, "l0b-overflow", "L0B_SIZE", ("base_n", "base_k", "db_l0b"),
        lambda v: layout.l0b_block(v["base_n"], v["base_k"]) * v["db_l0b"],
        lambda v: {"element_bytes": layout.b_bytes},
    )  # fmt: skip
    yield _capacity(
        layout, "l0c-overflow", "L0C_SIZE", ("base_m", "base_n", "db_l0c"),
        lambda v: layout.l0c_block(v["base_m"], v["base_n"]) * v["db_l0c"],
        lambda v: {"element_bytes": ACCUMULATOR_BYTES},
    )  # fmt: skip
    if layout.has_bias_table:
        yield _capacity(
            layout, "bias-table-overflow", "BT_SIZE", ("base_n",),
            lambda v: layout.bias_table(v["base_n"]),
            lambda v: {"element_bytes": ACCUMULATOR_BYTES},
        )  # fmt: skip
    l1_fields = ("base_m", "base_n", "base_k", "depth_a1", "depth_b1", *(("step_n",) if layout.scale_bytes else ()))
    yield _capacity(
        layout, "l1-overflow", "L1_SIZE", l1_fields,
        lambda v: sum(part.bytes * part.copies for part in l1_allocations(layout, v)),
        lambda v: _l1_facts(layout, v),
    )  # fmt: skip


def l1_allocations(layout: Layout, v: Values) -> tuple[Allocation, Allocation, Allocation]:
    extras = "+".join(name for name, size in (("bias", layout.bias_bytes), ("scales", layout.scale_bytes)) if size)
    return (
        Allocation("A", layout.l1_a_block(v["base_m"], v["base_k"]), v["depth_a1"]),
        Allocation("B", layout.l1_b_block(v["base_n"], v["base_k"]), v["depth_b1"]),
        Allocation(extras, layout.l1_extras(v["base_n"], v["step_n"] if layout.scale_bytes else 1)),
    )


def api_ub_buffers(layout: Layout, v: Values) -> tuple[Allocation, ...]:
    """What the MatMul itself keeps in UB: the API's workspace, or the tile of C that a fused kernel receives."""
    if layout.converts_in_ub:
        return (Allocation("transLength", layout.trans_length(v), 2),)
    if layout.pads_rows_in_ub:
        padding = Allocation("padding", layout.ub_padding(v))
        return (Allocation("C", layout.ub_c_tile(v)), padding) if layout.writes_through_ub else (padding,)
    if not _ub_fields(layout):
        return ()
    tile = Allocation("C", v["base_m"] * v["base_n"] * layout.c_bytes)
    if not layout.dequantises_in_ub:
        return (tile,)
    scales = [Allocation("scales", v["base_n"] * 4)] if layout.problem.dequant == "tensor" else []
    return tile, Allocation("bfloat16", v["base_m"] * v["base_n"] * 2), *scales


def _ub_fields(layout: Layout) -> tuple[str, ...]:
    """Those that `api_ub_buffers` reads. A fused kernel that lists no buffers still holds one tile of C."""
    problem, block = layout.problem, ("base_m", "base_n")
    if layout.converts_in_ub:
        return *block, "base_k", "step_m", "step_n", "step_ka", "step_kb"
    if layout.pads_rows_in_ub:
        return *block, "base_k", "single_core_k", "single_core_n", *(["single_core_m"] if problem.trans_a else [])
    tile_may_not_fit = (
        problem.is_fused and not problem.ub_buffers and problem.hardware.L0C_SIZE > problem.hardware.UB_SIZE
    )
    return block if layout.dequantises_in_ub or tile_may_not_fit else ()


def _ub(layout: Layout) -> Constraint:
    return ub_constraint(layout.problem, lambda v: api_ub_buffers(layout, v), _ub_fields(layout))


def _capacity(
    layout: Layout,
    name: str,
    size_field: str,
    fields: tuple[str, ...],
    needed: Callable[[Values], Number],
    more_facts: Callable[[Figures], dict[str, Any]],
) -> Constraint:
    available = getattr(layout.problem.hardware, size_field)
    return rule(
        name,
        fields,
        lambda v: needed(v) <= available,
        lambda v: {"bytes_needed": needed(v), "bytes_available": available, **more_facts(v)},
        (size_field,),
    )._replace(needed=needed)


def _l1_facts(layout: Layout, v: Figures) -> dict[str, Any]:
    a, b, extras = l1_allocations(layout, v)
    facts = {"a_block_bytes": a.bytes, "b_block_bytes": b.bytes}
    return {**facts, "extra_bytes": extras.bytes, "variant": "extras"} if extras.bytes else facts


def _in_range(field: str) -> Constraint:
    if field not in CHOICES:
        return rule(
            "matmul-field-range", (field,), lambda v: v[field] >= 1, lambda v: {"field": field, "value": v[field]}
        )
    low, high = CHOICES[field]
    return rule(
        "matmul-field-range",
        (field,),
        lambda v: (v[field] >= low) & (v[field] <= high),
        lambda v: {"field": field, "value": v[field], "low": low, "high": high, "variant": "choice"},
    )


def _depth(operand: StagedInput) -> Constraint:
    def panel(v: Values) -> Number:
        return v[operand.step] * v[operand.k_step]

    return rule(
        "depth-step-mismatch",
        (operand.depth, operand.step, operand.k_step),
        lambda v: (v[operand.depth] == panel(v)) | (v[operand.depth] == 2 * panel(v)),
        lambda v: {"panel_blocks": panel(v), "two_panels": 2 * panel(v), "variant": operand.name},
    )


def _step_needs_whole_k(operand: StagedInput) -> Constraint:
    return rule(
        "step-needs-whole-k",
        (operand.step, operand.k_step, "single_core_k", "base_k"),
        lambda v: implies(v[operand.step] > 1, v[operand.k_step] >= k_blocks(v)),
        lambda v: {"k_blocks": k_blocks(v), "variant": operand.name},
    )


def _k_loads() -> Constraint:
    return rule(
        "k-loads-mismatch",
        ("step_ka", "step_kb", "single_core_k", "base_k"),
        lambda v: k_loads_nest(k_blocks(v), v["step_ka"], v["step_kb"]),
        lambda v: {
            "k_blocks": k_blocks(v),
            "loads_a": pieces(k_blocks(v), v["step_ka"]),
            "loads_b": pieces(k_blocks(v), v["step_kb"]),
        },
    )


def _core_rules(layout: Layout) -> Iterator[Constraint]:
    yield rule(
        "matmul-core-limit",
        ("used_core_num",),
        lambda v: v["used_core_num"] <= layout.core_limit,
        lambda v: {"cores": layout.core_limit, "variant": "mix" if layout.cores_per_block > 1 else "cube"},
        (layout.core_field,),
    )
    yield rule(
        "shares-outnumber-cores",
        (*SHARE_FIELDS, "used_core_num", "schedule"),
        lambda v: (v["schedule"] == ROUND_ROBIN) | (share_count(v) <= v["used_core_num"]),
        share_facts,
    )
    yield rule(
        "launch-blocks-mismatch",
        ("launch_blocks", "used_core_num"),
        lambda v: v["launch_blocks"] == layout.launch_blocks(v["used_core_num"]),
        lambda v: {"expected": layout.launch_blocks(v["used_core_num"])},
    )
    if layout.problem.has_bias:
        yield k_not_split("split-k-with-bias")
    elif not layout.adds_atomically:
        yield k_not_split("split-k-no-atomic-add", c_dtype=layout.cube_c_dtype, soc=layout.problem.chip.soc)


def _format_rules(layout: Layout) -> Iterator[Constraint]:
    """GetTiling checks none of these."""
    problem = layout.problem
    if layout.is_nz:
        n_unit, k_unit = (API_BLOCK_UNIT, layout.b_c0) if problem.trans_b else (layout.b_c0, API_BLOCK_UNIT)
        yield aligned("N", n_unit, "nz-unaligned", variant="indivisible")
        yield aligned("K", lcm(k_unit, layout.b_c0), "nz-unaligned", variant="indivisible")
        yield aligned("single_core_n", API_BLOCK_UNIT, "nz-unaligned")
        yield _split_k_aligned(layout.b_c0, "nz-unaligned")
    if layout.a_bits < 8:
        for field in dict.fromkeys(("M" if problem.trans_a else "K", "K" if problem.trans_b else "N")):
            yield aligned(field, 2, "fp4-row-odd", variant="indivisible")
    if problem.mx:
        yield aligned("base_k", MX_K_UNIT, "mx-k-unaligned")
        yield _split_k_aligned(MX_K_UNIT, "mx-k-unaligned")
        yield from _mx_factor_rules(layout.mx_factors)


def _mx_factor_rules(factors: MxFactors) -> Iterator[Constraint]:
    """Only a pasted tiling has other factors than 1."""
    if not all(1 <= factor <= LARGEST_MX_FACTOR for factor in factors):
        yield rule(
            "mx-scale-factor", (), lambda v: False, lambda v: {"factors": list(factors), "most": LARGEST_MX_FACTOR}
        )

    def covers_k(operand: StagedInput, along_k: int, across: int) -> Constraint:
        def covered(v: Values) -> Number:
            return v["base_k"] * v[operand.k_step] * along_k

        facts = {"operand": operand.name, "factor": across, "variant": "whole_k"}
        fields = ("base_k", operand.k_step, "single_core_k")
        return rule(
            "mx-scale-factor",
            fields,
            lambda v: covered(v) >= v["single_core_k"],
            lambda v: facts | {"covered": covered(v)},
        )

    sides = ((A, factors.ka, factors.m), (B, factors.kb, factors.n))
    yield from (covers_k(*side) for side in sides if side[2] > 1)


def _split_k_aligned(unit: int, name: str) -> Constraint:
    return aligned("single_core_k", unit, name)._replace(
        fields=("K", "single_core_k"), holds=lambda v: (v["single_core_k"] >= v["K"]) | (v["single_core_k"] % unit == 0)
    )


def k_not_split(name: str, **facts: Any) -> Constraint:
    return rule(name, ("K", "single_core_k"), lambda v: v["single_core_k"] >= v["K"], lambda v: facts)


def no_tail(whole: str, part: str, unit: int = 1) -> Constraint:
    """`unit` divides every block that is searched, so no answer can serve a `whole` that is not a multiple of it."""

    def facts(v: Figures) -> dict[str, Any]:
        remainder = v[whole] % max(v[part], 1)
        tail = {"whole": whole, "whole_value": v[whole], "part": part, "part_value": v[part], "remainder": remainder}
        return {**tail, "multiple": unit, "variant": "indivisible"} if v[whole] % unit else tail

    return rule("matmul-tail", (whole, part), lambda v: v[whole] % larger(v[part], 1) == 0, facts)
