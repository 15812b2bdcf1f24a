"""This host's checklist, or another host's from a file or a paste, with its devices and its chip's figures."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widget import Widget

from tiling_tui.app import routes
from tiling_tui.app.parts.dialogs import Pick
from tiling_tui.app.parts.findings import FindingsView, finding_line
from tiling_tui.app.parts.opening import OpenDialog, pasted_source
from tiling_tui.app.parts.page import Page
from tiling_tui.app.parts.rows import Body, Row
from tiling_tui.app.parts.saving import Export, offer_to_save
from tiling_tui.app.parts.words import BAD, GOOD, MUTED, WARN, Heading, Wording, Words, joined, padded, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.chips.table import Chip, all_chips
from tiling_tui.core.control import Progress
from tiling_tui.core.findings import Report
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.files import UnusableFile, read_file
from tiling_tui.jobs.probe import Probed, probe
from tiling_tui.probe.checklist import CHECK_NAMES, Check
from tiling_tui.probe.chip_file import table_figures
from tiling_tui.probe.identification import on_device
from tiling_tui.probe.loading import SIZE_LIMIT
from tiling_tui.render.documents import json_text, report_document
from tiling_tui.render.probe_text import chip_row, device_lines, figures_text

MARKS = {"ok": ("✓", GOOD), "absent": ("-", MUTED), "warning": ("!", WARN), "error": ("✗", BAD)}
LABEL_WIDTH = 14


class ChecklistView(Words):
    DEFAULT_CSS = """
    ChecklistView { padding-left: 1; }
    """

    def __init__(self) -> None:
        super().__init__(lambda: stacked(_line(name, check) for name, check in self._checks.items()))
        self._checks: dict[str, Check | None] = {}

    def wait_for_this_host(self) -> None:
        self._checks = {name: None for name in CHECK_NAMES if name != "binary"}
        self.reword()

    def tick(self, check: Check) -> None:
        self._checks[check.name] = check
        self.reword()

    def settle(self, checks: Iterable[Check]) -> None:
        self._checks = {check.name: check for check in checks}
        self.reword()


def _line(name: str, check: Check | None) -> Content:
    mark, colour = MARKS[check.state] if check else ("…", MUTED)
    summary = styled(check.summary if check else text("probe.screen.waiting"), MUTED if colour == MUTED else "")
    return joined(styled(f"{mark} ", f"bold {colour}"), padded(text(f"probe.check.{name}"), LABEL_WIDTH), HANG, summary)


CHIP_COLUMNS = (20, 8, 10, 0)


class Question(NamedTuple):
    source: Source | None = None
    """None for this host."""
    device: int | None = None
    binary: str | None = None


class ProbeScreen(Page):
    DEFAULT_CSS = """
    ProbeScreen #headline { margin: 1 0 1 1; }
    ProbeScreen .indented { padding-left: 1; }
    ProbeScreen FindingsView, ProbeScreen #hint { margin-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "new_problem", "probe.key.solve"),
        Binding("c", "pick_chip", "probe.key.chips"),
        Binding("o", "open", "probe.key.load"),
        Binding("b", "check_program", "probe.key.program"),
        Binding("e", "export", "app.key.save"),
        Binding("r", "again", "probe.key.again", show=False),
    ]

    def __init__(self, source: Source | None = None) -> None:
        super().__init__(text("probe.screen.title"), text("probe.screen.about"))
        self._question = Question(source)
        self._report: Report | None = None
        self._headline, self._checklist, self._details = Words(id="headline"), ChecklistView(), VerticalGroup()

    def compose_body(self) -> ComposeResult:
        with Body():
            yield from (self._headline, self._checklist, self._details)

    async def on_mount(self) -> None:
        await self._ask(self._question)

    async def on_paste(self, event: events.Paste) -> None:
        if event.text.strip():
            await self._ask(Question(pasted_source(event.text)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "export" or self._report is not None

    def action_new_problem(self) -> None:
        self.app.push_screen(routes.wizard_screen())

    def action_pick_chip(self) -> None:
        chips = sorted(
            all_chips(), key=lambda chip: (not chip.traits.original_fields_suffice, not chip.traits.rules_verified)
        )
        rows = {chip: joined(*map(padded, chip_row(chip), CHIP_COLUMNS)) for chip in chips}
        self.shell.ask(Pick(text("probe.screen.pick_chip"), rows), self._use_chip)

    def action_open(self) -> None:
        self.shell.ask(OpenDialog(text("probe.screen.open")), self._load)

    def action_check_program(self) -> None:
        dialog = OpenDialog(text("probe.screen.open_program"))
        self.shell.ask(dialog, lambda path: self._ask(self._question._replace(binary=str(path))))

    def action_export(self) -> None:
        if report := self._report:
            export = Export(text("probe.screen.saved_probe"), "host.json", lambda: json_text(report_document(report)))
            offer_to_save(self, export)

    async def action_again(self) -> None:
        await self._ask(Question() if self._question.source else self._question)

    async def _load(self, path: Path) -> None:
        try:
            await self._ask(Question(read_file(path, SIZE_LIMIT)))
        except UnusableFile as unusable:
            self.say(unusable.finding.message, BAD)

    async def _choose_device(self, device: int) -> None:
        await self._ask(self._question._replace(device=device))

    async def _ask(self, question: Question) -> None:
        self._question, self._report = question, None
        self._headline.show(text("probe.screen.probing"), "bold")
        if question.source:
            self._checklist.settle(())
        else:
            self._checklist.wait_for_this_host()
        job = partial(probe, question.source, device=question.device, binary=question.binary)
        self.start_job(job, self._show, self._tick)
        await self._details.remove_children()

    def _tick(self, progress: Progress) -> None:
        if isinstance(progress.item, Check):
            self._checklist.tick(progress.item)

    async def _show(self, report: Report) -> None:
        probed = report.detail or Probed()
        if report.status in ("ok", "fault"):
            self._adopt(report, probed)
        workspace = self.shell.workspace
        self._headline.show(_headline(report, probed, workspace.forced_chip or workspace.picked_chip))
        self._checklist.settle(probed.checks)
        await self._details.remove_children()
        await self._details.mount_all(self._detail_widgets(report, probed))
        self.query_one(Body).scroll_home(animate=False)
        self.call_after_refresh(self.query_one(Body).focus_first)

    def _adopt(self, report: Report, probed: Probed) -> None:
        workspace = self.shell.workspace
        self._report = workspace.probe = report
        if probed.chip and (self._question.source or self._question.device is not None):
            workspace.picked_chip = workspace.forced_chip = None  # The later choice wins.
        self.shell.refresh_titles()
        self.refresh_bindings()

    def _detail_widgets(self, report: Report, probed: Probed) -> Iterator[Widget]:
        binary = report.fields.get("binary")
        if binary and binary["can_run"] and not self._question.source:
            yield Row(text("probe.screen.use_program", path=binary["path"]), partial(self._use_program, binary["path"]))
        if probed.devices:
            yield Heading(text("probe.screen.devices"))
            lines = partial(device_lines, probed.devices, probed.device)
            yield Words(lambda: lines()[0], MUTED, classes="indented")
            for row, device in enumerate(probed.devices, 1):
                choose = partial(self.call_later, self._choose_device, device.id)
                yield Row(partial(lambda number: lines()[number], row), choose)
        # The table above is where a device is chosen here.
        yield FindingsView([finding for finding in report.findings if finding.cause != "several-devices"])
        if probed.figures:
            yield Heading(text("probe.screen.figures"))
            yield Words(partial(figures_text, probed.figures), classes="indented")
        yield Words(text("probe.screen.paste_hint"), MUTED, id="hint", classes="indented")

    def _use_chip(self, chip: Chip) -> None:
        """Naming the model of a device that the probe could not name keeps its memory size and its vNPU share."""
        device = self._report.sure_detail.device if self._report else None
        if device and not device.soc:
            chip = on_device(table_figures(chip), device).chip
        workspace = self.shell.workspace
        workspace.picked_chip, workspace.forced_chip = chip, None
        self.shell.refresh_titles()
        self._headline.show(text("probe.screen.picked", soc=chip.soc), "bold")
        self.say(text("probe.screen.picked", soc=chip.soc), GOOD)

    def _use_program(self, path: str) -> None:
        workspace = self.shell.workspace
        workspace.solver_bin = None if workspace.solver_bin == path else path
        is_used = workspace.solver_bin is not None
        self.say(
            text("probe.screen.program_used", path=path) if is_used else text("probe.screen.program_dropped"), GOOD
        )


def _headline(report: Report, probed: Probed, named: Chip | None) -> Wording:
    """The first error if there is one, and otherwise the chip and the next key. A chip that the user `named` wins."""
    if report.status == "cancelled":
        return text("probe.screen.cancelled")
    if report.status != "ok":
        return partial(finding_line, report.findings[0])
    outcome = text("probe.screen.found", soc=probed.chip.soc) if probed.chip else text("probe.screen.no_chip")
    if named:
        outcome = text("probe.screen.picked", soc=named.soc)
    if name := report.fields["loaded_from"]:
        return lambda: stacked([styled(outcome, "bold"), styled(text("probe.loaded_from", name=name), MUTED)])
    return partial(styled, outcome, "bold")
