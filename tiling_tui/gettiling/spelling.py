"""Calls and fields as they are written in host code."""

from tiling_tui.gettiling.calls import SETTERS, Call, Parameter, Value
from tiling_tui.gettiling.enums import cann_name


def setter_name(name: str, language: str) -> str:
    """`language` is cpp or pyasc."""
    return SETTERS[name].cpp_name if language == "cpp" else name


def field_name(field: str, language: str) -> str:
    """The member of TCubeTiling that holds one of our result fields."""
    if language != "cpp":
        return {"step_ka": "step_k_a", "step_kb": "step_k_b"}.get(field, field)
    first, *rest = field.split("_")
    return first + "".join(word.upper() if word.startswith("l0") else word.capitalize() for word in rest)


def call_text(call: Call, language: str = "cpp") -> str:
    parameters = SETTERS[call.name].parameters_for(len(call.args))
    arguments = (value_text(parameter, value, language) for parameter, value in zip(parameters, call.args, strict=True))
    return f"{setter_name(call.name, language)}({', '.join(arguments)})"


def value_text(parameter: Parameter, value: Value, language: str = "cpp") -> str:
    if isinstance(value, str):
        member = cann_name(parameter.kind, value)
        return f"{parameter.kind}::{member}" if language == "cpp" else f"host.{parameter.kind}.{member}"
    return str(value).lower() if language == "cpp" else str(value)
