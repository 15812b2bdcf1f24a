"""Help for the screen that is showing: what it is for, and every key that works there."""

from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen

from tiling_tui.app.parts.key_bar import key_name, worded_bindings
from tiling_tui.app.parts.page import Dialog, Frame
from tiling_tui.app.parts.words import ACCENT, MUTED, Drawing, Heading, Words, joined, padded, stacked, styled
from tiling_tui.core.text import text

KEY_WIDTH = 7
COLUMN_WIDTH = 34


class HelpDialog(Dialog[None]):
    def __init__(self, below: Screen[Any]) -> None:
        super().__init__(text("home.help.title"))
        self._about = below.about if isinstance(below, Frame) else ""
        self._keys = worded_bindings(below)

    def compose_body(self) -> ComposeResult:
        yield Words(self._about)
        yield Heading(text("home.help.keys"))
        yield Drawing(partial(_columns, self._keys))
        yield Words(text("home.help.notation"), MUTED)


def _columns(bindings: list[Binding], width: int) -> Content:
    cells = [
        padded(joined(padded(styled(key_name(b), f"bold {ACCENT}"), KEY_WIDTH), text(b.description)), COLUMN_WIDTH)
        for b in bindings
    ]
    height = -(-len(cells) // max(width // COLUMN_WIDTH, 1))
    return stacked(joined(*cells[row::height]).rstrip() for row in range(height))
