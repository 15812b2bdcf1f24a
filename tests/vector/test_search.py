import random
from dataclasses import replace
from itertools import product

import pytest

from tests.vector.cases import problem_of, searched, small_document, with_demands
from tiling_tui.chips.dtypes import BYTES
from tiling_tui.core.control import Cancelled, Control
from tiling_tui.operators import box_search
from tiling_tui.operators.common_rules import user_constraints
from tiling_tui.operators.interface import operator_for
from tiling_tui.solver.smt.model import feasibility
from tiling_tui.terms.arithmetic import ceil_div

KINDS = ("vector", "reduce", "pdist", "layer_norm")
LARGE = {"type": "vector", "soc": "Ascend910B3", "total_length": 3_000_001}


def vector_tilings(problem):
    total, step = problem.total_length, 32 // BYTES[problem.dtype]
    longest = problem.hardware.UB_SIZE // (BYTES[problem.dtype] * (problem.num_inputs + problem.num_outputs))
    for share in range(1, total + longest + 1):
        cores = ceil_div(total, share)
        if cores > problem.hardware.aiv_core_num or (cores > 1 and share % step):
            continue
        for buffers, length in product((1, 2), range(step, longest + 1, step)):
            turns = ceil_div(share, buffers * length)
            fields = (cores, turns, buffers, length, share, total - (cores - 1) * share)
            yield dict(
                zip(problem.result_fields, (*fields, int(cores * turns * buffers * length == total)), strict=True)
            )


def row_tilings(problem):
    step = 32 // BYTES[problem.dtype]
    elements = problem.hardware.UB_SIZE // 4
    for cores, buffers, cols in product(
        range(1, problem.hardware.aiv_core_num + 1), (1, 2), range(step, elements, step)
    ):
        for rows in range(1, elements // cols + 1):
            yield {"block_dim": cores, "buf_num": buffers, "tile_rows": rows, "tile_cols": cols}


def is_allowed(problem, constraints, tiling):
    values = {**problem.shape, **tiling}
    return all(constraint.holds(values) for constraint in constraints)


def all_constraints(problem):
    operator = operator_for(problem)
    return [*user_constraints(problem), *operator.rules(), *operator.space()]


def enumerated(problem):
    """Every allowed tiling with its time, fastest first."""
    operator, constraints = operator_for(problem), all_constraints(problem)
    tilings = vector_tilings(problem) if problem.type == "vector" else row_tilings(problem)
    timed = [(operator.estimate(t).time_us, t) for t in tilings if is_allowed(problem, constraints, t)]
    return sorted(timed, key=lambda pair: pair[0])


def small_problems(kind, count):
    rng = random.Random(kind)
    return [problem_of(with_demands(rng, small_document(rng, kind))) for _ in range(count)]


@pytest.mark.parametrize("kind", KINDS)
def test_search_agrees_with_enumeration(kind):
    solved = 0
    problems = small_problems(kind, 60)
    for problem in problems:
        outcome, everything = searched(problem, runners_up=True), enumerated(problem)
        first_fit = searched(replace(problem, optimize=False))
        assert outcome.complete
        assert (outcome.best is None) == (first_fit.best is None) == first_fit.complete == (not everything), problem
        if not everything:
            continue
        solved += 1
        assert outcome.best.estimate.time_us == outcome.bound_us == everything[0][0], problem
        for candidate in (outcome.best, first_fit.best, *outcome.runners_up):
            assert (candidate.estimate.time_us, candidate.tiling) in everything
        best_of_group = {(t["block_dim"], t["buf_num"]): time_us for time_us, t in reversed(everything)}
        assert [c.estimate.time_us for c in outcome.runners_up] == sorted(best_of_group.values())[1:4]
        ranges = operator_for(problem).ranges()
        assert all(low <= t[field] <= high for _, t in everything for field, (low, high) in ranges.items())
        if kind == "vector" and not outcome.best.tiling["exact"]:
            best_exact = next((time_us for time_us, t in everything if t["exact"]), None)
            assert (outcome.tail_free and outcome.tail_free.estimate.time_us) == best_exact
    assert len(problems) // 2 < solved < len(problems)


@pytest.mark.parametrize("kind", KINDS)
def test_z3_agrees_on_whether_there_is_a_tiling(kind):
    for problem in small_problems(kind, 15):
        answer, best = feasibility(problem, Control()), searched(problem).best
        assert answer.is_refuted == (best is None), problem
        assert answer.is_refuted or is_allowed(problem, all_constraints(problem), answer.tiling)


@pytest.mark.parametrize("kind", KINDS)
def test_a_full_queue_changes_no_answer(kind, monkeypatch):
    problems = small_problems(kind, 20)
    answers = [searched(problem).best for problem in problems]
    monkeypatch.setattr(box_search, "MOST_QUEUED", 2)
    assert [searched(problem).best for problem in problems] == answers


@pytest.mark.parametrize(
    "document",
    [
        {"type": "vector", "total_length": 2**48},
        {"type": "vector", "total_length": 2**48 - 59, "dtype": "int8", "require": ["block_length % 4096 == 0"]},
        {"type": "vector", "total_length": 16 * 3**20, "handles_tails": False},
        {"type": "reduce", "rows": 2**31 - 1, "cols": 2**31 - 1},
        {"type": "pdist", "rows": 2**31 - 1, "cols": 3, "p": 0},
    ],
)
def test_the_largest_problems_are_proved(document):
    problem = problem_of(document)
    outcome = searched(problem)
    assert outcome.complete
    assert is_allowed(problem, all_constraints(problem), outcome.best.tiling)


@pytest.mark.parametrize("condition", ["block_length % 32 == 8 and block_dim > 1", "last_block_length > block_length"])
def test_a_hopeless_condition_is_refuted_without_visiting_the_tilings(condition):
    outcome = searched(problem_of({"type": "vector", "total_length": 2**40 + 1, "require": [condition]}))
    assert outcome.complete and outcome.best is None


def test_progress_only_moves_towards_the_answer():
    seen = []
    control = Control()
    control.report = seen.append
    outcome = operator_for(problem_of(LARGE)).search(control)
    assert len(seen) > 2
    assert (seen[0].settled, seen[-1].settled) == (0, 1)
    assert [p.settled for p in seen] == sorted(p.settled for p in seen)
    assert all(p.bound_us <= outcome.best.estimate.time_us <= (p.best_us or float("inf")) for p in seen)


def test_a_stopped_search_keeps_its_best_and_claims_no_proof():
    control = Control()
    control.report = lambda progress: progress.best_us and control.stop()
    problem = problem_of(LARGE)
    outcome = operator_for(problem).search(control)
    assert not outcome.complete
    assert outcome.bound_us <= searched(problem).best.estimate.time_us <= outcome.best.estimate.time_us


def test_a_cancelled_search_raises():
    control = Control()
    control.cancel()
    with pytest.raises(Cancelled):
        operator_for(problem_of(LARGE)).search(control)


@pytest.mark.parametrize("condition", ["block_length % 32 == 16", "tile_length % 256 != 0"])
def test_a_condition_that_keeps_copies_off_the_grid_is_proved_in_few_steps(condition):
    polls, control = iter(range(20000)), Control()
    control.should_stop = lambda: next(polls, None) is None
    assert operator_for(problem_of(LARGE | {"total_length": 2**30, "require": [condition]})).search(control).complete
