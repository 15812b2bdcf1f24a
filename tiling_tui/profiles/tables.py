"""From a file's bytes to the rows of a table. Columns are found by name, since their order varies."""

import codecs
import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from unicodedata import normalize

from tiling_tui.core.findings import Evidence
from tiling_tui.core.source import EVIDENCE_WIDTH, encoding_of, wide_encoding
from tiling_tui.inputs.kinds import is_profile
from tiling_tui.profiles.kernels import PIPES

HEAD_BYTES = 64 * 1024
LONGEST_LINE = 1 << 20
LINES_BEFORE_HEADER = 8
"""Blank lines, a title, a code fence or a spreadsheet's `sep=`."""
LARGEST_FIGURE = 1e18
MISSING = frozenset({"", "n/a", "na", "null", "none", "nan"})

_SPELLINGS = {"cube": ("cube", "mac"), "vector": ("vec",)}
_GROUPED = re.compile(r"(\d{1,3}(?:(?:[ ']\d{3})+|(?:\.\d{3}){2,}|\.\d{3}(?=,)))([.,]\d+)?")
"""Thousands set apart by something other than commas. One dot with nothing after it is a decimal point."""


def starts_a_table(head: bytes) -> bool:
    return is_profile(head[:HEAD_BYTES].decode(wide_encoding(head) or "utf-8", errors="replace"))


class ProfileTable:
    """Read once. `skipped` then counts the rows that could not be used, from the line `first_skipped` on."""

    def __init__(self, name: str, chunks: Iterable[bytes]) -> None:
        self.name, self.skipped, self.first_skipped = name, 0, 0
        lines = _lines(iter(chunks))
        opening = enumerate(islice(lines, LINES_BEFORE_HEADER + 1), 1)
        self._header_line, header = next(((n, line) for n, line in opening if is_profile(line)), (0, ""))
        self._delimiter = max(",;\t", key=header.count)
        self.header = next(csv.reader([header[:HEAD_BYTES]], delimiter=self._delimiter), [])
        self.columns = {_folded(column): index for index, column in enumerate(self.header) if column.strip()}
        self.width = max(self.columns.values(), default=-1) + 1
        """Without the empty column that a comma at the end of each line makes."""
        self._reader = csv.reader(lines, delimiter=self._delimiter)

    @property
    def line(self) -> int:
        return self._header_line + self._reader.line_num

    def index(self, *names: str) -> int | None:
        return next((self.columns[name] for name in names if name in self.columns), None)

    def has(self, pattern: str) -> bool:
        return any(re.search(pattern, column) for column in self.columns)

    def pipe_columns(self, prefix: str, suffix: str) -> dict[str, int]:
        """A 310B writes `vec_exe_ratio` for `vec_ratio`, and the summaries call the cube `mac`."""
        found = {
            pipe: self.index(
                *(f"{prefix}{n}{exe}_{suffix}" for n in _SPELLINGS.get(pipe, (pipe,)) for exe in ("", "_exe"))
            )
            for pipe in PIPES
        }
        return {pipe: index for pipe, index in found.items() if index is not None}

    def conflict_columns(self, prefix: str) -> list[int]:
        """The ratios that add up to the vector unit's conflicts. Only some layouts have the total."""
        total = self.index(f"{prefix}vec_total_cflt_ratio")
        parts = [i for column, i in self.columns.items() if column.startswith(prefix) and "_cflt_ratio" in column]
        return parts if total is None else [total]

    def rows(self) -> Iterator[list[str]]:
        while True:
            try:
                yield from self._reader
                return
            except csv.Error:  # A quote that is never closed, or a line of something else.
                self.skip(["?", "?"])

    def skip(self, row: Sequence[str]) -> None:
        """Blank lines, a closing code fence and the header of a second table that was appended are no loss."""
        cells = "".join(row).strip()
        if cells.strip("`") and list(row[1:3]) != self.header[1:3]:
            self.skipped += 1
            self.first_skipped = self.first_skipped or self.line

    def number(self, row: Sequence[str], index: int | None) -> float | None:
        """None for a missing value. A spreadsheet may have written a decimal comma or thousands separators."""
        if index is None or index >= len(row):
            return None
        try:
            value = float(row[index])
        except ValueError:
            value = self._reformatted(normalize("NFKC", row[index]))
        return value if abs(value) < LARGEST_FIGURE else None

    def _reformatted(self, cell: str) -> float:
        if grouped := _GROUPED.fullmatch(cell):
            cell = re.sub(r"[. ']", "", grouped[1]) + (grouped[2] or "").replace(",", ".")
        elif "," in cell:
            cell = cell.replace(",", "" if self._delimiter == "," or "." in cell else ".")
        try:
            return float(cell)
        except ValueError:
            return math.nan

    def count(self, row: Sequence[str], *names: str) -> int | None:
        """A profiler writes 0 for a count that it does not know."""
        value = self.number(row, self.index(*names))
        return int(value) if value and value >= 1 else None

    def word(self, row: Sequence[str], *names: str) -> str:
        index = self.index(*names)
        return "" if index is None or index >= len(row) else cleaned(row[index])

    def quote(self, line: int, row: Sequence[str], indexes: Iterable[int | None]) -> Evidence:
        """A row is too long to show whole, so this gives the cells that matter, with their columns."""
        cells = (f"{self.header[i].strip()}={row[i].strip()}" for i in indexes if i is not None and i < len(row))
        return Evidence(self.name, line, ", ".join(cells)[:EVIDENCE_WIDTH])


def cleaned(cell: str) -> str:
    """Shapes keep a pair of quotes after parsing."""
    cell = cell.strip().strip('"')
    return "" if cell.lower() in MISSING else cell


def _folded(column: str) -> str:
    return normalize("NFKC", column).strip().strip('"').lower().replace(" (", "(")


def _lines(chunks: Iterator[bytes]) -> Iterator[str]:
    return chain.from_iterable(_blocks_of_lines(chunks))


def _blocks_of_lines(chunks: Iterator[bytes]) -> Iterator[list[str]]:
    first = next(chunks, b"")
    encoding = wide_encoding(first) or encoding_of(first[:HEAD_BYTES].rpartition(b"\n")[0] or first[:HEAD_BYTES])
    decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
    rest = ""
    for chunk in chain([first], chunks):
        block = rest + decoder.decode(chunk).replace("\0", "").replace("\ufeff", "")
        whole = block.removesuffix("\r")  # Its line feed may be in the next chunk.
        lines = (whole.replace("\r\n", "\n").replace("\r", "\n") if "\r" in whole else whole).split("\n")
        rest = lines.pop()[:LONGEST_LINE] + block[len(whole) :]
        yield lines
    yield [rest.removesuffix("\r")]
