"""Two runs side by side."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.profiles.kernels import Kernel
from tiling_tui.profiles.signs import short_name

NOISE, NOISE_US = 0.05, 1.0
"""Repeated runs differ by about 1% for a long kernel, and by up to 10% for one of 10 us."""
NAMED_CHANGES = 3


class KernelChange(NamedTuple):
    before: Kernel
    after: Kernel

    @property
    def gained_us(self) -> float:
        """Over the calls of the later run."""
        return (self.before.duration_us - self.after.duration_us) * self.after.calls

    @property
    def is_noise(self) -> bool:
        gap_us = abs(self.after.duration_us - self.before.duration_us)
        return gap_us <= max(NOISE * self.before.duration_us, min(NOISE_US, 3 * NOISE * self.before.duration_us))


def changes(before: Sequence[Kernel], after: Sequence[Kernel]) -> list[KernelChange]:
    """The largest first. Kernels pair by name and shapes, then without the hash that a rebuild changes."""
    if len(before) == len(after) == 1 and before[0].input_shapes == after[0].input_shapes:
        return [KernelChange(before[0], after[0])]
    exact = {(kernel.name, kernel.input_shapes): kernel for kernel in before}
    alike = Counter(map(_unhashed, before))
    loose = {_unhashed(kernel): kernel for kernel in before if alike[_unhashed(kernel)] == 1}
    pairs = ((exact.get((k.name, k.input_shapes)) or loose.get(_unhashed(k)), k) for k in after)
    return sorted((KernelChange(old, new) for old, new in pairs if old), key=lambda change: -abs(change.gained_us))


def change_findings(
    found: Sequence[KernelChange], before: Sequence[Kernel], after: Sequence[Kernel]
) -> Iterator[Finding]:
    if not found:
        yield finding("baseline-compared", variant="nothing_shared", severity="warning")
        return
    real = [change for change in found if not change.is_noise]
    for change in [change for change in real if change.gained_us < 0][:NAMED_CHANGES]:
        yield _change_finding("slower-than-baseline", change)
    for change in [change for change in real if change.gained_us > 0][:NAMED_CHANGES]:
        yield _change_finding("faster-than-baseline", change)
    if len(before) > 1 or len(after) > 1 or not real:
        after_us = sum(change.after.duration_us * change.after.calls for change in found)
        facts = {"shared": len(found), "new": len(after) - len(found), "gone": max(len(before) - len(found), 0)}
        times = {"before_us": after_us + sum(change.gained_us for change in found), "after_us": after_us}
        facts_and_times = {**facts, **{name: round(time_us, 3) for name, time_us in times.items()}}
        yield finding("baseline-compared", facts_and_times, variant=None if real else "same")
    if any(change.before.is_replayed != change.after.is_replayed for change in found):
        yield finding("baseline-compared", variant="other_tool", severity="warning")
    clocks = next(((a, b) for old, new in found if (a := old.clock_mhz) and (b := new.clock_mhz)), None)
    if clocks and abs(clocks[0] / clocks[1] - 1) > 0.02:
        figures = {"before_mhz": round(clocks[0]), "after_mhz": round(clocks[1])}
        yield finding("baseline-compared", figures, variant="other_clock", severity="warning")


def _unhashed(kernel: Kernel) -> tuple[str, str]:
    return re.sub(r"_[0-9a-f]{32}\w*|(?<=[A-Za-z])\d+$", "", kernel.name), kernel.input_shapes


def _change_finding(cause: str, change: KernelChange) -> Finding:
    before, after = change
    facts = {
        "kernel": short_name(after.name), "before_us": round(before.duration_us, 3),
        "after_us": round(after.duration_us, 3),
        "change": round(abs(after.duration_us / max(before.duration_us, 0.001) - 1), 3),
    }  # fmt: skip
    moves = [
        (new.pipes_us[pipe] - old.pipes_us[pipe], pipe, old.pipes_us[pipe], new.pipes_us[pipe])
        for old in before.working_sides
        for new in after.working_sides
        for pipe in old.work
        if old.name == new.name and pipe in old.pipes_us and pipe in new.pipes_us
    ]
    moved_us, pipe, old_us, new_us = (min if change.gained_us > 0 else max)(moves, default=(0, "", 0, 0))
    explains = moved_us * change.gained_us < 0 and abs(moved_us) > abs(after.duration_us - before.duration_us) / 4
    if explains:
        facts |= {"pipe": pipe, "pipe_before_us": round(old_us, 3), "pipe_after_us": round(new_us, 3)}
    return finding(cause, facts, variant="pipe" if explains else None, evidence=(before.evidence, after.evidence))
