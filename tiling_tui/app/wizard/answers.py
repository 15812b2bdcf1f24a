"""What the user has entered in the wizard, as it was typed."""

import builtins
import copy
from collections.abc import Mapping
from typing import Any

from tiling_tui.chips.table import HARDWARE_FIELDS, Chip, chip_fields
from tiling_tui.core.findings import Finding, errors
from tiling_tui.inputs.problem import Reading, read_problem
from tiling_tui.inputs.scalars import any_dtype
from tiling_tui.operators.fields import Field
from tiling_tui.operators.problems import Document, Problem
from tiling_tui.operators.registry import TYPES, all_fields, all_result_fields, fields_of, problem_class, with_defaults

_CONTAINERS: dict[str, type] = {"fixed": dict, "require": list, "ub_buffers": list}


class Answers:
    """Fields of other operator types stay here, so that trying another type loses nothing."""

    def __init__(self, typed: Mapping[str, Any] | None = None) -> None:
        self.typed: dict[str, Any] = copy.deepcopy(dict(typed or {}))
        for name, container in _CONTAINERS.items():
            value = self.typed.get(name) or container()
            self.typed[name] = value if isinstance(value, container) else [value] if container is list else {}
        self.typed["ub_buffers"] = [b if isinstance(b, dict) else {"bytes": b} for b in self.typed["ub_buffers"]]

    @classmethod
    def of_reading(cls, reading: Reading) -> "Answers":
        """What was understood becomes canonical. The rest stays as written, to be mended here."""
        names = {place[0]: str(path[0]) for path, place in reading.places.items() if len(path) == 1}
        faulty = {top_field(label) for finding in errors(reading.findings) for label in fields_of_finding(finding)}
        typed = {names.get(key, key): raw for key, raw in reading.document.items()}
        return cls(typed | {name: value for name, value in reading.canonical.items() if name not in faulty})

    @property
    def type(self) -> str:
        chosen = self.typed.get("type")
        return chosen if isinstance(chosen, str) and chosen in TYPES else next(iter(TYPES))

    @property
    def kind(self) -> builtins.type[Problem]:
        return problem_class(self.type)

    @property
    def fields(self) -> dict[str, Field]:
        return {field.name: field for field in fields_of(self.type)}

    def set(self, name: str, value: Any) -> None:
        if value is None or value == "":
            self.typed.pop(name, None)
        else:
            self.typed[name] = value

    def complete(self) -> Document:
        return with_defaults(self.typed, self.type)

    def implied(self, canonical: Document) -> dict[str, Any]:
        """What an empty field takes from the others."""
        leaders = {name: field.follows for name, field in self.fields.items() if field.follows}
        complete = with_defaults(canonical, self.type)
        return self.kind.implied(canonical) | {name: complete[leader] for name, leader in leaders.items()}

    def pins(self) -> dict[str, Any]:
        """Those of the chosen type, and any whose name no type knows."""
        others = set(all_result_fields()) - set(self.kind.result_fields)
        return {name: value for name, value in self.typed["fixed"].items() if name not in others}

    def document(self) -> dict[str, Any]:
        """Blank list items keep their places, so that `require[2]` in a finding is the third one on screen."""
        others = all_fields().keys() - self.fields.keys()
        document = {name: value for name, value in self.typed.items() if name not in others}
        for name, field in self.fields.items():
            if (
                field.follows
                and name not in document
                and (dtype := any_dtype(document.get(field.follows), field.choices))
            ):
                document[name] = dtype
        document |= {
            "type": self.type,
            "fixed": {name: value for name, value in self.pins().items() if value != ""},
            "ub_buffers": [b if b.get("bytes", "") != "" else None for b in self.typed["ub_buffers"]],
        }
        return {name: value for name, value in document.items() if name not in _CONTAINERS or value}

    def read(self) -> Reading:
        return read_problem(self.document(), with_fixes=False)

    def finished_document(self) -> dict[str, Any]:
        """Canonical when it can be read, with the user's comments and unknown fields kept."""
        reading = self.read()
        if reading.problem is None:
            return reading.document
        kept = {name: value for name, value in reading.document.items() if name not in all_fields()}
        return {name: value for name, value in reading.canonical.items() if name not in _CONTAINERS or value} | kept

    def choose_chip(self, chip: Chip, *earlier: Chip | None) -> None:
        """Figures that only repeat an earlier chip's go with it. A probed chip's own figures become overrides."""
        for name in HARDWARE_FIELDS:
            if any(old and str(self.typed.get(name)) == str(getattr(old.hardware, name)) for old in earlier):
                del self.typed[name]
        self.typed.pop("soc", None)
        self.typed = chip_fields(chip) | self.typed

    def take_preset(self, preset: Document) -> None:
        """Its buffers replace those of the same names."""
        added = preset.get("ub_buffers", [])
        kept = [b for b in self.typed["ub_buffers"] if all(b.get("name") != new["name"] for new in added)]
        self.typed |= copy.deepcopy({**preset, "ub_buffers": kept + added})


def fields_of_finding(finding: Finding) -> list[str]:
    """Labels such as `M`, `fixed.base_m` or `ub_buffers[0].bytes`."""
    named = finding.facts.get("field", ())
    return [named] if isinstance(named, str) else [str(label) for label in named]


def top_field(label: str) -> str:
    return label.partition(".")[0].partition("[")[0]
