from pathlib import Path

from tests.app.driving import in_event_loop, running_app
from tests.app.test_every_screen import look_at_it_in_both_languages
from tests.app.test_wizard import enter_shape
from tiling_tui import api


@in_event_loop
async def test_from_the_wizard_with_a_range_to_a_written_project():
    async with running_app() as user:
        await enter_shape(user, downs=1)
        await user.type("1000..300000")
        await user.press("ctrl+s")
        await user.sees("Buckets:")
        await user.sees("total_length = 1000..")
        await look_at_it_in_both_languages(user)
        await user.press("e")
        await user.sees("read back and solved")
        await user.press(*["right"] * 4)
        await user.sees("A whole operator")
        await user.press("enter")
        await user.sees("Saved")
        (kernel,) = Path("operator/op_kernel").iterdir()
        kernel.write_text("mine")
        await user.press("e")
        await user.sees("read back and solved")
        await user.press(*["right"] * 4, "enter", "n")
        assert kernel.read_text() == "mine"
        await user.press("enter", "y")
        await user.sees("Saved")
    result = api.check(Path("operator"), values={"N": "1000,4097,300000"})
    assert (result["status"], result["cases_tried"]) == ("ok", 3)
