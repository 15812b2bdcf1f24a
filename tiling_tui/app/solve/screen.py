"""One problem: solve it or judge its tiling, apply fixes with undo, and export."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Protocol

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical

from tiling_tui.app import routes
from tiling_tui.app.child.worker import Job
from tiling_tui.app.parts.findings import FindingsView, FixPreview, finding_line
from tiling_tui.app.parts.saving import Export, Saved, offer_to_save, report_exports
from tiling_tui.app.parts.words import BAD, GOOD, MUTED, Wording, stacked, styled
from tiling_tui.app.solve.live import SolvingPage
from tiling_tui.app.solve.outcome import explained_tiling, outcome_widgets
from tiling_tui.app.solve.result import ResultView
from tiling_tui.chips.table import Chip, chip_fields
from tiling_tui.core.findings import Finding, Fix, Report
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.files import UnusableFile, read_file
from tiling_tui.inputs.kinds import Input
from tiling_tui.inputs.problem import Given, Reading, read_problem
from tiling_tui.jobs.check import check
from tiling_tui.jobs.emit import solved_code, solved_project
from tiling_tui.jobs.results import reading_of
from tiling_tui.jobs.solve import Solved, solve
from tiling_tui.jobs.validate import validate, validated
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.listing import host_code
from tiling_tui.operators.project import NotWritable
from tiling_tui.render.documents import json_text, report_document
from tiling_tui.render.plain_text import problem_summary


def with_chip_offered(report: Report, chip: Chip | None) -> Report:
    def offered(finding: Finding) -> Finding:
        if chip is None or finding.cause != "chip-assumed" or finding.facts.get("chip") == chip.soc:
            return finding
        patch = report.sure_detail.reading.user_patch(chip_fields(chip))
        return replace(finding, fixes=(Fix(text("solving.use_chip", soc=chip.soc), patch, "safe"), *finding.fixes))

    return replace(report, findings=tuple(map(offered, report.findings)))


INPUT_NAME = "input.json"
_CODE_NAMES = {"cpp": "tiling.cpp", "pyasc": "tiling.py"}


def input_export(validated: Report) -> Export:
    """`validated` is the report of a `validate` that passed."""
    notes = [finding for finding in validated.findings if finding.severity == "note" and "field" in finding.facts]
    return Export(
        text("solving.export.input"),
        INPUT_NAME,
        lambda: str(validated.detail),
        lambda: stacked([styled(text("solving.export.validated"), GOOD), *map(finding_line, notes)]),
    )


def result_exports(report: Report) -> Iterator[Export]:
    yield Export(text("solving.export.result"), "result.json", lambda: json_text(report_document(report)) + "\n")
    if explained := explained_tiling(report):
        for language, file_name in _CODE_NAMES.items():
            code = partial(host_code, explained.problem, explained.own.tiling, language)
            if isinstance(report.detail, Solved):
                code = partial(solved_code, report.detail, language)
            yield Export(text(f"solving.export.{language}"), file_name, code)
    if isinstance(report.detail, Solved) and report.detail.best:
        with suppress(NotWritable):
            project = solved_project(report.detail)
            yield Export(
                text("solving.export.project"),
                "operator",
                lambda: project.files,
                lambda: stacked(map(finding_line, project.findings)),
            )


class Wizard(Protocol):
    """The wizard that this problem came from."""

    async def edit(self, reading: Reading) -> None: ...

    def exported(self) -> None: ...


class Earlier(NamedTuple):
    """A state that undo returns to."""

    given: Given
    report: Report


class ProblemScreen(SolvingPage):
    DEFAULT_CSS = """
    ProblemScreen #headline { padding: 1 2; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right", "turn(1)", "solving.key.tabs", key_display="←→"),
        Binding("left", "turn(-1)", show=False),
        Binding("a", "repair", "solving.key.repair"),
        Binding("e", "export", "app.key.export"),
        Binding("u", "undo", "app.key.undo"),
        Binding("w", "edit", "solving.key.edit"),
        Binding("r", "again", "solving.key.again"),
    ]

    def __init__(self, given: Input | Given, origin: Wizard | None = None) -> None:
        super().__init__(self._summary, text("solving.about"))
        self._given: Given = given.source if isinstance(given, Input) else given
        self._origin, self._holds_tiling = origin, isinstance(given, Input) and given.kind in ("tiling", "dump")
        self._reading: Reading | None = None
        self._chip: Chip | None = None
        self._report: Report | None = None
        self._history: list[Earlier] = []
        self._outcome = Vertical()

    def compose_body(self) -> ComposeResult:
        yield from (self.live, self._outcome)

    async def on_mount(self) -> None:
        await self._start()

    def corner(self) -> Wording:
        return self._reading.chip.soc if self._reading else ""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        is_idle = self._report is not None and self.job is None
        available = {
            "turn": any(view.has_tabs for view in self.query(ResultView)),
            "repair": bool(self._report and self._report.repair),
            "export": bool(self._report and self._report.status != "cancelled"),
            "undo": bool(self._history),
            "edit": bool(self._reading and self._reading.document),
            "again": bool(self._report and self._report.status != "ok") or self._file_name() is not None,
        }
        return is_idle and available[action] if action in available else super().check_action(action, parameters)

    def on_findings_view_fix_chosen(self, event: FindingsView.FixChosen) -> None:
        self._offer(event.fix)

    def action_turn(self, step: int) -> None:
        self.query_one(ResultView).turn(step)

    def action_repair(self) -> None:
        if self._report and (repair := self._report.repair):
            fixes = [fix for finding in self._report.findings for fix in finding.fixes]
            warning = text("solving.repair_warning") if repair.applicability == "confirm" else None
            whole = Fix(text("solving.repair"), repair.patch, repair.applicability, True, kernel_change=warning)
            self._offer(next((fix for fix in fixes if fix.patch == repair.patch), whole))

    async def action_undo(self) -> None:
        self._given, report = self._history.pop()
        self._read()
        await self._show(report)

    async def action_again(self) -> None:
        """The file is read anew, since it may have been edited in another window."""
        try:
            self._given = read_file(name) if (name := self._file_name()) else self._given
        except UnusableFile as unusable:
            self.say(unusable.finding.message, BAD)
        else:
            await self._start()

    async def action_edit(self) -> None:
        if self._reading and self._origin:
            self.dismiss()
            await self._origin.edit(self._reading)
        elif self._reading:
            self.app.switch_screen(routes.wizard_screen(self._reading))

    def action_export(self) -> None:
        if self._report and self._reading and explained_tiling(self._report):
            self.say(text("solving.export.validating"), MUTED)
            job: Job = partial(validate, self._reading.document, chip=self._chip)
            if isinstance(self._report.detail, Solved) and not self.shell.workspace.solver_bin:
                job = partial(validated, self._report)
            self.start_job(job, self._offer_exports)
        else:
            self._offer_exports(None)

    def _offer_exports(self, checked: Report | None) -> None:
        self.say("")
        if self._report is None or not self.is_active or (checked and checked.status == "cancelled"):
            return
        inputs = [input_export(checked)] if checked and checked.status == "ok" else []
        reports = report_exports(self._report, self.shell.workspace)
        offer_to_save(self, *inputs, *result_exports(self._report), *reports, then=self._saved)
        if not inputs:
            reason = checked.findings[0].message if checked else text("solving.export.unsolved")
            self.call_after_refresh(self.shell.say, text("solving.export.no_input", reason=reason), BAD)

    def _saved(self, saved: Saved) -> None:
        if self._origin and saved.export.file_name == INPUT_NAME:
            self._origin.exported()

    def _offer(self, fix: Fix) -> None:
        if self._reading and not self.job:
            document = self._reading.document
            self.shell.ask(FixPreview.of_document(fix, document), lambda _: self._apply(fix, document))

    async def _apply(self, fix: Fix, document: Mapping[str, Any]) -> None:
        if self._report:
            self._history.append(Earlier(self._given, self._report))
        self.shell.workspace.fixes_tried.append(fix)
        self._given = apply_patch(document, fix.patch or {})
        await self._start()

    async def _start(self) -> None:
        self._report = None
        reading = self._read()
        await self._outcome.remove_children()
        self.live.limit_ms = reading.problem.timeout_ms if reading.problem else 0
        self.live.restart()
        self.live.display = True
        self.start_job(self._job_for(reading), self._show, self.live.update)

    def _read(self) -> Reading:
        self._chip = self.shell.workspace.chip_for({} if isinstance(self._given, Source) else self._given)
        self._reading = read_problem(self._given, chip=self._chip, with_fixes=False)
        self.refresh_title()
        return self._reading

    def _job_for(self, reading: Reading) -> Job:
        given, workspace = self._given, self.shell.workspace
        if "tiling" in reading.canonical or (isinstance(given, Source) and self._holds_tiling):
            return partial(check, given, chip=self._chip)
        if workspace.solver_bin:
            from tiling_tui.jobs.original import solve_with_original

            return partial(solve_with_original, given, workspace.solver_bin, chip=self._chip)
        return partial(solve, given, chip=self._chip, runners_up=True)

    async def _show(self, report: Report) -> None:
        self._report, self._reading = report, reading_of(report) or self._reading
        self._share_with_other_screens(report)
        self.live.display = False
        await self._outcome.remove_children()
        await self._outcome.mount_all(outcome_widgets(with_chip_offered(report, self.shell.workspace.chip)))
        self.refresh_title()
        self.refresh_bindings()
        if not self.query(ResultView):
            self.call_after_refresh(self.query_one(FindingsView).focus_first_fix)

    def _share_with_other_screens(self, report: Report) -> None:
        if self._reading and self._reading.problem:
            workspace, explained = self.shell.workspace, explained_tiling(report)
            chip = self._reading.chip._replace(hardware=self._reading.problem.hardware)
            workspace.document = {**self._reading.canonical, **chip_fields(chip)}
            workspace.tiling = explained and operator_for(explained.problem).result_fields(explained.own.tiling)

    def _file_name(self) -> str | None:
        """A row of a batch is a kind of Source too, but not its whole file."""
        return self._given.name if type(self._given) is Source and os.path.isfile(self._given.name) else None

    def _summary(self) -> str:
        name = os.path.basename(self._given.name) if isinstance(self._given, Source) else ""
        return f"{problem_summary(self._reading.canonical) if self._reading else ''}  {name}".strip()
