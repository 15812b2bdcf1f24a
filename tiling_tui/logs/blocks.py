"""Cuts a log into blocks of whole lines, free of what terminals and log shippers add."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from tiling_tui.base.source import wide_encoding
from tiling_tui.logs.pastes import mended_paste

BLOCK_BYTES = 256 * 1024
OVERLAP_BYTES = 2048
"""A line longer than a block is cut, and this much is read twice so that no record is lost in the cut."""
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


class Block(NamedTuple):
    data: bytes
    """Begins and ends with a line break. A carriage return parts lines that share one line number."""
    first_line: int


def blocks_of(chunks: Iterable[bytes]) -> Iterator[Block]:
    line, rest = 1, b""
    for chunk in _as_narrow_text(iter(chunks)):
        data, rest = _cut(rest + chunk)
        if data:
            yield Block(b"\r" + _cleaned(data), line)
            line += data.count(b"\n")
    if rest:
        yield Block(b"\r" + _cleaned(rest) + b"\r", line)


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
