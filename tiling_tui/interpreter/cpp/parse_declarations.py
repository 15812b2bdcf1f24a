"""Variables, functions, classes, enums, aliases and templates."""

from itertools import pairwise
from typing import Literal

from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.cpp import parse_statements
from tiling_tui.interpreter.cpp.cursor import END, GLUED, Cursor, Mismatch
from tiling_tui.interpreter.cpp.parse_expressions import (
    Typed,
    assignment,
    base_type,
    is_name,
    is_surely_a_type,
    listing,
    qualified_name,
    qualifiers,
    template_argument,
    type_name,
    with_bounds,
    with_pointers,
)
from tiling_tui.interpreter.syntax import Declare, Function, Instantiate, Name, Node, Scoped, Template, last_name

Level = Literal["file", "class", "block"]

_CLASS_WORDS = ("struct", "class", "union", "enum")
_AFTER_A_NAME = ("=", ";", ",", "(", "{", "[", ":", ")", END)


def declaration(p: Cursor, level: Level) -> list[Node]:
    """Up to and with its semicolon, or its body."""
    start, template = p.at, None
    while p.accept("template"):
        if p.text != "<":  # An explicit instantiation.
            p.skip_to(";")
            return []
        template = _template(p)  # Of two headings, the first is the class's.
    if p.accept("using"):
        return _using(p, start, template)
    is_typedef = p.accept("typedef")
    nodes: list[Node] = []
    before = p.at
    words = qualifiers(p)
    if "friend" in words and level == "class":
        p.skip_to(";", "{")
        p.skip_brackets()
        return []
    if not words.isdisjoint(_CLASS_WORDS) and (defined := p.attempt(lambda p: _class(p, words, template))):
        nodes.append(defined)
        base = Typed(Name(defined.place, defined.name), words)
        if p.text in (";", "}", END):
            if defined.name.startswith("(") and isinstance(defined, syntax.Class):
                nodes.append(Declare(defined.place, "", base.type))
            p.accept(";")
            return nodes
    else:
        p.go(before)
        base = base_type(p)
        if p.text == ";" and not words.isdisjoint(_CLASS_WORDS):
            _remember(p, last_name(base.type), template, is_type=True)
            return []
        if p.text == "(" and level != "block" and not is_typedef and not _is_bracketed_declarator(p):
            return [_constructor(p, base, start, template, level)]
    while True:
        node = _declarator(p, base, start, template, "block" if is_typedef else level)
        if is_typedef and isinstance(node, Declare):
            p.known.variables.discard(node.name)
            p.known.types.add(node.name)
            node = Declare(node.place, node.name, value=node.type, is_alias=True)
        nodes.append(node)
        if isinstance(node, Function) and node.has_body:
            return nodes
        if not p.accept(","):
            break
    if p.text != END:
        p.expect(";")
    return nodes


def _remember(p: Cursor, name: str, template: Template | None, is_type: bool) -> None:
    if is_type:
        p.known.types.add(name)
    if template:
        p.known.templates.add(name)


def _template(p: Cursor) -> Template:
    start = p.at
    p.expect("<")
    parameters = []
    while p.text not in (">", GLUED):
        at = p.at
        if is_template := p.accept("template"):
            p.descend()
            _template(p)
            p.depth -= 1
        is_type = p.text in ("typename", "class") and p.peek(2) not in ("::", "<")
        kind = None if is_type and p.take() else type_name(p).type
        if _is_bracketed_declarator(p):
            parameters.append(_bracketed_declarator(p, at, kind))
            p.accept(",")
            continue
        is_pack = p.accept("...")
        name = p.take() if is_name(p.text) else f"({p.at})"
        (p.known.templates if is_template else p.known.types if is_type else p.known.variables).add(name)
        default = template_argument(p) if p.accept("=") else None
        parameters.append(Declare(p.since(at), name, kind, default, is_pack=is_pack, is_alias=is_type))
        if not p.accept(","):
            break
    if p.take() not in (">", GLUED):
        raise Mismatch
    return Template(p.since(start), tuple(parameters))


def _using(p: Cursor, start: int, template: Template | None) -> list[Node]:
    node: Node
    if p.accept("namespace"):
        node = syntax.Use(p.since(start), qualified_name(p))
    elif p.peek() == "=":
        name = p.take()
        p.take()
        kind = with_bounds(p, type_name(p).type)
        kind = kind if p.text == ";" else Name(kind.place, "auto")  # A pointer to a function.
        p.skip_to(";")
        _remember(p, name, template, is_type=True)
        node = Declare(p.since(start), name, value=kind, is_alias=True, template=template)
    else:
        node = syntax.Use(p.since(start), base_type(p).type, is_one_name=True)
    p.expect(";")
    return [node]


