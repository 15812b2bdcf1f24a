"""Makes plain C++ of what people paste and of Ascend C's extensions, ahead of the parser."""

from collections.abc import Iterable, Iterator

from tiling_tui.interpreter.cpp.tokens import Token

MAX_STATEMENT_TOKENS = 2000
"""Longer runs are tables of data, or would make the parser's memory grow out of bounds."""

_KERNEL_MARKS = frozenset({"__global__", "__aicore__", "__vector__", "__cube__", "__simd_vf__", "__simt_vf__"})
_HOST_MARKS = frozenset({"__host__", "__host_aicore__"})
_BOUNDARIES = frozenset(";{}")


def tidied(tokens: list[Token]) -> list[Token]:
    steps = _without_kernels(_without_launch_settings(_shortened(_balanced(tokens))))
    return list(_with_macro_calls_closed(_without_elisions(steps)))


def _balanced(tokens: list[Token]) -> Iterator[Token]:
    """A pasted fragment may begin or end inside a block."""
    depth = 0
    for token in tokens:
        if token.text != "}" or depth:
            depth += (token.text == "{") - (token.text == "}")
            yield token
    if depth:
        yield from [tokens[-1].reading("}")] * depth


def _shortened(tokens: Iterable[Token]) -> Iterator[Token]:
    run: list[Token] = []
    for token in tokens:
        run.append(token)
        if token.text in _BOUNDARIES:
            yield from _cut(run)
            run = []
    yield from _cut(run)


def _cut(run: list[Token]) -> list[Token]:
    """The mark is a syntax error, so that the statement counts as not understood."""
    return run if len(run) <= MAX_STATEMENT_TOKENS else [*run[:8], run[8].reading("@"), run[-1]]


def _without_launch_settings(tokens: Iterable[Token]) -> Iterator[Token]:
    is_inside = False
    for token in tokens:
        is_inside = token.text == "<<<" or (is_inside and token.text != ";")
        if not is_inside:
            yield token
        elif token.text == ">>>":
            is_inside = False


def _without_kernels(tokens: Iterator[Token]) -> Iterator[Token]:
    """Kernel code has a Matmul object of its own, whose calls say nothing about GetTiling."""
    heading: list[Token] = []
    for token in tokens:
        heading.append(token)
        if token.text not in _BOUNDARIES:
            continue
        words = {word.text for word in heading}
        if words.isdisjoint(_KERNEL_MARKS) or not words.isdisjoint(_HOST_MARKS) or token.text == "}":
            yield from (word for word in heading if word.text not in _KERNEL_MARKS and word.text not in _HOST_MARKS)
        elif token.text == "{":
            _skip_block(tokens)
        heading = []
    yield from heading


def _skip_block(tokens: Iterator[Token]) -> None:
    depth = 1
    for token in tokens:
        depth += (token.text == "{") - (token.text == "}")
        if depth == 0:
            return


def _without_elisions(tokens: Iterable[Token]) -> Iterator[Token]:
    """Drops the `...` that stands for lines left out, and the `return` in `CHECK(failed, log, return -1)`."""
    previous, dropped_return = ";", False
    for token in tokens:
        if dropped_return and token.text in (")", ","):
            yield token.reading("0")
        dropped_return = token.text in ("return", "break", "continue") and previous in (",", "(")
        if not dropped_return and not (token.text in ("...", "…") and previous in _BOUNDARIES):
            previous = token.text
            yield token


def _with_macro_calls_closed(tokens: Iterable[Token]) -> Iterator[Token]:
    """A macro from an unseen header, such as `REG_OP(Add)`, may be a whole statement without a semicolon."""
    previous, depth, is_in_macro = None, 0, False
    for token in tokens:
        if is_in_macro and previous and depth == 0 and previous.text == ")" and token.is_word:
            yield previous.reading(";")
            previous = None
        if previous is None or previous.text in _BOUNDARIES:
            is_in_macro, depth = token.is_word and token.text.isupper(), 0
        depth += (token.text == "(") - (token.text == ")")
        is_in_macro = is_in_macro and (depth > 0 or token.text != "=")
        previous = token
        yield token
