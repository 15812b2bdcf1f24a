import random
from collections import Counter

import pytest

from tests.vector.cases import problem_of, searched, small_document, with_demands
from tests.walk.plain_walk import PlainWalk
from tiling_tui.core.catalogue import word
from tiling_tui.core.findings import errors
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.walks import symptom_findings, walk_findings, walk_of

KINDS = ("vector", "reduce", "pdist", "matmul")
ADD = {"type": "vector", "soc": "Ascend910B3"}
FIELDS = ("block_dim", "tile_num", "buf_num", "tile_length")


def small_matmul(rng):
    shape = {axis: rng.choice([32, 64, rng.randint(1, 70)]) for axis in "MNK"}
    chip = {field: rng.choice([1024, 2048, 8192]) for field in ("L0A_SIZE", "L0B_SIZE", "L0C_SIZE")}
    layout = {"trans_a": rng.random() < 0.5, "trans_b": rng.random() < 0.5}
    return {"type": "matmul", "L1_SIZE": rng.choice([4096, 16384])} | shape | chip | layout


def any_tiling(rng, document):
    if document["type"] == "matmul":
        tiling = {f"base_{axis}": rng.choice([16, 32]) for axis in "mnk"}
        tiling |= {f"single_core_{axis}": rng.choice([32, 48, document[axis.upper()]]) for axis in "mnk"}
        twos = ("db_l0a", "db_l0b", "db_l0c", "step_m", "step_n", "step_ka", "step_kb")
        tiling |= {field: rng.randint(1, 2) for field in twos}
        tiling |= {"depth_a1": rng.randint(1, 4), "depth_b1": rng.randint(1, 4)}
        return tiling | {"iterate_order": rng.randint(0, 1), "used_core_num": rng.randint(1, 6)}
    tiling = {"block_dim": rng.randint(1, 5), "buf_num": rng.randint(1, 2)}
    length = rng.choice([16, 32, 48, rng.randint(1, 60)])
    if document["type"] != "vector":
        return tiling | {"tile_rows": rng.randint(1, 5), "tile_cols": length}
    tiling |= {"tile_num": rng.randint(1, 3), "tile_length": length}
    return tiling | {field: rng.randint(1, 90) for field in ("block_length", "last_block_length") if rng.random() < 0.3}


def walked(document):
    problem = problem_of(document)
    return problem, operator_for(problem).complete(problem.tiling)


def broken_cases(kind, count):
    rng = random.Random(f"walk {kind}")
    for _ in range(count):
        document = small_matmul(rng) if kind == "matmul" else small_document(rng, kind)
        if kind != "matmul" and rng.random() < 0.3:
            document["ub_buffers"] = [{"name": "own", "bytes": rng.randint(1, 200), "count": rng.randint(1, 4)}]
        yield walked(document | {"handles_tails": rng.random() < 0.5, "tiling": any_tiling(rng, document)})


def places(findings):
    return {f.cause: tuple(f.facts[name] for name in ("core", "tile", "buffer", "byte_offset")) for f in findings}


@pytest.mark.parametrize("kind", KINDS)
def test_the_walk_agrees_with_a_plain_one(kind):
    seen = Counter()
    for problem, tiling in broken_cases(kind, 300):
        plain = PlainWalk(problem, tiling)
        assert places(walk_findings(problem, tiling)) == plain.first, (problem, tiling)
        seen.update(list(plain.first) or ["none"])
    assert min(seen[cause] for cause in ("none", "access-past-buffer", "access-past-tensor")) >= 10


