"""Writes to a terminal that may go away, as when an SSH connection drops.

Textual's writer thread would die of the error, and the app would then wait for ever for room in that thread's queue.
"""

from contextlib import suppress
from typing import IO


class TerminalOutput:
    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._file.flush()
