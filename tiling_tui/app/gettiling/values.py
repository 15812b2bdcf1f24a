"""Asks for the values that the code learns only at run time."""

from collections.abc import Mapping
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from tiling_tui.app.parts.form import TextField
from tiling_tui.app.parts.page import Dialog
from tiling_tui.app.parts.words import MUTED, Words
from tiling_tui.base.findings import Evidence
from tiling_tui.base.text import text


class ValuesDialog(Dialog[dict[str, str]]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "submit", "code_screen.key.judge", priority=True)]

    def __init__(self, asked: Mapping[str, Evidence], values: Mapping[str, str]) -> None:
        super().__init__(text("code_screen.values.title"))
        self._fields = {
            name: TextField(
                name, values.get(name, ""), help=text("code_screen.values.from", line=at.line, code=at.text)
            )
            for name, at in asked.items()
        }

    def compose_body(self) -> ComposeResult:
        yield Words(text("code_screen.values.ask"), MUTED)
        yield from self._fields.values()

    def on_field_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        self.answer({name: field.value for name, field in self._fields.items() if field.value})
