"""`diagnose` beside an operator's folder, and given a profile."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from tests.logs.writing import MISALIGNED, RAISED, UB_OVERRUN, causes, dump, joined, launch, report_on
from tiling_tui.cann.project.cases import request_from
from tiling_tui.cli.main import main
from tiling_tui.core.catalogue import word
from tiling_tui.jobs.diagnose import diagnose
from tiling_tui.jobs.diagnosis import GivenProject
from tiling_tui.jobs.symptoms import follow_symptom

EXAMPLES = Path(__file__).parents[2] / "examples"
TOO_LARGE, SMALL = 400_000, 4096


def gelu(length):
    tensors = {name: {"shape": [length], "dtype": "float32"} for name in "xy"}
    return GivenProject(EXAMPLES / "gelu", request_from({"tensors": tensors, "fixes": False}))


@pytest.mark.parametrize(
    ("log", "length", "expected", "verdict"),
    [
        (dump(UB_OVERRUN), TOO_LARGE, ["ub-out-of-bounds", "ub-overflow"], "code"),
        ([RAISED], TOO_LARGE, ["vector-core-exception", "ub-overflow"], "likely_code"),
        (dump(MISALIGNED), TOO_LARGE, ["ub-misaligned", "ub-overflow"], "other_code"),
        ([*dump(UB_OVERRUN), launch("Gelu_1f")], TOO_LARGE, ["ub-out-of-bounds", "ub-overflow"], "code"),
        ([*dump(UB_OVERRUN), launch("Scale_1f")], TOO_LARGE, ["ub-out-of-bounds", "ub-overflow"], "other_code"),
        (["NPU out of memory"], TOO_LARGE, ["device-oom"], None),
        (dump(UB_OVERRUN), SMALL, ["ub-out-of-bounds"], None),
    ],
)
def test_the_code_is_blamed_only_for_a_fault_that_it_can_give(log, length, expected, verdict):
    report = report_on(log, given=gelu(length))
    assert (causes(report), report.detail.verdict) == (expected, verdict)
    assert ("code-does-not-explain" in {found.cause for found in report.findings}) == (
        verdict == "other_code" or length == SMALL
    )


def test_the_command_takes_checks_flags_and_quotes_the_frame(tmp_path, capsys):
    log = tmp_path / "san.log"
    log.write_text("ERROR: illegal write of size 8\n at 0x30000 on UB in gelu\n #0 /ci/op_kernel/gelu.cpp:21:9\n")
    tensor = f"x={TOO_LARGE}:float32"
    assert main(["diagnose", str(log), "--input", str(EXAMPLES / "gelu"), "--tensor", tensor, "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert "InitBuffer" in result["findings"][0]["evidence"][-1]["text"]
    assert result["case"]["tensors"]["x"]["shape"] == [TOO_LARGE]


def test_a_profile_is_told_by_its_header_in_a_stream_too():
    table = (EXAMPLES / "op_summary.csv").read_bytes()
    kernels = diagnose([EXAMPLES / "op_summary.csv"]).fields["kernels"]
    assert kernels and report_on(gzip.compress(table)).fields["kernels"] == kernels


def test_a_crash_beside_a_profile_comes_first(tmp_path):
    shutil.copy(EXAMPLES / "op_summary.csv", tmp_path)
    (tmp_path / "run.log").write_text(joined([RAISED]))
    report = diagnose([tmp_path])
    assert (report.exit_status, report.findings[0].cause) == (1, "vector-core-exception") and report.fields["kernels"]


def test_code_in_place_of_a_log_names_the_right_command():
    report = diagnose([EXAMPLES / "op_host_tiling.cpp"])
    assert (report.status, report.findings[0].facts["right"]) == ("error", "check")


def test_the_symptom_guide_calls_a_slow_matmul_slow_and_gives_the_better_tiling():
    blocks = {"base_m": 32, "base_n": 32, "base_k": 32, "single_core_m": 512, "single_core_n": 1024}
    stages = {"step_ka": 1, "step_kb": 1, "depth_a1": 2, "depth_b1": 2, "db_l0a": 2, "db_l0b": 2, "db_l0c": 1}
    problem = {"type": "matmul", "soc": "910B3", "M": 2048, "N": 4096, "K": 2048}
    report = follow_symptom("too-slow", given=problem | {"tiling": blocks | stages | {"iterate_order": 0}})
    assert report.findings[0].cause == "faster-tiling" and report.findings[0].fixes[0].patch["tiling"]
    assert "none of these" not in word(report.findings[-1].message)
