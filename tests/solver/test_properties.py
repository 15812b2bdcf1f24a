"""For seeded broken problems: every repair solves, every conflict is minimal, and the search agrees with Z3."""

from itertools import islice

import pytest

from benchmarks.broken_problems import broken_problems
from tiling_tui.core.control import Control
from tiling_tui.core.patches import apply_patch
from tiling_tui.inputs.problem import read_problem
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.interface import operator_for
from tiling_tui.solver.demands import holds, solver_demands
from tiling_tui.solver.repair.trials import ProblemCase
from tiling_tui.solver.searching import Budget
from tiling_tui.solver.smt.model import Claims, domains_for, feasibility
from tiling_tui.solver.smt.mus import has_tiling, with_only
from tiling_tui.solver.unsat import explain_unsat

SEED = 7


def problems(count):
    documents = list(islice(broken_problems(SEED), count))
    return pytest.mark.parametrize("document", documents, ids=[f"{n}-{d['type']}" for n, d in enumerate(documents)])


def all_hold(demands, values):
    return all(holds(demand.constraint, values) for demand in demands)


@problems(30)
def test_the_search_and_z3_agree_on_whether_a_tiling_exists(document):
    problem = read_problem(document).problem
    answer = feasibility(problem, Control())
    assert answer.is_refuted != has_tiling(problem, Control())
    if not answer.is_refuted:
        assert all_hold(solver_demands(problem, operator_for(problem)), problem.shape | answer.tiling)


@problems(10)
def test_conflicts_are_minimal_and_repairs_solve(document):
    reading = read_problem(document)
    if has_tiling(reading.problem, Control()):
        assert solve(document).status == "ok"
        return
    explanation = explain_unsat(ProblemCase(reading, reading.problem, None), Budget(Control(), 0))

    assert explanation.conflicts
    for conflict in explanation.conflicts:
        assert_minimal(reading.problem, conflict)

    fixes = [fix for fix in explanation.findings[0].fixes if fix.patch]
    assert explanation.repair.patch == fixes[0].patch
    for fix in fixes:
        again = solve(apply_patch(document, fix.patch))
        assert again.status == "ok" and fix.verified, fix.patch
        assert again.detail.outcome == fix.outcome
        assert bool(fix.kernel_change) == (fix.applicability == "confirm")
    for found in explanation.findings[1:]:
        assert all(fix in fixes for fix in found.fixes if fix.patch)


def assert_minimal(problem, conflict):
    """The exact search confirms the conflict, and plain integers confirm each way out of it."""
    assert not has_tiling(with_only(problem, conflict.demands), Control())
    model = Claims(problem, domains_for([problem]), Control())
    assert model.ask(model.clauses(conflict.demands)).values is None
    for left_out in conflict.demands:
        rest = [demand for demand in conflict.demands if demand is not left_out]
        values = model.ask(model.clauses(rest)).values
        assert values is not None and all_hold(rest, values), left_out.constraint.name
    assert not holds(conflict.blamed.constraint, conflict.closest)
