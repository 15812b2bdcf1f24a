"""What a variable can hold while code is followed. Numbers, strings and None stand for themselves.

A member of a library's enum is a string too.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.places import Place

Value = Any

MAX_ORIGINS = 12
MAX_NAME_LENGTH = 80
MAX_USED_SCOPES = 256


class Origin(NamedTuple):
    """A value that the text does not give."""

    name: str
    place: Place
    depth: int | None = None
    """How many calls deep the variable that names it lives. None while `name` is just the expression's text."""


class Condition(NamedTuple):
    """One side of a branch that the text does not decide."""

    branch: int
    side: bool
    origins: tuple[Origin, ...]
    is_remainder: bool = False
    """It holds only because the other side left the function or the loop."""


class Kind(NamedTuple):
    """A type that the code uses without defining it, such as `int32_t`."""

    name: str


@dataclass(eq=False)
class Cell:
    """A variable, a member or an item."""

    name: str
    value: Value
    depth: int = 0
    kind: Kind | None = None
    is_const: bool = False
    on_write: "Watcher | None" = None


@dataclass(eq=False)
class Contents:
    """What has been learnt about an object of unknown type. All names for the object share it."""

    members: dict[str, Cell] = field(default_factory=dict)
    on_write: "Watcher | None" = None
    """A model watches its members, which then go by their names in lower case without underscores."""
    adopted: "Modelled | None" = None
    """Set once the code has used it as a model's object."""


@dataclass(eq=False)
class Unknown:
    origins: tuple[Origin, ...]
    contents: Contents = field(default_factory=Contents)
    is_undeclared: bool = False
    """A name from a header or a module that was not seen."""


class Modelled(ABC):
    """An object of a class that a model describes."""

    kind: str | None
    made_at: Place | None
    """None where code that was not followed may have made it or set it up."""

    @abstractmethod
    def copy(self) -> "Modelled": ...

    @abstractmethod
    def lose_track(self, reason: str, place: Place, conditions: tuple[Condition, ...] = ()) -> None:
        """Code that cannot be followed may have changed it."""


class Pointer(NamedTuple):
    cell: Cell


@dataclass(eq=False)
class Items:
    """An array, a list, a tuple, a map or a braced list."""

    content: Cell
    """Holds a dict from index or key to Cell, which is replaced and never changed, so that a branch can be undone."""
    is_mapping: bool = False


@dataclass(eq=False)
class Scope:
    """A block, a function's locals, a namespace, a class or an object of a class."""

    parent: "Scope | None"
    names: dict[str, Cell] = field(default_factory=dict)
    used: list["Scope"] = field(default_factory=list)
    """Base classes, an object's class, and the namespaces named by `using`."""

    def member(self, name: str) -> Cell | None:
        if name in self.names or not self.used:
            return self.names.get(name)
        return next((scope.names[name] for scope in self.used if name in scope.names), None)

    def find(self, name: str) -> Cell | None:
        scope: Scope | None = self
        while scope is not None:
            if cell := scope.member(name):
                return cell
            scope = scope.parent
        return None

    def use(self, other: "Scope") -> None:
        self.used = list(dict.fromkeys([*self.used, other, *other.used]))[:MAX_USED_SCOPES]


@dataclass(eq=False)
class ClassScope(Scope):
    name: str = ""
    definition: syntax.Class | None = None
    data_members: list[syntax.Declare] = field(default_factory=list)
    specialisations: list[syntax.Class] = field(default_factory=list)


@dataclass(eq=False)
class Record(Scope):
    of: ClassScope | None = None


class Closure(NamedTuple):
    function: syntax.Function
    scope: Scope


class Functions(NamedTuple):
    """The overloads of one name."""

    closures: tuple[Closure, ...]
    template_arguments: tuple[Value, ...] = ()
    this: Value = None


class Argument(NamedTuple):
    value: Value
    place: Place | None
    cell: Cell | None = None
    keyword: str | None = None
    is_unknown_spread: bool = False
    """`*values`, standing for a number of arguments that is not known."""


Watcher = Callable[[str, Argument, Place], None]


class Builtin(NamedTuple):
    """A function of a standard library. It gets known values only, and may raise arithmetic.Undefined."""

    compute: Callable[..., Value]


def distinct(origins: Iterable[Origin]) -> tuple[Origin, ...]:
    first: dict[str, Origin] = {}
    for origin in origins:
        first.setdefault(origin.name, origin)
    return tuple(first.values())


def unknown_at(place: Place) -> Unknown:
    return Unknown((Origin(name_for(place), place),))


def name_for(place: Place) -> str:
    return place.excerpt.removeprefix("this->").removeprefix("self.")[:MAX_NAME_LENGTH]


def depending_on(values: Iterable[Value]) -> Unknown | None:
    """What is computed from these values is not known either, if any of them is not."""
    origins = distinct(origin for value in values if isinstance(value, Unknown) for origin in value.origins)
    return Unknown(origins[:MAX_ORIGINS]) if origins else None


def pointed_to(value: Value) -> Value:
    """One level is enough for objects, and a pointer may point to itself."""
    return value.cell.value if isinstance(value, Pointer) else value


def items_of(values: Iterable[Value]) -> Items:
    return Items(Cell("", {index: Cell("", value) for index, value in enumerate(values)}))


def listed(value: Value) -> list[Value] | None:
    """The values in a container, in order; None when they are not known."""
    if isinstance(value, Items) and isinstance(value.content.value, dict):
        return [cell.value for cell in value.content.value.values()]
    if isinstance(value, Record):
        return [cell.value for cell in value.names.values()]
    return None


def is_scalar(value: Value) -> bool:
    return value is None or isinstance(value, int | float | str)
