"""Streams a batch: JSON Lines, a JSON list, or a table of shapes whose header names the fields."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from tiling_tui.base.source import Source, decode, wide_encoding
from tiling_tui.reading.files import PROBLEM_LIMIT, not_text
from tiling_tui.reading.lenient_json import Parser, SyntaxFault
from tiling_tui.reading.syntax import batch_line
from tiling_tui.reading.table import NumberedLine, header_of, table_rows

_CHUNK = 2**16
_HEAD = 4
_MAX_TITLE_LINES = 50
_LINE_END = re.compile(rb"\r\n|\r|\n")
_LIST_START = re.compile(r"\s*\[\s*(\{|$)")
_NOT_A_PROBLEM = ("#", "//", "```")


def read_batch(stream: BinaryIO, name: str) -> Iterator[Source]:
    """One source for each problem. Blank lines, comments and a table's titles give none."""
    chunks = _chunks(stream)
    head = b""
    while len(head) < _HEAD and (chunk := next(chunks, b"")):
        head += chunk
    if refusal := not_text(name, head):
        yield batch_line(name, 1, "", refusal=refusal)
        return
    lines = enumerate(_lines(chain([head], chunks), wide_encoding(head)), 1)
    seen: list[NumberedLine] = []
    for number, line in lines:
        seen.append((number, line))
        if len(seen) == 1 and _LIST_START.match(line):
            if items := _list_items(name, seen, lines):
                yield from items
                return
            break
        if line.lstrip().startswith(("{", "｛")) or len(seen) > _MAX_TITLE_LINES:
            break
        if header := header_of(line):
            yield from table_rows(name, header, lines)
            return
    for number, line in chain(seen, lines):
        if line.strip(" \t\x00\x1a\u3000\u00a0") and not line.lstrip().startswith(_NOT_A_PROBLEM):
            yield batch_line(name, number, line)


def _list_items(name: str, seen: list[NumberedLine], lines: Iterator[NumberedLine]) -> list[Source]:
    """A JSON list cannot be streamed, so it is read only up to a problem's limit. `seen` gets the lines taken."""
    size = len(seen[0][1])
    while size <= PROBLEM_LIMIT and (following := next(lines, None)):
        seen.append(following)
        size += len(following[1]) + 1
    content = "\n".join(line for _, line in seen)
    parser = Parser(content)
    try:
        spans = parser.item_spans()
    except SyntaxFault:
        return []
    if parser.peek() or size > PROBLEM_LIMIT:
        return []
    return [batch_line(name, parser.line_at(start), content[start:end]) for start, end in spans]


def _chunks(stream: BinaryIO) -> Iterator[bytes]:
    """Whatever has arrived, so that a script can wait for each answer before it sends the next line."""
    read = getattr(stream, "read1", stream.read)
    return iter(lambda: read(_CHUNK), b"")


def _lines(chunks: Iterator[bytes], encoding: str | None) -> Iterator[str]:
    """Each line is decoded alone, since a batch may be joined from files of several encodings."""
    if encoding not in (None, "utf-8-sig"):
        chunks = (part.encode(errors="replace") for part in codecs.iterdecode(chunks, str(encoding), errors="replace"))
    pending, after_return = b"", False
    for chunk in chunks:
        *whole, rest = _LINE_END.split(chunk.removeprefix(b"\n") if after_return else chunk)
        after_return = chunk.endswith(b"\r")
        for line in whole:
            yield _decoded(pending + line)
            pending = b""
        if len(pending) <= PROBLEM_LIMIT:
            pending += rest  # Past the limit the line is refused anyway, so the rest is not kept.
    if pending:
        yield _decoded(pending)


def _decoded(line: bytes) -> str:
    if len(line) > PROBLEM_LIMIT:
        return line.decode("latin-1")  # One character for each byte, so that it is still over the limit.
    return decode(line).removeprefix("\ufeff")
