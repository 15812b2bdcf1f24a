"""The instructions that the model knows, with the types and variants that each takes."""

from collections.abc import Callable
from typing import NamedTuple

from tiling_tui.cycles import lowering
from tiling_tui.cycles.lowering import CycleStep

PTO_NAMES = {
    "float32": "float", "float16": "half", "bfloat16": "bf16",
    "int32": "int32", "int16": "int16", "int8": "int8", "uint8": "uint8",
}  # fmt: skip
"""The model's names for the types that it has."""

Signature = tuple[str, ...]
Route = tuple[str, str]


class Instruction(NamedTuple):
    signatures: tuple[Signature, ...]
    """The types that it takes, in the order in which a query gives them. The first is the most usual."""
    lower: Callable[[str, lowering.Tile], list[CycleStep]] | None = None
    """For a vector instruction."""
    primitive: str = ""
    variants: tuple[str, ...] = ()
    """The first is the default."""
    routes: tuple[Route, ...] = ()
    """For a data move. The first is the default."""


def _each(*dtypes: str) -> tuple[Signature, ...]:
    return tuple((dtype,) for dtype in dtypes)


_FLOATS = _each("float16", "float32")
_NUMBERS = _FLOATS + _each("int32", "int16")
_WIDE = _NUMBERS + _each("bfloat16")
_ANY = _WIDE + _each("int8", "uint8")

CONVERSIONS = {
    "float32": ("float16", "float32", "bfloat16", "int32", "int16"),
    "float16": ("float32", "int32", "int16", "int8", "uint8"),
    "bfloat16": ("float32", "int32"),
    "int32": ("float32", "float16", "int16"),
    "int16": ("float32", "float16"),
    "int8": ("float16",),
    "uint8": ("float16",),
}
"""The destinations of each source type."""

_PRODUCTS = (
    ("float16", "float16", "float32"),
    ("bfloat16", "bfloat16", "float32"),
    ("float32", "float32", "float32"),
    ("int8", "int8", "int32"),
)
_BANDWIDTH_MODES = ("FLAT", "SIZED")
_TO_L0 = (("L1", "L0A"), ("L1", "L0B"))

INSTRUCTIONS: dict[str, Instruction] = {
    "TADD": Instruction(_NUMBERS, lowering.binary, "add"),
    "TSUB": Instruction(_NUMBERS, lowering.binary, "sub"),
    "TMUL": Instruction(_NUMBERS, lowering.binary, "mul"),
    "TDIV": Instruction(_FLOATS, lowering.binary, "div"),
    "TMAX": Instruction(_NUMBERS, lowering.binary, "max"),
    "TMIN": Instruction(_NUMBERS, lowering.binary, "min"),
    "TADDS": Instruction(_NUMBERS, lowering.with_scalar, "adds"),
    "TSUBS": Instruction(_NUMBERS, lowering.with_scalar, "adds"),
    "TMULS": Instruction(_NUMBERS, lowering.with_scalar, "muls"),
    "TDIVS": Instruction(_NUMBERS, lowering.with_scalar, "div"),
    "TMAXS": Instruction(_NUMBERS, lowering.with_scalar, "maxs"),
    "TMINS": Instruction(_NUMBERS, lowering.with_scalar, "mins"),
    "TNEG": Instruction(_NUMBERS, lowering.with_scalar, "muls"),
    "TRECIP": Instruction(_NUMBERS, lowering.with_scalar, "div"),
    "TEXP": Instruction(_FLOATS, lowering.unary, "exp"),
    "TSQRT": Instruction(_FLOATS, lowering.unary, "sqrt"),
    "TRSQRT": Instruction(_FLOATS, lowering.unary, "rsqrt"),
    "TABS": Instruction(_FLOATS, lowering.unary, "abs"),
    "TSEL": Instruction(_WIDE, lowering.select, "sel"),
    "TSELS": Instruction(_WIDE, lowering.select_with_scalar, "sel"),
    "TCMP": Instruction(_ANY, lowering.compare, "cmp", ("EQ", "NE", "LT", "LE", "GT", "GE")),
    "TCVT": Instruction(
        tuple((target, source) for source, targets in CONVERSIONS.items() for target in targets),
        lowering.convert,
        "conv",
    ),
    "TROWSUM": Instruction(_NUMBERS, lowering.row_reduction, "add"),
    "TROWMAX": Instruction(_NUMBERS, lowering.row_reduction, "max"),
    "TROWMIN": Instruction(_NUMBERS, lowering.row_reduction, "min"),
    "TCOLSUM": Instruction(_NUMBERS, lowering.column_sum, "add", ("SEQUENTIAL", "BINARY")),
    "TCOLMAX": Instruction(_NUMBERS, lowering.column_extreme, "max"),
    "TCOLMIN": Instruction(_NUMBERS, lowering.column_extreme, "min"),
    "TMATMUL": Instruction(_PRODUCTS),
    "TLOAD": Instruction(_ANY, variants=_BANDWIDTH_MODES, routes=(("GM", "UB"), ("GM", "L1"))),
    "TSTORE": Instruction(_ANY, variants=_BANDWIDTH_MODES, routes=(("UB", "GM"), ("L0C", "GM"), ("L1", "GM"))),
    "TMOV": Instruction(_ANY, routes=(("UB", "UB"), *_TO_L0, ("L0C", "L1"), ("L1", "BT"), ("L1", "FB"))),
    "TEXTRACT": Instruction(_ANY, routes=_TO_L0),
}


def signature_text(signature: Signature) -> str:
    """As the model prints it: `half`, `half<-float` or `float<half,half>`."""
    names = [PTO_NAMES.get(dtype, dtype) for dtype in signature]
    return f"{names[2]}<{names[0]},{names[1]}>" if len(names) == 3 else "<-".join(names)


def route_text(route: Route) -> str:
    return "->".join(route)
