"""The lines that made a fault's figures, in the kernel and across in the host, the likeliest mistake first.

Lines form a graph. A traced run gives the edges along which numbers flowed. The text gives those that leave no trace in
a number: a clamp that did not fire, the condition around a line, a tensor's slice. Lines are ranked by their distance
from the fault, in which a line that only passes a number on counts for little.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from tiling_tui.cann.kernel.outcome import KernelFault
from tiling_tui.cann.project.detail import CaseOutcome
from tiling_tui.cann.project.files import ProjectFiles
from tiling_tui.inputs.operator_folders import code_of
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.provenance import Loss, Origin, loss_of, origin_of

MAX_LINES = 60
MAX_ORIGINS = 4000
NEARBY_LINES = 80
MAX_LINE_LENGTH = 400
DULL = 4.0
"""How much further a line ranks when it decides nothing."""

_DECIDES = re.compile(
    r"[\w)\]]\s*(?:[*/%+&?]|-(?!>)|<<|>>)=?\s*[\w(~]|\s[<>=!]=?\s(?<!\s=\s)|\bGetDim\("
    r"|(?:\bmin|\bmax|M(?:in|ax|IN|AX)|(?i:ceil|floor|align|round|div))\w*(?:<\w+>)?\(|(?:=|#define\s+\w+\s)\s*(?!(?:0|1|32)\b)\d"
)
_CAST = re.compile(
    r"\w+_cast\s*<[^<>]*>|\(\s*(?:__\w+__\s+)?[\w:]+\s*\*\s*\)|^\s*(?:const\s+)?[\w:]+\s*\*\s*(?=\w+\s*=[^=])"
)
_HELPER = re.compile(r"#\s*define\s+\w+\(|\breturn\b[^;]*\b[abxy]\b")
_HANDED_OVER = re.compile(r"(?:set_(\w+)\(|->(\w+)\s*=)\s*(\w+)\)?;")
_CONTROL = re.compile(r"\b(?:if|for|while|OP_CHECK_IF|OP_TILING_CHECK)\b")
_SET = re.compile(
    r"(\w+)(?:\[\w+\])?\s*(?:[-+*/]?=(?!=)|\{(?!\s*$))|\bset_(\w+)\s*\(|#\s*define\s+(\w+)|Params(?:<\w+>)?\s+(\w+)"
)
_OWN_SHARE = re.compile(r"GetBlockIdx\s*\(\s*\)\s*[-+*)]+\s*[\w(;]|\*[\s(]*(?:\w+::)?GetBlockIdx")
_ROUNDS_DOWN = re.compile(r"^(?!.*(?i:\bub|_ub|sizeof|ceil|-\s*1[u\s]*\))).*[\w)]\s*/\s*[\w(].*\*")
_USUAL_MISTAKES = (
    ("ub-overflow", re.compile(r"(?i)\bub.*/|\bub\w*\s*-="), 3.5),
    ("ub-overflow", re.compile(r"(?i)\bub|sizeof"), 1.5),
    ("division-by-zero", re.compile(r"\bif\b.*\breturn\b|OP_CHECK_IF"), 1.5),
    ("dropped-tail", _ROUNDS_DOWN, 4.0),
    ("dropped-tail", re.compile(r"blockLen\s*="), 1.5),
    ("dropped-tail", _OWN_SHARE, 1.0),
    ("dropped-tail", re.compile(r"SetGlobalBuffer"), 0.1),
    ("access-past-tensor", _OWN_SHARE, 1.5),
    ("access-past-tensor", re.compile(r"(?i)(?:process|cur)\w*\s*=\s*(?:this->)?\w*(?:tile|tail)\w*\s*;"), 1.0),
    ("local-tensor-overrun", re.compile(r"(?i)=.*(?:ub|buf)\w*\s*/"), 2.0),
)
"""For a cause, the form of a line that is often behind it, and how much nearer such a line ranks."""

SourceLine = tuple[str, int]


class Blamed(NamedTuple):
    file: str
    line: int
    name: str = ""
    value: int | None = None
    exact: int | None = None
    """Where the number did not fit its type, what it should have been."""


def blamed_lines(files: ProjectFiles, fault: KernelFault, traced: CaseOutcome) -> list[Blamed]:
    graph = _Graph(files, traced.executed)
    first = [Blamed(*_line(fault.place))] if fault.place else []
    for loss in losses_behind(fault, traced)[:2]:
        first += [
            Blamed(*_line(loss.place), loss.name, int(loss.kept), int(loss.exact)),
            *declarations(files, loss)[:1],
        ]
    starts = [(0.0, line[:2]) for line in first[:1]] + [(1.0, line[:2]) for line in first[1:]]
    starts += [(0.0, line) for line in graph.traced(fault.operands)]
    starts += [(min(index * 2.0, 5), _line(place)) for index, place in enumerate(fault.related)]
    starts += [(3.0, line) for line in graph.traced(traced.sent)]
    starts += [(cost, _line(traced.places[name])) for name, cost in _settings(fault).items() if name in traced.places]
    starts += [
        (2.0 if fault.place and fault.cause in ("dropped-tail", "access-past-tensor") else 0.0, line)
        for line in graph.unseen_causes(fault)
    ]
    ranks = {line: distance + graph.dullness(line, fault) for line, distance in graph.distances(starts).items()}
    found: dict[SourceLine, Blamed] = {}
    for line in (*first, *(Blamed(*line) for line in sorted(ranks, key=ranks.__getitem__))):
        if line.file in files and (line[:2] not in found or line.exact is not None):
            found[line[:2]] = line if line.exact is not None else graph.values.get(line[:2], line)
    return list(found.values())[:MAX_LINES]


def losses_behind(fault: KernelFault, outcome: CaseOutcome) -> list[Loss]:
    """Those that reach the fault's figures, then any other large one: an unwritten tail has few figures."""
    direct = [loss for operand in fault.operands if (loss := loss_of(operand))]
    widest = 32 if outcome.wrapped else 16  # In a small case, what passes 32 bits is a constant of no concern here.
    large = [loss for loss in outcome.losses if loss.exact > loss.type.highest and loss.type.bits <= widest]
    return list({(loss.place.file.name, loss.place.line): loss for loss in (*direct, *large)}.values())


