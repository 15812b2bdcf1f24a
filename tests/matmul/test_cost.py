"""The model against published behaviour (see docs/model.md for the sources), and what an estimate admits."""

import json
import random
from itertools import pairwise

import pytest

from scripts import fit_matmul, fitting
from tests.matmul.problems import VENDOR_TILING, matmul
from tiling_tui.core import toml
from tiling_tui.core.control import Control
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.matmul.calibration import CubeConstants
from tiling_tui.operators.matmul.cost import CostModel
from tiling_tui.operators.matmul.layout import Layout


def estimate(problem, **change):
    operator = operator_for(problem)
    return operator.estimate(operator.complete(VENDOR_TILING | change))


def dealt(problem, base_m, base_n, **change):
    sizes = {"base_m": base_m, "base_n": base_n, "single_core_m": base_m, "single_core_n": base_n}
    return estimate(problem, schedule=1, **sizes | change).time_us


def test_a_large_matmul_takes_about_its_measured_time():
    assert dealt(matmul(4096, 4096, 8192, c_dtype="float16"), 128, 256) == pytest.approx(999, rel=0.1)


def test_beyond_l2_a_deep_k_stalls_more_than_a_shallow_one():
    def slowed_by_l2(*shape):
        roomy = matmul(*shape, c_dtype="float16", hardware={"L2_SIZE": 2**32})
        return dealt(matmul(*shape, c_dtype="float16"), 128, 256) / dealt(roomy, 128, 256)

    assert slowed_by_l2(80_000, 512, 2048) < 1.1 < 1.4 < slowed_by_l2(8192, 384, 24576)


def test_a_base_n_off_the_grid_is_much_slower_although_it_balances_better():
    problem = matmul(17, 4096, 16384)
    assert dealt(problem, 32, 208) > 1.9 * dealt(problem, 32, 256)


def test_single_buffers_cost_what_was_measured():
    problem = matmul(4096, 6144, 4096, c_dtype="float16")
    double = dealt(problem, 128, 256)
    assert 1.5 < dealt(problem, 128, 256, db_l0a=1, db_l0b=1) / double < 1.9
    assert 1.4 < dealt(problem, 128, 256, step_ka=1, step_kb=1, depth_a1=1, depth_b1=1) / double < 3.3
    assert dealt(problem, 128, 256, db_l0a=1) == dealt(problem, 128, 256, db_l0a=1, db_l0b=1)


