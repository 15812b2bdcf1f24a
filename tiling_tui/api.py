"""The public Python API. It takes and returns the same documents as the command line, and never exits or prints.

A document is a mapping, a file's text or a `Path`. A fault in it comes back as a result whose `status` is `error`.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tiling_tui.chips.table import Chip, named_chip
from tiling_tui.core.findings import Report
from tiling_tui.core.source import Source, source_from
from tiling_tui.inputs.chips import unknown_chip
from tiling_tui.inputs.files import UnusableFile, read_file
from tiling_tui.inputs.kinds import identify
from tiling_tui.inputs.operator_folders import UnusableProject
from tiling_tui.jobs.diagnosis import GivenProject
from tiling_tui.render.documents import report_document

__all__ = ["check", "diagnose", "solve", "validate", "write_project"]

_Document = Mapping[str, Any] | str | bytes | os.PathLike[str]
_Log = str | bytes | os.PathLike[str]


def solve(problem: _Document, *, soc: str | None = None) -> dict[str, Any]:
    """A problem with a range of shapes gives `buckets`."""
    from tiling_tui.jobs.solve import solve as job

    return _run(lambda chip: job(_given(problem), chip=chip), soc)


def write_project(
    problem: _Document,
    folder: str | os.PathLike[str],
    *,
    soc: str | None = None,
    name: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Solves the problem and writes it as a whole operator. The result is that of `solve`, with `files`."""
    from tiling_tui.jobs.emit import write_project as write
    from tiling_tui.jobs.solve import solve as job

    return _run(lambda chip: write(job(_given(problem), chip=chip), Path(folder), name=name, overwrite=overwrite), soc)


def validate(problem: _Document, *, soc: str | None = None, fix: bool = False) -> dict[str, Any]:
    """With the status `ok`, the complete document is under `input`. `fix` applies the safe fixes first."""
    from tiling_tui.jobs.validate import validate as job

    return _run(lambda chip: job(_given(problem), chip=chip, fix=fix), soc)


def check(subject: _Document, *, soc: str | None = None, values: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Judges an operator's folder or one case of it, host code, setter calls or a tiling. `values` are `--set`'s."""
    from tiling_tui.jobs.check import check as job

    def judged(chip: Chip | None) -> Report[Any]:
        given = identify(Path(subject)) if isinstance(subject, os.PathLike) else _given(subject)
        return job(given, chip=chip, values=values)

    return _run(judged, soc)


def diagnose(
    *logs: _Log, problem: _Document | None = None, soc: str | None = None, baseline: _Log | None = None
) -> dict[str, Any]:
    """Each log or profile is its text, or a `Path`. `problem` may be an operator, as for `check`."""
    from tiling_tui.jobs.diagnose import diagnose as job

    def diagnosed(chip: Chip | None) -> Report[Any]:
        given = None if problem is None else _project(problem) or _given(problem)
        return job([_log(log) for log in logs], given=given, chip=chip, baseline=[_log(baseline)] if baseline else [])

    return _run(diagnosed, soc)


def _log(log: _Log) -> Source | Path:
    return source_from("<log>", log) if isinstance(log, str | bytes) else Path(log)


def _project(document: _Document) -> GivenProject | None:
    if isinstance(document, os.PathLike) and identify(Path(document)).kind == "project":
        document = {"project": document}
    if not isinstance(document, Mapping) or "project" not in document:
        return None
    from tiling_tui.cann.project.cases import request_from

    return GivenProject(Path(document["project"]), request_from(document))


def _given(document: _Document) -> Source | Mapping[str, Any]:
    if isinstance(document, str | bytes):
        return source_from("<input>", document)
    if isinstance(document, os.PathLike):
        return read_file(Path(document))
    if not isinstance(document, Mapping):
        raise TypeError(f"a document is a mapping, the text of a file or a Path, not {type(document).__name__}")
    if isinstance(project := document.get("project"), os.PathLike):
        return {**document, "project": os.fspath(project)}
    return document


def _run(job: Callable[[Chip | None], Report[Any]], soc: str | None) -> dict[str, Any]:
    chip = named_chip(soc) if soc else None
    try:
        return report_document(Report("error", (unknown_chip(soc),)) if soc and chip is None else job(chip))
    except (UnusableFile, UnusableProject) as unusable:
        return report_document(Report("error", (unusable.finding,)))
