"""What the user has entered in the wizard, as it was typed."""

import copy
from collections.abc import Mapping
from typing import Any

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.chips.table import HARDWARE_FIELDS, Chip, chip_fields
from tiling_tui.core.findings import Finding, errors
from tiling_tui.inputs.building import with_defaults
from tiling_tui.inputs.problem import Reading, read_problem
from tiling_tui.operators.fields import FIELDS
from tiling_tui.operators.problems import PROBLEM_TYPES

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
        return chosen if isinstance(chosen, str) and chosen in PROBLEM_TYPES else "matmul"

    def set(self, name: str, value: Any) -> None:
        if value is None or value == "":
            self.typed.pop(name, None)
        else:
            self.typed[name] = value

    def default(self, name: str) -> Any:
        return with_defaults({"a_dtype": self.typed.get("a_dtype")}, self.type).get(name)

    def pins(self) -> dict[str, Any]:
        """Those of the chosen type, and any whose name no type knows."""
        others = {name for kind in PROBLEM_TYPES.values() for name in kind.result_fields}
        others -= set(PROBLEM_TYPES[self.type].result_fields)
        return {name: value for name, value in self.typed["fixed"].items() if name not in others}

    def document(self) -> dict[str, Any]:
        """Blank list items keep their places, so that `require[2]` in a finding is the third one on screen."""
        document = {
            name: value for name, value in self.typed.items() if name not in FIELDS or self.type in FIELDS[name].types
        }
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
        kept = {name: value for name, value in reading.document.items() if name not in FIELDS}
        return {name: value for name, value in reading.canonical.items() if name not in _CONTAINERS or value} | kept

    def choose_chip(self, chip: Chip, *earlier: Chip | None) -> None:
        """Figures that only repeat an earlier chip's go with it. A probed chip's own figures become overrides."""
        for name in HARDWARE_FIELDS:
            if any(old and str(self.typed.get(name)) == str(getattr(old.hardware, name)) for old in earlier):
                del self.typed[name]
        self.typed.pop("soc", None)
        self.typed = chip_fields(chip) | self.typed

    def fuse_with_activation(self) -> None:
        """As the vendor's LeakyReLU sample: one C block comes into UB while another goes out."""
        c_bytes = BYTES.get(str(self.typed.get("c_dtype") or self.default("c_dtype")), 4)
        buffer = {"name": "c_block", "bytes": f"base_m * base_n * {c_bytes}", "count": 2}
        self.typed["kernel"] = "mix"
        self.typed["ub_buffers"] = [b for b in self.typed["ub_buffers"] if b.get("name") != buffer["name"]] + [buffer]


def fields_of_finding(finding: Finding) -> list[str]:
    """Labels such as `M`, `fixed.base_m` or `ub_buffers[0].bytes`."""
    named = finding.facts.get("field", ())
    return [named] if isinstance(named, str) else [str(label) for label in named]


def top_field(label: str) -> str:
    return label.partition(".")[0].partition("[")[0]
