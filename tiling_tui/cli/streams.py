"""What commands read, where `-` is standard input. Results go to standard output, and all else to standard error."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, TextIO

from tiling_tui.cli.arguments import UsageError
from tiling_tui.core.catalogue import t, word
from tiling_tui.core.findings import Finding, Report
from tiling_tui.core.source import Source
from tiling_tui.inputs.files import PROBLEM_LIMIT, UnusableFile, open_file, read_stream
from tiling_tui.render.columns import terminal_columns, wrapped
from tiling_tui.render.documents import json_text, report_document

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


def print_json(report: Report, *, one_line: bool = False) -> int:
    """Returns the exit status."""
    print_line(json_text(report_document(report), one_line=one_line))
    return report.exit_status


def print_line(content: str, stream: TextIO | None = None) -> None:
    """When the reader has left, as `head` does, the command goes on unheard: its exit status must still be true."""
    stream = stream or sys.stdout
    try:
        print(content, file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def redirected(report: Report, command: str, path: str, source: Source | None) -> Report:
    """Names the right command for an input of another kind, in place of whatever its reader made of it."""
    if report.status != "error" or (source is None and not (os.path.isfile(path) or os.path.isdir(path))):
        return report
    from tiling_tui.inputs.kinds import wrong_command

    with suppress(UnusableFile):
        if wrong := wrong_command(command, source or Path(path)):
            return replace(report, findings=(wrong,), repair=None)
    return report


def print_text(*paragraphs: str) -> None:
    _print_for_a_person("\n\n".join(filter(None, paragraphs)), sys.stdout)


def print_aside(findings: Iterable[Finding]) -> None:
    if findings := list(findings):
        from tiling_tui.render.plain_text import findings_text

        _print_for_a_person(findings_text(findings), sys.stderr)


def _print_for_a_person(content: str, stream: TextIO) -> None:
    from tiling_tui.render.plain_text import printable  # A JSON result does not pay for its patterns.

    print_line(wrapped(printable(content), terminal_columns(stream)), stream)
