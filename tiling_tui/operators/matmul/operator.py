"""The MatMul operator, as the solver, Z3, the checker and the screens see it."""

from collections.abc import Mapping, Sequence
from typing import Any

from tiling_tui.base.control import Control
from tiling_tui.base.findings import Finding
from tiling_tui.operators.interface import Allocation, Constraint, Estimate, MemoryUse, SearchOutcome
from tiling_tui.operators.matmul import constraints, space
from tiling_tui.operators.matmul.advice import advice
from tiling_tui.operators.matmul.estimates import Estimator
from tiling_tui.operators.matmul.layout import ROUND_ROBIN, STATIC, Layout
from tiling_tui.operators.matmul.search.blocks import search
from tiling_tui.operators.matmul.shares import core_loads
from tiling_tui.operators.ub_rule import ub_use
from tiling_tui.problem.problems import SCHEDULES, MatmulProblem, Tiling


class MatmulOperator:
    def __init__(self, problem: MatmulProblem) -> None:
        self._problem = problem
        self._layout = Layout(problem)

    def rules(self) -> Sequence[Constraint]:
        return constraints.hardware_rules(self._layout) + constraints.kernel_rules(self._layout)

    def space(self) -> Sequence[Constraint]:
        return space.space_rules(self._layout)

    def ranges(self) -> Mapping[str, tuple[int, int]]:
        return space.field_ranges(self._layout)

    def search(self, control: Control) -> SearchOutcome:
        return search(self._layout, control)

    def complete(self, given: Tiling) -> dict[str, int]:
        tiling = {"single_core_k": self._problem.K, "step_m": 1, "step_n": 1, "schedule": STATIC, **given}
        if "used_core_num" not in tiling and {"single_core_m", "single_core_n"} <= tiling.keys():
            shares = constraints.share_count(self._with_shape(tiling))
            launched = tiling.get("launch_blocks", self._layout.core_limit) * self._layout.cores_per_block
            tiling["used_core_num"] = max(min(shares, launched, self._layout.core_limit), 1)
        if "used_core_num" in tiling:
            tiling.setdefault("launch_blocks", self._layout.launch_blocks(tiling["used_core_num"]))
        return {field: tiling[field] for field in self._problem.result_fields if field in tiling}

    def estimate(self, tiling: Tiling) -> Estimate | None:
        sizes = (value for field, value in tiling.items() if field not in ("iterate_order", "schedule"))
        if min(sizes) < 1 or self._problem.hardware.aic_core_num < 1:
            return None
        return Estimator(self._layout).estimate(tiling)

    def result_fields(self, tiling: Tiling) -> dict[str, Any]:
        fields = {field: tiling[field] for field in self._problem.result_fields}
        return {**fields, "schedule": SCHEDULES[tiling["schedule"] == ROUND_ROBIN]}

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
