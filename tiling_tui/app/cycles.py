"""A form for one PTO instruction, answered in both calibrations as it is typed."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup

from tiling_tui.app.parts.findings import finding_line
from tiling_tui.app.parts.form import ChoiceField, Field, TextField
from tiling_tui.app.parts.page import Page
from tiling_tui.app.parts.rows import Body
from tiling_tui.app.parts.saving import copy
from tiling_tui.app.parts.words import ACCENT, GOOD, MUTED, Heading, Line, Wording, Words, stacked, styled
from tiling_tui.core.findings import Report
from tiling_tui.core.text import text
from tiling_tui.cycles.calibrations import CALIBRATIONS
from tiling_tui.cycles.instructions import INSTRUCTIONS, route_text, signature_text
from tiling_tui.jobs.cycles import cycles, instruction_named, size_names

FIRST_INSTRUCTION = "TADD"
FIRST_SIZES = {"rows": "64", "cols": "64", "m": "128", "k": "64", "n": "128"}


class CyclesScreen(Page):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "copy", "cycles.key.copy")]

    def __init__(self) -> None:
        super().__init__(text("cycles.title"), text("cycles.about"))
        self._instruction = TextField(text("cycles.field.instruction"), FIRST_INSTRUCTION, help=" ".join(INSTRUCTIONS))
        self._calibration = ChoiceField(text("cycles.field.calibration"), {name: name for name in CALIBRATIONS})
        self._sizes = {size: TextField(text(f"cycles.field.{size}"), first) for size, first in FIRST_SIZES.items()}
        self._options: dict[str, ChoiceField] = {}
        self._option_group, self._answer = VerticalGroup(), Words()

    def compose_body(self) -> ComposeResult:
        with Body():
            yield Heading(text("cycles.question"))
            yield from (self._instruction, self._option_group, *self._sizes.values(), self._calibration)
            yield Heading(text("cycles.answer"))
            yield self._answer

    def corner(self) -> Wording:
        return text("cycles.chips")

    async def on_mount(self) -> None:
        await self._follow_instruction()
        self._instruction.focus()

    async def on_field_changed(self, event: Field.Changed) -> None:
        if event.field is self._instruction:
            await self._follow_instruction()
        else:
            self._show_answer()

    def action_copy(self) -> None:
        if (report := self._ask(self._calibration.value)).status == "ok":
            copy(self, report.fields["line"])

    async def _follow_instruction(self) -> None:
        """Each instruction has its own choices. One that the new instruction shares is kept."""
        if not (name := instruction_named(self._instruction.value)):
            self._instruction.remark("")
            self._answer.show(text("cycles.choose_instruction"), MUTED)
            return
        instruction = INSTRUCTIONS[name]
        self._instruction.remark(text(f"cycles.instruction.{name}"), GOOD)
        choices: dict[str, Mapping[Any, str]] = {
            "dtypes": {signature: signature_text(signature) for signature in instruction.signatures},
            "route": {route: route_text(route) for route in instruction.routes},
            "variant": {variant: variant for variant in instruction.variants},
        }
        self._options = {
            option: ChoiceField(text(f"cycles.field.{option}"), labels, self._chosen(option))
            for option, labels in choices.items()
            if labels
        }
        for size, field in self._sizes.items():
            field.display = size in size_names(name)
        with self.app.batch_update():
            await self._option_group.remove_children()
            await self._option_group.mount_all(self._options.values())
        self._show_answer()

    def _chosen(self, option: str) -> Any:
        return self._options[option].value if option in self._options else None

    def _ask(self, calibration: str) -> Report:
        name = instruction_named(self._instruction.value) or self._instruction.value
        source, destination = self._chosen("route") or (None, None)
        return cycles(
            name,
            self._chosen("dtypes"),
            {size: self._sizes[size].value for size in size_names(name)},
            calibration=calibration,
            variant=self._chosen("variant"),
            source=source,
            destination=destination,
        )

    def _show_answer(self) -> None:
        reports, chosen = {name: self._ask(name) for name in CALIBRATIONS}, self._calibration.value
        self._answer.show(lambda: stacked(_answer_lines(reports, chosen)))


def _answer_lines(reports: Mapping[str, Report], chosen: str) -> Iterator[Line]:
    report = reports[chosen]
    if report.status == "ok":
        yield styled(report.fields["line"], f"bold {ACCENT}")
        for name, other in reports.items():
            if other.status == "ok":
                figures = {"cycles": other.fields["cycles"], "time_us": other.fields["time_us"]}
                yield styled(text("cycles.figure", calibration=name, **figures), "" if name == chosen else MUTED)
    yield from map(finding_line, report.findings)
