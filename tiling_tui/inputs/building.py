"""Makes the Problem from a canonical document that has no errors."""

from collections.abc import Mapping
from typing import Any

from tiling_tui.chips.table import Chip
from tiling_tui.inputs.hardware import given_figures
from tiling_tui.operators.fields import fields_of
from tiling_tui.operators.matmul.dtype_rules import default_c_dtype
from tiling_tui.operators.problems import PROBLEM_TYPES, SCHEDULES, Problem, UbBuffer
from tiling_tui.terms.expressions import parse_amount, parse_condition


def with_defaults(canonical: Mapping[str, Any], problem_type: str) -> dict[str, Any]:
    defaults = {field.name: field.default for field in fields_of(problem_type) if field.default is not None}
    if problem_type == "matmul" and "a_dtype" in canonical:
        defaults["c_dtype"] = defaults["bias_dtype"] = default_c_dtype(canonical["a_dtype"])
    return defaults | dict(canonical)


def build_problem(canonical: Mapping[str, Any], chip: Chip) -> Problem:
    kind = PROBLEM_TYPES[canonical["type"]]
    complete = with_defaults(canonical, kind.type)
    names = kind.result_fields + kind.shape_fields
    arguments = {}
    for field in fields_of(kind.type):
        if field.name not in complete or field.group in ("document", "hardware"):
            continue
        value = complete[field.name]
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