@pytest.mark.parametrize(
    ("field", "pipe"),
    [
        ("CUBE_OPS_PER_CYCLE", "cube"),
        ("L1_TO_L0_BW", "mte1"),
        ("L2_BW", "mte2"),
        ("FIXPIPE_BW", "fixpipe"),
        ("HBM_BW", "hbm"),
    ],
)
def test_a_rate_in_the_input_scales_its_own_pipe(field, pipe):
    normal = estimate(matmul(cache="cold"))
    halved = estimate(matmul(cache="cold", hardware={field: getattr(matmul().hardware, field) // 2}))
    assert [name for name in normal.pipes_us if halved.pipes_us[name] != normal.pipes_us[name]] == [pipe]
    assert 1.5 < halved.pipes_us[pipe] / normal.pipes_us[pipe] <= 2 and halved.time_us > normal.time_us


def best(problem):
    return operator_for(problem).search(Control()).best


def test_cold_weights_come_at_the_rate_of_hbm_and_have_an_error_of_their_own():
    shape = {"soc": "Ascend910B2", "trans_b": True, "c_dtype": "float16"}
    warm, cold = (best(matmul(8, 4096, 7168, cache=cache, **shape)).estimate for cache in ("warm", "cold"))
    assert cold.time_us == pytest.approx(53.9, rel=0.1) and warm.time_us < 0.65 * cold.time_us
    assert (warm.cache, cold.cache, warm.caveats[-1].key) == ("warm", "cold", "estimate.warm")
    assert cold.typical_error and cold.typical_error != warm.typical_error


def test_the_time_has_no_cliff_where_the_matrices_outgrow_l2():
    times = [estimate(matmul(128, n, 8192)).pipes_us["hbm"] / n for n in range(10240, 20480, 128)]
    assert max(later / earlier for earlier, later in pairwise(times)) < 1.05 and times[-1] > 1.3 * times[0]


@pytest.mark.parametrize("cache", ["warm", "cold"])
@pytest.mark.parametrize("shape", [(16, 4096, 11008), (1, 3584, 11008), (64, 7168, 4096)])
def test_a_near_tie_goes_to_double_buffers_and_nearly_all_cores(shape, cache):
    tiling = best(matmul(*shape, trans_b=True, c_dtype="float16", cache=cache)).tiling
    assert (tiling["db_l0a"], tiling["db_l0b"]) == (2, 2) and tiling["used_core_num"] >= 19


def test_a_910b4_runs_at_its_measured_clock():
    cube_us = {soc: estimate(matmul(soc=soc)).pipes_us["cube"] for soc in ("Ascend910B3", "Ascend910B4")}
    assert cube_us["Ascend910B4"] / cube_us["Ascend910B3"] == pytest.approx(1800 / 1650)


def test_an_estimate_within_the_measurements_states_its_error():
    measured = estimate(matmul())
    assert 0 < measured.typical_error <= 0.1 and measured.caveats == () and measured.bound == "cube"


@pytest.mark.parametrize(
    ("problem", "change", "reason"),
    [
        (matmul(dtype="int8"), {}, "only_cold"),
        (matmul(soc="Ascend950PR_9589", cache="cold"), {}, "other_kinds"),
        (matmul(dtype="int4", cache="cold"), {}, "dtype"),
        (matmul(b_format="NZ"), {}, "nz"),
        (matmul(1024, 1024, 1024, batch=4), {}, "batch"),
        (matmul(has_bias=True), {}, "bias"),
        (matmul(soc="Ascend310P3"), {}, "chip"),
        (matmul(kernel="mix"), {}, "mix"),
        (matmul(200_000, 256, 64), {}, "size"),
        (matmul(30_000, 30_000, 4096), {}, "size"),
        (matmul(hardware={"HBM_BW": 64}), {}, "rates"),
        (matmul(), {"single_core_k": 2048}, "split_k"),
        (matmul(k=256), {"step_n": 2}, "steps"),
    ],
)
def test_an_estimate_with_no_measurement_behind_it_says_so(problem, change, reason):
    guess = estimate(problem, **change)
    assert guess.typical_error is None and guess.caveats[0].key.endswith(f".{reason}")


def test_the_fit_recovers_the_constants_behind_made_up_times(tmp_path, monkeypatch):
    truth, rng, lines = CubeConstants(launch_us=6.0, request_cycles=5.0), random.Random(0), []
    for _ in range(6):
        shape = {name: 2 ** rng.randint(7, 12) for name in "MNK"}
        problem = matmul(*shape.values())
        for base_n in (48, 64, 256):
            tiling = VENDOR_TILING | {"base_n": base_n, "single_core_m": 128, "single_core_n": base_n}
            time_us, _ = CostModel(Layout(problem), truth).times_us(operator_for(problem).complete(tiling))
            document = {"type": "matmul", "soc": "Ascend910B3", **shape, "tiling": tiling}
            lines.append(json.dumps({"group": str(shape), "time_us": time_us, "problem": document}))
    (tmp_path / "times.jsonl").write_text("\n".join(lines))
    monkeypatch.setattr(fit_matmul, "DATA_FOLDER", tmp_path)
    monkeypatch.setattr(fit_matmul, "ENOUGH_SHAPES", 1)
    monkeypatch.setattr(fitting, "SEEDS", (0,))
    fit_matmul.main([str(tmp_path / "times.jsonl")])
    written = toml.loads((tmp_path / "Ascend910B.toml").read_text())
    assert written["constants"]["request_cycles"] == pytest.approx(5.0, rel=0.05)
    assert written["typical_error"]["float_warm"] < 0.05


def test_the_fit_names_a_line_that_is_not_a_measurement(tmp_path):
    (tmp_path / "times.jsonl").write_text("{}\n")
    with pytest.raises(SystemExit, match=r"times\.jsonl:1"):
        fit_matmul.main([str(tmp_path / "times.jsonl")])
