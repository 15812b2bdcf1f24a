"""A finding's manual fixes, to tick off. Their commands are copied or saved, and never run."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from tiling_tui.app.parts.page import Dialog
from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.saving import Export, copy, offer_to_save
from tiling_tui.app.parts.words import ACCENT, GOOD, MUTED, Words, joined, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.core.findings import Finding, Fix
from tiling_tui.core.text import text


class Checklist(Dialog[None]):
    AUTO_FOCUS = ".chosen"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space,enter", "tick", "app.key.tick", priority=True),
        Binding("c", "copy", "app.key.copy"),
        Binding("s", "save", "app.key.save"),
    ]

    def __init__(self, finding: Finding, chosen: Fix) -> None:
        super().__init__(text("app.checklist.title"))
        self._steps = {
            Row(partial(self._step_text, fix), self.action_tick, classes="chosen" if fix is chosen else ""): fix
            for fix in finding.fixes
            if fix.patch is None
        }

    def compose_body(self) -> ComposeResult:
        yield Words(text("app.checklist.about"), MUTED)
        yield from self._steps

    def action_tick(self) -> None:
        if isinstance(row := self.focused, Row):
            fix, tried = self._steps[row], self.shell.workspace.fixes_tried
            if fix in tried:
                tried.remove(fix)
            else:
                tried.append(fix)
            row.reword()

    def action_copy(self) -> None:
        if isinstance(row := self.focused, Row):
            fix = self._steps[row]
            copy(self, "\n".join(fix.commands) or styled(fix.title).plain)

    def action_save(self) -> None:
        offer_to_save(self, Export(text("app.checklist.title"), "checklist.txt", self._as_text))

    def _as_text(self) -> str:
        return "".join(self._step_text(fix).plain.replace(HANG, "") + "\n" for fix in self._steps.values())

    def _step_text(self, fix: Fix) -> Content:
        box = styled("[x] ", GOOD) if fix in self.shell.workspace.fixes_tried else "[ ] "
        return stacked([joined(box, HANG, fix.title), *(styled(f"    {HANG}{line}", ACCENT) for line in fix.commands)])
