"""From a pasted log, or from a symptom, by keys alone."""

import json
import os
from pathlib import Path

import pytest

from tests.app.driving import in_event_loop, running_app
from tiling_tui.app.workspace import Workspace
from tiling_tui.core.source import Source
from tiling_tui.jobs.check_tiling import check_tiling

EXAMPLES = Path(__file__).parents[2] / "examples"
CRASH = (EXAMPLES / "crash.log").read_text(encoding="utf-8")
TOO_LARGE = json.loads((EXAMPLES / "crash-input.json").read_text(encoding="utf-8"))
LEGAL = TOO_LARGE | {"tiling": {"block_dim": 4, "tile_num": 16, "buf_num": 2, "tile_length": 8192}}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@in_event_loop
async def test_a_pasted_507035_log_reaches_a_repaired_and_exported_input():
    async with running_app() as user:
        await user.press("d")
        await user.paste(CRASH)
        await user.sees("cores 8-10, 21")
        assert "--input" not in user.screen_text
        await user.press("t")
        await user.moves_to("Type the figures")
        await user.press("enter")
        await user.sees("total_length")
        await user.type("1048576")
        await user.moves_to("block_dim")
        for figure in ("4", "4", "2", "32768"):
            await user.type(figure)
            await user.press("enter")
        await user.press("ctrl+s")
        await user.sees("This is a tiling fault.")
        await user.sees("need 384 KiB")
        await user.press("a")
        await user.sees("tiling.tile_length: 32768")
        await user.press("enter")
        await user.until(lambda: type(user.app.screen).__name__ == "ProblemScreen")
        await user.waits_for_the_job()
        await user.press("e")
        await user.sees("Save as")
        await user.press("enter")
        await user.until(Path("input.json").exists)
    exported = json.loads(Path("input.json").read_text(encoding="utf-8"))
    assert exported["total_length"] == 1048576 and exported["tiling"]["tile_length"] < 32768
    assert check_tiling(exported).status == "ok"


@in_event_loop
async def test_the_open_problem_is_joined_and_the_kernels_buffers_change_the_verdict():
    async with running_app(Source("crash.log", CRASH), workspace=Workspace(document=LEGAL)) as user:
        await user.sees("The tiling, as described, does not explain it.")
        await user.press("k", "right", "enter")
        await user.type("tile_length * 4; nonsense +")
        await user.press("enter")
        assert "What does the kernel do?" in user.screen_text
        await user.type("tile_length * 8; 65536")
        await user.press("enter")
        await user.sees("This is a tiling fault.")
        assert "Answer for the kernel" not in user.screen_text


@in_event_loop
async def test_the_report_is_saved_masked():
    log = Source("<paste>", "[/x] /home/li_na/run.cpp: sync failed: 507035\n")
    async with running_app(log) as user:
        await user.sees("[/x] /home/li_na/run.cpp")
        await user.press("r", "enter")
        await user.until(Path("report.md").exists)
    assert "[/x] ~/run.cpp: sync failed" in Path("report.md").read_text(encoding="utf-8")


@in_event_loop
async def test_the_newest_plogs_are_offered(own_home):
    folder = own_home / "ascend/log/debug/plog"
    folder.mkdir(parents=True)
    (folder / "plog-41872_20260314102100000.log").write_text(CRASH)
    async with running_app() as user:
        await user.press("d")
        await user.sees("PID 41872")
        await user.press("tab", "enter")
        await user.sees("ub-out-of-bounds")


@in_event_loop
async def test_a_scan_that_does_not_end_shows_progress_and_can_be_cancelled():
    os.mkfifo("endless.log")
    async with running_app() as user:
        await user.press("d")
        user.app.screen.read_logs([Path("endless.log")])
        await user.sees("Reading the log")
        await user.press("escape")
        await user.sees("Cancelled.")
        await user.sees("Paste the log")


@in_event_loop
async def test_a_symptom_is_checked_against_the_open_problem():
    drops_its_tail = LEGAL | {"total_length": 1050000}
    async with running_app(workspace=Workspace(document=drops_its_tail)) as user:
        await user.press("s", "enter")
        await user.sees("dropped-tail")
        await user.press("escape")
        await user.moves_to("not found")
        await user.press("enter")
        await user.sees("symptom-operator-not-found")
        assert "dropped-tail" not in user.screen_text


@in_event_loop
async def test_the_form_takes_the_add_samples_own_figures_with_a_chip_and_scratch():
    async with running_app(Source("<paste>", CRASH)) as user:
        await user.sees("ub-out-of-bounds")
        await user.press("t")
        await user.moves_to("Type the figures")
        await user.press("enter")
        await user.sees("total_length")
        await user.type("1048576")
        await user.moves_to("block_dim")
        await user.type("4")
        await user.press("ctrl+s")
        await user.sees("One of these is needed: tile_num, tile_length")
        await user.type("8")
        await user.moves_to("ub_buffers")
        await user.type("tile_length * 8")
        await user.press("enter")
        await user.type("310P3")
        await user.press("enter")
        await user.sees("This is a tiling fault.")
        await user.sees("need 320 KiB and the chip has 256 KiB")


@in_event_loop
async def test_an_operators_folder_is_checked_beside_the_log():
    async with running_app(Source("<paste>", "sync failed: 507035\n")) as user:
        await user.sees("New log")
        await user.press("t", "enter")
        await user.type(str(Path(__file__).parents[2] / "examples" / "gelu"))
        await user.press("enter")
        await user.sees("has a fault of this kind")
        await user.sees("Open gelu")
