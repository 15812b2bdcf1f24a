"""The search on real chips, where enumeration is out of reach."""

import random
from dataclasses import replace

import pytest

from tests.matmul.problems import broken, buffers, conditions, matmul, searched
from tiling_tui.core.control import Cancelled, Control
from tiling_tui.operators.matmul.search.context import RUNNER_UP_MARGIN

HUGE = 2**31 - 1
NEARBY_PINS = {
    "base_m": (48, 64, 128, 256), "base_n": (64, 128, 208, 256), "base_k": (32, 96, 128), "step_ka": (1, 3, 8),
    "depth_b1": (1, 4, 6), "used_core_num": (1, 6, 8), "iterate_order": (1,), "db_l0c": (1,), "db_l0a": (1,),
}  # fmt: skip


class AfterPolls(Control):
    """Acts at a fixed point of the search, so that no test depends on the clock."""

    def __init__(self, polls, act):
        super().__init__()
        self.polls_left, self._act, self.reports = polls, act, []

    def should_stop(self):
        self.polls_left -= 1
        if self.polls_left == 0:
            self._act(self)
        return super().should_stop()

    def report(self, progress):
        self.reports.append(progress)


def random_problem(rng):
    shape = (rng.choice([rng.randint(1, 300), rng.randint(300, 5000), 2 ** rng.randint(4, 13)]) for _ in "mnk")
    return matmul(
        *shape, soc=rng.choice(["Ascend910B1", "Ascend910B4", "Ascend310P3", "Ascend950PR_9579"]),
        dtype=rng.choice(["float16", "float32", "int8"]), trans_a=rng.random() < 0.3, trans_b=rng.random() < 0.5,
        has_bias=rng.random() < 0.3, kernel=rng.choice(["cube", "cube", "mix"]),
    )  # fmt: skip


@pytest.mark.parametrize("seed", range(6))
def test_no_pin_beats_the_optimum_and_a_wider_search_never_loses(seed):
    rng = random.Random(seed)
    plain = random_problem(rng)
    problem = replace(plain, extended=True)
    best = searched(problem).best
    assert broken(problem, best.tiling, in_space=True) == []
    assert best.estimate.time_us <= searched(plain).best.estimate.time_us * (1 + 1e-8)
    for field in rng.sample(sorted(NEARBY_PINS), 2):
        own = searched(replace(problem, fixed={field: best.tiling[field]})).best
        assert own.estimate.time_us == pytest.approx(best.estimate.time_us, rel=1e-8)
        other = searched(replace(problem, fixed={field: rng.choice(NEARBY_PINS[field])})).best
        assert other is None or other.estimate.time_us >= best.estimate.time_us * (1 - 1e-8)


def test_a_large_matmul_gets_the_block_that_the_vendor_recommends():
    tiling = searched(matmul(8192, 8192, 8192)).best.tiling
    assert [tiling[f] for f in ("base_m", "base_n", "base_k", "db_l0a", "db_l0b")] == [128, 256, 64, 2, 2]
    assert (tiling["step_m"], tiling["step_n"], tiling["single_core_k"], tiling["schedule"]) == (1, 1, 8192, 0)


def test_a_small_output_with_deep_k_is_split_only_when_that_is_safe():
    deep = matmul(128, 128, 32768, extended=True)
    assert searched(deep).best.tiling["single_core_k"] < deep.K
    for change in ({"has_bias": True}, {"kernel": "mix"}, {"c_dtype": "int8"}, {"extended": False}):
        assert searched(replace(deep, **change)).best.tiling["single_core_k"] == deep.K


def test_round_robin_is_used_only_when_it_gains():
    assert searched(matmul(4096, 4096, 4096, extended=True)).best.tiling["schedule"] == 1
    assert searched(matmul(1024, 640, 256, extended=True)).best.tiling["schedule"] == 0


def test_pinning_the_k_steps_does_not_limit_step_m():
    pins = {"base_m": 128, "base_k": 64, "step_ka": 1, "step_m": 8}
    assert searched(matmul(8192, 4096, 64, extended=True, fixed=pins)).best.tiling.items() >= pins.items()


def test_a_block_larger_than_the_matrix_can_be_pinned():
    problem = matmul(17, 100, 40, fixed={"base_m": 128, "base_n": 256, "base_k": 64, "step_ka": 4})
    assert broken(problem, searched(problem).best.tiling, in_space=True) == []


