"""A running job's phase, with a bar only when the job knows how far it is."""

import time
from typing import Any

from textual.content import Content

from tiling_tui.app.parts.words import MUTED, Drawing, bar, joined, stacked, styled
from tiling_tui.core.control import Progress
from tiling_tui.core.text import text

TICK_S = 0.1
BAR_WIDTH = 60


class ProgressView(Drawing):
    def __init__(self, **options: Any) -> None:
        super().__init__(self.draw, **options)
        self.progress = Progress("starting")
        self._started = time.monotonic()

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._started

    def on_mount(self) -> None:
        self.set_interval(TICK_S, self._tick)

    def restart(self) -> None:
        self.progress, self._started = Progress("starting"), time.monotonic()

    def update(self, progress: Progress) -> None:
        """Drawn at the next tick, so that a flood of updates costs nothing."""
        self.progress = progress

    def draw(self, width: int) -> Content:
        phase = styled(text(f"common.phase.{self.progress.phase}"), "bold")
        lines = [joined(phase, styled(f"  {self.elapsed_s:.1f} s", MUTED))]
        if (settled := self.progress.settled) is not None:
            lines.append(joined(bar(settled, min(width - 6, BAR_WIDTH)), f" {int(settled * 100)}%"))
        return stacked(lines)

    def _tick(self) -> None:
        if self.display:
            self.reword()
