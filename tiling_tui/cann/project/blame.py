"""The lines that made a fault's figures, in the kernel and across in the host."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tiling_tui.cann.kernel.outcome import KernelFault
from tiling_tui.cann.project.detail import Outcome
from tiling_tui.cann.project.files import ProjectFiles
from tiling_tui.inputs.operator_folders import code_of
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.provenance import Loss, loss_of, steps_of

MAX_LINES = 60

_COMPUTES = re.compile(
    r"[\w)\]]\s*(?:[*/%+&?]|-(?!>)|<<|>>)=?\s*[\w(~]|(?i:min|max|ceil|floor|align)\w*(?:<\w+>)?\(|(?:=|#define\s+\w+\s)\s*\d"
)
_LOOP = re.compile(r"\b(?:for|while)\s*\(")


class Blamed(NamedTuple):
    file: str
    line: int
    name: str = ""
    value: int | None = None
    exact: int | None = None
    """Where the number did not fit its type, what it should have been."""


def blamed_lines(files: ProjectFiles, fault: KernelFault, traced: Outcome) -> list[Blamed]:
    """The faulting line, the lines that lost a value, then the rest from near to far. Lines that only copy go last."""
    found: dict[tuple[str, int], Blamed] = {}

    def add(lines: Iterable[Blamed]) -> None:
        for line in lines:
            if line.file in files and (earlier := found.setdefault(line[:2], line)).value is None:
                found[line[:2]] = line if line.value is not None else earlier

    def computes(line: Blamed) -> bool:
        return line.file in files and bool(_COMPUTES.search(code_of(files.line(line.file, line.line))))

    add(_at(place) for place in [fault.place] if place)
    for loss in losses_behind(fault, traced)[:2]:
        add([_at(loss.place, loss.name, int(loss.kept), int(loss.exact))])
        add(declarations(files, loss)[:1] if loss.name else ())
    near = list(_steps(files, fault.operands))
    guards = list(_steps(files, fault.operands, with_guards=True))
    sent = list(_steps(files, traced.sent))
    add(_at(place) for place in fault.related[:1])
    add(filter(computes, near))
    add(_at(place) for place in fault.related[1:])
    add(filter(computes, (*guards, *sent)))
    add(_other_assignments(files, list(found.values())))
    add(_loops(files, list(found.values())))
    add((*near, *guards, *sent))
    add(_divisions(files) if fault.place is None else ())
    return list(found.values())[:MAX_LINES]


def losses_behind(fault: KernelFault, outcome: Outcome) -> list[Loss]:
    """Those that reach the fault's figures, then any other large one: an unwritten tail has few figures."""
    direct = [loss for operand in fault.operands if (loss := loss_of(operand))]
    large = [loss for loss in outcome.losses if loss.exact > loss.type.highest and loss.type.bits < 64]
    return list({(loss.place.file.name, loss.place.line): loss for loss in (*direct, *large)}.values())


def declarations(files: ProjectFiles, loss: Loss) -> list[Blamed]:
    """Where the variable that lost a value may be declared: the nearest above it first, then in the files around."""
    name, here, at = re.escape(re.split(r"\.|->", loss.name)[-1]), loss.place.file.name, loss.place.line
    pattern = re.compile(rf"\b(?:u?int\d*(?:_t)?|unsigned)\s*,?\s*&?\s*(?:\w+(?:\s*=[^,;()]*)?\s*,\s*)*{name}\b")
    found = [
        Blamed(file, number)
        for file in files.opened
        for number, line in enumerate(code_of(files.source(file).text).split("\n"), 1)
        if loss.name and pattern.search(line) and (str(loss.type.bits) in line or "_t" not in line)
    ]
    is_field = bool(re.search(rf"(?:set_|\.|->){name}\b", files.line(here, at))) and "op_host" in here
    return sorted(found, key=lambda b: ((b.file != here) != is_field, b.line > at, abs(b.line - at)))


def _at(place: Place, name: str = "", value: int | None = None, exact: int | None = None) -> Blamed:
    return Blamed(place.file.name, place.line, name, value, exact)


def _steps(files: ProjectFiles, values: Iterable[Any], *, with_guards: bool = False) -> Iterator[Blamed]:
    """A line gets a value only for the name that it sets, and not for an argument or a loop's counter."""
    for step in steps_of(*values, with_guards=with_guards):
        if step.place and step.place.file.name in files:
            name, line = re.escape(re.split(r"\.|->", step.name)[-1]), files.line(step.place.file.name, step.place.line)
            sets = name and re.search(rf"\b{name}\s*(?:[-+*/]?=(?!=)|\{{)|\bset_{name}\s*\(", line) and not _LOOP.search(line)
            yield _at(step.place, step.name, int(step.value) if sets and isinstance(step.value, int) else None)


def _other_assignments(files: ProjectFiles, lines: list[Blamed]) -> Iterator[Blamed]:
    """A clamp that did not fire leaves no trace in the figures."""
    for file in dict.fromkeys(line.file for line in lines):
        if names := {re.escape(line.name) for line in lines if line.file == file and line.name}:
            pattern = re.compile(rf"\b(?:{'|'.join(sorted(names))})\s*[-+*/]?=(?!=)")
            code = code_of(files.source(file).text).split("\n")
            for number, line in enumerate(code, 1):
                if pattern.search(line):
                    yield Blamed(file, number)
                    if re.search(r"\bif\s*\(", code[number - 2]):
                        yield Blamed(file, number - 1)


def _divisions(files: ProjectFiles) -> Iterator[Blamed]:
    """With no line to start from, a length that was rounded down to nothing is the likeliest cause."""
    for file in (name for name in files.opened if "op_kernel" in name):
        code = enumerate(code_of(files.source(file).text).split("\n"), 1)
        yield from (Blamed(file, number) for number, line in code if re.search(r"^[^#]*=.*[/%]", line))


def _loops(files: ProjectFiles, lines: list[Blamed]) -> Iterator[Blamed]:
    """How often a loop turns decides what is written, though no figure of a write need come from it."""
    for file in dict.fromkeys(line.file for line in lines if "op_host" not in line.file):
        code = list(enumerate(code_of(files.source(file).text).split("\n"), 1))
        heads = [(number, line) for number, line in code if _LOOP.search(line)]
        bounds = {name for _, line in heads for name in re.findall(r"[A-Za-z_]\w+", line)}
        yield from (Blamed(file, n) for n, line in code if bounds.intersection(re.findall(r"(\w+)\s*=(?!=)", line)))
