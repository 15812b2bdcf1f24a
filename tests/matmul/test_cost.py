"""The model against published behaviour (see docs/model.md for the sources), and what an estimate admits."""

import json
import random

import pytest

from scripts import fit_matmul
from tests.matmul.problems import VENDOR_TILING, matmul
from tiling_tui.core import toml
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.matmul.calibration import Constants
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


def test_a_tall_matrix_streams_through_l2_while_a_square_one_stalls():
    def slowed_by_l2(*shape):
        roomy = matmul(*shape, c_dtype="float16", hardware={"L2_SIZE": 2**32})
        return dealt(matmul(*shape, c_dtype="float16"), 128, 256) / dealt(roomy, 128, 256)

    assert slowed_by_l2(80_000, 512, 2048) < 1.05 < slowed_by_l2(8192, 4096, 32768)


def test_a_base_n_off_the_grid_is_much_slower_although_it_balances_better():
    problem = matmul(17, 4096, 16384)
    assert dealt(problem, 32, 208) > 2 * dealt(problem, 32, 256)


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
    normal = estimate(matmul())
    halved = estimate(matmul(hardware={field: getattr(matmul().hardware, field) // 2}))
    assert [name for name in normal.pipes_us if halved.pipes_us[name] != normal.pipes_us[name]] == [pipe]
    assert 1.5 < halved.pipes_us[pipe] / normal.pipes_us[pipe] <= 2 and halved.time_us > normal.time_us


def test_an_estimate_within_the_measurements_states_its_error():
    measured = estimate(matmul())
    assert 0 < measured.typical_error <= 0.1 and measured.caveats == () and measured.bound == "cube"


@pytest.mark.parametrize(
    ("problem", "change", "reason"),
    [
        (matmul(dtype="int8"), {}, "int8"),
        (matmul(has_bias=True), {}, "bias"),
        (matmul(soc="Ascend310P3"), {}, "chip"),
        (matmul(kernel="mix"), {}, "mix"),
        (matmul(100_000, 256, 64), {}, "size"),
        (matmul(30_000, 30_000, 4096), {}, "size"),
        (matmul(hardware={"HBM_BW": 64}), {}, "rates"),
        (matmul(), {"single_core_k": 2048}, "split_k"),
        (matmul(k=256), {"step_n": 2}, "steps"),
    ],
)
def test_an_estimate_with_no_measurement_behind_it_says_so(problem, change, reason):
    guess = estimate(problem, **change)
    assert guess.typical_error is None and guess.caveats[0].key == f"matmul.unmeasured.{reason}"


def test_the_fit_recovers_the_constants_behind_made_up_times(tmp_path, monkeypatch):
    truth, rng, lines = Constants(launch_us=6.0, request_cycles=5.0), random.Random(0), []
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
    monkeypatch.setattr(fit_matmul, "SEEDS", (0,))
    fit_matmul.main([str(tmp_path / "times.jsonl")])
    written = toml.loads((tmp_path / "Ascend910B.toml").read_text())
    assert written["constants"]["request_cycles"] == pytest.approx(5.0, rel=0.05)
    assert written["held_out"]["median_error"] < 0.05


def test_the_fit_names_a_line_that_is_not_a_measurement(tmp_path):
    (tmp_path / "times.jsonl").write_text("{}\n")
    with pytest.raises(SystemExit, match=r"times\.jsonl:1"):
        fit_matmul.main([str(tmp_path / "times.jsonl")])
