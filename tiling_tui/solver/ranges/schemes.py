"""A tiling as formulas in the one size that varies, and whether it is legal at every size of a bucket."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any

from tiling_tui.core.control import Control
from tiling_tui.operators.interface import Constraint, operator_for
from tiling_tui.operators.problems import Problem
from tiling_tui.solver.demands import holds, kernel_demands
from tiling_tui.solver.repair.edits import as_written
from tiling_tui.terms.arithmetic import Number
from tiling_tui.terms.expressions import parse_amount
from tiling_tui.terms.symbolic import Claim, TooLarge, unknown

MOST_CHECKED_IN_TURN = 20_000
"""The sizes of one bucket. Beyond this Z3 is asked for a proof."""
SIZES_BETWEEN_POLLS = 256


class OutOfTime(Exception):
    """The limit ran out, or the user stopped the job."""


class Scheme:
    """Each formula may name the shape and the fields before it."""

    def __init__(self, problem: Problem, fields: Mapping[str, int | str]) -> None:
        names = (*problem.shape_fields, *problem.result_fields)
        self._constants = {field: value for field, value in fields.items() if isinstance(value, int)}
        self._formulas = {field: parse_amount(text, names) for field, text in fields.items() if isinstance(text, str)}
        self.written: dict[str, Any] = {field: as_written(field, value) for field, value in self._constants.items()}
        self.written |= {field: formula.text for field, formula in self._formulas.items()}

    def at(self, shape: Mapping[str, Number]) -> dict[str, Number]:
        """The shape with the tiling."""
        values = {**shape, **self._constants}
        for field, formula in self._formulas.items():
            values[field] = formula.evaluate(values)
        return values


class Legality:
    """The hardware's rules, the pins and the conditions. They read the shape from their values, so one set serves."""

    def __init__(self, problem: Problem, field: str, control: Control) -> None:
        self._shape, self._field, self.control = problem.shape, field, control
        self._rules = [demand.constraint for demand in kernel_demands(problem, operator_for(problem))]
        self.used_a_proof = False

    def holds_at(self, values: Mapping[str, int]) -> bool:
        return all(holds(rule, values) for rule in self._rules)

    def first_breach(self, scheme: Scheme, sizes: Sequence[int]) -> int | None:
        """The smallest of these sizes at which the scheme is illegal."""
        if len(sizes) <= MOST_CHECKED_IN_TURN:
            return self._in_turn(scheme, sizes)
        # Within a factor of two, the bounds of the formulas are narrow enough to keep the proof linear.
        from tiling_tui.solver.smt.linear import least_counterexample
        from tiling_tui.solver.smt.z3_loader import Z3Unavailable
        from tiling_tui.solver.smt.z3_solver import Z3GaveUp

        while sizes:
            cut = max(bisect_right(sizes, 2 * sizes[0]), 1)
            piece, sizes = sizes[:cut], sizes[cut:]
            try:
                if len(piece) <= SIZES_BETWEEN_POLLS or not isinstance(piece, range):
                    raise Z3GaveUp
                if self.control.should_stop():
                    raise OutOfTime
                breach = least_counterexample(list(self._open_rules(scheme, piece).values()), self._field, piece)
                self.used_a_proof = True
            except (Z3GaveUp, Z3Unavailable, TooLarge):
                breach = self._in_turn(scheme, piece)
            if breach is not None:
                return breach
        return None

    def _open_rules(self, scheme: Scheme, sizes: Sequence[int]) -> dict[int, Claim | bool]:
        """By its place, what each rule says of the size, unless the bounds of its terms show that it holds."""
        values = scheme.at({**self._shape, self._field: unknown({}, self._field, sizes[0], sizes[-1])})
        truths = {place: rule.holds(values) for place, rule in enumerate(self._rules)}
        return {place: truth for place, truth in truths.items() if truth is not True}

    def _in_turn(self, scheme: Scheme, sizes: Sequence[int]) -> int | None:
        try:
            rules: list[Constraint] = [self._rules[place] for place in self._open_rules(scheme, sizes)]
        except (TooLarge, ZeroDivisionError):
            rules = self._rules
        for count, size in enumerate(sizes if rules else ()):
            if count % SIZES_BETWEEN_POLLS == SIZES_BETWEEN_POLLS - 1 and self.control.should_stop():
                raise OutOfTime
            values = scheme.at({**self._shape, self._field: size})
            if not all(holds(rule, values) for rule in rules):
                return size
        return None
