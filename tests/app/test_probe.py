import json

from tests.app.driving import in_event_loop, running_app
from tests.probe import samples
from tests.probe.stand_ins import Host, all_have_ended, hangs_with_a_child, prints, script
from tiling_tui.core.source import Source


def put_npu_smi_on_path(tmp_path, monkeypatch, reply):
    Host(tmp_path).npu_smi({"info": reply})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")


@in_event_loop
async def test_the_checklist_fills_in_while_npu_smi_hangs_and_escape_ends_it(tmp_path, monkeypatch):
    put_npu_smi_on_path(tmp_path, monkeypatch, hangs_with_a_child(tmp_path / "pids"))
    async with running_app() as user:
        await user.press("p")
        await user.sees("✓ System")
        await user.sees("… npu-smi")
        await user.until((tmp_path / "pids").exists)
        await user.press("escape")
        await user.sees("Cancelled. Press r")
        assert all_have_ended(tmp_path / "pids")


@in_event_loop
async def test_the_wizard_starts_from_the_chosen_device():
    async with running_app(Source("npu-smi.txt", samples.a2_info("910B3", "910B4"))) as user:
        await user.sees("The chip is Ascend910B3")
        await user.moves_to("910B4")
        await user.press("enter")
        await user.sees("The chip is Ascend910B4")
        await user.press("f2")
        await user.sees("芯片是 Ascend910B4")
        await user.press("n")
        await user.until(lambda: "芯片是" not in user.screen_text and "Ascend910B3" in user.screen_text)
        assert user.screen_text.count("Ascend910B4 ") >= 1
        assert user.app.workspace.chip.hardware.HBM_SIZE == 64 * 2**30


@in_event_loop
async def test_a_bad_paste_keeps_the_chip_and_a_good_one_can_be_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with running_app(Source("a.ini", samples.chip_file())) as user:
        await user.sees("from the chip file")
        await user.paste("[/x] nothing")
        await user.sees("is not a saved probe")
        assert user.app.workspace.chip.soc == "Ascend910B3"
        await user.paste(samples.A950_BOARD)
        await user.sees("The chip is Ascend950PR_957b")
        await user.press("e", "enter")
        await user.until((tmp_path / "host.json").exists)
        assert json.loads((tmp_path / "host.json").read_text())["soc"] == "Ascend950PR_957b"


@in_event_loop
async def test_picking_a_chip_and_naming_the_original_solver(tmp_path, monkeypatch):
    put_npu_smi_on_path(tmp_path, monkeypatch, prints("There is no NPU card on this server."))
    script(tmp_path / "tiling_solver", "exit 0")
    monkeypatch.chdir(tmp_path)
    async with running_app() as user:
        await user.press("p", "c", "down", "enter")
        await user.sees("New problems start from Ascend910B2")
        await user.press("b")
        await user.type("tiling_solver")
        await user.press("enter")
        await user.sees("▌→ Solve with tiling_solver")
        assert "New problems start from Ascend910B2" in user.screen_text
        assert user.app.workspace.solver_bin is None
        await user.press("enter")
        assert (user.app.workspace.solver_bin, user.app.workspace.chip.soc) == ("tiling_solver", "Ascend910B2")


@in_event_loop
async def test_picking_the_model_of_a_vnpu_keeps_its_share():
    async with running_app(Source("npu-smi.txt", samples.a2_info("Ascend910vir06"))) as user:
        await user.sees("No chip is known")
        await user.press("c", *["down"] * 6, "enter")
        await user.sees("New problems start from Ascend910_9362")
        assert "No chip is known" not in user.screen_text
        assert user.app.workspace.chip.hardware[:2] == (6, 12)
