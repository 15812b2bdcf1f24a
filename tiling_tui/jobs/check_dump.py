"""Judges a pasted TCubeTiling dump, as the problem and the tiling that it describes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from tiling_tui.base.chips import Chip
from tiling_tui.base.control import Control
from tiling_tui.base.findings import Finding, Report, by_severity
from tiling_tui.base.source import Source
from tiling_tui.hostcode.dump import Dump, read_dump
from tiling_tui.hostcode.overwrites import with_evidence
from tiling_tui.hostcode.stated import setting_value
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.rulebook.engine import finding


def check_dump(
    source: Source, *, chip: Chip | None = None, values: Mapping[str, Any] | None = None, control: Control | None = None
) -> Report:
    """The result's `input` is the document that was judged, and to which its patches apply."""
    dump = read_dump(source, chip, {name: setting_value(value) for name, value in (values or {}).items()})
    report = check_tiling(dump.document, chip=chip, control=control)
    findings = (*(with_evidence(found, dump.evidence) for found in report.findings), *_notes(dump))
    return replace(report, findings=by_severity(findings), fields={**report.fields, "input": dump.document})


def _notes(dump: Dump) -> Iterator[Finding]:
    if dump.unused:
        yield finding("value-not-used", {"names": dump.unused}, variant="dump")
    if dump.assumed:
        settings = [f"{name}={str(value).lower()}" for name, value in dump.assumed.items()]
        yield finding("dump-assumption", {"assumed": settings})
    if dump.tilings > 1:
        yield finding("dump-assumption", {"tilings": dump.tilings}, variant="last")
