"""Where something stands in the user's files."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from tiling_tui.core.findings import Evidence
from tiling_tui.core.source import EVIDENCE_WIDTH, Source


class CodeFile:
    def __init__(self, source: Source, is_prelude: bool = False) -> None:
        self.name, self.text = source
        self.is_prelude = is_prelude

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def start_of_line(self, offset: int) -> int:
        return self.line_starts[self.line_of(offset) - 1]

    def end_of_line(self, offset: int) -> int:
        line = self.line_of(offset)
        return self.line_starts[line] - 1 if line < len(self.line_starts) else len(self.text)


class Place(NamedTuple):
    """A stretch of characters. What a macro's body wrote has the place of the macro's use."""

    file: CodeFile
    start: int
    end: int
    from_macro: bool = False
    in_macro: "Place | None" = None
    """Where it stands in the definition of the outermost macro that it passed through."""

    def through(self, last: "Place") -> "Place":
        """The stretch that holds both."""
        if self.file is not last.file:
            return self
        in_macro = self.in_macro and last.in_macro and self.in_macro.through(last.in_macro)
        start, end = min(self.start, last.start), max(self.end, last.end)
        return Place(self.file, start, end, self.from_macro or last.from_macro, in_macro)

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end]

    @property
    def excerpt(self) -> str:
        """On one line, and never long."""
        return " ".join(self.file.text[self.start : min(self.end, self.start + EVIDENCE_WIDTH)].split())

    @property
    def line(self) -> int:
        return self.file.line_of(self.start)

    def evidence(self) -> Evidence:
        """The first line's number, with the text of all its lines."""
        start = max(self.file.start_of_line(self.start), self.start - EVIDENCE_WIDTH // 2)
        lines = self._replace(start=start, end=self.file.end_of_line(max(self.start, self.end - 1)))
        return Evidence(self.file.name, self.line, lines.excerpt)


class TooComplex(Exception):
    """Reading on would take more time or memory than any real host code needs."""


class BadSyntax(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(line, problem)
        self.line, self.problem = line, problem
