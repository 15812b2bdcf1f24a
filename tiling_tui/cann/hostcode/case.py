"""One piece of host code with all that it is read with, so that it can be read again after a change."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from tiling_tui.cann.gettiling.calls import enum_member
from tiling_tui.cann.hostcode.judging import Decision, decide
from tiling_tui.cann.hostcode.reading import ParsedCode, follow, parse
from tiling_tui.cann.hostcode.rewriting import rewritten
from tiling_tui.cann.hostcode.sources import Headers
from tiling_tui.cann.hostcode.trace import Trace
from tiling_tui.chips.table import Chip, all_chips, default_chip, find_chip, usual_member
from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding, errors
from tiling_tui.core.source import Source
from tiling_tui.interpreter.places import BadSyntax, TooComplex
from tiling_tui.operators.problems import SCHEDULES

_CHIP_NAME = re.compile(r"\bascend[0-9][\w-]{2,20}", re.IGNORECASE)
_REGISTERED_FAMILY = re.compile(r'AddConfig\s*\(\s*"(\w{1,24})"')
_DEPENDS_ON_THE_CHIP = ("dtype-combination", "mx-mismatch", "set-dim-mismatch")
# As `solve --emit` words it in either language, where the comment may wrap.
_STATED_SCHEDULE = re.compile(r"(?:\bschedule|调度方式) ?[:=：]?[\s/#]{0,16}(round_robin)\b")


def chip_named_in(source: Source) -> Chip | None:
    """The one chip that the code or its comments name. `ascend910b` in an OpDef means the family, not that old chip."""
    families = {chip.family.lower() for chip in all_chips()}
    names = list(dict.fromkeys(name.lower() for name in _CHIP_NAME.findall(source.text)))[:32]
    chips = {chip.soc: chip for name in names if name not in families and (chip := find_chip(name))}
    if not chips:
        members = filter(None, map(usual_member, _REGISTERED_FAMILY.findall(source.text)[:32]))
        chips = {chip.family: chip for chip in members}
        chips = {} if default_chip().family in chips else chips
    return next(iter(chips.values())) if len(chips) == 1 else None


def on_a_likelier_chip(case: CodeCase) -> CodeCase | None:
    """For a chip that was only assumed: the code may be written for one with other types or more cores."""
    if not case.errors or any(found.cause not in _DEPENDS_ON_THE_CHIP for found in case.errors):
        return None
    known = (chip for chip in all_chips() if chip.traits.matmul_types != "other")
    chips = sorted(known, key=lambda chip: chip.family != case.chip.family)
    kinds = {(c.family, c.hardware.aic_core_num, c.hardware.aiv_core_num): c for c in reversed(chips)}
    others = map(case.on, sorted(kinds.values(), key=chips.index))
    return next((other for other in others if not other.errors), None)


def schedule_stated_in(source: Source) -> str:
    stated = _STATED_SCHEDULE.search(source.text)
    return stated[1] if stated else "static"


def setting_value(given: Any) -> Any:
    """A value as typed after `--set NAME=`: a number, true or false, or an enum's member."""
    if not isinstance(given, str):
        return given
    spelling = unicodedata.normalize("NFKC", given).strip().strip("\"'")[:64]
    if spelling.lower() in ("true", "false"):
        return spelling.lower() == "true"
    for read in (int, partial(int, base=0), float):
        with suppress(ValueError):
            return read(spelling.replace(",", ""))
    name = spelling.replace("::", ".").rpartition(".")[2]
    return (enum_member("DataType", name) if name != spelling or name.startswith("DT_") else None) or name


REREADING_WORK = 1_000_000
"""No more trials start for a report once they have cost this much, in characters read and steps followed."""
_WORK_PER_STEP = 4


@dataclass
class _WorkLeft:
    """Shared by a case and all the trials made from it."""

    amount: int = REREADING_WORK


@dataclass(frozen=True)
class CodeCase:
    source: Source
    chip: Chip
    settings: Mapping[str, Any]
    control: Control
    headers: Headers = field(default_factory=Headers)
    work_left: _WorkLeft = field(default_factory=_WorkLeft)
    points: Sequence[Mapping[str, int]] = ()
    """The values from a range that a fix must hold for."""
    parsed_before: ParsedCode | None = None
    followed_points: Sequence[CodeCase] = ()

    @cached_property
    def parsed(self) -> ParsedCode:
        return self.parsed_before or parse(self.source, self.settings, self.headers)

    @cached_property
    def at_points(self) -> Sequence[CodeCase]:
        return self.followed_points or [self.at(point) for point in self.points]

    def at(self, point: Mapping[str, int]) -> CodeCase:
        parsed = self.parsed if self.parsed.macro_settings.isdisjoint(point) else None
        return replace(self, settings={**self.settings, **point}, parsed_before=parsed)

    def on(self, chip: Chip) -> CodeCase:
        return replace(self, chip=chip, parsed_before=self.parsed)

    @cached_property
    def errors(self) -> list[Finding]:
        """Of its GetTiling calls."""
        judged = self.decision.judged if self.trace.attempts else ()
        return [found for one in judged for found in errors(one.findings)]

    @cached_property
    def trace(self) -> Trace:
        """Raises BadSyntax or TooComplex."""
        trace = follow(self.parsed, self.chip, self.settings, self.control)
        schedule = self.settings.get("schedule")
        if schedule in SCHEDULES:
            trace.used_settings.add("schedule")
        else:
            schedule = schedule_stated_in(self.source)
        for attempt in trace.attempts:
            attempt.schedule = schedule
        return trace

    @cached_property
    def decision(self) -> Decision:
        return decide(self.trace)

    def with_lines(self, lines: Sequence[Mapping[str, Any]]) -> CodeCase | None:
        headers = Headers({name: rewritten(header, lines) for name, header in self.headers.sources.items()})
        return self._tried(replace(self, source=rewritten(self.source, lines), headers=headers))

    def with_settings(self, more: Mapping[str, Any]) -> CodeCase | None:
        return self._tried(replace(self, settings={**self.settings, **more}))

    def _tried(self, trial: CodeCase) -> CodeCase | None:
        """None when it cannot be read, or when enough has been tried."""
        trial = replace(trial, parsed_before=None, followed_points=())
        characters = sum(len(source.text) for source in (self.source, *self.headers.sources.values()))
        if self.work_left.amount < 0:
            return None
        self.work_left.amount -= characters + self.trace.steps * _WORK_PER_STEP
        try:
            return trial if trial.trace.attempts else None
        except (BadSyntax, TooComplex):
            return None
