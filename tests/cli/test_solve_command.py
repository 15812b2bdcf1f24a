import csv
import io
import json
import shlex
import time
from pathlib import Path

import pytest

from tiling_tui.cli.main import main
from tiling_tui.cli.progress_bar import progress_bar
from tiling_tui.core.control import Progress

VECTOR = {"type": "vector", "total_length": 16384}


def test_a_result_is_the_only_output(run):
    ran = run("solve", "-", "--soc", "910b3", stdin=VECTOR | {"id": "q"})
    assert (ran.status, ran.err, ran.result["id"], ran.result["soc"]) == (0, "", "q", "Ascend910B3")


def test_soc_may_be_a_saved_probe(run, tmp_path):
    saved = tmp_path / "host.json"
    saved.write_text(run("probe", "--json", "--soc", "310P3").out)
    assert run("solve", "-", "--soc", saved, stdin=VECTOR).result["soc"] == "Ascend310P3"
    saved.write_text("nothing about a chip")
    assert run("solve", "-", "--soc", saved, stdin=VECTOR).causes[0] == "soc-unknown"


def test_unsat_exits_1(run):
    ran = run("solve", "-", stdin=VECTOR | {"total_length": 2**24, "fixed": {"tile_length": 65536}})
    assert (ran.status, ran.result["status"], ran.causes[0]) == (1, "unsat", "ub-overflow")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.json"], "input-unreadable"),
        (["."], "input-unreadable"),
        (["/dev/zero"], "input-too-large"),
        (["-"], "input-syntax"),
        (["-", "--batch"], "input-syntax"),
        (["-", "--soc", "H100"], "soc-unknown"),
    ],
)
def test_unusable_input_still_prints_a_result(run, arguments, cause):
    ran = run("solve", *arguments)
    assert (ran.status, ran.result["status"], ran.causes[0]) == (2, "error", cause)
    assert "solve_time_ms" in ran.result


def test_a_batch_gives_a_line_for_each_row_and_the_worst_status(run):
    ran = run("solve", "--batch", "-", stdin="id,total_length\na,64\nb,x\nc,128\n")
    results = map(json.loads, ran.out.splitlines())
    assert [(result["id"], result["status"]) for result in results] == [("a", "ok"), ("b", "error"), ("c", "ok")]
    assert ran.status == 2


def test_emit_prints_code_alone_and_a_failure_as_json(run):
    ran = run("solve", "-", "--emit", "pyasc", stdin=VECTOR)
    compile(ran.out, "emitted", "exec")
    assert "16384" in ran.out and "chip-assumed" in ran.err
    assert run("solve", "-", "--emit", "cpp", stdin={"type": "vector"}).causes == ["field-missing"]
    assert run("solve", "-", "--emit", "cpp", "--batch").causes == ["usage-error"]


def test_solver_bin_runs_that_program(run, tmp_path):
    program = tmp_path / "tiling_solver"
    program.write_text("""#!/bin/sh\necho '{"status": "unsat"}'\n""")
    program.chmod(0o755)
    ran = run("solve", "-", "--solver-bin", program, stdin=VECTOR)
    assert (ran.status, ran.result["status"]) == (1, "unsat")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_the_bar_shows_progress_on_a_terminal_and_leaves_the_line_blank():
    terminal = Terminal()
    with progress_bar(terminal) as bar:
        bar.start(10_000)
        bar.report(Progress("searching", 0.5, 12.5, 10.0))
        patience = time.monotonic() + 60
        while "Searching" not in terminal.getvalue() and time.monotonic() < patience:
            time.sleep(0.02)
    *drawn, last = filter(None, terminal.getvalue().split("\r"))
    assert all(part in drawn[-1] for part in ("[########--------] 50%", "/10 s", "best 12.5 µs", "bound 10 µs"))
    assert last.isspace() and len(last) >= len(drawn[-1].rstrip())


def test_a_table_of_shapes_comes_back_as_csv_with_text_kept_as_text(tmp_path, capsys):
    (tmp_path / "in.csv").write_text("id,total_length\n=1+1,16384\n007,x\n矩阵,4096\n", encoding="utf-8")
    assert main(["solve", "--csv", str(tmp_path / "in.csv")]) == 2
    rows = list(csv.DictReader(capsys.readouterr().out.removeprefix("\ufeff").splitlines()))
    assert [(row["id"], row["status"]) for row in rows] == [("'=1+1", "ok"), ("'007", "error"), ("矩阵", "ok")]
    assert int(rows[0]["tile_length"]) > 0 and rows[1]["cause"] == "value-invalid"


@pytest.mark.parametrize("command", [["solve"], ["validate", "--json", "-o", "-"]])
@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("op_host_tiling.cpp", "check"),
        ("crash.log", "diagnose"),
        ("npu-smi.txt", "probe"),
        ("shapes.csv", "solve --batch"),
    ],
)
def test_the_right_command_is_named(command, name, right, capsys):
    path = str(Path(__file__).parents[2] / "examples" / name)
    assert main([*command, path]) == 2
    (found,) = json.loads(capsys.readouterr().out)["findings"]
    assert found["fixes"][0]["commands"] == [f"tiling-tui {right} {shlex.quote(path)}"]


def test_a_project_replaces_files_only_on_request(tmp_path, capsys):
    problem = str(Path(__file__).parents[2] / "examples" / "vector.json")
    command = ["solve", problem, "--emit", "project", "-o", str(tmp_path), "--name", "AddCustom"]
    assert main(command) == 0
    kernel = tmp_path / "op_kernel" / "add_custom.cpp"
    assert str(kernel) in json.loads(capsys.readouterr().out)["files"]
    assert main(command) == 0
    kernel.write_text("mine")
    assert (main(command), kernel.read_text()) == (2, "mine")
    assert main([*command, "--force"]) == 0 and "__global__" in kernel.read_text()
    assert main(["solve", problem, "--emit", "project"]) == 2
