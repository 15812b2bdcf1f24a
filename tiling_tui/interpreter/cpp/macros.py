"""Macro definitions and their expansion."""

from collections.abc import Sequence
from itertools import chain, count, repeat
from typing import NamedTuple

from tiling_tui.interpreter.cpp.tokens import Allowance, Token
from tiling_tui.interpreter.places import Place, TooComplex
from tiling_tui.interpreter.syntax import MAX_DEPTH

_REST = "__VA_ARGS__"


class Macro(NamedTuple):
    parameters: tuple[str, ...] | None
    """None for a macro that takes no parentheses."""
    body: tuple[str, ...]
    is_variadic: bool = False
    places: tuple[Place, ...] = ()
    """Of the words of the body."""


class Macros:
    def __init__(self, allowance: Allowance) -> None:
        self.defined: dict[str, Macro] = {}
        self._allowance = allowance
        self.counter = count()

    def define(self, words: Sequence[Token]) -> None:
        """`words` follow `#define`."""
        name, texts = words[0], [token.text for token in words[1:]]
        if texts[:1] == ["("] and words[1].start == name.end and ")" in texts:
            listed, body = texts[1 : texts.index(")")], texts[texts.index(")") + 1 :]
            parameters = [text for text in listed if text.isidentifier()]
            if listed == ["..."] or listed[-2:] == [",", "..."]:
                parameters.append(_REST)
            places = tuple(token.place for token in words[len(words) - len(body) :])
            self.defined[name.text] = Macro(tuple(parameters), tuple(body), "..." in listed, places)
        else:
            self.defined[name.text] = Macro(None, tuple(texts), False, tuple(token.place for token in words[1:]))

    def expand(self, tokens: Sequence[Token], active: tuple[str, ...] = (), depth: int = 0) -> list[Token]:
        """`active` holds the macros being expanded, which do not expand again within themselves."""
        if depth > MAX_DEPTH:
            raise TooComplex
        expanded: list[Token] = []
        pending = list(reversed(tokens))
        while pending:
            token = pending.pop()
            macro = self.defined.get(token.text)
            takes_arguments = macro is not None and macro.parameters is not None
            if macro is None or token.text in active or (takes_arguments and (not pending or pending[-1].text != "(")):
                expanded.append(token.reading(str(next(self.counter))) if token.text == "__COUNTER__" else token)
                continue
            arguments, end = self._take_arguments(pending, macro) if takes_arguments else ({}, token)
            use = Token("", *token.place.through(end.place)._replace(from_macro=True))
            substituted = self._substitute(macro, arguments, use, active, depth)
            expanded += self.expand(substituted, (*active, token.text), depth + 1)
            if substituted and pending and pending[-1].text == "(" and self._waits_for_arguments(expanded, token):
                pending.append(expanded.pop())
        return expanded

    def _waits_for_arguments(self, expanded: list[Token], source: Token) -> bool:
        """After `#define UP ALIGN_UP`, the arguments of ALIGN_UP follow the use of UP."""
        macro = self.defined.get(expanded[-1].text) if expanded and expanded[-1].text != source.text else None
        return macro is not None and macro.parameters is not None

    def _take_arguments(self, pending: list[Token], macro: Macro) -> tuple[dict[str, list[Token]], Token]:
        parameters = macro.parameters or ()
        arguments: list[list[Token]] = [[]]
        token, nesting = pending.pop(), 1
        while pending:
            token = pending.pop()
            self._allowance.spend(1)
            nesting += (token.text == "(") - (token.text == ")")
            if nesting == 0:
                break
            if token.text == "," and nesting == 1 and not (macro.is_variadic and len(arguments) == len(parameters)):
                arguments.append([])
            else:
                arguments[-1].append(token)
        return {name: arguments[i] if i < len(arguments) else [] for i, name in enumerate(parameters)}, token

    def _substitute(
        self, macro: Macro, arguments: dict[str, list[Token]], use: Token, active: tuple[str, ...], depth: int
    ) -> list[Token]:
        result: list[Token] = []
        body = ("", *macro.body, "")
        places = chain(macro.places, repeat(None))
        for before, text, after, place in zip(body, macro.body, body[2:], places, strict=False):
            self._allowance.spend(1 + len(arguments.get(text, ())))
            if text in ("#", "##"):
                continue
            if text not in arguments:
                part = [use.reading(text)._replace(written=place) if text[0].isdigit() else use.reading(text)]
            elif before == "#":
                part = [use.reading(_quoted(arguments[text]))]
            else:
                is_pasted = "##" in (before, after)
                part = arguments[text] if is_pasted else self.expand(arguments[text], active, depth + 1)
            if place and macro.parameters is not None and not use.in_macro:
                part = [token._replace(in_macro=place) for token in part]
            if before == "##" and result:
                _paste(result, part, use)
            else:
                result += part
        return result


def _quoted(words: list[Token]) -> str:
    return f'"{words[0].text}"' if len(words) == 1 and words[0].is_word else '"?"'


def _paste(result: list[Token], part: list[Token], use: Token) -> None:
    if result[-1].text == "," and not part:
        result.pop()  # GNU's `, ##__VA_ARGS__` with nothing to pass on.
    elif part and result[-1].text != ",":
        result[-1:] = [use.reading((result[-1].text + part[0].text)[:256]), *part[1:]]
    else:
        result += part
