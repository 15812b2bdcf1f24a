"""The MatMul operator, as the solver, Z3, the checker and the screens see it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.operators.common_rules import ub_use
from tiling_tui.operators.interface import Allocation, Constraint, Estimate, MemoryUse, SearchOutcome
from tiling_tui.operators.matmul import constraints, space
from tiling_tui.operators.matmul.batches import (
    batch_fields,
    batch_mode,
    group_count,
    iterates_batches,
    matrix_bytes,
    obstacle,
)
from tiling_tui.operators.matmul.constraints import AXES, Figures, divide_either_way, share_facts
from tiling_tui.operators.matmul.cost import Estimator
from tiling_tui.operators.matmul.layout import ROUND_ROBIN, STATIC, Layout
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.matmul.search.blocks import search
from tiling_tui.operators.matmul.shares import core_loads
from tiling_tui.operators.problems import SCHEDULES, Tiling
from tiling_tui.terms.arithmetic import round_up


def advice(layout: Layout, v: Figures) -> list[Finding]:
    """`v` holds the shape and a complete tiling."""
    return [
        *_about_shares(layout, v),
        *_about_the_batch(layout, v),
        *_about_staging(layout, v),
        *_about_the_shape(layout),
    ]


def _about_shares(layout: Layout, v: Figures) -> Iterator[Finding]:
    problem = layout.problem
    counts, cores = share_facts(v), v["used_core_num"]
    shares = counts["shares"] * (problem.batch if v["schedule"] == ROUND_ROBIN else group_count(v))
    if counts["shares_k"] > 1:
        facts = {"shares_k": counts["shares_k"], "c_dtype": problem.c_dtype}
        yield finding("split-k-needs-atomic-add", facts, variant="rounded" if layout.c_bytes < 4 else None)
        if layout.a_bits <= 8 and problem.a_dtype not in ("int8", "int4"):
            yield finding("split-k-needs-own-share", {"a_dtype": problem.a_dtype, "single_core_k": v["single_core_k"]})
    if v["schedule"] == ROUND_ROBIN and shares > cores:
        yield finding("round-robin-needs-loop", {"shares": shares, "used_core_num": cores})
    if shares < cores:
        yield finding("matmul-idle-cores", {"shares": shares, "used_core_num": cores, "idle": cores - shares})
    if problem.handles_tails is None and any(v[axis.length] % v[axis.share] for axis in AXES):
        last = {f"last_{axis.length.lower()}": v[axis.length] % v[axis.share] or v[axis.share] for axis in AXES}
        yield finding("matmul-needs-tails", last | {axis.share: v[axis.share] for axis in AXES})


def _about_the_batch(layout: Layout, v: Figures) -> Iterator[Finding]:
    if layout.problem.batch > 1 and v["schedule"] == STATIC:
        facts = {"batch": v["batch"], "groups": group_count(v), "shares": share_facts(v)["shares"]}
        facts |= {"matrix_bytes": matrix_bytes(layout), "l1_bytes": layout.problem.hardware.L1_SIZE}
        facts |= batch_fields(layout, v)
        yield finding("batch-dealing", facts, variant=obstacle(layout, v) or batch_mode(layout, v))


def _about_staging(layout: Layout, v: Figures) -> Iterator[Finding]:
    steps = {field: v[field] for field in ("step_ka", "step_kb", "step_m", "step_n")}
    if not divide_either_way(v["step_ka"], v["step_kb"]):
        yield finding("k-steps-not-nested", steps)
    if max(steps.values()) > 1 and not iterates_batches(layout, v):
        yield finding("steps-need-mdl", steps, variant="groups" if v["step_m"] * v["step_n"] > 1 else None)
    if v["db_l0a"] != v["db_l0b"]:
        yield finding("l0-double-buffer-unpaired", {"db_l0a": v["db_l0a"], "db_l0b": v["db_l0b"]})


def _about_the_shape(layout: Layout) -> Iterator[Finding]:
    problem, hardware = layout.problem, layout.problem.hardware
    n = problem.N
    a_row, b_row = layout.overlong_rows()
    if a_row and b_row:
        yield finding("row-over-65535", {"a_length": a_row, "b_length": b_row}, variant="both")
    elif a_row or b_row:
        yield finding("row-over-65535", {"operand": "A" if a_row > b_row else "B", "length": max(a_row, b_row)})
    aligns_c = layout.writes_through_ub or (problem.is_fused and problem.chip.traits.has_mx)
    if aligns_c and n * layout.c_bytes % hardware.DATABLOCK_SIZE:
        padded_n = round_up(n, max(hardware.DATABLOCK_SIZE // layout.c_bytes, 1))
        facts = {"N": n, "element_bytes": layout.c_bytes, "row_bytes": n * layout.c_bytes, "padded_n": padded_n}
        yield finding("output-row-unaligned", facts, variant=None if layout.writes_through_ub else "ub")
    if layout.dequantises_in_ub:
        yield finding("dequant-on-vector-cores", {"soc": problem.chip.soc})
    if layout.footprint > hardware.HBM_SIZE > 0:
        facts = {"bytes_needed": layout.footprint, "bytes_available": hardware.HBM_SIZE}
        yield finding("matrices-exceed-memory", facts)


class MatmulOperator:
    def __init__(self, problem: MatmulProblem) -> None:
        self._problem = problem
        self._layout = Layout(problem)

    @cached_property
    def _estimator(self) -> Estimator:
        return Estimator(self._layout)

    def rules(self) -> Sequence[Constraint]:
        return constraints.hardware_rules(self._layout) + constraints.kernel_rules(self._layout)

    def space(self) -> Sequence[Constraint]:
        return space.space_rules(self._layout)

    def ranges(self) -> Mapping[str, tuple[int, int]]:
        return space.field_ranges(self._layout)

    def search(self, control: Control, runners_up: bool = False) -> SearchOutcome:
        return search(self._layout, [*self.rules(), *self.space()], control, runners_up)

    def complete(self, given: Tiling) -> dict[str, int]:
        tiling = {"single_core_k": self._problem.K, "step_m": 1, "step_n": 1, "schedule": STATIC, **given}
        if "used_core_num" not in tiling and {"single_core_m", "single_core_n"} <= tiling.keys():
            shares = constraints.share_count(self._with_shape(tiling))
            launched = tiling.get("launch_blocks", self._layout.core_limit) * self._layout.cores_per_block
            cores = min(shares * self._problem.batch, launched, self._layout.core_limit)
            tiling["used_core_num"] = max(
                cores - cores % shares if tiling["schedule"] == STATIC and cores > shares else cores, 1
            )
        if "used_core_num" in tiling:
            tiling.setdefault("launch_blocks", self._layout.launch_blocks(tiling["used_core_num"]))
        return {field: tiling[field] for field in self._problem.result_fields if field in tiling}

    def estimate(self, tiling: Tiling) -> Estimate | None:
        sizes = (value for field, value in tiling.items() if field not in ("iterate_order", "schedule"))
        if min(sizes) < 1 or self._problem.hardware.aic_core_num < 1:
            return None
        return self._estimator.estimate(tiling)

    def result_fields(self, tiling: Tiling) -> dict[str, Any]:
        fields: dict[str, Any] = {field: tiling[field] for field in self._problem.result_fields}
        fields["schedule"] = SCHEDULES[tiling["schedule"] == ROUND_ROBIN]
        return fields | batch_fields(self._layout, self._with_shape(tiling)) if self._problem.batch > 1 else fields

    def memory_use(self, tiling: Tiling) -> Sequence[MemoryUse]:
        layout, hardware = self._layout, self._problem.hardware
        m, n, k = tiling["base_m"], tiling["base_n"], tiling["base_k"]
        in_l1 = tuple(part for part in constraints.l1_allocations(layout, tiling) if part.name)
        uses = [
            MemoryUse("L0A", hardware.L0A_SIZE, (Allocation("A", layout.l0a_block(m, k), tiling["db_l0a"]),)),
            MemoryUse("L0B", hardware.L0B_SIZE, (Allocation("B", layout.l0b_block(n, k), tiling["db_l0b"]),)),
            MemoryUse("L0C", hardware.L0C_SIZE, (Allocation("C", layout.l0c_block(m, n), tiling["db_l0c"]),)),
            MemoryUse("L1", hardware.L1_SIZE, in_l1),
        ]
        if layout.has_bias_table:
            uses.append(MemoryUse("BT", hardware.BT_SIZE, (Allocation("bias", layout.bias_table(n)),)))
        return [*uses, ub_use(self._problem, tiling, lambda v: constraints.api_ub_buffers(layout, v))]

    def core_loads(self, tiling: Tiling) -> Sequence[int]:
        return core_loads(self._with_shape(tiling), self._layout.core_limit)

    def advice(self, tiling: Tiling) -> Sequence[Finding]:
        return advice(self._layout, self._with_shape(tiling))

    def _with_shape(self, tiling: Tiling) -> dict[str, int]:
        return {**self._problem.shape, **tiling}


def bind(problem: MatmulProblem) -> MatmulOperator:
    return MatmulOperator(problem)
