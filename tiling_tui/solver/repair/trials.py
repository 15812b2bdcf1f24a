"""Tries a patch for real: reads the patched document and solves it again."""

import time
from collections.abc import Mapping
from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control, Progress
from tiling_tui.core.findings import Patch
from tiling_tui.core.patches import apply_patch
from tiling_tui.inputs.problem import Reading, read_problem
from tiling_tui.operators.interface import Estimate, Operator, operator_for
from tiling_tui.operators.problems import Problem, Tiling

TRIAL_PATIENCE_S = 1.0
"""Of CPU time. A repair is proved by any tiling, so the hunt for the best one may not hold up the explanation."""
LIMIT_MARGIN = 4
"""A busy machine may be this many times slower."""

Outcome = Mapping[str, Any]
"""What a verified fix leads to: the result fields and `time_us`."""


class ProblemCase(NamedTuple):
    """A document that was read, with what it takes to read it again."""

    reading: Reading
    problem: Problem
    """Without its `tiling` when the job is to solve it."""
    chosen_chip: Chip | None
    size: int | None = None
    """Of a document with a range of shapes, the one size that `problem` is."""

    def patched(self, patch: Patch) -> Problem | None:
        """`patch` is in the user's own spelling. None when the patched document cannot be read."""
        document = apply_patch(self.reading.document, patch)
        problem = read_problem(document, chip=self.chosen_chip, with_fixes=False).problem
        if problem and problem.sizes and self.size:
            problem = problem.at(self.size)
        return replace(problem, tiling=None) if problem and self.problem.tiling is None else problem


class _Trial(Control):
    def __init__(self, budget: Control, limit_ms: int) -> None:
        """A tiling must turn up well within the document's own limit, or the repair would time out when applied."""
        super().__init__()
        self._budget, self._has_tiling = budget, False
        self._too_late_at = time.thread_time() + (limit_ms / 1000 / LIMIT_MARGIN or inf)
        self._enough_at = time.thread_time() + TRIAL_PATIENCE_S

    def report(self, progress: Progress) -> None:
        self._has_tiling |= progress.best_us is not None

    def raise_if_cancelled(self) -> None:
        self._budget.raise_if_cancelled()

    def should_stop(self) -> bool:
        return self._budget.should_stop() or time.thread_time() >= (
            self._enough_at if self._has_tiling else self._too_late_at
        )


def solved_outcome(problem: Problem, budget: Control) -> Outcome | None:
    operator = operator_for(problem)
    best = operator.search(_Trial(budget, problem.timeout_ms)).best
    return outcome_of(operator, best.tiling, best.estimate) if best else None


def outcome_of(operator: Operator, tiling: Tiling, estimate: Estimate | None) -> Outcome:
    return operator.result_fields(tiling) | ({"time_us": round(estimate.time_us, 3)} if estimate else {})
