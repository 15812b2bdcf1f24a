"""The parts of a result, each drawn for a given width."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from textual.content import Content

from tiling_tui.app.parts.words import ACCENT, BAD, GOOD, MUTED, WARN, Line, bar, joined, padded, styled
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.base.text import text
from tiling_tui.operators.interface import Candidate, Estimate, MemoryUse
from tiling_tui.wording.catalogue import has_text, size, word

CORE_PICTURE_HEIGHT = 6
_EIGHTHS = " ▁▂▃▄▅▆▇█"


def field_lines(fields: Mapping[str, Any], pinned: Mapping[str, int], original: Mapping[str, Any]) -> Iterator[Line]:
    """Lists, such as a reduction's buffers, are drawn with the memory instead."""
    values = {name: word(value) for name, value in fields.items() if isinstance(value, int | str)}
    name_width, value_width = max(map(len, values)) + 2, max(map(len, values.values())) + 3
    theirs = {name: word(original.get(name, "-")) for name in values} if original else {}
    their_width = max(max(map(len, theirs.values())) + 2, 10) if theirs else 0
    if theirs:
        value_width = max(value_width, 8)
        ours = padded(text("result.ours"), value_width)
        yield styled(joined(" " * name_width, ours, text("result.original")), ACCENT)
    for name, value in values.items():
        shown = joined(styled(value, "bold"), styled("*" if name in pinned else "", WARN))
        beside = padded(theirs.get(name, ""), their_width)
        meaning = styled(text(f"fields.{name}.speed"), MUTED)
        yield joined(padded(name, name_width), padded(shown, value_width), beside, HANG, meaning)
    if pinned:
        yield styled(text("result.pinned"), WARN)


def memory_lines(uses: Sequence[MemoryUse], width: int) -> Iterator[Line]:
    for use in uses:
        share = use.used / use.available if use.available else float(use.used > 0)
        is_over = use.used > use.available
        figures = f" {share:>4.0%}  {size(use.used)} / {size(use.available)}"
        fill = bar(share, min(width - 38, 50), BAD if is_over else ACCENT)
        yield joined(padded(styled(use.memory, "bold"), 5), fill, styled(figures, BAD if is_over else ""))
        parts = [f"{part.name}: {part.copies} × {size(part.bytes)}" for part in use.allocations]
        yield styled(joined("     ", " + ".join(parts) or text("result.memory.unused")), MUTED)


def core_lines(loads: Sequence[int], width: int) -> Iterator[Line]:
    """A column for each core, as tall as its share of the work."""
    working = [load for load in loads if load]
    if not working:
        return
    most = max(working)
    yield from (text("result.cores.working", working=len(working), cores=len(loads)), "")
    step = 3 if len(loads) * 3 <= width else 2 if len(loads) * 2 <= width else 1
    per_band = width // step
    for first in range(0, len(loads), per_band):
        band = loads[first : first + per_band]
        for level in reversed(range(CORE_PICTURE_HEIGHT)):
            yield joined(*(padded(_column(load, most, level, max(step - 1, 1)), step) for load in band))
        ticks = "".join(f"{core:<{4 * step}}" for core in range(first, first + len(band), 4))
        yield from (styled(ticks.rstrip()[:width], MUTED), "")
    if min(working) == most:
        yield styled(text("result.cores.even", most=most), MUTED)
    else:
        yield styled(text("result.cores.uneven", most=most, least=min(working)), MUTED)


def _column(load: int, most: int, level: int, width: int) -> Content:
    if not load:
        return styled("·" * width if level == 0 else "", MUTED)
    eighths = max(load * CORE_PICTURE_HEIGHT * 8 // most, 1) - level * 8
    return styled(_EIGHTHS[min(max(eighths, 0), 8)] * width, ACCENT if load == most else GOOD)


def pipe_lines(estimate: Estimate, width: int) -> Iterator[Line]:
    longest = max(estimate.pipes_us.values()) or 1
    for pipe, time_us in estimate.pipes_us.items():
        limits = pipe == estimate.bound
        about = text(f"result.pipe.{pipe}") if has_text(f"result.pipe.{pipe}") else ""
        yield joined(
            padded(styled(pipe, "bold" if limits else ""), 9),
            padded(styled(about, MUTED), 20),
            bar(time_us / longest, min(width - 50, 50), WARN if limits else ACCENT),
            padded(joined(" ", text("solving.time", time=time_us)), 12),
            styled(text("result.time.limits") if limits else "", f"bold {WARN}"),
        )
    yield from ("", styled(text("result.time.overlap", time=estimate.time_us), MUTED))
    yield from (styled(caveat, WARN) for caveat in estimate.caveats)


def other_line(
    candidate: Candidate, fields: Mapping[str, Any], own: Candidate, own_fields: Mapping[str, Any]
) -> Content:
    """Another tiling, by its time and the fields in which it differs."""
    change = candidate.estimate.time_us / own.estimate.time_us - 1
    differing = {name: v for name, v in fields.items() if v != own_fields.get(name) and isinstance(v, int | str)}
    return joined(
        padded(styled(text("solving.time", time=candidate.estimate.time_us), "bold"), 11),
        padded(styled(f"{change:+.1%}", GOOD if change < 0 else MUTED), 8),
        HANG,
        *(joined(styled(f"{name}=", MUTED), word(value), "  ") for name, value in differing.items()),
    )
