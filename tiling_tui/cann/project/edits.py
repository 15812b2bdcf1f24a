"""Small changes to one line of C++ that undo the usual mistakes, each with how far-fetched it is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tiling_tui.cann.project.host import MAX_BLOCKS
from tiling_tui.inputs.operator_folders import code_of

_NAME = r"[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*)*"
_GROUP = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_OPERAND = rf"(?:{_NAME}(?:{_GROUP})?|\d+[uUlL]*|{_GROUP})"
_LITERAL = re.compile(r"(?<![\w.])(\d{1,12})[uUlL]*(?![\w.])")
_QUOTIENT = re.compile(rf"(?<![\w.>)])({_OPERAND}(?:\s*\*\s*{_OPERAND})*)\s*/\s*({_OPERAND})")
_ROUNDED_UP = re.compile(rf"\(\s*({_NAME})\s*\+\s*({_NAME})\s*-\s*1[uU]?\s*\)(?=\s*/\s*\2\b)")
_REMAINDER = re.compile(rf"(?<==)\s*({_NAME})\s*%\s*({_OPERAND})\s*(?=;)")
_TERM = re.compile(r"\s*(?:[-+]\s*\d{1,2}|[*/]\s*2)\b(?=\s*[);,])")
_STATES_A_FACT = re.compile(
    r"(?i)(?:size_?of\w*|type\w*(?:size|len|bytes)\w*|block_?(?:size|bytes))\s*=\s*(?:[1248]|32)u?\s*;"
)
_SIZEOF = re.compile(r"\s*([*/])\s*sizeof\s*\([^()]*\)")
_COMPARISON = re.compile(r"(?<=\s)(<=|>=|<|>)(?=\s)")
_ARGUMENT = re.compile(rf"(?<=[,({{=])\s*((?:this->)?{_NAME})\s*(?=[,)}}*;])")
_PRODUCT = re.compile(rf"(?<![\w.>)])({_NAME}(?:\(\))?)(?=\s*[*+]\s*[\w(])")
_NARROW = re.compile(
    r"\b(?:u?int(?:8|16|32)_t|unsigned int|unsigned(?!\s+(?:long|char|short))|int)\b(?!\s*\*|>\s*(?!\())"
)
_OTHER_WAY = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_ROUNDINGS = {"Floor": "Ceil", "Ceil": "Floor", "AlignDown": "AlignUp", "AlignUp": "AlignDown"}
_LENGTHS = re.compile(r"(?i)len|num|count|cnt|size|tail|last|rem|left|cur|tile|^n(?:_|$)")
_TAILS = re.compile(r"(?i)tail|last|rem|left|cur|actual|valid|process")
_TAKES_A_LENGTH = re.compile(r"(?i)copy|compute|params|blockLen|(?:process|cur)\w*\s*=")

LONGER_FIELDS = {"DataCopyParams": "DataCopyExtParams", "DataCopyPadParams": "DataCopyPadExtParams"}


class CandidateEdit(NamedTuple):
    cost: float
    kind: str
    """Worded by the catalogue key `project.fix.<kind>`."""
    before: str
    after: str
    line: str
    """The whole new line."""


def changes_to(line: str, names_in_scope: list[str], cause: str, *, on_host: bool) -> Iterator[CandidateEdit]:
    """Only sizes are checked afterwards, so a change that could pass by moving the wrong data is never proposed."""
    code = code_of(line)

    def changed(cost: float, kind: str, found: re.Match[str], after: str, group: int = 0) -> CandidateEdit:
        start, end = found.span(group)
        start += len(found[group]) - len(found[group].lstrip()) if after else 0
        return CandidateEdit(cost, kind, line[start:end].strip(), after, line[:start] + after + line[end:])

    if cause == "tiling-key-not-found":
        for found in _TERM.finditer(code) if "SetTilingKey" in code else ():
            yield changed(1, "remove", found, "")
        for found in re.finditer(r"_(?:UINT|BOOL|DTYPE|DATATYPE)_SEL\s*\(\s*(\w+)([^()]*)", code):
            declared = [name.partition("=")[2] for name in names_in_scope if name.startswith(f"{found[1]}=")]
            for value in (value for value in declared if value not in re.findall(r"\w+", found[2])):
                yield changed(0, "build_key", found, f"{found[2]}, {value}", 2)._replace(after=f"{found[1]} = {value}")
        return
    sizes_a_buffer = bool(re.search(r"InitBuffer|constexpr|#\s*define|(?i:round|align|ceil)", code))
    for found in _LITERAL.finditer(code):
        before = code[: found.start()].rstrip()
        is_limit = before.endswith(("<", ">", "<=", ">="))
        is_index = before.endswith(("GetDim(", "Shape(", "Desc(", "Tensor(", "Sizes(", "["))
        is_paired = re.search(rf"/\s*{found[1]}\s*\)?\s*\*\s*{found[1]}\b", code)  # `n / 8 * 8` has one unit.
        if (
            not is_index
            and not is_paired
            and not _STATES_A_FACT.search(code)
            and (on_host or is_limit or sizes_a_buffer)
        ):
            # A buffer that is made larger can hide a wrong offset into it.
            doubt = 3 * ("InitBuffer" in code) - 2 * is_limit
            numbers = _numbers(int(found[1]), is_limit)
            yield from (changed(cost + doubt, "constant", found, str(number), 1) for cost, number in numbers)
    if cause in ("dropped-tail", "division-by-zero", "block-dim-out-of-range", "local-tensor-overrun"):
        for found in _QUOTIENT.finditer(code):
            if not re.search(r"-\s*1[uU]?\s*\)$", found[1]) and not found[2].startswith("sizeof"):
                yield changed(1, "round_up", found, f"({found[1]} + {found[2]} - 1) / {found[2]}")
    for found in _TERM.finditer(code) if on_host or re.search("InitBuffer|GetBlockIdx", code) else ():
        if not re.match(r"\s*\)\s*/", code[found.end() :]):  # That would be the end of a rounding up.
            yield changed(0.5, "remove", found, "")
    for found in _ROUNDED_UP.finditer(code):
        yield changed(3, "round_down", found, found[1])
    for found in re.finditer("|".join(rf"\b{name}(?=Div|Align|\b)" for name in _ROUNDINGS), code):
        yield changed(1, "replace", found, _ROUNDINGS[found[0]])
    for found in _REMAINDER.finditer(code):
        yield changed(1, "tail", found, f"({found[1]} - 1) % {found[2]} + 1")
    for found in _SIZEOF.finditer(code):
        yield changed(1, "remove", found, "")
    for found in _COMPARISON.finditer(code) if not (on_host and re.search(r"\bfor\b", code)) else ():
        yield changed(1.5, "replace", found, _OTHER_WAY[found[0]])
    if cause == "block-dim-out-of-range" and (blocks := re.search(r"SetBlockDim\((.+)\)\s*;", code)):
        yield changed(2, "replace", blocks, f"std::min<int64_t>({blocks[1]}, {MAX_BLOCKS})", 1)
    if on_host and cause == "ub-overflow" and (budget := re.search(r"(?i)[=(,]\s*(ub\w*)(?=\s*[,;)/])", code)):
        yield changed(5, "replace", budget, f"{budget[1]} / 2", 1)
    sizes = list(dict.fromkeys(name for name in names_in_scope if name.startswith("sizeof")))
    for found in re.finditer(r"sizeof\s*\([^()]*\)", code):
        yield from (changed(2, "replace", found, size) for size in sizes if size != found[0])
    for found in _ARGUMENT.finditer(code) if not on_host else ():
        if not _LENGTHS.search(found[1]):
            continue
        if re.search(r"Params|InitBuffer|blockLen", code) and "sizeof" not in code:
            yield from (changed(1.5, "replace", found, f"{found[1]} * {size}", 1) for size in sizes[:2])
        if _TAKES_A_LENGTH.search(code) and cause in ("dropped-tail", "access-past-tensor"):
            others = [n for n in names_in_scope if n != found[1] and _LENGTHS.search(n) and n not in sizes]
            others.sort(key=lambda name: not _TAILS.search(name))
            yield from (changed(1.5 + rank / 2, "tail", found, name, 1) for rank, name in enumerate(others[:5]))


def declared_key_values(code: str) -> list[str]:
    """As `name=value`, for each value that a template key's parameter may take."""
    found = []
    for kind, name, listed in re.findall(r"ASCENDC_TPL_(\w+)_DECL\s*\(\s*(\w+)\s*,([^()]*)\)", code):
        values = re.findall(r"\w+", listed)
        found += [f"{name}={value}" for value in (values[2:] if kind == "UINT" else values)]
    return found


