"""`--solver-bin`, with stand-ins for the original solver."""

import json
import signal
import subprocess
import sys
from functools import partial

import pytest

from tests.probe.made_up_elf import made_up_elf
from tests.probe.stand_ins import ARCH, all_have_ended, causes, eventually, hangs_with_a_child, prints, script
from tiling_tui.core.control import Cancelled, Control
from tiling_tui.jobs.original import solve_with_original
from tiling_tui.jobs.solve import solve
from tiling_tui.probe.original import RESULT_FIELDS

ADD = {"type": "vector", "total_length": 16384, "timeout_ms": 0}
MATMUL = {"type": "matmul", "M": 256, "N": 256, "K": 256, "timeout_ms": 0}
TILING = {"block_dim": 8, "tile_num": 8, "buf_num": 2, "tile_length": 128}
ANSWER = json.dumps({"status": "ok", **TILING})


@pytest.fixture
def run(tmp_path):
    def with_stand_in(body, problem=ADD, control=None):
        return solve_with_original(problem, str(script(tmp_path / "tiling_solver", body)), control=control)

    return with_stand_in


@pytest.mark.parametrize(
    "output",
    [
        ANSWER,
        f"Z3 4.12 {{starting}}\n{json.dumps({'status': 'ok', 'result': TILING}, indent=2)}\ndone",
        f'{{"status": "running"}}\n{ANSWER}',
        "Status: OK\n" + "".join(f"  {field} = {value}\n" for field, value in TILING.items()),
        ", ".join(f"{field}: {value}" for field, value in TILING.items()),
    ],
)
def test_its_answer_stands_at_the_top_and_ours_beside_it(run, output):
    report = run(prints(output), ADD | {"id": 7})
    assert (report.status, report.findings[0].cause, report.fields["id"]) == ("ok", "original-tiling-legal", 7)
    assert TILING.items() <= report.fields.items()
    assert (report.fields["original"]["tiling"], report.fields["original"]["legal"]) == (TILING, True)
    assert report.fields["built_in"]["block_dim"] == report.detail.best.tiling["block_dim"]


def test_it_gets_every_original_field_and_none_of_ours(run, tmp_path):
    report = run(f'cp "$1" {tmp_path}/seen.json', MATMUL | {"soc": "910B1", "a_dtype": "half", "trans_b": True})
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert (seen["type"], seen["a_dtype"], seen["aic_core_num"], seen["optimize"]) == ("matmul", "float16", 24, True)
    assert len(seen) == 34 and not {"soc", "trans_b"} & seen.keys()
    assert [each.facts["fields"] for each in report.findings if each.cause == "original-ignores-fields"] == [
        ["trans_b"]
    ]


def test_a_matmul_tiling_is_checked_by_our_rules(run):
    ours = solve(MATMUL).fields
    legal = {"status": "ok"} | {field: ours[field] for field in RESULT_FIELDS["matmul"]}
    assert run(prints(json.dumps(legal)), MATMUL).fields["original"]["legal"]
    report = run(prints(json.dumps(legal | {"base_m": 256, "base_n": 256})), MATMUL)
    assert (report.status, report.findings[0].cause) == ("ok", "original-tiling-illegal")
    assert "l0c-overflow" in causes(report, "error")
    assert report.exit_status == 1


@pytest.mark.parametrize("problem", [ADD, MATMUL])
@pytest.mark.parametrize("value", [0, 10**17])
def test_absurd_numbers_are_illegal(run, problem, value):
    report = run(prints(json.dumps(dict.fromkeys(RESULT_FIELDS[problem["type"]], value))), problem)
    assert report.fields["original"]["legal"] is False


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (prints('{"status": "unsat"}', 1), "unsat", "original-unsat"),
        (prints('{"status": "timeout"}'), "timeout", "original-timeout"),
        (prints("error: bad dtype", 2, stream=2), "error", "original-error"),
        (prints('{"status": "ok", "block_dim": 8.5}'), "error", "original-failed"),
        (prints('{"status": "unknown"}'), "error", "original-failed"),
        ("head -c 3000 /dev/zero | tr '\\0' '\\377'", "error", "original-failed"),
        (f"echo '{ANSWER}'; kill -SEGV $$", "error", "original-failed"),
        ("exec yes 'searching, searching, searching'", "error", "original-failed"),
        (prints("./s: libc.so.6: version `GLIBC_2.38' not found", 1, stream=2), "error", "glibc-too-old"),
    ],
)
def test_failures_go_through_the_rules_and_our_answer_remains(run, body, status, cause):
    report = run(body)
    assert (report.status, report.findings[0].cause) == (status, cause)
    assert report.findings[0].fixes
    assert report.fields["built_in"]["status"] == "ok"
    assert "block_dim" not in report.fields