def declarations(files: ProjectFiles, loss: Loss) -> list[Blamed]:
    """Where the variable that lost a value may be declared: the nearest above it first, then in the files around."""
    name, here, at = re.escape(re.split(r"\.|->", loss.name)[-1]), loss.place.file.name, loss.place.line
    pattern = re.compile(rf"\b(?:u?int\d*(?:_t)?|unsigned)\s*,?\s*&?\s*(?:\w+\s*(?:=[^,;()]*)?,\s*)*{name}\b")
    found = [
        Blamed(file, number)
        for file in files.opened
        for number, line in enumerate(code_of(files.source(file).text).split("\n"), 1)
        if loss.name and pattern.search(line[:MAX_LINE_LENGTH]) and (str(loss.type.bits) in line or "_t" not in line)
    ]
    is_field = bool(re.search(rf"(?:set_|\.|->){name}\b", files.line(here, at))) and "op_host" in here
    return sorted(found, key=lambda b: ((b.file != here) != is_field, b.line > at, abs(b.line - at)))


def _settings(fault: KernelFault) -> dict[str, float]:
    """How near a fault is to what the host set, which reaches the kernel by no variable."""
    settings = {"key": 0.0 if fault.cause in ("ub-overflow", "value-truncated") else 4.0}
    settings["blocks"] = 1.0 if fault.core else 4.0
    return settings | ({"workspace": 0.0} if "workspace" in map(str, fault.facts.values()) else {})


def _line(place: Place) -> SourceLine:
    return place.file.name, place.line


