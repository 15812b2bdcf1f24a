"""Explains a slow kernel from its profile: what limits it, what it could take, and what changed since another run."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.chips.table import Chip, default_chip
from tiling_tui.core.control import Control, Progress
from tiling_tui.core.findings import Finding, Report, by_severity, errors
from tiling_tui.core.rulebook import finding, variants_of
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.problem import Given, read_problem
from tiling_tui.jobs.profile_input import Modelled, modelled_beside
from tiling_tui.logs.files import Log, log_files, unread_findings
from tiling_tui.operators.interface import operator_for
from tiling_tui.profiles.baseline import KernelChange, change_findings, changes
from tiling_tui.profiles.chip_guess import ChipGuess, guess_chip
from tiling_tui.profiles.kernels import Kernel
from tiling_tui.profiles.posing import PosedProblem, problem_of
from tiling_tui.profiles.runs import Run, RunReader
from tiling_tui.profiles.signs import Achievable, Signs, counter_fault
from tiling_tui.profiles.tables import starts_a_table

if TYPE_CHECKING:
    from tiling_tui.jobs.profile_project import ProfiledProject

MOST_ESTIMATES = 100
"""Different problems that are solved for one run, most total time first."""
ESTIMATE_LIMIT_MS = 2000
JUDGED_SHARE, JUDGED_KERNELS = 0.05, 8
"""Findings are made for the kernels that take this much of a run, and for no more than so many."""
CLEARLY_CACHED = 0.8
UNKNOWN_LOSS = 0.25
WEIGHED_KERNELS = 200
_PROFILERS_FOLDER = re.compile(r"(?:OP)?PROF_\w+|\w+_ascend_(?:pt|ms)|ASCEND_PROFILER_OUTPUT|mindstudio_profiler_\w+")


class Rated(NamedTuple):
    kernel: Kernel
    achievable: Achievable | None = None
    is_at_a_limit: bool = False
    """Of the memory or of its arithmetic. That is known of many kernels that no estimate covers."""

    @property
    def lost_us(self) -> float | None:
        kernel = self.kernel
        return max(kernel.duration_us - self.achievable.time_us, 0) * kernel.calls if self.achievable else None


class Profiled(NamedTuple):
    kernels: tuple[Rated, ...] = ()
    """Most total time first."""
    total_us: float = 0.0
    guess: ChipGuess | None = None
    modelled: Modelled | None = None
    changes: tuple[KernelChange, ...] = ()
    other_logs: tuple[Log, ...] = ()
    """Files that came with the tables and are not the profiler's own."""

    def by_time_lost(self) -> list[Rated]:
        """A kernel with no estimate counts with a part of its time, so that a long one stays in view."""

        def likely_lost_us(rated: Rated) -> float:
            part = UNKNOWN_LOSS / 10 if rated.is_at_a_limit else UNKNOWN_LOSS
            return rated.kernel.total_us * part if rated.lost_us is None else rated.lost_us

        return sorted(self.kernels, key=likely_lost_us, reverse=True)

    @property
    def main_kernel(self) -> Kernel | None:
        return self.modelled.kernel if self.modelled else self.kernels[0].kernel if self.kernels else None


def diagnose_profile(
    logs: Sequence[Log],
    *,
    given: "Given | ProfiledProject | None" = None,
    baseline: Sequence[Log] = (),
    chip: Chip | None = None,
    control: Control | None = None,
) -> Report[Profiled]:
    """`given` is the profiled kernel's problem, with or without its tiling, or its project."""
    control = control or Control()
    run, other_logs = _read(logs, control)
    before = _read(baseline, control)[0] if baseline else None
    if not run.tables:
        return _unusable(run, logs[0])
    if before and not before.kernels:
        return _unusable(before, baseline[0])

    guess = ChipGuess(chip, is_given=True) if chip else guess_chip(run.kernels)
    modelled = _modelled(run.kernels, given, guess, control) if given is not None and run.kernels else None
    if modelled and modelled.named_chip:
        guess = ChipGuess(modelled.named_chip, is_given=True)
    rated, notes = _rate(run.kernels, guess, modelled, control)
    changed = changes(before.kernels, run.kernels) if before else []
    findings = [
        *(modelled.findings if modelled else ()),
        *(change_findings(changed, before.kernels, run.kernels) if before else ()),
        *_judge(rated, run.total_us, guess, modelled),
        *run.findings,
        *(found for found in (before.findings if before else ()) if found.severity != "note"),
        *notes,
        *_chip_notes(run.kernels, guess, rated),
    ]
    detail = Profiled(tuple(rated), run.total_us, guess, modelled, tuple(changed), tuple(other_logs))
    status = "error" if modelled and modelled.is_unreadable else "fault" if errors(findings) else "ok"
    return Report(status, by_severity(findings), _fields(detail), modelled.repair if modelled else None, detail)


