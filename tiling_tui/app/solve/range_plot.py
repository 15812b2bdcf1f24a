"""A range of shapes: the time against the size, and each bucket's tiling."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tiling_tui.app.parts.words import ACCENT, GOOD, MUTED, Line, joined, padded, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.core.catalogue import word
from tiling_tui.core.text import text

if TYPE_CHECKING:
    from tiling_tui.solver.ranges.buckets import Ranged

HEIGHT = 8
LABEL_WIDTH = 10
WIDEST = 100
_NAMES = "123456789abcdefghijklmnopqrstuvwxyz"


def plot_lines(ranged: "Ranged", width: int) -> Iterator[Line]:
    """Both axes are logarithmic. Each solved size is drawn as the name of its bucket."""
    points, cells = ranged.points, max(min(width, WIDEST) - LABEL_WIDTH - 1, 8)
    if not points:
        return
    first, last = ranged.buckets[0].first, ranged.buckets[-1].last
    fastest, slowest = min(point.time_us for point in points), max(point.time_us for point in points)
    marks = {
        (_place(point.time_us, fastest, slowest, HEIGHT), _place(point.size, first, last, cells)): point.bucket
        for point in points
    }
    starts = {_place(bucket.first, first, last, cells): bucket.first for bucket in reversed(ranged.buckets)}
    for row in reversed(range(HEIGHT)):
        label = {HEIGHT - 1: text("solving.time", time=slowest), 0: text("solving.time", time=fastest)}.get(row, "")
        drawn = (
            _name(marks[row, at]) if (row, at) in marks else styled("┊" if at and at in starts else " ", MUTED)
            for at in range(cells)
        )
        yield joined(padded(styled(label, MUTED), LABEL_WIDTH), styled("│", MUTED), *drawn)
    axis = ""
    for at, size in sorted(starts.items()):
        if len(axis) <= at < cells - len(f"{size} {last}"):
            axis = f"{axis:<{at}}{size} "
    yield styled(f"{ranged.field[:LABEL_WIDTH]:<{LABEL_WIDTH}} {axis:<{cells - len(str(last))}}{last}", MUTED)


def bucket_lines(ranged: "Ranged") -> Iterator[Line]:
    for number, bucket in enumerate(ranged.buckets):
        sizes = styled(f"{ranged.field} = {bucket.first}..{bucket.last}", "bold")
        yield from (
            "",
            joined(_name(number), " ", sizes, "  ", text("result.range.within", share=bucket.worst_ratio - 1)),
        )
        yield joined(
            "  ", HANG, *(joined(styled(f"{name}=", MUTED), word(value), "  ") for name, value in bucket.tiling.items())
        )


def _place(value: float, least: float, most: float, cells: int) -> int:
    return round(math.log(value / least) / math.log(most / least) * (cells - 1)) if most > least > 0 else 0


def _name(bucket: int) -> Line:
    return styled(_NAMES[bucket % len(_NAMES)], f"bold {(ACCENT, GOOD)[bucket % 2]}")
