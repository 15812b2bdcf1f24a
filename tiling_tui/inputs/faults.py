"""What the checks notice, before it becomes findings, and the patches that they offer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tiling_tui.core.findings import Fix, Patch
from tiling_tui.core.text import Text, text
from tiling_tui.inputs.lenient_json import FieldPath
from tiling_tui.inputs.values import shown
from tiling_tui.operators.registry import all_fields


class InputFault(NamedTuple):
    cause: str
    facts: Mapping[str, Any]
    variant: str | None = None
    places: Sequence[FieldPath] = ()
    """Where it stands, in the user's spelling."""
    fixes: Sequence[Fix] = ()
    """Not verified yet."""
    is_clear: bool = True
    """Whether the first fix is what the user must have meant, so that a repair may use it."""

    @property
    def identity(self) -> tuple[str, Any, Any]:
        """With the value, because removing an item from a list hands its label to the next one."""
        return self.cause, self.facts.get("field"), self.facts.get("value")


class WrittenField(NamedTuple):
    """A field as the user wrote it."""

    label: str
    """Its canonical path, for messages: `fixed.base_m`."""
    place: FieldPath
    raw: Any


def patch_at(document: Mapping[str, Any], place: FieldPath, value: Any) -> Patch:
    """The merge patch that sets one value, or removes it when `value` is None. A list is replaced whole."""
    return dict(_patched(document, place, value, in_list=False))


def _patched(node: Any, place: FieldPath, value: Any, *, in_list: bool) -> Any:
    if not place:
        return value
    step, rest = place[0], place[1:]
    if isinstance(step, int):
        if not isinstance(node, list | tuple):
            return _patched(node, rest, value, in_list=in_list)  # One value that stands for a list of one.
        item = _patched(node[step], rest, value, in_list=True)
        return [*node[:step], *([] if item is None else [item]), *node[step + 1 :]]
    inner = _patched(node.get(step) if isinstance(node, Mapping) else None, rest, value, in_list=in_list)
    return {key: kept for key, kept in {**node, step: inner}.items() if kept is not None} if in_list else {step: inner}


def offer(title: Text, patch: Patch, label: str, *, is_typo: bool = False) -> Fix:
    """A fix to the field `label`. It asks first whenever the user's kernel may depend on that field."""
    field = all_fields().get(label.partition(".")[0].partition("[")[0])
    if field and (field.group in ("shape", "kernel") or (field.group == "types" and not is_typo)):
        return Fix(title, patch, "confirm", kernel_change=text(f"reading.kernel_change.{field.group}", field=label))
    return Fix(title, patch, "safe")


def offer_value(document: Mapping[str, Any], member: WrittenField, value: Any, *, is_typo: bool = False) -> Fix:
    title = text("reading.fix.set", field=member.label, value=shown(value))
    return offer(title, patch_at(document, member.place, value), member.label, is_typo=is_typo)


def offer_removal(document: Mapping[str, Any], member: WrittenField) -> Fix:
    title = text("reading.fix.remove", field=member.label)
    return offer(title, patch_at(document, member.place, None), member.label)


def as_guess(fix: Fix) -> Fix:
    """One of several readings is never safe to apply unasked, whatever its field."""
    return fix._replace(applicability="confirm", kernel_change=fix.kernel_change or text("reading.kernel_change.guess"))
