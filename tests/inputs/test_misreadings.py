"""Inputs that could be read wrongly with nothing said."""

import io
import json
import os
import subprocess
import sys

import pytest

from tiling_tui import api
from tiling_tui.chips.table import chip_fields, find_chip
from tiling_tui.core.source import source_from
from tiling_tui.inputs.batch import read_batch
from tiling_tui.inputs.problem import read_problem
from tiling_tui.render.documents import json_text

ADD = {"type": "vector", "total_length": 16384}


def rows(table):
    return [read_problem(row) for row in read_batch(io.BytesIO(table.encode()), "in.csv")]


def causes(reading):
    return [found.cause for found in reading.findings if found.cause != "chip-assumed"]


@pytest.mark.parametrize(
    ("name", "soc"),
    [
        *((name, "Ascend910B3") for name in ("ascend910b", "910B", "Ascend910B", "昇腾 910b", "Atlas A2")),
        ("ascend910_93", "Ascend910_9382"),
        ("ascend310p", "Ascend310P3"),
        ("ascend310b", "Ascend310B1"),
        ("ascend950", "Ascend950PR_9579"),
        ("Ascend950DT", "Ascend950DT_9582"),
    ],
)
def test_a_family_takes_its_usual_member_and_says_so(name, soc):
    for result in (api.solve(ADD | {"soc": name}), api.solve(ADD, soc=name)):
        assert result["soc"] == soc
        assert any(found["severity"] == "note" and soc in found["message"] for found in result["findings"])


def test_the_first_910b_is_known_by_its_own_figures():
    first = find_chip("Ascend910B")
    assert read_problem(ADD | chip_fields(first)).chip == first
    exported = api.validate(ADD | chip_fields(first))["input"]
    assert read_problem(exported).chip == first
    slip = read_problem(ADD | {"soc": "910B", "UB_SIZE": 262144})
    assert (slip.chip.soc, causes(slip)) == ("Ascend910B3", ["hardware-mismatch"])


def test_an_id_may_start_like_a_comment():
    assert len(rows("id,M,N,K,trans_b\n#1,64,64,64\n# a remark, no more\n//2,64,64,64\n")) == 2
    assert len(rows("M,N,K,id\n#64,64,64\n32,32,32\n")) == 1


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("M,N,K,fixed.base_m,fixed.base_m\n256,256,256,16,32\n", "field-repeated"),
        ("M,N,K,id\n4,096,512,256\n", "input-syntax"),
        ("total_length (thousands)\n4\n", "heading-ignored"),
        ('total_length\n"1,128"\n', "unit-assumed"),
    ],
)
def test_a_doubtful_row_is_named(table, cause):
    assert causes(rows(table)[0]) == [cause]


@pytest.mark.parametrize(
    ("heading", "length"), [("(x1024)", 16384), ("[×1K]", 16384), ("(万)", 160000), ("(elements)", 16)]
)
def test_a_factor_in_a_heading_is_applied(heading, length):
    assert rows(f"total_length {heading}\n16\n")[0].problem.total_length == length


@pytest.mark.parametrize(
    ("written", "is_read"),
    [
        ("4096 // 8", False),
        ("4096 // tp_size", False),
        ("4096 // depth", True),
        ("4096, // 8", True),
        ("4096 // 64 * 64", True),
        ("4096 // 4K rows", True),
    ],
)
def test_a_division_is_not_taken_for_a_comment(written, is_read):
    reading = read_problem(source_from("in.json", f'{{"type": "vector",\n"total_length": {written}\n}}'))
    assert causes(reading) == ([] if is_read else ["input-syntax"])


def test_json_holds_nothing_that_a_terminal_acts_on():
    written = json_text({"id": "名\x9b2J\u202e"})
    assert written.replace("名", "").isascii() and json.loads(written) == {"id": "名\x9b2J\u202e"}


def test_a_closed_pipe_keeps_the_failure(tmp_path):
    (tmp_path / "in.jsonl").write_text(f"{json.dumps(ADD)}\n{json.dumps(ADD | {'fixed': {'buf_num': 'x'}})}\n")
    unread, written = os.pipe()
    os.close(unread)
    command = [sys.executable, "-m", "tiling_tui", "solve", "--batch", tmp_path / "in.jsonl"]
    done = subprocess.run(command, stdout=written, stderr=subprocess.PIPE)
    os.close(written)
    assert (done.returncode, done.stderr) == (2, b"")
