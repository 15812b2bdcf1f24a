"""A file of many problems as one job, which reports each row as it is finished."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control, Progress
from tiling_tui.core.findings import Report
from tiling_tui.core.source import Source
from tiling_tui.inputs.batch import read_batch
from tiling_tui.inputs.files import UnusableFile, open_file
from tiling_tui.inputs.kinds import Input, identify_document
from tiling_tui.jobs.check import check_batch
from tiling_tui.jobs.solve import solve_batch
from tiling_tui.render.plain_text import summary_of


class Counted(NamedTuple):
    rows: int


class FinishedRow(NamedTuple):
    given: Input
    summary: str
    report: Report
    """Without its detail, which would make a long table heavy."""


def solve_rows(batch: Path | Source, *, chip: Chip | None, control: Control) -> Report:
    try:
        control.report(Progress("reading", item=Counted(sum(1 for _ in _rows(batch)))))
        for source in _rows(batch):
            if control.stopped:
                break
            row = identify_document(source)
            if row.kind in ("problem", "platform"):
                reports = solve_batch([source], chip=chip, control=control)
            else:
                reports = check_batch([row], chip=chip, control=control)
            for report in reports:
                light = Report(report.status, report.findings, report.fields, report.repair)
                control.report(Progress("reading", item=FinishedRow(row, summary_of(report), light)))
    except UnusableFile as unusable:
        return Report("error", (unusable.finding,))
    return Report("ok")


def _rows(batch: Path | Source) -> Iterator[Source]:
    with open_file(batch) if isinstance(batch, Path) else io.BytesIO(batch.text.encode(errors="replace")) as stream:
        yield from read_batch(stream, str(batch) if isinstance(batch, Path) else batch.name)
