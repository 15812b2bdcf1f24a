"""The nearest legal tilings to an illegal one."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tiling_tui.core.text import text
from tiling_tui.operators.interface import Candidate, operator_for
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.solver.demands import Demand, demands_of, holds, kernel_demands, pin_demands
from tiling_tui.solver.judging import Judgement, judged_outcome
from tiling_tui.solver.repair.edits import DocumentEdit, value_edit
from tiling_tui.solver.repair.mcs import Mcs
from tiling_tui.solver.repair.options import Resort, problem_options, value_options
from tiling_tui.solver.repair.repairs import Goal, Remedy, RepairSearch, is_much_faster, try_edits
from tiling_tui.solver.repair.trials import ProblemCase
from tiling_tui.solver.searching import Budget
from tiling_tui.solver.smt.z3_loader import Z3Unavailable
from tiling_tui.solver.smt.z3_solver import Z3GaveUp


def tiling_remedies(case: ProblemCase, judgement: Judgement, best: Candidate | None, budget: Budget) -> list[Remedy]:
    """Best first. The solver's own tiling is among them when it is clearly faster, or when no nearer one is found."""
    budget.begin("repairing")
    chosen = _chosen_fields(case.problem, judgement)
    remedies: list[Remedy] = []
    with suppress(Z3GaveUp, Z3Unavailable):
        goal = Goal(
            demands=partial(_demands, judgement, chosen),
            options=[*value_options("tiling", chosen, Resort.FIRST), *problem_options(case, Resort.SECOND)],
            outcome=judged_outcome,
            given=judgement.tiling,
            more_edits=partial(_derived_edits, judgement, chosen),
        )
        remedies = RepairSearch(case, goal, budget).remedies(
            [*judgement.broken, *(u.demand for u in judgement.reserved)]
        )
    nearest = [remedy for remedy in remedies if remedy.resort == Resort.FIRST]
    solvers = solvers_remedy(case, judgement, best) if best else None
    if solvers and is_much_faster(solvers, nearest):
        remedies.insert(len(nearest), solvers)
    return remedies


def _chosen_fields(problem: Problem, judgement: Judgement) -> dict[str, int]:
    """The fields that the user gave or left at a default. The others follow from these, and move with them."""
    named = {*(problem.tiling or ()), *judgement.operator.complete({})}
    return {field: value for field, value in judgement.tiling.items() if field in named}


def _demands(judgement: Judgement, chosen: Tiling, problem: Problem) -> list[Demand]:
    """A repair also keeps to whatever rules of the solver's own space the tiling already keeps to."""
    operator, values = operator_for(problem), {**problem.shape, **judgement.tiling}
    kept = [constraint for constraint in operator.space() if holds(constraint, values)]
    return [*pin_demands(chosen, "tiling"), *kernel_demands(problem, operator), *demands_of(kept, "space")]


def _derived_edits(judgement: Judgement, chosen: Tiling, mcs: Mcs) -> Sequence[DocumentEdit]:
    return _edits_towards(judgement, mcs.point, [field for field in judgement.tiling if field not in chosen])


def solvers_remedy(case: ProblemCase, judgement: Judgement, best: Candidate) -> Remedy | None:
    for fields in (_chosen_fields(case.problem, judgement), judgement.tiling):
        edits = _edits_towards(judgement, best.tiling, list(fields))
        if remedy := try_edits(case, judged_outcome, edits, Resort.FIRST):
            return remedy._replace(fix=remedy.fix._replace(title=text("logic.title.solvers")))
    return None


def _edits_towards(judgement: Judgement, wanted: Tiling, fields: Sequence[str]) -> list[DocumentEdit]:
    tiling = judgement.tiling
    return [value_edit("tiling", f, tiling[f], wanted[f]) for f in fields if wanted[f] != tiling[f]]
