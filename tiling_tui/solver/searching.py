"""Runs an operator's search, and turns to Z3 when the search is slow to find anything."""

import time
from typing import NamedTuple

from tiling_tui.core.control import Control, Progress
from tiling_tui.operators.interface import Candidate, Operator, SearchOutcome
from tiling_tui.operators.problems import Problem, Tiling

PATIENCE_S = 0.4
"""Of CPU time without any tiling. Unless time runs out, it decides only how soon `unsat` is proved."""
GRACE_MS = 3500
"""What explaining and repairing may take beyond the job's own limit. Starting up takes the rest of five seconds."""
UNLIMITED_JOB_MS = 45_000
"""Their backstop when the job has no limit. Z3's work is also limited in its own units, which no clock affects."""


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
    """The time that a job has left for what follows its search, dealt out phase by phase. It shows no progress."""

    def __init__(self, job: Control, limit_ms: int | None = None, *, outlasts_a_stop: bool = False) -> None:
        super().__init__()
        self._job, self._outlasts_a_stop = job, outlasts_a_stop
        if limit_ms is None and isinstance(job, Budget):
            limit_ms = job.left_ms
        elif limit_ms is None:
            limit_ms = max(int(job.limit_ms + GRACE_MS - job.elapsed_ms), 1) if job.limit_ms else UNLIMITED_JOB_MS
        self._whole_ms = limit_ms
        self.set_limit(limit_ms)

    @classmethod
    def within(cls, job: Control) -> "Budget":
        """Ends when the job does, or its present phase."""
        return cls(job, max(int(job.limit_ms - job.elapsed_ms), 1) if job.limit_ms else 0)

    @property
    def left_ms(self) -> int:
        """Of the present phase."""
        return max(int(self.limit_ms - self.elapsed_ms), 1) if self.limit_ms else UNLIMITED_JOB_MS

    def part(self, share: float) -> "Budget":
        return Budget(self, max(int(self.left_ms * share), 1))

    def start(self, limit_ms: int) -> None:
        """The budget covers every search that runs under it, so the clock keeps going."""

    def begin(self, phase: str, share: float = 1.0) -> None:
        """A phase gets a share of what is left, so that a hard conflict cannot use up the time for a repair."""
        if self._whole_ms:
            self.set_limit(max(int(self.elapsed_ms + (self._whole_ms - self.elapsed_ms) * share), 1))
        self._job.report(Progress(phase))

    @property
    def stopped(self) -> bool:
        return self._job.stopped and not self._outlasts_a_stop

    def should_stop(self) -> bool:
        return super().should_stop() or self.stopped

    def raise_if_cancelled(self) -> None:
        self._job.raise_if_cancelled()
