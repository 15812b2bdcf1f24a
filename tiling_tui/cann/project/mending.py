"""Searches the blamed lines for an edit that ends a fault, and checks it over the whole sweep."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tiling_tui.cann.kernel.outcome import KernelFault, NotFollowed
from tiling_tui.cann.project.blame import MAX_LINE_LENGTH, Blamed, declarations, losses_behind
from tiling_tui.cann.project.detail import CaseOutcome
from tiling_tui.cann.project.edits import (
    LONGER_FIELDS,
    changes_to,
    computed_wide,
    declared_key_values,
    names_near,
    widened,
)
from tiling_tui.cann.project.files import ProjectFiles
from tiling_tui.cann.project.space import SweepPoint, SweepSpace
from tiling_tui.cann.project.sweep import CASES, sweep_points
from tiling_tui.core.findings import Edit
from tiling_tui.core.text import Text, text
from tiling_tui.inputs.operator_folders import MAIN, UnusableProject

TRIALS_IN_A_SWEEP = 120
TRIALS_FOR_ONE_CASE = 16
NEIGHBOURS = 24
MAX_WIDENINGS = 12
COMPARED = 60
MANY_CORES = 64
USUAL_UB_BYTES = 192 * 1024


Proposal = tuple[tuple[Edit, ...], Text]


class Mend(NamedTuple):
    edits: tuple[Edit, ...]
    title: Text
    outcomes: Mapping[SweepPoint, CaseOutcome]
    """Of the edited project, for every case of the sweep."""


class Mender:
    def __init__(self, space: SweepSpace, outcomes: Mapping[SweepPoint, CaseOutcome]) -> None:
        self._space, self._outcomes = space, outcomes
        self._files = space.follower.files
        self._gaps = {_gap_key(gap) for outcome in outcomes.values() for gap in outcome.not_followed}
        self._warnings = {f.cause for outcome in outcomes.values() for f in outcome.faults if f.severity == "warning"}
        self._telling: list[SweepPoint] = []
        """The cases that have undone earlier edits, and are likely to undo the next."""

    def mend(
        self,
        shows: Callable[[SweepPoint, CaseOutcome], bool],
        point: SweepPoint,
        fault: KernelFault,
        lines: Sequence[Blamed],
    ) -> Mend | None:
        """`shows` tells whether a case has the finding, and `point` is the smallest that does."""
        failing = [other for other, outcome in self._outcomes.items() if shows(other, outcome)]
        self._telling = [point, *sorted(failing, key=lambda other: other.sizes)[len(failing) // 2 :][:1]]
        proposals = self._proposals(shows, point, fault, lines, failing)
        if fault.cause == "ub-overflow":
            proposals = self._thriftiest_first(proposals, failing)
        for edits, title in proposals:
            if (outcomes := self.verified(edits, shows)) and (
                title.key == "project.fix.widen" or not self._moves_the_fault(edits, fault)
            ):
                return Mend(edits, title, outcomes)
        return None

    def _thriftiest_first(self, proposals: Iterator[Proposal], failing: list[SweepPoint]) -> Iterator[Proposal]:
        """Many edits shrink a tile enough. The one that gives up the least UB is the likeliest to be the mistake."""
        sample = list(dict.fromkeys((*self._telling, *failing[:: max(1, len(failing) // 3)])))
        scored = []
        for edits, title in itertools.islice(proposals, COMPARED):
            edited, used = self._edited(edits), 0
            for point in sample:
                outcome = edited.run(point)
                if any(fault.cause == "ub-overflow" for fault in outcome.errors):
                    break
                used += outcome.ub_bytes
            else:
                scored.append((used, edits, title))
        yield from ((edits, title) for _, edits, title in sorted(scored, key=lambda entry: -entry[0]))
        yield from proposals

    def _moves_the_fault(self, edits: Sequence[Edit], fault: KernelFault) -> bool:
        """The edited code has boundaries of its own, which the first sweep had no reason to try."""
        edited = self._edited(edits)
        if not edited.axes:
            return self._fails_nearby(edited, fault)
        outcomes = (edited.run(point) for point in sweep_points(edited) if point not in self._outcomes)
        return any(
            not o.wrapped and any(f.cause == fault.cause for f in o.errors) for o in itertools.islice(outcomes, CASES)
        )

    def _fails_nearby(self, edited: SweepSpace, fault: KernelFault) -> bool:
        """Many edits happen to suit one size, so a lone case's is tried on others."""
        if (before := self._space.opened()) is None:
            return False
        after = before._replace(follower=edited.follower)
        for point in itertools.islice(sweep_points(before), NEIGHBOURS):
            old, new = before.run(point), after.run(point)
            if not new.wrapped and any(
                f.cause == fault.cause or f.cause not in [e.cause for e in old.errors] for f in new.errors
            ):
                return True
        return False

    def verified(
        self, edits: Sequence[Edit], shows: Callable[[SweepPoint, CaseOutcome], bool]
    ) -> dict[SweepPoint, CaseOutcome] | None:
        after: dict[SweepPoint, CaseOutcome] = {}
        try:
            edited = self._edited(edits)
            for point in dict.fromkeys((*self._telling, *self._outcomes)):
                after[point] = edited.run(point)
                ub_size = self._space.lanes[point.lane].chip.hardware.UB_SIZE
                if shows(point, after[point]) or self._is_worse(self._outcomes[point], after[point], ub_size):
                    self._telling.insert(0 if point in self._telling else 1, point)
                    return None
        except UnusableProject:
            return None
        # Refusing may be right for the cases past what the kernel can hold, but it must not be all that an edit does.
        return after if any(after[p].launch for p, before in self._outcomes.items() if shows(p, before)) else None

    def _is_worse(self, before: CaseOutcome, after: CaseOutcome, ub_size: int) -> bool:
        """An edit may not buy its success with a new fault, code that is not followed, a refusal or idle hardware."""
        had = {fault.cause for fault in before.faults if fault.severity != "note"}
        new = [fault for fault in after.faults if fault.severity != "note" and fault.cause not in had]
        if any(fault.severity == "error" or not before.errors or fault.cause not in self._warnings for fault in new):
            return True
        if not self._gaps.issuperset(map(_gap_key, after.not_followed)):
            return True
        if after.not_followed and not before.not_followed and (not before.errors or after.cut_short):
            return True
        if not before.launch or not after.launch:
            # A case that passed only by reaching into the UB that the host is not told of may now be refused.
            return bool(before.launch and not before.errors and before.ub_bytes <= ub_size)
        has_idle_cores = after.launch.block_dim * 2 < min(before.launch.block_dim, MANY_CORES)
        return has_idle_cores or after.launch.ub_bytes * 3 < min(before.launch.ub_bytes, USUAL_UB_BYTES)

    def _edited(self, edits: Sequence[Edit]) -> SweepSpace:
        return self._space._replace(follower=self._space.follower.edited(edits))

    def _proposals(
        self,
        shows: Callable[[SweepPoint, CaseOutcome], bool],
        point: SweepPoint,
        fault: KernelFault,
        lines: Sequence[Blamed],
        failing: list[SweepPoint],
    ) -> Iterator[Proposal]:
        if edits := self._widenings(shows, [point, *sorted(failing, key=lambda p: p.sizes)[::-1][:6]]):
            yield edits, text("project.fix.widen", places=[f"{edit.file}:{edit.line}" for edit in edits])
        if (
            fault.cause == "value-truncated"
            and fault.place
            and (edits := _longer_fields(self._files, fault.place.file.name))
        ):
            yield edits, text("project.fix.longer_fields")
        if self._outcomes[point].wrapped and losses_behind(fault, self._space.run(point, traced=True)):
            return  # Any other edit would only move the size at which the number wraps.
        ranked = []
        for rank, line in enumerate(lines):
            source = [
                row if len(row) <= MAX_LINE_LENGTH else "" for row in self._files.source(line.file).text.split("\n")
            ]
            # The host's budget is the usual mistake behind an overflow, and changing it leaves the kernel as it is.
            distance = rank / 3 + (8 if fault.cause == "ub-overflow" and "op_host" not in line.file else 0)
            on_host = "op_host" in line.file or _is_in_main(source, line.line)
            names = names_near(source, line.line) + declared_key_values("\n".join(source))
            for change in changes_to(source[line.line - 1], names, fault.cause, on_host=on_host):
                edit = Edit(line.file, line.line, source[line.line - 1], change.line)
                title = text(
                    f"project.fix.{change.kind}",
                    before=change.before,
                    after=change.after,
                    place=f"{line.file}:{line.line}",
                )
                ranked.append((distance + change.cost, edit, title))
        ranked.sort(key=lambda entry: entry[0])
        trials = TRIALS_IN_A_SWEEP if len(self._outcomes) > 1 else TRIALS_FOR_ONE_CASE
        yield from (((edit,), title) for _, edit, title in ranked[:trials])

    def _widenings(
        self, shows: Callable[[SweepPoint, CaseOutcome], bool], points: list[SweepPoint]
    ) -> tuple[Edit, ...]:
        """Widens whatever loses a value, one line after another, until nothing does in these cases."""
        lines: dict[tuple[str, int], str] = {}

        def edits() -> tuple[Edit, ...]:
            return tuple(Edit(file, n, self._files.line(file, n), new) for (file, n), new in sorted(lines.items()))

        space = self._space
        for point in points:
            while shows(point, outcome := space.run(point, traced=True)):
                step = next(_wider(space.follower.files, outcome), None)
                if step is None or len(lines) >= MAX_WIDENINGS or len(step.new) > len(self._files.line(*step[:2])) + 80:
                    return ()
                lines[step.file, step.line] = step.new
                space = self._edited(edits())
        for key in list(lines) if len(lines) > 1 else ():  # A later widening may have made an earlier one needless.
            line = lines.pop(key)
            space = self._edited(edits())
            if any(shows(point, space.run(point)) for point in points):
                lines[key] = line
        return edits()


