"""Asks Z3 whether a problem has any tiling."""

from typing import NamedTuple

from tiling_tui.base.control import Control
from tiling_tui.logic.demands import solver_demands
from tiling_tui.logic.model import Model, domains_for
from tiling_tui.logic.z3_loader import Z3Unavailable
from tiling_tui.logic.z3_solver import Undecided
from tiling_tui.operators.interface import operator_for
from tiling_tui.problem.problems import Problem, Tiling


class Feasibility(NamedTuple):
    """With neither a tiling nor a refutation, Z3 could not tell."""

    tiling: Tiling | None = None
    is_refuted: bool = False


def feasibility(problem: Problem, budget: Control) -> Feasibility:
    try:
        model = Model(problem, domains_for([problem]), budget)
        values = model.ask(model.clauses(solver_demands(problem, operator_for(problem)))).values
    except (Undecided, Z3Unavailable):
        return Feasibility()
    if values is None:
        return Feasibility(is_refuted=True)
    return Feasibility({field: values[field] for field in problem.result_fields})
