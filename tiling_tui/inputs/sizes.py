"""A shape field as people write it: one number, a range such as `1..4096`, or a list."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tiling_tui.core.spelling import tidy
from tiling_tui.inputs.faults import InputFault, WrittenField, as_guess, offer_value
from tiling_tui.inputs.scalars import Refused, read_scalar
from tiling_tui.inputs.values import ValueFault, is_absent, shown, whole_number
from tiling_tui.operators.fields import Field

MAX_SIZES = 256

_BETWEEN_ENDS = r"\s*(?:\.{2,3}|。{2,3}|~|〜|\bto\b|到|至)\s*"
# The first that splits the text is the separator, so that `1,024; 2,048` keeps its thousands.
_BETWEEN_ITEMS = (r"[;|、]", r",\s+", ",")


def read_sizes(document: Mapping[str, Any], member: WrittenField, field: Field) -> int | str | list[int]:
    """A number, `LOW..HIGH`, or an ascending list. Raises Refused."""

    def size(raw: Any) -> int:
        try:
            return int(read_scalar(document, member._replace(raw=raw), field))
        except Refused as refused:
            # A fix for one part would replace the whole.
            raise Refused(refused.fault._replace(fixes=())) from None

    def refusal(variant: str, *meant: Any, **facts: Any) -> Refused:
        fixes = [as_guess(offer_value(document, member, value)) for value in meant]
        facts |= {"field": member.label, "value": shown(member.raw)}
        return Refused(InputFault("value-invalid", facts, variant, [member.place], fixes, is_clear=False))

    items = member.raw
    if isinstance(member.raw, str) and not _is_number(member.raw):
        written = tidy(member.raw)
        if len(ends := re.split(_BETWEEN_ENDS, written.strip("[]"))) > 1:
            if len(ends) != 2 or not all(ends):
                raise refusal("range")
            low, high = map(size, ends)
            if low > high:
                raise refusal("range", f"{high}..{low}")
            return f"{low}..{high}" if low < high else low
        if dashed := re.fullmatch(r"(\d{1,15}) ?[-–:] ?(\d{1,15})", written):
            raise refusal("range", f"{dashed[1]}..{dashed[2]}")
        if pair := re.fullmatch(r"(\d{1,15}),(\d{1,2})", written):
            raise refusal("pair", [int(pair[1]), int(pair[2])])
        items = _items(written) or items
    if not isinstance(items, list | tuple):
        return int(read_scalar(document, member, field))
    if not 0 < len(items) <= MAX_SIZES or all(map(is_absent, items)):
        raise refusal("sizes", limit=MAX_SIZES)
    sizes = sorted({size(item) for item in items if not is_absent(item)})
    return sizes if len(sizes) > 1 else sizes[0]


def size_values(canonical: str | list[int]) -> Sequence[int]:
    if isinstance(canonical, list):
        return tuple(canonical)
    low, high = map(int, canonical.split(".."))
    return range(low, high + 1)


def _is_number(written: str) -> bool:
    try:
        whole_number(written)
    except ValueFault as fault:
        return fault.reason in ("ambiguous", "rounded")
    return True


def _items(written: str) -> list[str]:
    inner = written.strip("[](){} ")
    for separator in _BETWEEN_ITEMS:
        if len(parts := re.split(separator, inner)) > 1:
            return parts
    return [inner] if inner != written else []
