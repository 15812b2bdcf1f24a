"""Template tiling keys: how the host packs a kernel's template arguments, and which of them are built."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tiling_tui.cann.project.dtypes import ENUMERATORS
from tiling_tui.interpreter.ctype import U64
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import Model
from tiling_tui.interpreter.values import Braces

INVALID_KEY = 2**64 - 1
ANY_DTYPE = -1
"""What ASCENDC_TPL_INPUT stands for: whichever dtype that tensor has."""
MAX_VALUES = 1 << 16
RANGES, LIST = 0, 1
FORMATS = {"NCHW": 0, "NHWC": 1, "ND": 2, "NC1HWC0": 3, "FRACTAL_Z": 4, "NDHWC": 27, "FRACTAL_NZ": 29, "NCDHW": 30}

TILING_FIELDS = Model(prelude=(Path(__file__).parent / "tiling_fields.h").read_text(encoding="utf-8"))
TILING_MACROS = Model(
    prelude=(Path(__file__).parent / "tiling_macros.h").read_text(encoding="utf-8")
    + "".join(f"#define C_{name} {number}\n" for name, number in ENUMERATORS.items())
    + "".join(f"#define C_FORMAT_{name} {number}\n" for name, number in FORMATS.items())
)


class KeyPart(NamedTuple):
    """One template parameter, with the values that are declared or built."""

    kind: str
    name: str
    bits: int
    values: tuple[int, ...]

    def allows(self, value: int) -> bool:
        return value in self.values or ANY_DTYPE in self.values


def unpacked(declared: Sequence[KeyPart], key: int) -> list[int] | None:
    """None for a key that no declared arguments give."""
    arguments = []
    for part in declared:
        key, field = divmod(key, 1 << part.bits)
        if not (field < len(part.values) if part.kind == "uint" else part.allows(field)):
            return None
        arguments.append(part.values[field] if part.kind == "uint" else field)
    return None if key else arguments


def is_built(built: Sequence[Sequence[KeyPart]], declared: Sequence[KeyPart], arguments: Sequence[int]) -> bool:
    chosen = {part.name: value for part, value in zip(declared, arguments, strict=True)}
    return any(all(part.allows(chosen[part.name]) for part in parts if part.name in chosen) for parts in built)


@TILING_MACROS.function("__key_list")
def _list(m: Machine, listed: Braces) -> list[Any]:
    return list(listed.items)


@TILING_MACROS.function("__key_part")
def _part(m: Machine, kind: str, name: str, listed: Braces) -> KeyPart:
    numbers = [int(number) for number in listed.items]
    if kind != "uint":
        return KeyPart(kind, name, 1 if kind == "bool" else 8, tuple(numbers))
    bits, mode, *values = numbers
    if mode != LIST and values:
        ends, rest = values[1 : 1 + 2 * values[0]], values[1 + 2 * values[0] :]
        ranges = (range(low, high + 1)[:MAX_VALUES] for low, high in zip(ends[::2], ends[1::2], strict=False))
        values = [value for span in ranges for value in span] + ([] if mode == RANGES else rest)
    return KeyPart(kind, name, min(max(bits, 0), 64), tuple(values))


@TILING_MACROS.function("__packed_key", returns=U64)
def _packed(m: Machine, declared: list[KeyPart], given: Braces) -> int:
    key = shift = 0
    for part, argument in zip(declared, given.items, strict=False):
        value = int(argument)
        if part.kind == "uint" and value not in part.values:
            return INVALID_KEY
        key |= (part.values.index(value) if part.kind == "uint" else value) << shift
        shift += part.bits
    return key & INVALID_KEY
