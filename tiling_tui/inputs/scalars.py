"""Checks one value against its field, and says what was probably meant."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tiling_tui.chips.dtypes import ALIASES, canonical_dtype
from tiling_tui.chips.table import Chip, named_chip
from tiling_tui.core.findings import Fix
from tiling_tui.core.spelling import close_names, closest, plain_name, tidy
from tiling_tui.inputs import values
from tiling_tui.inputs.chips import similar_chips
from tiling_tui.inputs.faults import InputFault, WrittenField, as_guess, offer_removal, offer_value
from tiling_tui.inputs.values import ValueFault, shown
from tiling_tui.operators.fields import Field

_UNITS = {"count": values.COUNT_UNITS, "bytes": values.BYTE_UNITS, "milliseconds": values.MILLISECOND_UNITS}
_CHOICE_ALIASES = {
    "gemm": "matmul", "mm": "matmul", "矩阵乘": "matmul", "vec": "vector", "elementwise": "vector", "向量": "vector",
    "矢量": "vector", "reduction": "reduce", "cubeonly": "cube", "mixed": "mix", "perchannel": "tensor",
    "reducesum": "sum", "reducemax": "max", "reducemin": "min",
}  # fmt: skip
_NARROW_DTYPE = re.compile(r"(?:u?int|[iu])4(?:b_t|_t)?|(?:hi|mx)?(?:float|fp?)[48](?:_?e\dm\d\w*|_t)?")
"""Real types that the field does not take, and no slips for int64 or float16."""
_MAX_OFFERS = 4


class Refused(Exception):
    def __init__(self, fault: InputFault) -> None:
        super().__init__(fault)
        self.fault = fault


def read_scalar(document: Mapping[str, Any], member: WrittenField, field: Field) -> Any:
    """The canonical value. Raises Refused."""
    try:
        if field.kind in _UNITS:
            return _within_limits(document, member, field, values.whole_number(member.raw, _UNITS[field.kind]))
        if field.kind == "flag":
            return values.flag(member.raw)
        if field.kind == "norm":
            return values.norm(member.raw)
        if field.kind == "ratio":
            return _ratio(member.raw)
    except ValueFault as fault:
        raise Refused(_invalid(document, member, field, fault)) from None
    if field.kind == "soc":
        return _chip(document, member).soc
    return (
        _dtype(document, member, field.choices)
        if field.kind == "dtype"
        else read_choice(document, member, field.choices)
    )


def read_choice(document: Mapping[str, Any], member: WrittenField, choices: Sequence[str]) -> str:
    written = _last_name(member.raw)
    plain = _CHOICE_ALIASES.get(plain_name(written), plain_name(written))
    if choice := next((choice for choice in choices if plain_name(choice) == plain), None):
        return choice
    near = close_names(written, choices)
    raise Refused(_not_a_choice(document, member, choices, near, is_typo=len(near) == 1))


def _ratio(raw: Any) -> float:
    """`0.1` or `10%`. Over 1, it is more likely a percentage with no sign."""
    written = tidy(raw) if isinstance(raw, str) else shown(raw)
    try:
        number = float(written.removesuffix("%").replace(",", "."))
    except ValueError:
        raise ValueFault("ratio") from None
    if not 0 <= (ratio := number / 100 if written.endswith("%") else number) <= 1:
        raise ValueFault("ratio", *([ratio / 100] if 1 < ratio <= 100 else []))
    return ratio


def _last_name(raw: Any) -> str:
    """Without a namespace before it or a full stop after it: `host.DataType.DT_INT8` gives DT_INT8."""
    return tidy(raw).rstrip(".。").replace("::", ".").rpartition(".")[2] if isinstance(raw, str) else ""


def _within_limits(document: Mapping[str, Any], member: WrittenField, field: Field, number: int) -> int:
    if field.minimum <= number <= field.maximum:
        return number
    if field.group == "shape":
        variant, limit = "shape" if number else "empty", field.maximum
    else:
        variant, limit = ("above", field.maximum) if number > field.maximum else ("below", field.minimum)
    facts = {"field": member.label, "value": shown(member.raw), "limit": limit}
    fixes = _back_to_default(document, member, field)
    if field.kind == "milliseconds":
        fixes.insert(0, offer_value(document, member, 0))
    raise Refused(InputFault("value-out-of-range", facts, variant, [member.place], fixes))


def _invalid(document: Mapping[str, Any], member: WrittenField, field: Field, fault: ValueFault) -> InputFault:
    readings, is_typo = fault.readings, False
    if fault.reason == "flag":
        word = closest(member.raw, ("true", "false")) if isinstance(member.raw, str) else None
        readings, is_typo = ((word == "true",), True) if word else ((True, False), False)
    fixes = [offer_value(document, member, reading, is_typo=is_typo) for reading in readings]
    defaults = _back_to_default(document, member, field)
    if field.group == "hardware":
        fixes = defaults
    elif not is_typo:
        fixes = [as_guess(fix) for fix in fixes] + defaults
    facts = {"field": member.label, "value": shown(member.raw)}
    is_clear = is_typo or field.group in ("hardware", "search")
    return InputFault("value-invalid", facts, fault.reason, [member.place], fixes, is_clear)


def _back_to_default(document: Mapping[str, Any], member: WrittenField, field: Field) -> list[Fix]:
    return [] if field.required else [offer_removal(document, member)]


def _dtype(document: Mapping[str, Any], member: WrittenField, choices: Sequence[str]) -> str:
    written = _last_name(member.raw)
    if dtype := any_dtype(member.raw, choices):
        return dtype
    name = written.lower().removeprefix("dt_")
    if _NARROW_DTYPE.fullmatch(name):
        facts = {"field": member.label, "value": shown(member.raw), "choices": list(choices)}
        wider = as_guess(offer_value(document, member, "float16" if "f" in name else "int8"))
        raise Refused(InputFault("value-invalid", facts, "narrow-dtype", [member.place], [wider], is_clear=True))
    near = close_names(name, (*choices, *(alias for alias, dtype in ALIASES.items() if dtype in choices)))
    slips = [spelling for spelling in near if _digits(spelling) == _digits(name)]
    meant = list(dict.fromkeys(ALIASES.get(spelling, spelling) for spelling in slips[:1] or near))
    raise Refused(_not_a_choice(document, member, choices, meant, is_typo=bool(slips)))


def any_dtype(raw: Any, choices: Sequence[str]) -> str | None:
    """Also C++'s and ATen's names, and those with a separator: `at::kBFloat16`, `torch.long`, `float_16`."""
    written = _last_name(raw)
    name = plain_name(written)
    others = {"long": "int64", "int": "int32", "short": "int16", "boolean": "bool", "single": "float32"}
    spellings = (written, name, name.removeprefix("k"), others.get(name.removeprefix("k"), ""))
    return next(filter(None, (canonical_dtype(spelling, choices) for spelling in spellings)), None)


def _digits(name: str) -> list[str]:
    return sorted(filter(str.isdigit, name))


def _not_a_choice(
    document: Mapping[str, Any], member: WrittenField, choices: Sequence[str], near: Sequence[str], *, is_typo: bool
) -> InputFault:
    offered = near or (choices if len(choices) <= _MAX_OFFERS else ())
    fixes = [offer_value(document, member, choice, is_typo=is_typo) for choice in offered[:_MAX_OFFERS]]
    facts = {"field": member.label, "value": shown(member.raw), "choices": list(choices)}
    if near:
        facts["suggestion"] = near[0]
    fixes = fixes if is_typo else [as_guess(fix) for fix in fixes]
    return InputFault("value-invalid", facts, "suggestion" if near else "choice", [member.place], fixes, bool(near))


def _chip(document: Mapping[str, Any], member: WrittenField) -> Chip:
    name = member.raw if isinstance(member.raw, str) else shown(member.raw)
    if chip := named_chip(name):
        return chip
    similar = similar_chips(name)
    fixes = [offer_value(document, member, soc) for soc in similar[:_MAX_OFFERS]]
    is_clear = len(similar) == 1
    facts = {"field": "soc", "value": name[:60], "suggestions": similar}
    variant = "similar" if similar else "auto" if plain_name(name) == "auto" else None
    raise Refused(
        InputFault(
            "soc-unknown", facts, variant, [member.place], fixes if is_clear else [*map(as_guess, fixes)], is_clear
        )
    )
