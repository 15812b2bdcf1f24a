"""Every independent reason why a problem has no tiling, each cut down until no part of it can be left out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from tiling_tui.core.control import Control
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.solver.demands import Demand, user_demands
from tiling_tui.solver.searching import Budget
from tiling_tui.solver.smt.model import Claims, Clause
from tiling_tui.solver.smt.nearest import least
from tiling_tui.solver.smt.session import Point
from tiling_tui.solver.smt.z3_solver import Z3GaveUp

MAX_CONFLICTS = 12
EFFORT_ON_CONFLICTS = 8_000_000

_KEPT_LONGEST = ("pin", "condition", "rule", "space", "range")
"""Of two ways to state a conflict, the one in the earlier kinds of demand tells the user more."""


class Mus(NamedTuple):
    """A minimal unsatisfiable subset of the demands, which the user is shown as one conflict."""

    demands: tuple[Demand, ...]
    """They cannot hold together, and without any one of them the rest can."""
    blamed: Demand | None = None
    """The one whose arithmetic explains it best. None when Z3 could not tell which rules take part."""
    closest: Point | None = None
    """Values that meet all but `blamed`."""
    is_least: bool = False
    """Whether `blamed` is a capacity, and `closest` is proved to need the fewest bytes of it."""
    is_minimal: bool = True
    """False when Z3 could not tell whether one of the demands is needed, so that it was kept."""

    @property
    def users(self) -> list[Demand]:
        return [demand for demand in self.demands if demand.path]


def independent_muses(model: Claims, clauses: Sequence[Clause]) -> Iterator[Mus]:
    """Two conflicts are independent when they blame different rules or share no pin or condition.

    Raises Undecided when there may be more than it has given.
    """
    has_effort_left = model.allowance(EFFORT_ON_CONFLICTS)
    for conflict in islice(_in_rounds(model, clauses), MAX_CONFLICTS):
        yield conflict
        if not has_effort_left():
            raise Z3GaveUp


def _in_rounds(model: Claims, clauses: Sequence[Clause]) -> Iterator[Mus]:
    """Each round has every rule again, and none of the pins and conditions that are already in a conflict."""
    spent: list[Demand] = []
    while True:
        spent_before = len(spent)
        for conflict in _by_blamed_rule(model, [clause for clause in clauses if clause.demand not in spent], clauses):
            spent += conflict.users or conflict.demands
            yield conflict
        if len(spent) == spent_before:
            return


def _by_blamed_rule(model: Claims, remaining: list[Clause], whole: Sequence[Clause]) -> Iterator[Mus]:
    while core := _core_in_plainest_terms(model, remaining):
        core, is_minimal = _cut_down(model, core)
        blamed = max(core, key=lambda clause: _blame_rank(clause.demand, core, set(model.shape)))
        conflict = _with_figures(model, core, blamed, whole)._replace(is_minimal=is_minimal)
        yield conflict
        remaining = [c for c in remaining if c is not blamed and not _would_repeat(c.demand, conflict)]


def _would_repeat(demand: Demand, conflict: Mus) -> bool:
    """Whether a conflict with this demand in it would only be the same one in other words."""
    if demand.origin == "range":
        return True  # The ranges follow from the rules, the blamed one among them.
    return not conflict.users and len(demand.constraint.fields) > 1 and demand in conflict.demands


def _cut_down(model: Claims, core: list[Clause]) -> tuple[list[Clause], bool]:
    """With whether each clause that is left was seen to be needed."""
    needed: list[Clause] = []
    is_minimal = True
    while core:
        *core, suspect = core
        try:
            answer = model.ask([*needed, *core])
        except Z3GaveUp:
            answer, is_minimal = None, False
        if answer and answer.values is None:
            core = [clause for clause in core if clause.key in answer.core]
        else:
            needed.insert(0, suspect)
    return needed, is_minimal


def _core_in_plainest_terms(model: Claims, clauses: Sequence[Clause]) -> list[Clause]:
    """Empty when the clauses can all hold."""
    if model.ask(clauses).values is not None:
        return []
    asked: list[Clause] = []
    for origin in _KEPT_LONGEST:
        asked += [clause for clause in clauses if clause.demand.origin == origin]
        if (answer := model.ask(asked)).values is None:
            break
    return [clause for clause in asked if clause.key in answer.core]


def _blame_rank(demand: Demand, core: Sequence[Clause], shape_fields: set[str]) -> tuple[int, ...]:
    constraint = demand.constraint
    asked_about = {field for clause in core if clause.demand.path for field in clause.demand.constraint.fields}
    asked_about = asked_about or shape_fields
    return (
        constraint.needed is not None,
        not demand.path,
        demand.origin != "range",
        len(asked_about.intersection(constraint.fields)),
        bool(constraint.hardware_fields),
        demand.origin != "pin",
    )


def _with_figures(model: Claims, core: Sequence[Clause], blamed: Clause, whole: Sequence[Clause]) -> Mus:
    """The closest values keep the user's other pins too, so that they describe the tiling that the user has in mind."""
    kept = [clause for clause in core if clause is not blamed]
    conflict = Mus(tuple(clause.demand for clause in core), blamed.demand, model.ask(kept).values)
    others = [clause for clause in whole if all(clause is not member for member in core)]
    users = [clause for clause in others if clause.demand.path]
    basic = [clause for clause in others if _is_basic(clause.demand)]
    rest = [clause for clause in others if not clause.demand.path and not _is_basic(clause.demand)]
    with suppress(Z3GaveUp):
        for wanted in (basic, users if conflict.users else [], rest):
            kept += _as_many_as_hold(model, kept, wanted)
            conflict = conflict._replace(closest=model.ask(kept).values)
        if conflict.closest and (needed := blamed.demand.constraint.needed):
            return conflict._replace(closest=least(model, kept, needed, conflict.closest, 0), is_least=True)
    return conflict


