"""One line of progress on standard error, when that is a terminal."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from tiling_tui.core.catalogue import t, word
from tiling_tui.core.control import Control, Progress
from tiling_tui.render.columns import DEFAULT_COLUMNS, clipped, display_width, terminal_columns

# Most solves end sooner than this, and show no bar at all.
FIRST_DRAW_S = 0.25
REDRAW_S = 0.1
BAR_WIDTH = 16


class ProgressBar(Control):
    """Redraws from a thread of its own, so that the clock runs even while Z3 reports nothing."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__(self._note)
        self.finished_rows: int | None = None
        """For a batch, which has no known length."""
        self._stream = stream
        self._latest = Progress("starting")
        self._drawn_width = 0
        self._drawing = threading.Lock()
        self._closed = threading.Event()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Keeps the line clear while something else is printed."""
        with self._drawing:
            if self._drawn_width:
                self._write("")
            yield

    def redraw_until_closed(self) -> None:
        delay = FIRST_DRAW_S
        while not self._closed.wait(delay):
            delay = REDRAW_S
            with self._drawing:
                if not self._closed.is_set():
                    self._write(clipped(self.line(), (terminal_columns(self._stream) or DEFAULT_COLUMNS) - 1))

    def close(self) -> None:
        with self.hidden():
            self._closed.set()

    def line(self) -> str:
        progress = self._latest
        clock = f"{self.elapsed_ms / 1000:.1f}" + (f"/{self.limit_ms / 1000:g}" if self.limit_ms else "") + " s"
        parts = [] if self.finished_rows is None else [t("solve.progress.rows", count=self.finished_rows)]
        parts.append(t(f"common.phase.{progress.phase}"))
        if progress.settled is not None:
            filled = int(progress.settled * BAR_WIDTH)
            parts.append(f"[{'#' * filled:-<{BAR_WIDTH}}] {int(progress.settled * 100)}%")
        parts.append(clock)
        if progress.best_us is not None:
            parts.append(t("solve.progress.best", time=word(progress.best_us)))
        if progress.bound_us is not None:
            parts.append(t("solve.progress.bound", time=word(progress.bound_us)))
        return "  ".join(parts)

    def _note(self, progress: Progress) -> None:
        self._latest = progress

    def _write(self, line: str) -> None:
        # Spaces rub out the old line on any terminal, even one without escape codes.
        self._stream.write(f"\r{line}{' ' * (self._drawn_width - display_width(line))}\r")
        self._stream.flush()
        self._drawn_width = display_width(line)


@contextmanager
def progress_bar(stream: TextIO | None = None) -> Iterator[ProgressBar]:
    stream = stream or sys.stderr
    bar = ProgressBar(stream)
    if stream is not None and stream.isatty():
        threading.Thread(target=bar.redraw_until_closed, daemon=True).start()
    try:
        yield bar
    finally:
        bar.close()
