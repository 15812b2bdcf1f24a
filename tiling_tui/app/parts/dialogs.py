"""Small questions: yes or no, and one of a list."""

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from tiling_tui.app.parts.page import Answer, Dialog
from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import Wording, Words


class Confirm(Dialog[bool]):
    """Only `y` says yes, so that a second Enter cannot."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "yes", "app.key.yes"),
        Binding("n,escape", "close", "app.key.no"),
    ]

    def __init__(self, heading: Wording, question: Wording) -> None:
        super().__init__(heading)
        self._question = question

    def compose_body(self) -> ComposeResult:
        yield Words(self._question)

    def action_yes(self) -> None:
        self.answer(True)


class Pick(Dialog[Answer]):
    def __init__(self, heading: Wording, choices: Mapping[Answer, Wording]) -> None:
        super().__init__(heading)
        self._choices = choices

    def compose_body(self) -> ComposeResult:
        for value, label in self._choices.items():
            yield Row(label, partial(self.answer, value))
