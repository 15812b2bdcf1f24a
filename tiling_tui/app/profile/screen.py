"""From a profile to what limits its kernels, and on to a better tiling."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget

from tiling_tui.app.parts.findings import FindingsView, FixPreview
from tiling_tui.app.parts.opening import OpenDialog, pasted_input
from tiling_tui.app.parts.page import Page
from tiling_tui.app.parts.progress import ProgressView
from tiling_tui.app.parts.rows import Body, Row
from tiling_tui.app.parts.words import ACCENT, BAD, MUTED, Drawing, Line, Wording, Words, joined, stacked, styled
from tiling_tui.app.profile.pictures import core_lines, modelled_lines, pipe_lines
from tiling_tui.core.findings import Finding, Fix, Report, by_severity
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.files import UnusableFile, read_file
from tiling_tui.inputs.kinds import identify
from tiling_tui.inputs.problem import Given
from tiling_tui.jobs.profile import Profiled, Rated, diagnose_profile
from tiling_tui.profiles.chip_guess import ChipGuess
from tiling_tui.profiles.kernels import Kernel
from tiling_tui.profiles.posing import problem_of
from tiling_tui.profiles.signs import Signs
from tiling_tui.render.profile_text import change_rows, headline, kernel_rows, kernel_summary, table_lines

if TYPE_CHECKING:
    from tiling_tui.jobs.profile_project import ProfiledProject

LISTED_KERNELS = 10
MOST_LISTED = 200
TABLE_WIDTH = 110


class ProfileScreen(Page):
    DEFAULT_CSS = """
    ProfileScreen ProgressView { padding: 1 1; }
    ProfileScreen .apart { margin-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "input", "profile.key.input"),
        Binding("b", "baseline", "profile.key.baseline"),
    ]

    def __init__(self, tables: Sequence[Path | Source]) -> None:
        super().__init__(text("profile.title"), text("profile.about"))
        self._tables, self._listed = tables, LISTED_KERNELS
        self._given: Given | ProfiledProject | None = None
        self._baseline: Sequence[Path] = ()
        self._report: Report[Profiled] | None = None
        self._progress, self._outcome = ProgressView(), Body()

    def compose_body(self) -> ComposeResult:
        yield from (self._progress, self._outcome)

    def on_mount(self) -> None:
        self._run()

    def corner(self) -> Wording:
        guess = self._report.sure_detail.guess if self._report else None
        return guess.chip.soc if guess else super().corner()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.job is None if action in ("input", "baseline") else super().check_action(action, parameters)

    def action_input(self) -> None:
        self.shell.ask(OpenDialog(text("profile.open.input"), folders=True), self._use_file)

    def action_baseline(self) -> None:
        self.shell.ask(OpenDialog(text("profile.open.baseline"), folders=True), self._compare_with)

    def on_paste(self, event: events.Paste) -> None:
        """A path or a problem is this kernel's. Anything else opens on its own screen."""
        if self.job or not event.text.strip():
            return
        if isinstance(pasted := pasted_input(event.text), Path):
            self._use_file(pasted)
        elif identify(pasted).kind in ("problem", "tiling", "dump"):
            self._use(pasted)
        else:
            self.shell.open_input(pasted)

    def on_findings_view_fix_chosen(self, event: FindingsView.FixChosen) -> None:
        self._offer(event.fix)

    def _run(self) -> None:
        self._progress.restart()
        self._progress.display, self._outcome.display = True, False
        options: dict[str, Any] = {"given": self._given, "baseline": self._baseline}
        job = partial(diagnose_profile, self._tables, chip=self.shell.workspace.forced_chip, **options)
        self.start_job(job, self._show, self._progress.update)

    def _use(self, given: "Given | ProfiledProject") -> None:
        self._given = given
        self._run()

    def _use_file(self, path: Path) -> None:
        from tiling_tui.jobs.profile_project import ProfiledProject

        try:
            if (kind := identify(path).kind) == "profile":
                self._compare_with(path)
            elif kind == "log" and not path.is_dir():
                self.shell.open_input(path)
            else:
                self._use(ProfiledProject(path) if path.is_dir() or kind in ("project", "code") else read_file(path))
        except UnusableFile as unusable:
            self.say(unusable.finding.message, BAD)

    def _compare_with(self, path: Path) -> None:
        self._baseline = (path,)
        self._run()

    def _offer(self, fix: Fix) -> None:
        """The new tiling never ran, so it leaves the profile and goes on to be judged and exported."""
        modelled = self._report.sure_detail.modelled if self._report else None
        if modelled and (reading := modelled.reading):
            mended = apply_patch(reading.document, fix.patch or {})
            go_on = self.shell.open_problem if reading.problem else self._use
            self.shell.ask(FixPreview.of_document(fix, reading.document), lambda _: go_on(mended))

    async def _list_more(self) -> None:
        self._listed = MOST_LISTED
        if self._report:
            await self._show(self._report)

    async def _show(self, report: Report[Profiled]) -> None:
        if report.status == "cancelled" and self._report is None:
            self.dismiss()
            return
        if report.status == "cancelled":
            self._given, self._baseline = None, ()
        else:
            self._report = report if report.detail else None
            await self._outcome.remove_children()
            await self._outcome.mount_all(self._widgets(report))
            self._baseline = self._baseline if report.detail and report.detail.kernels else ()
        self._progress.display, self._outcome.display = False, True
        self.refresh_title()
        self._outcome.scroll_home(animate=False)
        self.call_after_refresh(self._outcome.focus_first)

    def _widgets(self, report: Report[Profiled]) -> Iterator[Widget]:
        profiled = report.detail or Profiled()
        if kernel := profiled.main_kernel:
            rated = next(rated for rated in profiled.kernels if rated.kernel is kernel)
            is_alone = profiled.modelled is not None or len(profiled.kernels) == 1
            yield Words(kernel_summary(rated) if is_alone else headline(profiled), "bold")
            if is_alone:
                yield from self._next_steps(report, rated)
                yield from _pictures(kernel, profiled)
            else:
                yield from self._kernel_list(profiled)
            if len(profiled.changes) > 1:
                yield Drawing(lambda width: stacked(table_lines(change_rows(profiled), width)), classes="apart")
        yield FindingsView(report.findings, classes="apart")

    def _next_steps(self, report: Report[Profiled], rated: Rated) -> Iterator[Row]:
        """They stand at the top, where Enter takes the first."""
        profiled = report.sure_detail
        if fix := next((fix for found in report.findings for fix in found.fixes if fix.patch), None):
            yield _step(fix.title, partial(self._offer, fix))
        elif profiled.modelled is None:
            yield from _solving_step(self, rated, profiled.guess)
            yield _step(text("profile.next.input"), self.action_input)

    def _kernel_list(self, profiled: Profiled) -> Iterator[Widget]:
        listed = profiled.by_time_lost()[: self._listed]
        tables: dict[tuple[int, str], list[str]] = {}

        def line(index: int) -> str:
            key = min(self.size.width - 4, TABLE_WIDTH), kernel_rows(())[0][0]  # The heading shows the language.
            if key not in tables:
                tables[key] = list(table_lines(kernel_rows(listed), key[0]))
            return tables[key][index]

        yield Words(lambda: f" {line(0)}", ACCENT)
        for index, rated in enumerate(listed, 1):
            yield Row(partial(line, index), partial(self._open_kernel, rated, profiled.guess))
        if len(listed) < min(len(profiled.kernels), MOST_LISTED):
            more = text("profile.next.more", count=len(profiled.kernels) - len(listed))
            yield Row(lambda: styled(more, MUTED), lambda: self.call_later(self._list_more))

    def _open_kernel(self, rated: Rated, guess: ChipGuess | None) -> None:
        self.app.push_screen(KernelScreen(rated, guess))


