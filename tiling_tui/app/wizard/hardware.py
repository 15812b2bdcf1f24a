"""Overrides for any of the chip's figures."""

from collections.abc import Callable

from textual.app import ComposeResult

from tiling_tui.app.parts.form import Field
from tiling_tui.app.parts.page import Dialog
from tiling_tui.app.parts.words import MUTED, Words
from tiling_tui.app.wizard.answers import Answers
from tiling_tui.app.wizard.fields import Form
from tiling_tui.base.text import text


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
        self._form.show(self._answers.read().findings, insists=False)

    def on_field_changed(self, event: Field.Changed) -> None:
        self._form.store(event.field)
        self.on_mount()
        self._on_edit()

    def on_field_submitted(self) -> None:
        self.answer(None)
