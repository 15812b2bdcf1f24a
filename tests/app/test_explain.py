from tests.app.driving import in_event_loop, running_app


@in_event_loop
async def test_a_search_leads_to_a_code_and_on_to_its_cause_and_back():
    async with running_app() as user:
        await user.press("e")
        await user.type("507035")
        await user.press("enter")
        await user.sees("ACL_ERROR_RT_VECTOR_CORE_EXCEPTION")
        await user.moves_to("vector-core-exception")
        await user.press("enter")
        await user.sees("Severity")
        await user.press("escape", "escape")
        await user.sees("found")


@in_event_loop
async def test_words_are_searched_in_the_language_on_screen():
    async with running_app() as user:
        await user.press("e")
        await user.type("[/x] zzz")
        await user.sees("Nothing mentions that")
        await user.press("enter", "down", "f2")
        await user.type("欧氏距离")
        await user.press("enter")
        await user.sees("范数")
