"""What a repair may change in a document, and how willingly."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from operator import itemgetter
from typing import Any

from tiling_tui.chips.table import HARDWARE_FIELDS
from tiling_tui.operators.problems import Problem, UbBuffer
from tiling_tui.solver.demands import FieldPath
from tiling_tui.solver.repair.edits import DocumentEdit, OptionKind, value_edit
from tiling_tui.solver.repair.trials import ProblemCase
from tiling_tui.solver.smt.nearest import Target
from tiling_tui.solver.smt.session import Point
from tiling_tui.terms.expressions import Expression, evaluate

SMALLEST_BUFFER_BYTES = 32
MOST_HALVINGS = 10
MOST_BUFFERS_TRIED = 8
"""One by one. Each trial reads the whole document again."""

_BOUND = re.compile(r"(?P<quantity>.*?)\s*(?:[<>=]=|[<>≤≥])\s*\d+\s*")
_LOOSENED = {"<": "<=", "<=": "<=", ">": ">=", ">=": ">=", "==": "=="}


class Resort(IntEnum):
    """A repair of an earlier resort is preferred, however many fields it changes."""

    FIRST = 0
    SECOND = 1
    LAST = 2


@dataclass(frozen=True, eq=False)
class RepairOption:
    """Taking one drops the demand at `path`, and Z3 then finds the value nearest to `target`.

    An option with `rungs` changes the rules themselves, so the document is read again with one of those values.
    """

    kind: OptionKind
    path: FieldPath
    name: str
    current: Any
    resort: Resort
    target: Target | None = None
    rungs: tuple[Any, ...] = ()
    """Nearest first. The last one allows the most."""
    loosened: str = ""
    """For a condition that ends in a bound, its text up to the number."""

    def edit_to(self, new: Any) -> DocumentEdit:
        return DocumentEdit(self.kind, self.path, self.name, self.current, new)

    def edit_at(self, point: Point) -> DocumentEdit:
        if self.target is None:
            return self.edit_to(None)
        value = self.target.quantity(point)
        if self.kind == "value":
            return value_edit(str(self.path[0]), self.name, self.current, value)
        return self.edit_to(f"{self.loosened} {value}" if self.loosened else value)


def value_options(section: str, values: Mapping[str, int], resort: Resort) -> list[RepairOption]:
    return [RepairOption("value", (section, f), f, v, resort, Target(itemgetter(f), v)) for f, v in values.items()]


def shape_options(shape: Mapping[str, int]) -> list[RepairOption]:
    return [RepairOption("shape", (f,), f, v, Resort.LAST, Target(itemgetter(f), v)) for f, v in shape.items()]


def problem_options(case: ProblemCase, kernel_needs: Resort) -> list[RepairOption]:
    """`kernel_needs` is how willingly pins, conditions and buffer counts are changed."""
    problem = case.problem
    options = [*_hardware_options(case), *value_options("fixed", problem.fixed, kernel_needs)]
    options += [_condition_option(problem, i, condition, kernel_needs) for i, condition in enumerate(problem.require)]
    options += _buffer_options(problem, kernel_needs)
    if problem.widened() and problem.tiling is None:
        options.append(RepairOption("extended", ("extended",), "extended", False, Resort.FIRST, rungs=(True,)))
    if problem.handles_tails is False or (problem.handles_tails is None and problem.tiling is not None):
        options.append(RepairOption("tails", ("handles_tails",), "handles_tails", False, Resort.SECOND, rungs=(True,)))
    return options


def _hardware_options(case: ProblemCase) -> Iterator[RepairOption]:
    """A figure only ever goes back to the chip's own. One that the reader did not doubt was probably meant."""
    doubted = [finding.facts.get("field") for finding in case.reading.findings]
    for field in HARDWARE_FIELDS:
        given, real = getattr(case.problem.hardware, field), getattr(case.problem.chip.hardware, field)
        if given != real:
            resort = Resort.FIRST if field in doubted else Resort.SECOND
            yield RepairOption("hardware", (field,), field, given, resort, rungs=(real,))