def _wider(files: ProjectFiles, outcome: CaseOutcome) -> Iterator[Edit]:
    for loss in (loss for fault in outcome.errors for loss in losses_behind(fault, outcome)):
        file, number = loss.place.file.name, loss.place.line
        old = files.line(file, number) if file in files else ""
        if loss.exact < 0 and not loss.type.is_signed:
            continue
        if loss.kind == "narrowed":
            for declared in declarations(files, loss):
                line = files.line(declared.file, declared.line)
                if (new := widened(line, re.split(r"\.|->", loss.name)[-1])) != line:
                    yield Edit(declared.file, declared.line, line, new)
            continue
        start = loss.place.start - loss.place.file.start_of_line(loss.place.start)
        rest = widened(old[start:]) if loss.kind == "cast" else next(computed_wide(old[start:]), old[start:])
        if rest != old[start:]:
            yield Edit(file, number, old, old[:start] + rest)


def _longer_fields(files: ProjectFiles, file: str) -> tuple[Edit, ...]:
    """DataCopyPad's other pair of structs holds lengths in 32 bits."""
    source = files.source(file).text if file in files else ""
    element = re.search(r"GlobalTensor\s*<([^<>;]+)>", source)
    if not element or "DataCopyPad" not in source:
        return ()
    edits = []
    for number, old in enumerate(source.split("\n"), 1):
        new = re.sub(r"\bDataCopyPadParams\b", f"{LONGER_FIELDS['DataCopyPadParams']}<{element[1]}>", old)
        new = re.sub(
            r"\bDataCopyParams\b(\s*\w*\s*=?\s*[{(].*)(?=[})];)", rf"{LONGER_FIELDS['DataCopyParams']}\1, 0", new
        )
        new = re.sub(r"\bDataCopyParams\b", LONGER_FIELDS["DataCopyParams"], new)
        edits += [Edit(file, number, old, new)] if new != old else []
    return tuple(edits)


def _is_in_main(source: list[str], number: int) -> bool:
    head = next((line for line in reversed(source[:number]) if re.match(r"\w.*\(", line)), "")
    return bool(MAIN.search(head))


def _gap_key(gap: NotFollowed) -> object:
    return gap.place and (gap.place.file.name, gap.place.line), gap.what.key
