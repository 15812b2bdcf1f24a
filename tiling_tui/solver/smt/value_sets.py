"""The values that one result field can take, given everything else that the problem demands."""

from bisect import insort
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import gcd
from operator import itemgetter
from typing import NamedTuple

from tiling_tui.core.control import Control
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.problems import Problem
from tiling_tui.solver.demands import solver_demands
from tiling_tui.solver.smt.model import Claims, domains_for
from tiling_tui.solver.smt.mus import any_tiling
from tiling_tui.solver.smt.nearest import least
from tiling_tui.solver.smt.z3_loader import Z3Unavailable
from tiling_tui.solver.smt.z3_solver import Z3GaveUp
from tiling_tui.terms.arithmetic import Truth, all_of
from tiling_tui.terms.expressions import parse_condition

MOST_TRIED_IN_TURN = 130
MOST_LISTED = 16


class ValueSet(NamedTuple):
    lowest: int
    highest: int
    step: int
    """Every legal value is `lowest` plus a multiple of this."""
    values: tuple[int, ...] | None
    """All of them in order, or None when there are too many to try one by one."""


def legal_set(problem: Problem, field: str, budget: Control) -> ValueSet | None:
    """None when no value is legal. Raises Undecided when they cannot even be bounded."""
    try:
        return _by_z3(problem, field, budget)
    except (Z3GaveUp, Z3Unavailable):
        return _by_search(problem, field, budget)


def _by_search(problem: Problem, field: str, budget: Control) -> ValueSet | None:
    """Tail-free tilings amount to factoring, which is hard for Z3. They are few, so the search can list them."""
    values: list[int] = []
    unseen = [operator_for(problem).ranges()[field]]
    while unseen:
        low, high = unseen.pop()
        between = parse_condition(f"{low} <= {field} <= {high}", [field])
        if tiling := any_tiling(replace(problem, require=(*problem.require, between)), budget):
            insort(values, tiling[field])
            unseen += [(low, tiling[field] - 1), (tiling[field] + 1, high)]
        if len(values) > MOST_TRIED_IN_TURN:
            raise Z3GaveUp
    return ValueSet(values[0], values[-1], _step(values), tuple(values)) if values else None


def _by_z3(problem: Problem, field: str, budget: Control) -> ValueSet | None:
    domains = domains_for([problem])
    model = Claims(problem, domains, budget)
    clauses = model.clauses(solver_demands(problem, operator_for(problem)))
    if (start := model.ask(clauses).values) is None:
        return None
    lowest = least(model, clauses, itemgetter(field), start, domains[field][0])[field]
    highest = least(model, clauses, lambda values: -values[field], start, -domains[field][1])[field]
    unknown, seen = model.values[field], sorted({lowest, start[field], highest})

    def finds_another(where: Truth) -> bool:
        point = model.ask(clauses, where).values
        seen.extend([point[field]] if point else [])
        return point is not None

    proved_step = 1
    with suppress(Z3GaveUp):
        while (step := _step(seen)) > 1 and finds_another(unknown % step != lowest % step):
            pass
        proved_step = step
        if len(candidates := range(lowest, highest + 1, step)) <= MOST_TRIED_IN_TURN:
            legal = tuple(value for value in candidates if value in seen or finds_another(unknown == value))
            return ValueSet(lowest, highest, step, legal)
        while len(seen) <= MOST_LISTED:
            if not finds_another(all_of(unknown != value for value in seen)):
                return ValueSet(lowest, highest, step, tuple(sorted(seen)))
    return ValueSet(lowest, highest, proved_step, None)


def _step(values: Sequence[int]) -> int:
    return gcd(*(value - values[0] for value in values)) or 1
