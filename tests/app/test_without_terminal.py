import subprocess
import sys


def run(*arguments):
    command = [sys.executable, "-m", "tiling_tui", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)


def test_the_bare_command_prints_help():
    done = run()
    assert done.returncode == 0 and "usage: tiling-tui" in done.stdout and "diagnose" in done.stdout


def test_help_in_chinese():
    assert "用法" in run("--lang", "zh").stdout


def test_the_version():
    assert run("--version").stdout.startswith("tiling-tui 0.")


def test_a_mistyped_command_is_named():
    done = run("slove")
    assert done.returncode == 2 and "slove is neither a command nor a file" in done.stderr


def test_a_file_needs_a_terminal():
    done = run(__file__)
    assert done.returncode == 2 and "needs a terminal" in done.stderr
