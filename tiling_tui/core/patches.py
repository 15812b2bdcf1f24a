"""JSON Merge Patch (RFC 7396)."""

from collections.abc import Mapping
from typing import Any


def apply_patch(target: Any, patch: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(target) if isinstance(target, Mapping) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = apply_patch(merged.get(key), value) if isinstance(value, Mapping) else value
    return merged


def patch_between(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """The smallest patch that turns `before` into `after`."""
    patch: dict[str, Any] = {key: None for key in before if key not in after}
    for key, value in after.items():
        old = before.get(key)
        if isinstance(value, Mapping) and isinstance(old, Mapping):
            if inner := patch_between(old, value):
                patch[key] = inner
        elif old != value or type(old) is not type(value):
            patch[key] = value
    return patch


def rebased(patch: Mapping[str, Any], mended: Mapping[str, Any], written: Mapping[str, Any]) -> dict[str, Any]:
    """A patch that was made for `mended`, as one for the document as it was written."""
    return patch_between(written, apply_patch(mended, patch))
