"""Runs an operator's search, and turns to Z3 when the search is slow to find anything."""

import time
from typing import NamedTuple

from tiling_tui.core.control import Control, Progress
from tiling_tui.operators.interface import Candidate, Operator, SearchOutcome
from tiling_tui.operators.problems import Problem, Tiling

PATIENCE_S = 0.4
"""Of CPU time without any tiling. Unless time runs out, it decides only how soon `unsat` is proved."""
EXPLAIN_LIMIT_MS = 15000
"""For each phase, as a backstop. Z3's work is limited in its own units, so that answers do not depend on speed."""


class Searched(NamedTuple):
    outcome: SearchOutcome
    is_unsat: bool
    was_cut_short: bool
    settled: float | None


def run_search(problem: Problem, operator: Operator, control: Control, runners_up: bool = False) -> Searched:
    control.start(problem.timeout_ms)
    control.report(Progress("searching", 0.0))
    watch = _Watch(problem, control)
    outcome = operator.search(watch, runners_up)
    settled = watch.progress.settled
    if not (outcome.best or outcome.complete) and watch.tiling and (estimate := operator.estimate(watch.tiling)):
        # Z3 found it within the limit, so it is the best so far.
        return Searched(SearchOutcome(Candidate(watch.tiling, estimate), False, outcome.bound_us), False, True, settled)
    is_unsat = outcome.best is None and (outcome.complete or watch.is_refuted)
    is_done = is_unsat or outcome.complete or (outcome.best is not None and not problem.optimize)
    return Searched(outcome, is_unsat, not is_done, settled)


class _Watch(Control):
    """A search proves `unsat` only by settling its whole space, which Z3 often does much sooner."""

    def __init__(self, problem: Problem, job: Control) -> None:
        super().__init__()
        self._problem, self._job = problem, job
        self._asks_z3_at: float | None = time.thread_time() + PATIENCE_S
        self.progress = Progress("searching")
        self.tiling: Tiling | None = None
        self.is_refuted = False

    def report(self, progress: Progress) -> None:
        self.progress = progress
        if progress.best_us is not None:
            self._asks_z3_at = None
        self._job.report(progress)

    def raise_if_cancelled(self) -> None:
        self._job.raise_if_cancelled()

    def should_stop(self) -> bool:
        if self._asks_z3_at is not None and time.thread_time() >= self._asks_z3_at:
            from tiling_tui.solver.smt.model import feasibility  # A problem that simply solves never loads Z3.

            self._asks_z3_at = None
            self._job.report(Progress("proving", self.progress.settled))
            self.tiling, self.is_refuted = feasibility(self._problem, self._job)
        return self._job.should_stop() or self.is_refuted


class Budget(Control):
    """Ends with its own limit, or when the user stops or cancels the job. Searches under it show no progress."""

    def __init__(self, job: Control, limit_ms: int = EXPLAIN_LIMIT_MS) -> None:
        super().__init__()
        self._job = job
        self.set_limit(limit_ms)

    def begin(self, phase: str) -> None:
        """With the clock set back, so that a hard conflict cannot use up the time for finding a repair."""
        self.start(self.limit_ms)
        self._job.report(Progress(phase))

    @property
    def stopped(self) -> bool:
        return self._job.stopped

    def should_stop(self) -> bool:
        return super().should_stop() or self.stopped

    def raise_if_cancelled(self) -> None:
        self._job.raise_if_cancelled()
