"""The search against plain enumeration, on small chips. After changing a bound, run it with MATMUL_SEEDS=200."""

import os
import random
from dataclasses import replace

import pytest

from tests.matmul.enumeration import every_tiling, fastest
from tests.matmul.problems import broken, buffers, conditions, matmul, searched

WRITE_BOUND_SEED = 2010
"""Single-buffered writes take as long as the cube here, which is where a bound is most easily too high."""
SEEDS = [*range(int(os.environ.get("MATMUL_SEEDS", "7"))), WRITE_BOUND_SEED]
CONDITIONS = (
    "single_core_m % base_m == 0", "single_core_n % base_n == 0", "M % single_core_m == 0", "K % base_k == 0",
    "single_core_n % 5 == 2", "single_core_m * single_core_n >= 700", "single_core_m == single_core_n + 1",
    "single_core_m > base_k", "single_core_n <= 20", "single_core_k < K", "base_m == base_n", "base_n >= 32",
    "base_m * base_n <= 512", "base_k > 16", "used_core_num <= 2", "used_core_num % 2 == 1", "launch_blocks == 2",
    "used_core_num == step_ka", "step_ka == 3", "step_kb > step_ka", "depth_a1 == step_ka", "depth_b1 >= 4",
    "depth_a1 + depth_b1 <= 3", "step_m + step_n > 2", "db_l0a != db_l0b", "db_l0c == 1 or base_n == 48",
    "iterate_order == 1", "iterate_order + 1 == db_l0c", "schedule == 1", "schedule == 0",
    "single_core_m >= 2 * single_core_n", "depth_a1 * base_m * base_k >= 1000", "depth_b1 * base_k > 48",
)  # fmt: skip


def small_problem(rng, extended, newer):
    """`newer` brings batches and NZ."""
    dtype = rng.choice(["float16", "float16", "float32", "int8"])
    block = 1024 if dtype == "float32" else 512
    hardware = {
        "aic_core_num": rng.randint(2, 4), "aiv_core_num": 4, "L0A_SIZE": block * rng.randint(2, 3),
        "L0B_SIZE": block * rng.randint(2, 4), "L0C_SIZE": 1024 * rng.randint(2, 4), "BT_SIZE": 128, "UB_SIZE": 4096,
        "L1_SIZE": block * rng.randint(5, 6 if extended else 8), "GM_TRANSFER_GRANULARITY": rng.choice([64, 128, 512]),
        "L2_BW": rng.choice([10, 110]), "L1_TO_L0_BW": rng.choice([8, 64]), "FIXPIPE_BW": rng.choice([8, 64]),
        "CUBE_OPS_PER_CYCLE": rng.choice([64, 4096]),
    }  # fmt: skip
    m, n = (rng.choice([rng.randint(1, 50), 16 * rng.randint(1, 4)]) for _ in "mn")
    problem = matmul(
        m, n, rng.choice([rng.randint(1, 70), 16 * rng.randint(1, 10)]), hardware=hardware, dtype=dtype,
        trans_a=rng.random() < 0.4, trans_b=rng.random() < 0.4, has_bias=rng.random() < 0.2, extended=extended,
        kernel=rng.choice(["cube", "cube", "mix"]), dequant="tensor" if dtype == "int8" else None,
    )  # fmt: skip
    if newer:
        problem = replace(problem, batch=rng.choice([1, 2, 3, 5]))
        if rng.random() < 0.5:
            problem = replace(problem, b_format="NZ", N=32 * rng.randint(1, 2), K=32 * rng.randint(1, 4))
    # On a slow clock the launch no longer hides the differences between tilings.
    return replace(problem, chip=problem.chip._replace(clock_mhz=rng.choice([20, 200, 1800])))


def variations(rng, problem, table):
    yield problem
    yield replace(problem, handles_tails=False)
    yield replace(problem, ub_buffers=buffers(rng.choice(["base_m * base_n * 8", "5000 - base_k * base_n * 2"])))
    for _ in range(12):
        yield replace(problem, require=conditions(*rng.sample(CONDITIONS, rng.randint(1, 2))))
        _, sharings, staging = rng.choice(table)
        tiling = rng.choice(sharings) | staging
        yield replace(problem, fixed={f: tiling[f] for f in rng.sample(problem.result_fields, rng.randint(1, 4))})


@pytest.mark.parametrize("seed", SEEDS)
def test_search_finds_what_enumeration_finds(seed):
    rng = random.Random(seed)
    plain = small_problem(rng, extended=seed % 2 == 1, newer=seed % 4 >= 2 and seed != WRITE_BOUND_SEED)
    table = every_tiling(plain)
    for problem in variations(rng, plain, table):
        expected = fastest(table, problem)
        outcome = searched(problem)
        first_fit = searched(replace(problem, optimize=False))
        assert outcome.complete
        if expected is None:
            assert outcome.best is None and first_fit.best is None and first_fit.complete, problem
            continue
        assert outcome.best.estimate.time_us == pytest.approx(expected, rel=1e-8), problem
        assert first_fit.bound_us <= expected * (1 + 1e-8) and not first_fit.complete, problem
        for found in (outcome.best, first_fit.best, *outcome.runners_up):
            assert broken(problem, found.tiling, in_space=True) == [], problem
