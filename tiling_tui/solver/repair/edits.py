"""Changes to a document, and the fixes that offer them."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import reduce
from typing import Any, Literal, NamedTuple

from tiling_tui.core.findings import Fix, Patch
from tiling_tui.core.patches import patch_between
from tiling_tui.core.text import Text, text
from tiling_tui.inputs.problem import Reading
from tiling_tui.operators.problems import SCHEDULES
from tiling_tui.solver.demands import FieldPath
from tiling_tui.solver.repair.trials import Outcome

OptionKind = Literal[
    "hardware", "extended", "value", "condition", "buffer_count", "buffer_bytes", "tails", "shape", "sizes", "limit"
]
"""`value` is a pin or a field of a tiling."""

MOST_NAMED = 8
"""Conditions or buffers in one sentence."""

_LISTED_AS = {"value": "to", "hardware": "to", "drop_value": "name", "shape": "padded"}
_COUNTED = {"drop_condition": "drop_conditions", "buffer_count": "buffer_counts", "buffer_bytes": "buffer_sizes"}
_PARTS_IN_A_KERNEL = {
    "block": ("base_m", "base_n"),
    "k_block": ("base_k",),
    "share": ("single_core_m", "single_core_n"),
    "k_share": ("single_core_k",),
    "l1": ("step_ka", "step_kb", "step_m", "step_n", "depth_a1", "depth_b1"),
    "l0": ("db_l0a", "db_l0b", "db_l0c"),
    "order": ("iterate_order",),
    "schedule": ("schedule",),
    "cores": ("used_core_num", "launch_blocks", "block_dim"),
    "run": ("block_length", "last_block_length"),
    "tile": ("tile_length", "tile_rows", "tile_cols"),
    "loop": ("tile_num",),
    "queues": ("buf_num",),
    "exact": ("exact",),
}


class DocumentEdit(NamedTuple):
    kind: OptionKind
    path: FieldPath
    name: str
    old: Any
    new: Any
    """None takes the pin or the condition away."""

    @property
    def wording(self) -> str:
        if self.new is None:
            return f"drop_{self.kind}"
        return "shrink_shape" if self.kind == "shape" and self.new < self.old else self.kind


def value_edit(section: str, field: str, old: int, new: int | None) -> DocumentEdit:
    return DocumentEdit("value", (section, field), field, as_written(field, old), as_written(field, new))


def as_written(field: str, value: int | None) -> Any:
    """The solver holds every result field as a number, and a document does not."""
    if field == "schedule" and value in (0, 1):
        return SCHEDULES[value]
    return bool(value) if field == "exact" and value in (0, 1) else value


def patch_of(reading: Reading, edits: Sequence[DocumentEdit]) -> Patch:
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


def fix_of(edits: Sequence[DocumentEdit], patch: Patch, outcome: Outcome, handles_tails: bool | None) -> Fix:
    """`handles_tails` is what the patched document says."""
    kernel_changes = list(_kernel_changes(edits))
    if kernel_changes and handles_tails is None and outcome.get("exact") is False:
        kernel_changes.append(text("logic.kernel.leaves_a_tail"))
    return Fix(
        title=joined("logic.join.titles", list(_titles(edits))),
        patch=patch,
        applicability="confirm" if kernel_changes else "safe",
        verified=True,
        kernel_change=joined("logic.join.sentences", kernel_changes) if kernel_changes else None,
        outcome=outcome,
    )


def assignment(field: str, value: Any) -> Text:
    return text("logic.assignment", field=field, value=value)


def joined(key: str, parts: Sequence[Any]) -> Any:
    """Deferred texts, one after another, with what the catalogue's `key` puts between two."""
    if len(parts) == 1:
        return parts[0]
    return Text(key, {"first": joined(key, parts[: len(parts) // 2]), "second": joined(key, parts[len(parts) // 2 :])})


def _inner(holder: Any, key: str | int) -> Any:
    return holder.setdefault(key, {}) if isinstance(holder, dict) else holder[key]


def _by_wording(edits: Sequence[DocumentEdit]) -> dict[str, list[DocumentEdit]]:
    return {edit.wording: [e for e in edits if e.wording == edit.wording] for edit in edits}


def _titles(edits: Sequence[DocumentEdit]) -> Iterator[Text]:
    """Edits of one kind share a verb."""
    for wording, alike in _by_wording(edits).items():
        if wording in _LISTED_AS:
            changes = [Text(f"logic.change.{_LISTED_AS[wording]}", edit._asdict()) for edit in alike]
            yield text(f"logic.title.{wording}", changes=changes)
        elif wording in _COUNTED and len(alike) > MOST_NAMED:
            yield text(f"logic.title.{_COUNTED[wording]}", count=len(alike))
        else:
            yield from (Text(f"logic.title.{wording}", edit._asdict()) for edit in alike)


def _kernel_changes(edits: Sequence[DocumentEdit]) -> Iterator[Text]:
    """Fields that play the same part in a kernel share a sentence."""
    values = [edit for edit in edits if edit.kind == "value"]
    for part, fields in _PARTS_IN_A_KERNEL.items():
        if changes := [_value_change(edit) for edit in values if edit.name in fields]:
            yield text(f"logic.kernel.part.{part}", changes=changes)
    for wording, alike in _by_wording(edits).items():
        if wording in _COUNTED and len(alike) > MOST_NAMED:
            yield text(f"logic.kernel.{_COUNTED[wording]}", count=len(alike))
            edits = [edit for edit in edits if edit.wording != wording]
    for edit in edits:
        if edit.kind not in ("value", "hardware", "limit"):
            rules_out_tails = edit.wording == "drop_condition" and "%" in edit.old
            yield Text(f"logic.kernel.{'drop_divisibility' if rules_out_tails else edit.wording}", edit._asdict())


def _value_change(edit: DocumentEdit) -> Text:
    return Text("logic.change.unpinned" if edit.new is None else "logic.change.moved", edit._asdict())