class KernelScreen(Page):
    """One kernel of a run."""

    DEFAULT_CSS = """
    KernelScreen .apart { margin-top: 1; }
    """
    AUTO_FOCUS = ""

    def __init__(self, rated: Rated, guess: ChipGuess | None) -> None:
        super().__init__(text("profile.title"), text("profile.about"))
        self._rated, self._guess = rated, guess

    def corner(self) -> Wording:
        return self._guess.chip.soc if self._guess else super().corner()

    def compose_body(self) -> ComposeResult:
        kernel, achievable = self._rated.kernel, self._rated.achievable
        findings: Sequence[Finding] = by_severity(Signs(kernel, self._guess, achievable).findings())
        with Body():
            yield Words(kernel_summary(self._rated), "bold")
            yield Words(kernel.input_shapes[:300], MUTED)
            yield from _solving_step(self, self._rated, self._guess)
            yield from _pictures(kernel, Profiled())
            yield FindingsView(findings, classes="apart")

    def on_mount(self) -> None:
        self.call_after_refresh(self.query_one(Body).focus_first)


def _pictures(kernel: Kernel, profiled: Profiled) -> Iterator[Widget]:
    if (modelled := profiled.modelled) and modelled.own:
        yield Drawing(lambda width: stacked(modelled_lines(modelled, width)), classes="apart")
    elif kernel.working_sides:
        yield Drawing(lambda width: stacked(pipe_lines(kernel, width)), classes="apart")
    yield Drawing(lambda width: stacked(core_lines(kernel, width)))


def _solving_step(page: Page, rated: Rated, guess: ChipGuess | None) -> Iterator[Row]:
    if rated.achievable and (document := problem_of(rated.kernel)):
        problem = document | {"cache": rated.achievable.cache} | ({"soc": guess.chip.soc} if guess else {})
        label = text("profile.next.solve", time_us=rated.achievable.time_us)
        yield _step(label, lambda: page.shell.open_problem(problem))


def _step(label: Line, act: Callable[[], object]) -> Row:
    return Row(lambda: joined(styled("→ ", f"bold {ACCENT}"), label), act)
