from pathlib import Path

from tests.app.driving import in_event_loop, running_app
from tiling_tui.inputs.files import read_file
from tiling_tui.jobs.check import check

EXAMPLES = Path(__file__).parents[2] / "examples"


@in_event_loop
async def test_from_a_paste_through_its_run_time_value_to_saved_code_that_passes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running_app() as user:
        await user.press("g")
        await user.paste((EXAMPLES / "op_host_tiling.cpp").read_text())
        await user.sees("Values known only at run time")
        await user.press("4", "8", "enter")
        await user.sees("GetTiling returns -1 on")
        await user.sees("▌→")
        await user.press("enter")
        await user.sees("+ cube.SetFixSplit(")
        await user.press("enter")
        await user.sees("GetTiling returns 0 on")
        await user.press("e", "enter")
        await user.sees("Saved")
        await user.press("u")
        await user.sees("GetTiling returns -1 on")
    assert check(read_file(tmp_path / "tiling.cpp"), values={"M": 48}).status == "ok"


@in_event_loop
async def test_the_form_is_judged_as_it_is_typed_and_leads_to_a_fix():
    async with running_app() as user:
        await user.press("g", "ctrl+n")
        await user.sees("returns 0")
        await user.moves_to("SetFixSplit")
        await user.type("256, [x]")
        await user.sees("cannot be read yet")
        await user.type("256, 256")
        await user.sees("returns -1")
        await user.press("ctrl+s")
        await user.sees("fix-split-exceeds-l0c")
        await user.sees("▌→")
        await user.press("enter", "enter")
        await user.sees("GetTiling returns 0 on")


@in_event_loop
async def test_a_file_is_never_changed_and_can_be_read_again(tmp_path):
    path = tmp_path / "op.py"
    path.write_text(original := (EXAMPLES / "host_tiling.py").read_text())
    async with running_app(path) as user:
        await user.sees("no-block-l1-too-small")
        await user.sees("▌→")
        await user.press("enter", "enter")
        await user.sees("GetTiling returns 0 on")
        assert path.read_text() == original
        path.write_text(original.replace("l1_size=L1_KIB", "l0_c_size=64"))
        await user.press("r")
        await user.sees("no-block-l0c-too-small")
