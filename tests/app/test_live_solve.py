import os
import signal
from pathlib import Path

import psutil
import pytest

from tests.app import slow_jobs
from tests.app.driving import in_event_loop, running_app
from tiling_tui.app.workspace import Workspace

PROBLEM = {"type": "vector", "total_length": 65536, "timeout_ms": 3_200_000}


@pytest.fixture
def solving_with(monkeypatch):
    async def start(user, job, sign, **changes):
        monkeypatch.setattr("tiling_tui.app.solve.screen.solve", job)
        user.app.open_problem(PROBLEM | changes)
        await user.sees(sign)
        return user.app.screen.job.pid

    return start


@in_event_loop
async def test_progress_is_shown_and_stop_keeps_the_best_so_far(solving_with):
    async with running_app() as user:
        await solving_with(user, slow_jobs.search_until_stopped, "Best so far 123.0 µs")
        assert "25%" in user.screen_text and "45 µs" in user.screen_text and "/ 3200 s" in user.screen_text
        await user.press("s")
        await user.sees("Legal, not proved best")


@in_event_loop
async def test_the_limit_can_be_changed_while_it_runs(solving_with):
    async with running_app() as user:
        await solving_with(user, slow_jobs.search_until_stopped, "Best so far")
        await user.press("plus")
        await user.sees("/ 6400 s")
        await user.press("0")
        await user.sees("with no limit")
        await user.press(*["minus"] * 9)
        await user.sees("Legal, not proved best")


@pytest.mark.parametrize("key", ["escape", "ctrl+c"])
@in_event_loop
async def test_cancel_ends_even_a_child_that_does_not_listen(solving_with, key):
    async with running_app() as user:
        pid = await solving_with(user, slow_jobs.deaf_search, "Asking Z3")
        await user.press(key)
        await user.sees("Cancelled")
        assert not psutil.pid_exists(pid)


@in_event_loop
async def test_no_child_is_left_after_quitting(solving_with):
    async with running_app() as user:
        child = psutil.Process(await solving_with(user, slow_jobs.deaf_search, "Asking Z3"))
        await user.press("ctrl+q")
    assert psutil.wait_procs([child], timeout=30)[1] == []


@in_event_loop
async def test_a_child_that_dies_becomes_an_error_result(solving_with):
    async with running_app() as user:
        os.kill(await solving_with(user, slow_jobs.deaf_search, "Asking Z3"), signal.SIGKILL)
        await user.sees("the worker process died with status -9")


@in_event_loop
async def test_a_fault_in_the_child_gives_a_saved_report_and_no_traceback(monkeypatch, own_home):
    monkeypatch.setattr("tiling_tui.app.solve.screen.solve", slow_jobs.broken_search)
    async with running_app() as user:
        user.app.open_problem(PROBLEM)
        await user.sees("ZeroDivisionError: on purpose")
        assert "Traceback" not in user.screen_text
    assert "broken_search" in next(own_home.rglob("faults/*.txt")).read_text()


@in_event_loop
async def test_the_original_solvers_tiling_stands_beside_ours():
    program = Path("tiling_solver").absolute()
    program.write_text(
        """#!/bin/sh\necho '{"status":"ok","block_dim":8,"tile_num":32,"buf_num":2,"tile_length":128}'"""
    )
    program.chmod(0o755)
    async with running_app(workspace=Workspace(solver_bin=str(program))) as user:
        user.app.open_problem(PROBLEM)
        await user.sees("ours original")
        assert next(line for line in user.screen_text.splitlines() if "  tile_length" in line).split()[2] == "128"
