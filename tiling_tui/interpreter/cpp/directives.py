"""Follows `#if`, `#define` and `#include`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tiling_tui.core.source import Source
from tiling_tui.interpreter.cpp.cursor import Cursor, Mismatch, Vocabulary
from tiling_tui.interpreter.cpp.macros import Macro, Macros
from tiling_tui.interpreter.cpp.parse_expressions import expression
from tiling_tui.interpreter.cpp.tokens import Allowance, Token, lines_of
from tiling_tui.interpreter.ctype import I64
from tiling_tui.interpreter.engine.numeric import ON_INTEGERS
from tiling_tui.interpreter.places import CodeFile, Place, TooComplex
from tiling_tui.interpreter.syntax import Binary, Choice, Constant, Node, Unary

MAX_INCLUDE_DEPTH = 32
MAX_INCLUDES = 2000

COMPILERS_MACROS = {"__cplusplus": "201703", "__linux__": "1", "__GNUC__": "9", "__LINE__": "1", "__FILE__": '"?"'}

HeaderFinder = Callable[[str, str], Source | None]
"""Takes the including file's name and the path that it wrote."""


@lru_cache(maxsize=96)
def scanned(source: Source, is_prelude: bool = False) -> list[list[Token]]:
    """A file's lines of tokens. One text keeps one CodeFile, so its places are equal from load to load."""
    return list(lines_of(CodeFile(source, is_prelude), source.text, Allowance()))


@dataclass
class Conditional:
    """From an `#if` to its `#endif`."""

    place: Place
    is_active: bool
    was_taken: bool
    undefined: list[Token]
    """The names that it tested and that nothing had defined."""


