"""Follows `#if`, `#define` and the `#include`s of the user's own headers."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from tiling_tui.core.source import Source
from tiling_tui.interpreter.cpp.macros import Macro, Macros
from tiling_tui.interpreter.cpp.tokens import Allowance, Token, lines_of
from tiling_tui.interpreter.places import CodeFile, Place
from tiling_tui.interpreter.pruning import pruned

HeaderFinder = Callable[[str, str], Source | None]
"""Takes the including file's name and the quoted path."""

MAX_INCLUDE_DEPTH = 8

_TOKENS_PER_CONDITION = 40
"""What starting the parser for one `#if` costs."""
_SETTER = re.compile(r"Set[A-Z]\w*|Enable[A-Z]\w*|GetTiling|set_\w+|define|constexpr|const")
_DEFINED_BY_THE_COMPILER = {"__cplusplus": "201703", "__linux__": "1", "__GNUC__": "9"}
_CHIP_MACROS = ("__NPU_ARCH__", "__CCE_AICORE__")
"""Whether host code sees these depends on how it is built."""
# CANN's macros that declare a tiling struct. The struct is then of unknown type, which lets it have any field.
_EMPTIED_CALLS = (
    "BEGIN_TILING_DATA_DEF", "TILING_DATA_FIELD_DEF", "TILING_DATA_FIELD_DEF_STRUCT", "TILING_DATA_FIELD_DEF_ARR",
    "REGISTER_TILING_DATA_CLASS", "__attribute__", "__declspec", "_Pragma", "alignas",
)  # fmt: skip
_EMPTIED_WORDS = ("END_TILING_DATA_DEF", "__gm__", "__restrict__", "__forceinline__", "__inline__")


@dataclass
class _Conditional:
    is_active: bool
    was_taken: bool
    undefined: list[Token]
    """The names that it tested and that nothing had defined."""
    matters: bool = False


class Preprocessor:
    def __init__(
        self, settings: Mapping[str, object], find_header: HeaderFinder, holds: Callable[[Sequence[Token]], bool]
    ) -> None:
        self.assumed_undefined: dict[str, Place] = {}
        self.used_settings: set[str] = set()
        self._settings, self._find_header, self._holds = settings, find_header, holds
        self._allowance = Allowance()
        self._macros = Macros(self._allowance)
        self._macros.defined |= {name: Macro(None, (value,)) for name, value in _DEFINED_BY_THE_COMPILER.items()}
        self._macros.defined |= dict.fromkeys(_EMPTIED_CALLS, Macro((), ()))
        self._macros.defined |= dict.fromkeys(_EMPTIED_WORDS, Macro(None, ()))
        self._included: set[str] = set()

    def tokens_of(self, source: Source, depth: int = 0) -> list[Token]:
        self._included.add(source.name)
        done: list[Token] = []
        waiting: list[Token] = []
        nest: list[_Conditional] = []
        code = source.text if depth else pruned(source.text, "cpp")  # Any part of a header may be used.
        for line in lines_of(CodeFile(source), code, self._allowance):
            is_active = not nest or nest[-1].is_active
            if nest and not nest[-1].matters:
                nest[-1].matters = any(_SETTER.fullmatch(token.text) for token in line)
            if line[0].text != "#":
                waiting += line if is_active else ()
                continue
            directive, words = line[1].text if len(line) > 1 else "", line[2:]
            if directive.startswith(("if", "el", "endif")):
                self._branch(directive, words, nest)
            elif is_active and words:
                done += self._macros.expand(waiting)
                waiting = []
                done += self._obey(directive, words, depth)
        return done + self._macros.expand(waiting)

    def _obey(self, directive: str, words: list[Token], depth: int) -> list[Token]:
        if directive == "define":
            self._macros.define(words)
        elif directive == "undef":
            self._macros.defined.pop(words[0].text, None)
        elif directive == "include" and words[0].text.startswith('"') and depth < MAX_INCLUDE_DEPTH:
            header = self._find_header(words[0].file.name, words[0].place.text.strip('"'))
            if header and header.name not in self._included:
                return self.tokens_of(header, depth + 1)
        return []

    def _branch(self, directive: str, words: list[Token], nest: list[_Conditional]) -> None:
        if directive.startswith("if"):
            nest.append(_Conditional(False, bool(nest) and not nest[-1].is_active, []))
        if not nest:
            return
        current = nest[-1]
        if directive == "endif":
            self._note_assumptions(nest.pop())
        else:
            current.is_active = not current.was_taken and self._is_met(directive, words, current.undefined)
            current.was_taken |= current.is_active

    def _note_assumptions(self, finished: _Conditional) -> None:
        for token in finished.undefined if finished.matters else ():
            # A name that is defined by now was an include guard or a default, and `__X__` is the compiler's.
            is_compilers = token.text.startswith("__") and token.text not in _CHIP_MACROS
            if token.text not in self._macros.defined and not is_compilers:
                self.assumed_undefined.setdefault(token.text, token.place)

    def _is_met(self, directive: str, words: list[Token], undefined: list[Token]) -> bool:
        if directive == "else" or not words:
            return directive == "else"
        if directive.endswith("def"):
            return self._is_defined(words[0], undefined) != directive.endswith("ndef")
        resolved = self._macros.expand(self._with_defined_resolved(words, undefined))
        unknown = [token for token in resolved if token.is_word and token.text not in ("true", "false")]
        undefined += unknown
        self._allowance.spend(_TOKENS_PER_CONDITION)
        names = {token.text for token in unknown} - {"and", "or", "not"}
        return self._holds([token.reading("0") if token.text in names else token for token in resolved])

    def _with_defined_resolved(self, words: list[Token], undefined: list[Token]) -> list[Token]:
        resolved: list[Token] = []
        is_asked = False
        for token in words:
            if token.text == "defined":
                is_asked = True
            elif token.is_word and is_asked:
                resolved.append(token.reading(str(int(self._is_defined(token, undefined)))))
                is_asked = False
            else:
                self._define_from_settings(token.text)
                resolved.append(token)
        return resolved

    def _is_defined(self, name: Token, undefined: list[Token]) -> bool:
        self._define_from_settings(name.text)
        if name.text not in self._macros.defined:
            undefined.append(name)
        return name.text in self._macros.defined

    def _define_from_settings(self, name: str) -> None:
        """A value of the user's acts like the compiler's `-D`, once a condition asks for it."""
        if name in self._settings and name not in self._macros.defined:
            setting = self._settings[name]
            self._macros.defined[name] = Macro(None, (str(int(setting) if isinstance(setting, bool) else setting),))
            self.used_settings.add(name)
