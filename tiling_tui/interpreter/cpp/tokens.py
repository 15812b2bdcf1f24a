"""Cuts C++ text into tokens, line by line, leaving out comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tiling_tui.interpreter.places import CodeFile, Place, TooComplex

MAX_TOKENS = 400_000

# Every alternative succeeds once it has begun, even when its end is missing, so the scan is linear.
_TOKEN = re.compile(
    r"""
    (?P<newline>\n\s*)
    | (?P<skip>[^\S\n]+ | \\[ \t]*\n | //(?:[^\n\\]+|\\\n?)* | /\*(?s:.*?)(?:\*/|\Z) | ```[^\n]*)
    | (?P<string>(?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z)
                 | (?:u8|[uUL])?"(?:[^"\\\n]+|\\(?s:.))*"?)
    | '(?:[^'\\\n]|\\.){1,8}'
    | \.?[0-9](?:[eEpP][+-]|[0-9A-Za-z_.]|'[0-9A-Fa-f])*
    | \w+
    | <<<|>>>|<<=|>>=|\.\.\.|::|->|\+\+|--|<<|>>|&&|\|\||\#\#|[-+*/%&|^<>=!]=
    | .
    """,
    re.VERBOSE,
)


class Token(NamedTuple):
    text: str
    file: CodeFile
    start: int
    end: int
    from_macro: bool = False
    in_macro: Place | None = None
    written: Place | None = None
    """Where a number that a macro brought is spelled."""

    @property
    def place(self) -> Place:
        return Place(self.file, self.start, self.end, self.from_macro, self.in_macro)

    @property
    def is_word(self) -> bool:
        return self.text.isidentifier()

    def reading(self, text: str) -> "Token":
        return Token(text, *self[1:])


class Allowance:
    """How many more tokens may be read or made by macros."""

    def __init__(self) -> None:
        self._left = MAX_TOKENS

    def spend(self, count: int) -> None:
        self._left -= count
        if self._left < 0:
            raise TooComplex


def lines_of(file: CodeFile, code: str, allowance: Allowance) -> Iterator[list[Token]]:
    """`code` is the file's text, perhaps with parts blanked out."""
    line: list[Token] = []
    for match in _TOKEN.finditer(code):
        kind = match.lastgroup
        if kind == "newline" and line:
            yield line
            line = []
        elif kind is None or kind == "string":
            allowance.spend(1)
            text = match[0] if kind is None or match[0][-1] == '"' else '"?"'  # A string may lack its end.
            line.append(Token(text, file, match.start(), match.end()))
    if line:
        yield line
