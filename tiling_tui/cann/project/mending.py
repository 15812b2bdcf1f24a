"""Searches the blamed lines for an edit that ends a fault, and checks it over the whole sweep."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tiling_tui.cann.kernel.outcome import KernelFault
from tiling_tui.cann.project.blame import Blamed, declarations, losses_behind
from tiling_tui.cann.project.detail import Outcome
from tiling_tui.cann.project.edits import LONGER_FIELDS, changes_to, computed_wide, names_near, widened
from tiling_tui.cann.project.files import ProjectFiles
from tiling_tui.cann.project.space import Point, Space
from tiling_tui.core.findings import Edit
from tiling_tui.core.text import Text, text
from tiling_tui.inputs.operator_folders import UnusableProject

TRIALS_IN_A_SWEEP = 120
TRIALS_FOR_ONE_CASE = 8
MAX_WIDENINGS = 12


class Mend(NamedTuple):
    edits: tuple[Edit, ...]
    title: Text
    outcomes: Mapping[Point, Outcome]
    """Of the edited project, for every case of the sweep."""


class Mender:
    def __init__(self, space: Space, outcomes: Mapping[Point, Outcome]) -> None:
        self._space, self._outcomes = space, outcomes
        self._files = space.follower.files
        self._telling: list[Point] = []
        """The cases that have undone earlier edits, and are likely to undo the next."""

    def mend(
        self, shows: Callable[[Point, Outcome], bool], point: Point, fault: KernelFault, lines: Sequence[Blamed]
    ) -> Mend | None:
        """`shows` tells whether a case has the finding, and `point` is the smallest that does."""
        failing = [other for other, outcome in self._outcomes.items() if shows(other, outcome)]
        self._telling = [point, *sorted(failing, key=lambda other: other.sizes)[len(failing) // 2 :][:1]]
        for edits, title in self._proposals(shows, point, fault, lines, failing):
            if outcomes := self.verified(edits, shows):
                return Mend(edits, title, outcomes)
        return None

    def verified(self, edits: Sequence[Edit], shows: Callable[[Point, Outcome], bool]) -> dict[Point, Outcome] | None:
        after: dict[Point, Outcome] = {}
        try:
            edited = self._edited(edits)
            for point in dict.fromkeys((*self._telling, *self._outcomes)):
                after[point] = edited.run(point)
                if shows(point, after[point]) or _is_worse(self._outcomes[point], after[point]):
                    self._telling.insert(0 if point in self._telling else 1, point)
                    return None
        except UnusableProject:
            return None
        # Refusing may be right for the cases past what the kernel can hold, but it must not be all that an edit does.
        return after if any(after[p].launch for p, before in self._outcomes.items() if shows(p, before)) else None

    def _edited(self, edits: Sequence[Edit]) -> Space:
        return self._space._replace(follower=self._space.follower.edited(edits))

    def _proposals(
        self,
        shows: Callable[[Point, Outcome], bool],
        point: Point,
        fault: KernelFault,
        lines: Sequence[Blamed],
        failing: list[Point],
    ) -> Iterator[tuple[tuple[Edit, ...], Text]]:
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
            source = self._files.source(line.file).text.split("\n")
            # The host's budget is the usual mistake behind an overflow, and changing it leaves the kernel as it is.
            distance = rank / 4 + (8 if fault.cause == "ub-overflow" and "op_host" not in line.file else 0)
            for change in changes_to(source[line.line - 1], names_near(source, line.line)):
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

    def _widenings(self, shows: Callable[[Point, Outcome], bool], points: list[Point]) -> tuple[Edit, ...]:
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
        return edits()


def _wider(files: ProjectFiles, outcome: Outcome) -> Iterator[Edit]:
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


def _is_worse(before: Outcome, after: Outcome) -> bool:
    """An edit may not buy its success with a new fault, code that is not followed, a refusal or idle cores."""
    known = {fault.cause for fault in before.faults if fault.severity != "note"}
    if any(fault.severity == "error" and fault.cause not in known for fault in after.faults):
        return True
    if after.not_followed and not before.not_followed and not before.errors:
        return True
    if after.not_followed and (after.cut_short or not after.launch) and not before.not_followed:
        return True
    if before.errors or not before.launch:
        return False
    has_new_warning = any(fault.severity == "warning" and fault.cause not in known for fault in after.faults)
    return has_new_warning or not after.launch or after.launch.block_dim * 2 < before.launch.block_dim
