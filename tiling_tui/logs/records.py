"""Reads the lines that belong with a matched one: a tool's report of one fault, with its figures and its stack."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import Any, NamedTuple

from tiling_tui.core.findings import Evidence
from tiling_tui.core.rulebook_files import RecordLines, Trigger, compiled, facts_of, first_match
from tiling_tui.logs.frames import own_frame
from tiling_tui.logs.line_finder import LineSpan, LogLine
from tiling_tui.logs.sightings import MOST_LISTED

_MOST_FACT_LINES = 2


class Gathered(NamedTuple):
    facts: dict[str, Any]
    evidence: list[Evidence]


def meets_requirements(trigger: Trigger, line: LogLine, span: LineSpan) -> bool:
    if not trigger.requires:
        return True
    return any(first_match(trigger.requires, one.text) for one in _lines(trigger.record or RecordLines(), line, span))


def gathered(trigger: Trigger, line: LogLine, span: LineSpan) -> Gathered:
    """The first line to give a fact decides it: the matched line, then those below it, then those above."""
    record = trigger.record or RecordLines()
    lines = list(_lines(record, line, span))
    facts: dict[str, Any] = {}
    quoted: dict[LogLine, int] = {}
    for one in lines:
        for pattern in (*trigger.requires, *record.facts):
            if (found := compiled(pattern).search(one.text)) and facts_of(found).keys() - facts.keys():
                facts = facts_of(found) | facts
                quoted.setdefault(one, found.start())
    quoted = dict([pair for pair in quoted.items() if pair[0] != line][:_MOST_FACT_LINES])
    for one in lines if record.frames else ():
        if frame := own_frame(one.text):
            facts |= {"source_file": frame.file, "source_line": frame.line}
            quoted[one] = frame.position
            break
    return Gathered(facts, [one.evidence(position) for one, position in quoted.items() if one != line])


def listed_numbers(written: int | str) -> Iterable[int]:
    """`0,2-3` is 0, 2 and 3."""
    runs = (range(int(low), int(high or low) + 1) for low, high in re.findall(r"(\d{1,9})(?:-(\d+))?", str(written)))
    return islice((number for run in runs for number in run), MOST_LISTED)


def _lines(record: RecordLines, line: LogLine, span: LineSpan) -> Iterator[LogLine]:
    yield line
    for neighbours, most in ((span.below, record.below), (span.above, record.above)):
        if most:
            yield from takewhile(lambda one: not first_match(record.until, one.text), islice(neighbours(line), most))
