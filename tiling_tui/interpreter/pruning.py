"""Blanks out of a large file the definitions that its tiling code cannot reach, since parsing them is slow.

Every character that is left keeps its offset.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from tiling_tui.interpreter.syntax import Language

Item = TypeVar("Item")


def spread(names: Iterable[str], links: dict[str, list[Item]], onward: Callable[[Item], Iterable[str]]) -> set[Item]:
    """The items that `links` gives for these names, and for the names that those lead to. It uses `links` up."""
    found: set[Item] = set()
    pending = list(names)
    while pending:
        for item in links.pop(pending.pop(), ()):
            if item not in found:
                found.add(item)
                pending += onward(item)
    return found


PRUNED_ABOVE_CHARACTERS = 128 * 1024

_SOUGHT = ("GetTiling", "get_tiling", "SetAType", "set_a_type")
_WORD = re.compile(r"[^\W\d]\w*")
_ASSIGNED = re.compile(r"\b(\w+) ?[-+*/]?=(?!=)")
_CPP_MARK = re.compile(r"""//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\n]+|\\.)*"?|'\\?.'|\#(?:[^\n\\]+|\\\n?)*|[{};]""")
_CPP_OPEN_SCOPE = re.compile(r"\s*(?:inline\s+)?(?:namespace\b|extern\s*\"C\"\s*$)")
_CPP_HEADING = re.compile(r"[\w\s:<>,*&]{0,300}?\b(?:(\w+)::)?(\w+)\s?(?:(\()|=|\[)")
_CPP_ALWAYS_KEPT = re.compile(r"#|\b(?:enum|struct|class|typedef|using)\b|=[^{(]*,")
_PYTHON_DEFINITION = re.compile(r"^(?:def (\w+)\(.*\n(?:[ \t)].*\n|\n)*|(\w+) = [\w .+*/-]*\n)", re.MULTILINE)


class _Definition(NamedTuple):
    start: int
    end: int
    names: tuple[str, ...]
    is_function: bool


def pruned(code: str, language: Language) -> str:
    if len(code) <= PRUNED_ABOVE_CHARACTERS:
        return code
    definitions = list(_cpp_definitions(code) if language == "cpp" else _python_definitions(code))
    needed = _needed(code, definitions)
    return _blanked(code, (definition for definition in definitions if definition not in needed))


def _cpp_definitions(code: str) -> Iterator[_Definition]:
    """Functions and variables outside any class."""
    depth = start = heading_end = 0
    for mark in _CPP_MARK.finditer(code):
        if depth == 0 and _is_no_definition(code[start : min(mark.start(), start + 300)], mark[0]):
            start = mark.end()
        elif mark[0] == "{":
            heading_end = heading_end if depth else mark.start()
            depth += 1
        elif mark[0] == "}" or (mark[0] == ";" and depth == 0):
            heading_end = heading_end if depth else mark.start()
            depth = max(depth - 1, 0)
            if depth == 0:
                yield from _cpp_definition(code, start, min(heading_end, start + 1000), mark.end())
                start = mark.end()


def _is_no_definition(heading: str, mark: str) -> bool:
    """A comment or a directive between definitions, or the opening of a namespace."""
    return not heading.strip() if mark[0] in "/#" else mark == "{" and bool(_CPP_OPEN_SCOPE.match(heading))


def _cpp_definition(code: str, start: int, heading_end: int, end: int) -> Iterator[_Definition]:
    heading = _CPP_HEADING.match(code, start, heading_end)
    if heading is None or _CPP_ALWAYS_KEPT.search(code, start, heading_end) or code.find("#", start, end) >= 0:
        return
    if not heading[3] or (code[end - 1] == "}" and heading[2] not in ("if", "for", "while", "switch")):
        yield _Definition(start, end, tuple(filter(None, heading.group(1, 2))), bool(heading[3]))


def _python_definitions(code: str) -> Iterator[_Definition]:
    for found in _PYTHON_DEFINITION.finditer(code):
        is_decorated = code.startswith("@", code.rfind("\n", 0, max(found.start() - 1, 0)) + 1)
        if not is_decorated and found[0].count('"""') % 2 == 0 and found[0].count("'''") % 2 == 0:
            yield _Definition(found.start(), found.end(), (found[1] or found[2],), bool(found[1]))


def _needed(code: str, definitions: Sequence[_Definition]) -> set[_Definition]:
    """Those that lead to a tiling object, all that they use, and whatever assigns to a variable among those."""
    words = {definition: set(_WORD.findall(code, definition.start, definition.end)) for definition in definitions}
    users: dict[str, list[_Definition]] = {}
    defining: dict[str, list[_Definition]] = {}
    variables = {name for definition in definitions if not definition.is_function for name in definition.names}
    for definition in definitions:
        assigned = variables.intersection(_ASSIGNED.findall(code, definition.start, definition.end))
        for name in {*definition.names, *assigned}:
            defining.setdefault(name, []).append(definition)
        for word in words[definition]:
            users.setdefault(word, []).append(definition)
    leading = spread(_SOUGHT, users, lambda definition: definition.names)
    mentioned = set(_WORD.findall(_blanked(code, definitions))).union(*(words[definition] for definition in leading))
    return leading | spread(mentioned, defining, words.__getitem__)


def _blanked(code: str, definitions: Iterable[_Definition]) -> str:
    pieces, position = [], 0
    for start, end, _, _ in definitions:
        pieces += [code[position:start], "\n".join(" " * len(line) for line in code[start:end].split("\n"))]
        position = end
    return "".join(pieces) + code[position:]
