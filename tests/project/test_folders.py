"""Finding operators, and the command on folders and changed files."""

import json
import shutil
import subprocess

import pytest

from tiling_tui.cann.project.cases import request_from
from tiling_tui.cann.project.discovery import find_operators
from tiling_tui.cann.project.files import ProjectFiles
from tiling_tui.cli.main import main
from tiling_tui.core.findings import Edit
from tiling_tui.inputs.operator_folders import holds_project
from tiling_tui.jobs.project import check_project

FAILING_CASE = ["--tensor", "x=400000:float32", "--tensor", "y=400000"]


def test_every_layout_is_found_and_stale_copies_are_not(operator, tmp_path):
    for name in ("gelu", "row_scale", "double_it", "halve"):
        operator(name)
    operator("copy_all", to="gelu/build_out")
    operator("copy_all", to="gelu/.ipynb_checkpoints")
    found = {o.name: (o.host_units, o.kernel_units) for o in find_operators(ProjectFiles.under(tmp_path))}
    assert found == {
        "Gelu": (("gelu/op_host/gelu.cpp",), ("gelu/op_kernel/gelu.cpp",)),
        "RowScale": (
            ("row_scale/op_host/row_scale_def.cpp", "row_scale/op_host/row_scale_tiling.cpp"),
            ("row_scale/op_kernel/row_scale.cpp",),
        ),
        "double_it": (("double_it/double_it.asc",), ()),
        "halve": (("halve/halve.cpp", "halve/main.cpp"), ()),
    }


def test_operators_that_share_a_folder_keep_their_own_files(operator):
    folder = operator("gelu")
    shutil.copytree(operator("copy_all"), folder, dirs_exist_ok=True)
    found = {o.name: o.host_units + o.kernel_units for o in find_operators(ProjectFiles.under(folder))}
    assert found["CopyAll"] == ("op_host/copy_all.cpp", "op_kernel/copy_all.cpp")


def test_what_stands_for_a_project(operator, tmp_path):
    folder = operator("gelu")
    (tmp_path / "logs").mkdir()
    (folder / "op_host/matmul.cpp").write_text("int f() { return mm.GetTiling(t); }")
    assert all(map(holds_project, (folder, folder / "op_kernel", folder / "op_host/gelu_tiling.h")))
    assert not any(map(holds_project, (tmp_path / "logs", folder / "op_host/matmul.cpp", tmp_path / "missing.cpp")))


def test_links_out_of_the_folder_and_huge_files_are_named_and_not_read(operator):
    folder, outside = operator("gelu"), operator("copy_all")
    (folder / "other").symlink_to(outside)
    (folder / "loop").symlink_to(folder)
    (folder / "op_host/table.h").write_bytes(b" " * (4 * 2**20 + 1))
    files = ProjectFiles.under(folder)
    assert files.source("op_host/table.h").text == ""
    assert [found.facts["file"] for found in files.skipped] == ["other", "op_host/table.h"]
    assert [found.name for found in find_operators(files)] == ["Gelu"]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    ("encoding", "ending", "last"), [("gbk", "\r\n", "\r\n"), ("utf-8-sig", "\n", ""), ("utf-8", "\n", "\n")]
)
def test_git_applies_a_diff_and_only_the_edited_line_changes(tmp_path, encoding, ending, last):
    def content(number):
        return (ending.join([f"int a = {number};  // 每个核处理的元素个数", "// 尾块单独处理"]) + last).encode(encoding)

    path = tmp_path / "my op.cpp"
    path.write_bytes(content(5))
    files = ProjectFiles.under(tmp_path)
    old = files.line(path.name, 1)
    subprocess.run(
        ["git", "apply"], input=files.diff([Edit(path.name, 1, old, old.replace("5", "6"))]), cwd=tmp_path, check=True
    )
    assert path.read_bytes() == content(6)


def test_changed_files_check_their_operators_once_with_paths_from_here(operator, tmp_path, monkeypatch, capsysbinary):
    operator("gelu")
    operator("copy_all")
    (tmp_path / "tool.cpp").write_text("int main() {}")
    monkeypatch.chdir(tmp_path)
    changed = ["gelu/op_host/gelu.cpp", "gelu/op_host/gelu_tiling.h", "copy_all/op_kernel/copy_all.cpp", "tool.cpp"]
    assert main(["check", *changed, *FAILING_CASE]) == 1
    printed = capsysbinary.readouterr()
    assert printed.out.startswith(b"gelu/op_kernel/gelu.cpp:21: error [ub-overflow]")
    assert (printed.out.count(b"Gelu:"), printed.out.count(b"CopyAll:")) == (1, 1)
    assert b"tool.cpp" in printed.err
    main(["check", *changed, *FAILING_CASE, "--diff"])
    assert capsysbinary.readouterr().out.startswith(b"--- a/gelu/op_host/gelu.cpp\n+++ b/gelu/op_host/gelu.cpp\n")


def test_a_batch_line_and_the_flags_ask_the_same(operator, tmp_path, capsys):
    folder = operator("gelu")
    main(["check", str(folder), "--json", "--no-fixes", "--op", "gelu", *FAILING_CASE])
    by_flags = json.loads(capsys.readouterr().out)
    (tmp_path / "cases.jsonl").write_text(json.dumps({"project": str(folder), "fixes": False, **by_flags["case"]}))
    assert main(["check", "--batch", str(tmp_path / "cases.jsonl")]) == 1
    assert json.loads(capsys.readouterr().out) == by_flags


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("CopyAllTiling tiling;", "CopyAllTiling tiling; while (total) {}"),
        ("CopyAllTiling tiling;", "CopyAllTiling tiling; Tile(context);"),
        ("TPipe pipe;", "TPipe pipe; for (;;) {}"),
        ("TPipe pipe;", "TPipe pipe; int huge[1ull << 40] = {}; huge[1ull << 41] = 1;"),
    ],
)
def test_code_that_cannot_end_well_is_never_ok(operator, old, new):
    folder = operator("copy_all", old, new, '#include "kernel_operator.h"', '#include "copy_all.cpp"')
    report = check_project(folder, request_from({"tensors": {"x": [64], "y": [64]}, "fixes": False}))
    assert (report.status, report.findings[0].cause) == ("unknown", "not-followed")
