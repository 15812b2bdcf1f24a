"""The operator for any kernel that works along rows."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.operators.box_search import BoxSearch, Checks
from tiling_tui.operators.common_rules import BUFFER_COUNTS, listed_buffers, ub_budget, user_constraints
from tiling_tui.operators.interface import Constraint, Estimate, MemoryUse, SearchOutcome
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.rows import constraints
from tiling_tui.operators.rows.kernel import RowProblem
from tiling_tui.operators.rows.space import RowCost, RowSpace
from tiling_tui.operators.stream_cost import VectorWork


class RowOperator:
    def __init__(self, problem: RowProblem) -> None:
        self.kernel, self._problem = problem.row_kernel(), problem

    @cached_property
    def _cost(self) -> RowCost:
        return RowCost(self.kernel)

    def rules(self) -> Sequence[Constraint]:
        return constraints.row_rules(self.kernel)

    def space(self) -> Sequence[Constraint]:
        return self.kernel.space()

    def ranges(self) -> Mapping[str, tuple[int, int]]:
        hardware = self._problem.hardware
        return {
            "block_dim": (1, hardware.aiv_core_num),
            "buf_num": (BUFFER_COUNTS[0], BUFFER_COUNTS[-1]),
            "tile_rows": (1, constraints.MOST_ROWS_IN_A_COPY),
            "tile_cols": (1, max(hardware.UB_SIZE // self.kernel.element_bytes, 1)),
        }

    def search(self, control: Control, runners_up: bool = False) -> SearchOutcome:
        problem, space = self._problem, RowSpace(self.kernel, self._cost)
        on_boxes = [*user_constraints(problem), *constraints.tail_rules(self.kernel), *self.space()]
        if problem.ub_buffers:
            on_boxes.append(constraints.row_ub(self.kernel))
        checks = Checks(problem.shape, on_boxes, [*self.rules(), *self.space()])
        search = BoxSearch(space, checks, self._cost.estimate, control)
        return search.run(space.boxes(), optimize=problem.optimize, runners_up=runners_up)

    def complete(self, given: Tiling) -> dict[str, int]:
        return dict(given)

    def estimate(self, tiling: Tiling) -> Estimate | None:
        if min(tiling[field] for field in self._problem.result_fields) < 1:
            return None
        return self._cost.estimate(tiling)

    def work(self, tiling: Tiling) -> VectorWork:
        return self._cost.work(tiling)

    def result_fields(self, tiling: Tiling) -> dict[str, Any]:
        buffers = listed_buffers(self.memory_use(tiling)[0])
        return {field: tiling[field] for field in self._problem.result_fields} | {"buffers": buffers}

    def memory_use(self, tiling: Tiling) -> Sequence[MemoryUse]:
        return [ub_budget(self._problem, tiling, self.kernel.buffers, selects=self.kernel.selects)]

    def core_loads(self, tiling: Tiling) -> Sequence[int]:
        used = tiling["block_dim"]
        cores = range(self._problem.hardware.aiv_core_num)
        each = self._problem.cols if self.kernel.writes_rows else 1
        return [len(self.kernel.share(core, used)) * each if core < used else 0 for core in cores]

    def advice(self, tiling: Tiling) -> Sequence[Finding]:
        problem = self._problem
        tail_free = all(rule.holds({**problem.shape, **tiling}) for rule in constraints.no_tails(self.kernel))
        if tail_free or problem.handles_tails is not None:
            return []
        return [finding("rows-need-tails", {**problem.shape, **tiling})]


bind = RowOperator
