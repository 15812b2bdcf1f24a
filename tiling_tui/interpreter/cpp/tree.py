"""Parses preprocessed tokens with tree-sitter, and maps its nodes back to the user's text."""

import re
import time
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

import tree_sitter_cpp
from tree_sitter import Language, Parser
from tree_sitter import Node as Branch

from tiling_tui.interpreter.cpp.tokens import Token
from tiling_tui.interpreter.places import Place, TooComplex
from tiling_tui.interpreter.syntax import Unreadable

MAX_PARSE_CPU_S = 4.0

_CHUNK = 4096
_CALLED = re.compile(r"\b(\w+) (?:\(|< [^;(){}]{0,200}> \()")
_ASSIGNED = re.compile(r"\b(\w+) (?:(?:[-+*/%&|^]|<<|>>)?= |\+\+|--)|(?:\+\+|--|>>|[(,] &) (\w+)")


@cache
def _language() -> Language:
    return Language(tree_sitter_cpp.language())


class Tree:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = tokens
        pieces = [token.text.encode(errors="replace") for token in tokens]
        self._starts = [0, *accumulate(len(piece) + 1 for piece in pieces)]
        self._code = b" ".join(pieces).replace(b"\0", b"@") + b"\n"
        self._deadline = time.process_time() + MAX_PARSE_CPU_S
        self.root = Parser(_language()).parse(self._read).root_node
        if time.process_time() > self._deadline:
            raise TooComplex

    def _read(self, offset: int, _: object) -> bytes:
        """Recovering from errors can take the parser very long. It stops when its input seems to end."""
        if time.process_time() > self._deadline:
            return b""
        end = self._starts[min(bisect_left(self._starts, offset + _CHUNK), len(self._starts) - 1)]
        return self._code[offset:end]

    def text(self, branch: Branch) -> str:
        return self._code[branch.start_byte : branch.end_byte].decode(errors="replace")

    def place(self, branch: Branch) -> Place:
        last = max(bisect_left(self._starts, branch.end_byte) - 1, 0)
        head, tail = self._token(min(bisect_left(self._starts, branch.start_byte), last)), self._token(last)
        return head.place.through(tail.place)

    def mentioned(self, branch: Branch) -> frozenset[str]:
        return frozenset(self.text(branch).split())

    def called(self, branch: Branch) -> frozenset[str]:
        return frozenset(_CALLED.findall(self.text(branch)))

    def unreadable(self, *branches: Branch) -> Unreadable:
        text = self._code[branches[0].start_byte : branches[-1].end_byte].decode(errors="replace")
        assigned = frozenset(before or after for before, after in _ASSIGNED.findall(text))
        return Unreadable(self.place(branches[0]), frozenset(text.split()), assigned)

    def _token(self, index: int) -> Token:
        return self._tokens[min(index, len(self._tokens) - 1)]


def field(branch: Branch, name: str) -> Branch | None:
    return branch.child_by_field_name(name)


class Malformed(Exception):
    """A part that the grammar requires is missing."""


def part(branch: Branch, name: str) -> Branch:
    if (found := branch.child_by_field_name(name)) is None:
        raise Malformed
    return found


def first_part(branch: Branch) -> Branch:
    if not branch.named_child_count:
        raise Malformed
    return branch.named_children[0]