class Directives:
    """`defines` are expanded in conditions only. Elsewhere they stay names, so that one parse serves many values."""

    def __init__(
        self, macros: Mapping[str, Macro], defines: Mapping[str, str], overridden: frozenset[str], find: HeaderFinder
    ) -> None:
        self.allowance = Allowance()
        self.macros = Macros(self.allowance)
        self.macros.defined |= macros
        self.consulted: dict[str, str | None] = {}
        """The defines, given or not, on which the result depends."""
        self.missing_headers: dict[str, Place] = {}
        self.conditionals: list[Conditional] = []
        self.packings: list[tuple[Place, int]] = []
        """Each `#pragma pack` with the greatest alignment that it allows, or 0."""
        self.files: dict[str, list[list[Token]]] = {}
        self._defines, self._overridden, self._find = defines, overridden, find
        self._open: list[str] = []
        self._once: set[str] = set()
        self._includes = 0

    def tokens_of(self, source: Source, is_prelude: bool = False) -> list[Token]:
        self._includes += 1
        if len(self._open) > MAX_INCLUDE_DEPTH or self._includes > MAX_INCLUDES:
            raise TooComplex
        self._open.append(source.name)
        done: list[Token] = []
        waiting: list[Token] = []
        nest: list[Conditional] = []
        self.files[source.name] = scanned(source, is_prelude)
        for line in self.files[source.name]:
            self.allowance.spend(len(line))
            is_active = not nest or nest[-1].is_active
            if line[0].text != "#":
                waiting += line if is_active else ()
                continue
            directive, words = line[1].text if len(line) > 1 else "", line[2:]
            if directive.startswith(("if", "el", "endif")):
                self._branch(directive, line, nest)
            elif is_active and words and directive in ("define", "undef", "include"):
                done += self.macros.expand(waiting)
                waiting = []
                done += self._obey(directive, words)
            elif directive == "pragma" and words and is_active:
                self._pragma(source.name, words)
        self._open.pop()
        return done + self.macros.expand(waiting)

    def _pragma(self, file: str, words: list[Token]) -> None:
        if words[0].text == "once":
            self._once.add(file)
        elif words[0].text == "pack":
            most = next((int(word.text) for word in words if word.text in ("1", "2", "4", "8")), 0)
            self.packings.append((words[0].place, most))

    def _obey(self, directive: str, words: list[Token]) -> list[Token]:
        if directive == "undef":
            self.macros.defined.pop(words[0].text, None)
        elif directive == "include":
            path = words[0].place.through(words[-1].place).text.strip('"<>').replace("\\", "/")
            header = self._find(self._open[-1], path)
            if header is None:
                self.missing_headers.setdefault(path, words[0].place)
            elif header.name not in self._once and header.name not in self._open:
                return self.tokens_of(header)
        elif words[0].text not in self._overridden:
            self.macros.define(words)
        return []

    def _branch(self, directive: str, line: list[Token], nest: list[Conditional]) -> None:
        if directive.startswith("if"):
            nest.append(Conditional(line[0].place, False, bool(nest) and not nest[-1].is_active, []))
        if not nest:
            return
        current = nest[-1]
        if directive == "endif":
            current.place = current.place.through(line[-1].place)
            self.conditionals.append(nest.pop())
        else:
            current.is_active = not current.was_taken and self._is_met(directive, line[2:], current.undefined)
            current.was_taken |= current.is_active

    def _is_met(self, directive: str, words: list[Token], undefined: list[Token]) -> bool:
        if directive == "else" or not words:
            return directive == "else"
        if directive.endswith("def"):
            return self._is_defined(words[0], undefined) != directive.endswith("ndef")
        tokens = self._resolved(words, undefined)
        for _ in range(3):  # A define may name a macro, which may name a define.
            tokens = self._resolved(self.macros.expand(tokens), undefined)
            tokens = [part for token in tokens for part in self._with_define(token)]
        names = [token for token in tokens if token.is_word and token.text not in ("true", "false", "and", "or", "not")]
        undefined += names
        zeroed = {token.text for token in names}
        return _holds([token.reading("0") if token.text in zeroed else token for token in tokens])

    def _with_define(self, token: Token) -> list[Token]:
        text = self._consult(token.text) if token.is_word and token.text not in self.macros.defined else None
        if text is None:
            return [token]
        return [token.reading(part.text) for line in scanned(Source("", text), True) for part in line]

    def _resolved(self, words: list[Token], undefined: list[Token]) -> list[Token]:
        """With each `defined X` answered."""
        resolved: list[Token] = []
        is_asked = False
        for token in words:
            if token.text == "defined":
                is_asked = True
            elif token.is_word and is_asked:
                resolved.append(token.reading(str(int(self._is_defined(token, undefined)))))
                is_asked = False
            else:
                resolved.append(token)
        return resolved

    def _is_defined(self, name: Token, undefined: list[Token]) -> bool:
        if name.text in self.macros.defined or self._consult(name.text) is not None:
            return True
        undefined.append(name)
        return False

    def _consult(self, name: str) -> str | None:
        self.consulted[name] = self._defines.get(name)
        return self.consulted[name] or COMPILERS_MACROS.get(name, self.consulted[name])


def _holds(condition: Sequence[Token]) -> bool:
    """A condition that makes no sense is not met."""
    try:
        return bool(condition and _value(expression(Cursor(condition, Vocabulary()))))
    except (Mismatch, ArithmeticError, LookupError, TypeError, ValueError, RecursionError):
        return False


def _value(node: Node) -> Any:
    match node:
        case Constant():
            return node.value
        case Unary():
            operand = _value(node.operand)
            return {"!": not operand, "-": -operand, "+": operand, "~": ~int(operand)}[node.operator]
        case Binary(operator="&&"):
            return bool(_value(node.left) and _value(node.right))
        case Binary(operator="||"):
            return bool(_value(node.left) or _value(node.right))
        case Binary():
            right = _value(node.right)
            right = min(right, I64.bits) if node.operator == "<<" else right
            return I64.wrapped(ON_INTEGERS[node.operator](int(_value(node.left)), int(right)))
        case Choice():
            return _value(node.if_true if _value(node.condition) else node.if_false)
    raise Mismatch