def test_a_fused_kernel_counts_vector_cores_and_fits_its_buffers():
    problem = matmul(kernel="mix", ub_buffers=buffers("base_m * base_n * 4", "base_m * base_n * 4"))
    tiling = searched(problem).best.tiling
    assert (tiling["used_core_num"], tiling["launch_blocks"]) == (40, 20)
    assert tiling["base_m"] * tiling["base_n"] * 8 <= problem.hardware.UB_SIZE


@pytest.mark.parametrize(
    "problem",
    [
        matmul(fixed={"base_m": 256, "base_n": 256}),
        matmul(fixed={"base_m": 100}),
        matmul(fixed={"step_ka": 4, "depth_a1": 6}),
        matmul(fixed={"used_core_num": 0}),
        matmul(fixed={"single_core_m": 32, "single_core_n": 32}),
        matmul(1000, handles_tails=False),
        matmul(hardware={"L0C_SIZE": 128}),
        matmul(hardware={"aic_core_num": 0}),
        matmul(soc="Ascend035"),
        matmul(require=conditions("M < 5")),
    ],
)
def test_no_tiling_is_proved(problem):
    outcome = searched(problem)
    assert outcome.best is None and outcome.complete


def test_runners_up_are_other_blocks_in_order_and_close_behind():
    outcome = searched(matmul(1024, 640, 256))
    found = [outcome.best, *outcome.runners_up]
    times = [candidate.estimate.time_us for candidate in found]
    assert len({(c.tiling["base_m"], c.tiling["base_n"]) for c in found}) == len(found) == 4
    assert times == sorted(times) and times[-1] <= times[0] * RUNNER_UP_MARGIN


def test_a_clear_winner_has_runners_up_too():
    problem = matmul(2048, 2560, 1024, kernel="mix", handles_tails=False, ub_buffers=buffers("base_m * base_n * 8"))
    outcome = searched(problem)
    assert outcome.runners_up[0].estimate.time_us > 1.1 * outcome.best.estimate.time_us


@pytest.mark.parametrize(
    "problem",
    [
        matmul(require=conditions("single_core_m == single_core_n")),
        matmul(require=conditions("single_core_m >= 2 * single_core_n")),
        matmul(4096, 128, 5120, require=conditions("base_n >= N", "depth_a1 * base_m * base_k >= 259840")),
        matmul(12345, 11008, extended=True, fixed={"depth_a1": 6, "step_ka": 2, "depth_b1": 3}),
    ],
)
def test_fields_that_are_tied_together_are_settled_in_few_steps(problem):
    assert searched(problem, AfterPolls(3000, Control.stop)).complete


def test_progress_only_moves_forward_and_its_bound_is_true():
    control = AfterPolls(-1, None)
    best_us = searched(matmul(1620, 3195, 4738), control).best.estimate.time_us
    settled = [report.settled for report in control.reports]
    bounds = [report.bound_us for report in control.reports if report.bound_us]
    assert settled == sorted(settled) and settled[-1] == 1 and len(set(settled)) > 5
    assert max(bounds) <= best_us * (1 + 1e-8) and min(bounds) < best_us


def test_a_stopped_search_keeps_a_legal_tiling_and_claims_no_more():
    problem = matmul(1536, 640, 768, require=conditions("single_core_m * single_core_n >= 200000"))
    outcome = searched(problem, AfterPolls(400, Control.stop))
    assert not outcome.complete and outcome.bound_us < outcome.best.estimate.time_us
    assert broken(problem, outcome.best.tiling, in_space=True) == []
    assert searched(problem, AfterPolls(1, Control.stop))[:2] == (None, False)


def test_cancelling_ends_a_search_of_made_up_hardware():
    sizes = dict.fromkeys(("L0A_SIZE", "L0B_SIZE", "L0C_SIZE", "L1_SIZE"), 2**30)
    problem = matmul(HUGE, HUGE, HUGE, hardware={"aic_core_num": 4096, **sizes}, extended=True)
    with pytest.raises(Cancelled):
        searched(problem, AfterPolls(20, Control.cancel))


@pytest.mark.parametrize("shape", [(HUGE, HUGE, HUGE), (HUGE, 1, 1), (1, 1, HUGE), (1, 1, 1)])
def test_extreme_shapes_are_solved_exactly(shape):
    problem = matmul(*shape, extended=True)
    outcome = searched(problem)
    assert outcome.complete and broken(problem, outcome.best.tiling, in_space=True) == []
