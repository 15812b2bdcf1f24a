"""The verdict on host code or on setter calls. A fix is applied to a copy, which is judged again."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import PurePath
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from tiling_tui.app.gettiling.calls_form import calls_source
from tiling_tui.app.gettiling.start import StartPane
from tiling_tui.app.parts.dialogs import Pick
from tiling_tui.app.parts.findings import FindingsView, FixPreview
from tiling_tui.app.parts.form import TextField
from tiling_tui.app.parts.page import Dialog, Page
from tiling_tui.app.parts.progress import ProgressView
from tiling_tui.app.parts.rows import Body
from tiling_tui.app.parts.saving import Export, offer_to_save
from tiling_tui.app.parts.words import BAD, GOOD, MUTED, WARN, Line, Wording, Words, stacked, styled
from tiling_tui.cann.hostcode.case import chip_named_in
from tiling_tui.cann.hostcode.rewriting import rewritten
from tiling_tui.cann.hostcode.sources import language_of
from tiling_tui.chips.table import Chip, all_chips
from tiling_tui.core.findings import Evidence, Fix, Report
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.files import HOST_CODE_LIMIT, UnusableFile, read_file
from tiling_tui.inputs.kinds import Input
from tiling_tui.inputs.lenient_json import parse_document
from tiling_tui.jobs.check import check
from tiling_tui.jobs.check_code import CheckedCode
from tiling_tui.render.check_text import headline, time_lines
from tiling_tui.render.documents import json_text, report_document


class ValuesDialog(Dialog[dict[str, str]]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "submit", "code_screen.key.judge", priority=True)]

    def __init__(self, asked: Mapping[str, Evidence], values: Mapping[str, str]) -> None:
        super().__init__(text("code_screen.values.title"))
        self._fields = {
            name: TextField(
                name, values.get(name, ""), help=text("code_screen.values.from", line=at.line, code=at.text)
            )
            for name, at in asked.items()
        }

    def compose_body(self) -> ComposeResult:
        yield Words(text("code_screen.values.ask"), MUTED)
        yield from self._fields.values()

    def on_field_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        self.answer({name: field.value for name, field in self._fields.items() if field.value})


_STYLE_OF_STATUS = {"ok": GOOD, "unknown": WARN, "cancelled": MUTED}
_NAMES_A_CHIP = re.compile(r"\bsoc\b", re.IGNORECASE)


class GetTilingScreen(Page):
    """With no source, it asks for one."""

    DEFAULT_CSS = """
    GetTilingScreen #headline, GetTilingScreen ProgressView { padding: 1 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("v", "values", "code_screen.key.values"),
        Binding("c", "chip", "code_screen.chip"),
        Binding("e", "export", "app.key.export"),
        Binding("u", "undo", "app.key.undo"),
        Binding("r", "again", "code_screen.key.again"),
    ]

    def __init__(self, given: Input | None = None) -> None:
        super().__init__(text("code_screen.title"), text("code_screen.about"))
        self._kind, self._source, _ = given or Input("code", Source("", ""))
        self._is_given = given is not None
        self._report: Report | None = None
        self._chosen_chip: Chip | None = None
        self._values: dict[str, str] = {}
        self._asked: dict[str, Evidence] = {}
        self._history: list[Source] = []
        self._progress, self._headline, self._findings = ProgressView(), Words(id="headline"), FindingsView()

    def compose_body(self) -> ComposeResult:
        if not self._is_given:
            yield StartPane()
            return
        with Body():
            yield from (self._progress, self._headline, self._findings)

    def on_mount(self) -> None:
        if self._is_given:
            self._judge()

    def corner(self) -> Wording:
        return str(self._report.fields.get("soc", "")) if self._report else super().corner()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        available = {
            "values": bool(self._asked),
            "chip": True,
            "export": bool(self._report and self._report.status != "cancelled"),
            "undo": bool(self._history),
            "again": os.path.isfile(self._source.name),
        }
        is_idle = self._report is not None and self.job is None
        return is_idle and available[action] if action in available else super().check_action(action, parameters)

    def _judge(self) -> None:
        """The workspace's chip stands in only where the input names none."""
        workspace, source = self.shell.workspace, self._source
        names_one = chip_named_in(source) if self._kind == "code" else _NAMES_A_CHIP.search(source.text)
        chip = self._chosen_chip or workspace.forced_chip or (None if names_one else workspace.chip)
        self._progress.restart()
        self._progress.display, self._headline.display, self._findings.display = True, False, False
        self.start_job(
            partial(check, Input(self._kind, source), chip=chip, values=self._values), self._show, self._progress.update
        )

    async def _show(self, report: Report) -> None:
        self._report = report
        self._progress.display, self._headline.display, self._findings.display = False, True, True
        self._headline.show(partial(self._summary, report))
        await self._findings.show(report.findings)
        self.call_after_refresh(self._findings.focus_first_fix)
        self.refresh_title()
        needs = report.detail.needs if isinstance(report.detail, CheckedCode) else ()
        new = {name: line for name, line in needs if name not in self._asked}
        self._asked |= new
        self.refresh_bindings()
        if new and self.is_active:
            self.action_values()

    def _summary(self, report: Report) -> Line:
        verdict = text("common.cancelled") if report.status == "cancelled" else headline(report)
        lines: list[Line] = [styled(verdict, f"bold {_STYLE_OF_STATUS.get(report.status, BAD)}"), *time_lines(report)]
        if self._values:
            given = [f"{name} = {value}" for name, value in self._values.items()]
            lines.append(styled(text("code_screen.with_values", values=given), MUTED))
        if self._history:
            lines.append(styled(text("code_screen.unsaved", count=len(self._history)), MUTED))
        return stacked(lines)

    def action_values(self) -> None:
        def use(values: dict[str, str]) -> None:
            self._values = values
            self._judge()

        self.shell.ask(ValuesDialog(self._asked, self._values), use)

    def action_chip(self) -> None:
        def use(chip: Chip) -> None:
            self._chosen_chip = chip
            self._judge()

        chips: dict[Chip, Wording] = {chip: chip.soc for chip in all_chips() if chip.traits.gettiling_replayed}
        self.shell.ask(Pick(text("code_screen.chip"), chips), use)

    def on_findings_view_fix_chosen(self, event: FindingsView.FixChosen) -> None:
        fix, before = event.fix, self._source
        if self._kind == "code":
            lines = (fix.outcome or {}).get("lines", ())
            if elsewhere := next((change for change in lines if change["file"] != before.name), None):
                self.say(text("code_screen.in_header", **elsewhere), WARN)
                return
            after = rewritten(before, lines)
        elif document := parse_document(before).document:
            before, after = (calls_source(d, before.name) for d in (document, apply_patch(document, fix.patch or {})))
        else:
            return
        self.shell.ask(FixPreview(fix, before.text, after.text), lambda _: self._apply(fix, after))

    def _apply(self, fix: Fix, after: Source) -> None:
        self._history.append(self._source)
        self.shell.workspace.fixes_tried.append(fix)
        self._source = after
        self._judge()

    def action_undo(self) -> None:
        self._source = self._history.pop()
        self._judge()

    def action_again(self) -> None:
        """The file is read anew, since it may have been edited in another window."""
        try:
            self._source = read_file(self._source.name, HOST_CODE_LIMIT)
        except UnusableFile as unusable:
            self.say(unusable.finding.message, BAD)
        else:
            self._history.clear()
            self._judge()

    def action_export(self) -> None:
        if (report := self._report) is None:
            return
        label = text("code_screen.export.code") if self._kind == "code" else text("code_screen.export.calls")
        offer_to_save(
            self,
            Export(label, self._name_for_a_copy(), lambda: self._source.text),
            Export(text("code_screen.export.result"), "check.json", lambda: json_text(report_document(report)) + "\n"),
        )

    def _name_for_a_copy(self) -> str:
        if os.path.isfile(self._source.name):
            path = PurePath(self._source.name)
            return str(path.with_name(f"{path.stem}.fixed{path.suffix}"))
        if self._kind != "code":
            return "calls.json"
        return "tiling.cpp" if language_of(self._source) == "cpp" else "tiling.py"