def widened(line: str, name: str | None = None) -> str:
    """The line with the type of `name` widened; with no name, the first narrow type that it spells."""
    code = code_of(line)
    for found in _NARROW.finditer(code):
        if name is None or re.match(rf"\s*,?\s*&?\s*(?:\w+\s*(?:=[^,;()]*)?,\s*)*{name}\b", code[found.end() :]):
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
    """The lengths and `sizeof`s that a line could have meant, its own function's first, then the members."""
    start = next((n for n in range(number - 1, max(0, number - 80), -1) if "__aicore__" in lines[n - 1]), number - 40)
    members = [line for line in lines[number:] if re.fullmatch(r"\s*u?int\d*_t\s[\w\s,]+(?:=\s*0)?;\s*", code_of(line))]
    nearby = [*reversed(lines[max(0, start - 1) : number + 3]), *members]
    found = (
        name for line in nearby for name in re.findall(rf"sizeof\s*\([^()]*\)|{_NAME}\b(?![(<:.-])", code_of(line))
    )
    sizes = re.findall(r"sizeof\s*\([^()]*\)", code_of("\n".join(lines)))
    sizes += ["sizeof(T)"] if any(re.search(r"typename T\b", line) for line in lines) else []
    passed = {
        name for line in nearby if _TAKES_A_LENGTH.search(line) for name in re.findall(rf"({_NAME})\s*\)\s*;", line)
    }
    lengths = (name for name in found if name in passed or _TAILS.search(name) or name.startswith("sizeof"))
    return list(dict.fromkeys(name for name in (*lengths, *sizes) if not name.endswith("_t")))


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
