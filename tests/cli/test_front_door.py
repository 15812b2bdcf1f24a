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
    return [found["fixes"][0]["commands"][0].split()[1] for found in findings if found["cause"] == "wrong-command"]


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
        ("probe", "crash.log", "diagnose"),
    ],
)
def test_the_right_command_is_named(command, name, right, capsys):
    assert main([*command.split(), "--json", str(EXAMPLES / name)]) == 2
    assert commands_offered(capsys) == [right]


def test_an_archive_is_for_diagnose_and_any_other_folder_is_not_guessed_at(tmp_path, capsys):
    (tmp_path / "logs.gz").write_bytes(gzip.compress(b"[ERROR] 507035"))
    for path, offered in ((tmp_path / "logs.gz", ["diagnose"]), (tmp_path, [])):
        assert main(["check", "--json", str(path)]) == 2
        assert commands_offered(capsys) == offered
