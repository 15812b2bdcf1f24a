import pytest
from rich.cells import cell_len

from tiling_tui.core.catalogue import LANGUAGES, set_language
from tiling_tui.operators.interface import Allocation, MemoryUse
from tiling_tui.render.memory_map import memory_map


def ub(*allocations):
    return MemoryUse("UB", 196352, tuple(Allocation(*allocation) for allocation in allocations))


def test_the_overflow_is_marked_on_the_buffers_that_cross_the_end():
    assert memory_map(ub(("x0", 65536, 2), ("x1", 65536, 2), ("y", 65536, 2)), 50) == [
        "UB: 384 KiB of 191.75 KiB, over by 192.25 KiB",
        "x0 ###########....|                2 x 64 KiB",
        "x1 ..........#####|XXXXXX          2 x 64 KiB OVER",
        "y  ...............|     XXXXXXXXXX 2 x 64 KiB OVER",
        "# fits   X past the end   | end at byte 196352",
    ]


def test_one_byte_over_shows_and_a_full_memory_does_not():
    assert "|X" in memory_map(ub(("x", 196353)), 60)[1]
    assert "X" not in "".join(memory_map(ub(("x", 196352)), 60))


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("width", [20, 40, 76])
def test_lines_fit_whatever_the_names(language, width):
    set_language(language)
    lines = memory_map(ub(("一个很长很长的缓冲区名字", 2**30, 4), ("\x1b[31ma\nb", 0)), width)
    assert all(cell_len(line) <= width and line.isprintable() for line in lines)


def test_an_empty_or_absent_memory_is_drawn():
    assert memory_map(ub(), 40) == ["UB: 0 B of 191.75 KiB (0%)"]
    assert "X" in memory_map(MemoryUse("BT", 0, (Allocation("bias", 64),)), 40)[1]
