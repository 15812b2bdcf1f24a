"""A kernel's pipes and cores as bars."""

from collections.abc import Iterator, Sequence

from tiling_tui.app.parts.words import ACCENT, GOOD, MUTED, WARN, Line, bar, joined, padded, styled
from tiling_tui.core.catalogue import t
from tiling_tui.core.text import text
from tiling_tui.jobs.profile_input import Modelled, PipeTimes
from tiling_tui.profiles.kernels import CoreTime, Kernel
from tiling_tui.profiles.signs import counter_fault

CORE_PICTURE_HEIGHT = 3
LONGEST_BAR = 60
_EIGHTHS = " ▁▂▃▄▅▆▇█"


def pipe_lines(kernel: Kernel, width: int) -> Iterator[Line]:
    for side in () if counter_fault(kernel) else kernel.working_sides:
        yield styled(text(f"profile.side.{side.name}"), ACCENT)
        busiest = max(side.work.values(), default=0)
        for pipe, share in side.shares.items():
            share = round(share, 3)
            colour = WARN if pipe != "scalar" and share == round(busiest, 3) else ACCENT
            time = (
                joined("  ", text("profile.us", time_us=side.pipes_us[pipe]))
                if share and side.pipes_us.get(pipe)
                else ""
            )
            yield joined(padded(pipe, 8), bar(share, _bar_width(width - 26), colour), f" {share:>4.0%}", time)


def modelled_lines(modelled: Modelled, width: int) -> Iterator[Line]:
    """Each pipe's measured time, with the model's beside it on the same scale."""
    assert modelled.own
    rows = [PipeTimes(t("profile.whole"), modelled.kernel.duration_us, modelled.own.time_us), *modelled.pipes()]
    longest = max(time_us or 0 for _, *times in rows for time_us in times) or 1
    cells = _bar_width((width - 33) // 2)
    heading = joined(text("profile.column.modelled"), " (", text(f"profile.cache.{modelled.own.cache}"), ")")
    yield styled(joined(padded("µs", 13), padded(text("profile.column.measured"), cells + 10), heading), ACCENT)
    for label, *times in rows:
        halves = (
            "" if time_us is None else joined(bar(time_us / longest, cells, colour), " ", f"{time_us:.1f}")
            for time_us, colour in zip(times, (ACCENT, GOOD), strict=True)
        )
        yield joined(padded(label, 13), *(padded(half, cells + 10) for half in halves))


def core_lines(kernel: Kernel, width: int) -> Iterator[Line]:
    """A column for each block, as tall as its time. Where they outnumber the columns, each shows its slowest."""
    for side in () if counter_fault(kernel) else kernel.working_sides:
        if len(side.cores) < 2 or side.slowest_us <= 0:
            continue
        times = _column_times(side.cores, max(width, 1))
        fastest_us = min(core.time_us for core in side.cores)
        figures = {"blocks": len(side.cores), "fastest_us": fastest_us, "slowest_us": side.slowest_us}
        yield styled(text(f"profile.cores.{side.compute_pipe}", **figures), ACCENT)
        step = max(min(width // len(times), 3), 1)
        for level in reversed(range(CORE_PICTURE_HEIGHT)):
            yield joined(*(padded(_cell(us / side.slowest_us, level, max(step - 1, 1)), step) for us in times))
        yield styled(padded("0", max(len(times) * step - 6, 2)) + f"{len(side.cores) - 1:>5}", MUTED)


def _column_times(cores: Sequence[CoreTime], columns: int) -> list[float]:
    each = -(-len(cores) // columns)
    return [max(core.time_us for core in cores[first : first + each]) for first in range(0, len(cores), each)]


def _cell(share: float, level: int, width: int) -> Line:
    eighths = max(round(share * CORE_PICTURE_HEIGHT * 8), 1) - level * 8
    return styled(_EIGHTHS[min(max(eighths, 0), 8)] * width, WARN if share == 1 else ACCENT)


def _bar_width(room: int) -> int:
    return max(min(room, LONGEST_BAR), 1)
