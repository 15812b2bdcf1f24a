"""The wizard: its steps in order, and the draft that keeps every answer."""

import copy
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content

from tiling_tui.app import routes
from tiling_tui.app.drafts import Draft, DraftFile
from tiling_tui.app.parts.opening import OpenDialog
from tiling_tui.app.parts.page import Page
from tiling_tui.app.parts.words import ACCENT, BAD, MUTED, WARN, Wording, Words, styled
from tiling_tui.app.wizard.answers import Answers
from tiling_tui.app.wizard.chip_step import ChipStep, HardwareDialog
from tiling_tui.app.wizard.options_step import OptionsStep
from tiling_tui.app.wizard.review_step import ReviewStep
from tiling_tui.app.wizard.step import OperatorStep, ShapeStep, Step
from tiling_tui.core.text import text
from tiling_tui.inputs.files import PROBLEM_LIMIT, UnusableFile, read_file
from tiling_tui.inputs.problem import Reading, read_problem
from tiling_tui.operators.registry import all_fields

STEPS: dict[str, type[Step]] = {
    "chip": ChipStep,
    "operator": OperatorStep,
    "shape": ShapeStep,
    "options": OptionsStep,
    "review": ReviewStep,
}
_NAMES = list(STEPS)


class WizardScreen(Page):
    DEFAULT_CSS = """
    WizardScreen #steps { padding: 1 2; }
    """
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+n", "next", "wizard.key.next"),
        Binding("ctrl+s", "solve", "wizard.key.solve"),
        Binding("ctrl+g", "hardware", "wizard.key.hardware"),
        Binding("ctrl+o", "open", "wizard.key.open"),
    ]

    def __init__(self, start: Draft | Reading | None = None) -> None:
        super().__init__(text("wizard.title"), text("wizard.about"))
        self._answers, self._draft, self._position = Answers(), DraftFile(), 0
        self._holder, self._strip = Vertical(), Words(self._steps_line, id="steps")
        self._exported: dict[str, Any] | None = None
        if isinstance(start, Draft):
            self._answers, self._draft = Answers(start.document), DraftFile(start.path)
            self._position = _NAMES.index(start.step) if start.step in _NAMES else 0
        elif start:
            self._answers, self._position = Answers.of_reading(start), _NAMES.index("shape")

    def compose_body(self) -> ComposeResult:
        yield from (self._strip, self._holder)

    async def on_mount(self) -> None:
        await self._go_to(self._position)

    def on_unmount(self) -> None:
        self._draft.release()

    def corner(self) -> Wording:
        return str(self._answers.typed.get("soc", ""))[:30] or super().corner()

    def follow_workspace(self) -> None:
        """The probe may answer after the wizard has opened."""
        self.refresh_title()
        if self._position == 0 and self.is_active and "soc" not in self._answers.typed:
            for step in self.query(ChipStep):
                step.call_later(step.suggest_again)

    async def edit(self, reading: Reading) -> None:
        self._answers = Answers.of_reading(reading)
        await self._go_to(_NAMES.index("shape"))

    def exported(self) -> None:
        self._draft.discard()
        self._exported = copy.deepcopy(self._answers.typed)

    def on_step_edited(self) -> None:
        self._save_draft()

    async def on_step_done(self) -> None:
        await self.action_next()

    def action_back(self) -> None:
        if self._position > 0:
            self.call_later(self._go_to, self._position - 1)
        elif self.is_active:
            self._draft.release()
            self.dismiss()

    async def action_next(self) -> None:
        if self._position == len(_NAMES) - 1:
            await self.action_solve()
        elif self.query_one(Step).check(insists=True):
            await self._go_to(self._position + 1)

    async def action_solve(self) -> None:
        """Faults with no field of their own on any step are left for the solve screen, which offers fixes."""
        if not self.is_active or not self.query_one(Step).check(insists=True):
            return
        if any(finding.cause == "field-missing" for finding in self._answers.read().findings):
            await self._go_to(_NAMES.index("shape"))
            if not self.query_one(Step).check(insists=True):
                return
        self.app.push_screen(routes.problem_screen(self._answers.finished_document(), self))

    def action_hardware(self) -> None:
        if self._position == 0:
            self.query_one(Step).check(insists=True)
        dialog = HardwareDialog(self._answers, self._save_draft)
        self.app.push_screen(dialog, lambda _: self._go_to(self._position))

    def action_open(self) -> None:
        self.shell.ask(OpenDialog(), self._load)

    async def _load(self, path: Path) -> None:
        try:
            reading = read_problem(read_file(path, PROBLEM_LIMIT), with_fixes=False)
        except UnusableFile as unusable:
            self.say(unusable.finding.message, BAD)
            return
        if reading.parsed.document is None:
            self.say(reading.findings[0].message, BAD)
            return
        self._draft.release()  # What was typed so far stays a draft of its own.
        self._draft = DraftFile()
        await self.edit(reading)

    async def _go_to(self, position: int) -> None:
        self.drop_job()
        self._position = position
        step = STEPS[_NAMES[position]](self._answers)
        await self._holder.remove_children()
        await self._holder.mount(step)
        step.take_focus()
        self._strip.reword()
        self.refresh_title()
        self._save_draft()

    def _save_draft(self) -> None:
        """At every key, so that a dropped connection loses nothing. A chip and a type alone are no draft."""
        typed = self._answers.typed
        entered = [name for name, field in all_fields().items() if typed.get(name) and field.group != "document"]
        if not entered or typed == self._exported:
            return
        try:
            self._draft.save(typed, _NAMES[self._position])
        except OSError as error:
            self.say(text("wizard.draft_failed", reason=error.strerror), WARN)

    def _steps_line(self) -> Content:
        def entry(position: int, name: str) -> Content:
            style = f"bold reverse {ACCENT}" if position == self._position else MUTED
            return styled(Content(f" {position + 1} ") + styled(text(f"wizard.step.{name}")) + " ", style)

        return Content(" ").join(entry(position, name) for position, name in enumerate(_NAMES))