def test_an_unsat_that_we_share_gets_our_reason_and_repair(run):
    report = run(prints("unsat"), MATMUL | {"L0A_SIZE": 64})
    assert (report.status, report.findings[0].cause) == ("unsat", "l0a-overflow")
    assert report.repair.patch == {"L0A_SIZE": 65536}


@pytest.mark.parametrize(
    ("content", "mode", "cause"),
    [
        (b"<html>touch ran</html>", 0o755, "not-a-program"),
        (b"#!/bin/sh\n", 0o644, "not-executable"),
        (made_up_elf("x86_64" if ARCH == "aarch64" else "aarch64"), 0o644, "wrong-architecture"),
    ],
    ids=["web page", "no execute bit", "another CPU"],
)
def test_a_program_that_cannot_start_is_explained_from_its_file(tmp_path, monkeypatch, content, mode, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiling_solver").write_bytes(content)
    (tmp_path / "tiling_solver").chmod(mode)
    report = solve_with_original(ADD, "tiling_solver")
    assert (report.status, report.findings[0].cause) == ("error", cause)


@pytest.mark.parametrize("problem", [ADD | {"dtype": "flaot16"}, {"type": "reduce", "rows": 4, "cols": 64}])
def test_it_is_not_run_on_what_it_cannot_read(run, tmp_path, problem):
    assert run(f"touch {tmp_path}/ran", problem).status == "error"
    assert not (tmp_path / "ran").exists()


def test_a_child_left_behind_neither_delays_the_answer_nor_survives(run, tmp_path):
    assert run(f"sleep 300 & echo $! > {tmp_path}/pids; {prints(ANSWER)}").status == "ok"
    assert all_have_ended(tmp_path / "pids")


def once_it_hangs(pids, act):
    control = Control(lambda progress: progress.phase == "original" and pids.exists() and act(control))
    return control


@pytest.mark.parametrize("act", [Control.stop, lambda control: control.set_limit(1)], ids=["stop", "limit"])
def test_stopping_and_the_time_limit_end_its_whole_group(run, tmp_path, act):
    pids = tmp_path / "pids"
    report = run(hangs_with_a_child(pids), control=once_it_hangs(pids, act))
    assert (report.status, report.findings[0].cause) == ("timeout", "original-timeout")
    assert all_have_ended(pids)


def test_cancelling_ends_its_whole_group(run, tmp_path):
    pids = tmp_path / "pids"
    with pytest.raises(Cancelled):
        run(hangs_with_a_child(pids), control=once_it_hangs(pids, Control.cancel))
    assert all_have_ended(pids)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_its_whole_group_and_its_input_go_with_our_process(tmp_path, monkeypatch, ending):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    pids, problem = tmp_path / "pids", tmp_path / "input.json"
    problem.write_text(json.dumps(ADD))
    program = script(tmp_path / "tiling_solver", hangs_with_a_child(pids))
    command = [sys.executable, "-m", "tiling_tui", "solve", problem, "--solver-bin", program]
    heeds_hang_ups = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=heeds_hang_ups) as ours:
        try:
            eventually(pids.exists)
            assert list(tmp_path.glob("tiling-tui-*/input.json"))
            ours.send_signal(ending)
            assert all_have_ended(pids)
            assert eventually(lambda: not list(tmp_path.glob("tiling-tui-*")))
        finally:
            ours.kill()
