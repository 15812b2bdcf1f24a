"""What following the code finds: each GetTiling, with the calls before it and the writes after it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.syntax import Language


class MissingValue(NamedTuple):
    """A value that the text does not give."""

    name: str
    place: Place


class Condition(NamedTuple):
    """One side of a branch that the text does not decide."""

    branch: int
    side: bool
    origins: tuple[MissingValue, ...]
    is_remainder: bool = False
    """It holds only because the other side left the function or the loop."""


class Operand(NamedTuple):
    """An argument of a setter, or the value written to a field."""

    value: int | float | str | None
    origins: tuple[MissingValue, ...]
    """What the value depends on. With any, `value` means nothing."""
    place: Place | None
    """None where the value has no text of its own, as in `*shape`."""
    keyword: str | None = None
    is_enum: bool = False


class TilerStep(NamedTuple):
    """A call on a tiling object."""

    name: str
    operands: tuple[Operand, ...]
    place: Place
    conditions: tuple[Condition, ...]
    callers: tuple[Place, ...]
    """The calls of the user's own functions that led here, innermost first."""
    is_tested: bool = False
    """It stands in the condition of an `if`."""


class TilerGap(NamedTuple):
    """Code that may have changed a tiling object in a way that cannot be followed."""

    reason: str
    """A variant of the `code-not-understood` message."""
    place: Place
    conditions: tuple[Condition, ...] = ()


class FieldWrite(NamedTuple):
    field: str
    """In lower case without underscores, so that `baseK` and `base_k` are one."""
    operand: Operand
    place: Place
    conditions: tuple[Condition, ...]


@dataclass(eq=False)
class Attempt:
    api: str
    chip: Chip
    """The chip whose sizes the object has."""
    history: tuple[TilerStep | TilerGap, ...]
    call: TilerStep
    """The GetTiling itself, or the last setter where the code has none."""
    made_at: Place | None
    """Where the object was made; None when the code does not show that."""
    has_platform: bool = True
    writes: list[FieldWrite] = field(default_factory=list)
    schedule: str = "static"
    """How the kernel deals out its shares, which no setter says."""


@dataclass
class Trace:
    language: Language
    attempts: list[Attempt] = field(default_factory=list)
    gaps: list[TilerGap] = field(default_factory=list)
    """Those that may hide a whole GetTiling."""
    assumed_undefined: tuple[Place, ...] = ()
    assumed_defaults: list[MissingValue] = field(default_factory=list)
    """Parameters that took their defaults because nothing in the code calls their function."""
    lacked: list[MissingValue] = field(default_factory=list)
    """The uses of names that pyasc does not have."""
    used_settings: set[str] = field(default_factory=set)
    steps: int = 0
    is_cut_short: bool = False
    lacks_get_tiling: bool = False
    """The attempts are objects that were set up and then never asked."""


def distinct(origins: Iterable[MissingValue]) -> tuple[MissingValue, ...]:
    first: dict[str, MissingValue] = {}
    for origin in origins:
        first.setdefault(origin.name, origin)
    return tuple(first.values())


def are_compatible(some: Iterable[Condition], others: Iterable[Condition]) -> bool:
    sides = {condition.branch: condition.side for condition in some}
    return all(sides.get(condition.branch, condition.side) == condition.side for condition in others)
