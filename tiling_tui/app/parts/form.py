"""One-line form fields. Enter moves on, and each change is posted as `Field.Changed`."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input

from tiling_tui.app.parts.words import BAD, MUTED, Drawing, Wording, Words, joined, styled
from tiling_tui.render.plain_text import printable

MAX_TYPED = 4096


class Field(VerticalGroup):
    """A label, a control, and under them a remark such as an error. The help shows while the field has the focus."""

    DEFAULT_CSS = """
    Field {
        border-left: blank;
        &:focus-within { border-left: outer $accent; }
        &:focus-within .label { text-style: bold; }
        & .label { width: 20; }
        & .control { width: 1fr; max-width: 90; }
        & .help, & .remark { padding-left: 2; }
        & .help { display: none; }
        &:focus-within .help { display: block; }
    }
    """

    @dataclass
    class Changed(Message):
        field: "Field"

    @dataclass
    class Submitted(Message):
        """Enter was pressed in the last field."""

        field: "Field"

    def __init__(self, label: Wording, control: Widget, help: Wording, **options: Any) -> None:
        super().__init__(**options)
        self._label, self._control = Words(label, classes="label"), control.add_class("control")
        self._help, self._remark = Words(help, MUTED, classes="help"), Words(classes="remark")

    def compose(self) -> ComposeResult:
        yield HorizontalGroup(self._label, self._control)
        yield self._remark
        yield self._help

    def focus(self, scroll_visible: bool = True) -> "Field":
        self._control.focus(scroll_visible)
        return self

    def remark(self, wording: Wording, style: str = BAD) -> None:
        self._remark.show(wording, style)

    def show_help(self, wording: Wording) -> None:
        self._help.show(wording, MUTED)

    def on_descendant_focus(self) -> None:
        self.call_after_refresh(self.scroll_visible, animate=False)

    def move_on(self) -> None:
        fields = [field for field in self.screen.query(Field) if field.region.area]
        if later := fields[fields.index(self) + 1 :] if self in fields else []:
            self.screen.set_focus(later[0]._control)
        else:
            self.post_message(self.Submitted(self))


class LineInput(Input):
    DEFAULT_CSS = """
    LineInput, LineInput.-textual-compact { background: $surface; padding: 0 1; }
    """

    def __init__(self, value: str = "", placeholder: Wording = "", **options: Any) -> None:
        super().__init__(printable(value).replace("\n", " "), compact=True, **options)
        self.cursor_blink = False  # Each blink is a redraw over SSH.
        self._placeholder_wording = placeholder
        self.reword()

    def reword(self) -> None:
        self.placeholder = styled(self._placeholder_wording).plain

    def _on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text[:MAX_TYPED].replace("\r", "\n")).strip()  # Input's own handler runs next.


class TextField(Field):
    def __init__(
        self, label: Wording, value: str = "", *, placeholder: Wording = "", help: Wording = "", **options: Any
    ) -> None:
        self.input = LineInput(value, placeholder)
        self._announced = self.input.value
        super().__init__(label, self.input, help, **options)

    @property
    def value(self) -> str:
        """Full-width digits and letters, as a Chinese input method types them, become plain ones."""
        return unicodedata.normalize("NFKC", self.input.value).strip()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if event.value != self._announced:  # Input also reports its first value.
            self._announced = event.value
            self.post_message(self.Changed(self))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.move_on()


class ChoiceField(Field):
    def __init__(
        self, label: Wording, choices: Mapping[Any, Wording], value: Any = None, *, help: Wording = "", **options: Any
    ) -> None:
        """`choices` maps each value to its label."""
        self._chooser = _Chooser(self, choices, value)
        super().__init__(label, self._chooser, help, **options)

    @property
    def value(self) -> Any:
        return self._chooser.values[self._chooser.position]


class _Chooser(Drawing, can_focus=True):
    DEFAULT_CSS = """
    _Chooser { padding: 0 1; background: $surface; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space", "step(1)", "app.key.change", key_display="←→"),
        Binding("left", "step(-1)", show=False),
        Binding("enter", "move_on", show=False),
    ]

    def __init__(self, field: Field, choices: Mapping[Any, Wording], value: Any) -> None:
        super().__init__(self._line)
        self._field, self._labels = field, list(choices.values())
        self.values = list(choices)
        self.position = self.values.index(value) if value in self.values else 0

    def action_step(self, step: int) -> None:
        self.position = (self.position + step) % len(self.values)
        self.reword()
        self.post_message(Field.Changed(self._field))

    def action_move_on(self) -> None:
        self._field.move_on()

    def on_click(self) -> None:
        self.action_step(1)

    def on_key(self, event: events.Key) -> None:
        """A letter jumps to the next choice that starts with it."""
        if event.character and event.character.isalnum():
            event.stop()
            for step in range(1, len(self._labels) + 1):
                label = styled(self._labels[(self.position + step) % len(self._labels)]).plain
                if label.lower().startswith(event.character.lower()):
                    self.action_step(step)
                    return

    def _line(self, width: int) -> Content:
        return joined(styled("‹ ", MUTED), styled(self._labels[self.position]), styled(" ›", MUTED))
