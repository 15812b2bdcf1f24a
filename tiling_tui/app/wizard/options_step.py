"""The step for options, and for what the kernel needs: pins, conditions and its own buffers."""

from collections.abc import Callable
from functools import partial
from operator import setitem

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from tiling_tui.app.parts.dialogs import Pick
from tiling_tui.app.parts.form import Field, TextField
from tiling_tui.app.parts.rows import Row
from tiling_tui.app.parts.words import ACCENT, MUTED, Heading, Line, joined, padded, styled
from tiling_tui.app.wizard.fields import as_typed
from tiling_tui.app.wizard.step import Step
from tiling_tui.core.findings import Report
from tiling_tui.core.text import text
from tiling_tui.jobs.legal_values import LegalValues, legal_values
from tiling_tui.operators.problems import Document
from tiling_tui.operators.registry import fields_of


class OptionsStep(Step):
    def compose(self) -> ComposeResult:
        for field in fields_of(self.answers.type):
            if field.group in ("kernel", "search") and field.kind in ("choice", "flag", "milliseconds", "ratio"):
                yield self.form.add_input(field.name)
        yield Heading(text("wizard.options.needs"))
        yield from self._pins()
        yield from self._conditions()
        yield from self._buffers()
        yield self._offer("pin", self._pick_pin)
        yield self._offer("condition", self._add_condition)
        yield self._offer("buffer", self._add_buffer)
        yield self._offer("no_tails", self._forbid_tails)
        for name, preset in self.answers.kind.presets(self.answers.complete()).items():
            yield self._offer(name, partial(self._take_preset, preset))

    def submit(self, field: Field) -> None:
        """After a pin, condition or buffer, the user may well want another."""
        if any(field is self.form.fields.get(name) for name in self.answers.fields):
            super().submit(field)
        else:
            self.query(Row).first().focus()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        for name in self.answers.pins():
            if (field := self.form.fields.get(f"fixed.{name}")) in event.widget.ancestors and field:
                self._find_legal_values(name, field)

    def _pins(self) -> ComposeResult:
        pins = self.answers.typed["fixed"]
        for name, value in self.answers.pins().items():
            field = TextField(name, as_typed(value), placeholder=text("wizard.options.not_pinned"))
            yield self.form.add(f"fixed.{name}", field, partial(setitem, pins, name))

    def _conditions(self) -> ComposeResult:
        conditions = self.answers.typed["require"]
        example = text("wizard.example", value=self.answers.kind.examples[0])
        for index, condition in enumerate(conditions):
            field = TextField("require", as_typed(condition), placeholder=example, help=text("fields.require.help"))
            yield self.form.add(f"require[{index}]", field, partial(setitem, conditions, index))

    def _buffers(self) -> ComposeResult:
        example = text("wizard.example", value=self.answers.kind.examples[1])
        placeholders: dict[str, Line] = {"name": "", "bytes": example, "count": "1"}
        for index, buffer in enumerate(self.answers.typed["ub_buffers"]):
            for part, placeholder in placeholders.items():
                label, help = text(f"wizard.buffer.{part}"), text(f"wizard.buffer.{part}_help")
                field = TextField(label, as_typed(buffer.get(part)), placeholder=placeholder, help=help)
                yield self.form.add(f"ub_buffers[{index}].{part}", field, partial(setitem, buffer, part))

    def _offer(self, name: str, act: Callable[[], None]) -> Row:
        title, about = text(f"wizard.add.{name}"), text(f"wizard.add.{name}_about")
        return Row(lambda: joined(styled("+ ", ACCENT), padded(title, 27), styled(about, MUTED)), act)

    def _pick_pin(self) -> None:
        choices = {name: partial(_pin_line, name) for name in self.answers.kind.result_fields}
        self.frame.shell.ask(Pick(text("wizard.add.pin"), choices), self._add_pin)

    def _add_pin(self, name: str) -> None:
        self.answers.typed["fixed"].setdefault(name, "")
        self._changed(f"fixed.{name}")

    def _add_condition(self) -> None:
        conditions = self.answers.typed["require"]
        conditions[:] = [*filter(None, conditions), ""]
        self._changed(f"require[{len(conditions) - 1}]")

    def _add_buffer(self) -> None:
        buffers = self.answers.typed["ub_buffers"]
        buffers[:] = [buffer for buffer in buffers if buffer.get("bytes", "") != ""]
        buffers.append({"name": f"buffer{len(buffers) + 1}"})
        self._changed(f"ub_buffers[{len(buffers) - 1}].bytes")

    def _forbid_tails(self) -> None:
        self.answers.set("handles_tails", False)
        self._changed("handles_tails")

    def _take_preset(self, preset: Document) -> None:
        self.answers.take_preset(preset)
        self._changed(f"ub_buffers[{len(self.answers.typed['ub_buffers']) - 1}].bytes")

    def _changed(self, focus_on: str) -> None:
        self.post_message(self.Edited())
        self.call_later(self.rebuild, focus_on)

    def _find_legal_values(self, name: str, field: Field) -> None:
        def show(report: Report[LegalValues]) -> None:
            if field.is_attached:
                summary = report.detail and report.detail.summary
                field.show_help(summary or text("wizard.options.values_unknown"))

        document = self.answers.document()
        document["fixed"] = {other: value for other, value in document.get("fixed", {}).items() if other != name}
        field.show_help(text("wizard.options.finding_values"))
        self.frame.start_job(partial(legal_values, document, name), show)


def _pin_line(name: str) -> Content:
    return joined(padded(name, 19), styled(text(f"fields.{name}.speed"), MUTED))
