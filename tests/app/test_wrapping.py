import random

from textual.content import Content

from tiling_tui.app.parts.wrapping import HANG, wrap


def lines(content, width):
    return [line.plain for line in wrap(Content(content), width)]


def test_chinese_fills_the_line_and_punctuation_never_starts_one():
    assert lines("UB 放不下缓冲区，请减小", 16) == ["UB 放不下缓冲", "区，请减小"]


def test_continuations_hang_at_the_mark():
    assert lines(f"ab {HANG}one two three", 11) == ["ab one two", "   three"]


def test_nothing_is_lost_and_nothing_is_too_wide():
    chance = random.Random(3)
    for _ in range(500):
        pieces = chance.choices(
            ["a", "word ", " ", "缓冲", "，", "（", "x" * 30, "\n", "[/b]"], k=chance.randint(0, 25)
        )
        content, width = "".join(pieces), chance.randint(8, 40)
        wrapped = wrap(Content(content), width)
        assert all(line.cell_length <= width for line in wrapped)
        assert "".join("".join(line.plain for line in wrapped).split()) == "".join(content.split())
