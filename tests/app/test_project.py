import shutil
from pathlib import Path

import pytest

from tests.app.driving import in_event_loop, running_app
from tests.app.test_every_screen import assert_nothing_is_cut_off, look_at_it_in_both_languages
from tiling_tui.app.project.screen import ProjectScreen
from tiling_tui.cann.project.cases import Request, TensorRequest

EXAMPLES = Path(__file__).parents[2] / "examples"
ONE_CASE = Request(tensors={"x": TensorRequest((400000,), "float32")})


@pytest.fixture
def host(tmp_path):
    shutil.copytree(EXAMPLES / "gelu", tmp_path, dirs_exist_ok=True)
    return tmp_path / "op_host" / "gelu.cpp"


@in_event_loop
async def test_from_the_home_screen_in_an_operators_folder_to_a_saved_fix(host):
    before = host.read_text()
    async with running_app() as user:
        await user.sees("Check this operator")
        await user.press("enter")
        await user.sees("A fix was seen to work")
        for sign in ("✗ fails", ">  21", "over by", "40 of 40 cores", "ubSize / 6"):
            await user.press("right")
            await user.sees(sign)
            assert_nothing_is_cut_off(user)
        await look_at_it_in_both_languages(user)
        await user.press("a", "n")
        assert host.read_text() == before
        await user.press("a", "y")
        await user.sees("no error in")
    assert host.read_text() == before.replace("ubSize / 5", "ubSize / 6")


@in_event_loop
async def test_a_file_that_changed_meanwhile_is_not_overwritten(host):
    async with running_app() as user:
        await user.app.push_screen(ProjectScreen(Path.cwd(), ONE_CASE))
        await user.sees("A fix was seen to work")
        host.write_text(edited := host.read_text() + "// mine\n")
        await user.press("a", "y")
        await user.sees("has changed since")
    assert host.read_text() == edited


@in_event_loop
async def test_typed_shapes_are_checked_and_lead_on_to_a_tiling(host):
    async with running_app() as user:
        await user.app.push_screen(ProjectScreen(Path.cwd(), ONE_CASE))
        await user.sees("this case fails")
        await user.press("t")
        await user.type("8,2.5")
        await user.press("ctrl+s")
        await user.sees("tensors.x.shape")
        await user.type("8,2048:float16")
        await user.press("ctrl+s")
        await user.sees("no error in this case")
        await user.press("b")
        await user.sees("vector 16384")
        await user.sees("Taken to be elementwise")
        await user.sees("Optimal")


@in_event_loop
async def test_an_attribute_with_no_default_is_asked_for(host):
    needs_it = host.read_text().replace("total == 0", "*context->GetAttrs()->GetInt(0) < 1")
    host.write_text(needs_it.replace("this->AICore()", 'this->Attr("heads").Int(); this->AICore()'))
    async with running_app() as user:
        small = Request(tensors={"x": TensorRequest((64,), "float32")})
        await user.app.push_screen(ProjectScreen(Path.cwd(), small))
        await user.sees("not all was followed")
        await user.press("t")
        await user.sees("Int, with no default")
        await user.press("down", "down")
        await user.type("many")
        await user.press("ctrl+s")
        await user.sees("declares it as Int")
        await user.type("2")
        await user.press("ctrl+s")
        await user.sees("✓ Gelu: no error")


@in_event_loop
async def test_a_pasted_path_opens_and_the_sweep_can_be_cancelled(host):
    async with running_app() as user:
        await user.paste("ops/gone\n")
        await user.sees("There is no file ops/gone")
        await user.paste(f"{host.parent.parent}\n")
        await user.until(lambda: isinstance(user.app.screen, ProjectScreen) and user.app.screen.job)
        await user.press("escape")
        await user.sees("Cancelled")


@in_event_loop
async def test_a_paste_over_a_log_is_taken_for_what_it_is(host):
    async with running_app(EXAMPLES / "gelu-crash.log") as user:
        await user.sees("ub-out-of-bounds")
        await user.paste("logs/gone.log")
        await user.sees("There is no file logs/gone.log")
        await user.paste(host.read_text())
        await user.sees("Give the operator's folder, to have its host code")
