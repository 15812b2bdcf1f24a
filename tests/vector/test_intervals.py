import random
from itertools import product

from tiling_tui.terms.arithmetic import divisors_among
from tiling_tui.terms.expressions import evaluate
from tiling_tui.terms.intervals import MAYBE, span


def amount(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([("name", "a"), ("name", "b"), ("int", rng.randint(-6, 12))])
    return (rng.choice(["+", "-", "*", "//", "%"]), amount(rng, depth - 1), amount(rng, depth - 1))


def condition(rng, depth):
    if depth == 0:
        return (rng.choice(["==", "!=", "<", "<=", ">", ">="]), amount(rng, 3), amount(rng, 1))
    joiner = rng.choice(["and", "or", "not"])
    return (joiner, *(condition(rng, depth - 1) for _ in range(1 if joiner == "not" else 2)))


def axis(rng):
    start, step = rng.randint(-10, 30), rng.choice([1, 2, 3, 8])
    return range(start, start + step * rng.randint(1, 5), step)


def test_a_definite_answer_holds_for_every_value_in_the_box():
    rng, decided = random.Random(1), 0
    for _ in range(4000):
        tree, axes = condition(rng, rng.randint(0, 1)), {"a": axis(rng), "b": axis(rng)}
        answer = evaluate(tree, {name: span(values[0], values[-1], values.step) for name, values in axes.items()})
        if answer is not MAYBE:
            decided += 1
            assert {evaluate(tree, {"a": a, "b": b}) for a, b in product(*axes.values())} == {answer}, (tree, axes)
    assert decided > 2000


def test_residues_are_kept():
    multiples = span(16, 2**40, 16)
    assert (multiples % 32 == 8) is False
    assert ((multiples * 3 + 4) % 8 == 4) is True


def test_divisors_are_those_of_trial_division():
    for number, step, stop in product((1, 96, 97, 720, 16 * 1009, 2 * 3 * 49 * 121), (1, 2, 16), (1, 20, 20000)):
        sizes = range(step, stop, step)
        assert divisors_among(number, sizes) == [size for size in sizes if number % size == 0]
