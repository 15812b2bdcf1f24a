"""Users' text, in whatever encoding it was saved."""

import codecs
from typing import NamedTuple

from tiling_tui.core.findings import Evidence

EVIDENCE_WIDTH = 300

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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


def wide_encoding(head: bytes) -> str | None:
    """The encoding that a file's first bytes announce, by a byte order mark or by the zeros of UTF-16."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    sample = head[:256]
    even_zeros, odd_zeros = sample[0::2].count(0), sample[1::2].count(0)
    if max(even_zeros, odd_zeros) > len(sample) // 4 > 2 * min(even_zeros, odd_zeros):
        return "utf-16-le" if odd_zeros > even_zeros else "utf-16-be"
    return None


def decode(data: bytes) -> str:
    if encoding := wide_encoding(data):
        return data.decode(encoding, errors="replace")
    for encoding in ("utf-8", "gb18030", "cp1252"):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return data.decode("utf-8", errors="replace")


def encoding_of(data: bytes) -> str:
    return wide_encoding(data) or next(
        (e for e in ("utf-8", "gb18030") if data.decode(e, "ignore").encode(e) == data), "cp1252"
    )
