"""The search as it runs, and the keys that steer it."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from tiling_tui.app.parts.page import Page
from tiling_tui.app.parts.progress import BAR_WIDTH, ProgressView
from tiling_tui.app.parts.words import GOOD, MUTED, Line, Wording, bar, joined, padded, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.core.control import Progress
from tiling_tui.core.text import text
from tiling_tui.operators.problems import DEFAULT_TIMEOUT_MS

LABEL_WIDTH = 15
SHORTEST_LIMIT_MS = 100
LONGEST_LIMIT_MS = 24 * 3600 * 1000
_TIMED_PHASES = ("searching", "proving", "original", "bucketing", "sweeping", "shrinking")
"""Explaining a failure has a budget of its own."""


class LiveView(ProgressView):
    DEFAULT_CSS = """
    LiveView { padding: 1 2; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.limit_ms = DEFAULT_TIMEOUT_MS

    def update(self, progress: Progress) -> None:
        if self.progress.phase == "starting":
            self.restart()  # The limit counts from the child's first step, not from its launch.
        super().update(progress)

    def draw(self, width: int) -> Content:
        return stacked(self._lines_of_progress(min(width - LABEL_WIDTH - 20, BAR_WIDTH)))

    def _lines_of_progress(self, bar_width: int) -> Iterator[Line]:
        progress, elapsed = self.progress, self.elapsed_s
        yield from (styled(text(f"common.phase.{progress.phase}"), "bold"), "")
        if progress.phase not in _TIMED_PHASES:
            yield _line("time", f"{elapsed:.1f} s")
        elif self.limit_ms:
            clock = f" {elapsed:.1f} / {self.limit_ms / 1000:g} s"
            yield _line("time", joined(bar(elapsed * 1000 / self.limit_ms, bar_width), clock))
        else:
            yield _line("time", text("solving.live.no_limit", elapsed=f"{elapsed:.1f}"))
        if progress.settled is not None:
            name = "settled" if progress.phase == "searching" else "done"
            yield _line(name, joined(bar(progress.settled, bar_width, GOOD), f" {int(progress.settled * 100)}%"))
        if progress.phase == "searching":
            best = text("solving.time", time=progress.best_us) if progress.best_us else text("solving.live.none_yet")
            yield _line("best", styled(best, "bold"))
            if progress.bound_us:
                yield _line("bound", text("solving.live.bound_is", time=progress.bound_us))


def _line(name: str, value: Line) -> Content:
    return joined(padded(styled(text(f"solving.live.{name}"), MUTED), LABEL_WIDTH), HANG, value)


class SolvingPage(Page):
    """A page whose job is a search that can be stopped, or given more or less time."""

    AUTO_FOCUS: ClassVar[str | None] = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel", "app.key.cancel"),
        Binding("escape", "back", "app.key.back"),
        Binding("s", "stop", "solving.key.stop"),
        Binding("plus,equals_sign", "longer", "solving.key.longer", key_display="+"),
        Binding("minus", "shorter", "solving.key.shorter"),
        Binding("0", "no_limit", "solving.key.no_limit", show=False),
    ]
    _WHILE_SOLVING = ("cancel", "stop", "longer", "shorter", "no_limit")

    def __init__(self, heading: Wording, about: Wording) -> None:
        super().__init__(heading, about)
        self.live = LiveView()

    @property
    def is_solving(self) -> bool:
        return self.job is not None and self.live.display

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in self._WHILE_SOLVING:
            return self.is_solving
        return not self.is_solving if action == "back" else True

    def action_cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def action_stop(self) -> None:
        if self.job:
            self.job.stop()

    def action_longer(self) -> None:
        self._set_limit(min(self.live.limit_ms * 2, LONGEST_LIMIT_MS))

    def action_shorter(self) -> None:
        unlimited = round(self.live.elapsed_s) * 1000 + DEFAULT_TIMEOUT_MS
        self._set_limit(max(self.live.limit_ms // 2, SHORTEST_LIMIT_MS) if self.live.limit_ms else unlimited)

    def action_no_limit(self) -> None:
        self._set_limit(0)

    def _set_limit(self, limit_ms: int) -> None:
        if self.job:
            self.job.set_limit(limit_ms)
            self.live.limit_ms = limit_ms
