"""The dialogs that ask for the tiling that ran, and for what only the kernel's author knows."""

from collections.abc import Mapping
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from tiling_tui.app.parts.form import ChoiceField, TextField
from tiling_tui.app.parts.opening import PasteArea
from tiling_tui.app.parts.page import Dialog
from tiling_tui.app.parts.words import BAD, MUTED, Words
from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import errors
from tiling_tui.core.patches import apply_patch
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.problem import Reading, read_problem
from tiling_tui.operators.registry import all_fields

Document = Mapping[str, Any]

_VECTOR_COUNTS = ("total_length", "num_inputs", "num_outputs")
_VECTOR_TILING = ("block_dim", "tile_num", "buf_num", "tile_length", "block_length")
_NEEDED = (("total_length",), ("block_dim",), ("buf_num",), ("tile_num", "tile_length"))


class _Form(Dialog[Document]):
    """Answers with a document, once that can be read."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "submit", "diagnose.key.walk")]

    def document(self) -> Document:
        raise NotImplementedError

    def on_field_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        document = self.document()
        if faults := errors(read_problem(document, with_fixes=False).findings):
            self.say(faults[0].message, BAD)
        else:
            self.answer(document)


class VectorTilingForm(_Form):
    """Takes whichever figures the kernel has. The reader works out the others, and how tile_num counts."""

    def __init__(self, chip: Chip | None) -> None:
        super().__init__(text("diagnose.tiling.form"))
        fields = all_fields()
        self._dtype = ChoiceField("dtype", {name: name for name in fields["dtype"].choices}, fields["dtype"].default)
        self._counts = {name: _figure(name, str(fields[name].default or "")) for name in _VECTOR_COUNTS}
        self._tiling = {name: _figure(name, "2" if name == "buf_num" else "") for name in _VECTOR_TILING}
        self._buffers, self._soc = _figure("ub_buffers"), _figure("soc", chip.soc if chip else "")

    def compose_body(self) -> ComposeResult:
        yield from (*self._counts.values(), self._dtype, *self._tiling.values(), self._buffers, self._soc)

    def action_submit(self) -> None:
        fields = self._counts | self._tiling
        if empty := next((names for names in _NEEDED if not any(fields[name].value for name in names)), None):
            self.say(text(f"diagnose.form.needs.{'one' if len(empty) == 1 else 'either'}", names=empty), BAD)
            fields[empty[0]].focus()
        else:
            super().action_submit()

    def document(self) -> Document:
        typed: dict[str, Any] = {"type": "vector", "dtype": self._dtype.value}
        typed |= _filled({"soc": self._soc, **self._counts}) | {"tiling": _filled(self._tiling)}
        if (buffers := _buffers(self._buffers.value)) is not None:
            typed["ub_buffers"] = buffers
        reading = read_problem(typed, with_fixes=False)
        return reading.canonical if reading.problem else typed


def _figure(name: str, value: str = "") -> TextField:
    is_optional = not value and (name,) not in _NEEDED
    placeholder = text("diagnose.form.optional") if is_optional else ""
    return TextField(name, value, placeholder=placeholder, help=text(f"diagnose.form.{name}"))


def _filled(fields: Mapping[str, TextField]) -> dict[str, str]:
    return {name: field.value for name, field in fields.items() if field.value}


class KernelForm(_Form):
    def __init__(self, reading: Reading) -> None:
        super().__init__(text("diagnose.kernel.title"))
        self._reading = reading
        answers = {None: text("diagnose.kernel.unknown"), True: text("app.key.yes"), False: text("app.key.no")}
        self._tails = ChoiceField(
            "handles_tails", answers, reading.canonical.get("handles_tails"), help=text("diagnose.kernel.tails")
        )
        self._stated_buffers = _as_typed(reading.canonical.get("ub_buffers"))
        self._buffers = TextField(
            "ub_buffers",
            self._stated_buffers,
            placeholder=text("diagnose.kernel.unknown"),
            help=text("diagnose.kernel.buffers"),
        )

    def compose_body(self) -> ComposeResult:
        yield from (Words(text("diagnose.kernel.why"), MUTED), self._tails, self._buffers)

    def document(self) -> Document:
        patch: dict[str, Any] = {"handles_tails": self._tails.value}
        if self._buffers.value != self._stated_buffers:  # Untouched buffers keep their names and counts.
            patch["ub_buffers"] = _buffers(self._buffers.value)
        return apply_patch(self._reading.document, self._reading.user_patch(patch))


class PasteDialog(Dialog[Source]):
    DEFAULT_CSS = """
    PasteDialog PasteArea { height: 10; }
    """

    def __init__(self) -> None:
        super().__init__(text("diagnose.tiling.paste"))

    def compose_body(self) -> ComposeResult:
        yield PasteArea(text("diagnose.tiling.paste_here"))

    def on_paste_area_given(self, event: PasteArea.Given) -> None:
        self.answer(event.source)


def _as_typed(buffers: list[Mapping[str, Any]] | None) -> str:
    if buffers is None:
        return ""
    sizes = (str(b["bytes"]) if b.get("count", 1) == 1 else f"{b['count']} * ({b['bytes']})" for b in buffers)
    return "; ".join(sizes) or "0"


def _buffers(typed: str) -> list[dict[str, Any]] | None:
    """Nothing typed leaves the question open, and 0 says that there are none."""
    sizes = [size.strip() for size in typed.split(";") if size.strip() not in ("", "0")]
    buffers = [{"name": f"own{n}", "bytes": int(s) if s.isdecimal() else s} for n, s in enumerate(sizes, 1)]
    return buffers if typed else None
