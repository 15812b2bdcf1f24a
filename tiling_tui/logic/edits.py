"""Changes to a document, and the fixes that offer them."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import reduce
from typing import Any, Literal, NamedTuple

from tiling_tui.base.findings import Fix, Patch
from tiling_tui.base.patches import patch_between
from tiling_tui.base.text import Text, text
from tiling_tui.logic.demands import Path
from tiling_tui.logic.trials import Outcome
from tiling_tui.problem.problems import SCHEDULES
from tiling_tui.reading.problem import Reading

Kind = Literal["hardware", "extended", "value", "condition", "buffer_count", "buffer_bytes", "tails", "shape"]
"""`value` is a pin or a field of a tiling."""


class Edit(NamedTuple):
    kind: Kind
    path: Path
    name: str
    old: Any
    new: Any
    """None takes the pin or the condition away."""

    @property
    def wording(self) -> str:
        if self.new is None:
            return f"drop_{self.kind}"
        return "shrink_shape" if self.kind == "shape" and self.new < self.old else self.kind


def value_edit(section: str, field: str, old: int, new: int | None) -> Edit:
    return Edit("value", (section, field), field, as_written(field, old), as_written(field, new))


def as_written(field: str, value: int | None) -> Any:
    """The solver holds every result field as a number, and a document does not."""
    if field == "schedule" and value in (0, 1):
        return SCHEDULES[value]
    return bool(value) if field == "exact" and value in (0, 1) else value


def patch_of(reading: Reading, edits: Sequence[Edit]) -> Patch:
    """In the user's own spelling."""
    document = deepcopy(dict(reading.canonical))
    # Conditions are dropped from the end first, so that the places of the others stay true.
    for edit in sorted(edits, key=lambda edit: edit.path, reverse=True):
        *outer, last = edit.path
        holder: Any = reduce(_inner, outer, document)
        if edit.new is None:
            del holder[last]
        else:
            holder[last] = edit.new
    if reading.canonical.get("require") and not document["require"]:
        del document["require"]
    return reading.user_patch(patch_between(reading.canonical, document))


def fix_of(edits: Sequence[Edit], patch: Patch, outcome: Outcome) -> Fix:
    kernel_changes = list(_kernel_changes(edits))
    return Fix(
        title=_joined("logic.join.titles", list(_titles(edits))),
        patch=patch,
        applicability="confirm" if kernel_changes else "safe",
        verified=True,
        kernel_change=_joined("logic.join.sentences", kernel_changes) if kernel_changes else None,
        outcome=outcome,
    )


def assignment(field: str, value: Any) -> Text:
    return text("logic.assignment", field=field, value=value)


def _inner(holder: Any, key: str | int) -> Any:
    return holder.setdefault(key, {}) if isinstance(holder, dict) else holder[key]


def _titles(edits: Sequence[Edit]) -> Iterator[Text]:
    if values := [edit for edit in edits if edit.wording == "value"]:
        yield text("logic.title.value", changes=[text("logic.title.to", name=e.name, new=e.new) for e in values])
    yield from (Text(f"logic.title.{e.wording}", e._asdict()) for e in edits if e.wording != "value")


def _kernel_changes(edits: Sequence[Edit]) -> Iterator[Text]:
    if values := [edit for edit in edits if edit.kind == "value"]:
        yield text("logic.kernel.value", old=[assignment(edit.name, edit.old) for edit in values])
    yield from (Text(f"logic.kernel.{e.wording}", e._asdict()) for e in edits if e.kind not in ("value", "hardware"))


def _joined(key: str, parts: Sequence[Text]) -> Text:
    return reduce(lambda first, second: Text(key, {"first": first, "second": second}), parts)
