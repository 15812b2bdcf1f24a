"""Expressions, names and types."""

import re
from typing import Any, NamedTuple

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.cpp.cursor import END, GLUED, Cursor, Mismatch
from tiling_tui.interpreter.ctype import BUILT_IN, CHAR, FLOAT, I32, I64, U32, U64
from tiling_tui.interpreter.syntax import Assign, Binary, Constant, Entry, Invoke, Listing, Name, Node, Unary, last_name

_PRECEDENCE = {
    "||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "<": 7, ">": 7, "<=": 7, ">=": 7,
    "<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "%": 10,
}  # fmt: skip
_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="})
_CASTS = frozenset({"static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"})
_TYPE_WORDS = frozenset({"unsigned", "signed", "int", "long", "short", "char", "double"})
_QUALIFIERS = frozenset({
    "const", "constexpr", "consteval", "volatile", "static", "inline", "extern", "virtual", "explicit", "mutable",
    "register", "thread_local", "friend", "typename", "struct", "class", "enum", "union", "__restrict", "__inline",
})  # fmt: skip
_KEYWORDS = _QUALIFIERS | _TYPE_WORDS | _CASTS | {
    "if", "else", "for", "while", "do", "switch", "case", "default", "return", "break", "continue", "goto", "throw",
    "try", "catch", "new", "delete", "sizeof", "alignof", "using", "typedef", "namespace", "template", "operator",
    "true", "false", "nullptr", "this", "public", "private", "protected", "static_assert", "noexcept", "decltype",
}  # fmt: skip
_WORDS: dict[str, Any] = {"true": True, "false": False, "nullptr": None, "NULL": None}
_COMPILERS_QUALIFIER = re.compile(r"__(?!func__)[a-z0-9_]+__")
_INTEGER = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,128}|[0-9]{1,40})(u?l{0,2}u?z?)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0"}
MAX_CHAIN = 200


class Typed(NamedTuple):
    """A type with what was written around it."""

    type: Node
    qualifiers: frozenset[str]
    is_reference: bool = False


def is_name(text: str) -> bool:
    return text.isidentifier() and text not in _KEYWORDS


def qualifiers(p: Cursor) -> frozenset[str]:
    start = p.at
    while p.text in _QUALIFIERS or (p.text[0] == "_" and _COMPILERS_QUALIFIER.fullmatch(p.text)):
        word = p.take()
        if (word == "extern" and p.text[0] == '"') or (word[0] == "_" and p.text == "(" and p.peek().isdigit()):
            p.skip_brackets()
    return frozenset(p.texts[start : p.at])


def base_type(p: Cursor) -> Typed:
    """What the declarators of one declaration share."""
    words, start = qualifiers(p), p.at
    if p.text in _TYPE_WORDS:
        while p.text in _TYPE_WORDS or p.text == "__int128":
            p.take()
            words |= qualifiers(p)
        kind: Node = Name(p.since(start), _spelled(p.texts[start : p.at]))
    else:
        kind = qualified_name(p, is_type=True)
    return Typed(kind, words | qualifiers(p))


def _spelled(words: list[str]) -> str:
    if "double" in words or words == ["char"]:
        return "double" if "double" in words else "char"
    sizes = {"char": 8, "short": 16, "long": 64, "__int128": 128}
    bits = next((bits for word, bits in sizes.items() if word in words), 32)
    return f"{'__' * (bits == 128)}{'u' * ('unsigned' in words)}int{bits}_t"


def with_pointers(p: Cursor, base: Typed) -> Typed:
    kind, words, is_reference = base
    for _ in range(8):
        if p.text not in ("*", "&", "&&"):
            break
        if p.take() == "*":
            kind, words = syntax.PointerTo(kind.place, kind), words - {"const"}
        else:
            is_reference = True
        words |= qualifiers(p)
    return Typed(kind, words, is_reference)


def type_name(p: Cursor) -> Typed:
    return with_pointers(p, base_type(p))


def with_bounds(p: Cursor, kind: Node) -> Node:
    if not p.accept("["):
        return kind
    p.descend()
    length = None if p.text == "]" else expression(p)
    p.expect("]")
    array = syntax.ArrayOf(kind.place, with_bounds(p, kind), length)
    p.depth -= 1
    return array


