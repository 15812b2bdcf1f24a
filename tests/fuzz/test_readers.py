"""A short, seeded round of fuzzing for every reader. `make fuzz` runs a longer one."""

import random
import re
import time
from itertools import islice

import pytest

from tests.fuzz.runner import TARGETS, failure_of, inputs, load_target

MUTATIONS = 150


@pytest.mark.parametrize("name", TARGETS)
def test_reader_neither_crashes_nor_hangs(name):
    target = load_target(name)
    for data in islice(
        inputs(target.SEEDS, random.Random(name)), len(target.SEEDS) + getattr(target, "MUTATIONS", MUTATIONS)
    ):
        failure = failure_of(target.feed, data)
        assert failure is None, f"{failure}\ninput of {len(data)} bytes: {data[:2000]!r}"


def test_a_crash_is_reported():
    assert "ValueError" in failure_of(int, b"x")


def test_a_backtracking_pattern_is_interrupted():
    assert "Hang" in failure_of(re.compile(rb"(a+)+$").match, b"a" * 60 + b"!", cpu_s=0.05)


def test_a_wait_is_interrupted():
    assert "Hang" in failure_of(lambda _: time.sleep(60), b"", wall_s=0.05)


def test_the_same_seed_gives_the_same_varied_inputs():
    first, second = (list(islice(inputs([b'{"M": 128}'], random.Random(1)), 100)) for _ in range(2))
    assert first == second
    assert len(set(first)) > 60
