import errno
import json
import re
from pathlib import Path

from tests.app.driving import in_event_loop, running_app
from tiling_tui import api
from tiling_tui.app.workspace import Workspace
from tiling_tui.chips.table import find_chip

UNSAT = {"type": "matmul", "M": 1024, "N": 1024, "K": 512, "fixed": {"base_m": 256, "base_n": 256}}
VECTOR = {"type": "vector", "total_length": 65536}


def written(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return Path(name)


async def open_export(user):
    await user.sees("✓")
    await user.press("e")
    await user.sees("Save as")


@in_event_loop
async def test_from_an_unsat_file_to_an_exported_valid_one_by_keys_alone():
    async with running_app(written("unsat.json", UNSAT)) as user:
        await user.sees("needs 262144 B of L0C")
        await user.press("enter")
        await user.sees("+ fixed.base_")
        assert "Estimated time" in user.screen_text and "kernel" in user.screen_text
        await user.press("enter")
        await open_export(user)
        await user.press("enter")
        await user.sees("Saved")
    assert api.solve(Path("input.json").read_text())["status"] == "ok"
    assert json.loads(Path("unsat.json").read_text()) == UNSAT


@in_event_loop
async def test_undo_goes_back_step_by_step():
    async with running_app(written("typo.json", UNSAT | {"a_dtype": "flaot16"})) as user:
        for before in ("flaot16", "No tiling exists"):
            await user.sees(before)
            await user.press("enter", "enter")
        await user.sees("✓ Optimal")
        for before in ("No tiling exists", "flaot16"):
            await user.press("u")
            await user.sees(before)
        assert "Undo" not in user.screen_text


@in_event_loop
async def test_a_fix_that_is_declined_changes_nothing_and_no_input_is_exported():
    async with running_app(written("unsat.json", UNSAT)) as user:
        await user.sees("No tiling exists")
        await user.press("a", "escape", "e")
        await user.sees("input.json is not offered")
        await user.press("enter")
    assert json.loads(Path("result.json").read_text())["status"] == "unsat"
    assert not Path("input.json").exists()


@in_event_loop
async def test_an_illegal_tiling_is_drawn_and_repaired():
    tiling = {"block_dim": 1, "tile_num": 1, "buf_num": 2, "tile_length": 32768}
    async with running_app(written("tiling.json", VECTOR | {"tiling": tiling}), size=(80, 50)) as user:
        await user.sees("UB as this tiling would fill it")
        await user.press("a", "enter")
        await user.sees("Your tiling is legal")


@in_event_loop
async def test_a_file_is_replaced_only_after_a_yes():
    old = written("input.json", VECTOR)
    async with running_app(old) as user:
        await open_export(user)
        await user.press("enter", "enter")
        await user.sees("Replace")
        await user.press("n")
        assert json.loads(old.read_text()) == VECTOR
        await user.press("enter", "y")
        await user.sees("Saved")
    assert "UB_SIZE" in json.loads(old.read_text())


@in_event_loop
async def test_a_full_disk_gives_a_message_and_keeps_the_form(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    async with running_app(written("vector.json", VECTOR)) as user:
        await open_export(user)
        await user.press("right", "right")
        with monkeypatch.context() as disk:
            disk.setattr("os.fsync", full)
            await user.press("enter")
            await user.until(lambda: "Nospaceleftondevice" in re.sub(r"[\W_]", "", user.screen_text))
        assert [path.name for path in Path().iterdir()] == ["vector.json"]
        await user.press("enter")
        await user.sees("Saved")
    assert "65536" in Path("tiling.cpp").read_text()


@in_event_loop
async def test_a_file_of_shapes_fills_a_table_whose_rows_open():
    shapes = "id,type,total_length\nx[/a],vector,4096\nb,vector,-1\n"
    async with running_app(written("shapes.csv", shapes)) as user:
        await user.sees("2 / 2 1 failed")
        await user.waits_for_the_job()
        assert "[/a]" in user.screen_text
        await user.press("e", "right", "enter", "e", "enter", "down", "enter")
        await user.sees("This cannot be solved as it is")
    assert [json.loads(line)["status"] for line in Path("results.jsonl").read_text().splitlines()] == ["ok", "error"]
    assert Path("results.csv").exists()


@in_event_loop
async def test_the_result_has_every_section_in_tabs_or_side_by_side():
    signs = ("tile_length", "191.75 KiB", "cores have work", "limits")
    async with running_app(written("vector.json", VECTOR)) as user:
        for sign in signs:
            await user.sees(sign)
            await user.press("right")
        await user.pilot.resize_terminal(170, 50)
        await user.until(lambda: all(sign in user.screen_text for sign in signs))


@in_event_loop
async def test_an_assumed_chip_is_shown_and_the_known_one_is_offered():
    async with running_app(written("vector.json", VECTOR), workspace=Workspace(picked_chip=find_chip("310P3"))) as user:
        await user.sees("Ascend910B4-1 is assumed")
        await user.press("left")
        await user.sees("Solve for Ascend310P3")
        await user.press("enter", "enter")
        await user.sees("vector 65536 float16 Ascend310P3")
