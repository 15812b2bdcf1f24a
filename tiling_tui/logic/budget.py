"""The time allowed for explaining a failure, apart from the time allowed for solving."""

from tiling_tui.base.control import Control, Progress

EXPLAIN_LIMIT_MS = 15000
"""For each phase, as a backstop. Z3's work is limited in its own units, so that answers do not depend on speed."""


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
