"""The real program, in a real terminal."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tiling_tui.app.drafts import waiting_drafts

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
PATIENCE_S = 60


class Terminal:
    def __init__(self):
        self._tmux = ["tmux", "-u", "-f", os.devnull, "-L", f"tiling-tui-test-{os.urandom(4).hex()}"]

    def tmux(self, *arguments, **options):
        return subprocess.run([*self._tmux, *arguments], capture_output=True, **options).stdout.decode()

    def start(self, *arguments, environment=(), pipe=""):
        program = shlex.join(["env", *environment, sys.executable, "-m", "tiling_tui", *arguments])
        self.tmux("new-session", "-d", "-x", "80", "-y", "24", f"{pipe}{program}; echo status $?; sleep 600")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def paste(self, content):
        self.tmux("load-buffer", "-", input=content)
        self.tmux("paste-buffer", "-p")

    def sees(self, wanted):
        until(lambda: wanted in self.tmux("capture-pane", "-p"), lambda: self.tmux("capture-pane", "-p"))

    def processes(self):
        return psutil.Process(int(self.tmux("display", "-p", "#{pane_pid}"))).children(recursive=True)


def until(condition, state=str):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, state()
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def terminal():
    terminal = Terminal()
    yield terminal
    terminal.tmux("kill-server")


def enter_a_vector_problem(terminal):
    steps = [
        ("Solve a new problem", "n"),
        ("Find a chip", "Enter"),
        ("Element by", "Down Enter"),
        ("total_length", "65536"),
    ]
    for sign, keys in steps:
        terminal.sees(sign)
        terminal.press(*keys.split())
    terminal.sees("65536")


def test_the_wizard_to_an_exported_file_under_lang_c(terminal):
    terminal.start(environment=["LC_ALL=C", "TERM=screen"])
    enter_a_vector_problem(terminal)
    for key, sign in [("C-s", "✓ Optimal"), ("e", "read back and solved"), ("Enter", "Saved"), ("C-q", "status 0")]:
        terminal.press(key)
        terminal.sees(sign)
    assert json.loads(Path("input.json").read_text())["total_length"] == 65536


def test_a_hang_up_leaves_a_draft_and_no_process(terminal):
    solver = Path("tiling_solver").absolute()
    solver.write_text("#!/bin/sh\n: > " + shlex.quote(f"{solver}.started") + "\nsleep 600\n")
    solver.chmod(0o755)
    terminal.start("--solver-bin", str(solver))
    enter_a_vector_problem(terminal)
    terminal.press("C-s")
    until(Path(f"{solver}.started").exists)
    processes = terminal.processes()
    assert len(processes) >= 3
    terminal.tmux("kill-server")
    until(lambda: all(map(is_gone, processes)), lambda: [p.cmdline() for p in processes if not is_gone(p)])
    assert [draft.document["total_length"] for draft in waiting_drafts()] == ["65536"]


def test_a_chinese_gbk_locale_and_gbk_keys(terminal):
    terminal.start(environment=["LC_ALL=zh_CN.GBK"])
    terminal.sees("求解新问题")
    terminal.press("-H", *(f"{byte:x}" for byte in "错误".encode("gbk")))
    terminal.press("F2")
    terminal.sees("Solve a new problem")
    terminal.press("C-c")
    terminal.sees("status 130")


def test_no_color_draws_nothing_black(terminal):
    terminal.start(environment=["NO_COLOR=1", "TERM=xterm-256color"])
    terminal.sees("▌ k  Check an operator")
    assert "38;" not in terminal.tmux("capture-pane", "-p", "-e")


def test_a_megabyte_is_pasted_and_diagnosed(terminal):
    terminal.start()
    terminal.sees("paste a path")
    terminal.paste(
        b"[INFO] [/x] \x1b[31mstep done\x1b[0m\n" * 33_000 + b"aclrtSynchronizeStream failed, error code is 507035\n"
    )
    terminal.sees("<paste>:33001")


def test_a_problem_comes_from_a_pipe_and_the_keys_from_the_terminal(terminal):
    terminal.start("-", pipe="""echo '{"type": "vector", "total_length": 4096}' | """)
    terminal.sees("✓ Optimal")
    terminal.press("C-q")
    terminal.sees("status 0")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_being_terminated_gives_the_terminal_back(terminal, number):
    terminal.start()
    terminal.sees("Solve a new problem")
    terminal.processes()[0].send_signal(number)
    terminal.sees(f"status {128 + number}")
    assert terminal.tmux("display", "-p", "#{alternate_on}").strip() == "0"
