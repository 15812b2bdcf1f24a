"""The last step: the whole problem, and whatever is wrong or assumed in it."""

from collections.abc import Iterator
from functools import partial

from textual.app import ComposeResult
from textual.content import Content

from tiling_tui.app.parts.findings import FindingsView, FixPreview
from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import ACCENT, MUTED, Line, Words, joined, padded, stacked, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.app.wizard.answers import Answers
from tiling_tui.app.wizard.fields import as_typed
from tiling_tui.app.wizard.step import Step
from tiling_tui.core.findings import Fix
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.text import text
from tiling_tui.inputs.problem import Reading, read_problem
from tiling_tui.operators.registry import fields_of, problem_class, with_defaults

LABEL_WIDTH = 12


class ReviewStep(Step):
    DEFAULT_CSS = """
    ReviewStep > #summary { margin: 1 0; padding-left: 1; }
    """

    def compose(self) -> ComposeResult:
        document = self.answers.document()
        reading = read_problem(document, chip=self.frame.shell.workspace.chip_for(document))
        solve = partial(self.post_message, self.Done())
        yield Row(lambda: joined(styled("→ ", ACCENT), styled(text("wizard.review.solve"), "bold")), solve)
        yield Words(lambda: stacked(_summary(reading, self.answers.type)), id="summary")
        yield FindingsView(reading.findings)

    def on_findings_view_fix_chosen(self, event: FindingsView.FixChosen) -> None:
        preview = FixPreview.of_document(event.fix, self.answers.document())
        self.frame.shell.ask(preview, lambda _: self._apply(event.fix))

    def _apply(self, fix: Fix) -> None:
        self.answers.typed = Answers(apply_patch(self.answers.typed, fix.patch or {})).typed
        self.post_message(self.Edited())
        self.call_later(self.rebuild)


def _summary(reading: Reading, problem_type: str) -> Iterator[Content]:
    complete = with_defaults(reading.canonical, problem_type)
    for name in problem_class(problem_type).idle_fields(complete):
        complete.pop(name, None)
    yield _line(text("wizard.step.chip"), f"{reading.chip.soc}  {reading.chip.product_line}")
    yield _line(text("wizard.step.operator"), problem_type)
    for group in ("shape", "types", "kernel", "search", "hardware"):
        names = [f.name for f in fields_of(problem_type) if f.group == group and f.name in complete]
        plain = {name: complete[name] for name in names if name not in ("fixed", "require", "ub_buffers", "tiling")}
        if pairs := _pairs(plain):
            yield _line(text(f"wizard.review.{group}"), pairs)
    for name in ("fixed", "tiling"):
        if complete.get(name):
            yield _line(name, _pairs(complete[name]))
    yield from (_line("require", condition) for condition in complete["require"])
    yield from (_line("ub_buffers", f"{b['name']}: {b['count']} × ({b['bytes']})") for b in complete["ub_buffers"])


def _pairs(values: dict[str, object]) -> Content:
    typed = {name: as_typed(value) for name, value in values.items()}
    return Content("  ").join(joined(styled(f"{name}=", MUTED), value) for name, value in typed.items() if value)


def _line(label: Line, value: Line) -> Content:
    return joined(padded(styled(label, ACCENT), LABEL_WIDTH), HANG, value)
