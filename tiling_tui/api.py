"""The public Python API. It takes and returns the same documents as the command line, and never exits or prints.

A document is a mapping, or the text of a file. A fault in it comes back as a result whose `status` is `error`.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from tiling_tui.chips.table import Chip, named_chip
from tiling_tui.core.findings import Report
from tiling_tui.core.source import Source, source_from
from tiling_tui.inputs.chips import unknown_chip
from tiling_tui.render.documents import report_document

__all__ = ["check", "diagnose", "solve", "validate"]

_Document = Mapping[str, Any] | str | bytes


def solve(problem: _Document, *, soc: str | None = None) -> dict[str, Any]:
    from tiling_tui.jobs.solve import solve as job

    return _run(lambda chip: job(_given(problem), chip=chip), soc)


def validate(problem: _Document, *, soc: str | None = None, fix: bool = False) -> dict[str, Any]:
    """With the status `ok`, the complete document is under `input`. `fix` applies the safe fixes first."""
    from tiling_tui.jobs.validate import validate as job

    return _run(lambda chip: job(_given(problem), chip=chip, fix=fix), soc)


def check(subject: _Document, *, soc: str | None = None, values: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Judges a problem with its tiling, setter calls, or host code. `values` are those of `--set`."""
    from tiling_tui.jobs.check import check as job

    return _run(lambda chip: job(_given(subject), chip=chip, values=values), soc)


def diagnose(
    *logs: str | bytes | os.PathLike[str], problem: _Document | None = None, soc: str | None = None
) -> dict[str, Any]:
    """Each log is its text, or a `Path` to a file or folder."""
    from tiling_tui.jobs.diagnose import diagnose as job

    sources = [source_from("<log>", log) if isinstance(log, str | bytes) else Path(log) for log in logs]
    return _run(lambda chip: job(sources, given=None if problem is None else _given(problem), chip=chip), soc)


def _given(document: _Document) -> Source | Mapping[str, Any]:
    if isinstance(document, str | bytes):
        return source_from("<input>", document)
    if not isinstance(document, Mapping):
        raise TypeError(f"a document is a mapping, or the text of a file, not {type(document).__name__}")
    return document


def _run(job: Callable[[Chip | None], Report], soc: str | None) -> dict[str, Any]:
    chip = named_chip(soc) if soc else None
    return report_document(Report("error", (unknown_chip(soc),)) if soc and chip is None else job(chip))
