"""Where pyasc's `asc.lib.host` is stricter than the C++ API, or lacks part of it."""

from collections.abc import Iterator, Sequence

from tiling_tui.cann.gettiling.calls import ENUMS, Call, Parameter, cann_name, find_parameter, find_setter
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding

_CAUSE = "raises-under-pyasc"
_LACKED_SETTERS = ("set_scale_a_type", "set_scale_b_type", "set_batch", "set_single_batch")
_FIRST_LACKED_DTYPE_CODE = ENUMS["DataType"]["hifloat8"]


def lacking(name: str) -> Finding:
    return finding(_CAUSE, {"name": name})


def without_platform(api: str) -> Finding:
    return finding(_CAUSE, {"name": api, "parameter": "platform"}, variant="missing")


def pyasc_faults(name: str, given: Sequence[tuple[str | None, bool]], call: Call) -> Iterator[Finding]:
    """For a call as it was written. Each argument comes as its keyword, and whether it may be a member of an enum."""
    if name != call.name:
        yield finding(_CAUSE, {"name": name, "instead": call.name}, variant="renamed")
    elif name in _LACKED_SETTERS:
        yield lacking(name)
    elif setter := find_setter(name):
        parameters = setter.parameters_for(len(given))
        for position, (keyword, is_enum) in enumerate(given):
            parameter = find_parameter(parameters, keyword) if keyword else parameters[position]
            yield from _argument_faults(name, parameter, keyword, is_enum) if parameter else ()
        if parameters and parameters[-1].keyword == "is_trans" and len(given) < len(parameters):
            yield finding(_CAUSE, {"name": name, "parameter": "is_trans"}, variant="missing")
        for parameter, value in zip(parameters, call.args, strict=False):
            is_narrow_float = (
                parameter.kind == "DataType"
                and "float" in value
                and ENUMS["DataType"][value] >= _FIRST_LACKED_DTYPE_CODE
            )
            if is_narrow_float or value == "N_BUFFER_33":
                yield lacking(f"{parameter.kind}.{cann_name(parameter.kind, value)}")


def _argument_faults(name: str, parameter: Parameter, keyword: str | None, is_enum: bool) -> Iterator[Finding]:
    if keyword and keyword != parameter.keyword:
        yield finding(_CAUSE, {"name": name, "parameter": keyword, "instead": parameter.keyword}, variant="keyword")
    if parameter.kind in ENUMS and not is_enum:
        yield finding(_CAUSE, {"name": name, "parameter": parameter.keyword, "kind": parameter.kind}, variant="enum")
