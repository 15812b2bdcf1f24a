"""The first step: which chip."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from tiling_tui.app.parts.form import Field, TextField
from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import GOOD, MUTED, Words, joined, padded, styled
from tiling_tui.app.wizard.step import Step
from tiling_tui.base.chips import Chip, all_chips
from tiling_tui.base.text import Text, text
from tiling_tui.reading.spelling import plain_name
from tiling_tui.wording.catalogue import size

_COLUMNS = (20, 8, 8, 12)


class ChipStep(Step):
    def compose(self) -> ComposeResult:
        self._first, self._why = self._suggestion()
        others = [chip for chip in all_chips() if chip.soc != self._first.soc]
        others.sort(key=lambda chip: (not chip.is_a2_a3, not chip.has_known_rules, not chip.product_line))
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
        line = chip.product_line if chip.has_known_rules else text("wizard.chip.unverified")
        remark = styled(self._why, GOOD) if chip is self._first else styled(line, MUTED)
        return joined(*map(padded, cells, _COLUMNS), remark)
