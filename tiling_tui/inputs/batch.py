"""Streams a batch: JSON Lines, a JSON list, or a table of shapes whose header names the fields."""

import codecs
import csv
import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import Any, BinaryIO, NamedTuple

from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source, decode, wide_encoding
from tiling_tui.core.spelling import plain_name, tidy
from tiling_tui.inputs.checker import evident_type
from tiling_tui.inputs.files import PROBLEM_LIMIT, not_text, too_large
from tiling_tui.inputs.kinds import CODE_SUFFIXES, identify, wrong_command
from tiling_tui.inputs.lenient_json import Parser, SyntaxFault, batch_line, parse_document
from tiling_tui.inputs.values import is_absent
from tiling_tui.operators.registry import all_fields

NumberedLine = tuple[int, str]

_DELIMITERS = ",;\t|，；、 "
_MAX_HEADER_LENGTH = 4000
_MAX_LINES_IN_A_ROW = 20
_BLANK_CELLS = ("n/a", "na", "nan", "-", "--", "—", "–", "/")
_UNIT_IN_HEADING = re.compile(r"(.+?)\s*[(\[]\s*([kmg]i?b|b|bytes|ms|s)\s*[)\]]", re.IGNORECASE)
_REMARK_IN_HEADING = re.compile(r"\s*[(\[]([^(\[]*)[)\]]$")
_FACTOR = re.compile(r"[x×*]\s*(\d[\d^e]*[km]?)|(万|亿)", re.IGNORECASE)
_MAY_BE_A_SCALE = re.compile(r"\b\d|^[kmgt]i?\b|thousand|[mb]illion|blocks|[千万亿百块]", re.IGNORECASE)


class Column(NamedTuple):
    name: str
    unit: str = ""
    """Or a factor, such as `* 1024`."""
    ignored: str = ""
    """A remark in the heading that may be a scale."""


class Header(NamedTuple):
    delimiter: str
    columns: tuple[Column, ...]


def header_of(line: str) -> Header | None:
    """None unless the line names a shape field. A title that only mentions one is no header."""
    if len(line) > _MAX_HEADER_LENGTH:
        return None
    is_comment = line.lstrip().startswith("#")
    headers = [Header(d, tuple(map(_column, _cells(line.lstrip("#"), d) or ()))) for d in _DELIMITERS]
    best = max(headers, key=_known_columns)
    names = [plain_name(column.name) for column in best.columns if column.name]
    could_be_prose = best.delimiter == " " or is_comment or (_known_columns(best) < 2 and "totallength" not in names)
    is_title = could_be_prose and _known_columns(best) < len(names)
    return None if is_title or _field_names("shape").isdisjoint(names) else best


def table_rows(name: str, header: Header, lines: Iterator[NumberedLine]) -> Iterator[Source]:
    numbering = _Numbering()
    for number, written in _records(lines, header.delimiter):
        cells = _cells(written, header.delimiter)
        if len(written) > PROBLEM_LIMIT:
            yield batch_line(name, number, written, refusal=too_large(name, PROBLEM_LIMIT))
        elif cells is None:
            yield _refused(name, number, written, "quote", found=written[:30])
        elif _is_decoration(written, cells, header):
            continue
        elif not any(tidy(cell)[:1].isdigit() for cell in cells) and (later := header_of(written)):
            header = header._replace(columns=later.columns)  # Another table follows, or the first header was a title.
        elif any(map(tidy, cells[len(header.columns) :])):
            yield _refused(name, number, written, "cells", cells=len(cells), columns=len(header.columns))
        elif split := _split_number(header, cells):
            yield _refused(name, number, written, "thousands", found=split)
        else:
            row = batch_line(name, number, written, as_json=_problem_text(header.columns, cells))
            row.remarks = tuple(
                finding("heading-ignored", {"field": c.name, "remark": c.ignored}, evidence=[row.evidence(number)])
                for c, cell in zip(header.columns, cells, strict=False)
                if c.ignored and tidy(cell)[:1].isdigit()
            )
            if split := numbering.spilt(header, cells):
                facts = {"line": number, "found": split, "id": cells[len(header.columns) - 1].strip()}
                row.remarks += (finding("number-split", facts, evidence=[row.evidence(number)]),)
            yield row


class _Numbering:
    """With no id, `16,384,64,1024` fills M, N, K and a last column of ids. Only numbered rows make that innocent."""

    def __init__(self) -> None:
        self._last, self._is_numbered = 0, False

    def spilt(self, header: Header, cells: Sequence[str]) -> str | None:
        names = [plain_name(column.name) for column in header.columns]
        last = cells[len(names) - 1].strip() if len(cells) >= len(names) else ""
        if names[-1] != "id" or header.delimiter not in ",，" or not re.fullmatch(r"[0-9]{1,18}", last):
            return None
        pairs = (f"{one},{other}".strip() for one, other in pairwise(cells[: len(names)]))
        split = next((pair for pair in pairs if re.fullmatch(r"[1-9]\d{0,2},\d{3}", pair)), None)
        self._is_numbered |= split is None or int(last) in (0, self._last + 1)
        self._last = int(last)
        return None if self._is_numbered else split


def _split_number(header: Header, cells: Sequence[str]) -> str | None:
    """No shape is written 096, so that is the end of a number whose comma was taken for a delimiter."""
    for column, before, cell in zip(header.columns, cells, cells[1:], strict=False):
        is_number = plain_name(column.name) != "id" and re.fullmatch(r"\s*[1-9]\d{0,2},0\d\d\s*", f"{before},{cell}")
        if is_number and header.delimiter in ",， ":
            return f"{before}{header.delimiter}{cell}".strip()
    return None