def _class(p: Cursor, words: frozenset[str], template: Template | None) -> syntax.Class | syntax.Enum:
    start = p.at
    if p.text.isupper() and is_name(p.peek()) and p.peek() != "final" and p.peek(2) in ("{", ":"):
        p.take()  # A macro that sets its visibility.
    head = Name(p.since(start), f"({p.at})") if p.text in ("{", ":") else qualified_name(p, is_type=True)
    p.accept("final")
    bases = []
    while p.text in (":", ","):
        p.take()
        while p.text in ("public", "private", "protected", "virtual"):
            p.take()
        bases.append(base_type(p).type)
    if p.text != "{":
        raise Mismatch
    name, place = last_name(head), p.since(start)
    _remember(p, name, template, is_type=True)
    if "enum" in words:
        is_scoped = "class" in words or "struct" in words
        return syntax.Enum(place, name, bases[0] if bases else None, _enumerators(p), is_scoped)
    if template and isinstance(head, Instantiate):
        template = Template(template.place, template.parameters, head.arguments)
    body = parse_statements.braced(p, "class")
    attributes = [*p.attributes.get(start, ()), *p.attributes.get(p.at, ())]
    alignment = next((int(word) for word in attributes if word.isdecimal() and len(word) < 6), 0)
    return syntax.Class(place, name, tuple(bases), body, template, "union" in words, "packed" in attributes, alignment)


def _enumerators(p: Cursor) -> tuple[Declare, ...]:
    p.expect("{")
    members = []
    while not p.accept("}"):
        start, name = p.at, p.take()
        value = assignment(p) if p.accept("=") else None
        members.append(Declare(p.since(start), name, value=value))
        if p.text != "}":
            p.expect(",")
    return tuple(members)


def _constructor(p: Cursor, head: Typed, start: int, template: Template | None, level: Level) -> Function:
    """Or a destructor, or a conversion: whatever has no type before its name."""
    function = _function(p, head.type, None, head.qualifiers, start, template)
    if not function.has_body:
        if level != "class":
            raise Mismatch
        p.expect(";")
    return function


def _declarator(p: Cursor, base: Typed, start: int, template: Template | None, level: Level) -> Node:
    kind, words, is_reference = typed = with_pointers(p, base)
    if p.text == "[" and last_name(kind) == "auto":
        names = tuple(last_name(entry.value) for entry in listing(p).entries)
        p.known.variables.update(names)
        value = assignment(p) if p.accept("=") else None
        return syntax.Unpack(p.since(start), names, value, is_reference)
    if _is_bracketed_declarator(p):
        return _bracketed_declarator(p, start, kind)
    head = Name(p.since(start), f"({p.at})") if p.text == ":" and level == "class" else qualified_name(p, is_type=True)
    if p.text not in _AFTER_A_NAME:
        raise Mismatch
    if p.text == "(" and level != "block":
        returns = Declare(kind.place, "", kind, is_reference=is_reference)
        opening, function = p.at, p.attempt(lambda p: _function(p, head, returns, words, start, template))
        if function and (level == "class" or function.has_body or _is_prototype(p, function)):
            return function
        p.go(opening)
    name = last_name(head)
    if level == "block" and not isinstance(head, Name):
        raise Mismatch
    if template and isinstance(head, Instantiate):
        template = Template(template.place, template.parameters, head.arguments)
    (p.known.templates if template else p.known.variables).add(name)
    node = _variable(p, f"{last_name(head.owner)}::{name}" if isinstance(head, Scoped) else name, typed, start)
    node.template = template
    if level == "class" and p.accept(":"):
        node.bits = assignment(p)
    if p.text in ("(", "{"):
        node.constructs, node.value = p.text == "(", listing(p)
    elif p.accept("="):
        node.value = assignment(p)
    node.place = p.since(start)
    return node


def _is_bracketed_declarator(p: Cursor) -> bool:
    end = p.closers.get(p.at, 0) if p.text == "(" else 0
    is_pointer = end and p.texts[end - 2] in ("*", "&") and (end == p.at + 3 or p.texts[end - 3] == "::")
    return bool(is_pointer and p.texts[end + 1] in ("(", "["))


def _bracketed_declarator(p: Cursor, start: int, base: Node | None) -> Declare:
    """A reference or pointer to an array, or a pointer to a function, which takes whatever it is given."""
    is_reference, name = p.peek() == "&", p.texts[p.closers[p.at] - 1]
    p.skip_brackets()
    kind: Node = Name(p.since(start), "auto")
    if p.text == "[" and base:
        kind = with_bounds(p, base) if is_reference else syntax.PointerTo(kind.place, with_bounds(p, base))
    while p.text in ("(", "["):
        p.skip_brackets()
    p.accept("const")
    value = (p.attempt(assignment) or template_argument(p)) if p.accept("=") else None
    return Declare(p.since(start), name, kind, value, is_reference=is_reference)


def _variable(p: Cursor, name: str, typed: Typed, start: int) -> Declare:
    kind, words = with_bounds(p, typed.type), typed.qualifiers
    is_const = "const" in words or "constexpr" in words
    return Declare(p.since(start), name, kind, None, is_const, "static" in words, typed.is_reference)


