"""Line wrapping that can break between Chinese characters, which Textual's own cannot."""

import re
from collections.abc import Iterator

from rich.cells import cell_len
from textual.content import Content

from tiling_tui.render.columns import UNBROKEN

HANG = "\u2063"
"""Marks the column at which a line's continuations start. Without it they keep the line's indent."""


def wrap(content: Content, width: int) -> list[Content]:
    return [part for line in content.split("\n", allow_blank=True) for part in _wrap_line(line, max(width, 8))]


def _wrap_line(line: Content, width: int) -> Iterator[Content]:
    before, marker, _ = line.plain.partition(HANG)
    if marker:
        line = line[: len(before)] + line[len(before) + 1 :]
    if line.cell_length <= width:
        yield line
        return
    indent = min(cell_len(before) if marker else len(before) - len(before.lstrip(" ")), width // 2)
    for number, part in enumerate(line.divide(list(_breaks(line.plain, width, indent)))):
        yield part.rstrip().pad_left(indent if number else 0)


def _breaks(line: str, width: int, indent: int) -> Iterator[int]:
    column = 0
    for piece in re.finditer(UNBROKEN, line):
        fits_on_a_line = cell_len(piece[0].rstrip()) <= width - indent
        position = piece.start()
        for part in [piece[0]] if fits_on_a_line else piece[0]:
            if part.strip() and column + cell_len(part.rstrip()) > width:
                yield position
                column = indent
            column += cell_len(part)
            position += len(part)
