"""The vector cores' model against what the memory can give."""

from itertools import pairwise

import pytest

from tiling_tui.jobs.solve import solve

COPY = {"type": "vector", "soc": "910B3", "num_inputs": 1, "handles_tails": True}
L2_BYTES = 192 * 2**20


def estimate(**problem):
    return solve(COPY | problem).fields["estimate"]


def test_a_job_that_fits_l2_runs_no_faster_than_l2():
    warm = estimate(total_length=L2_BYTES // 4)
    assert (warm["bound"], warm["cache"]) == ("l2", "warm") and 3e6 < L2_BYTES / warm["time_us"] < 4.9e6


def test_the_time_has_no_cliff_where_the_tensors_outgrow_l2():
    lengths = [L2_BYTES // 4 * percent // 100 for percent in range(96, 160, 4)]
    times = [estimate(total_length=length)["time_us"] for length in lengths]
    assert all(1 < later / earlier < 1.3 for earlier, later in pairwise(times))
    assert times[-1] == estimate(total_length=lengths[-1], cache="cold")["time_us"]


def test_cold_inputs_come_from_hbm_while_outputs_may_stop_in_l2():
    one, two = (estimate(total_length=2**23, num_outputs=outputs, cache="cold") for outputs in (1, 2))
    assert 0.9e6 < 2**24 / one["pipes_us"]["hbm"] < 1.2e6
    assert two["pipes_us"]["hbm"] == pytest.approx(one["pipes_us"]["hbm"], rel=0.05)


def test_each_class_has_its_own_error_and_an_unmeasured_one_has_none():
    def error(soc, cache, **problem):
        return solve({"soc": soc, "cache": cache, **problem}).fields["estimate"]["typical_error"]

    vector, softmax = {"type": "vector", "total_length": 2**20}, {"type": "softmax", "rows": 512, "cols": 512}
    measured = [error(soc, "cold", **problem) for soc in ("910B2", "950PR_9589") for problem in (vector, softmax)]
    assert len({*measured, error("910B2", "warm", **vector)} - {None}) == 5
    assert [error("910B2", "warm", **softmax), error("950PR_9589", "warm", **vector)] == [None, None]
    assert error("310P3", "cold", **vector) is None
