"""What the wizard's steps have in common, and those that say what is computed."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message

from tiling_tui.app.parts.form import Field
from tiling_tui.app.parts.page import Frame
from tiling_tui.app.parts.rows import Body, Row
from tiling_tui.app.parts.words import MUTED, joined, padded, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.app.wizard.answers import Answers
from tiling_tui.app.wizard.fields import Form
from tiling_tui.core.text import text
from tiling_tui.operators.registry import TYPES, fields_of


class Step(Body):
    class Edited(Message):
        """The answers have changed."""

    class Done(Message):
        """The user wants the next step."""

    def __init__(self, answers: Answers) -> None:
        super().__init__()
        self.answers, self.form = answers, Form(answers)

    @property
    def frame(self) -> Frame[Any]:
        return cast(Frame[Any], self.screen)

    def on_mount(self) -> None:
        self.check()

    def take_focus(self) -> None:
        self.focus_first()

    def check(self, *, insists: bool = False) -> bool:
        """Shows each fault under its field. With `insists`, goes to the first one."""
        wrong = self.form.show(self.answers.read(), insists=insists)
        if wrong and insists:
            wrong.focus()
        return wrong is None

    def on_field_changed(self, event: Field.Changed) -> None:
        self.form.store(event.field)
        self.check()
        self.post_message(self.Edited())

    def on_field_submitted(self, event: Field.Submitted) -> None:
        self.submit(event.field)

    def submit(self, field: Field) -> None:
        self.post_message(self.Done())

    def finish(self, change: Callable[[], object]) -> None:
        change()
        self.post_message(self.Edited())
        self.post_message(self.Done())

    async def rebuild(self, focus_on: str | None = None) -> None:
        """After a change that adds or removes fields."""
        self.form = Form(self.answers)
        await self.recompose()
        self.check()
        if focus_on in self.form.fields:
            self.form.fields[focus_on].focus()
        else:
            self.take_focus()


class OperatorStep(Step):
    DEFAULT_CSS = """
    OperatorStep Row { margin-bottom: 1; }
    """

    def compose(self) -> ComposeResult:
        for name in TYPES:
            yield Row(
                partial(_operator_line, name), partial(self.finish, partial(self.answers.set, "type", name)), id=name
            )

    def take_focus(self) -> None:
        self.query_one(f"#{self.answers.type}").focus()


class ShapeStep(Step):
    def compose(self) -> ComposeResult:
        for field in fields_of(self.answers.type):
            if field.group in ("shape", "types"):
                yield self.form.add_input(field.name)


def _operator_line(name: str) -> Content:
    return joined(" ", padded(styled(name, "bold"), 12), HANG, styled(text(f"wizard.operator.{name}"), MUTED))
