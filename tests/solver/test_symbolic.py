"""A symbolic term means what the same expression means on Python's integers, to us and to Z3."""

import itertools
import random

import pytest

from tiling_tui.core.control import Control
from tiling_tui.solver.smt.bounding import decide_by_splitting
from tiling_tui.solver.smt.session import FULL_EFFORT, Session, key_of
from tiling_tui.solver.smt.z3_solver import Z3Solver
from tiling_tui.terms.arithmetic import ceil_div, choose, implies, larger, round_up, smaller
from tiling_tui.terms.expressions import evaluate
from tiling_tui.terms.symbolic import Claim, TooLarge, unknown

RANGES = {"a": (1, 4096), "b": (0, 7), "c": (-40, 100), "d": (-9, -2), "e": (1, 2**34)}
SMALL_RANGES = {"a": (1, 12), "b": (0, 4), "c": (-3, 4), "d": (-3, -2)}


@pytest.fixture
def unknowns():
    graph = {}
    return {name: unknown(graph, name, low, high) for name, (low, high) in RANGES.items()}


def random_number(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return ("name", rng.choice("abcd")) if rng.random() < 0.7 else ("int", rng.choice([0, 1, 2, 7, 16, 255]))
    return (rng.choice(["+", "-", "*", "//", "%"]), random_number(rng, depth - 1), random_number(rng, depth - 1))


def random_truth(rng, depth):
    if depth == 0:
        return (rng.choice(["<", "<=", ">", ">=", "==", "!="]), random_number(rng, 2), random_number(rng, 1))
    if rng.random() < 0.3:
        return ("not", random_truth(rng, depth - 1))
    return (rng.choice(["and", "or"]), random_truth(rng, depth - 1), random_truth(rng, depth - 1))


def random_point(rng):
    return {name: rng.choice([low, high, rng.randint(low, high)]) for name, (low, high) in RANGES.items()}


def holds_at(unknowns, truth, point):
    """As Z3 sees it, which must be as the term itself sees it."""
    if not isinstance(truth, Claim):
        return truth
    there = [unknowns[name] == point[name] for name in sorted(truth.unknowns)]
    verdict = Z3Solver(unknowns).decide([truth, *there], FULL_EFFORT).values is not None
    assert verdict == truth.at(point, {})
    return verdict


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_agree_with_integers(unknowns, seed):
    rng = random.Random(seed)
    for _ in range(12):
        number, truth, point = random_number(rng, 2), random_truth(rng, 1), random_point(rng)
        assert holds_at(unknowns, evaluate(number, unknowns) == evaluate(number, point), point), (number, point)
        assert holds_at(unknowns, evaluate(truth, unknowns), point) == evaluate(truth, point), (truth, point)


@pytest.mark.parametrize(
    "formula",
    [
        lambda v: ceil_div(v["e"], v["a"]),
        lambda v: round_up(v["a"], 48),
        lambda v: smaller(v["a"], v["c"]) + larger(v["b"], v["d"]),
        lambda v: choose(implies(v["b"] > 3, v["c"] < 0), v["a"], -v["e"]),
        lambda v: v["e"] * v["a"] * v["a"] * v["c"],
    ],
)
def test_the_functions_that_rules_use_agree_with_integers(unknowns, formula):
    rng = random.Random(1)
    for point in (random_point(rng) for _ in range(3)):
        assert holds_at(unknowns, formula(unknowns) == formula(point), point)


@pytest.mark.parametrize("seed", range(4))
def test_a_session_agrees_with_trying_every_point(seed):
    rng, session = random.Random(seed), Session(SMALL_RANGES, {}, Control())
    grid = itertools.product(*(range(low, high + 1) for low, high in SMALL_RANGES.values()))
    points = [dict(zip(SMALL_RANGES, values, strict=True)) for values in grid]
    for _ in range(10):
        trees = [random_truth(rng, 0) for _ in range(4)]
        truths = [evaluate(tree, session.unknowns) for tree in trees]
        answer = session.ask(truths)
        if answer.values is None:
            core = [tree for tree, truth in zip(trees, truths, strict=True) if key_of(truth) in answer.core]
            assert not any(all(evaluate(tree, point) for tree in core) for point in points), core
        else:
            assert answer.values in points and all(evaluate(tree, answer.values) for tree in trees)


def test_terms_that_are_built_alike_are_one(unknowns):
    assert (unknowns["a"] * unknowns["b"] <= 9) is (unknowns["a"] * unknowns["b"] <= 9)


def test_what_the_bounds_decide_stays_plain(unknowns):
    assert (unknowns["b"] <= 7) is True
    assert (unknowns["d"] * unknowns["a"] > 0) is False


def test_a_rule_that_branches_on_a_term_fails_loudly(unknowns):
    with pytest.raises(TypeError):
        min(unknowns["a"], 5)


def test_a_term_too_large_for_z3_is_refused(unknowns):
    with pytest.raises(TooLarge):
        unknowns["e"] * 2**190
    with pytest.raises(TooLarge):
        sum([unknowns["a"]] * 1000)


@pytest.mark.parametrize("seed", range(4))
def test_splitting_agrees_with_trying_every_point(seed):
    rng, graph = random.Random(seed), {}
    unknowns = {name: unknown(graph, name, *ends) for name, ends in SMALL_RANGES.items()}
    values = itertools.product(*(range(low, high + 1) for low, high in SMALL_RANGES.values()))
    points = [dict(zip(SMALL_RANGES, point, strict=True)) for point in values]
    for _ in range(15):
        truths = [evaluate(random_truth(rng, 1), unknowns) for _ in range(4)]
        claims = [truth for truth in truths if isinstance(truth, Claim)]
        answer = decide_by_splitting(claims, SMALL_RANGES, 2 * len(points))
        if answer.values is None:
            core = [claim for claim in claims if claim.key in answer.core]
            assert not any(all(claim.at(point, {}) for claim in core) for point in points)
        else:
            assert all(claim.at(answer.values, {}) for claim in claims)