def _condition_option(problem: Problem, index: int, condition: Expression, resort: Resort) -> RepairOption:
    """A bound such as `base_m * base_n >= 65536` is moved. Any other condition is dropped."""
    path, spelling = ("require", index), _BOUND.fullmatch(condition.text)
    match condition.tree:
        case (comparison, quantity, ("int", bound)) if (
            spelling and comparison in _LOOSENED and quantity[0] != "%" and condition.names - problem.shape.keys()
        ):
            target = Target(lambda values: evaluate(quantity, values), bound)
            loosened = f"{spelling['quantity']} {_LOOSENED[comparison]}"
            return RepairOption("condition", path, condition.text, condition.text, resort, target, loosened=loosened)
    return RepairOption("condition", path, condition.text, condition.text, resort)


def _buffer_options(problem: Problem, resort: Resort) -> Iterator[RepairOption]:
    def weight(buffer: UbBuffer) -> int:
        return buffer.copies * (problem.hardware.UB_SIZE if buffer.bytes.names else int(buffer.bytes.evaluate({})))

    largest = sorted(enumerate(problem.ub_buffers), key=lambda entry: -weight(entry[1]))[:MOST_BUFFERS_TRIED]
    for index, buffer in sorted(largest, key=itemgetter(0)):
        if buffer.copies > 1:
            fewer = tuple(dict.fromkeys((buffer.copies - 1, *_halves(buffer.copies, 1))))
            yield RepairOption(
                "buffer_count", ("ub_buffers", index, "count"), buffer.name, buffer.copies, resort, rungs=fewer
            )
        size = 0 if buffer.bytes.names else buffer.bytes.evaluate({})
        if smaller := _smaller_sizes(size, problem.hardware.UB_SIZE // buffer.copies):
            yield RepairOption(
                "buffer_bytes", ("ub_buffers", index, "bytes"), buffer.name, size, Resort.SECOND, rungs=smaller
            )


def all_buffers_smaller(problem: Problem) -> Iterator[list[DocumentEdit]]:
    """Mildest first: one copy of each, and then each at a half of its size, a quarter, and so on."""
    buffers = list(enumerate(problem.ub_buffers))
    single = [DocumentEdit("buffer_count", ("ub_buffers", i, "count"), b.name, b.copies, 1) for i, b in buffers]
    yield [edit for edit in single if edit.old > 1]
    for halvings in range(1, MOST_HALVINGS + 1):
        edits = []
        for index, buffer in buffers:
            old: Any = buffer.bytes.text if buffer.bytes.names else buffer.bytes.evaluate({})
            new = f"ceil_div({old}, {2**halvings})" if buffer.bytes.names else _halved(old, halvings)
            edits.append(DocumentEdit("buffer_bytes", ("ub_buffers", index, "bytes"), buffer.name, old, new))
        yield [edit for edit in edits if edit.new != edit.old]


def _halved(size: int, times: int) -> int:
    smaller = size >> times
    return max(smaller - smaller % SMALLEST_BUFFER_BYTES, min(size, SMALLEST_BUFFER_BYTES))


def _smaller_sizes(size: int, room: int) -> tuple[int, ...]:
    """Eighths of the room, and then halves. To the byte, the nearest size would leave only the smallest tile."""
    eighths = (room * share // 8 for share in range(8, 0, -1))
    sizes = (*eighths, *_halves(min(size, room // 8), SMALLEST_BUFFER_BYTES))
    aligned = (smaller - smaller % SMALLEST_BUFFER_BYTES for smaller in sizes)
    return tuple(dict.fromkeys(smaller for smaller in aligned if 0 < smaller < size))


def _halves(amount: int, smallest: int) -> Iterator[int]:
    while (amount := amount // 2) >= smallest:
        yield amount
