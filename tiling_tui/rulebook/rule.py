"""A rule, and the observations that can trigger one."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tiling_tui.base.findings import Severity

Languages = Mapping[str, str]


class Observation(NamedTuple):
    """What a job saw. Any one part can trigger a rule."""

    status: str | None = None
    constraint: str | None = None
    code: int | None = None
    words: tuple[int, ...] = ()
    """Error words A, B and C of a core dump."""
    indexes: tuple[int, ...] = ()
    """Ascend 950's decimal fault numbers."""
    line: str | None = None
    """A line of a log."""
    output: str | None = None
    """What an outside program printed."""


class Trigger(NamedTuple):
    status: tuple[str, ...] = ()
    constraint: tuple[str, ...] = ()
    code: tuple[int, ...] = ()
    bits: tuple[tuple[int, int], ...] = ()
    """Pairs of a word's position and a mask."""
    indexes: tuple[int, ...] = ()
    pattern: tuple[re.Pattern[str], ...] = ()
    output: tuple[re.Pattern[str], ...] = ()
    unless: tuple[re.Pattern[str], ...] = ()

    def match(self, seen: Observation) -> dict[str, Any] | None:
        """The facts that a pattern's named groups captured, or None when nothing triggers."""
        for content, patterns in ((seen.line, self.pattern), (seen.output, self.output)):
            if content is None:
                continue
            found = next(filter(None, (pattern.search(content) for pattern in patterns)), None)
            if found and not any(pattern.search(content) for pattern in self.unless):
                return {name: _fact(value) for name, value in found.groupdict().items() if value is not None}
        triggered = (
            seen.status in self.status
            or seen.constraint in self.constraint
            or seen.code in self.code
            or any(index in self.indexes for index in seen.indexes)
            or any(word < len(seen.words) and seen.words[word] & mask for word, mask in self.bits)
        )
        return {} if triggered else None


class FixRule(NamedTuple):
    """A manual step, or the name of a function that computes fixes."""

    title: Languages | None = None
    commands: tuple[str, ...] = ()
    function: str | None = None
    variants: tuple[str, ...] = ()
    """Offer it only with these variants of the message; with all when empty."""


class Example(NamedTuple):
    kind: str
    content: Any
    must_trigger: bool


class Rule(NamedTuple):
    cause: str
    severity: Severity
    tiling_related: bool | None
    priority: int
    title: Languages
    message: Languages
    variants: Mapping[str, Languages]
    explanation: Languages
    trigger: Trigger
    fixes: tuple[FixRule, ...]
    source: str
    examples: tuple[Example, ...]
    file: str
    line: int


def _fact(captured: str) -> int | str:
    return int(captured) if re.fullmatch(r"-?(0|[1-9][0-9]{0,18})", captured) else captured
