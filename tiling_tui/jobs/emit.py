"""A solved problem as code: a tiling to paste, or a whole operator."""

from dataclasses import replace
from pathlib import Path

from tiling_tui.core.files import write_folder
from tiling_tui.core.findings import Finding, Report, by_severity
from tiling_tui.core.rulebook import finding
from tiling_tui.jobs.solve import Solved
from tiling_tui.operators.bucket_code import bucket_code
from tiling_tui.operators.listing import host_code
from tiling_tui.operators.project import NotWritable, Project, project_of


def solved_code(solved: Solved, language: str) -> str:
    """For a solve that found a tiling. A range gives its table of buckets."""
    assert solved.reading.problem and solved.best
    if solved.ranged:
        return bucket_code(solved.reading.problem, solved.ranged.buckets, language)
    return host_code(solved.reading.problem, solved.best.tiling, language)


def solved_project(solved: Solved, name: str | None = None) -> Project:
    """For a solve that found a tiling. Raises NotWritable."""
    assert solved.reading.problem and solved.best
    return project_of(solved.reading.problem, solved.best.tiling, solved.ranged.buckets if solved.ranged else (), name)


def write_project(
    report: Report[Solved], folder: Path, *, name: str | None = None, overwrite: bool = False
) -> Report[Solved]:
    """A solve that failed comes back as it is. Otherwise `files` lists what was written."""
    if report.status != "ok" or not (report.detail and report.detail.best):
        return report
    try:
        project = solved_project(report.detail, name)
        write_folder(folder, project.files, overwrite=overwrite)
    except NotWritable as refusal:
        return _refused(report, refusal.finding)
    except OSError as error:
        variant = "exists" if isinstance(error, FileExistsError) else "failed"
        facts = {"file": error.filename, "reason": error.strerror}
        return _refused(report, finding("output-not-written", facts, variant=variant))
    fields = {**report.fields, "files": [str(folder / path) for path in project.files]}
    return replace(report, findings=by_severity((*report.findings, *project.findings)), fields=fields)


def _refused(report: Report[Solved], reason: Finding) -> Report[Solved]:
    return replace(report, status="error", findings=(reason, *report.findings))
