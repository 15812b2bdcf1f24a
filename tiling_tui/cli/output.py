"""Results go to standard output, and everything else to standard error."""

import sys
from collections.abc import Iterable
from typing import TextIO

from tiling_tui.base.findings import Finding, Report
from tiling_tui.wording.columns import terminal_columns, wrapped
from tiling_tui.wording.documents import json_text, report_document


def print_json(report: Report, *, one_line: bool = False) -> int:
    """Returns the exit status."""
    print(json_text(report_document(report), one_line=one_line), flush=True)
    return report.exit_status


def print_text(*paragraphs: str) -> None:
    _print_for_a_person("\n\n".join(filter(None, paragraphs)), sys.stdout)


def print_aside(findings: Iterable[Finding]) -> None:
    if findings := list(findings):
        from tiling_tui.wording.plain_text import findings_text

        _print_for_a_person(findings_text(findings), sys.stderr)


def _print_for_a_person(content: str, stream: TextIO) -> None:
    from tiling_tui.wording.plain_text import printable  # A JSON result does not pay for its patterns.

    print(wrapped(printable(content), terminal_columns(stream)), file=stream, flush=True)
