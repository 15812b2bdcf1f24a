"""The Markdown report, and the command that writes it."""

import io
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.logs.writing import RAISED, report_on
from tiling_tui.chips.table import find_chip
from tiling_tui.cli.main import main
from tiling_tui.core.findings import Fix, Report
from tiling_tui.core.text import text
from tiling_tui.jobs.solve import solve
from tiling_tui.render.markdown_report import markdown_report
from tiling_tui.render.masking import Circumstances, Mask

EXAMPLES = Path(__file__).parents[2] / "examples"
CRASH, INPUT = str(EXAMPLES / "crash.log"), str(EXAMPLES / "crash-input.json")


@pytest.mark.parametrize(
    ("content", "masked"),
    [
        ("at /home/li_na/ops/a.cpp:3, built by li_na", "at ~/ops/a.cpp:3, built by USER"),
        ("/data/home/wang/x /root/y /opt/root/z", "~/x ~/y /opt/root/z"),
        ("C:\\Users\\Zhao\\log.txt", "~\\log.txt"),
        ("[mei@npu-07.lab.example ops]$ ssh npu-07", "[USER@HOST ops]$ ssh HOST"),
        ('{"hostname": "atlas9", "user": "kai"} 用户kai', '{"hostname": "HOST", "user": "USER"} 用户USER'),
        ("Mar 14 10:21:07 rack2 python[77]: peer 10.2.0.15:6000", "Mar 14 10:21:07 HOST python[77]: peer ADDRESS:6000"),
        ("[atlas-801:12345] died on node w7, see http://ci/7", "[HOST:12345] died on node HOST, see http://HOST/7"),
        ("git.corp.example.com via fe80::1c2:3ff:fe4a:9b1", "HOST via ADDRESS"),
        (
            "[PID:12345] [LINE:645] needs pthread_create@GLIBC_2.34",
            "[PID:12345] [LINE:645] needs pthread_create@GLIBC_2.34",
        ),
        ("2026-03-14-10:21:07.118.402 needs 393216 B", "2026-03-14-10:21:07.118.402 needs 393216 B"),
    ],
)
def test_names_are_masked_wherever_they_recur(content, masked):
    assert Mask(content)(content) == masked


def test_this_machines_own_names_are_masked(own_home, monkeypatch):
    monkeypatch.setenv("LOGNAME", "quinn")
    monkeypatch.setattr("platform.node", lambda: "bench4.example")
    content = f"quinn on bench4 wrote {own_home}/a.log"
    assert Mask(content)(content) == "USER on HOST wrote ~/a.log"


def test_masking_is_the_default_and_covers_evidence_input_and_fixes():
    report = report_on(f"/home/li_na/run.cpp: {RAISED}")
    tried = Fix(text("logs.fix.shrink"), {"id": "li_na's second try"})
    circumstances = Circumstances({"id": "/home/li_na/case"}, fixes_tried=[tried])
    assert "li_na" not in markdown_report(report, circumstances).replace("\\", "")
    assert markdown_report(report, circumstances, masked=False).count("li_na") == 3


def test_users_text_stays_text():
    report = report_on("[ASSERT] ``` Assertion `<b>@all</b>' failed")
    content = markdown_report(report, Circumstances())
    assert "\\<b\\>\\@all" in content and "````text\n" in content


def test_an_address_in_a_message_does_not_become_a_link():
    report = report_on("[ASSERT] Assertion `https://example.org/$x$ www.example.org' failed")
    assert "https\\://example.org/\\$x\\$ www\\.example.org" in markdown_report(report, Circumstances(), masked=False)


def test_the_chip_found_on_the_host_is_not_taken_for_its_name():
    probe = Report("ok", detail=SimpleNamespace(chip=find_chip("Ascend910B3")))
    content = markdown_report(report_on(RAISED), Circumstances({"soc": "Ascend910B3"}, probe=probe))
    assert content.count("Ascend910B3") == 2


def test_any_report_can_be_written():
    document = {"type": "matmul", "M": 512, "N": 512, "K": 512, "fixed": {"base_m": 256, "base_n": 256}}
    content = markdown_report(solve(document), Circumstances(document))
    assert "`l0c-overflow`" in content and "## Repair" in content


def test_the_command_writes_the_report_and_replaces_one_only_on_request(tmp_path, capsys):
    out = tmp_path / "report.md"
    command = ["diagnose", CRASH, "--input", INPUT, "--report", str(out), "--json"]
    assert main(command) == 1
    assert json.loads(capsys.readouterr().out)["codes"] == [507035]
    headings = [line for line in out.read_text(encoding="utf-8").splitlines() if line.startswith("## ")]
    assert headings == ["## Host", "## Chip", "## Input", "## Findings", "## Repair", "## Fixes tried"]
    out.write_text("mine")
    assert main(command) == 2 and out.read_text() == "mine"
    assert main([*command, "--force"]) == 1 and "Ascend910B3" in out.read_text(encoding="utf-8")


def test_the_text_for_a_person_has_the_verdict_the_arithmetic_and_the_map(capsys):
    assert main(["diagnose", CRASH, "--input", INPUT]) == 1
    printed = capsys.readouterr().out
    assert printed.startswith("Codes: 507035. This is a tiling fault.")
    assert "need 384 KiB" in printed and "XXX" in printed


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["-"], 1, "vector-core-exception"),
        (["507015"], 1, "aicore-exception"),
        (["--symptom", "too-slow"], 0, "symptom-too-slow"),
        ([], 2, "no-log-given"),
        (["missing.log"], 2, "log-unreadable"),
        (["--pid", "7"], 2, "log-unreadable"),
        ([CRASH, "--input", "missing.json"], 2, "input-unreadable"),
        (["--symptom", "itchy"], 2, "usage-error"),
        (["-", "--input", "-"], 2, "usage-error"),
    ],
)
def test_each_way_in_prints_json(arguments, status, cause, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(RAISED.encode())))
    assert main(["diagnose", "--json", *arguments]) == status
    assert json.loads(capsys.readouterr().out)["findings"][0]["cause"] == cause


def test_a_redirected_log_needs_no_dash(capsys, monkeypatch):
    with open(CRASH, encoding="utf-8") as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        assert main(["diagnose"]) == 1
    assert "stdin:9" in capsys.readouterr().out
