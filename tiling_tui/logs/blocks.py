"""Cuts a log into blocks of whole lines, free of what terminals, mail programs and log shippers add."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

from tiling_tui.core.source import wide_encoding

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


BLOCK_BYTES = 256 * 1024
OVERLAP_BYTES = 2048
"""A line longer than a block is cut, and this much is read twice so that no record is lost in the cut."""
RECORD_BYTES = 16 * 1024
"""How far from its matched line a record is read."""
_LARGEST_PASTE = 64 * 1024

# Each way of writing a colour code, under a byte that is quick to rule out.
_COLOUR_CODES = (
    (b"\x1b", re.compile(rb"\x1b\[[0-9;?]{0,32}[A-Za-z]")),
    (b"^", re.compile(rb"\^\[\[[0-9;]{0,32}[mK]")),
)
# What JSON and repr() escape. Of the other characters, only those that stand next to a code are worth their cost.
_ESCAPED = {b"\\n": b"\r"} | {b"\\u%04x" % ord(sign): sign.encode() for sign in "='错误码报失败："}
_ESCAPE = re.compile(
    rb"\\(?:(?:x1[bB]|u001[bB]|033|e)\[[0-9;]{0,32}[mK]|%b)" % b"|".join(escape[1:] for escape in _ESCAPED)
)


class LogBlock(NamedTuple):
    data: bytes
    """Begins and ends with a line break. A carriage return parts lines that share one line number."""
    first_line: int
    before: bytes = b""
    """The end of the block before it, for a record that the cut runs through."""
    after: bytes = b""


def blocks_of(chunks: Iterable[bytes]) -> Iterator[LogBlock]:
    before = b""
    for block, following in pairwise(chain(_bare_blocks(chunks), [LogBlock(b"", 0)])):
        yield block._replace(before=before, after=following.data[:RECORD_BYTES])
        before = block.data[-RECORD_BYTES:]


def _bare_blocks(chunks: Iterable[bytes]) -> Iterator[LogBlock]:
    line, rest = 1, b""
    for chunk in _as_narrow_text(iter(chunks)):
        data, rest = _cut(rest + chunk)
        if data:
            yield LogBlock(b"\r" + _cleaned(data), line)
            line += data.count(b"\n")
    if rest:
        yield LogBlock(b"\r" + _cleaned(rest) + b"\r", line)


def _as_narrow_text(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """UTF-16 and UTF-32 become UTF-8. GBK needs no change, since its ASCII is the same."""
    head = next(chunks, b"")
    chunks = chain([head], chunks)
    if encoding := wide_encoding(head):
        chunks = (part.encode() for part in codecs.iterdecode(chunks, encoding, "replace"))
    if b"\r" in head and b"\n" not in head and len(head) < BLOCK_BYTES:
        chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
    head = next(chunks, b"")
    yield mended_paste(head) if len(head) < _LARGEST_PASTE else head
    yield from chunks


def _cut(data: bytes) -> tuple[bytes, bytes]:
    """What can be scanned now, and what waits for the next chunk."""
    end = data.rfind(b"\n") + 1
    if len(data) - end < BLOCK_BYTES:
        return data[:end], data[end:]
    # Cutting at a space keeps numbers whole.
    end = data.rfind(b" ", -OVERLAP_BYTES) + 1 or len(data)
    return data[:end] + b"\r", data[end - OVERLAP_BYTES :]


def _cleaned(data: bytes) -> bytes:
    for sign, colour_code in _COLOUR_CODES:
        if sign in data:
            data = colour_code.sub(b"", data)
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[0], b""), data) if b"\\" in data else data
