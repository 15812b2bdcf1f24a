"""Many shapes, as a table that fills in. Enter opens a row on the screen for one problem."""

import os
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from rich.text import Text as Cell
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import DataTable

from tiling_tui.app import routes
from tiling_tui.app.child.batch import Counted, FinishedRow, solve_rows
from tiling_tui.app.parts.saving import Export, offer_to_save
from tiling_tui.app.parts.words import BAD, GOOD, MUTED, WARN, Drawing, Line, bar, joined, styled
from tiling_tui.app.solve.live import SolvingPage
from tiling_tui.core.catalogue import t, word
from tiling_tui.core.control import Progress
from tiling_tui.core.findings import Report
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.render.documents import json_text, report_document
from tiling_tui.render.table import results_csv

_COLUMNS = {"id": 10, "problem": 29, "status": 9, "time": 6, "answer": 15}
"""Their least widths."""


class BatchTable(DataTable[Cell]):
    DEFAULT_CSS = """
    BatchTable { height: 1fr; scrollbar-size-vertical: 1; overflow-x: hidden; background: $background; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "select_cursor", "solving.key.open_row")]

    def __init__(self) -> None:
        super().__init__(cursor_type="row")
        self.finished: list[FinishedRow] = []
        self._widths: list[int] = []

    def on_resize(self) -> None:
        if self._widths != self._fitting_widths():
            self.reword()

    def reword(self) -> None:
        position, self._widths = self.cursor_row, self._fitting_widths()
        self.clear(columns=True)
        for name, width in zip(_COLUMNS, self._widths, strict=True):
            self.add_column(Cell(t(f"solving.batch.column.{name}")), width=width)
        for number, row in enumerate(self.finished, 1):
            self._add(number, row)
        self.move_cursor(row=position)

    def append(self, row: FinishedRow) -> None:
        self.finished.append(row)
        if self._widths:
            self._add(len(self.finished), row)

    def _fitting_widths(self) -> list[int]:
        """Spare columns go to the id, the problem and the answer."""
        spare = self.outer_size.width - sum(_COLUMNS.values()) - 2 * len(_COLUMNS) - 1
        share = max(spare // 3, 0)
        extra = {"id": share, "problem": share, "answer": spare - 2 * share}
        return [max(width + extra.get(name, 0), 5) for name, width in _COLUMNS.items()]

    def _add(self, number: int, row: FinishedRow) -> None:
        report = row.report
        time_us = (report.fields.get("estimate") or {}).get("time_us", "")
        status = f"{'✓' if report.status == 'ok' else '✗'} {report.status}"
        texts = (str(report.fields.get("id", number)), row.summary, status, word(time_us), _answer(report))
        cells = [Cell(styled(cell).plain.replace("\n", " "), no_wrap=True, overflow="ellipsis") for cell in texts]
        cells[2].stylize("green" if report.status == "ok" else "red")
        self.add_row(*cells)


def _answer(report: Report) -> str:
    """The block or tile, or else the cause."""
    if report.status != "ok":
        return report.findings[0].cause if report.findings else ""
    sides = ("base_m", "base_n", "base_k", "tile_length", "tile_rows", "tile_cols")
    return "×".join(str(report.fields[name]) for name in sides if name in report.fields)


class BatchScreen(SolvingPage):
    DEFAULT_CSS = """
    BatchScreen #tally { padding: 1 1; }
    BatchScreen LiveView { padding: 0 2; height: 6; }
    """
    AUTO_FOCUS = "BatchTable"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("e", "export", "app.key.export")]

    def __init__(self, batch: Path | Source) -> None:
        super().__init__(os.path.basename(batch.name), text("solving.batch.about"))
        self._batch, self._table, self._tally = batch, BatchTable(), Drawing(self._tally_line, id="tally")
        self._total = self._failed = 0
        self._chips: set[str] = set()
        self._ending: Line = ""

    def compose_body(self) -> ComposeResult:
        yield from (self._tally, self._table, self.live)

    def on_mount(self) -> None:
        self.start_job(
            partial(solve_rows, self._batch, chip=self.shell.workspace.forced_chip), self._end, self._advance
        )

    def corner(self) -> str:
        """The chips that the rows were solved for, which need not be this host's."""
        return word(sorted(self._chips)[:2]) + ("…" if len(self._chips) > 2 else "")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "export":
            return bool(self._table.finished) and not self.job
        return super().check_action(action, parameters)

    def on_data_table_row_selected(self, event: DataTable.RowSelected) -> None:
        if self._table.finished:
            self.app.push_screen(routes.screen_for(self._table.finished[event.cursor_row].given))

    def action_export(self) -> None:
        documents: list[Any] = [report_document(row.report) for row in self._table.finished]
        lines = "".join(json_text(document, one_line=True) + "\n" for document in documents)
        table = results_csv((row.summary, row.report) for row in self._table.finished)
        as_json = Export(text("solving.export.result"), "results.jsonl", lambda: lines)
        as_table = Export(text("solving.export.table"), "results.csv", lambda: table)
        came_as_table = self._batch.name.lower().endswith((".csv", ".tsv"))
        offer_to_save(self, *((as_table, as_json) if came_as_table else (as_json, as_table)))

    def _advance(self, progress: Progress) -> None:
        if isinstance(progress.item, Counted):
            self._total = progress.item.rows
        elif isinstance(progress.item, FinishedRow):
            self._table.append(progress.item)
            self._failed += progress.item.report.status != "ok"
            if (soc := progress.item.report.fields.get("soc")) and soc not in self._chips:
                self._chips.add(soc)
                self.refresh_title()
        else:
            self.live.update(progress)
            return
        self.live.restart()
        self._tally.reword()

    def _end(self, report: Report) -> None:
        self.live.display = False
        if report.findings:
            self._ending = report.findings[0].message
        elif len(self._table.finished) < self._total or report.status == "cancelled":
            self._ending = text("solving.batch.stopped")
        self._tally.reword()

    def _tally_line(self, width: int) -> Content:
        done = len(self._table.finished)
        return joined(
            bar(done / max(self._total, 1), 20, GOOD),
            styled(f" {done} / {self._total}  ", "bold"),
            styled(text("solving.batch.failed", count=self._failed), BAD if self._failed else MUTED),
            "  ",
            styled(self._ending, WARN),
        )
