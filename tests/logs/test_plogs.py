"""A bare code leads to its process's plog."""

import os
import time

import pytest

from tests.logs.writing import MISALIGNED, RAISED, causes, dump, joined, plog, report_on
from tiling_tui.core.catalogue import word
from tiling_tui.jobs.diagnose import diagnose, diagnose_process

BARE = [RAISED, "[ERROR] 2026-03-14-10:21:07 (PID:4242, Device:0, RankID:-1) ERR00100 PTA call acl api failed"]
THEN = time.mktime((2026, 3, 14, 10, 21, 8, 0, 0, -1))


def write_plog(root, pid, lines, modified=THEN):
    path = root / "debug" / "plog" / f"plog-{pid}_20260314102100000.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(joined(plog(lines, pid)))
    os.utime(path, (modified, modified))
    return path


@pytest.mark.parametrize("variable", [None, "ASCEND_PROCESS_LOG_PATH", "ASCEND_WORK_PATH"])
def test_the_plog_of_the_pid_gives_the_cause(own_home, tmp_path, monkeypatch, variable):
    root = {None: own_home / "ascend/log", "ASCEND_PROCESS_LOG_PATH": tmp_path, "ASCEND_WORK_PATH": tmp_path / "log"}
    if variable:
        monkeypatch.setenv(variable, str(tmp_path))
    path = write_plog(root[variable], 4242, dump(MISALIGNED))
    write_plog(root[variable], 42420, ["NPU out of memory"])
    fault, note = report_on(BARE).findings
    assert (fault.cause, note.cause) == ("ub-misaligned", "plog-read")
    assert {evidence.file for evidence in fault.evidence} == {str(path), "job.log"}


def test_another_days_plog_with_the_same_pid_is_left_out(own_home):
    write_plog(own_home / "ascend/log", 4242, dump(MISALIGNED), modified=THEN - 9 * 86400)
    fault, note = report_on(BARE).findings
    assert fault.cause == "vector-core-exception" and "another day" in word(note.message)


def test_a_plog_that_adds_nothing_is_not_recommended_again(own_home):
    write_plog(own_home / "ascend/log", 4242, [RAISED])
    fault, note = report_on(BARE).findings
    assert "says no more" in word(note.message)
    assert not any("--pid" in command for fix in fault.fixes for command in fix.commands)


def test_without_the_plog_the_exact_command_is_given():
    assert report_on(BARE).findings[0].fixes[0].commands == ("tiling-tui diagnose --pid 4242",)


def test_with_no_log_the_newest_plogs_are_offered_and_each_offer_works(own_home):
    for age, pid in enumerate((30, 10, 20)):
        write_plog(own_home / "ascend/log", pid, dump(MISALIGNED), modified=THEN - age)
    offers = [fix.commands[0] for fix in diagnose([]).findings[0].fixes[:3]]
    assert offers == [f"tiling-tui diagnose --pid {pid}" for pid in (30, 10, 20)]
    assert causes(diagnose_process(10)) == ["ub-misaligned"]
    assert diagnose_process(11).status == "error"
