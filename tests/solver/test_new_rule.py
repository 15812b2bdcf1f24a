"""A Constraint that is added to a type's rules binds `solve` and `check` alike."""

import pytest

from tiling_tui.inputs.problem import read_problem
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.interface import Constraint, operator_for
from tiling_tui.operators.registry import TYPES, fields_of, problem_class


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("place", [0, 2])
def test_solve_obeys_a_new_rule_and_stays_optimal(kind, place, monkeypatch):
    document = {"type": kind, **{f.name: 1024 for f in fields_of(kind) if f.group == "shape" and f.required}}
    field = problem_class(kind).result_fields[place]
    usual = solve(document).fields[field]
    as_a_condition = solve(document | {"require": [f"{field} != {usual}"]})

    operator = type(operator_for(read_problem(document).problem))
    added, rules = Constraint("new", (field,), lambda v: v[field] != usual, lambda v: {}), operator.rules
    monkeypatch.setattr(operator, "rules", lambda self: [*rules(self), added])
    solved = solve(document, runners_up=True)

    assert solved.fields["optimal"]
    assert all(found.tiling[field] != usual for found in (solved.detail.best, *solved.detail.runners_up))
    assert solved.fields["estimate"]["time_us"] == as_a_condition.fields["estimate"]["time_us"]


def test_runners_up_are_found_only_on_request_and_change_no_answer():
    document = {"type": "matmul", "M": 1000, "N": 3000, "K": 512}
    plain, asked = solve(document).detail, solve(document, runners_up=True).detail
    assert plain.best == asked.best and asked.runners_up and not plain.runners_up
