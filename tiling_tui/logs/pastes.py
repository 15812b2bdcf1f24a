"""Undoes what a terminal, a mail program or a web page does to a short log that is copied out of it."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

_TERMINAL_WIDTHS = range(60, 260)
_NO_BREAK_SPACE = "\u00a0".encode()
_USUAL_WORD, _LONGEST_WORD = 8, 24
_END_OF_A_HEADER = re.compile(rb"error mask|para base")
_START_OF_A_LINE = re.compile(rb"(?:> )?(?:  |\[(?:ERROR|WARN|INFO|DEBUG|rank\d)|\(\w+ pid=|E[A-Z0-9]\d{4}\b)")
"""A row like this continues nothing. The one before it was cut off at the edge, or just happened to reach it."""

Glue = Callable[[bytes, bytes], bytes | None]
"""Given a row and the next, that next row as it continues the first. None when it starts a line of its own."""


def mended_paste(data: bytes) -> bytes:
    """Rejoins the lines that were wrapped. Each keeps the number of its first row."""
    data = data.replace(_NO_BREAK_SPACE, b" ")
    rows = [row.removesuffix(b"\r") for row in data.split(b"\n")]
    dump_width = _width_of_wrapped_dump(rows)
    width = dump_width or _width_of_full_rows(rows)
    if width and _are_filled(rows, width):
        return _joined(rows, partial(_broken_anywhere, width))
    return _joined(rows, partial(_broken_between_words, dump_width)) if dump_width else data


def _width_of_wrapped_dump(rows: Sequence[bytes]) -> int | None:
    """A core's header is wider than any terminal, so its rows show the width even beside longer lines."""
    if all(b"dump info" in row for row in rows if _END_OF_A_HEADER.search(row)):
        return None
    widest = max((len(row) for row in rows if b"error info" in row or b"dump info" in row), default=0)
    width = max((len(row) for row in rows if len(row) <= widest + _LONGEST_WORD), default=0)
    return width if width in _TERMINAL_WIDTHS else None


def _width_of_full_rows(rows: Sequence[bytes]) -> int | None:
    width = max(map(len, rows))
    # Rows that merely repeat one message have the same length too, but they end alike.
    endings = {row.translate(None, b"0123456789")[-20:] for row in rows if len(row) == width}
    return width if width in _TERMINAL_WIDTHS and len(endings) >= 3 else None


def _are_filled(rows: Sequence[bytes], width: int) -> bool:
    """Breaking between words leaves most rows a little short of the edge."""
    gaps = [width - len(row) for row in rows]
    return sum(0 <= gap <= 1 for gap in gaps) > 2 * sum(2 <= gap <= _USUAL_WORD for gap in gaps)


def _broken_anywhere(width: int, row: bytes, following: bytes) -> bytes | None:
    """As a terminal does it. A space at the edge is often lost in the copy."""
    return {width: following, width - 1: b" " + following}.get(len(row))


def _broken_between_words(width: int, row: bytes, following: bytes) -> bytes | None:
    rest = following.removeprefix(b"> ")
    return b" " + rest if len(row) <= width < len(row) + 1 + len(rest.partition(b" ")[0]) else None


def _joined(rows: Sequence[bytes], glue: Glue) -> bytes:
    parts, owed = [rows[0]], b"\n"
    for row, following in pairwise(rows):
        continued = None if _START_OF_A_LINE.match(following) else glue(row, following)
        parts.append(owed + following if continued is None else continued)
        owed = b"\n" if continued is None else owed + b"\n"
    return b"".join(parts)