@cache
def _field_names(group: str | None = None) -> frozenset[str]:
    return frozenset(plain_name(name) for name, field in all_fields().items() if group in (None, field.group))


def _known_columns(header: Header) -> int:
    return sum(plain_name(column.name.partition(".")[0]) in _field_names() for column in header.columns)


def _column(heading: str) -> Column:
    heading = tidy(heading).strip("*`:'")
    if with_unit := _UNIT_IN_HEADING.fullmatch(heading):
        return Column(with_unit[1], with_unit[2])
    if heading.startswith("Unnamed: ") or not (remark := _REMARK_IN_HEADING.search(heading)):
        return Column("" if heading.startswith("Unnamed: ") else heading)
    name, said = heading[: remark.start()], remark[1].strip()
    if factor := _FACTOR.fullmatch(said):
        return Column(name, f"* {factor[1]}" if factor[1] else factor[2])
    may_be_scale = _MAY_BE_A_SCALE.search(said) and plain_name(said) != plain_name(name)
    return Column(name, ignored=said if may_be_scale else "")


def _cells(written: str, delimiter: str) -> list[str] | None:
    """None when a quote is left open."""
    if delimiter == " ":
        return written.split()
    if delimiter in ",，":
        written, delimiter = written.replace("，", ","), ","  # An input method switches between the two.
    if '"' not in written:
        return written.split(delimiter)
    try:
        # An open quote swallows the line that follows it.
        rows = list(csv.reader([written + "\n", "end"], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return None
    return rows[0] if len(rows) == 2 else None


def _records(lines: Iterator[NumberedLine], delimiter: str) -> Iterator[NumberedLine]:
    """A quoted cell may hold line breaks. One that never closes spoils only its own line."""
    waiting: list[NumberedLine] = []
    while first := (waiting.pop(0) if waiting else next(lines, None)):
        record = [first]
        while _cells(_joined(record), delimiter) is None and len(record) < _MAX_LINES_IN_A_ROW:
            if not (following := waiting.pop(0) if waiting else next(lines, None)):
                break
            record.append(following)
        if _cells(_joined(record), delimiter) is None:
            record, waiting = record[:1], record[1:] + waiting
        yield first[0], _joined(record)


def _joined(record: Sequence[NumberedLine]) -> str:
    return "\n".join(line for _, line in record)


def _is_decoration(written: str, cells: Sequence[str], header: Header) -> bool:
    """An empty row, a rule under the header, or a comment."""
    if not any(tidy(cell).strip("-:=+ \x00\x1a") for cell in cells):
        return True
    if not written.lstrip().startswith(("#", "//", "```")) or len(cells) == len(header.columns):
        return False
    # A short row whose id is `#1` still has its whole shape.
    shape = [at for at, column in enumerate(header.columns) if plain_name(column.name) in _field_names("shape")]
    return not any(0 < at < len(cells) and tidy(cells[at])[:1].isdigit() for at in shape) or shape[0] == 0


def _refused(name: str, number: int, written: str, variant: str, **facts: Any) -> Source:
    evidence = [batch_line(name, number, written).evidence(number)]
    refusal = finding("input-syntax", {"file": name, "line": number, **facts}, variant=variant, evidence=evidence)
    return batch_line(name, number, written, refusal=refusal)


def _problem_text(columns: Sequence[Column], cells: Sequence[str]) -> str:
    """Built as text, so that a column given twice is reported as any field given twice is."""
    members: list[tuple[str, str]] = []
    groups: dict[str, list[tuple[str, str]]] = {}
    for column, cell in zip(columns, cells, strict=False):
        if not column.name or _is_blank(cell, column):
            continue
        group, _, inner = column.name.partition(".")
        value = json.dumps(_cell_value(cell, column))
        if plain_name(group) in ("fixed", "tiling") and inner:
            groups.setdefault(plain_name(group), []).append((inner, value))
        else:
            members.append((column.name, value))
    members.extend((group, _object_text(inner)) for group, inner in groups.items())
    if all(plain_name(name) != "type" for name, _ in members) and (
        kind := evident_type({name: json.loads(value) for name, value in members})
    ):
        members.insert(0, ("type", json.dumps(kind)))
    return _object_text(members)


def _object_text(members: Sequence[tuple[str, str]]) -> str:
    return "{" + ", ".join(f"{json.dumps(name)}: {value}" for name, value in members) + "}"


def _is_blank(cell: str, column: Column) -> bool:
    if plain_name(column.name) == "id":
        return not cell.strip()
    return is_absent(cell) or tidy(cell).lower() in _BLANK_CELLS


def _cell_value(cell: str, column: Column) -> Any:
    cell = cell.strip()
    if plain_name(column.name) == "id":
        return cell
    if cell.startswith(("[", "{")) and (holder := parse_document(Source("", f'{{"cell": {cell}}}')).document):
        return holder["cell"]
    return f"{cell} {column.unit}" if column.unit and cell[-1].isdigit() else cell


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
    if not any(line.lstrip().startswith(("{", "｛", "[{")) for _, line in seen[-1:]) or name.endswith(CODE_SUFFIXES):
        start = identify(Source(name, "\n".join(line for _, line in seen)))
        if start.kind in ("code", "project", "log", "profile") and (wrong := wrong_command("--batch", start)):
            yield batch_line(name, 1, "", refusal=wrong)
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
    if encoding:
        chunks = (part.encode(errors="replace") for part in codecs.iterdecode(chunks, encoding, errors="replace"))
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
