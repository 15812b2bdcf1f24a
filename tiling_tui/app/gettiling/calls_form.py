"""A form with a line for each setter, judged as it is typed."""

import re
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from tiling_tui.app.parts.form import ChoiceField, TextField
from tiling_tui.app.parts.page import Page
from tiling_tui.app.parts.rows import Body
from tiling_tui.app.parts.words import BAD, GOOD, Heading, Words
from tiling_tui.cann.gettiling.calls import (
    APIS,
    GET_TILING,
    MULTI_CORE_API,
    SETTERS,
    Call,
    CallError,
    Setter,
    make_call,
)
from tiling_tui.cann.gettiling.verdict import judge
from tiling_tui.cann.hostcode.case import setting_value
from tiling_tui.chips.table import Chip, all_chips, default_chip
from tiling_tui.core.findings import errors
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.render.check_text import verdict_text
from tiling_tui.render.documents import json_text

_USUAL = {
    "set_dim": "{cores}",
    "set_a_type": "GM, ND, float16, false",
    "set_b_type": "GM, ND, float16, false",
    "set_c_type": "GM, ND, float32",
    "set_org_shape": "",
    "set_shape": "1024, 1024, 1024",
    "set_fix_split": "",
    "set_single_shape": "",
    "set_bias_type": "",
    "enable_bias": "",
    "set_buffer_space": "",
}
"""The setters that come first, with what the form starts with."""


class CallsForm(Page):
    DEFAULT_CSS = """
    CallsForm #verdict { padding: 0 2; height: 4; margin-top: 1; }
    CallsForm Field .label { width: 24; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "submit", "code_screen.key.fixes", priority=True)]

    def __init__(self, chip: Chip | None) -> None:
        super().__init__(text("code_screen.form.title"), text("code_screen.form.about"))
        chip = chip or default_chip()
        chips = {other: other.soc for other in all_chips() if other.traits.gettiling_replayed} | {chip: chip.soc}
        self._chip = ChoiceField(text("code_screen.chip"), chips, chip)
        self._api = ChoiceField(text("code_screen.form.api"), {api: api for api in APIS}, MULTI_CORE_API)
        names = [*_USUAL, *(name for name in SETTERS if name not in _USUAL and name != GET_TILING.name)]
        starts = {name: start.format(cores=chip.hardware.aic_core_num) for name, start in _USUAL.items()}
        self._fields = {name: _field(SETTERS[name], starts.get(name, "")) for name in names}
        self._verdict = Words(id="verdict")

    def compose_body(self) -> ComposeResult:
        yield self._verdict
        with Body():
            yield from (self._chip, self._api)
            for position, field in enumerate(self._fields.values()):
                if position in (0, len(_USUAL)):
                    yield Heading(text("code_screen.form.more") if position else text("code_screen.form.calls"))
                yield field

    def corner(self) -> str:
        return ""

    def on_mount(self) -> None:
        self.on_field_changed()

    def on_field_changed(self) -> None:
        if (calls := self._calls()) is None:
            self._verdict.show(text("code_screen.form.mend"), BAD)
            return
        verdict = judge(self._chip.value, self._api.value, calls)
        headline = verdict_text(verdict.code, verdict.certain, self._chip.value.soc)
        if faults := errors(verdict.findings):
            self._verdict.show(text("check.verdict.because", verdict=headline, reason=faults[0].message), BAD)
        else:
            self._verdict.show(headline, f"bold {GOOD}")

    def on_field_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        if (calls := self._calls()) is not None:
            listed = [[call.name, *call.args] for call in calls]
            self.shell.open_input(calls_source({"soc": self._chip.value.soc, "api": self._api.value, "calls": listed}))

    def _calls(self) -> list[Call] | None:
        """None when a line cannot be read. The line itself then says why."""
        calls: list[Call | None] = []
        for name, field in self._fields.items():
            field.remark("")
            applies = SETTERS[name].only_in in (None, self._api.value)
            field.display = applies
            if applies and field.value:
                calls.append(_typed_call(SETTERS[name], field))
        return None if None in calls else [call for call in calls if call]


def calls_source(document: dict[str, Any], name: str = "calls.json") -> Source:
    """One call to a line, so that evidence and differences show single calls."""
    members = (
        f"  {json_text(key)}: [\n{_listed(value)}\n  ]"
        if isinstance(value, list)
        else f"  {json_text(key)}: {json_text(value, one_line=True)}"
        for key, value in document.items()
    )
    return Source(name, "{\n" + ",\n".join(members) + "\n}\n")


def _listed(items: list[Any]) -> str:
    return ",\n".join(f"    {json_text(item, one_line=True)}" for item in items)


def _field(setter: Setter, start: str) -> TextField:
    names = ", ".join(parameter.name for parameter in setter.parameters)
    return TextField(setter.cpp_name, start, help=text("code_screen.form.help", parameters=names))


def _typed_call(setter: Setter, field: TextField) -> Call | None:
    arguments = [setting_value(word) for word in re.split(r"[,\s、]+", field.value.strip("();")) if word]
    try:
        return make_call(setter.cpp_name, arguments)
    except CallError as error:
        field.remark(error.finding().message)
        return None
