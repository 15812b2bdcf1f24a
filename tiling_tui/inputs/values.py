"""Single values as people write them: quoted, grouped in thousands, with units, or as a product."""

import json
import math
import operator
import re
from collections.abc import Mapping
from typing import Any

from tiling_tui.core.spelling import plain_name, tidy

Units = Mapping[str, int]

_SCALES = {"k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
_PLAIN_COUNTS = (
    "",
    "cores",
    "core",
    "elements",
    "elems",
    "rows",
    "cols",
    "个",
    "核",
    "个核",
    "元素",
    "个元素",
    "行",
    "列",
)

_C_SUFFIXES = ("u", "l", "ul", "ll", "ull")

COUNT_UNITS: Units = {**dict.fromkeys(_PLAIN_COUNTS + _C_SUFFIXES, 1), **_SCALES, "万": 10**4, "亿": 10**8}
BYTE_UNITS: Units = {
    **dict.fromkeys(("", "b", "byte", "bytes", "字节", "b/cycle", "bytes/cycle", *_C_SUFFIXES), 1),
    **{prefix + ending: scale for prefix, scale in _SCALES.items() for ending in ("", "b", "ib", "i", "bytes")},
}
MILLISECOND_UNITS: Units = {
    **dict.fromkeys(("", "ms", "msec", "毫秒"), 1),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "秒"), 1000),
    **dict.fromkeys(("min", "mins", "minute", "minutes", "分钟"), 60_000),
}

_ABSENT = frozenset({"", "null", "none", "nil", "default", "无", "默认"})
_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "t", "on", "1", "1.0", "是", "真", "有", "开"), True),
    **dict.fromkeys(("false", "no", "n", "f", "off", "0", "0.0", "否", "假", "关"), False),
}
_MAX_DIGITS = 60
_MAX_EXPONENT = 64
_SHOWN_WIDTH = 60

# Patterns for the rarer spellings are compiled on first use.
_QUANTITY = r"([-+]?)\s*(\d[\d,._' ’]*?)(?:e([-+]?\d{1,3}))?\s*([^\W\d_][^\d]*)?"
_GROUPED = r"[1-9]\d{0,2}(?:([,_' ’])\d{3})(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}|[1-9]\d{0,2}(?:\.\d{3}){2,}"


class ValueFault(ValueError):
    """`reason` is a variant of the `value-invalid` message. `readings` are what the user may have meant."""

    def __init__(self, reason: str, *readings: Any) -> None:
        super().__init__(reason, *readings)
        self.reason, self.readings = reason, readings


def is_absent(raw: Any) -> bool:
    """Whether the value asks for the default, as null and an empty cell do."""
    return raw is None or (isinstance(raw, str) and tidy(raw).lower() in _ABSENT)


def shown(raw: Any) -> str:
    """A value as it is quoted in a message."""
    try:
        written = json.dumps(raw, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError):
        written = type(raw).__name__
    return written if len(written) <= _SHOWN_WIDTH else written[: _SHOWN_WIDTH - 1] + "…"


def flag(raw: Any) -> bool:
    if isinstance(raw, str | int | float) and (meant := _FLAGS.get(tidy(shown(raw).strip('"')).lower())) is not None:
        return meant
    raise ValueFault("flag")


def norm(raw: Any) -> int | float | str:
    """The p of a p-norm: a number from 0 up, or "inf"."""
    written = plain_name(raw) if isinstance(raw, str) else ""
    if written.lstrip("+") in ("inf", "infinity", "∞", "np.inf", "math.inf", "无穷") and "-" not in raw:
        return "inf"
    try:
        value = float(tidy(raw).replace(",", ".") if isinstance(raw, str) else raw)
    except (TypeError, ValueError, OverflowError):
        raise ValueFault("norm") from None
    if isinstance(raw, bool) or not value >= 0:
        raise ValueFault("norm")
    return "inf" if math.isinf(value) else int(value) if value.is_integer() else value


def whole_number(raw: Any, units: Units = COUNT_UNITS) -> int:
    if isinstance(raw, str):
        return _written_number(tidy(raw).lower().removeprefix("'").removeprefix("=").strip('"'), units)
    if isinstance(raw, float) and math.isfinite(raw):
        return _quotient(*raw.as_integer_ratio())
    if isinstance(raw, bool) or not hasattr(raw, "__index__"):
        raise ValueFault("number")
    return operator.index(raw)


def reads_two_ways(raw: Any) -> bool:
    """Some mean 4K or 2M as powers of 1000, and `1,128` as a list of two."""
    if not isinstance(raw, str):
        return False
    written = tidy(raw).lower()
    return written[-1:] in _SCALES or bool(re.fullmatch(r"\d{1,3}(?:[, ][1-9]\d\d)+", written))


def _written_number(written: str, units: Units) -> int:
    if len(written) > _MAX_DIGITS:
        raise ValueFault("long")
    if written.isdecimal():
        return int(written)
    if re.fullmatch(r"0x[0-9a-f]+", written):
        return int(written, 16)
    if len(terms := re.split(r"(?<=[\w ])-(?<!e-)", written)) == 2:
        return _difference(*terms, units=units)
    factors = re.split(r"(?<!\*)\*(?!\*)|(?<=[\d ])[x×](?=[\d ])", written)
    return math.prod(_factor(factor.strip(), units) for factor in factors)


def _difference(whole: str, part: str, *, units: Units) -> int:
    """A size is often written as `192*1024 - 256`. Anything else with a dash is more likely a range or a date."""
    if units is not BYTE_UNITS:
        raise ValueFault("number")
    return _written_number(whole.strip(), units) - _written_number(part.strip(), units)


def _factor(written: str, units: Units) -> int:
    if power := re.fullmatch(r"(\d+)\s*(\*\*|\^|<<)\s*(\d+)", written):
        base, exponent = int(power[1]), int(power[3])
        if exponent > _MAX_EXPONENT:
            raise ValueFault("long")
        return base << exponent if power[2] == "<<" else int(base**exponent)
    if not (quantity := re.fullmatch(_QUANTITY, written.replace("−", "-"))):
        raise ValueFault("number")
    sign, digits, exponent_text, unit = quantity.groups("")
    if (scale := units.get(unit.replace(" ", ""))) is None:
        raise ValueFault("unit")
    whole, decimals = _split_decimals(digits.strip(), is_scaled=scale > 1 or bool(exponent_text))
    shift = int(exponent_text or 0) - len(decimals)
    if exponent_text.startswith("+") and len(decimals) >= 2 and shift > 0:
        raise ValueFault("rounded")  # A spreadsheet shows 16777216 as 1.68E+07, and saves what it shows.
    return _quotient(int(sign + whole + decimals) * scale * 10 ** max(shift, 0), 10 ** max(-shift, 0))


def _split_decimals(digits: str, *, is_scaled: bool) -> tuple[str, str]:
    if re.fullmatch(_GROUPED, digits) or re.fullmatch(r"\d+(_\d+)*", digits):
        return re.sub(r"\D", "", digits), ""
    if not is_scaled and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits):
        raise ValueFault("ambiguous", int(digits.replace(".", "")))
    parts = re.fullmatch(r"(.+)[.,](\d*)", digits)
    if parts and (parts[1].isdecimal() or re.fullmatch(rf"{_GROUPED}|\d{{1,3}}\.\d{{3}}", parts[1])):
        return re.sub(r"\D", "", parts[1]), parts[2]
    raise ValueFault("number")


def _quotient(numerator: int, denominator: int) -> int:
    floor, remainder = divmod(numerator, denominator)
    if remainder:
        raise ValueFault("fraction", floor + 1, floor)
    return floor
