"""Operators that turn each row into a row, declared as steps. Buffers, passes, cost and kernel follow from the steps.

A row that fits UB is read once, with others. A longer one is read for each statistic, and once more to be written.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.operators.calls import CALLS, FLOATS
from tiling_tui.operators.common_rules import is_left_to_us
from tiling_tui.operators.interface import Allocation, Constraint, Values
from tiling_tui.operators.problems import Document, Objection
from tiling_tui.operators.rows.kernel import FOLDS, MERGED, Instructions, RowKernel, RowProblem, RowProgram

_DTYPES = (*FLOATS, "bfloat16")
_WITH_A_STATISTIC = {"Add": ("Adds", "{}"), "Sub": ("Adds", "-{}"), "Mul": ("Muls", "{}"), "Div": ("Muls", "1.0f / {}")}
_BEFORE_ANY = {"sum": "0.0f", "max": "-FLOAT_MAX", "min": "FLOAT_MAX"}
_BLOCK_BYTES = 32


class Statistic(NamedTuple):
    """One value for each row, from the row as the steps so far have left it."""

    name: str
    fold: str = "sum"
    of_squares: bool = False
    is_mean: bool = False
    is_root: bool = False
    """The square root of the value plus epsilon."""


class Apply(NamedTuple):
    """An elementwise call on the row, with a statistic or a weight as its second operand."""

    call: str
    operand: str | None = None


RowStep = Statistic | Apply


@dataclass(frozen=True, kw_only=True)
class PassProblem(RowProblem):
    steps: ClassVar[tuple[RowStep, ...]]
    """The last is an Apply. An operand that is no statistic is a weight: an input of `cols` elements."""
    is_measured: ClassVar[bool] = False

    def row_kernel(self) -> RowKernel:
        return PassKernel(self)

    @classmethod
    def objections(cls, given: Document, complete: Document, chip: Chip) -> Iterator[Objection]:
        if complete["dtype"] not in _DTYPES:
            facts = {"field": "dtype", "value": complete["dtype"], "choices": _DTYPES}
            yield Objection("value-invalid", facts, "choice", ["dtype"], [("dtype", dtype) for dtype in FLOATS])
        yield from super().objections(given, complete, chip)


class PassKernel(RowKernel):
    problem: PassProblem
    writes_rows = True
    template = "passes"

    def __init__(self, problem: PassProblem) -> None:
        super().__init__(problem)
        self.is_measured = problem.is_measured
        self._statistics = {step.name: step for step in problem.steps if isinstance(step, Statistic)}
        operands = (step.operand for step in problem.steps if isinstance(step, Apply))
        self.weights = tuple(dict.fromkeys(name for name in operands if name and name not in self._statistics))
        self._has_squares = any(statistic.of_squares for statistic in self._statistics.values())

    def buffers(self, values: Values) -> Sequence[Allocation]:
        """Weights come in through the queue of x. `fold` is the work space of the Reduce calls."""
        cols, elements = values["tile_cols"], values["tile_rows"] * values["tile_cols"]
        return [
            *(Allocation(name, elements * self.element_bytes, values["buf_num"]) for name in "xy"),
            *([Allocation("work", elements * self.working_bytes)] if self.widens else []),
            *(
                Allocation(name, cols * self.working_bytes)
                for name in (*self.weights, *["squares"] * self._has_squares)
            ),
            Allocation("fold", cols // 8 + _BLOCK_BYTES),
        ]

    def space(self) -> Sequence[Constraint]:
        one_at_a_time = Constraint(
            "rows-long",
            ("tile_rows", "tile_cols", "cols"),
            lambda v: (v["tile_rows"] == 1) | (v["tile_cols"] >= v["cols"]),
            lambda v: {"variant": "long", **{field: v[field] for field in ("tile_rows", "tile_cols", "cols")}},
        )
        return [one_at_a_time] if is_left_to_us(self.problem) else []

    def passes(self, is_chunked: bool) -> Sequence[Instructions]:
        return [self._instructions(steps) for steps in (self.long_passes() if is_chunked else [self.problem.steps])]

    def long_passes(self) -> list[Sequence[RowStep]]:
        """Each repeats the changes before its statistic, since nothing of the row was kept."""
        steps = self.problem.steps
        ends = [index for index, step in enumerate(steps) if isinstance(step, Statistic)] + [len(steps) - 1]
        return [[*(step for step in steps[:end] if isinstance(step, Apply)), steps[end]] for end in ends]

    def program(self) -> RowProgram:
        statistics, (*gathering, writing) = self._statistics.values(), self.long_passes()
        applied = [self._call_of(step)[0] for step in self.problem.steps if isinstance(step, Apply)]
        has_root = any(statistic.is_root for statistic in statistics)
        figures = {
            "load_weights": self._loads(self.problem.steps, "0"),
            "whole_row": list(self._whole_row()),
            "gathering": [line for steps in gathering for line in self._gathering(steps)],
            "chunk_weights": self._loads(writing, "start"),
            "writing": self._changes(writing, "y"),
            "has_squares": self._has_squares,
        }
        return RowProgram(figures, applied, has_root, any(statistic.is_mean for statistic in statistics))

    def _instructions(self, steps: Sequence[RowStep]) -> Instructions:
        statistics = [step for step in steps if isinstance(step, Statistic)]
        changes = [CALLS[self._call_of(step)[0]].prices for step in steps if isinstance(step, Apply)]
        folding = [f"{'TMUL ' * statistic.of_squares}{FOLDS[statistic.fold][1]}" for statistic in statistics]
        finishing = ["TMULS " * statistic.is_mean + "TADDS TSQRT" * statistic.is_root for statistic in statistics]
        each_element, each_row = (tuple(" ".join(prices).split()) for prices in (changes + folding, finishing))
        return Instructions(each_element, tuple(statistic.fold for statistic in statistics), each_row)

    def _call_of(self, step: Apply) -> tuple[str, list[str]]:
        """With its second operand."""
        if step.operand in self._statistics:
            call, scalar = _WITH_A_STATISTIC[step.call]
            return call, [scalar.format(step.operand)]
        return step.call, [f"{step.operand}Buf_.Get<float>()"] if step.operand else []

    def _changes(self, steps: Sequence[RowStep], last_target: str = "row") -> list[str]:
        """float32 data has no work buffer, so its last change takes it from x to y."""
        calls = [self._call_of(step) for step in steps if isinstance(step, Apply)]
        targets = [*["row"] * (len(calls) - 1), "row" if self.widens else last_target]
        return [
            f"AscendC::{call}({', '.join([target, 'row', *operand, 'count'])});"
            for (call, operand), target in zip(calls, targets, strict=False)
        ]

    def _loads(self, steps: Sequence[RowStep], start: str) -> list[str]:
        used = [name for name in self.weights if any(isinstance(s, Apply) and s.operand == name for s in steps)]
        return [f"LoadWeight({name}Buf_.Get<float>(), {name}Gm_[{start}], count);".replace("[0]", "") for name in used]

    def _whole_row(self) -> Iterator[str]:
        *earlier, last = self.problem.steps
        for step in earlier:
            if isinstance(step, Statistic):
                yield f"const float {step.name} = {_finished(step, _folded(step))};"
            else:
                yield from self._changes([step])
        yield from self._changes([last], "y[r * tileCols_]")

    def _gathering(self, steps: Sequence[RowStep]) -> Iterator[str]:
        statistic = steps[-1]
        assert isinstance(statistic, Statistic)
        body = [
            "const uint32_t count = Smaller<int64_t>(cols_ - start, tileCols_);",
            *self._loads(steps, "start"),
            "auto row = CopyIn(offset + start, 1, count);",
            *self._changes(steps),
            f"{statistic.name} = {MERGED[statistic.fold].format(statistic.name, _folded(statistic))};",
            *([] if self.widens else ["xQueue_.FreeTensor(row);"]),
        ]
        yield f"float {statistic.name} = {_BEFORE_ANY[statistic.fold]};"
        yield "for (int64_t start = 0; start < cols_; start += tileCols_) {"
        yield from (f"    {line}" for line in body)
        yield "}"
        if (finished := _finished(statistic, statistic.name)) != statistic.name:
            yield f"{statistic.name} = {finished};"


def _folded(statistic: Statistic) -> str:
    return f"Row{statistic.fold.title()}({'Squares(row, count)' if statistic.of_squares else 'row'}, count)"


def _finished(statistic: Statistic, value: str) -> str:
    value = f"{value} * inverseCols_" if statistic.is_mean else value
    return f"Root({value} + epsilon_)" if statistic.is_root else value
