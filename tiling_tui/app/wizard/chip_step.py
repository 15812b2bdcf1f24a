"""The first step: which chip, and overrides for any of its figures."""

from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from tiling_tui.app.parts.form import Field, TextField
from tiling_tui.app.parts.page import Dialog
from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import GOOD, MUTED, Words, joined, padded, styled
from tiling_tui.app.wizard.answers import Answers
from tiling_tui.app.wizard.fields import Form
from tiling_tui.app.wizard.step import Step
from tiling_tui.chips.table import Chip, all_chips
from tiling_tui.core.catalogue import size
from tiling_tui.core.spelling import plain_name
from tiling_tui.core.text import Text, text

_COLUMNS = (20, 8, 8, 12)


class ChipStep(Step):
    def compose(self) -> ComposeResult:
        self._first, self._why = self._suggestion()
        others = [chip for chip in all_chips() if chip.soc != self._first.soc]
        others.sort(
            key=lambda chip: (
                not chip.traits.original_fields_suffice,
                not chip.traits.rules_verified,
                not chip.product_line,
            )
        )
        self._search = TextField(text("wizard.chip.search"), help=text("wizard.chip.help", soc=self._first.soc))
        self._rows = {
            chip: Row(partial(self._line, chip), partial(self._choose, chip)) for chip in (self._first, *others)
        }
        yield self._search
        titles = [text(f"wizard.chip.column.{name}") for name in ("name", "cube", "vector", "ub")]
        yield Words(lambda: joined(" ", *map(padded, titles, _COLUMNS)), MUTED)
        yield from self._rows.values()

    def on_field_changed(self, event: Field.Changed) -> None:
        event.prevent_default()  # The search is no answer.
        matches = self._matches()
        for chip, row in self._rows.items():
            row.display = chip in matches
        self._search.remark("" if matches else text("wizard.chip.unknown"))
        if matches:
            self._search.show_help(text("wizard.chip.help", soc=matches[0].soc))

    async def suggest_again(self) -> None:
        """Unless the user is already choosing."""
        if not self._search.value and self._search.has_focus_within:
            await self.rebuild()

    def submit(self, field: Field) -> None:
        if matches := self._matches():
            self._choose(matches[0])

    def check(self, *, insists: bool = False) -> bool:
        if insists and "soc" not in self.answers.typed:
            self._adopt(self._first)
        return True

    def _suggestion(self) -> tuple[Chip, Text]:
        workspace, reading = self.frame.shell.workspace, self.answers.read()
        if any(name in reading.canonical for name in ("soc", "UB_SIZE", "aic_core_num", "aiv_core_num")):
            return reading.chip, text("wizard.chip.current")
        if chip := workspace.chip:
            return chip, text("wizard.chip.probed") if chip == workspace.probed_chip else text("wizard.chip.current")
        return reading.chip, text("wizard.chip.default")

    def _matches(self) -> list[Chip]:
        wanted = plain_name(self._search.value)
        matches = [c for c in self._rows if wanted in plain_name(c.soc) or wanted in plain_name(c.product_line)]
        return sorted(matches, key=lambda chip: plain_name(chip.soc) not in (wanted, f"ascend{wanted}"))

    def _choose(self, chip: Chip) -> None:
        self.finish(partial(self._adopt, chip))

    def _adopt(self, chip: Chip) -> None:
        workspace, current = self.frame.shell.workspace, self.answers.read().chip
        earlier = () if chip.soc == current.soc else (current, workspace.probed_chip)
        self.answers.choose_chip(chip, *earlier)
        if workspace.forced_chip and workspace.forced_chip.soc != chip.soc:
            workspace.forced_chip = None  # The later choice wins over --soc.

    def _line(self, chip: Chip) -> Content:
        hardware = chip.hardware
        cells = (chip.soc, str(hardware.aic_core_num), str(hardware.aiv_core_num), size(hardware.UB_SIZE))
        line = chip.product_line if chip.traits.rules_verified else text("wizard.chip.unverified")
        remark = styled(self._why, GOOD) if chip is self._first else styled(line, MUTED)
        return joined(*map(padded, cells, _COLUMNS), remark)


class HardwareDialog(Dialog[None]):
    DEFAULT_CSS = """
    HardwareDialog Field .label { width: 26; }
    """

    def __init__(self, answers: Answers, on_edit: Callable[[], object]) -> None:
        self._answers, self._on_edit = answers, on_edit
        self._chip, self._form = answers.read().chip, Form(answers)
        super().__init__(text("wizard.hardware.title", soc=self._chip.soc))

    def compose_body(self) -> ComposeResult:
        yield Words(text("wizard.hardware.about"), MUTED)
        for name, value in self._chip.hardware._asdict().items():
            yield self._form.add_input(name, placeholder=str(value))

    def on_mount(self) -> None:
        self._form.show(self._answers.read(), insists=False)

    def on_field_changed(self, event: Field.Changed) -> None:
        self._form.store(event.field)
        self.on_mount()
        self._on_edit()

    def on_field_submitted(self) -> None:
        self.answer(None)
