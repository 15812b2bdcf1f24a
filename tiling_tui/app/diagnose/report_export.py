"""The Markdown report, as something to save."""

from functools import partial

from tiling_tui.app.parts.saving import Export
from tiling_tui.app.workspace import Workspace
from tiling_tui.base.findings import Report
from tiling_tui.base.text import text
from tiling_tui.jobs.share_report import circumstances_of
from tiling_tui.wording.markdown_report import markdown_report

REPORT_NAME = "report.md"


def report_exports(report: Report, workspace: Workspace) -> list[Export]:
    """The masked one comes first, and so is the default."""
    chip = workspace.forced_chip or workspace.picked_chip
    circumstances = circumstances_of(report, chip=chip, probe=workspace.probe, fixes_tried=workspace.fixes_tried)
    return [
        Export(
            text(f"diagnose.report.{name}"),
            REPORT_NAME,
            partial(markdown_report, report, circumstances, masked=masked),
            text(f"diagnose.report.{name}_about"),
        )
        for name, masked in (("masked", True), ("unmasked", False))
    ]
