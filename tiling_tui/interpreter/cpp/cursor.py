"""A position in preprocessed tokens, for the parser."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from tiling_tui.interpreter.cpp.tokens import Token
from tiling_tui.interpreter.places import Place, TooComplex
from tiling_tui.interpreter.syntax import MAX_DEPTH, Unreadable

Found = TypeVar("Found")

END = "\0"
GLUED = "\1"
"""The second half of a `>>`, which may close a template or be part of a shift."""

_ATTRIBUTES = frozenset({"__attribute__", "__declspec", "_Pragma", "alignas", "__launch_bounds__"})
_SPELLINGS = {"and": "&&", "or": "||", "not": "!", "xor": "^", "bitand": "&", "bitor": "|", "…": "..."}
_OPENERS = {")": "(", "]": "[", "}": "{"}
_ASSIGNED = re.compile(r"\b(\w+) (?:(?:[-+*/%&|^]|<<|>>)?= |\+\+|--|\[)|(?:\+\+|--|\x01|[(,] &) (\w+)")
_WORK_PER_TOKEN = 60


class Mismatch(Exception):
    """The tokens are not what was tried."""


class Vocabulary:
    """What the names seen so far are, which decides whether `a < b` opens a template and `(a) - b` is a cast."""

    def __init__(self, *known: Vocabulary) -> None:
        self.types: set[str] = set().union(*(other.types for other in known))
        self.templates: set[str] = set().union(*(other.templates for other in known))
        self.variables: set[str] = set().union(*(other.variables for other in known))


class Cursor:
    def __init__(self, tokens: Sequence[Token], known: Vocabulary) -> None:
        self.attributes: dict[int, list[str]] = {}
        """The words of each attribute, by the position of the token after it."""
        self.tokens = _plain(tokens, self.attributes)
        self.texts = [token.text for token in self.tokens] + [END] * 6
        self.closers = _closers(self.texts, len(self.tokens))
        """For the position of each opening bracket, that of its partner."""
        self.known = known
        self.at, self.text = 0, self.texts[0]
        self.depth = 0
        self.not_templates: set[int] = set()
        self._work = [_WORK_PER_TOKEN * len(tokens) + 1000]

    def fork(self, at: int) -> Cursor:
        other = copy.copy(self)
        other.depth = 0
        other.go(at)
        return other

    def go(self, at: int) -> None:
        self.at = min(at, len(self.tokens))
        self.text = self.texts[self.at]

    def take(self) -> str:
        taken = self.text
        if taken == END:
            raise Mismatch
        self.at += 1
        self.text = self.texts[self.at]
        return taken

    def peek(self, ahead: int = 1) -> str:
        return self.texts[self.at + ahead]

    def accept(self, text: str) -> bool:
        if self.text != text:
            return False
        self.take()
        return True

    def expect(self, text: str) -> None:
        if self.text != text:
            raise Mismatch
        self.take()

    def skip_brackets(self) -> None:
        self.go(self.closers.get(self.at, self.at) + 1)

    def attempt(self, parse: Callable[[Cursor], Found]) -> Found | None:
        """What `parse` gives, or None with nothing consumed."""
        start, depth = self.at, self.depth
        try:
            return parse(self)
        except Mismatch:
            self._work[0] -= self.at - start + 1
            if self._work[0] < 0:
                raise TooComplex from None
            self.go(start)
            self.depth = depth
            return None

    def descend(self) -> None:
        self.depth += 1
        if self.depth > 2 * MAX_DEPTH:
            raise Mismatch

    def since(self, start: int) -> Place:
        """The place of the tokens from `start` up to here."""
        head = self.tokens[min(start, len(self.tokens) - 1)]
        tail = self.tokens[max(self.at - 1, 0)]
        if head.from_macro or tail.from_macro or head.in_macro or head.file is not tail.file or tail.end < head.end:
            return head.place.through(tail.place)
        return Place(head.file, head.start, tail.end)

    def skip_to(self, *stops: str) -> None:
        """Up to one of `stops` outside brackets, or to a bracket that closes."""
        while self.text not in (*stops, END, "}"):
            self.skip_brackets()

    def unreadable(self, start: int) -> Unreadable:
        words = self.texts[start : self.at]
        assigned = frozenset(before or after for before, after in _ASSIGNED.findall(" ".join(words) + " "))
        return Unreadable(self.since(start), frozenset(words), assigned)


def _plain(tokens: Sequence[Token], attributes: dict[int, list[str]]) -> list[Token]:
    """Without attributes, with one spelling for each operator, and with `>>` in halves."""
    kept: list[Token] = []
    closing, nesting = "", 0
    for i, token in enumerate(tokens):
        text = token.text
        if closing:
            attributes.setdefault(len(kept), []).append(text)
            nesting += (text == _OPENERS[closing]) - (text == closing)
            closing = closing if nesting > 0 and text != ";" else ""
        elif text in _ATTRIBUTES:
            closing, nesting = ")", 0
        elif text == "[" and i + 1 < len(tokens) and tokens[i + 1].text == "[":
            closing, nesting = "]", 1
        elif text in (">>", ">>>"):
            kept += [token.reading(">"), *[token.reading(GLUED)] * (len(text) - 1)]
        else:
            kept.append(token.reading(_SPELLINGS[text]) if text in _SPELLINGS else token)
    return kept


def _closers(texts: list[str], end: int) -> dict[int, int]:
    """A brace that is never closed runs to the end. Another bracket that is not closed has no partner."""
    closers: dict[int, int] = {}
    open_at: list[int] = []
    for i, text in enumerate(texts):
        if text in ("(", "[", "{"):
            open_at.append(i)
        elif text in _OPENERS:
            while text == "}" and open_at and texts[open_at[-1]] != "{":
                open_at.pop()
            if open_at and texts[open_at[-1]] == _OPENERS[text]:
                closers[open_at.pop()] = i
    return closers | {i: end for i in open_at if texts[i] == "{"}
