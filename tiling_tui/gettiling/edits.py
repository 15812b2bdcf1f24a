"""Changes to a list of calls."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tiling_tui.gettiling.calls import Call


class Edit(NamedTuple):
    index: int  # type: ignore[assignment]  # It hides tuple.index, which nobody needs here.
    call: Call | None
    """What takes the place of the call at `index`; None removes it."""
    inserts: bool = False
    """`call` goes before the call at `index`, which stays. The index after the last call is that of GetTiling."""

    @property
    def action(self) -> str:
        return "insert" if self.inserts else "replace" if self.call else "remove"


def apply_edits(calls: Sequence[Call], edits: Iterable[Edit]) -> tuple[Call, ...]:
    """Every index counts in `calls` as given."""
    kept: list[Call | None] = [*calls, None]
    before: list[list[Call | None]] = [[] for _ in kept]
    for edit in edits:
        if edit.inserts:
            before[edit.index].append(edit.call)
        else:
            kept[edit.index] = edit.call
    return tuple(call for inserted, own in zip(before, kept, strict=True) for call in (*inserted, own) if call)
