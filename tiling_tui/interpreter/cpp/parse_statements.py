"""Statements, at any level: a pasted fragment has them outside functions. What is not understood becomes Unreadable."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.cpp import parse_declarations
from tiling_tui.interpreter.cpp.cursor import END, Cursor, Mismatch
from tiling_tui.interpreter.cpp.parse_expressions import assignment, expression, is_name, qualified_name
from tiling_tui.interpreter.syntax import Block, Constant, Declare, Name, Node

_LEFT_OUT = (";", "...")


def translation_unit(p: Cursor) -> tuple[Node, ...]:
    nodes: list[Node] = []
    while p.text != END:
        if not p.accept("}"):  # A fragment may begin inside a block.
            nodes += _statement(p, "file")
    return tuple(nodes)


def braced(p: Cursor, level: parse_declarations.Level) -> tuple[Node, ...]:
    if p.text != "{":
        raise Mismatch
    end = p.closers[p.at]
    p.take()
    nodes: list[Node] = []
    while p.at < end:
        nodes += _statement(p, level)
    p.go(end + 1)
    return tuple(nodes)


def _statement(p: Cursor, level: parse_declarations.Level) -> list[Node]:
    start = p.at
    nodes = p.attempt(lambda p: _understood(p, level))
    if nodes is not None:
        return nodes
    if p.text.isupper() and p.peek().isidentifier():  # A macro that is not defined, such as one for `extern "C"`.
        p.take()
        if (nodes := p.attempt(lambda p: parse_declarations.declaration(p, level))) is not None:
            return nodes
    p.skip_to(";", "{")
    if p.text != "}" or p.at == start:
        p.skip_brackets()
    return [p.unreadable(start)]


def _understood(p: Cursor, level: parse_declarations.Level) -> list[Node]:
    p.descend()
    start, text = p.at, p.text
    nodes: list[Node] | None
    if text in _LEFT_OUT or (text in ("public", "private", "protected") and p.peek() == ":"):
        p.go(start + 1 + (text not in _LEFT_OUT))
        nodes = []
    elif text == "extern" and p.peek(2) == "{":
        p.go(start + 2)
        nodes = list(braced(p, level))
    elif text.startswith("__") and p.peek() == "{":  # A compiler's own kind of block.
        p.take()
        nodes = [_block(p)]
    elif text in _BY_KEYWORD or (text == "inline" and p.peek() == "namespace"):
        nodes = [_BY_KEYWORD.get(text, _namespace)(p)]
    elif level == "block" and p.peek() == ":" and is_name(text):
        p.go(start + 2)
        nodes = [syntax.Label(p.since(start), text)]
    elif (nodes := p.attempt(lambda p: parse_declarations.declaration(p, level))) is None:
        nodes = [expression(p)]
        is_macro = (text.isupper() and p.texts[p.at - 1] in (")", text)) or p.tokens[p.at - 1].from_macro
        is_macro = is_macro and (p.text.isidentifier() or p.text == "}")
        if p.text != END and not is_macro:  # A macro from a missing header may bring its own semicolon.
            p.expect(";")
    p.depth -= 1
    return nodes


def _one(p: Cursor) -> Node:
    start = p.at
    if p.text in ("}", END):
        raise Mismatch
    nodes = _statement(p, "block")
    return nodes[0] if len(nodes) == 1 and type(nodes[0]) is not Declare else Block(p.since(start), tuple(nodes), True)


def _block(p: Cursor) -> Node:
    start, body = p.at, braced(p, "block")
    return Block(p.since(start), body, True)


def statement_expression(p: Cursor) -> Node:
    """GNU's `({ a; b; })`, as a lambda that is called at once. So it must not leave the function."""
    start = p.at
    p.take()
    *body, last = braced(p, "block") or [None]
    p.expect(")")
    place, words = p.since(start), frozenset(p.texts[start : p.at])
    if "return" in words or last is None:
        raise Mismatch
    block = Block(place, (*filter(None, body), syntax.Exit(place, "return", last)), True)
    return syntax.Invoke(place, syntax.Function(place, "", (), lambda: block, words, words), ())


