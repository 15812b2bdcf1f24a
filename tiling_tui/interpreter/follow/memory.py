"""Writes to variables, kept in a journal so that both sides of a branch can be followed and then joined."""

from collections.abc import Mapping

from tiling_tui.interpreter.follow.values import (
    Cell,
    Items,
    Modelled,
    Origin,
    Record,
    Unknown,
    Value,
    depending_on,
    is_scalar,
    pointed_to,
    unknown_at,
)
from tiling_tui.interpreter.places import Place, TooComplex

MAX_STEPS = 600_000

UNSET = object()
"""The value of a Python variable on the side of a branch that does not assign it."""

Snapshot = dict[Cell, Value]


class Memory:
    def __init__(self, settings: Mapping[str, Value]) -> None:
        self.steps = 0
        self._settings = settings
        self.used_settings: set[str] = set()
        self._journal: list[tuple[Cell, Value]] = []

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise TooComplex

    def write(self, cell: Cell, value: Value) -> None:
        self._journal.append((cell, cell.value))
        cell.value = value

    def supplied(self, name: str, otherwise: Value) -> Value:
        """The user's value for `name`. `M` also answers for `shape.M`."""
        for spelling in (name, name.replace("->", ".").replace("::", ".").rpartition(".")[2]):
            if spelling in self._settings:
                self.used_settings.add(spelling)
                return self._settings[spelling]
        return otherwise

    def named(self, value: Value, name: str, place: Place, depth: int) -> Value:
        """A value that is not known goes by the name of the first variable to hold it, unless the user gave it.

        A helper's own variable does not name what the helper hands back, since each call may give another value.
        """
        if not isinstance(value, Unknown) or not name:
            return value
        if all(origin.depth is not None and origin.depth <= depth for origin in value.origins):
            return self.supplied(name, value)
        return self.supplied(name, Unknown((Origin(name, place, depth),), value.contents))

    def forget(self, cell: Cell, place: Place, owner: str = "") -> None:
        """Something that cannot be followed may have changed the variable, which is perhaps a member of `owner`."""
        self.spend()
        name, value = f"{owner}.{cell.name}" if owner else cell.name, cell.value
        if cell.is_const:
            return
        if isinstance(value, Record):
            for member in value.names.values():
                if not isinstance(member.value, Record):
                    self.forget(member, place, name)
        elif (
            isinstance(value, Items)
            or is_scalar(value)
            or (owner and isinstance(value, Unknown) and value.is_undeclared)
        ):
            unknown = self.named(unknown_at(place), name, place, cell.depth)
            if not isinstance(value, Items) or isinstance(unknown, Unknown):
                self.write(value.content if isinstance(value, Items) else cell, unknown)

    def mark(self) -> int:
        return len(self._journal)

    def snapshot(self, mark: int) -> Snapshot:
        """The present values of all that was written since the mark."""
        self.spend((len(self._journal) - mark) // 8)
        return {cell: cell.value for cell, _ in self._journal[mark:]}

    def undo(self, mark: int) -> None:
        while len(self._journal) > mark:
            cell, old = self._journal.pop()
            cell.value = old

    def restore(self, mark: int, state: Snapshot) -> None:
        """By writing and not by undoing, since marks that were set later must stay valid."""
        self.spend((len(self._journal) - mark) // 8)
        for cell, value in (dict(reversed(self._journal[mark:])) | state).items():
            if cell.value is not value:
                self.write(cell, value)

    def join(self, mark: int, other: Snapshot, doubt: Unknown) -> bool:
        """Merge the present with another way that things may have gone since the mark. Says if a value was lost."""
        self.spend((len(self._journal) - mark + len(other)) // 8)
        at_mark = dict(reversed(self._journal[mark:]))
        lost = False
        for cell, value in (at_mark | other).items():
            if (joined := either(cell.value, value, doubt)) is not cell.value:
                lost |= not isinstance(cell.value, Unknown) or not isinstance(value, Unknown)
                self.write(cell, self.named(joined, cell.name, doubt.origins[0].place, cell.depth))
        return lost


def either(one: Value, other: Value, doubt: Unknown) -> Value:
    """What is known of a value that is `one` or `other`, as `doubt` decides."""
    if one is UNSET:
        return other
    if other is UNSET or one is other or (is_scalar(one) and is_scalar(other) and one == other):
        return one
    for value in map(pointed_to, (one, other)):
        if isinstance(value, Modelled):
            (unsure := value.copy()).lose_track("which-object", doubt.origins[0].place)
            return unsure
    return depending_on((doubt, one, other))
