import subprocess
import sys

import pytest


def run(*arguments):
    command = [sys.executable, "-m", "tiling_tui", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)


def test_the_bare_command_prints_help():
    done = run()
    assert done.returncode == 0 and "usage: tiling-tui" in done.stdout and "diagnose" in done.stdout


def test_help_in_chinese():
    assert run("--lang", "zh", "--help").stdout.startswith("用法： tiling-tui")


def test_the_version():
    assert run("--version").stdout.startswith("tiling-tui 0.")


def test_a_mistyped_command_is_named():
    done = run("slove")
    assert done.returncode == 2 and "slove is neither a command nor a file" in done.stderr


def test_a_file_needs_a_terminal():
    done = run(__file__)
    assert done.returncode == 2 and "needs a terminal" in done.stderr


def test_a_usage_error_in_chinese():
    assert "无法识别的参数：--fast" in run("probe", "--fast", "--lang", "zh").stderr


@pytest.mark.parametrize(("output", "status", "said"), [(">/dev/full", 2, "cannot be written"), (">&-", 0, "")])
def test_an_output_that_takes_nothing_gives_no_traceback(output, status, said):
    done = subprocess.run(
        f'"{sys.executable}" -m tiling_tui explain {output}', shell=True, capture_output=True, text=True
    )
    assert done.returncode == status and said in done.stderr and "Traceback" not in done.stderr
