"""Changes to a list of calls."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from tiling_tui.gettiling.calls import SETTERS, Call, Value, make_call
from tiling_tui.gettiling.tiling_object import TilingObject

T = TypeVar("T")


class Edit(NamedTuple):
    index: int  # type: ignore[assignment]  # It hides tuple.index, which nobody needs here.
    call: Call | None
    """What takes the place of the call at `index`; None removes it."""
    inserts: bool = False
    """`call` goes before the call at `index`, which stays. The index after the last call is that of GetTiling."""

    @property
    def action(self) -> str:
        return "insert" if self.inserts else "replace" if self.call else "remove"


Move = tuple[Edit, ...]
"""Edits that make sense only together."""


def setting(tiler: TilingObject, name: str, arguments: Mapping[int, Value]) -> Move:
    """Changes these arguments of the call in force, or adds a call just before GetTiling. Empty if nothing changes."""
    if name not in tiler.set_by:
        parameters = SETTERS[name].parameters
        added = make_call(name, [arguments.get(place) for place in range(len(parameters))])
        return (Edit(len(tiler.calls), added, inserts=True),) if tiler.accepts(name) else ()
    call = tiler.calls[index := tiler.set_by[name]]
    return (Edit(index, changed),) if (changed := call.with_args(arguments)) != call else ()


def apply_edits(calls: Sequence[Call], edits: Iterable[Edit]) -> tuple[Call, ...]:
    return tuple(edited(calls, edits, lambda call: call))


def edited(entries: Sequence[T], edits: Iterable[Edit], entry_of: Callable[[Call], T]) -> list[T]:
    """For calls in any form, one entry each. Every index counts in `entries` as given."""
    kept = [*([entry] for entry in entries), []]
    before: list[list[T]] = [[] for _ in kept]
    for edit in edits:
        new = [entry_of(edit.call)] if edit.call else []
        if edit.inserts:
            before[edit.index] += new
        else:
            kept[edit.index] = new
    return [entry for inserted, own in zip(before, kept, strict=True) for entry in (*inserted, *own)]
