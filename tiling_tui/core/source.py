"""Users' text, in whatever encoding it was saved."""

import math
import re
from typing import NamedTuple

from charset_normalizer import CharsetMatch, from_bytes

from tiling_tui.core.findings import Evidence

EVIDENCE_WIDTH = 300

_NARROW = ["utf_8", "gb18030", "cp1252"]
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]


class Source(NamedTuple):
    """A file or a paste, with every line ending turned into a newline."""

    name: str
    text: str

    def evidence(self, line: int) -> Evidence:
        lines = self.text.split("\n", line)
        return Evidence(self.name, line, lines[line - 1].strip()[:EVIDENCE_WIDTH] if 0 < line <= len(lines) else "")


def source_from(name: str, content: bytes | str) -> Source:
    text = decode(content) if isinstance(content, bytes) else content
    return Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data), errors="replace")


def encoding_of(data: bytes) -> str:
    readings = from_bytes(data, cp_isolation=_NARROW + _WIDE, threshold=math.inf, preemptive_behaviour=False, steps=1)
    # Any even number of bytes reads as UTF-16, also those of UTF-8 that is cut within a character.
    possible = [one for one in readings if one.encoding in _NARROW or _unlikeliness(one)[:2] != (True, True)]
    return min(possible, key=_unlikeliness).encoding if possible else "utf_8"


def wide_encoding(head: bytes) -> str | None:
    """For a stream, whose first bytes may end within a character."""
    encoding = encoding_of(head[: min(len(head), 256) & ~3])
    return encoding if encoding in _WIDE else None


def _unlikeliness(reading: CharsetMatch) -> tuple[bool, bool, int]:
    """The library ranks by how much a reading looks like prose, which takes short code and coloured logs for UTF-16."""
    start, order = str(reading)[:256], _NARROW + _WIDE
    is_narrow = reading.encoding in _NARROW
    is_implausible = (
        start.count("\0") * 4 > len(start) if is_narrow else len(re.findall("[\t-~]", start)) * 2 < len(start)
    )
    return not reading.bom, is_implausible, order.index(reading.encoding)
