"""An on-chip memory drawn as a map: one line for each buffer, with its place and what lies past the end."""

from tiling_tui.core.catalogue import size, t
from tiling_tui.operators.interface import Allocation, MemoryUse
from tiling_tui.render.columns import clipped, display_width
from tiling_tui.render.plain_text import printable

FITS, PAST_THE_END, UNUSED, END = "#", "X", ".", "|"
LONGEST_NAME = 12
SHORTEST_BAR = 8


def memory_map(use: MemoryUse, width: int) -> list[str]:
    """Plain lines of at most `width` cells. The marks are ASCII, so they need neither colour nor a wide font."""
    spans = _spans(use)
    names = [clipped(" ".join(printable(allocation.name).split()), LONGEST_NAME) for allocation in use.allocations]
    amounts = [_amount(allocation) for allocation in use.allocations]
    flags = [t("vector.map.overflows") if end > max(use.available, start) else "" for start, end in spans]
    name_width, amount_width, flag_width = (
        max(map(display_width, texts), default=0) for texts in (names, amounts, flags)
    )
    bar_width = max(width - name_width - amount_width - flag_width - len(END) - 3, SHORTEST_BAR)
    lines = [_title(use)]
    for name, span, amount, flag in zip(names, spans, amounts, flags, strict=True):
        padding = " " * (name_width - display_width(name))
        lines.append(f"{name}{padding} {_bar(use, *span, bar_width)} {amount:>{amount_width}} {flag}".rstrip())
    if use.used > use.available:
        lines.append(t("vector.map.legend", available=use.available))
    return [clipped(line, width) for line in lines]


def _title(use: MemoryUse) -> str:
    figures = {"memory": use.memory, "used": use.used, "available": use.available}
    if use.used > use.available:
        return t("vector.map.over", excess=use.used - use.available, **figures)
    return t("vector.map.title", share=use.used / max(use.available, 1), **figures)


def _spans(use: MemoryUse) -> list[tuple[int, int]]:
    spans, start = [], 0
    for allocation in use.allocations:
        spans.append((start, start := start + allocation.bytes * allocation.copies))
    return spans


def _amount(allocation: Allocation) -> str:
    return size(allocation.bytes) if allocation.copies == 1 else f"{allocation.copies} x {size(allocation.bytes)}"


def _bar(use: MemoryUse, start: int, end: int, width: int) -> str:
    excess = max(use.used - use.available, 0)
    # However small the overflow or the memory, each keeps a cell.
    outside = min(max(width * excess // use.used, 1), width - 1) if excess else 0
    inside = _stretch(start, end, use.available, width - outside, FITS, UNUSED)
    return inside + END + _stretch(start - use.available, end - use.available, excess, outside, PAST_THE_END, " ")


def _stretch(start: int, end: int, length: int, cells: int, mark: str, blank: str) -> str:
    """`length` bytes as `cells` cells, marking each that holds a byte from `start` to `end`."""
    start, end = max(start, 0), min(end, length)
    if start >= end:
        return blank * cells
    first, last = start * cells // length, -(-end * cells // length)
    return blank * first + mark * (last - first) + blank * (cells - last)
