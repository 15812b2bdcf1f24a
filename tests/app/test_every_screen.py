import random
import re
from pathlib import Path

import pytest

from tests.app.driving import in_event_loop, running_app
from tiling_tui.app.parts.key_bar import KeyBar
from tiling_tui.app.parts.rows import Body
from tiling_tui.app.parts.words import Drawing
from tiling_tui.app.routes import MENU
from tiling_tui.core.catalogue import UNKNOWN_FIGURE
from tiling_tui.core.source import Source

ONE_OF_EACH_KIND = """unsat.json vector.json tiling.json slips.json shapes.csv calls.json op_host_tiling.cpp
    tiling_dump.txt crash.log npu-smi.txt op_summary.csv profile"""
EXAMPLES = [Path(__file__).parents[2] / "examples" / name for name in ONE_OF_EACH_KIND.split()]
CHINESE = re.compile("[\u4e00-\u9fff]")


def assert_nothing_is_cut_off(user):
    screen = user.app.screen
    for drawing in screen.query(Drawing):
        if drawing.region.area:
            lines = drawing.render().split("\n")
            assert all(line.cell_length <= drawing.content_size.width for line in lines), user.screen_text
            assert drawing.region.right <= screen.size.width, user.screen_text
            can_scroll_to_it = any(isinstance(ancestor, Body) for ancestor in drawing.ancestors)
            assert can_scroll_to_it or drawing.region.bottom <= screen.size.height, user.screen_text
            assert len(lines) <= drawing.content_size.height, user.screen_text
    assert screen.query_one(KeyBar).region.area
    assert UNKNOWN_FIGURE not in user.screen_text


async def look_at_it_in_both_languages(user):
    await user.waits_for_the_job()
    for chinese in (False, True):
        assert_nothing_is_cut_off(user)
        keys = user.app.screen.query_one(KeyBar).render().plain.replace("中文", "")
        assert bool(CHINESE.search(keys)) == chinese
        await user.press("f2")


@pytest.mark.parametrize(
    "start", [*(item.key for item in MENU), "f1", "ctrl+p", *EXAMPLES], ids=lambda start: Path(start).name
)
@in_event_loop
async def test_it_fits_80_by_24_in_both_languages_and_survives_a_resize(start):
    async with running_app(start if isinstance(start, Path) else None) as user:
        if isinstance(start, str):
            await user.press(start)
        await user.until(lambda: len(user.app.screen_stack) > 1)
        await look_at_it_in_both_languages(user)
        for size in ((20, 6), (200, 60), (80, 24)):
            await user.pilot.resize_terminal(*size)
            await user.pilot.pause()
        await user.until(lambda: all(drawing.region.right <= 80 for drawing in user.app.screen.query(Drawing)))
        assert_nothing_is_cut_off(user)


@in_event_loop
async def test_every_wizard_step_fits_in_both_languages():
    async with running_app(Source("a.json", '{"type": "matmul", "M": 64, "N": 64, "K": 64}')) as user:
        await user.sees("✓")
        for key in ("w", "escape", "ctrl+n", "ctrl+n", "ctrl+n", "ctrl+g"):
            await user.press(key)
            await look_at_it_in_both_languages(user)


@in_event_loop
async def test_brackets_and_escape_codes_in_a_users_text_stay_text():
    problem = '{"type": "vector", "total_length": "[ERROR] [/x]", "\\u001b[31m[/usr/local/Ascend]": 1}'
    async with running_app(Source("[b]in.json", problem)) as user:
        await user.sees("[ERROR] [/x]")
        assert "[b]in.json" in user.screen_text and "[/usr/local/Ascend]" in user.screen_text
        assert "\x1b" not in user.screen_text


@in_event_loop
async def test_the_palette_finds_a_job_by_its_words():
    async with running_app() as user:
        await user.press("ctrl+p", *"pdist", "enter")
        await user.sees("Find a chip")


KEYS = [
    *["enter"] * 8, *["down"] * 5, *["escape"] * 3, "up", "left", "right", "tab", "shift+tab", "pagedown", "backspace",
    "f1", "f2", "ctrl+p", "ctrl+n", "ctrl+s", "ctrl+g", "ctrl+o", "ctrl+r", "ctrl+t", "ctrl+y", "space", "plus",
    "minus", "left_square_bracket", "中", *"0168aceruwxy",
]  # fmt: skip


@pytest.mark.parametrize("start", [*(e.key for e in MENU if e.screen), "unsat.json", "shapes.csv"])
@in_event_loop
async def test_random_keys_never_break_the_app(start, pytestconfig):
    chance = random.Random(f"{start}{pytestconfig.getoption('--key-seed')}")
    async with running_app(next((path for path in EXAMPLES if path.name == start), None)) as user:
        await (user.press(start) if len(start) == 1 else user.waits_for_the_job())
        for _ in range(10):
            if user.app.return_code is None:
                await user.press(*chance.choices(KEYS, k=4))
        assert user.app.fault is None and user.app.return_code in (None, 0)  # The palette can quit.