class _Graph:
    def __init__(self, files: ProjectFiles, executed: Iterable[Place]) -> None:
        self._files, self._ran = files, {_line(place) for place in executed}
        self._code: dict[str, list[str]] = {}
        self._flows: dict[SourceLine, dict[SourceLine, float]] = defaultdict(dict)
        self._seen: set[Origin] = set()
        self.values: dict[SourceLine, Blamed] = {}

    def traced(self, values: Iterable[Any]) -> list[SourceLine]:
        """Adds the edges behind these numbers, and gives the lines that last made them."""
        nearest = self._placed(origin for value in values if (origin := origin_of(value)))
        waiting = list(nearest)
        for origin in waiting:
            if origin in self._seen or len(self._seen) > MAX_ORIGINS or not origin.place:
                continue
            self._seen.add(origin)
            line, name = _line(origin.place), re.split(r"\.|->", origin.name)[-1]
            if name in self._set_by(line) and isinstance(origin.value, int) and "for" not in self._words(line):
                self.values.setdefault(line, Blamed(*line, name, int(origin.value)))
            for cost, earlier in ((0.0, self._placed(origin.parents)), (0.5, self._placed(origin.guards))):
                waiting += earlier
                self._flows[line] |= {_line(other.place): cost for other in earlier if other.place}
        return [_line(origin.place) for origin in nearest if origin.place]

    def distances(self, starts: list[tuple[float, SourceLine]]) -> dict[SourceLine, float]:
        reached: dict[SourceLine, float] = {}
        waiting = [(cost + self._length(line), order, line) for order, (cost, line) in enumerate(starts)]
        heapq.heapify(waiting)
        while waiting and len(reached) < 4 * MAX_LINES:
            distance, order, line = heapq.heappop(waiting)
            if line not in reached and line[0] in self._files:
                reached[line] = distance
                for other, cost in (*self._flows[line].items(), *self._in_text(line)):
                    heapq.heappush(waiting, (distance + cost + self._length(other), order, other))
        return reached

    def dullness(self, line: SourceLine, fault: KernelFault) -> float:
        code = self._text(line)
        usual = next(
            (nearer for cause, form, nearer in _USUAL_MISTAKES if cause == fault.cause and form.search(code)), 0
        )
        if fault.cause == "ub-overflow" and "op_host" in line[0]:  # The buffers are in the message already.
            return -1.5 - usual if self._decides(line) else DULL
        if "TILING_KEY_IS" in code and fault.cause != "tiling-key-not-found" and not self._opens_what_ran(line):
            return 2 * DULL
        if usual or self._decides(line) or re.search(r"_SEL\b|Copy(?:Ext)?Params\b|TILING_KEY_IS", code):
            return (1.0 if re.search(r"\bfor\b", code) else 0.0) - usual * (fault.cause != "ub-overflow")
        return DULL

    def unseen_causes(self, fault: KernelFault) -> Iterator[SourceLine]:
        """For the faults that come from what the code does not do."""
        if fault.cause == "tiling-key-not-found":
            pattern = r"ASCENDC_TPL_\w+_SEL\s*\(|TILING_KEY_IS"
        elif fault.cause == "sync-flag-unpaired":
            pattern = r"\breturn\s*;" if fault.place and "SyncAll" in fault.place.text else r"\bSetFlag\b"
        elif fault.cause == "queue-misuse":
            pattern = r"\b(?:EnQue|FreeTensor)\b"
        elif fault.place is None:  # With nothing written, a length was most likely rounded down to nothing.
            pattern = r"^[^#]*=.*[/%]"
        elif fault.cause in ("dropped-tail", "access-past-tensor"):
            pattern = _OWN_SHARE.pattern
        else:
            return
        # A large operator has a file for each tiling key, and only those that ran can be at fault.
        for file in sorted({file for file, _ in self._ran}) or self._files.opened:
            if "op_host" not in file:
                yield from ((file, n) for n, code in enumerate(self._lines(file), 1) if re.search(pattern, code))

    def _opens_what_ran(self, line: SourceLine) -> bool:
        file, number = line
        body = next((n for n in range(number + 1, number + 4) if self._text((file, n)).strip(" \t{")), number)
        return (file, body) in self._ran

    def _in_text(self, line: SourceLine) -> Iterator[tuple[SourceLine, float]]:
        file, number = line
        code = self._lines(file)
        above = range(number - 1, max(0, number - NEARBY_LINES), -1)
        own = self._set_by(line)
        for word in self._words(line):
            if word not in own and (setter := next((n for n in above if word in self._set_by((file, n))), None)):
                yield (file, setter), 0.5
        for other in range(max(1, number - NEARBY_LINES), min(len(code), number + NEARBY_LINES) + 1) if own else ():
            if not own.isdisjoint(self._set_by((file, other))):
                yield (file, other), 0.5
            elif (
                "op_host" in file
                and other > number
                and re.search(rf"\b(?:{'|'.join(own)})\b[^;,]*\s[<>]=?\s", code[other - 1])
            ):
                yield (file, other), 0.0
        if "op_host" not in file:
            for field in re.findall(r"(?:\.|->)(\w+)\b(?!\s*[(<]\w)", self._text(line)):
                yield from ((setter, 0.0) for setter in self._fields.get(field, ()))
        indent = _indent(self._text(line))
        outer = next((n for n in above if code[n - 1].strip(" \t{") and _indent(code[n - 1]) < indent), None)
        if outer and _CONTROL.search(code[outer - 1]):
            yield (file, outer), 0.0
        for called in re.findall(r"\b(\w+)\(", self._text(line)) if "op_host" in file else ():
            head = next((n for n in above if re.match(rf"\S.*\s{called}\([^;]*$", code[n - 1])), None)
            end = head and next((n for n in range(head, number) if code[n - 1].startswith("}")), None)
            yield from (((file, n), 0.0) for n in range(head + 1, end) if end - head < 12) if head and end else ()

    @cached_property
    def _fields(self) -> dict[str, list[SourceLine]]:
        """Where the host sets each field of the tiling data."""
        setters = defaultdict(list)
        for file in (name for name in self._files.opened if "op_host" in name):
            for number, code in enumerate(self._lines(file), 1):
                for by_call, directly in re.findall(r"\bset_(\w+)\s*\(|(?:\.|->)(\w+)\s*=(?!=)", code):
                    setters[by_call or directly].append((file, number))
        return setters

    def _placed(self, origins: Iterable[Origin]) -> list[Origin]:
        """Passes through the parts of an expression."""
        found, waiting = [], list(dict.fromkeys(origins))
        seen = set(waiting)
        for origin in waiting:
            if origin.place and origin.place.file.name in self._files:
                found.append(origin)
            else:
                fresh = [parent for parent in origin.parents if parent not in seen]
                seen.update(fresh)
                waiting += fresh
        return found

    def _length(self, line: SourceLine) -> float:
        return 1.0 if self._decides(line) else 0.1

    def _decides(self, line: SourceLine) -> bool:
        code = _CAST.sub("", self._text(line))
        if handed := _HANDED_OVER.search(code):  # A field that is given a variable of another name is a decision.
            field, given = ((name or "").replace("_", "").lower() for name in (handed[1] or handed[2], handed[3]))
            return field not in given and given not in field
        return bool(_DECIDES.search(code)) and not _HELPER.search(code)

    def _set_by(self, line: SourceLine) -> frozenset[str]:
        return _names_set(self._text(line))

    def _words(self, line: SourceLine) -> list[str]:
        return list(dict.fromkeys(re.findall(r"[A-Za-z_]\w*", self._text(line))))

    def _text(self, line: SourceLine) -> str:
        code = self._lines(line[0])
        return code[line[1] - 1] if 0 < line[1] <= len(code) else ""

    def _lines(self, file: str) -> list[str]:
        if file not in self._code:
            source = self._files.source(file).text if file in self._files else ""
            self._code[file] = [line[:MAX_LINE_LENGTH] for line in code_of(source).split("\n")]
        return self._code[file]


@lru_cache(maxsize=4096)
def _names_set(code: str) -> frozenset[str]:
    return frozenset("".join(groups) for groups in _SET.findall(code)) - {"else", "const"}


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
