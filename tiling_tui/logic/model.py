"""A problem's demands as claims in a Z3 session."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tiling_tui.base.control import Control
from tiling_tui.base.terms import Truth
from tiling_tui.logic.demands import Demand
from tiling_tui.logic.session import Answer, Session, Undecided, key_of
from tiling_tui.logic.symbolic import TooWide
from tiling_tui.operators.interface import Values, operator_for
from tiling_tui.problem.expressions import Tree
from tiling_tui.problem.problems import Problem

Domains = dict[str, tuple[int, int]]

CONDITION_HEADROOM = 4
WIDEST_FOR_A_CONDITION = 2**16


class Clause(NamedTuple):
    demand: Demand
    truth: Truth
    key: int


class Model:
    def __init__(self, problem: Problem, domains: Domains, budget: Control) -> None:
        """A shape field that has a domain is an unknown too."""
        self._shape = problem.shape
        self._session = Session(budget)
        try:
            for field, (low, high) in domains.items():
                self._session.declare(field, low, high)
        except TooWide:
            raise Undecided from None
        self.values: Values = self._shape | self._session.unknowns

    def clauses(self, demands: Iterable[Demand]) -> list[Clause]:
        return [self._clause(demand) for demand in demands]

    def ask(self, clauses: Iterable[Clause], *others: Truth) -> Answer:
        answer = self._session.ask([*(clause.truth for clause in clauses), *others])
        return answer if answer.values is None else Answer({**self._shape, **answer.values})

    def _clause(self, demand: Demand) -> Clause:
        try:
            truth = demand.constraint.holds(self.values)
        except TooWide:
            raise Undecided from None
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
    return {field: (min(ends), max(ends)) for field, ends in points.items()}


def _literals(tree: Tree) -> Iterator[int]:
    if tree[0] == "int":
        yield tree[1]
    elif tree[0] != "name":
        for operand in tree[1:]:
            yield from _literals(operand)
