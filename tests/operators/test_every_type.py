"""What must hold for every registered type. Each test takes only the type's name, so that a new one needs no more."""

import random
from functools import cache

import pytest

from tests.operators.execution import execute
from tests.operators.test_projects_pass import checked_at
from tests.vector.cases import problem_of, searched, small_document, with_demands
from tiling_tui.core.catalogue import UNKNOWN_FIGURE, has_text
from tiling_tui.core.findings import errors
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.solve import solve
from tiling_tui.jobs.validate import validate
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.listing import LANGUAGES, host_code
from tiling_tui.operators.registry import TYPES, problem_class
from tiling_tui.operators.walks import walk_findings, walk_of

pytestmark = pytest.mark.parametrize("kind", TYPES)

SIZE = 24
MATMUL_OPTIONS = [
    {},
    {"kernel": "mix"},
    {"extended": True},
    {"extended": True, "fixed": {"single_core_k": 128}},
    {"extended": True, "fixed": {"schedule": "round_robin"}},
]


def small_documents(kind):
    rng = random.Random(f"every {kind}")
    if kind != "matmul":
        return [with_demands(rng, small_document(rng, kind)) for _ in range(16)]
    chip = {"aic_core_num": 4, "aiv_core_num": 8, "L0C_SIZE": 8192, "L0A_SIZE": 4096, "L0B_SIZE": 4096}
    shapes = [{"M": rng.randint(70, 200), "N": rng.randint(70, 200), "K": rng.randint(130, 250)} for _ in range(2)]
    return [{"type": kind} | chip | shape | options for shape in shapes for options in MATMUL_OPTIONS]


def everyday_document(kind):
    required = [field.name for field in problem_class(kind).own_fields if field.required]
    return {"type": kind, "soc": "910B3"} | dict.fromkeys(required, SIZE)


@cache
def solutions(kind):
    problems = map(problem_of, small_documents(kind))
    found = [(problem, best.tiling) for problem in problems if (best := searched(problem).best)]
    assert len(found) >= 6
    return found


def test_its_answer_passes_its_own_check_at_the_same_estimate(kind):
    document = everyday_document(kind)
    solved = solve(document)
    checked = check_tiling(document | {"tiling": dict(solved.fields)})
    assert (solved.status, solved.fields["optimal"], checked.status) == ("ok", True, "ok")
    assert checked.fields["estimate"] == solved.fields["estimate"]
    assert validate(document).status == "ok" and has_text(f"wizard.operator.{kind}")


def test_its_answers_obey_its_rules_and_walk_cleanly(kind):
    for problem, tiling in solutions(kind):
        assert all(rule.holds({**problem.shape, **tiling}) for rule in operator_for(problem).rules())
        assert errors(walk_findings(problem, tiling)) == [] and walk_of(problem, tiling).unwritten() == 0


def test_its_answers_compute_what_numpy_does(kind):
    for problem, tiling in solutions(kind):
        execute(problem, tiling)


def test_it_emits_code(kind):
    problem, tiling = solutions(kind)[0]
    for language in LANGUAGES:
        code = host_code(problem, tiling, language)
        assert UNKNOWN_FIGURE not in code and "${" not in code
    compile(code, "emitted", "exec")


def test_a_range_gets_buckets_that_cover_it(kind):
    solved = solve(everyday_document(kind) | {problem_class(kind).shape_fields[0]: [16, SIZE]})
    buckets = solved.fields["buckets"]
    assert (buckets[0]["from"], buckets[-1]["to"]) == (16, SIZE)


def test_its_project_passes_check_and_launches_as_solved(kind):
    problem = problem_of(everyday_document(kind))
    tiling = searched(problem).best.tiling
    checked = checked_at(problem, tiling, [SIZE] * len(everyday_document(kind).keys() & problem.shape))
    assert errors(checked.findings) == []
    if "block_dim" in tiling:  # What happens inside the Matmul API is not followed.
        assert (checked.status, checked.fields["launch"]["block_dim"]) == ("ok", tiling["block_dim"])
