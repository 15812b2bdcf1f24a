"""`check` on operator projects: one, or all that some folders and changed files belong to."""

import argparse
import contextlib
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tiling_tui.cann.project.cases import request_from
from tiling_tui.chips.table import Chip
from tiling_tui.cli.progress_bar import ProgressBar, progress_bar
from tiling_tui.cli.streams import Unusable, print_aside, print_json, print_line, redirected
from tiling_tui.core.catalogue import t
from tiling_tui.core.control import Control, Progress
from tiling_tui.core.findings import Finding
from tiling_tui.core.source import Source
from tiling_tui.inputs.operator_folders import UnusableProject
from tiling_tui.jobs.project import check_project, joined_reports, projects_among
from tiling_tui.render.plain_text import printable
from tiling_tui.render.project_text import finding_lines, project_paragraphs

QUIET_MS = 1000
"""A check that ends sooner than this shows its findings only once."""


def run_projects(
    args: argparse.Namespace, given: list[Path] | Source, case: Mapping[str, Any], chip: Chip | None
) -> int:
    try:
        request = request_from(case)
    except UnusableProject as unusable:
        raise Unusable(unusable.finding) from None
    projects: list[Any] = [given] if isinstance(given, Source) else projects_among(given)
    # Paths are the project's own, unless they would then be of no use from here.
    is_whole = isinstance(given, Source) or (len(given) == 1 and given[0].is_dir())
    reports = []
    for project in projects:
        with progress_bar() as bar:
            report = check_project(project, request, chip=chip, control=_announcing(bar))
        if (
            len(args.files) > 1
            and isinstance(project, list)
            and report.findings[:1]
            and report.findings[0].cause == "operator-not-found"
        ):
            print(printable(t("project.not_a_project", file=", ".join(map(str, project)))), file=sys.stderr)
        else:
            reports.append(report)
    report = reports[0] if len(reports) == 1 and (is_whole or args.json) else joined_reports(reports)
    report = redirected(report, "check", args.files[0], None) if len(args.files) == 1 else report
    if args.json:
        return print_json(report)
    if report.detail is None:
        print_aside(report.findings)
    elif args.diff:
        with contextlib.suppress(BrokenPipeError):
            sys.stdout.buffer.write(report.detail.diff)  # In the files' own encodings.
            sys.stdout.flush()
        if report.status != "ok" and not report.detail.diff:
            print(t("project.no_diff"), file=sys.stderr)
    elif report.detail.operators:
        # Not wrapped: an editor reads each finding from one line.
        print_line(printable("\n\n".join(project_paragraphs(report))))
    return report.exit_status


def _announcing(bar: ProgressBar) -> Control:
    """Shows each error on a terminal as soon as it is known, while the sweep goes on."""
    waiting: list[Finding] = []

    def announce(progress: Progress) -> None:
        bar.report(progress)
        waiting.extend([progress.item] if isinstance(progress.item, Finding) else [])
        while waiting and bar.elapsed_ms > QUIET_MS:
            with bar.hidden():
                print(
                    printable(t("project.found_already", finding=next(finding_lines(waiting.pop(0))))), file=sys.stderr
                )

    return Control(announce if sys.stderr is not None and sys.stderr.isatty() else None)
