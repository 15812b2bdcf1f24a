"""A problem's demands as claims in a Z3 session, and whether any tiling meets them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tiling_tui.core.control import Control
from tiling_tui.operators.interface import Constraint, Values, operator_for
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.solver.demands import Demand, exceeded_capacity, holds, solver_demands
from tiling_tui.solver.smt.session import Domains, Point, Session, key_of
from tiling_tui.solver.smt.z3_loader import Z3Unavailable
from tiling_tui.solver.smt.z3_solver import Z3Answer, Z3GaveUp
from tiling_tui.terms.arithmetic import Truth
from tiling_tui.terms.expressions import Tree
from tiling_tui.terms.symbolic import TooLarge

CONDITION_HEADROOM = 4
WIDEST_FOR_A_CONDITION = 2**16
LIKELY_POINT_LIMIT_MS = 1000

_FOLLOWERS = (("used_core_num", "launch_blocks"), ("launch_blocks", "used_core_num"))
"""Each is at most twice the other. Left behind at its own bound, it would seem to be a conflict of its own."""


class Clause(NamedTuple):
    demand: Demand
    truth: Truth
    key: int


class Claims:
    def __init__(self, problem: Problem, domains: Domains, budget: Control) -> None:
        """A shape field that has a domain is an unknown too."""
        self.shape, self.budget = problem.shape, budget
        try:
            self._session = Session(domains, self.shape | _likely_point(problem, budget), budget)
        except TooLarge:
            raise Z3GaveUp from None
        self.values: Values = self.shape | self._session.unknowns

    def allowance(self, effort: int) -> Callable[[], bool]:
        """Tells whether some of this effort, in Z3's own units and counted from now, is still left."""
        used_up_at = self._session.effort_spent + effort
        return lambda: self._session.effort_spent < used_up_at

    def clauses(self, demands: Iterable[Demand]) -> list[Clause]:
        return [self._clause(demand) for demand in demands]

    def ask(self, clauses: Iterable[Clause], *others: Truth) -> Z3Answer:
        answer = self._session.ask([*(clause.truth for clause in clauses), *others])
        return answer if answer.values is None else Z3Answer({**self.shape, **answer.values})

    def _clause(self, demand: Demand) -> Clause:
        try:
            truth = demand.constraint.holds(self.values)
        except TooLarge:
            raise Z3GaveUp from None
        except ZeroDivisionError:
            truth = False
        return Clause(demand, truth, key_of(truth))


def domains_for(problems: Sequence[Problem], *given: Mapping[str, int]) -> Domains:
    """Wide enough for every tiling of these problems, and for what the user asks for beyond that.

    A pin or a condition that reaches outside the operator's ranges then conflicts with the rule that sets the
    range, which has the arithmetic, and not with a bare bound.
    """
    points: dict[str, list[int]] = {field: [] for field in problems[0].result_fields}
    for problem in problems:
        for field, ends in operator_for(problem).ranges().items():
            points[field] += ends
    for values in (problems[0].fixed, *given):
        for field, value in values.items():
            points[field].append(value)
    highest = {field: max(ends) for field, ends in points.items()}
    for condition in problems[0].require:
        named = [*_literals(condition.tree), *(v for name, v in problems[0].shape.items() if name in condition.names)]
        reach = min(max(named, default=0) + 1, WIDEST_FOR_A_CONDITION)
        for field in condition.names & points.keys():
            points[field] += [1, reach, highest[field] * CONDITION_HEADROOM]
    for leader, follower in _FOLLOWERS:
        if leader in points and max(points[leader]) > operator_for(problems[0]).ranges()[leader][1]:
            points[follower].append(2 * max(points[leader]))
    return {field: (min(ends), max(ends)) for field, ends in points.items()}


def _likely_point(problem: Problem, budget: Control) -> dict[str, int]:
    """The tiling under judgement, or else a small legal one, which leaves room for whatever the user asks for."""
    if problem.tiling is not None:
        return operator_for(problem).complete(problem.tiling)
    plain = replace(
        problem, hardware=problem.chip.hardware, fixed={}, require=(), ub_buffers=(), handles_tails=True, optimize=False
    )
    operator = operator_for(plain)
    if (first := operator.search(budget.side_job(LIKELY_POINT_LIMIT_MS)).best) is None:
        return {}
    point, rules = {**plain.shape, **first.tiling}, [*operator.rules(), *operator.space()]
    while halvable := [field for field in plain.result_fields if point[field] > 1 and _can_halve(point, field, rules)]:
        point[halvable[0]] //= 2
    return point


def _can_halve(point: Point, field: str, rules: Sequence[Constraint]) -> bool:
    halved = {**point, field: point[field] // 2}
    return all(holds(rule, halved) for rule in rules if field in rule.fields)


def _literals(tree: Tree) -> Iterator[int]:
    if tree[0] == "int":
        yield tree[1]
    elif tree[0] != "name":
        for operand in tree[1:]:
            yield from _literals(operand)


class Feasibility(NamedTuple):
    """With neither a tiling nor a refutation, Z3 could not tell."""

    tiling: Tiling | None = None
    is_refuted: bool = False


def feasibility(problem: Problem, budget: Control) -> Feasibility:
    try:
        model = Claims(problem, domains_for([problem]), budget)
        values = model.ask(model.clauses(solver_demands(problem, operator_for(problem)))).values
    except (Z3GaveUp, Z3Unavailable):
        return Feasibility(is_refuted=exceeded_capacity(problem) is not None)
    if values is None:
        return Feasibility(is_refuted=True)
    return Feasibility({field: values[field] for field in problem.result_fields})