def test_unwritten_and_shared_outputs_are_those_of_a_plain_walk():
    for problem, tiling in broken_cases("vector", 300):
        writes, walk = PlainWalk(problem, tiling).writes, walk_of(problem, tiling)
        assert walk.unwritten() == sum(element not in writes for element in range(problem.total_length))
        assert bool(walk.overlap()) == (max(writes.values(), default=0) > 1), (problem, tiling)
    for problem, tiling in broken_cases("matmul", 100):
        if problem.handles_tails:
            parts = -(-problem.K // tiling["single_core_k"])
            finished = sum(count == parts for count in PlainWalk(problem, tiling).writes.values())
            assert walk_of(problem, tiling).unwritten() == problem.M * problem.N - finished


@pytest.mark.parametrize("kind", KINDS)
def test_no_solver_answer_has_a_fault(kind):
    rng, solved = random.Random(f"answers {kind}"), 0
    for _ in range(30):
        if kind == "matmul":
            document = small_matmul(rng) | {"extended": rng.random() < 0.5, "handles_tails": rng.random() < 0.7}
        else:
            document = with_demands(rng, small_document(rng, kind))
        problem = problem_of(document)
        outcome = searched(problem)
        for candidate in filter(None, (outcome.best, outcome.tail_free, *outcome.runners_up)):
            solved += 1
            walk = walk_of(problem, candidate.tiling)
            assert (walk_findings(problem, candidate.tiling), walk.unwritten(), walk.overlap()) == ([], 0, 0), document
    assert solved > 15


def add(total_length, *numbers, **more):
    return walked(ADD | {"total_length": total_length, "tiling": dict(zip(FIELDS, numbers, strict=True))} | more)


def test_an_overflow_comes_with_its_arithmetic_and_the_largest_safe_tile():
    (found,) = walk_findings(*add(1048576, 8, 2, 2, 32768))
    assert word(found.message) == (
        "Core 0, tile 0: buffer y takes bytes 262144 to 327680 of UB, which ends at 196608. These buffers need 384 KiB "
        "and the chip has 191.75 KiB; the largest safe tile_length is 16352; the last core has 131072 elements."
    )


def test_the_bytes_held_back_are_no_fault():
    assert walk_findings(*add(262144, 8, 1, 2, 16384)) == []


def test_the_last_tile_of_a_huge_tensor_is_found():
    (found,) = walk_findings(*add(2**48 - 1, 32, 2**35, 2, 128))
    assert places([found]) == {"access-past-tensor": (31, 2**36 - 1, "x0", 2**49 - 256)}
    assert found.facts["last_core_elements"] == 2**43 - 1


def test_a_round_robin_fault_names_the_core_that_gets_the_share():
    ones = dict.fromkeys(("step_ka", "step_kb", "depth_a1", "depth_b1", "db_l0a", "db_l0b", "db_l0c"), 1)
    sizes = {"base_m": 16, "base_n": 16, "base_k": 16, "single_core_m": 32, "single_core_n": 16, "iterate_order": 0}
    tiling = ones | sizes | {"used_core_num": 2, "schedule": "round_robin"}
    document = {"type": "matmul", "M": 120, "N": 16, "K": 16, "handles_tails": False, "extended": True}
    assert places(walk_findings(*walked(document | {"tiling": tiling}))) == {
        "access-past-tensor": (1, 3, "A", 112 * 32)
    }


def test_a_tiling_with_no_loop_to_follow_gives_nothing():
    assert walk_findings(*add(1024, 8, 0, 2, 128)) == symptom_findings(*add(1024, 8, 0, 2, 128)) == []


def test_low_ub_use_is_a_warning_only_when_it_costs_time():
    (slow,) = symptom_findings(*add(2**24, 32, 2048, 2, 128))
    assert (slow.cause, slow.severity) == ("low-ub-use", "warning")
    assert slow.facts["better_us"] < slow.facts["time_us"] / 2
    (harmless,) = symptom_findings(*add(1024, 1, 1, 1, 1024))
    assert (harmless.cause, harmless.severity) == ("low-ub-use", "note")


def test_a_dropped_tail_is_counted():
    (dropped,) = errors(symptom_findings(*add(16400, 8, 8, 2, 128)))
    assert (dropped.cause, dropped.facts["elements"]) == ("dropped-tail", 16)
