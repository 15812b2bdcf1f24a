"""One pass over a log: the literals of all rules pick out lines, and only those lines are read."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, TypeVar

from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import rule_book
from tiling_tui.logs import core_dump
from tiling_tui.logs.blocks import BLOCK_BYTES, LogBlock, blocks_of
from tiling_tui.logs.codes import Raised, code_interests, raised_codes
from tiling_tui.logs.files import LogFile
from tiling_tui.logs.get_tiling_lines import GET_TILING_FAILED, GetTilingLines
from tiling_tui.logs.line_finder import DullLines, Interest, LineFinder, LineSpan, LogLine
from tiling_tui.logs.records import Gathered, gathered, listed_numbers, meets_requirements
from tiling_tui.logs.sightings import MOST_LISTED, LoggedFault, folded, time_of
from tiling_tui.logs.signatures import Candidates, Match, Signatures, matching

Key = TypeVar("Key")

# Those who ask for lines. A pattern is known by its place in `Signatures.patterns`, from 0 up.
_CODES, _RECORDS, _LAUNCHES, _CALLER = range(-4, 0)
_CALLER_INTEREST = Interest(["(pid:", "[pid:", "call aclnn", "getworkspacesize failed"])
_PID = re.compile(r"[\[(]PID: ?(\d{1,9})")
_LINES_PER_REVIEW = 3000
"""Each time that so many lines of a file have been read, the faults that flood it are no longer followed."""
_FLOOD_REPEATS = 10
_MOST_COSTLY_LINES = 1000
"""A pattern that takes reading around its line is no longer followed after so many."""
UNKNOWN_ERRORS = "unknown-errors"
_LISTS = ("core_ids", "block_ids")
_API = re.compile(r"(aclnn[A-Z]\w{0,100})(?:\(\))? (?:call )?failed")


@dataclass
class Sightings:
    """All that the scan saw, not yet weighed."""

    messages: dict[str, LoggedFault] = field(default_factory=dict)
    """By the name of the rule."""
    core_faults: dict[str, LoggedFault] = field(default_factory=dict)
    codes: dict[int, LoggedFault] = field(default_factory=dict)
    implied_codes: dict[int, LoggedFault] = field(default_factory=dict)
    launch: LoggedFault | None = None
    pids: dict[int, None] = field(default_factory=dict)
    time: str | None = None
    """Of the first line that names a PID."""
    api: str | None = None
    get_tiling: list[Finding] = field(default_factory=list)

    def fold_in(self, other: "Sightings") -> None:
        for name in ("messages", "core_faults", "codes", "implied_codes"):
            faults = getattr(self, name)
            for key, fault in getattr(other, name).items():
                faults[key] = folded(faults.get(key), fault)
        self.launch = folded(self.launch, other.launch) if other.launch else self.launch
        self.pids |= other.pids if len(self.pids) < MOST_LISTED else {}
        self.time, self.api = self.time or other.time, self.api or other.api
        self.get_tiling = max(self.get_tiling, other.get_tiling, key=len)


class _Enough(NamedTuple):
    """What has repeated so often that it is no longer looked for, which keeps a flood of faults quick to read."""

    rules: frozenset[str] = frozenset()
    codes: frozenset[int] = frozenset()
    records: bool = False
    patterns: frozenset[int] = frozenset()


class Scanner:
    def __init__(self, chip: Chip | None = None) -> None:
        self.chip = chip
        self.signatures = Signatures(rule_book())
        self._rule_interests = list(self.signatures.interests())
        self._bytes_scanned = 0
        self.finder = lru_cache(maxsize=2)(self._finder)

    def scan(self, files: Iterable[LogFile], on_block: Callable[[int], None]) -> Sightings:
        """`on_block` is told how many bytes have been read in all."""
        sightings, bytes_read = Sightings(), 0
        for file in files:
            for part in file.parts():
                reader = _FileReader(self, part.name)
                for block in blocks_of(part.chunks):
                    self._bytes_scanned += len(block.data)
                    reader.read_block(block, for_much=self._bytes_scanned > BLOCK_BYTES)
                    on_block(bytes_read + file.bytes_read)
                sightings.fold_in(reader.finish())
            bytes_read += file.bytes_read
        return sightings

    def _finder(self, had_enough: _Enough, for_much: bool) -> LineFinder[int]:
        patterns = self.signatures.patterns
        interests = [
            (place, interest)
            for place, interest in self._rule_interests
            if patterns[place][0] not in had_enough.rules and place not in had_enough.patterns
        ]
        interests += [(_CODES, interest) for interest in code_interests(self.signatures.codes, had_enough.codes)]
        if not had_enough.records:
            interests += [(_RECORDS, core_dump.RECORD), (_LAUNCHES, core_dump.LAUNCH)]
        if not (had_enough.rules - {UNKNOWN_ERRORS} or had_enough.codes):
            interests.append((_CALLER, _CALLER_INTEREST))
        return LineFinder(interests, for_much=for_much)


class _FileReader:
    def __init__(self, scanner: Scanner, name: str) -> None:
        self._scanner, self._name = scanner, name
        self._seen = Sightings()
        self._dumps = core_dump.CoreDumps(scanner.signatures)
        self._get_tiling = GetTilingLines(name, scanner.chip)
        self._had_enough = _Enough()
        self._lines_since_review = 0
        self._spent = Counter[int]()
        self._dull = DullLines()

    def read_block(self, block: LogBlock, *, for_much: bool) -> None:
        if self._lines_since_review >= _LINES_PER_REVIEW:
            self._drop_floods()
        failures_before = self._failed_get_tilings()
        for line, askers, span in self._scanner.finder(self._had_enough, for_much).lines(block, self._name, self._dull):
            self._lines_since_review += 1
            if not self._read_line(line, askers, span):
                self._dull.remember(line)
        self._get_tiling.pass_by(block, shows_failure=self._failed_get_tilings() > failures_before)

    def finish(self) -> Sightings:
        self._dumps.finish()
        self._seen.core_faults, self._seen.launch = self._dumps.faults, self._dumps.launch
        self._seen.get_tiling = self._get_tiling.findings()
        return self._seen

    def _drop_floods(self) -> None:
        seen, records = self._seen, _floods(self._dumps.faults)
        codes = _floods(seen.codes) | _floods(seen.implied_codes)
        spent = frozenset(place for place, count in self._spent.items() if count >= _MOST_COSTLY_LINES)
        rules = frozenset(name for name in _floods(seen.messages) if not rule_book()[name].trigger.record)
        self._had_enough = _Enough(rules | records, codes, bool(records), spent)
        self._lines_since_review = 0

    def _failed_get_tilings(self) -> int:
        failed = self._seen.messages.get(GET_TILING_FAILED)
        return failed.count if failed else 0

    def _read_line(self, line: LogLine, askers: set[int], span: LineSpan) -> bool:
        """Whether another line just like it could add anything."""
        core_rules, other_rules = self._scanner.signatures.candidates(frozenset(askers))
        is_record = bool(core_rules) or _RECORDS in askers
        if is_record:
            self._dumps.read_record(line, core_rules)
        matches = other_rules and self._read_matches(other_rules, line, span, askers)
        if _LAUNCHES in askers:
            self._dumps.read_launch(line)
        codes = self._read_codes(line) if _CODES in askers else []
        if codes or _CALLER in askers:
            self._read_caller(line)
        return bool(is_record or matches or codes or _LAUNCHES in askers)

    def _read_matches(self, candidates: Candidates, line: LogLine, span: LineSpan, askers: set[int]) -> bool:
        """A line opens one record, so of the rules that read one only the highest that fits has it."""
        matches = matching(candidates, line.text)
        openers = sorted((match for match in matches if match.rule.trigger.record), key=lambda match: match.order)
        opener = next((match for match in openers if meets_requirements(match.rule.trigger, line, span)), None)
        for match in matches:
            if match is opener or not match.rule.trigger.record:
                self._note(match, line, span)
        # Rivals for a record are given up together, or the second best would have the lines of the best.
        costly = {rule.name for rule, _ in candidates if rule.trigger.requires or (opener and rule.trigger.record)}
        costly |= set() if matches else {UNKNOWN_ERRORS}  # A healthy log may be full of its words.
        patterns = self._scanner.signatures.patterns
        self._spent.update([place for place in askers if place >= 0 and patterns[place][0] in costly])
        return bool(matches)

    def _note(self, match: Match, line: LogLine, span: LineSpan) -> None:
        rule, messages = match.rule, self._seen.messages
        is_early = rule.name not in messages or messages[rule.name].count < _FLOOD_REPEATS
        more = gathered(rule.trigger, line, span) if is_early and rule.trigger.record else Gathered({}, [])
        facts = more.facts | match.facts
        words = tuple(re.findall(r"0x[0-9a-fA-F]{1,16}|\d{1,4}", str(facts.pop("error_words", ""))))
        facts |= {"errcode": list(words)} if words else {}
        lists = {name: facts.pop(name) for name in list(facts) if name in _LISTS}
        for decoded in self._scanner.signatures.decode(words) or [rule]:
            fault = self._count(messages, decoded.name, line, match.position)
            if fault.count == 1 or (facts and not fault.facts) or rule.name == UNKNOWN_ERRORS:
                fault.quote([line.evidence(match.position), *more.evidence])
            fault.facts = fault.facts or dict(facts)
            fault.add("kernel_names", facts.get("kernel_name") if rule.trigger.record else None)
            for name, written in lists.items():
                for number in listed_numbers(written):
                    fault.add(name, number)

    def _read_codes(self, line: LogLine) -> list[Raised]:
        known = self._scanner.signatures.codes
        raised = list(raised_codes(line.text, known))
        for code, position, implied in raised:
            faults = self._seen.implied_codes if implied else self._seen.codes
            if code in known or code in faults or len(faults) < MOST_LISTED:
                self._count(faults, code, line, position)
        return raised

    def _read_caller(self, line: LogLine) -> None:
        if len(self._seen.pids) < MOST_LISTED and (pid := _PID.search(line.text)):
            self._seen.pids[int(pid[1])] = None
            self._seen.time = self._seen.time or time_of(line)
        if self._seen.api is None and (api := _API.search(line.text)):
            self._seen.api = api[1]

    def _count(self, faults: dict[Key, LoggedFault], key: Key, line: LogLine, position: int) -> LoggedFault:
        if key not in faults:
            faults[key] = LoggedFault(line)
            faults[key].quote([line.evidence(position)])
        fault = faults[key]
        fault.count += 1
        if process := core_dump.process_of(line):
            fault.add(*process)
        return fault


def _floods(faults: dict[Key, LoggedFault]) -> frozenset[Key]:
    """Marks the faults that repeat often, and gives their keys."""
    for fault in faults.values():
        fault.is_flood = fault.count >= _FLOOD_REPEATS
    return frozenset(key for key, fault in faults.items() if fault.is_flood)
