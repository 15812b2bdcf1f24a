"""Form fields made from the table of input fields, and findings shown under the field that they are about."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from textual.content import Content
from textual.suggester import SuggestFromList

from tiling_tui.app.parts.findings import finding_line
from tiling_tui.app.parts.form import ChoiceField, Field, TextField
from tiling_tui.app.parts.words import Wording, stacked
from tiling_tui.app.wizard.answers import Answers, fields_of_finding, top_field
from tiling_tui.core.catalogue import word
from tiling_tui.core.findings import Finding
from tiling_tui.core.text import Text, text
from tiling_tui.inputs.problem import Reading


class Form:
    """Fields by the label that findings know them by, each with the way to store its value."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        self.fields: dict[str, TextField | ChoiceField] = {}
        self._implied: dict[str, Any] = {}
        self._stores: dict[Field, Callable[[Any], object]] = {}

    def add(self, label: str, field: TextField | ChoiceField, store: Callable[[Any], object]) -> Field:
        self.fields[label], self._stores[field] = field, store
        return field

    def add_input(self, name: str, placeholder: Wording | None = None) -> Field:
        spec, value = self._answers.fields[name], self._answers.typed.get(name)
        help = text(f"fields.{name}.help")
        field: TextField | ChoiceField
        if spec.kind in ("choice", "flag"):
            choices = self._choices(name)
            value = None if value == spec.default else value
            if value not in list(choices):
                value = as_typed(value)
                choices[value] = value  # A faulty value from a file stays until it is changed.
            field = ChoiceField(name, choices, value, help=help)
        else:
            hint = {"dtype": "wizard.dtype_help", "count": "wizard.size_help" * (spec.group == "shape")}.get(spec.kind)
            help = text(hint, help=help) if hint else help
            field = TextField(name, as_typed(value), placeholder=placeholder or partial(self._unset, name), help=help)
            if spec.kind == "dtype":
                field.input.suggester = SuggestFromList(spec.choices, case_sensitive=False)
        return self.add(name, field, partial(self._answers.set, name))

    def store(self, field: Field) -> None:
        if field in self._stores and isinstance(field, TextField | ChoiceField):
            self._stores[field](field.value)

    def show(self, reading: Reading, *, insists: bool) -> Field | None:
        """Returns the first field with an error. An empty field is not scolded unless the form `insists`."""
        self._implied, first_wrong = self._answers.implied(reading.canonical), None
        findings = [f for f in reading.findings if f.severity != "note" or f.cause == "unit-assumed"]
        for label, field in self.fields.items():
            own = [f for f in findings if self._owner(f) == label]
            if any(finding.severity == "error" for finding in own):
                first_wrong = first_wrong or field
            field.remark(partial(_lines, [f for f in own if insists or f.cause != "field-missing"]), "")
            if isinstance(field, TextField):
                field.input.reword()
        return first_wrong

    def _owner(self, finding: Finding) -> str | None:
        labels = fields_of_finding(finding)
        return next((label for label in (*labels, *map(top_field, labels)) if label in self.fields), None)

    def _choices(self, name: str) -> dict[Any, Wording]:
        spec = self._answers.fields[name]
        labels: dict[Any, Wording] = {choice: choice for choice in spec.choices}
        if spec.kind == "flag":
            labels = {False: text("wizard.no"), True: text("wizard.yes")}
        if spec.default is None:
            return {None: text("wizard.not_stated") if spec.kind == "flag" else text("wizard.none"), **labels}
        return {None if value == spec.default else value: label for value, label in labels.items()}

    def _unset(self, name: str) -> Text | str:
        spec = self._answers.fields[name]
        if name in self._implied:
            return text("wizard.automatic", value=self._implied[name])
        return text("wizard.required") if spec.required else as_typed(spec.default) or text("wizard.none")


def as_typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(as_typed, value))
    return "" if value is None else word(value) if isinstance(value, bool) else str(value)


def _lines(findings: Iterable[Finding]) -> Content:
    return stacked(map(finding_line, findings))