def _namespace(p: Cursor) -> Node:
    start, is_inline = p.at, p.accept("inline")
    p.take()
    names = [p.take() for _ in iter(lambda: p.accept("::") or is_name(p.text), False)][:16]
    if p.accept("="):
        target = qualified_name(p)
        return Declare(p.since(start), "".join(names), value=target, is_alias=True)
    place, body = p.since(start), braced(p, "file")
    for name in reversed(names[1:]):
        body = (syntax.Namespace(place, name, body),)
    return syntax.Namespace(place, names[0] if names and not is_inline else "", body)


def _heading(p: Cursor) -> tuple[list[Node], Node]:
    """`(start; condition)`, where the condition may declare a variable."""
    end = p.closers.get(p.at, 0)
    p.expect("(")
    before = _statement(p, "block") if ";" in p.texts[p.at : end] and "{" not in p.texts[p.at : end] else []
    start, declared = p.at, p.attempt(parse_declarations.condition_variable)
    if isinstance(declared, Declare) and declared.value and not declared.constructs and p.at == end:
        p.take()
        return [*before, declared], Name(declared.place, declared.name)
    p.go(start)
    condition = p.attempt(expression)
    if condition is None or p.at != end:
        if not end:
            raise Mismatch
        p.go(end)
        condition = p.unreadable(start)
    p.take()
    return before, condition


def _after(before: list[Node], node: Node) -> Node:
    return Block(node.place, (*before, node), True) if before else node


def _if(p: Cursor) -> Node:
    start = p.at
    p.take()
    is_constexpr = p.accept("constexpr")
    before, condition = _heading(p)
    place, if_true = p.since(start), _one(p)
    return _after(before, syntax.If(place, condition, if_true, _one(p) if p.accept("else") else None, is_constexpr))


def _while(p: Cursor) -> Node:
    start = p.at
    p.take()
    before, condition = _heading(p)
    place, body = p.since(start), _one(p)
    if not before:
        return syntax.Loop(place, condition, body)
    test = syntax.If(place, condition, body, syntax.Exit(place, "break"))
    return syntax.Loop(place, Constant(place, True), _after(before, test))


def _do(p: Cursor) -> Node:
    p.take()
    body, start = _one(p), p.at
    p.expect("while")
    condition = _heading(p)[1]
    place = p.since(start)
    p.accept(";")
    return syntax.Loop(place, condition, body, tests_first=False)


def _for(p: Cursor) -> Node:
    start = p.at
    p.take()
    p.expect("(")
    opening, target = p.at, p.attempt(parse_declarations.condition_variable)
    if target and p.accept(":"):
        items = expression(p)
        p.expect(")")
        return syntax.ForEach(p.since(start), target, items, _one(p))
    p.go(opening)
    before = _statement(p, "block")
    condition = Constant(p.since(start), True) if p.text == ";" else expression(p)
    p.expect(";")
    step = None if p.text == ")" else expression(p)
    p.expect(")")
    return _after(before, syntax.Loop(p.since(start), condition, _one(p), step))


def _switch(p: Cursor) -> Node:
    start = p.at
    p.take()
    before, subject = _heading(p)
    place, end = p.since(start), p.closers.get(p.at, 0)
    p.expect("{")
    labels: list[tuple[Node | None, int]] = []
    body: list[Node] = []
    while p.at < end:
        if p.text in ("case", "default"):
            labels.append((assignment(p) if p.take() == "case" else None, len(body)))
            p.expect(":")
        else:
            body += _statement(p, "block")
    p.go(end + 1)
    return _after(before, syntax.Cases(place, subject, tuple(labels), tuple(body)))


def _exit(p: Cursor) -> Node:
    start = p.at
    kind: Any = p.take()
    value = None if p.text in (";", END) else expression(p)
    if p.text != END:
        p.expect(";")
    return syntax.Exit(p.since(start), kind, value)


def _try(p: Cursor) -> Node:
    """Handlers are left out, since a throw ends the run."""
    p.take()
    body = _block(p)
    while p.accept("catch"):
        p.skip_brackets()
        p.skip_brackets()
    return body


def _ignored(p: Cursor) -> Node:
    start = p.at
    p.skip_to(";")
    return Block(p.since(start), ())


_BY_KEYWORD: dict[str, Callable[[Cursor], Node]] = {
    "{": _block, "namespace": _namespace, "if": _if, "while": _while, "do": _do, "for": _for, "switch": _switch,
    "return": _exit, "break": _exit, "continue": _exit, "goto": _exit, "try": _try, "static_assert": _ignored,
}  # fmt: skip