def _is_basic(demand: Demand) -> bool:
    """A rule such as an alignment, without which the figures would not be those of a real block."""
    return demand.origin == "rule" and len(demand.constraint.fields) == 1 and not demand.constraint.needed


def _as_many_as_hold(model: Claims, kept: Sequence[Clause], wanted: Sequence[Clause]) -> list[Clause]:
    wanted = list(wanted)
    while (answer := model.ask([*kept, *wanted])).values is None:
        dropped = next(clause for clause in reversed(wanted) if clause.key in answer.core)
        wanted = [clause for clause in wanted if clause is not dropped]
    return wanted


def mus_by_search(problem: Problem, budget: Budget) -> Mus:
    """For when Z3 gives up: the fewest pins and conditions with which the exact search still finds nothing."""
    kept = user_demands(problem)
    pending = [kept]
    while pending and not budget.should_stop():
        suspects = pending.pop()
        rest = [demand for demand in kept if demand not in suspects]
        with suppress(Z3GaveUp):
            if suspects and not has_tiling(with_only(problem, rest), budget.part(0.5)):
                kept = rest
                continue
        if len(suspects) > 1:
            pending += [suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]]
    return Mus(tuple(kept))


def with_only(problem: Problem, demands: Sequence[Demand]) -> Problem:
    """The problem with no other pins and conditions than these."""
    paths = {demand.path for demand in demands}
    return replace(
        problem,
        fixed={field: value for field, value in problem.fixed.items() if ("fixed", field) in paths},
        require=tuple(condition for i, condition in enumerate(problem.require) if ("require", i) in paths),
    )


def has_tiling(problem: Problem, budget: Control) -> bool:
    return any_tiling(problem, budget) is not None


def any_tiling(problem: Problem, budget: Control) -> Tiling | None:
    outcome = operator_for(replace(problem, optimize=False)).search(budget)
    if outcome.best is None and not outcome.complete:
        raise Z3GaveUp
    return outcome.best.tiling if outcome.best else None
