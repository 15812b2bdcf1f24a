"""`profile`: a table as `text`, or the figures of one kernel; with `type`, it is a row of a summary."""

from pathlib import Path

from tests.profiles.writing import launch, summary, task
from tiling_tui.cann.project.cases import request_from
from tiling_tui.chips.table import find_chip
from tiling_tui.core.source import Source
from tiling_tui.jobs.profile import diagnose_profile
from tiling_tui.jobs.profile_project import ProfiledProject


def run(content):
    figures = dict(content)
    given, baseline, soc = (figures.pop(key, None) for key in ("input", "baseline", "soc"))
    if (case := figures.pop("project", None)) is not None:
        given = ProfiledProject(Path(__file__).parents[2] / "examples" / "gelu", request_from(case))
    options = {"given": given, "baseline": _tables(baseline) if baseline else (), "chip": soc and find_chip(soc)}
    return diagnose_profile(_tables(figures), **options).findings


def _tables(figures):
    if "text" in figures:
        return [Source("example.csv", figures["text"])]
    return [summary(task(**figures))] if "type" in figures else launch(**figures)
