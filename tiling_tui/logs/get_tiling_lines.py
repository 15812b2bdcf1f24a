"""Hands the lines around a failed GetTiling to the reader that knows its causes.

A healthy INFO log is full of such lines, so they are looked for only once a failure has been seen.
"""

from collections import deque
from typing import TYPE_CHECKING

from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import Finding
from tiling_tui.logs.blocks import LogBlock
from tiling_tui.logs.line_finder import Interest, LineFinder

if TYPE_CHECKING:
    from tiling_tui.cann.gettiling.log_reader import LogReader

GET_TILING_FAILED = "get-tiling-failed"
_LOOK_BACK_BLOCKS = 4


class GetTilingLines:
    def __init__(self, file: str, chip: Chip | None) -> None:
        self._file, self._chip = file, chip
        self._unread: deque[LogBlock] = deque(maxlen=_LOOK_BACK_BLOCKS)
        self._reading: tuple[LineFinder[None], LogReader] | None = None

    def pass_by(self, block: LogBlock, *, shows_failure: bool) -> None:
        self._unread.append(block)
        if not shows_failure:
            return
        finder, reader = self._reading = self._reading or self._start_reading()
        while self._unread:
            for line, _, _ in finder.lines(self._unread.popleft(), self._file):
                reader.feed(line.number, line.text)

    def findings(self) -> list[Finding]:
        return self._reading[1].findings() if self._reading else []

    def _start_reading(self) -> "tuple[LineFinder[None], LogReader]":
        from tiling_tui.cann.gettiling.log_reader import MARKERS, LogReader  # It loads the whole model of GetTiling.

        return LineFinder([(None, Interest(marker.decode() for marker in MARKERS))]), LogReader(self._file, self._chip)
