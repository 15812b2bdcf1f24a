"""How a face watches and steers a job while it runs."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

REPORT_INTERVAL_S = 0.05


class Progress(NamedTuple):
    phase: str
    """Worded by the catalogue key `common.phase.<phase>`."""
    settled: float | None = None
    """The share of the work that is done, from 0 to 1, or None when it cannot be known."""
    best_us: float | None = None
    bound_us: float | None = None
    item: Any = None
    """One finished part of the job, such as a row of a batch. Progress that carries one is never dropped."""


class Cancelled(Exception):
    """The user cancelled the job."""


class Control:
    """Jobs call `start`, `report` and `should_stop`; a face calls the rest, from any thread."""

    def __init__(self, on_progress: Callable[[Progress], None] | None = None) -> None:
        self._on_progress = on_progress
        self._started = time.monotonic()
        self._limit_ms = 0
        self._chosen_limit_ms: int | None = None
        self._reported_at = 0.0
        self._phase = ""
        self._stopped = False
        self._cancelled = False

    def start(self, limit_ms: int) -> None:
        """Start the clock for one problem. A limit of 0 means none."""
        self._started = time.monotonic()
        self._limit_ms = limit_ms

    @property
    def elapsed_ms(self) -> float:
        return (time.monotonic() - self._started) * 1000

    @property
    def limit_ms(self) -> int:
        return self._limit_ms if self._chosen_limit_ms is None else self._chosen_limit_ms

    @property
    def stopped(self) -> bool:
        return self._stopped

    def should_stop(self) -> bool:
        """Whether to hand back the best so far. Raises Cancelled when nothing is wanted any more."""
        self.raise_if_cancelled()
        return self._stopped or 0 < self.limit_ms <= self.elapsed_ms

    def raise_if_cancelled(self) -> None:
        if self._cancelled:
            raise Cancelled

    def report(self, progress: Progress) -> None:
        if self._on_progress is None:
            return
        now = time.monotonic()
        is_news = progress.item is not None or progress.phase != self._phase or progress.settled == 1
        if is_news or now - self._reported_at >= REPORT_INTERVAL_S:
            self._reported_at, self._phase = now, progress.phase
            self._on_progress(progress)

    def set_limit(self, limit_ms: int) -> None:
        self._chosen_limit_ms = limit_ms

    def stop(self) -> None:
        self._stopped = True

    def cancel(self) -> None:
        self._cancelled = True

    def side_job(self, limit_ms: int) -> "Control":
        """A silent control with a budget of its own, which is cancelled together with this one."""
        return _SideControl(self, limit_ms)


class _SideControl(Control):
    def __init__(self, parent: Control, limit_ms: int) -> None:
        super().__init__()
        self._parent = parent
        self.set_limit(limit_ms)

    def start(self, limit_ms: int) -> None:
        """The budget covers everything run under this control, so the clock keeps going."""

    def raise_if_cancelled(self) -> None:
        self._parent.raise_if_cancelled()
        super().raise_if_cancelled()
