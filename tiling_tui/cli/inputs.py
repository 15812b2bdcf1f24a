"""The files that commands read, where `-` is standard input."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tiling_tui.base.findings import Finding, Report
from tiling_tui.base.source import Source
from tiling_tui.cli.arguments import UsageError
from tiling_tui.reading.files import PROBLEM_LIMIT, UnusableFile, open_file, read_stream
from tiling_tui.wording.catalogue import t, word

STANDARD_INPUT = "-"


class Unusable(UsageError):
    """An argument names something that cannot be used. `report` says why, with fixes."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(word(findings[0].message))
        self.report = Report("error", findings)


def input_name(path: str | Path) -> str:
    return "stdin" if str(path) == STANDARD_INPUT else str(path)


@contextmanager
def open_input(path: str | Path) -> Iterator[BinaryIO]:
    try:
        if str(path) != STANDARD_INPUT:
            with open_file(path) as stream:
                yield stream
        else:
            yield _standard_input()
    except UnusableFile as unusable:
        raise Unusable(unusable.finding) from None


def read_source(path: str | Path, limit: int = PROBLEM_LIMIT) -> Source:
    with open_input(path) as stream:
        return read_stream(stream, input_name(path), limit)


def _standard_input() -> BinaryIO:
    if sys.stdin is None:
        raise UsageError(t("solve.no_standard_input"))
    if sys.stdin.isatty():
        print(t("solve.waiting_for_input"), file=sys.stderr)
    return sys.stdin.buffer
