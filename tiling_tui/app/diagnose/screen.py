"""From a pasted or opened log to its fault."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from tiling_tui.app import routes
from tiling_tui.app.child.worker import Job
from tiling_tui.app.diagnose.diagnosis_page import DiagnosisPage
from tiling_tui.app.parts.opening import OpenDialog, PasteArea, pasted_input
from tiling_tui.app.parts.rows import Body, Row
from tiling_tui.app.parts.words import BAD, MUTED, Heading, Words
from tiling_tui.core.findings import Report
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.files import UnusableFile
from tiling_tui.inputs.kinds import identify
from tiling_tui.jobs.diagnose import diagnose
from tiling_tui.logs.log_findings import read_plog
from tiling_tui.logs.plogs import newest_plogs, plogs_of


class DiagnoseScreen(DiagnosisPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+o", "open", "diagnose.key.open"),
        Binding("n", "another", "diagnose.key.another"),
    ]

    def __init__(self, logs: Sequence[Path | Source] = ()) -> None:
        super().__init__(text("diagnose.title"), text("diagnose.about"))
        self._logs = logs

    def compose_start(self) -> ComposeResult:
        plogs = newest_plogs()
        offers = [Row(read_plog(plog).title, partial(self._read_process, plog.pid)) for plog in plogs]
        heading = Heading(text("diagnose.plogs")) if plogs else Words(text("diagnose.no_plogs"), MUTED)
        yield Body(Words(text("diagnose.intro")), PasteArea(text("diagnose.paste_here")), heading, *offers, id="start")

    def diagnosis_job(self, **options: Any) -> Job:
        return partial(diagnose, self._logs, **options)

    async def show_report(self, report: Report[Any]) -> None:
        if "kernels" in report.fields and report.status == "ok":
            self.show_start()
            self.app.push_screen(routes.profile_screen(self._logs))
        elif any(found.cause == "wrong-command" and found.facts["command"] == "diagnose" for found in report.findings):
            self.show_start()
            self.shell.open_input(self._logs[0])
        else:
            await super().show_report(report)

    def begin(self) -> None:
        if self._logs:
            self.run_diagnosis()
        else:
            self.show_start()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in ("open", "another"):
            return self.job is None and (action == "open") == (self.report is None)
        return super().check_action(action, parameters)

    def action_open(self) -> None:
        self.shell.ask(OpenDialog(text("diagnose.open"), folders=True), lambda path: self.read_logs([path]))

    def action_another(self) -> None:
        self.show_start()

    def on_paste_area_given(self, event: PasteArea.Given) -> None:
        self.read_logs([pasted_input(event.source.text)])

    def on_paste(self, event: events.Paste) -> None:
        """Over a result, a problem or an operator's path is what ran, and anything else is a new log."""
        if self.job or not event.text.strip():
            return
        pasted = pasted_input(event.text)
        try:
            kind = identify(pasted).kind
        except UnusableFile as unusable:
            self.say(unusable.finding.message, BAD)
            return
        if self.report and isinstance(pasted, Path) and kind in ("project", "problem", "tiling", "dump"):
            self._use_file(pasted)
        elif self.report and isinstance(pasted, Source) and kind in ("problem", "tiling", "dump"):
            self._use(pasted)
        else:
            self.read_logs([pasted])

    def _read_process(self, pid: int) -> None:
        self.read_logs([plog.path for plog in plogs_of([pid])])

    def read_logs(self, logs: Sequence[Path | Source]) -> None:
        self._logs = logs
        self.run_diagnosis()
