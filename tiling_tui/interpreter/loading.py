"""From C++ files to a Program. Files are only ever reached through the reader that the caller gives."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from tiling_tui.core.source import Source
from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.cpp.cursor import Cursor, Vocabulary
from tiling_tui.interpreter.cpp.directives import COMPILERS_MACROS, Conditional, Directives, HeaderFinder, scanned
from tiling_tui.interpreter.cpp.macros import Macro
from tiling_tui.interpreter.cpp.parse_expressions import template_argument
from tiling_tui.interpreter.cpp.parse_statements import translation_unit
from tiling_tui.interpreter.cpp.tokens import Token
from tiling_tui.interpreter.engine.library import STANDARD
from tiling_tui.interpreter.model import Model
from tiling_tui.interpreter.places import Place, TooComplex

Reader = Callable[[str], Source | None]
"""Takes a normalised relative path that stays inside the project."""


class Parse(NamedTuple):
    """Of the preludes, or of a program's files after them."""

    body: tuple[syntax.Node, ...]
    macros: Mapping[str, Macro]
    known: Vocabulary
    consulted: Mapping[str, str | None]
    missing_headers: Mapping[str, Place]
    conditionals: Sequence[Conditional]
    files: Mapping[str, list[list[Token]]]
    packings: Sequence[tuple[Place, int]] = ()


_NOTHING = Parse((), {}, Vocabulary(), {}, {}, (), {})


class Program(NamedTuple):
    model: Model
    defines: Mapping[str, str]
    prelude: Parse
    own: Parse
    language: syntax.Language = "cpp"

    @property
    def missing_headers(self) -> Mapping[str, Place]:
        return self.own.missing_headers

    def declarations(self) -> Iterator[syntax.Node]:
        """All that stands outside functions, with what is in namespaces and classes."""
        pending = list(reversed(self.own.body))
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.body) if isinstance(node, syntax.Namespace | syntax.Class) else ()

    def functions(self) -> list[syntax.Function]:
        return [node for node in self.declarations() if isinstance(node, syntax.Function) and node.has_body]

    def classes(self) -> list[syntax.Class]:
        return [node for node in self.declarations() if isinstance(node, syntax.Class)]

    def definition(self, name: str) -> syntax.Node | None:
        """What a define stands for."""
        text = self.defines.get(name, COMPILERS_MACROS.get(name))
        return None if text is None else parse_phrase(text)


@lru_cache(maxsize=512)
def parse_phrase(text: str) -> syntax.Node | None:
    """A type or an expression, such as `ns::Data<float>`."""
    tokens = [token for line in scanned(Source("", text + ","), True) for token in line]
    return Cursor(tokens, Vocabulary()).attempt(template_argument)


class Loader:
    """Keeps each parse for as long as it lives. For edited files make another; what is unchanged is not scanned again.

    Without `find`, a header is looked for beside the file that includes it.
    """

    def __init__(self, read: Reader, find: HeaderFinder | None = None) -> None:
        self._read, self._find = read, find or self._beside
        self._parses: dict[Any, list[Parse]] = {}

    def load(
        self, paths: Sequence[str], model: Model, defines: Mapping[str, str] = {}, overridden: Iterable[str] = ()
    ) -> Program:
        """The files as one program. A `#define` of an `overridden` name is dropped, for the Machine to supply.

        Raises TooComplex past the limits on tokens, macros and includes.
        """
        model, dropped = _with_standard(model), frozenset(overridden)
        prelude = _shared(_preludes(model.preludes), defines) or _parse(
            [Source("<prelude>", text) for text in model.preludes], _NOTHING, defines, dropped, None
        )
        if prelude not in _preludes(model.preludes):
            _preludes(model.preludes).append(prelude)
        parses = self._parses.setdefault((tuple(paths), id(prelude), dropped), [])
        own = _shared(parses, defines)
        if own is None:
            sources = [source for path in paths if (source := self._read(path))]
            parses.append(own := _parse(sources, prelude, defines, dropped, self._find))
        return Program(model, dict(defines), prelude, own)

    def _beside(self, including: str, written: str) -> Source | None:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(including), written))
        return None if path.startswith(("/", "../")) else self._read(path)


@lru_cache(maxsize=32)
def _with_standard(model: Model) -> Model:
    return Model(STANDARD, model)


@lru_cache(maxsize=32)
def _preludes(texts: tuple[str, ...]) -> list[Parse]:
    return []


def _shared(parses: list[Parse], defines: Mapping[str, str]) -> Parse | None:
    return next((p for p in parses if all(defines.get(name) == text for name, text in p.consulted.items())), None)


def _parse(
    sources: list[Source], after: Parse, defines: Mapping[str, str], dropped: frozenset[str], find: HeaderFinder | None
) -> Parse:
    """Without a way to `find` headers, the sources are preludes."""
    reading = Directives(after.macros, defines, dropped if find else frozenset(), find or (lambda *_: None))
    known, body = Vocabulary(after.known), list[syntax.Node]()
    try:
        for source in sources:
            body += translation_unit(Cursor(reading.tokens_of(source, is_prelude=find is None), known))
    except RecursionError:
        raise TooComplex from None
    found = reading.consulted, reading.missing_headers, reading.conditionals, reading.files, reading.packings
    return Parse(tuple(body), reading.macros.defined, known, *found)