def _is_prototype(p: Cursor, function: Function) -> bool:
    """`T f(U);` declares a function if U is a type, and a variable otherwise."""
    unnamed = [item.type for item in function.parameters if item.name.startswith("(") and item.type]
    return len(unnamed) < max(len(function.parameters), 1) or any(is_surely_a_type(p, kind) for kind in unnamed)


def condition_variable(p: Cursor) -> Node:
    """The declaration in `if (auto x = f())` or in a range `for`."""
    start, base = p.at, base_type(p)
    return _declarator(p, base, start, None, "block")


def _parameters(p: Cursor) -> tuple[Declare, ...]:
    p.expect("(")
    parameters = []
    if p.text == "void" and p.peek() == ")":
        p.take()
    while not p.accept(")"):
        start = p.at
        typed = Typed(Name(p.since(start), "auto"), frozenset()) if p.text == "..." else type_name(p)
        is_pack = p.accept("...")
        if _is_bracketed_declarator(p):
            parameter = _bracketed_declarator(p, start, typed.type)
        else:
            parameter = _variable(p, p.take() if is_name(p.text) else f"({p.at})", typed, start)
        if isinstance(parameter.type, syntax.ArrayOf) and not parameter.is_reference:
            parameter.type = syntax.PointerTo(parameter.place, parameter.type.element)
            parameter.is_const = False
        parameter.is_pack = is_pack
        parameter.value = assignment(p) if p.accept("=") else None
        parameters.append(parameter)
        if p.text != ")":
            p.expect(",")
    return tuple(parameters)


def _function(
    p: Cursor, head: Node, returns: Declare | None, words: frozenset[str], start: int, template: Template | None
) -> Function:
    parameters, place = _parameters(p), p.since(start)
    while p.text.isidentifier() or p.text in ("&", "&&"):
        if not (p.text in ("const", "noexcept", "override", "final", "throw", "&", "&&") or p.text.startswith("__")):
            raise Mismatch
        words |= {p.take()} & {"override"}
        if p.text == "(":
            p.skip_brackets()
    if p.accept("->"):
        typed = type_name(p)
        returns = Declare(place, "", typed.type, is_reference=typed.is_reference)
    if p.accept("="):
        words |= {"=" + p.take()}
    starts: list[syntax.StartMember] = []
    while p.text == ":" or (starts and p.text == ","):
        p.take()
        at, name = p.at, last_name(qualified_name(p, is_type=True))
        arguments = listing(p)
        starts.append(syntax.StartMember(p.since(at), name, arguments))
    if p.text not in ("{", ";"):
        raise Mismatch
    named = head.template if isinstance(head, Instantiate) else head
    if template and isinstance(head, Instantiate):
        template = Template(template.place, template.parameters, head.arguments)
    _remember(p, last_name(head), template, is_type=False)
    p.known.variables.update(parameter.name for parameter in parameters)
    opening, has_body = p.at, p.text == "{"
    if has_body:
        p.skip_brackets()
    body = p.texts[opening : p.at]
    return Function(
        place,
        last_name(head),
        parameters,
        lambda: syntax.Block(place, parse_statements.braced(p.fork(opening), "block") if has_body else (), True),
        mentioned=frozenset(body),
        called=frozenset(word for word, after in pairwise(body) if after in ("(", "<", "<<<")),
        owner=named.owner if isinstance(named, Scoped) else None,
        returns=returns,
        template=template,
        decorators=words,
        starts=tuple(starts),
        has_body=has_body,
    )


def lambda_expression(p: Cursor) -> Node:
    start, end = p.at, p.closers.get(p.at, 0)
    copies, starts = set(), []
    p.take()
    while p.at < end:
        name = p.take()
        name += p.take() if name in ("&", "*") and p.at < end and p.text != "," else ""
        copies.add(name)
        if p.accept("="):
            value = assignment(p)
            arguments = syntax.Listing(value.place, (syntax.Entry(value.place, value),))
            starts.append(syntax.StartMember(value.place, name.lstrip("&"), arguments))
        p.accept(",")
    p.expect("]")
    qualifiers(p)
    parameters = _parameters(p) if p.text == "(" else ()
    qualifiers(p)
    p.accept("noexcept")
    typed = type_name(p) if p.accept("->") else None
    if p.text != "{":
        raise Mismatch
    p.known.variables.update(parameter.name for parameter in parameters)
    opening, place = p.at, p.since(start)
    body = syntax.Block(place, parse_statements.braced(p, "block"), True)
    words = frozenset(p.texts[opening : p.at])
    returns = typed and Declare(place, "", typed.type, is_reference=typed.is_reference)
    return Function(
        place, "", parameters, lambda: body, words, words, None, returns, starts=tuple(starts), copies=frozenset(copies)
    )
