from pathlib import Path

from tests.app.driving import in_event_loop, running_app

EXAMPLES = Path(__file__).parents[2] / "examples"


@in_event_loop
async def test_a_profile_leads_from_its_bars_to_the_better_tiling():
    async with running_app(EXAMPLES / "profile") as user:
        await user.sees("8 vector blocks")
        await user.sees("Most cores stay idle")
        assert "mte2    ▆▆▆" in user.screen_text
        await user.paste((EXAMPLES / "profile-input.json").read_text())
        await user.sees("Take the solver's tiling: predicted")
        await user.sees("modelled (cold)")
        await user.press("enter")
        await user.sees("The kernel must take block_dim 8 →")
        await user.press("enter")
        await user.until(lambda: type(user.app.screen).__name__ == "ProblemScreen")


@in_event_loop
async def test_a_run_lists_its_kernels_and_each_opens():
    async with running_app(EXAMPLES / "op_summary.csv") as user:
        await user.sees("By time lost")
        await user.press("enter")
        await user.sees("The cube waits for its inputs")
        await user.press("f2")
        await user.sees("查看该 Shape 的最优 Tiling")
        await user.press("enter")
        await user.sees("base_m")
