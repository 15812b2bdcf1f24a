"""The elementwise calls that `ops` may name. Which types each takes is a trait of the chip."""

from typing import NamedTuple

from tiling_tui.chips.traits import Traits

REPEAT_BYTES = 256
FLOATS = ("float16", "float32")


class VectorCall(NamedTuple):
    prices: str
    """The PTO instructions that it costs. For a high-level call, a rough count from CANN's implementation."""
    tensors: int = 1
    scalar: float | None = None
    """The default of its scalar, if it takes one."""
    written_as: tuple[str, str] | None = None
    """The call that every chip has in its place, and that call's scalar in terms of this one's."""
    is_high_level: bool = False
    scratch: tuple[int, int] = (0, 0)
    """Bytes for each byte of float16 and of float32 data, to work in one piece."""
    least_scratch: int | None = None
    """With this much it works in many pieces. By default, what one repeat takes."""
    is_bitwise: bool = False

    def scratch_bytes(self, dtype: str) -> tuple[int, int]:
        """For each element, and the least in all."""
        factor, size = (self.scratch[0], 2) if dtype == "float16" else (self.scratch[1], 4)
        return factor * size, self.least_scratch or factor * REPEAT_BYTES


def _high_level(
    prices: str, half: int = 0, single: int = 0, *, tensors: int = 1, least: int | None = None
) -> VectorCall:
    return VectorCall(prices, tensors, is_high_level=True, scratch=(half, single), least_scratch=least)


_LOGISTIC = "TMULS TEXP TADDS TDIV"
_POLYNOMIAL = "TMUL TADDS " * 6

# The cycle model has no Ln. msKPP's tables rate it like Exp, which stands in for it.
CALLS = {
    **{name: VectorCall(f"T{name.upper()}", 2) for name in ("Add", "Sub", "Mul", "Div", "Max", "Min")},
    **{name: VectorCall(f"T{name.upper()}") for name in ("Abs", "Exp", "Sqrt", "Rsqrt")},
    "Adds": VectorCall("TADDS", scalar=1.0),
    "Muls": VectorCall("TMULS", scalar=1.0),
    "Maxs": VectorCall("TMAXS", scalar=0.0),
    "Mins": VectorCall("TMINS", scalar=0.0),
    "Subs": VectorCall("TSUBS", scalar=1.0, written_as=("Adds", "-{}")),
    "Divs": VectorCall("TDIVS", scalar=1.0, written_as=("Muls", "1.0f / {}")),
    "Neg": VectorCall("TNEG", written_as=("Muls", "-1")),
    "Ln": VectorCall("TEXP"),
    "Reciprocal": VectorCall("TRECIP"),
    "Relu": VectorCall("TMAXS"),
    "LeakyRelu": VectorCall("TMULS", scalar=0.01),
    "And": VectorCall("TADD", 2, is_bitwise=True),
    "Or": VectorCall("TADD", 2, is_bitwise=True),
    "Not": VectorCall("TADDS", is_bitwise=True),
    "ShiftLeft": VectorCall("TMULS", scalar=1.0, is_bitwise=True),
    "ShiftRight": VectorCall("TMULS", scalar=1.0, is_bitwise=True),
    "Cast": VectorCall("TCVT"),
    "Compare": VectorCall("TCMP", 2),
    "CompareScalar": VectorCall("TCMP", scalar=0.0),
    "Select": VectorCall("TSEL", 3),
    "Sigmoid": _high_level(f"{_LOGISTIC} TADDS", 1, 1),
    "Silu": _high_level(_LOGISTIC),
    "Gelu": _high_level(f"TMUL TMUL TMULS TADD TMULS TMINS TEXP TABS {_LOGISTIC} TMUL", 6, 3, least=768),
    "FasterGelu": _high_level(f"TABS {_LOGISTIC} TSUB TMULS TEXP TMUL", 6, 3, least=768),
    "Tanh": _high_level(f"TMINS TMAXS {_LOGISTIC} TADDS", 4, 1),
    "Erf": _high_level(f"TMINS TMAXS {_POLYNOMIAL * 2} TDIV", 8, 3),
    "Sin": _high_level(f"TCVT TCVT {_POLYNOMIAL * 2} TMINS TMAXS", 8, 3),
    "Cos": _high_level(f"TCVT TCVT {_POLYNOMIAL * 2} TMINS TMAXS", 8, 3),
    "Asinh": _high_level("TABS TMUL TADDS TSQRT TADD TEXP TMUL", 3, 3),
    "Sign": _high_level("TCMP TSEL TCMP TSEL TADD", 3, 3),
    "Ceil": _high_level("TCVT TCVT", 2, 1),
    "Floor": _high_level("TCVT TCVT", 2, 0),
    "Log": _high_level("TEXP"),
    "Power": _high_level("TABS TEXP TMUL TEXP TCVT " + "TCMP TSEL " * 5, 17, 6, tensors=2),
}

ALIASES = {"Compares": "CompareScalar", "Swish": "Silu", "Pow": "Power", "Recip": "Reciprocal"}

_PTO_NAMES = {f"T{name.upper()}": name for name, call in CALLS.items() if call.prices == f"T{name.upper()}"}
_PTO_NAMES |= {"TRECIP": "Reciprocal", "TCVT": "Cast"}


def call_named(op: str) -> str | None:
    """None for PTO's reductions, comparisons and selections, whose operands no list of names can tell."""
    return op if op in CALLS else _PTO_NAMES.get(op)


def has_call(traits: Traits, name: str) -> bool:
    call = CALLS[name]
    if call.is_high_level and traits.high_level_math is not None:
        return name in traits.high_level_math
    return traits.has_call(call.written_as[0] if call.written_as else name)


def computes(traits: Traits, name: str, dtype: str) -> bool:
    call = CALLS[name]
    if dtype not in FLOATS and (call.is_high_level or name in ("Divs", "Compare", "CompareScalar", "Select")):
        return False
    return has_call(traits, name) and traits.computes(call.written_as[0] if call.written_as else name, dtype)


def cast_path(traits: Traits, source: str, target: str) -> tuple[str, ...] | None:
    """The types that the fewest Casts go through, ending with `target`. None when the chip has no way."""
    if source == target:
        return ()
    ends = (source, target)
    # Only 8-bit data passes through float16 unharmed.
    stops: tuple[str, ...] = ("float32", "float16") if any(end.endswith("int8") for end in ends) else ("float32",)
    stops = ("int32", *stops) if all("int" in end for end in ends) else stops
    routes = [(), *((stop,) for stop in stops), *((one, two) for one in stops for two in stops if one != two)]
    for route in routes:
        path = (*route, target)
        if all(map(lambda start, end: _casts(traits, start, end), (source, *route), path)):
            return path
    return None


def cast_mode(traits: Traits, source: str, target: str) -> str:
    """As torch converts: to the nearest floating value, and toward zero for an integer."""
    if special := traits.cast_modes.get(f"{source} {target}"):
        return special
    if "int" in target:
        return "CAST_NONE" if "int" in source else "CAST_TRUNC"
    return "CAST_RINT" if target == "bfloat16" or source in ("int64", "double") else "CAST_NONE"


def _casts(traits: Traits, source: str, target: str) -> bool:
    needs_a_scale = (source, target) == ("int32", "float16")
    if needs_a_scale or source == target or not {source, target}.isdisjoint(traits.lacks_dtypes):
        return False
    return traits.casts is None or target in traits.casts.get(source, ())
