"""From Python text, as people paste it, to its statements and their places."""

import ast
import re
import warnings
from bisect import bisect_right
from itertools import accumulate
from typing import Any

from tiling_tui.core.source import Source
from tiling_tui.interpreter.places import BadSyntax, CodeFile, Place, TooComplex
from tiling_tui.interpreter.pruning import pruned

MAX_OPERATORS_IN_A_STATEMENT = 10_000
"""Python 3.10's `ast` overflows the C stack on a much longer chain."""
MAX_TOKENS = 250_000
"""`ast` takes nearly a kilobyte for each."""

_FENCE_OR_ODD_SPACE = re.compile(r"^```.*|[\u00a0\u3000\f]", re.MULTILINE)
_ROUGH_TOKEN = re.compile(
    r"#.*|'''(?s:.*?)(?:'''|\Z)|\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'[^'\n]*'?|\"[^\"\n]*\"?|\\\n|\n\s*|[0-9][\w.]*|\w+|[^ \t]"
)
_FIRST_CODE_LINE = re.compile(r"^([ \t]*)[^\s#]", re.MULTILINE)


class Module:
    def __init__(self, body: list[ast.stmt], file: CodeFile, lines: list[str], added_lines: int) -> None:
        self.body, self._file, self._lines, self._added_lines = body, file, lines, added_lines
        self._byte_ends: dict[int, list[int]] = {}

    def place_of(self, node: Any) -> Place:
        start = self._offset(node.lineno, node.col_offset)
        return Place(self._file, start, self._offset(node.end_lineno, node.end_col_offset))

    def _offset(self, line: int, column: int) -> int:
        """`ast` counts columns in bytes of UTF-8."""
        index = min(max(line - 1 - self._added_lines, 0), len(self._lines) - 1)
        if not self._lines[index].isascii():
            if index not in self._byte_ends:
                self._byte_ends[index] = list(accumulate(len(letter.encode()) for letter in self._lines[index]))
            column = bisect_right(self._byte_ends[index], column)
        return self._file.line_starts[index] + column


def parse_python(source: Source) -> Module:
    """Raises BadSyntax or TooComplex."""
    code = _FENCE_OR_ODD_SPACE.sub(lambda found: " " * len(found[0]), pruned(source.text, "pyasc"))
    _refuse_if_huge(code)
    # A fragment cut from inside a function is indented. Under a heading it parses with its columns unchanged.
    first = _FIRST_CODE_LINE.search(code)
    heading = "if True:\n" if first and first[1] else ""
    added_lines = heading.count("\n")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(heading + code)
    except SyntaxError as error:
        raise BadSyntax(max((error.lineno or 1) - added_lines, 1), error.msg) from None
    except ValueError as error:
        raise BadSyntax(1, str(error)) from None
    except (RecursionError, MemoryError):
        raise TooComplex from None
    return Module(module.body, CodeFile(source), code.split("\n"), added_lines)


def _refuse_if_huge(code: str) -> None:
    nesting = operators = 0
    for count, match in enumerate(_ROUGH_TOKEN.finditer(code)):
        token = match[0]
        nesting = max(nesting + (token in "([{") - (token in ")]}"), 0)
        operators = 0 if token[0] == "\n" and not nesting else operators + (token in "+-*/%|&^@<>.([")
        if operators > MAX_OPERATORS_IN_A_STATEMENT or count > MAX_TOKENS:
            raise TooComplex
