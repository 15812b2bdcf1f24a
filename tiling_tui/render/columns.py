"""Plain text in a terminal's columns, of which a Chinese character takes two."""

import os
import re
import unicodedata
from collections.abc import Iterator
from typing import TextIO

DEFAULT_COLUMNS = 80

_WIDE = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef"
UNBROKEN = rf"[（《「“]*(?:[{_WIDE}]|[^ {_WIDE}]+)[，。、；：？！）》」”]* *| +"
"""A break may fall after spaces or between Chinese characters, but never on the wrong side of punctuation."""
_HANGING_PREFIX = r" *(?:\d+\. |\S+ {2,})?"


def display_width(content: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in content)


def clipped(content: str, width: int) -> str:
    content = content[: max(width, 0)]
    while display_width(content) > max(width, 0):
        content = content[:-1]
    return content


def terminal_columns(stream: TextIO) -> int | None:
    """None for a pipe or a file, whose reader wants whole lines."""
    if not stream.isatty():
        return None
    try:
        return os.get_terminal_size(stream.fileno()).columns or DEFAULT_COLUMNS
    except OSError:
        return DEFAULT_COLUMNS


def wrapped(content: str, width: int | None) -> str:
    """Continuations hang under an item's text or a table's last column. Commands and patches stay whole, to copy."""
    if width is None:
        return content
    return "\n".join(part for line in content.split("\n") for part in _wrapped_line(line, width))


def _wrapped_line(line: str, width: int) -> Iterator[str]:
    if display_width(line) <= width or line.lstrip().startswith(("$ ", "{")):
        yield line
        return
    prefix = re.match(_HANGING_PREFIX, line)
    indent, current = " " * min(display_width(prefix[0]) if prefix else 0, width // 2), ""
    for piece in re.findall(UNBROKEN, line):
        if current.strip() and display_width((current + piece).rstrip()) > width:
            yield current.rstrip()
            current = indent
        current += piece
    yield current.rstrip()
