"""Each sign has its examples beside its rule. These tests are about the whole: the chip, the estimate and the gain."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.profiles.writing import launch, summary, task
from tiling_tui.cann.project.cases import Case, Tensor, request_from
from tiling_tui.cann.project.detail import Launch, OperatorDetail
from tiling_tui.chips.table import find_chip
from tiling_tui.core.catalogue import word
from tiling_tui.core.control import Control
from tiling_tui.core.patches import apply_patch
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.profile import diagnose_profile
from tiling_tui.jobs.profile_input import better_tiling
from tiling_tui.jobs.profile_project import ProfiledProject, _on_the_cube
from tiling_tui.profiles.posing import problem_of
from tiling_tui.profiles.runs import RunReader
from tiling_tui.render.profile_text import profile_paragraphs

EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL_TILES = {
    "type": "vector", "total_length": 2**23,
    "tiling": {"block_dim": 8, "tile_num": 2048, "buf_num": 2, "tile_length": 256},
}  # fmt: skip
SMALL_BLOCKS = {"usedCoreNum": 16, "singleCoreM": 512, "singleCoreN": 512, "baseM": 64, "baseN": 64, "baseK": 64}
SMALL_BLOCKS |= dict.fromkeys(("stepKa", "stepKb", "depthA1", "depthB1", "dbL0A", "dbL0B", "dbL0C", "iterateOrder"), 1)


def warnings(report):
    return [found.cause for found in report.findings if found.severity != "note"]


def matmul(us, inputs="2048,2048;2048,2048", outputs="2048,2048", **figures):
    return task(us, "MatMulV3", inputs, outputs, side="aic", **figures)


@pytest.mark.parametrize(
    "tables",
    [
        [summary(matmul(72, cube=0.85, scalar=0.45, mte1=0.7, mte2=0.96, fixpipe=0.5))],
        [summary(matmul(125, "8,8192;8192,8192", "8,8192", cube=0.1, mte2=0.98, scalar=0.3, blocks=8))],
        [summary(task(370, "Add", "67108864;67108864", "67108864", vector=0.1, mte2=0.98, mte3=0.4))],
        [summary(task(480, "TensorMove", "134217728", "134217728", mte2=0.56, mte3=0.44))],
        launch(cores_us=[4.7, 3.6, 3.7, 3.6], scalar=0.95, mte2=0.7, mte2_gib_s=4),
        launch(575, blocks=20, vector=0.73, scalar=0.35, mte2=0.03, mte2_gib_s=16, idle_cube=True),
    ],
)
def test_a_good_kernel_gets_no_warning(tables):
    assert warnings(diagnose_profile(tables)) == []


@pytest.mark.parametrize(
    ("figures", "soc", "has_others"),
    [
        ({"clock": 1850, "blocks": 8}, "Ascend910B1", False),
        ({"clock": 1800, "blocks": 48}, "Ascend910B2", False),
        ({"clock": 1800, "blocks": 40}, "Ascend910B3", False),
        ({"clock": 1800, "blocks": 8}, "Ascend910B3", True),
        ({"clock": 1650, "blocks": 8}, "Ascend910B4", False),
    ],
)
def test_the_chip_follows_from_the_clock_and_the_cores(figures, soc, has_others):
    guess = diagnose_profile([summary(task(50, "Sort", vector=0.9, **figures))]).detail.guess
    assert (guess.chip.soc, bool(guess.others), guess.is_firm) == (soc, has_others, True)


def test_no_kernel_is_blamed_for_an_estimate_on_a_chip_that_is_only_assumed():
    report = diagnose_profile([summary(matmul(900, cube=0.6, clock=1234))])
    assert report.fields["kernels"][0]["achievable_us"] < 100 and warnings(report) == []


@pytest.mark.parametrize(
    ("row", "posed"),
    [
        (matmul(9, "64,128;128,256", "64,256"), {"M": 64, "N": 256, "K": 128, "trans_a": False, "trans_b": False}),
        (matmul(9, "64,128;256,128;256", "64,256"), {"N": 256, "K": 128, "trans_a": False, "trans_b": True}),
        (matmul(9, "128,64;128,256", "64,256"), {"M": 64, "K": 128, "trans_a": True, "trans_b": False}),
        (matmul(9, "4,16,128;128,256", "4,16,256"), {"M": 64, "K": 128}),
        (matmul(9, "3,64,128;3,128,256", "3,64,256"), {"M": 64, "batch": 3}),
        (matmul(9, "64,128;8,16,16,16", "64,256", input_formats="ND;FRACTAL_NZ"), {"N": 256, "K": 128}),
        (task(9, "Mul", "64,32;64,1", "64,32"), {"total_length": 2048, "input_dtypes": ["float16"], "ops": ["Mul"]}),
        (task(9, "AddCustom", "64;64", "64"), {"input_dtypes": ["float16", "float16"], "ops": ["Add"]}),
        (task(9, "LayerNormV3", "4,8,32;32;32", "4,8,32"), {"type": "layer_norm", "rows": 32, "cols": 32}),
        (task(9, "ReduceSumD", "8,32", "8"), {"type": "reduce", "rows": 8, "cols": 32}),
        (task(9, "ReduceSumD", "8,32", "32"), None),
        (task(9, "Mul", "64,1;32", "64,32"), None),
        (matmul(9, "64,128;100,256", "64,256"), None),
    ],
)
def test_a_kernel_is_posed_as_a_problem_only_where_its_shapes_say_what_it_does(row, posed):
    reader = RunReader()
    reader.read("x.csv", [summary(row).text.encode()])
    document = problem_of(reader.run().kernels[0])
    assert document is None if posed is None else posed.items() <= document.items()


def test_a_run_is_listed_by_time_lost_and_not_by_time_taken():
    good, bad = matmul(520, "4096,4096;4096,4096", "4096,4096", cube=0.9), matmul(300, cube=0.2, mte2=0.9, start=900)
    report = diagnose_profile([summary(good, bad)])
    assert [kernel["duration_us"] for kernel in report.fields["kernels"]] == [520, 300]
    assert [rated.kernel.duration_us for rated in report.detail.by_time_lost()] == [300, 520]
    assert report.fields["kernels"][1]["lost_us"] == pytest.approx(230, abs=15)
    assert warnings(report) == ["cube-starved", "slower-than-achievable"] and report.exit_status == 0


def test_the_better_tiling_is_predicted_from_the_measurement_and_never_verified():
    report = diagnose_profile(launch(2000, blocks=8, mte2=0.8, vector=0.1), given=SMALL_TILES)
    modelled, fix = report.fields["modelled"], report.findings[0].fixes[0]
    assert modelled["predicted_us"] == pytest.approx(2000 * modelled["best_us"] / modelled["modelled_us"], rel=1e-3)
    assert modelled["pipes"]["mte2"]["measured_us"] == pytest.approx(1568) and modelled["cache"] == "cold"
    assert (fix.verified, fix.applicability, report.exit_status) == (False, "confirm", 0)
    patched = check_tiling(apply_patch(SMALL_TILES, fix.patch))
    assert patched.status == "ok" and patched.fields["estimate"]["time_us"] == modelled["best_us"]
    assert "predicted" in "".join(profile_paragraphs(report, 79))


def test_no_prediction_beats_the_memory():
    modelled = diagnose_profile(launch(200, blocks=8, mte2=0.8), given=SMALL_TILES).fields["modelled"]
    assert modelled["modelled_us"] > 500 and 2 * 2**24 / modelled["predicted_us"] < 1.2e6


def test_the_inputs_own_chip_and_cache_hold():
    report = diagnose_profile(launch(1000, blocks=8, mte2=0.8), given=SMALL_TILES | {"cache": "warm", "soc": "910B2"})
    assert (report.fields["soc"], report.fields["modelled"]["cache"]) == ("Ascend910B2", "warm")


def test_a_matmul_in_canns_names_is_found_among_the_kernels_and_retiled():
    given = {"type": "matmul", "M": 2048, "N": 2048, "K": 2048, "tiling": SMALL_BLOCKS}
    run = summary(matmul(2000, "8192,4096;4096,4096", "8192,4096"), matmul(700, cube=0.1, mte2=0.6, blocks=16))
    report = diagnose_profile([run], given=given)
    assert report.fields["modelled"]["measured_us"] == 700 and report.findings[0].cause == "faster-tiling"
    patched = check_tiling(apply_patch(given, report.findings[0].fixes[0].patch))
    assert patched.status == "ok" and better_tiling(patched) is None and better_tiling(check_tiling(given))


def test_an_illegal_or_unreadable_input_is_said_to_be_so():
    tables, too_long = launch(90, blocks=8, mte2=0.8), {"tile_num": 4, "tile_length": 2**17}
    illegal = diagnose_profile(tables, given=apply_patch(SMALL_TILES, {"tiling": too_long}))
    assert (illegal.status, illegal.findings[0].cause) == ("fault", "ub-overflow") and illegal.repair
    assert diagnose_profile(tables, given={"type": "vector"}).status == "error"


@pytest.fixture
def small_tiles(tmp_path):
    """The example project with its mistake mended, but on 8 cores and with tiles of 256 elements."""
    project = shutil.copytree(EXAMPLES / "gelu", tmp_path / "gelu")
    host = project / "op_host" / "gelu.cpp"
    host.write_text(
        re.sub(r"maxTile = .*;", "maxTile = 256;", host.read_text()).replace("platform.GetCoreNumAiv()", "8")
    )
    return project


def test_a_projects_copies_are_counted_from_its_code(small_tiles):
    project = ProfiledProject(small_tiles, request_from({"tensors": {"x": "1048576:float16"}}))
    tables = launch(170, blocks=8, mte2=0.7, vector=0.4, name=f"Gelu_{'a' * 32}_0")
    report = diagnose_profile(tables, given=project)
    as_problem = {"type": "vector", "total_length": 2**20, "num_inputs": 1, "ops": ["Add"] * 8}
    as_problem["tiling"] = {"block_dim": 8, "tile_num": 256, "buf_num": 2, "tile_length": 256}
    ours, theirs = report.fields["modelled"], diagnose_profile(tables, given=as_problem).fields["modelled"]
    assert ours["modelled_us"] == pytest.approx(theirs["modelled_us"], rel=0.02)
    assert ours["best_us"] == pytest.approx(theirs["best_us"], rel=0.1)
    fix = report.findings[0].fixes[0]
    assert (report.findings[0].cause, fix.patch, fix.verified) == ("faster-tiling", None, False)


def test_a_project_on_the_cube_is_posed_as_a_matmul_with_its_tiling_where_that_is_known():
    kernel = diagnose_profile(launch(700, side="aic", blocks=16, cube=0.1, mte2=0.6)).detail.main_kernel
    case = Case("Ascend910B3", dict.fromkeys("abc", Tensor((2048, 2048), "float16")), {}, {})
    operator = OperatorDetail("Mm", "ok", (), case, None, (), 0, (), None, {}, {}, False)
    untiled = _on_the_cube(kernel, operator, find_chip("910B3"), Control())
    assert untiled.own is None and 60 < untiled.best.time_us < 100
    launched = operator._replace(launch=Launch(16, 0, {"cubeTiling": SMALL_BLOCKS | {"M": 2048, "transLength": 0}}))
    faster = _on_the_cube(kernel, launched, find_chip("910B3"), Control()).findings[0]
    assert faster.cause == "faster-tiling" and faster.fixes[0].patch is None and "base_m" in word(faster.fixes[0].title)


def test_a_summary_gives_a_project_its_case_and_a_fault_in_it_comes_first():
    run = summary(task(900, "Sort", "64", "64"), task(14, "Gelu", "2048,2048", "2048,2048", vector=0.8, start=1000))
    report = diagnose_profile([run], given=ProfiledProject(EXAMPLES / "gelu"))
    assert (report.status, report.findings[0].cause) == ("fault", "ub-overflow")
    assert report.fields["modelled"]["measured_us"] == 14


def test_two_runs_pair_their_kernels_although_a_rebuild_changed_the_hash():
    def run(digit, first_us, *more):
        return summary(
            task(first_us, "Sort", "8", name=f"Sort_{digit * 32}_0"), task(20, "TopK", "8", start=500), *more
        )

    report = diagnose_profile([run("b", 150, task(5, "Pad", "8", start=900))], baseline=[run("a", 100)])
    assert [(pair["before_us"], pair["after_us"]) for pair in report.fields["baseline"]] == [(100, 150), (20, 20)]
    compared = next(found.facts for found in report.findings if found.cause == "baseline-compared")
    assert (compared["before_us"], compared["after_us"], compared["new"]) == (120, 170, 1)
    assert warnings(report) == ["slower-than-baseline"]


def test_the_command_reads_the_example_from_its_folder_and_a_table_from_a_pipe():
    def diagnose(*arguments, piped=None):
        command = [sys.executable, "-m", "tiling_tui", "diagnose", "--json", *map(str, arguments)]
        return json.loads(subprocess.run(command, input=piped, capture_output=True, check=True).stdout)

    joined = diagnose(EXAMPLES / "profile", "--input", EXAMPLES / "profile-input.json")
    assert [found["cause"] for found in joined["findings"]][:3] == [
        "faster-tiling",
        "too-few-cores",
        "copies-too-small",
    ]
    assert len(diagnose("-", piped=(EXAMPLES / "op_summary.csv").read_bytes())["kernels"]) > 3