def _unusable(run: Run, log: Log) -> Report[Profiled]:
    unread = (found for found in run.findings if found.severity != "note")
    unusable = finding("not-a-profile", {"file": str(log) if isinstance(log, Path) else log.name})
    return Report("error", (unusable, *unread), {"codes": [], "kernels": []}, detail=Profiled())


def _modelled(
    kernels: Sequence[Kernel], given: "Given | ProfiledProject", guess: ChipGuess | None, control: Control
) -> Modelled:
    if isinstance(given, Source | Mapping):
        return modelled_beside(kernels, given, guess, control)
    from tiling_tui.jobs.profile_project import project_beside  # The interpreter is loaded only for a project.

    return project_beside(kernels, given, guess, control)


def _read(logs: Sequence[Log], control: Control) -> tuple[Run, list[Log]]:
    reader, files = RunReader(), log_files(logs)
    others: list[Log] = []
    total, done = sum(file.size or 0 for file in files), 0
    own_files = []

    def watched(chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            control.raise_if_cancelled()
            control.report(Progress("profile", min((done + file.bytes_read) / total, 1) if total else None))
            yield chunk

    for file in files:
        is_foreign = False
        for part in file.parts():
            chunks = watched(part.chunks)
            if starts_a_table(head := next(chunks, b"")):
                reader.read(part.name, chain([head], chunks))
            else:
                is_foreign |= not _is_profilers(part.name)
        if is_foreign and isinstance(file.log, Path):
            others.append(file.log)
        elif file.has_text or not _is_profilers(file.name):
            own_files.append(file)
        done += file.size or 0
    run = reader.run()
    unread = (replace(found, severity="warning") for found in unread_findings(own_files))
    return run._replace(findings=(*run.findings, *unread)), others


def _is_profilers(name: str) -> bool:
    """A profiler leaves raw data, traces and its own logs beside its tables."""
    return any(map(_PROFILERS_FOLDER.fullmatch, Path(name).absolute().parts[:-1]))


def _rate(
    kernels: Sequence[Kernel], guess: ChipGuess | None, modelled: Modelled | None, control: Control
) -> tuple[list[Rated], list[Finding]]:
    """A run does not say what L2 held, so the estimate is the cold one unless the kernel clearly beat it."""
    chip, left_out = guess.chip if guess else default_chip(), 0
    rated: list[Rated] = []
    solved: dict[str, Achievable | None] = {}

    def best(document: PosedProblem, cache: str) -> Achievable | None:
        key = json.dumps([document, cache])
        if key not in solved:
            control.report(Progress("estimating", None))
            solved[key] = _achievable(document | {"cache": cache}, chip, control)
        return solved[key]

    for kernel in kernels:
        achievable = None
        if modelled and modelled.kernel is kernel and modelled.best:
            estimate = modelled.best
            achievable = Achievable(estimate.time_us, estimate.cache, estimate.typical_error)
        elif document := problem_of(kernel):
            if len(solved) < MOST_ESTIMATES:
                achievable = best(document, "cold")
                if achievable and kernel.duration_us < CLEARLY_CACHED * achievable.time_us:
                    achievable = best(document, "warm")
            else:
                left_out += 1
        is_at_a_limit = len(rated) < WEIGHED_KERNELS and Signs(kernel, guess, achievable).is_at_a_limit()
        rated.append(Rated(kernel, achievable, is_at_a_limit))
    facts = {"kernels": left_out, "most": MOST_ESTIMATES}
    return rated, [finding("profile-incomplete", facts, variant="not_estimated")] if left_out else []


def _achievable(document: PosedProblem, chip: Chip, control: Control) -> Achievable | None:
    problem = read_problem(document, chip=chip, with_fixes=False).problem
    best = operator_for(problem).search(control.side_job(ESTIMATE_LIMIT_MS)).best if problem else None
    return Achievable(best.estimate.time_us, best.estimate.cache, best.estimate.typical_error) if best else None


def _judge(
    rated: Sequence[Rated], total_us: float, guess: ChipGuess | None, modelled: Modelled | None
) -> Iterator[Finding]:
    """With an input, its kernel is the one that the user asks about."""
    heavy = [one for one in rated[:JUDGED_KERNELS] if one is rated[0] or one.kernel.total_us >= JUDGED_SHARE * total_us]
    judged = [one for one in rated if one.kernel is modelled.kernel] if modelled else heavy
    found = [sign for one in judged for sign in Signs(one.kernel, guess, one.achievable).findings()]
    if modelled and any(made.cause == "faster-tiling" for made in modelled.findings):
        found = [sign for sign in found if sign.cause != "slower-than-achievable"]
    yield from (sign for sign in found if sign.severity != "note")
    yield from _merged([sign for sign in found if sign.severity == "note"])
    is_measured = any(side.ratios for one in judged for side in one.kernel.sides)
    if is_measured and not found and not (modelled and modelled.findings):
        yield finding("nothing-stands-out", {"kernels": len(judged)})


def _merged(notes: Sequence[Finding]) -> Iterator[Finding]:
    """A note that holds for several kernels is given once, with the figures of the longest."""
    alike = defaultdict(list)
    for note in notes:
        alike[(note.cause, *variants_of(note))].append(note)
    for first, *rest in alike.values():
        others = [f"{note.facts['kernel']} ({note.facts['duration_us']:.1f} µs)" for note in rest]
        message = text("profile.likewise", first=first.message, others=others) if rest else first.message
        yield replace(first, message=message, evidence=tuple(e for note in (first, *rest) for e in note.evidence))


def _chip_notes(kernels: Sequence[Kernel], guess: ChipGuess | None, rated: Sequence[Rated]) -> Iterator[Finding]:
    seen = guess_chip(kernels)
    facts: dict[str, Any]
    if guess and guess.is_given:
        if seen and seen.fits_clock and abs(guess.chip.running_clock_mhz / seen.chip.running_clock_mhz - 1) > 0.02:
            facts = {"soc": seen.chip.soc, "clock_mhz": seen.clock_mhz, "given": guess.chip.soc}
            yield finding("profile-chip-inferred", facts, variant="disagrees", severity="warning")
    elif guess:
        facts = {"soc": guess.chip.soc, "clock_mhz": guess.clock_mhz, "others": [chip.soc for chip in guess.others]}
        variant = "by_columns" if not guess.fits_clock else "by_clock" if guess.others else None
        yield finding(
            "profile-chip-inferred", facts | {"cube_cores": guess.chip.hardware.aic_core_num}, variant=variant
        )
    elif any(one.achievable for one in rated):
        yield finding("profile-chip-inferred", {"soc": default_chip().soc}, variant="assumed")


def _fields(profiled: Profiled) -> dict[str, Any]:
    fields: dict[str, Any] = {"codes": [], "soc": profiled.guess.chip.soc if profiled.guess else None}
    fields |= {"total_us": round(profiled.total_us, 3), "kernels": [_kernel_fields(one) for one in profiled.kernels]}
    if profiled.modelled and (profiled.modelled.own or profiled.modelled.best):
        fields["modelled"] = profiled.modelled.fields()
    if profiled.changes:
        fields["baseline"] = [
            {"name": new.name, "input_shapes": new.input_shapes or None}
            | {"before_us": round(old.duration_us, 3), "after_us": round(new.duration_us, 3)}
            for old, new in profiled.changes
        ]
    return fields


def _kernel_fields(rated: Rated) -> dict[str, Any]:
    kernel, achievable = rated.kernel, rated.achievable
    sides = () if counter_fault(kernel) else kernel.sides
    return {
        "name": kernel.name,
        "input_shapes": kernel.input_shapes or None,
        "calls": kernel.calls,
        "duration_us": round(kernel.duration_us, 3),
        "total_us": round(kernel.total_us, 3),
        "block_dim": kernel.block_dim,
        "ratios": {side.name: {p: round(r, 4) for p, r in side.ratios.items()} for side in sides if side.ratios},
        "achievable_us": round(achievable.time_us, 3) if achievable else None,
        "lost_us": None if rated.lost_us is None else round(rated.lost_us, 3),
    } | ({"cache": achievable.cache, "typical_error": achievable.typical_error} if achievable else {})
