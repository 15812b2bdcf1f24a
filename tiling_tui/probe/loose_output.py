"""Picks named values out of the original programs' output. Only the names are public, and not the format."""

import json
import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

_MOST_OBJECTS = 200
_UNITS = {"k": 2**10, "m": 2**20, "g": 2**30}
_QUANTITY = re.compile(r"(?i)([0-9]{1,3}(?:,[0-9]{3}){1,5}|[0-9]{1,18})(?:\.0+)?(?![.\d])[ \t]*(?:([kmg])i?b\b)?")


def named_values(output: str, names: Collection[str]) -> dict[str, str]:
    """From JSON, nested or flat and with any text around it, or else from `key: value` lines."""
    candidates = [values for document in json_objects(output) if (values := _json_values(document, names))]
    from_lines = _line_values(output, names)
    # Progress may be printed as JSON too, so the fullest object counts, and the last of equals.
    return from_lines | max(reversed(candidates), key=len, default={})


def whole_number(written: str) -> int | None:
    """Such as `128`, `65,536`, `192 KB` or `4096 bytes`."""
    if not (quantity := _QUANTITY.match(written)):
        return None
    return int(quantity[1].replace(",", "")) * _UNITS.get((quantity[2] or "").lower(), 1)


def json_objects(output: str) -> Iterator[Any]:
    decoder, read_to = json.JSONDecoder(), 0
    for opening in islice(re.finditer(r'\{\s{0,200}"', output), _MOST_OBJECTS):
        if opening.start() >= read_to:
            try:
                document, read_to = decoder.raw_decode(output, opening.start())
            except (ValueError, RecursionError):
                continue
            yield document


def _json_values(document: Any, names: Collection[str]) -> dict[str, str]:
    """Of a name that stands at several depths, the shallowest counts."""
    by_bare_name = {_bare(name): name for name in names}
    values: dict[str, str] = {}
    queue = deque([document])
    while queue:
        for key, value in queue.popleft().items():
            if isinstance(value, dict):
                queue.append(value)
            elif _bare(key) in by_bare_name and isinstance(value, str | int | float):
                values.setdefault(by_bare_name[_bare(key)], str(value))
    return values


def _line_values(output: str, names: Collection[str]) -> dict[str, str]:
    """Of a name that is printed several times, the last counts."""
    by_bare_name = {_bare(name): name for name in names}
    spellings = "|".join(name.replace("_", "[ _-]?") for name in names)
    separator = r"""["']?[ \t]{0,80}(?:\([^()\n]{0,20}\)[ \t]{0,80})?(?:[:=：|]|[ \t](?=[0-9]))[ \t]{0,80}["']?"""
    # The value is only looked at, because more pairs may follow on its line.
    pair = re.compile(rf"""\b({spellings}){separator}(?=([^\s"'{{][^\n"']{{0,200}}))""", re.IGNORECASE | re.ASCII)
    return {by_bare_name[_bare(found[1])]: found[2].strip() for found in pair.finditer(output)}


def _bare(name: str) -> str:
    return re.sub(r"[ _-]", "", name).lower()