def is_surely_a_type(p: Cursor, kind: Node) -> bool:
    name = last_name(kind)
    is_known = (
        name in BUILT_IN
        or name in p.known.types
        or name.endswith("_t")
        or (name.isupper() and "TYPE_" in name and "SIZE" not in name)
    )
    return (is_known and name not in p.known.variables) or isinstance(kind, syntax.PointerTo | Unary)


def qualified_name(p: Cursor, is_type: bool = False) -> Node:
    start = p.at
    node: Node
    if p.accept("decltype"):
        p.expect("(")
        node = Unary(p.since(start), "decltype", expression(p))
        p.expect(")")
    elif p.accept("::"):
        name = unqualified_name(p)
        node = _with_arguments(p, syntax.Scoped(p.since(start), None, name), start, is_type)
    else:
        name = unqualified_name(p)
        node = _with_arguments(p, Name(p.since(start), name), start, is_type)
    while p.text == "::" and p.peek() != "*" and p.at - start < MAX_CHAIN:
        p.take()
        is_template = p.accept("template")
        name = unqualified_name(p)
        node = _with_arguments(p, syntax.Scoped(p.since(start), node, name), start, is_type or is_template)
    return node


def unqualified_name(p: Cursor) -> str:
    if p.accept("operator"):
        sign = p.take()
        if sign in ("(", "[") or p.text == GLUED:
            sign += p.take().replace(GLUED, ">")
        while p.text not in ("(", END):
            sign += p.take()
        return "operator" + (" " if sign[0].isalpha() else "") + sign
    tilde = "~" if p.accept("~") else ""
    if not is_name(p.text):
        raise Mismatch
    return tilde + p.take()


def _with_arguments(p: Cursor, node: Node, start: int, is_type: bool) -> Node:
    if p.text != "<" or p.at in p.not_templates:
        return node
    name, opening = last_name(node), p.at
    is_template = name in p.known.templates
    if not is_template and name in p.known.variables and not isinstance(node, syntax.Scoped):
        return node
    arguments = p.attempt(template_arguments)
    if arguments is None:
        p.not_templates.add(opening)
        return node
    if not (is_type or p.text == "::"):
        is_logic = any(isinstance(item, Binary) and item.operator in ("&&", "||") for item in arguments)
        if p.text[0].isalnum() or p.text[0] == "_" or (is_logic and not is_template):
            p.go(opening)
            return node
    return syntax.Instantiate(p.since(start), node, arguments)


def template_arguments(p: Cursor) -> tuple[Node, ...]:
    p.expect("<")
    p.descend()
    arguments: list[Node] = []
    while p.text not in (">", GLUED):
        argument = template_argument(p)
        arguments.append(Entry(argument.place, argument, is_spread=True) if p.accept("...") else argument)
        if not p.accept(","):
            break
    if p.take() not in (">", GLUED):
        raise Mismatch
    p.depth -= 1
    return tuple(arguments)


def template_argument(p: Cursor) -> Node:
    return p.attempt(_type_argument) or _choice(p, in_template=True)


def _type_argument(p: Cursor) -> Node:
    start, kind = p.at, type_name(p).type
    if p.text == "(" and p.texts[start - 2] == "function":
        p.skip_brackets()  # Its signature.
    if p.text not in (",", ">", GLUED, "..."):
        raise Mismatch
    return kind


def expression(p: Cursor) -> Node:
    start, node = p.at, assignment(p)
    while p.accept(","):
        right = assignment(p)
        node = Binary(p.since(start), ",", node, right)
    return node


def assignment(p: Cursor) -> Node:
    start, node = p.at, _choice(p, in_template=False)
    if p.text not in _ASSIGNMENTS:
        return node
    p.descend()
    operator, value = p.take()[:-1], assignment(p)
    p.depth -= 1
    return Assign(p.since(start), node, value, operator)


def _choice(p: Cursor, in_template: bool) -> Node:
    start = p.at
    p.descend()
    node = _binary(p, 1, in_template)
    if p.accept("?"):
        if_true = expression(p)
        p.expect(":")
        if_false = _choice(p, True) if in_template else assignment(p)
        node = syntax.Choice(p.since(start), node, if_true, if_false)
    p.depth -= 1
    return node


