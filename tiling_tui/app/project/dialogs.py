"""What the project screen asks: how the shapes relate, and whether to change the user's files."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from tiling_tui.app.parts.dialogs import Confirm
from tiling_tui.app.parts.form import TextField
from tiling_tui.app.parts.page import Dialog
from tiling_tui.app.parts.words import MUTED, Drawing, Wording, Words, stacked
from tiling_tui.app.project.pictures import diff_lines
from tiling_tui.cann.project.cases import Request, sizes_from, tensor_from
from tiling_tui.cann.project.detail import OperatorDetail
from tiling_tui.cann.project.opdef import AttrDef
from tiling_tui.core.text import text
from tiling_tui.inputs.operator_folders import UnusableProject


class ShapesDialog(Dialog[Request]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "submit", "project_screen.key.check")]

    def __init__(self, operator: OperatorDetail, request: Request) -> None:
        super().__init__(text("project_screen.shapes.title"))
        self._request = request._replace(op=operator.name)
        self._tensors = {
            name: TextField(name, self._typed(name, shape), placeholder=text("project_screen.shapes.inferred"))
            for name, shape in operator.shapes.items()
        }
        self._values = TextField(text("project_screen.shapes.values"), placeholder="R=1..4096 C=64,128")
        in_use = operator.case.attrs if operator.case else {}
        self._attrs = [(attr, TextField(attr.name, placeholder=_hint(attr, in_use))) for attr in operator.attrs]

    def compose_body(self) -> ComposeResult:
        yield Words(text("project_screen.shapes.help"), MUTED)
        yield from (*self._tensors.values(), *(field for _, field in self._attrs), self._values)

    def on_field_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        tensors, attrs, field = {}, dict(self._request.attrs), self._values
        try:
            for name, field in self._tensors.items():
                field.remark("")
                if field.value:
                    tensors[name] = tensor_from(name, field.value)
            field = self._values
            values = {name: sizes_from(name, sizes) for name, sizes in _settings(field.value)}
            request = self._request._replace(tensors=tensors, values=values)
            for attr, field in self._attrs:
                field.remark("")
                if field.value:
                    attrs[attr.name] = attr.value_of(field.value, request.named_axes)
        except UnusableProject as unusable:
            field.remark(unusable.finding.message)
            field.focus()
            return
        self.answer(request._replace(attrs=attrs))

    def _typed(self, name: str, shape: tuple[int | str, ...] | None) -> str:
        asked = self._request.tensors.get(name)
        is_open = any(isinstance(axis, str) for axis in shape or ())
        axes = shape if is_open or (asked and asked.shape) else None  # Any other follows from the rest.
        return ",".join(map(str, axes or ())) + (f":{asked.dtype}" if asked and asked.dtype else "")


def _hint(attr: AttrDef, in_use: Mapping[str, Any]) -> Wording:
    return str(in_use[attr.name]) if attr.name in in_use else text("project_screen.shapes.no_default", type=attr.type)


def _settings(typed: str) -> Iterator[tuple[str, str]]:
    for setting in re.split(r"[\s;,]+(?=[^\W\d]\w*\s*=)", typed) if typed else ():
        name, _, sizes = setting.partition("=")
        yield name.strip(), sizes


class ConfirmEdits(Confirm):
    def __init__(self, files: list[str], diff: str) -> None:
        super().__init__(text("project_screen.save.title"), text("project_screen.save.question", files=files))
        self._diff = diff

    def compose_body(self) -> ComposeResult:
        yield from super().compose_body()
        yield Drawing(lambda width: stacked(["", *diff_lines(self._diff, width)]))
