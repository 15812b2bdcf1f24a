"""What can be saved from a solve or a check."""

from collections.abc import Iterator
from functools import partial

from tiling_tui.app.parts.findings import finding_line
from tiling_tui.app.parts.saving import Export
from tiling_tui.app.parts.words import GOOD, stacked, styled
from tiling_tui.app.solve.outcome import explained_tiling
from tiling_tui.base.findings import Report
from tiling_tui.base.text import text
from tiling_tui.emit.host_code import host_code
from tiling_tui.wording.documents import json_text, report_document

INPUT_NAME = "input.json"
_CODE_NAMES = {"cpp": "tiling.cpp", "pyasc": "tiling.py"}


def input_export(validated: Report) -> Export:
    """`validated` is the report of a `validate` that passed."""
    notes = [finding for finding in validated.findings if finding.severity == "note" and "field" in finding.facts]
    return Export(
        text("solving.export.input"),
        INPUT_NAME,
        lambda: str(validated.detail),
        lambda: stacked([styled(text("solving.export.validated"), GOOD), *map(finding_line, notes)]),
    )


def result_exports(report: Report) -> Iterator[Export]:
    yield Export(text("solving.export.result"), "result.json", lambda: json_text(report_document(report)) + "\n")
    if explained := explained_tiling(report):
        for language, file_name in _CODE_NAMES.items():
            code = partial(host_code, explained.problem, explained.own.tiling, language)
            yield Export(text(f"solving.export.{language}"), file_name, code)