def _binary(p: Cursor, lowest: int, in_template: bool) -> Node:
    start, node = p.at, _unary(p)
    for _ in range(MAX_CHAIN):
        operator = ">>" if p.text == ">" and p.peek() == GLUED else p.text
        precedence = _PRECEDENCE.get(operator, 0)
        if (
            precedence < lowest
            or p.peek() == "..."
            or (p.text == ">" and (in_template or p.peek() == p.peek(2) == GLUED))
        ):
            return node
        p.go(p.at + 1 + (operator == ">>"))
        right = _binary(p, precedence + 1, in_template)
        node = Binary(p.since(start), operator, node, right)
    raise Mismatch


def _unary(p: Cursor) -> Node:
    start, text = p.at, p.text
    if text not in ("-", "+", "!", "~", "*", "&", "++", "--", "(", "sizeof", "alignof", "new", "delete", "throw"):
        return _postfix(p, _primary(p), start)
    p.descend()
    node: Node
    if text == "(":
        node = p.attempt(_cast) or _postfix(p, _primary(p), start)
    elif p.take() == "new":
        kind = with_bounds(p, _new_type(p))
        arguments = entries(p) if p.text in ("(", "{") else ()
        node = Unary(p.since(start), "new", Invoke(p.since(start), kind, arguments))
    elif text in ("sizeof", "alignof"):
        text += "..." * p.accept("...")
        operand = p.attempt(_bracketed_type) or _unary(p)
        node = Unary(p.since(start), text, operand)
    elif text in ("delete", "throw"):
        p.skip_to(";", ")", ",")
        node = syntax.Exit(p.since(start), "throw") if text == "throw" else Constant(p.since(start), None)
    else:
        operand = _unary(p)
        place = p.since(start)
        is_step = text in ("++", "--")
        node = Assign(place, operand, Constant(place, I32.of(1)), text[0]) if is_step else Unary(place, text, operand)
    p.depth -= 1
    return node


def _new_type(p: Cursor) -> Node:
    if p.text == "(":
        p.skip_brackets()
    return type_name(p).type


def _bracketed_type(p: Cursor) -> Node:
    p.expect("(")
    kind = type_name(p).type
    p.expect(")")
    return kind


def _cast(p: Cursor) -> Node:
    start = p.at
    p.take()
    if not p.text.isidentifier() and p.text != "::":
        raise Mismatch
    kind, words, is_reference = type_name(p)
    p.expect(")")
    starts_operand = p.text[0].isalnum() or p.text[0] in "_(~\"'" or p.text == "!"
    if not (words or is_surely_a_type(p, kind) or (starts_operand and last_name(kind) not in p.known.variables)):
        raise Mismatch
    operand = _unary(p)
    return syntax.Cast(p.since(start), kind, operand, is_reference)


def _postfix(p: Cursor, node: Node, start: int) -> Node:
    for _ in range(MAX_CHAIN):
        text = p.text
        if text == "(" or (text == "{" and last_name(node) and not isinstance(node, syntax.Member)):
            arguments = entries(p)
            node = Invoke(p.since(start), node, arguments, is_braced=text == "{")
        elif text in (".", "->") and p.peek() == "*":
            p.go(p.at + 2)
            method = _primary(p)
            node = Binary(p.since(start), ".*", node, method)
        elif text in (".", "->"):
            p.take()
            is_template = p.accept("template")
            named = qualified_name(p, is_type=is_template)
            plain = named.template if isinstance(named, syntax.Instantiate) else named
            base = plain.owner if isinstance(plain, syntax.Scoped) else None
            node = syntax.Member(p.since(start), node, last_name(named), text == "->", base)
            if isinstance(named, syntax.Instantiate):
                node = syntax.Instantiate(node.place, node, named.arguments)
        elif p.accept("["):
            index = expression(p)
            p.expect("]")
            node = syntax.Index(p.since(start), node, index)
        elif text in ("++", "--"):
            p.take()
            node = Assign(p.since(start), node, Constant(p.since(start), I32.of(1)), text[0], gives_old_value=True)
        elif text == "<<<":
            settings = [Entry(node.place, assignment(p)) for _ in iter(lambda: p.take() in ("<<<", ","), False)]
            p.go(p.at + 2)
            arguments = entries(p)
            node = Invoke(p.since(start), node, arguments, launch=tuple(settings))
        else:
            return node
    raise Mismatch


