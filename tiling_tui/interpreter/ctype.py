"""C++ types. Each exists once, so they are compared with `is`. `const` and `&` are no part of them."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping
from typing import Any


class CType:
    def __init__(self, name: str, size: int, alignment: int = 0) -> None:
        self.name, self.size, self.alignment = name, size, alignment or size or 1
        self._pointer: PointerType | None = None

    @property
    def pointer(self) -> PointerType:
        self._pointer = self._pointer or PointerType(self)
        return self._pointer

    def __repr__(self) -> str:
        return self.name


class TypedInt(int):
    """An integer that knows its type. Python's own operators on it are exact, and give a plain int."""

    __slots__ = ()
    type: IntType
    origin: Any = None

    @property
    def name(self) -> str:
        """Of the enumerator."""
        return next((name for name, value in self.type.members.items() if value == self), str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)


class IntType(CType):
    shift = 0

    def __init__(self, name: str, bits: int, is_signed: bool) -> None:
        super().__init__(name, max(bits // 8, 1))
        self.bits, self.is_signed = bits, is_signed
        self.lowest = -(1 << bits - 1) if is_signed else 0
        self.highest = self.lowest + (1 << bits) - 1
        self.members: dict[str, Any] = {}
        self.of: Any = type(name, (TypedInt,), {"__slots__": (), "type": self})
        """The class of its values: `U32.of(5)`. The number must be in range."""
        self.marked: Any = type(name, (TypedInt,), {"type": self})
        """The class of its values that carry an origin."""

    def wrapped(self, number: int) -> int:
        return (number - self.lowest) % (1 << self.bits) + self.lowest


class EnumType(IntType):
    def __init__(self, name: str, base: IntType, members: Mapping[str, int] | None = None) -> None:
        super().__init__(name, base.bits, base.is_signed)
        self.members = {member: self.of(value) for member, value in (members or {}).items()}


class BitFieldType(IntType):
    def __init__(self, bits: int, is_signed: bool, shift: int) -> None:
        super().__init__(f"{'' if is_signed else 'u'}int:{bits}", bits, is_signed)
        self.shift, self.size = shift, (shift + bits + 7) // 8
        """`shift` is its first bit within its first byte."""


class TypedFloat(float):
    __slots__ = ()
    type: FloatType

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)


class Drifting(TypedFloat):
    """A float made from an Affine. It has the first turn's value, which serves until something depends on it."""

    __slots__ = ("sources",)
    sources: tuple[Any, ...]

    def pinned(self) -> float:
        for source in self.sources:
            int(source)
        return float(self)

    def __int__(self) -> int:
        return int(self.pinned())

    def __bool__(self) -> bool:
        return bool(self.pinned())

    def __eq__(self, other: object) -> bool:
        return self.pinned() == other

    def __lt__(self, other: float) -> bool:
        return self.pinned() < other

    def __gt__(self, other: float) -> bool:
        return self.pinned() > other

    __hash__ = float.__hash__


class FloatType(CType):
    def __init__(self, name: str, size: int, code: str) -> None:
        super().__init__(name, size)
        self.packing = struct.Struct("<" + code)
        self._class: Any = float if size == 8 else type(name, (TypedFloat,), {"__slots__": (), "type": self})
        self.drifting: Any = type(name, (Drifting,), {"__slots__": (), "type": self})

    def of(self, number: float) -> Any:
        """The nearest value of this type."""
        try:
            packed = self.packing.pack(number)
        except (OverflowError, struct.error):
            return self._class(math.inf if number > 0 else -math.inf)
        return self._class(self.packing.unpack(bytes(len(packed) - self.size) + packed[-self.size :])[0])


class PointerType(CType):
    def __init__(self, target: CType) -> None:
        super().__init__(target.name + "*", 8)
        self.target = target


class ArrayType(CType):
    """The one kind of type that is made anew each time, since its length may be a variable."""

    def __init__(self, element: CType, length: int) -> None:
        super().__init__(f"{element.name}[{length}]", element.size * length, element.alignment)
        self.element, self.length = element, length


class ModelType(CType):
    """A class that a model supplies, such as `Queue<VECIN, 2>`. Its size is not known."""

    def __init__(self, name: str, arguments: tuple[Any, ...] = ()) -> None:
        super().__init__(name, 0)
        self.arguments = arguments


class UnknownType(CType):
    """A type from a header that is missing. Its size is not known."""

    def __init__(self, name: str) -> None:
        super().__init__(name, 0)


BOOL = IntType("bool", 1, False)
BOOL.of = bool
CHAR = IntType("char", 8, True)
I8, I16, I32, I64 = (IntType(f"int{bits}_t", bits, True) for bits in (8, 16, 32, 64))
U8, U16, U32, U64 = (IntType(f"uint{bits}_t", bits, False) for bits in (8, 16, 32, 64))
I128, U128 = IntType("__int128_t", 128, True), IntType("__uint128_t", 128, False)
HALF, BFLOAT16 = FloatType("half", 2, "e"), FloatType("bfloat16_t", 2, "f")
FLOAT, DOUBLE = FloatType("float", 4, "f"), FloatType("double", 8, "d")
VOID, AUTO, STRING = CType("void", 1), CType("auto", 0), CType("string", 0)

BUILT_IN: dict[str, CType] = {
    **{t.name: t for t in (BOOL, CHAR, I8, I16, I32, I64, U8, U16, U32, U64, I128, U128)},
    **{t.name: t for t in (HALF, BFLOAT16, FLOAT, DOUBLE, VOID, AUTO, STRING)},
    **dict.fromkeys(("size_t", "uintptr_t", "uintmax_t", "ulong"), U64),
    **dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t", "intmax_t", "off_t"), I64),
    **{"uint": U32, "float_t": FLOAT, "float32_t": FLOAT, "double_t": DOUBLE, "float16_t": HALF, "__fp16": HALF},
    **{"string_view": STRING, "__int128": I128},
}

_OF_PLAIN_VALUES: dict[type, CType] = {bool: BOOL, int: I64, float: DOUBLE, str: STRING, type(None): VOID.pointer}
_MODEL_TYPES: dict[tuple[Any, ...], ModelType] = {}


def model_type(name: str, *arguments: Any) -> ModelType:
    """The type `name<arguments>`, for the `.type` of a value that a model makes."""
    key = (name, *arguments)
    return _MODEL_TYPES.get(key) or _MODEL_TYPES.setdefault(key, ModelType(name, arguments))


def type_of(value: Any) -> Any:
    """A value's CType, or None when that is not known. A plain Python int counts as an int64_t."""
    return _OF_PLAIN_VALUES.get(type(value)) or getattr(value, "type", None)
