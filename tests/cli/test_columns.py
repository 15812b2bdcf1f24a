from tiling_tui.render.columns import clipped, display_width, wrapped


def test_continuations_hang_and_commands_stay_whole():
    content = "  1. one two three four five\n  name    one two three four\n     $ a command that is far too long"
    assert wrapped(content, 22).split("\n") == [
        "  1. one two three",
        "     four five",
        "  name    one two",
        "          three four",
        "     $ a command that is far too long",
    ]
    assert wrapped(content, None) == content


def test_chinese_breaks_between_characters_but_not_before_a_full_stop():
    lines = wrapped("一二三四五。六七八九十 UB 溢出。", 10).split("\n")
    assert lines == ["一二三四", "五。六七八", "九十 UB 溢", "出。"]
    assert (display_width("溢出 UB"), clipped("溢出 UB", 3)) == (7, "溢")
