"""Small changes to one line of C++ that undo the usual mistakes, each with how far-fetched it is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tiling_tui.inputs.operator_folders import code_of

_NAME = r"[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*)*"
_GROUP = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_OPERAND = rf"(?:{_NAME}(?:{_GROUP})?|\d+[uUlL]*|{_GROUP})"
_LITERAL = re.compile(r"(?<![\w.])(\d{1,12})[uUlL]*(?![\w.])")
_QUOTIENT = re.compile(rf"(?<![\w.>)])({_OPERAND}(?:\s*\*\s*{_OPERAND})*)\s*/\s*({_OPERAND})")
_ROUNDED_UP = re.compile(rf"\(\s*({_NAME})\s*\+\s*({_NAME})\s*-\s*1[uU]?\s*\)(?=\s*/\s*\2\b)")
_REMAINDER = re.compile(rf"(?<==)\s*({_NAME})\s*%\s*({_OPERAND})\s*(?=;)")
_SIZEOF = re.compile(r"\s*([*/])\s*sizeof\s*\([^()]*\)")
_COMPARISON = re.compile(r"(?<=\s)(<=|>=|<|>)(?=\s)")
_ARGUMENT = re.compile(rf"(?<=[,({{])\s*((?:this->)?{_NAME})\s*(?=[,)}}*])")
_PRODUCT = re.compile(rf"(?<![\w.>)])({_NAME}(?:\(\))?)(?=\s*[*+]\s*[\w(])")
_NARROW = re.compile(
    r"\b(?:u?int(?:8|16|32)_t|unsigned int|unsigned(?!\s+(?:long|char|short))|int)\b(?!\s*\*|>\s*(?!\())"
)
_OTHER_WAY = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_ROUNDINGS = {"Floor": "Ceil", "Ceil": "Floor", "AlignDown": "AlignUp", "AlignUp": "AlignDown"}
_LENGTHS = re.compile(r"(?i)len|num|count|size|tail|last|rem|left|cur|tile|^n$")

MAX_BLOCKS = 65535
LONGER_FIELDS = {"DataCopyParams": "DataCopyExtParams", "DataCopyPadParams": "DataCopyPadExtParams"}


class Change(NamedTuple):
    cost: float
    kind: str
    """Worded by the catalogue key `project.fix.<kind>`."""
    before: str
    after: str
    line: str
    """The whole new line."""


def changes_to(line: str, names_in_scope: list[str]) -> Iterator[Change]:
    code = code_of(line)

    def changed(cost: float, kind: str, found: re.Match[str], after: str, group: int = 0) -> Change:
        start, end = found.span(group)
        start += len(found[group]) - len(found[group].lstrip()) if after else 0
        return Change(cost, kind, line[start:end].strip(), after, line[:start] + after + line[end:])

    for found in _LITERAL.finditer(code):
        before = code[: found.start()].rstrip()
        if not before.endswith(("GetDim(", "Shape(", "Desc(", "Tensor(", "Sizes(")):
            is_limit = before.endswith(("<", ">", "<=", ">="))
            yield from (changed(cost, "constant", found, str(n), 1) for cost, n in _numbers(int(found[1]), is_limit))
    for found in _QUOTIENT.finditer(code):
        if not re.search(r"-\s*1[uU]?\s*\)$", found[1]):
            yield changed(1, "round_up", found, f"({found[1]} + {found[2]} - 1) / {found[2]}")
    for found in _ROUNDED_UP.finditer(code):
        yield changed(3, "round_down", found, found[1])
    for found in re.finditer("|".join(rf"\b{name}(?=Div|Align|\b)" for name in _ROUNDINGS), code):
        yield changed(1, "replace", found, _ROUNDINGS[found[0]])
    for found in _REMAINDER.finditer(code):
        yield changed(1, "tail", found, f"({found[1]} - 1) % {found[2]} + 1")
    for found in _SIZEOF.finditer(code):
        yield changed(1.5, "remove", found, "")
    for found in _COMPARISON.finditer(code):
        yield changed(2, "replace", found, _OTHER_WAY[found[0]])
    if blocks := re.search(r"SetBlockDim\((.+)\)\s*;", code):
        yield changed(2, "replace", blocks, f"std::min<int64_t>({blocks[1]}, {MAX_BLOCKS})", 1)
    if value := re.search(rf"(?:(?<![=!<>+*/-])=|\bset_\w+\()\s*(?:[\w:<>]+\()?({_NAME})(?=\s*[,;)/])", code):
        yield changed(5, "replace", value, f"{value[1]} / 2", 1)
    sizes = dict.fromkeys(name for name in names_in_scope if name.startswith("sizeof"))
    for found in re.finditer(r"sizeof\s*\([^()]*\)", code):
        yield from (changed(2, "replace", found, size) for size in sizes if size != found[0])
    for found in _ARGUMENT.finditer(code):
        if _LENGTHS.search(found[1]):
            others = [n for n in names_in_scope if n != found[1] and _LENGTHS.search(n) and n not in sizes]
            yield from (changed(2.5 + rank / 2, "tail", found, name, 1) for rank, name in enumerate(others[:5]))
            if re.search(r"Params|InitBuffer|blockLen", code) and "sizeof" not in code:
                yield from (changed(2, "replace", found, f"{found[1]} * {size}", 1) for size in list(sizes)[:2])


def widened(line: str, name: str | None = None) -> str:
    """The line with the type of `name` widened; with no name, the first narrow type that it spells."""
    code = code_of(line)
    for found in _NARROW.finditer(code):
        if name is None or re.match(rf"\s*,?\s*&?\s*(?:\w+(?:\s*=[^,;()]*)?\s*,\s*)*{name}\b", code[found.end() :]):
            bits = 64 if not re.search("8|16", found[0]) else 32
            return f"{line[: found.start()]}{'u' if found[0].startswith('u') else ''}int{bits}_t{line[found.end() :]}"
    return line


def computed_wide(line: str) -> Iterator[str]:
    """The line with one product or sum done in 64 bits, products first."""
    code = code_of(line)
    operands = [f for f in _PRODUCT.finditer(code) if not f[1].endswith("_t") and f[1] not in ("sizeof", "auto")]
    for found in sorted(operands, key=lambda found: not code[found.end() :].lstrip().startswith("*")):
        yield f"{line[: found.start()]}static_cast<int64_t>({found[1]}){line[found.end() :]}"


def names_near(lines: list[str], number: int) -> list[str]:
    """The variables and `sizeof`s that a line could have meant, the nearest above it first."""
    nearby = [*reversed(lines[max(0, number - 40) : number]), *lines[number : number + 20]]
    found = (
        name for line in nearby for name in re.findall(rf"sizeof\s*\([^()]*\)|{_NAME}\b(?![(<:.-])", code_of(line))
    )
    return list(dict.fromkeys(name for name in found if not name.endswith("_t")))


def _numbers(number: int, is_limit: bool) -> Iterator[tuple[float, int]]:
    near = [(0, number + 1), (0.5, number - 1)] if number < 32 or is_limit else []
    near += [(1 + step / 2, number + step) for step in (2, 3, 4, 6)] if 2 <= number < 32 else []
    scaled = [
        (1.5, number * 2),
        (2, number // 2),
        (3, number * 4),
        (3.5, number // 4),
        (4, number * 8),
        (5, number // 8),
    ]
    seen = {number}
    for cost, other in (*near, *(scaled if number > 1 else ())):
        if other not in seen and other >= (0 if number == 1 else 1):
            seen.add(other)
            yield cost + (3 if number < 2 and not is_limit else 0), other
