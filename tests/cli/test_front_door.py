import gzip
import json
from pathlib import Path

import pytest

from tiling_tui.cli.main import main
from tiling_tui.inputs.kinds import identify

EXAMPLES = Path(__file__).parents[2] / "examples"
KINDS = {
    "gelu": "project", "gelu/op_kernel/gelu.cpp": "project", "profile": "profile", "op_summary.csv": "profile",
    "crash.log": "log", "op_host_tiling.cpp": "code", "shapes.csv": "batch", "range.json": "problem",
    "calls.json": "calls", "tiling_dump.txt": "dump", "npu-smi.txt": "platform",
}  # fmt: skip


def commands_offered(capsys):
    findings = json.loads(capsys.readouterr().out)["findings"]
    wrong = [found for found in findings[:1] if found["cause"] == "wrong-command"]
    return [found["fixes"][0]["commands"][0].split()[1] for found in wrong]


def test_each_example_is_told_by_what_it_holds():
    assert {name: identify(EXAMPLES / name).kind for name in KINDS} == KINDS


@pytest.mark.parametrize(
    ("command", "name", "right"),
    [
        ("solve", "gelu", "check"),
        ("solve", "op_summary.csv", "diagnose"),
        ("solve --batch", "op_host_tiling.cpp", "check"),
        ("solve --batch", "op_summary.csv", "diagnose"),
        ("check --batch", "crash.log", "diagnose"),
        ("check", "profile", "diagnose"),
        ("diagnose", "shapes.csv", "solve"),
        ("diagnose", "gelu", "check"),
        ("diagnose", "npu-smi.txt", "probe"),
        ("diagnose 507035 --input", "op_host_tiling.cpp", "check"),
        ("probe", "crash.log", "diagnose"),
        ("probe", "gelu/op_host/gelu.cpp", "check"),
    ],
)
def test_the_right_command_is_named(command, name, right, capsys):
    assert main([*command.split(), str(EXAMPLES / name), "--json"]) == 2
    assert commands_offered(capsys) == [right]


def test_an_archive_is_for_diagnose_and_any_other_folder_is_not_guessed_at(tmp_path, capsys):
    (tmp_path / "logs.gz").write_bytes(gzip.compress(b"[ERROR] 507035"))
    for path, offered in ((tmp_path / "logs.gz", ["diagnose"]), (tmp_path, [])):
        assert main(["check", "--json", str(path)]) == 2
        assert commands_offered(capsys) == offered


def test_a_misspelt_command_is_named(capsys):
    assert main(["chek", "my_op"]) == 2
    assert "`check`" in capsys.readouterr().err


def test_a_profile_is_not_set_beside_an_operator_that_it_lacks(capsys):
    case = ["--input", str(EXAMPLES / "gelu"), "--tensor", "x=4096:float16", "--json"]
    for profile, severity in (("op_summary.csv", "warning"), ("profile", "note")):
        main(["diagnose", str(EXAMPLES / profile), *case])
        result = json.loads(capsys.readouterr().out)
        [doubt] = [found for found in result["findings"] if found["facts"].get("op") == "Gelu"]
        assert (doubt["cause"], doubt["severity"]) == ("input-not-profiled", severity)
        assert ("modelled" in result) == (severity == "note")
