"""Everything that a tiling must meet, with where each demand comes from."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from tiling_tui.operators.common_rules import condition_constraint, pin_constraint
from tiling_tui.operators.interface import Constraint, Operator, operator_for
from tiling_tui.operators.problems import Problem
from tiling_tui.terms.intervals import span

LARGEST_UNIT = 1024
"""Of any field's alignment."""

FieldPath = tuple[str | int, ...]
"""A place in a canonical document, such as `("fixed", "base_m")` or `("require", 0)`."""

DemandOrigin = Literal["pin", "condition", "rule", "space", "range"]


class Demand(NamedTuple):
    constraint: Constraint
    origin: DemandOrigin
    path: FieldPath = ()
    """Where the user wrote it. Empty for what the user did not write."""


def solver_demands(problem: Problem, operator: Operator) -> list[Demand]:
    """Exactly what the operator's search obeys."""
    ranges = (_range_constraint(field, low, high) for field, (low, high) in operator.ranges().items())
    return [*kernel_demands(problem, operator), *demands_of(operator.space(), "space"), *demands_of(ranges, "range")]


def kernel_demands(problem: Problem, operator: Operator) -> list[Demand]:
    """What any tiling must meet, whoever made it."""
    return [*user_demands(problem), *demands_of(operator.rules(), "rule")]


def user_demands(problem: Problem) -> list[Demand]:
    conditions = [Demand(condition_constraint(c), "condition", ("require", i)) for i, c in enumerate(problem.require)]
    return [*pin_demands(problem.fixed, "fixed"), *conditions]


def pin_demands(values: Mapping[str, int], *section: str) -> list[Demand]:
    return [Demand(pin_constraint(field, value), "pin", (*section, field)) for field, value in values.items()]


def demands_of(constraints: Iterable[Constraint], origin: DemandOrigin) -> list[Demand]:
    return [Demand(constraint, origin) for constraint in constraints]


def holds(constraint: Constraint, values: Mapping[str, int]) -> bool | None:
    """None when it divides by a field that is 0. That field breaks a rule of its own."""
    try:
        return bool(constraint.holds(values))
    except ZeroDivisionError:
        return None


def exceeded_capacity(problem: Problem) -> tuple[Demand, dict[str, int]] | None:
    """A buffer that overflows whatever the fields are, with their least values. Z3 is not needed to see that."""
    operator = operator_for(problem)
    rules = operator.rules()

    def least(field: str, low: int, high: int) -> int:
        own = [rule for rule in rules if rule.fields == (field,) and not rule.needed]
        values = range(low, min(high, low + LARGEST_UNIT) + 1)
        return next((value for value in values if all(rule.holds({field: value}) for rule in own)), low)

    ranges = {field: (least(field, low, high), high) for field, (low, high) in operator.ranges().items()}
    everything = problem.shape | {field: span(*ends) for field, ends in ranges.items()}
    exceeded = next((rule for rule in rules if rule.needed and rule.holds(everything) is False), None)
    lows = problem.shape | {field: low for field, (low, _) in ranges.items()}
    return (Demand(exceeded, "rule"), lows) if exceeded else None


def _range_constraint(field: str, low: int, high: int) -> Constraint:
    return Constraint(
        "range",
        (field,),
        lambda v: (v[field] >= low) & (v[field] <= high),
        lambda v: {"field": field, "value": v[field], "lowest": low, "highest": high},
    )
