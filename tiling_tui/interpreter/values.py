"""What a program computes with, beside numbers: strings are `str`, and `nullptr` is None."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn

from tiling_tui.interpreter.ctype import CType
from tiling_tui.interpreter.places import Place, TooComplex

if TYPE_CHECKING:
    from tiling_tui.interpreter.engine.scopes import RecordType
    from tiling_tui.interpreter.machine import Machine

MAX_LISTED = 1 << 20

Reason = Literal["data", "call", "name", "unset", "syntax", "memory", "operation", "loop", "branch", "fault"]
"""Why something is not known or was not followed: it is the program's input data; a function or a name has no
definition; a variable was never set; code was not understood; memory was reached in a way that is not followed; an
operation is undefined or not modelled; a loop was cut; a condition was not known; a path that may be taken faults."""


class Gap(NamedTuple):
    """Something that was not followed."""

    place: Place
    reason: Reason
    name: str = ""
    cause: Unknown | None = None
    """The value that was needed and not known."""


class Halt(Exception):
    """Ends a run. A model raises a subclass of its own."""

    place: Place
    stack: tuple[Place, ...] = ()
    """The calls that led there, outermost first."""
    was_uncertain = False
    """Whether it lay on a side of a condition that is not known."""


class DivisionByZero(Halt):
    def __init__(self, place: Place, dividend: Any, divisor: Any) -> None:
        self.place, self.dividend, self.divisor = place, dividend, divisor


class BadAccess(Halt):
    """A null pointer was followed (`index` is None), or an array was indexed outside its length."""

    def __init__(self, place: Place, index: Any = None, length: int = 0) -> None:
        self.place, self.index, self.length = place, index, length


class Aborted(Halt):
    """By `throw`, `exit` or `abort`."""

    def __init__(self, place: Place) -> None:
        self.place = place


class LimitReached(Halt):
    """The rest of the run was not followed. The limit `form` is code that makes no sense as it was understood."""

    def __init__(self, place: Place, limit: Literal["steps", "endless", "depth", "size", "time", "form"]) -> None:
        self.place, self.limit = place, limit
        self.wrapped: Any = None
        """Of an endless loop: a number that it compares or moves which has lost value, if there is one."""


class Undecided(Exception):
    """A model needed the value of an Unknown. The machine catches this, and counts the call as not followed."""

    def __init__(self, unknown: Unknown) -> None:
        self.unknown = unknown


class Unknown:
    """A value that is not known. Arithmetic on it gives it again; any question about it raises Undecided."""

    __slots__ = ("bytes", "name", "place", "reason", "roots", "type")

    def __init__(self, place: Place, reason: Reason, name: str = "", type: CType | None = None) -> None:
        self.place, self.reason, self.name, self.type = place, reason, name, type
        self.bytes: tuple[int | None, ...] = ()
        """Those of its bytes that are known, while it is copied piece by piece."""
        self.roots: tuple[Unknown, ...] = ()
        """The unknowns that it was computed from, or none if it is one of those itself."""

    def __repr__(self) -> str:
        return f"Unknown({self.reason} {self.name}, line {self.place.line})"

    @property
    def causes(self) -> tuple[Unknown, ...]:
        return self.roots or (self,)

    def as_type(self, kind: CType | None) -> Unknown:
        if kind is self.type:
            return self
        typed = Unknown(self.place, self.reason, self.name, kind)
        typed.roots = self.causes
        return typed

    def joined(self, other: Any) -> Unknown:
        """What is computed from both. It counts as data only if all of it is."""
        if type(other) is not Unknown or other is self:
            return self
        leader = other if self.reason == "data" else self
        both = Unknown(leader.place, leader.reason, leader.name, self.type)
        both.roots = tuple({(c.place, c.name): c for c in self.causes + other.causes}.values())[:16]
        return both

    def _same(self, *_: Any) -> Unknown:
        return self

    def _undecided(self, *_: Any) -> NoReturn:
        raise Undecided(self)

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __floordiv__ = __rfloordiv__ = _same
    __mod__ = __rmod__ = __and__ = __rand__ = __or__ = __ror__ = __lshift__ = __rshift__ = __neg__ = _same
    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __index__ = __int__ = __float__ = __divmod__ = _undecided
    __iter__ = __getitem__ = _undecided

    def __eq__(self, other: object) -> bool:
        if isinstance(other, int | float):
            raise Undecided(self)
        return self is other

    __hash__ = object.__hash__


class Cell:
    """A variable, a field or an element. Write it only through `Machine.store`."""

    __slots__ = ("born", "type", "value")

    def __init__(self, type: Any, value: Any, born: int) -> None:
        self.type, self.value = type, value
        self.born = born
        """The machine's clock when it came to be, which tells a loop's own variables from those that outlive a turn."""


class Memory:
    """Bytes that a model owns. Offsets may be Affine or Unknown."""

    def load(self, m: Machine, offset: Any, kind: CType) -> Any:
        """The value of that type at a byte offset. A Cell may be given instead, for a struct that lives there."""
        return m.unknown("data", type=kind)

    def store(self, m: Machine, offset: Any, kind: CType, value: Any) -> None:
        """By default nothing is kept."""


class Pointer(NamedTuple):
    memory: Any
    """A Memory, or the Cell, Array or Record that it points into."""
    offset: Any
    """In bytes. Elements whose size is not known count as one byte each."""
    target: CType

    @property
    def type(self) -> CType:
        return self.target.pointer


class Record:
    """An object of a class that the program or the prelude defines."""

    __slots__ = ("fields", "type")

    def __init__(self, type: RecordType, fields: dict[str, Cell]) -> None:
        self.type, self.fields = type, fields

    def __getitem__(self, name: str) -> Any:
        return self.fields[name].value

    def __repr__(self) -> str:
        return f"{self.type.name}({', '.join(f'{name}={cell.value!r}' for name, cell in self.fields.items())})"


class Array:
    """A C array, `std::array` or `std::vector`. An element gets its Cell when it is first used."""

    __slots__ = ("cells", "element", "fill", "length", "outer", "type")

    def __init__(self, type: CType, element: CType, length: Any, fill: Any, born: int) -> None:
        self.type, self.element = type, element
        self.length, self.fill = Cell(None, length, born), Cell(None, fill, born)
        """`fill` is the value of each element that has no Cell yet."""
        self.cells: dict[int, Cell] = {}
        self.outer: tuple[Array, int] | None = None
        """The array of which it is a row, and which."""

    def values(self) -> list[Any]:
        """Raises TooComplex for a very long one."""
        if self.length.value > MAX_LISTED:
            raise TooComplex
        cells, fill = self.cells, self.fill.value
        return [cells[i].value if i in cells else fill for i in range(self.length.value)]


class Braces(NamedTuple):
    """`{a, b}` before it is given a type."""

    items: tuple[Any, ...]
    names: tuple[str, ...] = ()
    """The designators of `{.a = 1}`, if it has any."""


def plain(value: Any) -> Any:
    """Records as dicts and arrays as lists, all the way down. Numbers keep their types and origins."""
    if isinstance(value, Record):
        return {name: plain(cell.value) for name, cell in value.fields.items()}
    if isinstance(value, Array | Braces):
        return [plain(item) for item in (value.values() if isinstance(value, Array) else value.items)]
    return value
