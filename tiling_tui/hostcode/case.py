"""One piece of host code with all that it is read with, so that it can be read again after a change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from tiling_tui.base.chips import Chip
from tiling_tui.base.control import Control
from tiling_tui.base.source import Source
from tiling_tui.hostcode.follow.follower import follow
from tiling_tui.hostcode.judging import Decision, decide
from tiling_tui.hostcode.places import BadSyntax, TooComplex
from tiling_tui.hostcode.reader import Headers, read_program
from tiling_tui.hostcode.rewriting import rewritten
from tiling_tui.hostcode.stated import schedule_stated_in
from tiling_tui.hostcode.trace import Trace
from tiling_tui.problem.problems import SCHEDULES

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

    @cached_property
    def trace(self) -> Trace:
        """Raises BadSyntax or TooComplex."""
        trace = follow(read_program(self.source, self.settings, self.headers), self.chip, self.settings, self.control)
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
        return decide(self.trace, self.chip)

    def with_lines(self, lines: Sequence[Mapping[str, Any]]) -> "CodeCase | None":
        headers = Headers({name: rewritten(header, lines) for name, header in self.headers.sources.items()})
        return self._tried(replace(self, source=rewritten(self.source, lines), headers=headers))

    def with_settings(self, more: Mapping[str, Any]) -> "CodeCase | None":
        return self._tried(replace(self, settings={**self.settings, **more}))

    def _tried(self, trial: "CodeCase") -> "CodeCase | None":
        """None when it cannot be read, or when enough has been tried."""
        characters = sum(len(source.text) for source in (self.source, *self.headers.sources.values()))
        if self.work_left.amount < 0:
            return None
        self.work_left.amount -= characters + self.trace.steps * _WORK_PER_STEP
        try:
            return trial if trial.trace.attempts else None
        except (BadSyntax, TooComplex):
            return None
