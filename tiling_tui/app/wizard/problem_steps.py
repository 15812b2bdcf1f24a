"""The steps that say what is computed: the operator, then its shape and types."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import MUTED, joined, padded, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.app.wizard.step import Step
from tiling_tui.base.text import text
from tiling_tui.problem.fields import fields_of
from tiling_tui.problem.problems import PROBLEM_TYPES


class OperatorStep(Step):
    DEFAULT_CSS = """
    OperatorStep Row { margin-bottom: 1; }
    """

    def compose(self) -> ComposeResult:
        for name in PROBLEM_TYPES:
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
    return joined(" ", padded(styled(name, "bold"), 10), HANG, styled(text(f"wizard.operator.{name}"), MUTED))
