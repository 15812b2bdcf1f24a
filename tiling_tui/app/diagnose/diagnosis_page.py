"""What the log screen and the symptom screen share: the tiling at hand, the findings, the repair and the report."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from tiling_tui.app.child.worker import Job
from tiling_tui.app.diagnose.tiling_dialogs import KernelForm, PasteDialog, VectorTilingForm
from tiling_tui.app.parts.dialogs import Pick
from tiling_tui.app.parts.findings import FindingsView, FixPreview
from tiling_tui.app.parts.opening import OpenDialog
from tiling_tui.app.parts.page import Page
from tiling_tui.app.parts.progress import ProgressView
from tiling_tui.app.parts.rows import Body, Row
from tiling_tui.app.parts.saving import offer_to_save, report_exports
from tiling_tui.app.parts.words import ACCENT, BAD, MUTED, WARN, Drawing, Line, Wording, Words, joined, stacked, styled
from tiling_tui.cann.project.cases import Request
from tiling_tui.core.findings import Fix, Report, errors
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.text import text
from tiling_tui.inputs.files import UnusableFile, read_file
from tiling_tui.inputs.operator_folders import holds_project
from tiling_tui.inputs.problem import Given, Reading
from tiling_tui.jobs.diagnosis import GivenProject, diagnosis_of
from tiling_tui.jobs.join_tiling import missing_kernel_facts
from tiling_tui.logs.log_findings import without_join_command
from tiling_tui.operators.interface import MemoryUse
from tiling_tui.operators.registry import problem_class
from tiling_tui.render.diagnosis_text import verdict
from tiling_tui.render.memory_map import memory_map
from tiling_tui.render.plain_text import problem_summary

MAP_WIDTH = 100


class DiagnosisPage(Page):
    DEFAULT_CSS = """
    DiagnosisPage ProgressView { padding: 1 1; }
    DiagnosisPage #start { padding-top: 1; }
    DiagnosisPage .apart { margin-top: 1; }
    DiagnosisPage .map { margin: 1 0 0 3; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "repair", "diagnose.key.repair"),
        Binding("t", "tiling", "diagnose.key.tiling"),
        Binding("k", "kernel", "diagnose.key.kernel"),
        Binding("r", "report", "diagnose.key.report"),
    ]

    def __init__(self, heading: Wording, about: Wording) -> None:
        super().__init__(heading, about)
        self.given: Given | GivenProject | None = None
        self.report: Report | None = None
        self._progress, self._outcome = ProgressView(), Body()

    def compose_start(self) -> ComposeResult:
        """What asks for the log or the symptom. It is one widget, with the id `start`."""
        raise NotImplementedError

    def diagnosis_job(self, **options: Any) -> Job:
        raise NotImplementedError

    def compose_body(self) -> ComposeResult:
        yield from (*self.compose_start(), self._progress, self._outcome)

    def on_mount(self) -> None:
        self.given = self._open_problem()
        self.begin()

    def begin(self) -> None:
        self.show_start()

    def show_start(self) -> None:
        self.report = None
        self._show_only(start := self.query_one("#start"))
        self.set_focus(next((widget for widget in start.query("*") if widget.focusable), None))

    def run_diagnosis(self) -> None:
        self._progress.restart()
        self._show_only(self._progress)
        job = self.diagnosis_job(given=self.given, chip=self.shell.workspace.forced_chip)
        self.start_job(job, self.show_report, self._progress.update)

    def corner(self) -> Wording:
        return self._reading.chip.soc if self._reading else super().corner()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        available = {
            "repair": bool(self.report and self.report.repair),
            "tiling": True,
            "kernel": bool(self._reading and self._reading.problem),
            "report": True,
        }
        is_idle = self.report is not None and self.job is None
        return is_idle and available[action] if action in available else super().check_action(action, parameters)

    def action_tiling(self) -> None:
        ways = {
            "open": lambda: self._use(self._open_problem()),
            "project": lambda: self.shell.ask(
                OpenDialog(text("diagnose.tiling.project"), folders=True), self._use_file
            ),
            "file": lambda: self.shell.ask(OpenDialog(text("diagnose.tiling.file")), self._use_file),
            "paste": lambda: self.shell.ask(PasteDialog(), self._use),
            "form": lambda: self.shell.ask(VectorTilingForm(self.shell.workspace.chip), self._use),
            "none": lambda: self._use(None),
        }
        is_offered = {"open": self._open_problem() not in (None, self.given), "none": self.given is not None}
        choices = {name: text(f"diagnose.tiling.{name}") for name in ways if is_offered.get(name, True)}
        self.shell.ask(Pick(text("diagnose.tiling.title"), choices), lambda name: ways[name]())

    def action_kernel(self) -> None:
        if self._reading:
            self.shell.ask(KernelForm(self._reading), self._use)

    def action_repair(self) -> None:
        if self.report and (repair := self.report.repair):
            fixes = (fix for finding in self.report.findings for fix in finding.fixes if fix.patch == repair.patch)
            self._offer(next(fixes, Fix(text("diagnose.key.repair"), repair.patch, repair.applicability, True)))

    def action_report(self) -> None:
        if self.report:
            offer_to_save(self, *report_exports(self.report, self.shell.workspace))

    def on_findings_view_fix_chosen(self, event: FindingsView.FixChosen) -> None:
        self._offer(event.fix)

    @property
    def _reading(self) -> Reading | None:
        return diagnosis_of(self.report).reading if self.report else None

    def _open_problem(self) -> Mapping[str, Any] | None:
        """With the tiling that was found for it, since that is what the user's kernel is likely to run."""
        document, found = self.shell.workspace.document, self.shell.workspace.tiling
        if document is None or "tiling" in document or not found:
            return document
        fields = problem_class(document["type"]).result_fields
        return {**document, "tiling": {name: found[name] for name in fields if name in found}}

    def _use(self, given: Given | GivenProject | None) -> None:
        self.given = given
        self.run_diagnosis()

    def _use_file(self, path: Path) -> None:
        try:
            self._use(GivenProject(path, Request()) if path.is_dir() or holds_project(path) else read_file(path))
        except UnusableFile as unusable:
            self.say(unusable.finding.message, BAD)

    def _offer(self, fix: Fix) -> None:
        if reading := self._reading:
            self.shell.ask(FixPreview.of_document(fix, reading.document), lambda _: self._apply(fix, reading))

    def _apply(self, fix: Fix, reading: Reading) -> None:
        """A repaired tiling never ran, so it is not set beside the log but goes on to be judged and exported."""
        self.shell.workspace.fixes_tried.append(fix)
        mended = apply_patch(reading.document, fix.patch or {})
        if reading.problem is None:
            self._use(mended)
        else:
            self.shell.open_problem(mended)

    def _show_only(self, shown: Widget) -> None:
        for part in (self.query_one("#start"), self._progress, self._outcome):
            part.display = part is shown
        self.set_focus(None)
        self.refresh_title()
        self.refresh_bindings()

    async def show_report(self, report: Report) -> None:
        if report.status == "cancelled":
            self.show_start()
            self.say(text("common.cancelled"), MUTED)
            return
        self.report = report
        await self._outcome.remove_children()
        await self._outcome.mount_all(self._outcome_widgets(report))
        self._show_only(self._outcome)
        self._outcome.scroll_home(animate=False)
        self.call_after_refresh(self._outcome.focus_first)

    def _outcome_widgets(self, report: Report) -> Iterator[Widget]:
        if headline := verdict(report):
            yield Words(headline, "bold")
        yield from self._next_steps(report)
        findings = [without_join_command(finding) for finding in report.findings]
        faults, others = errors(findings), findings[len(errors(findings)) :]
        if diagnosis_of(report).explains_log:
            # The arithmetic says all that the log does and more, and only one of them fits on the first screen.
            faults, others = faults[1:], [faults[0], *others]
        if faults:
            yield FindingsView(faults, classes="apart")
        for use in diagnosis_of(report).memories:
            yield Drawing(partial(_map, use), classes="map")
        if others:
            yield FindingsView(others, classes="apart")

    def _next_steps(self, report: Report) -> Iterator[Row]:
        """They stand at the top, where Enter takes the first."""
        reading = self._reading
        if report.repair:
            yield _step("a", text("diagnose.next.repair"), self.action_repair)
        if project := diagnosis_of(report).project:
            opening = partial(self.shell.open_input, project.path)
            yield Row(text("diagnose.next.project", name=project.path.name), opening)
        elif reading and reading.problem:
            if any(found.cause == "kernel-facts-needed" for found in report.findings):
                yield _step(
                    "k", text("diagnose.next.kernel", missing=missing_kernel_facts(reading)), self.action_kernel
                )
            yield _step(
                "t", text("diagnose.next.other", problem=problem_summary(reading.canonical)), self.action_tiling
            )
        elif reading or self.wants_a_tiling(report):
            yield _step("t", text("diagnose.next.tiling"), self.action_tiling)

    def wants_a_tiling(self, report: Report) -> bool:
        return report.status == "fault" and report.findings[0].tiling_related is None


def _step(key: str, label: Line, act: Callable[[], object]) -> Row:
    return Row(lambda: joined(styled(f"{key} ", f"bold {ACCENT}"), label), act)


def _map(use: MemoryUse, width: int) -> Line:
    title, *rows = memory_map(use, min(width, MAP_WIDTH))
    return stacked([styled(title, WARN if use.used > use.available else "bold"), *rows])
