"""The list of unfinished drafts."""

import time
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from tiling_tui.app.drafts import Draft, DraftFile, waiting_drafts
from tiling_tui.app.parts.dialogs import Confirm
from tiling_tui.app.parts.page import Dialog
from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import MUTED, joined, styled
from tiling_tui.app.wizard.answers import Answers
from tiling_tui.core.text import text
from tiling_tui.render.plain_text import problem_summary

LISTED = 100


class ResumeDialog(Dialog[Draft]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("delete,x", "discard", "wizard.key.discard", key_display="x")]

    def __init__(self) -> None:
        super().__init__(text("home.job.resume"))
        drafts = waiting_drafts()[:LISTED]
        self._drafts = {Row(partial(_line, draft), partial(self.answer, draft)): draft for draft in drafts}

    def compose_body(self) -> ComposeResult:
        yield from self._drafts

    def action_discard(self) -> None:
        if isinstance(row := self.focused, Row):
            question = Confirm(text("wizard.discard"), partial(_line, self._drafts[row]))
            self.shell.ask(question, lambda _: self._discard(row))

    def _discard(self, row: Row) -> None:
        DraftFile(self._drafts.pop(row).path).discard()
        row.remove()
        if not self._drafts:
            self.answer(None)


def _line(draft: Draft) -> Content:
    saved_at = time.strftime("%Y-%m-%d %H:%M", time.localtime(draft.saved_at))
    document = Answers(draft.document).document()
    return joined(styled(saved_at, MUTED), "  ", problem_summary(document), "  ", str(document.get("soc", "")))