def entries(p: Cursor) -> tuple[Entry, ...]:
    """Arguments in round or curly brackets. A macro that is not defined may be given anything, such as `return 1`."""
    end = p.closers.get(p.at)
    if end is None:
        raise Mismatch
    p.take()
    found = []
    while p.at < end:
        start, entry = p.at, p.attempt(_entry)
        if entry is None or not (p.at == end or p.text == ","):
            p.go(start)
            while p.at < end and p.text != ",":
                p.skip_brackets()
            entry = Entry(p.since(start), p.unreadable(start))
        found.append(entry)
        p.accept(",")
    p.go(end + 1)
    return tuple(found)


def _entry(p: Cursor) -> Entry:
    key = None
    if p.text == "." and p.peek(2) in ("=", "{"):
        p.take()
        key = Constant(p.since(p.at), p.take())
        p.accept("=")
    value = assignment(p)
    return Entry(value.place, value, key, p.accept("..."))


def listing(p: Cursor) -> Listing:
    start, found = p.at, entries(p)
    return Listing(p.since(start), found)


def _primary(p: Cursor) -> Node:
    start, text = p.at, p.text
    if text[0].isdigit() or (text[0] == "." and text[1:2].isdigit()):
        p.take()
        token = p.tokens[start]
        return Constant(p.since(start), number(text), token.written or token.place)
    if text[-1] == '"':
        joined = ""
        while p.text[-1] == '"' or (p.text.startswith("PRI") and joined):
            joined += re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), p.take().partition('"')[2][:-1])
        return Constant(p.since(start), joined)
    if text[0] == "'" and len(text) > 2:
        letter = _ESCAPES.get(text[2], text[2]) if p.take()[1] == "\\" else text[1]
        return Constant(p.since(start), CHAR.of(CHAR.wrapped(ord(letter))))
    if text in _WORDS or text == "this":
        p.take()
        return Name(p.since(start), text) if text == "this" else Constant(p.since(start), _WORDS[text])
    if text == "(" and p.peek() == "{":
        from tiling_tui.interpreter.cpp.parse_statements import statement_expression  # The grammar is circular.

        return statement_expression(p)
    if p.accept("("):
        node = _fold(p, start) if "..." in p.texts[start : p.closers.get(start, 0)] else expression(p)
        p.expect(")")
        return node
    if text == "{":
        return listing(p)
    if text == "[":
        from tiling_tui.interpreter.cpp.parse_declarations import lambda_expression  # The grammar is circular.

        return lambda_expression(p)
    if text in _CASTS:
        p.take()
        p.expect("<")
        kind = type_name(p)
        if p.take() not in (">", GLUED):
            raise Mismatch
        p.expect("(")
        value = expression(p)
        p.expect(")")
        return syntax.Cast(p.since(start), kind.type, value, kind.is_reference)
    return base_type(p).type if text in _TYPE_WORDS or text == "typename" else qualified_name(p)


def _fold(p: Cursor, start: int) -> Node:
    """Or any other expression in brackets."""
    before = None if p.text == "..." else assignment(p)
    if before and p.peek() != "...":
        return before
    operator = p.take() if before else p.peek()
    p.expect("...")
    after = assignment(p) if p.accept(operator) else None
    if pattern := after or before:
        return syntax.Fold(p.since(start), operator, pattern, before if after else None)
    raise Mismatch


def number(text: str) -> Any:
    """A literal's value, of the type that C++ gives it."""
    text = text.replace("'", "").lower()
    try:
        if found := _INTEGER.fullmatch(text):
            digits, suffix = found.groups()
            is_decimal = digits[0] != "0"
            value = int(digits, 0 if is_decimal or digits[1:2] in ("x", "b") else 8)
            kinds = (U32, U64) if "u" in suffix else (I32, I64, U64) if is_decimal else (I32, U32, I64, U64)
            return next(k.of(value) for k in kinds if value <= k.highest and (k.bits == 64 or "l" not in suffix))
        real = (float.fromhex if text.startswith("0x") else float)(text.rstrip("flh"))
    except (ValueError, OverflowError, StopIteration):
        raise Mismatch from None
    return FLOAT.of(real) if text[-1] in "fh" else real
