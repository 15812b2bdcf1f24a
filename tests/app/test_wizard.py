import json
from pathlib import Path

from tests.app.driving import in_event_loop, running_app
from tiling_tui import api
from tiling_tui.app.drafts import waiting_drafts
from tiling_tui.app.workspace import Workspace
from tiling_tui.chips.table import find_chip


async def enter_shape(user, *sizes, chip="b3", downs=0):
    await user.press("n", *chip, "enter", *["down"] * downs, "enter")
    for size in sizes:
        await user.press(*size, "enter")


async def export(user):
    await user.sees("✓")
    await user.press("e")
    await user.sees("read back and solved")
    await user.press("enter")
    await user.sees("Saved")
    return json.loads(Path("input.json").read_text())


@in_event_loop
async def test_from_the_home_screen_to_an_exported_input():
    async with running_app() as user:
        await enter_shape(user, "１０２４", "512", "256")
        await user.press("ctrl+n", "ctrl+n")
        await user.sees("M=1024 N=512 K=256")
        await user.press("enter")
        exported = await export(user)
        await user.press("escape", "escape")
    assert (exported["M"], exported["aic_core_num"], exported["a_dtype"]) == (1024, 20, "float16")
    assert api.solve(exported)["status"] == "ok"
    assert waiting_drafts() == []


@in_event_loop
async def test_a_field_is_checked_as_it_is_typed_and_holds_the_step():
    async with running_app() as user:
        await enter_shape(user)
        assert "✗" not in user.screen_text
        await user.press("0")
        assert "✗ M" in user.screen_text
        await user.press("ctrl+n")
        assert "✗ K" in user.screen_text and "timeout_ms" not in user.screen_text


@in_event_loop
async def test_going_back_keeps_everything_even_through_another_operator():
    async with running_app() as user:
        await enter_shape(user, "77", "88", "99")
        await user.press("escape", "down", "enter", "5", "escape", "escape", "ctrl+n", "up", "enter")
        assert [size in user.screen_text for size in ("77", "88", "99")] == [True] * 3


@in_event_loop
async def test_a_draft_is_resumed_where_it_was_left():
    async with running_app() as user:
        await enter_shape(user, "4096", "12x")
    async with running_app() as user:
        await user.press("r")
        await user.sees("matmul 4096×12x×? float16 Ascend910B3")
        await user.press("enter")
        await user.sees("✗ N")


@in_event_loop
async def test_pins_show_legal_values_and_ready_made_choices_reach_the_export():
    async with running_app() as user:
        await enter_shape(user, "2560", "1024", "512")
        await user.press("ctrl+n")
        for choice in ("No tail blocks", "Fused with an activation", "Pin a result field"):
            await user.moves_to(choice)
            await user.press("enter")
        await user.moves_to("db_l0c")
        await user.press("enter")
        await user.sees("Legal: 1")
        await user.press("2", "ctrl+s")
        exported = await export(user)
    assert (exported["kernel"], exported["handles_tails"], exported["fixed"]) == ("mix", False, {"db_l0c": 2})
    assert exported["ub_buffers"] == [{"name": "c_block", "bytes": "base_m * base_n * 4", "count": 2}]


@in_event_loop
async def test_a_hardware_figure_can_be_overridden():
    async with running_app() as user:
        await enter_shape(user, "65536", downs=1)
        await user.press("ctrl+g", "down", "8", "escape", "ctrl+s")
        exported = await export(user)
    assert (exported["type"], exported["aiv_core_num"]) == ("vector", 8)


@in_event_loop
async def test_the_wizard_starts_from_the_chip_found_with_its_own_figures():
    listed = find_chip("910B1")
    share = listed._replace(hardware=listed.hardware._replace(aiv_core_num=12))
    async with running_app(workspace=Workspace(picked_chip=share)) as user:
        await enter_shape(user, "65536", chip="", downs=1)
        await user.press("ctrl+s")
        await user.sees("✓")
        assert "aiv_core_num" not in user.screen_text
        exported = await export(user)
    assert (exported["aic_core_num"], exported["aiv_core_num"]) == (24, 12)


@in_event_loop
async def test_an_existing_file_opens_with_its_faults_in_place():
    Path("old.json").write_text('{"Type": "MatMul", "m": "1,024", "N": 64, "K": 64, "a_dtype": "flaot16"}')
    async with running_app() as user:
        await user.press("n", "ctrl+o", *"old", "enter")
        await user.sees("flaot16")
        assert "1024" in user.screen_text and "✗" in user.screen_text


@in_event_loop
async def test_a_dtype_is_typed_and_b_follows_a():
    async with running_app() as user:
        await enter_shape(user, "64", "64", "64")
        await user.moves_to("a_dtype")
        await user.press(*"i8")
        await user.sees("automatic: int8")
        await user.press("ctrl+s")
        exported = await export(user)
    assert [exported[f"{matrix}_dtype"] for matrix in "abc"] == ["int8", "int8", "int32"]


@in_event_loop
async def test_a_size_that_may_be_a_list_is_echoed():
    async with running_app() as user:
        await enter_shape(user, "1,128")
        await user.sees("is read as 1128")
