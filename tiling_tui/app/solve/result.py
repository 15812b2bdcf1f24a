"""A tiling, explained: in tabs on a narrow terminal, and side by side on a wide one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from textual.content import Content

from tiling_tui.app.parts.findings import FindingsView
from tiling_tui.app.parts.tabs import Tabs
from tiling_tui.app.parts.words import (
    ACCENT,
    BAD,
    GOOD,
    MUTED,
    WARN,
    Line,
    bar,
    joined,
    padded,
    stacked,
    styled,
)
from tiling_tui.app.parts.wrapping import HANG
from tiling_tui.app.solve.range_plot import bucket_lines, plot_lines
from tiling_tui.core.catalogue import has_text, size, word
from tiling_tui.core.findings import Finding
from tiling_tui.core.text import text
from tiling_tui.operators.interface import Candidate, Estimate, MemoryUse, operator_for
from tiling_tui.operators.problems import Problem

if TYPE_CHECKING:
    from tiling_tui.solver.ranges.buckets import Ranged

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
    per_band = max(width // step, 1)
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


_COLUMNS = (("range", "tiling", "others"), ("memory", "cores", "time"))


class Explained(NamedTuple):
    problem: Problem
    own: Candidate
    others: Mapping[str, Sequence[Candidate]]
    """By the catalogue key `result.others.<name>`."""
    original: Mapping[str, Any]
    """The original solver's tiling, when that ran and gave one."""
    ranged: "Ranged | None" = None


class ResultView(Tabs):
    def __init__(self, explained: Explained, findings: Sequence[Finding], *, findings_first: bool) -> None:
        self._explained, self._operator = explained, operator_for(explained.problem)
        names = [*(["range"] if explained.ranged else []), "tiling", "memory", "cores", "time", "others"]
        drawings = {name: partial(self._draw, name) for name in names}
        listed = {"findings": FindingsView(findings)} if findings else {}
        super().__init__({**drawings, **listed}, _COLUMNS, "findings" if findings and findings_first else names[0])

    def _draw(self, name: str, width: int) -> Content:
        operator, (problem, (tiling, estimate), _, original, ranged) = self._operator, self._explained
        match name:
            case "range" if ranged:
                return stacked([*plot_lines(ranged, width), *bucket_lines(ranged)])
            case "tiling":
                return stacked(field_lines(operator.result_fields(tiling), problem.fixed, original))
            case "memory":
                return stacked(memory_lines(operator.memory_use(tiling), width))
            case "cores":
                return stacked(core_lines(operator.core_loads(tiling), width))
            case "time":
                return stacked(pipe_lines(estimate, width))
        return stacked(list(self._other_tilings()) or [styled(text("result.others.none"), MUTED)])

    def _other_tilings(self) -> Iterator[Line]:
        own, fields_of = self._explained.own, self._operator.result_fields
        for kind, candidates in self._explained.others.items():
            if candidates:
                yield text(f"result.others.{kind}")
            for other in candidates:
                yield other_line(other, fields_of(other.tiling), own, fields_of(own.tiling))
