"""One cause as a log shows it, with its repeats folded in. Its size does not grow with the log."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from tiling_tui.core.findings import Evidence
from tiling_tui.logs.line_finder import LogLine

MOST_LISTED = 256
MOST_QUOTED = 4

_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[- T](\d\d:\d\d:\d\d)((?:\.\d{3}){0,2})")


class LoggedFault:
    def __init__(self, line: LogLine) -> None:
        self.file, self.line = line.file, line.number
        self.time = time_of(line)
        self.count = 0
        self.is_flood = False
        """It repeated so often that the scan stopped following it."""
        self.facts: dict[str, Any] = {}
        """As first seen."""
        self.lists: defaultdict[str, dict[Any, None]] = defaultdict(dict)
        """The cores, chips, kernels and so on over all repeats, in order of appearance."""
        self.evidence: list[Evidence] = []

    def note(self, facts: Mapping[str, Any]) -> None:
        self.facts = {**facts, **self.facts}

    def add(self, name: str, value: Any) -> None:
        if value is not None and len(listed := self.lists[name]) < MOST_LISTED:
            listed[value] = None

    def quote(self, evidence: Iterable[Evidence]) -> None:
        self.evidence += [one for one in evidence if one not in self.evidence][: MOST_QUOTED - len(self.evidence)]

    def comes_before(self, other: "LoggedFault") -> bool:
        """Within a file by line. Across files, such as the plogs of several ranks, by time where both have one."""
        if self.file == other.file:
            return self.line < other.line
        return self.time is not None and other.time is not None and self.time < other.time

    def take_details(self, other: "LoggedFault") -> None:
        self.note(other.facts)
        self.quote(other.evidence)
        self.take_lists(other)

    def take_lists(self, other: "LoggedFault") -> None:
        for name, values in other.lists.items():
            for value in values:
                self.add(name, value)


def time_of(line: LogLine) -> str | None:
    """In CANN's own form, which sorts as text."""
    found = _TIME.search(line.text)
    return f"{found[1]}-{found[2]}{found[3]}" if found else None


def folded(earlier_read: LoggedFault | None, fault: LoggedFault) -> LoggedFault:
    if earlier_read is None:
        return fault
    first, repeat = (fault, earlier_read) if fault.comes_before(earlier_read) else (earlier_read, fault)
    first.take_details(repeat)
    first.count += repeat.count
    first.is_flood |= repeat.is_flood
    return first
