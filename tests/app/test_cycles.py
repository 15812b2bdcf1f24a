from tests.app.driving import in_event_loop, running_app


@in_event_loop
async def test_the_answer_follows_the_form_and_warns_where_the_model_is_wrong():
    async with running_app() as user:
        await user.press("c")
        await user.sees("[CYCLE] TADD.half_64x64 actual=98")
        await user.sees("2026-07: 170 cycles")
        await user.press("down", "right", "down")
        await user.type("256")
        await user.sees("TADD.float_256x64 actual=36")
        await user.sees("stops counting")
        await user.press("down")
        await user.type("5")
        await user.sees("5 x 4 B = 20 B")
        await user.press("f2")
        await user.sees("不是 32 B 的倍数")


@in_event_loop
async def test_each_instruction_brings_its_own_fields():
    async with running_app() as user:
        await user.press("c")
        await user.type("loa")
        await user.sees("Type one of the instructions")
        await user.press("d")
        await user.sees("TLOAD.GM->UB.half_64x64")
        await user.type("TMATMUL")
        await user.sees("TMATMUL.float<half,half>_128x64x128 actual=262")
        assert "Rows" not in user.screen_text
