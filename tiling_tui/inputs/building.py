"""Makes the Problem from a canonical document that has no errors."""

from collections.abc import Mapping
from typing import Any

from tiling_tui.chips.table import Chip
from tiling_tui.inputs.hardware import given_figures
from tiling_tui.inputs.sizes import size_values
from tiling_tui.operators.problems import SCHEDULES, Problem, Sizes, UbBuffer
from tiling_tui.operators.registry import fields_of, problem_class, with_defaults
from tiling_tui.terms.expressions import parse_amount, parse_condition


def build_problem(canonical: Mapping[str, Any], chip: Chip, tiling_members: Mapping[str, int] | None = None) -> Problem:
    kind = problem_class(canonical["type"])
    complete = with_defaults(canonical, kind.type)
    names = kind.result_fields + kind.shape_fields
    arguments: dict[str, Any] = {"tiling_members": dict(tiling_members or {})}
    for field in fields_of(kind.type):
        if field.name not in complete or field.group in ("document", "hardware"):
            continue
        value = complete[field.name]
        if field.group == "shape" and not isinstance(value, int):
            sizes = arguments["sizes"] = Sizes(field.name, size_values(value))
            value = sizes.values[-1]
        match field.kind:
            case "pins" | "tiling":
                value = {name: SCHEDULES.index(v) if name == "schedule" else int(v) for name, v in value.items()}
            case "conditions":
                value = tuple(parse_condition(condition, names) for condition in value)
            case "buffers":
                value = tuple(UbBuffer(b["name"], parse_amount(str(b["bytes"]), names), b["count"]) for b in value)
            case "dtypes" | "ops":
                value = tuple(value)
            case "norm":
                value = float(value)
        arguments[field.name] = value
    return kind(chip=chip, hardware=chip.hardware._replace(**given_figures(canonical)), **arguments)
