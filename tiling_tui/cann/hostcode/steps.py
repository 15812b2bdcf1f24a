"""From the steps in a trace to the calls that the model of GetTiling takes."""

import math
from collections.abc import Iterator, Sequence

from tiling_tui.cann.gettiling.calls import (
    ENUMS,
    FREE,
    GET_TILING,
    ITERATE_ORDERS,
    Call,
    Parameter,
    Setter,
    find_parameter,
    find_setter,
    make_call,
)
from tiling_tui.cann.gettiling.tiling_object import TilingObject
from tiling_tui.cann.hostcode.trace import Operand, TilerStep
from tiling_tui.chips.table import Chip
from tiling_tui.interpreter.ctype import I32
from tiling_tui.interpreter.syntax import Language

STAND_IN_SIZE = 1024

_ALWAYS_DOUBLE_BUFFERED = 512
"""With a longer side fixed, CANN may keep a single block in L0A or L0B."""


def call_of(step: TilerStep, language: Language) -> Call:
    """Raises CallError. An operand that is not known gets a harmless stand-in."""
    if step_setter(step).name == GET_TILING.name:
        return GET_TILING._replace(evidence=step.place.evidence())
    values = [(operand.keyword, _value(operand, parameter, language)) for operand, parameter in bindings(step)]
    positional = [value for keyword, value in values if keyword is None]
    return make_call(step.name, positional, {key: value for key, value in values if key}, step.place.evidence())


def step_setter(step: TilerStep) -> Setter:
    setter = find_setter(step.name)
    assert setter is not None, "a tiling object records only calls that are in the setter table"
    return setter


def bindings(step: TilerStep) -> Iterator[tuple[Operand, Parameter | None]]:
    parameters = step_setter(step).parameters_for(len(step.operands))
    for position, operand in enumerate(step.operands):
        if operand.keyword is None:
            yield operand, parameters[position] if position < len(parameters) else None
        else:
            yield operand, find_parameter(parameters, operand.keyword)


def _value(operand: Operand, parameter: Parameter | None, language: Language) -> object:
    kind = parameter.kind if parameter else "int"
    if operand.origins:
        return next(iter(ENUMS[kind])) if kind in ENUMS else False if kind == "bool" else STAND_IN_SIZE
    if kind == "int" and language == "cpp" and isinstance(operand.value, int | float) and math.isfinite(operand.value):
        return I32.wrapped(int(operand.value))  # C++ converts any number to the parameter's int32_t.
    return operand.value


def settled_fields(chip: Chip, api: str, calls: Sequence[Call]) -> dict[str, int]:
    """The fields of the TCubeTiling that the calls decide, by their plain names. CANN picks the others."""
    settings = TilingObject(chip, api)
    for call in calls:
        settings.apply(call)
    m, n, k = settings.org_shape
    fields = {"m": m, "n": n, "ka": k, "kb": settings.org_kb, "isbias": int(settings.has_bias)}
    fields["iterateorder"] = ITERATE_ORDERS.get(settings.traverse, FREE)
    if settings.schedule == "N_BUFFER_33":
        return {name: value for name, value in fields.items() if value != FREE}
    if max(settings.fixed) <= _ALWAYS_DOUBLE_BUFFERED:
        fields |= {"dbl0a": 2, "dbl0b": 2, "dbl0c": 1}
    if settings.cores_to_share == 1 or FREE not in settings.shape[:2]:
        fields |= {"basem": settings.fixed.m, "basen": settings.fixed.n}
    if settings.cores_to_share == 1:
        fields |= dict(zip(("singlecorem", "singlecoren", "singlecorek"), settings.region, strict=True))
        fields["usedcorenum"] = settings.dim
    elif not settings.split_k:
        fields["singlecorek"] = settings.region.k
    return {name: value for name, value in fields.items() if value != FREE}
