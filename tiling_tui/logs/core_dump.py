"""Reads the records that the runtime prints for each faulting core (the EZ9999 dump).

A record is a header with the core and error word A, then a line with all three words. Pastes lose either line, wrap
them, and interleave those of several processes, so each field is looked for by itself.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from tiling_tui.core.rulebook_files import Rule
from tiling_tui.logs.line_finder import Interest, LogLine
from tiling_tui.logs.sightings import LoggedFault
from tiling_tui.logs.signatures import Candidates, Signatures, matching

UNDECODED = ""
"""Stands in for the cause of the records whose words name none."""
RECORD = Interest(["core id is", "error code =", "error code=", "errcode:", "errcode=(", "errorstr", "coreid("])
LAUNCH = Interest(["fault kernel_name", "aicore kernel execute failed", "getargsinfo", "tilingkey = "])

_WORD = r"0x[0-9a-fA-F]{1,16}\b|\d{1,4}\b"
_FIELD = re.compile(
    r"core id is (?P<core>\d{1,4})\b"
    rf"|error code ?= ?(?P<word>{_WORD})"
    r"|errcode[:=] ?\((?P<words>[0-9a-fA-Fx, ]{1,200}\)?)"
    rf"|coreId\( *\d+\): +(?:0 +)*(?P<column>{_WORD})"
)
_DEVICE = re.compile(r"device ?\((?:chipId: ?(\d{1,4})|(\d{1,4})\))")
_LOOKS_LIKE_A_HEADER = re.compile(
    r"dump info|(?:aivec|aivector|aicore) error|error exception|core id is \d+, +error code|EZ9999.*(?:core id|= ?0x)"
)
_ANOTHER_UNIT = re.compile(r"(?i)(?:sdma|aicpu|hccl\w*) (?:error|exception|failed).{0,60}$")
_LAST_WORD = re.compile(r"0x[0-9a-fA-F]{1,16}(?= *$)")
_WHOLE_WORD = re.compile(rf"({_WORD}) *[,)]")
_ERROR_TEXT = re.compile(r"errorStr: ?(.{1,240}?) *(?:fixp_error|subErrType|\[FUNC:|$)")
_PROGRAM_COUNTERS = re.compile(r"pc start: (0x[0-9a-f]{1,16}), current: (0x[0-9a-f]{1,16}),")
_BLOCK = re.compile(r", blk: ?(\d{1,5}),")
_PROCESS = re.compile(r"pid=(\d{1,9})|\[rank(\d{1,6})\]|\] [A-Z]+\((\d{1,9}),")
_KERNEL = re.compile(r"kernel_name ?[=:] ?([^\s,\[\]\"'`\\，。]{1,300})")
_KEY_IN_NAME = re.compile(r"_[0-9a-f]{32}_(?:[a-z_]+_)?(\d{1,20})(?:_mix_ai[cv])?$")
_LAUNCH_FIGURES = {
    "tiling_key": re.compile(r"tilingKey ?= ?(\d{1,20})"),
    "block_dim": re.compile(r"blockDim ?= ?(\d{1,9})"),
}
_NO_BITS = "timeout or trap error"
_LONGEST_RECORD = 12
"""In lines, when it is wrapped."""
_MOST_WAITING = 64
_LARGEST_KERNEL = 1 << 24

Process = tuple[str, int] | None
"""Which list a line's prefix belongs in (`pids` or `ranks`), and its number."""


@dataclass(slots=True, eq=False)
class CoreRecord:
    line: LogLine
    position: int
    process: Process
    core: int | None = None
    words: tuple[str, ...] = ()
    complete: bool = False
    """All of the error words were read, not word A alone."""
    cut_off: bool = False
    detail: tuple[LogLine, int] | None = None
    """Where its second half stands."""
    named: list[Rule] = field(default_factory=list)
    """The rules that its errorStr matched."""


class CoreDumps:
    def __init__(self, signatures: Signatures) -> None:
        self._signatures = signatures
        self.faults: dict[str, LoggedFault] = {}
        self.launch: LoggedFault | None = None
        """The first failed launch, for faults that come with no record."""
        self._waiting: list[CoreRecord] = []
        self._unnamed: dict[str, Process] = {}
        """The causes whose kernel has not been named yet."""
        self._just_named: tuple[Process, list[LoggedFault]] = (None, [])
        self._last: tuple[CoreRecord, tuple[str, ...]] | None = None

    def read_record(self, line: LogLine, candidates: Candidates) -> None:
        """`candidates` are the core faults whose sentence the line may hold."""
        process, record = process_of(line), None
        for found in _FIELD.finditer(line.text):
            if record and record.complete:
                self._settle(record)
                record = None
            record = self._read_field(found, line, process, record)
        is_decoded = record and not record.cut_off and self._signatures.decode(record.words)
        named = [] if is_decoded else [match.rule for match in matching(candidates, line.text)]
        if named or "errorStr" in line.text:
            record = record or self._record_of_sentence(line, process, bool(named))
            if record:
                record.named = named
                self._settle(record)
        elif record and record.complete:
            self._settle(record)
        while len(self._waiting) > _MOST_WAITING:
            self._settle(self._waiting[0])

    def read_launch(self, line: LogLine) -> None:
        if "fault" in line.text and (kernel := _KERNEL.search(line.text)):
            self._name_kernel(line, kernel)
        process, faults = self._just_named
        if faults and process == process_of(line):
            for name, pattern in _LAUNCH_FIGURES.items():
                if figure := pattern.search(line.text):
                    for fault in faults:
                        fault.facts[name] = int(figure[1])
                    self._just_named = (None, [])  # A later line would be of another launch.

    def finish(self) -> None:
        while self._waiting:
            self._settle(self._waiting[0])

    def _read_field(
        self, found: re.Match[str], line: LogLine, process: Process, record: CoreRecord | None
    ) -> CoreRecord | None:
        """The record that is open after this field."""
        if found["words"]:
            return self._read_words(found["words"], CoreRecord(line, found.start(), process)) or record
        if found["column"] and (self.faults or self._waiting):
            return record  # 310P's closing table repeats the records, and matters only without them.
        if found["word"] and (header := self._header_without_words(line)):
            record = header
        elif found["column"] or self._is_in_a_header(found):
            record = CoreRecord(line, found.start(), process, int(found["core"]) if found["core"] else None)
            self._waiting.append(record)
        else:
            return record
        if word := found["word"] or found["column"]:
            record.words = (word,)
            record.cut_off = bool(found["word"]) and not line.text[found.end() :].strip(". ")
        return record

    def _is_in_a_header(self, found: re.Match[str]) -> bool:
        """Other programs print an error code too. Alone, it counts only when few would print such a value."""
        line, word = found.string, found["word"]
        if _ANOTHER_UNIT.search(line, max(0, found.start() - 80), found.start()):
            return False
        return bool(
            _LOOKS_LIKE_A_HEADER.search(line) or (word and _is_telling(word) and self._signatures.decode((word,)))
        )

    def _read_words(self, listed: str, headless: CoreRecord) -> CoreRecord | None:
        words = tuple(_WHOLE_WORD.findall(listed))
        cut_word = _LAST_WORD.search(listed) if _all_zero(words) else None
        if cut_word and (words or not self._waiting):
            words = (*words, cut_word[0])
        if not words:
            return None
        record = self._header_for(words[0], headless)
        if record is None and not (
            len(words) == 3 or "errorStr" in headless.line.text or self._signatures.decode(words)
        ):
            return None  # Other programs print an errcode too.
        if record is None:
            self._waiting.append(record := headless)
        record.words, record.detail, record.cut_off = words, (headless.line, headless.position), bool(cut_word)
        record.complete = listed.endswith(")") or not (cut_word or _all_zero(words))
        return record

    def _header_without_words(self, line: LogLine) -> CoreRecord | None:
        """On this line, or on the one before it when the header was wrapped."""
        last = self._waiting[-1] if self._waiting else None
        return last if last and not last.words and line.number - last.line.number <= 1 else None

    def _header_for(self, word_a: str, second_half: CoreRecord) -> CoreRecord | None:
        """The oldest header that fits, from the same process if there is one; else the one on the line before."""
        process, number = second_half.process, second_half.line.number
        possible = [r for r in self._waiting if r.process == process or None in (r.process, process)]
        fitting = [r for r in possible if not r.words or r.cut_off or r.words[0] == word_a]
        own = [r for r in fitting if r.process == process]
        return next(iter(own or fitting or [r for r in possible if number - r.line.number <= 1]), None)

    def _record_of_sentence(self, line: LogLine, process: Process, is_known: bool) -> CoreRecord | None:
        """The record that an errorStr on a line of its own belongs to."""
        position = max(0, line.text.find("errorStr"))
        if self._waiting and line.number - self._waiting[-1].line.number <= _LONGEST_RECORD:
            record = self._waiting[-1]
        elif self._last and self._last[0].detail and 0 <= line.number - self._last[0].detail[0].number <= 1:
            record, causes = self._last
            if causes != (UNDECODED,) or not is_known:
                return None
        elif is_known or _NO_BITS in line.text:
            record = CoreRecord(line, position, process)
        else:
            return None
        record.detail = (line, position)
        return record

    def _settle(self, record: CoreRecord) -> None:
        if record in self._waiting:
            self._waiting.remove(record)
        causes = self._causes_of(record)
        for cause in causes:
            if cause not in self.faults:
                self.faults[cause] = LoggedFault(record.line)
            _fold_in(record, self.faults[cause])
            self._unnamed.setdefault(cause, record.process)
        self._last = (record, causes)

    def _causes_of(self, record: CoreRecord) -> tuple[str, ...]:
        """The bits decide. The sentence, whose wording changes between releases, counts only without them."""
        decoded = self._signatures.decode(record.words)
        if rules := (record.named or decoded) if record.cut_off else (decoded or record.named):
            return tuple(rule.name for rule in rules)
        if self._last and not record.complete and not record.detail:
            previous, causes = self._last
            if record.cut_off or record.words in ((), previous.words[:1]):
                return causes  # A header whose second line was lost is one more core of the same dump.
        return (UNDECODED,)

    def _name_kernel(self, line: LogLine, kernel: re.Match[str]) -> None:
        process, name = process_of(line), kernel[1].rstrip(".")
        for record in [record for record in self._waiting if record.process == process]:
            self._settle(record)
        causes = [cause for cause, owner in self._unnamed.items() if owner == process or None in (owner, process)]
        faults = [self.faults[cause] for cause in causes]
        for cause in causes:
            del self._unnamed[cause]
        if self.launch is None:
            self.launch = LoggedFault(line)
            faults.append(self.launch)
        first_named = [fault for fault in faults if "kernel_name" not in fault.facts]
        key = _KEY_IN_NAME.search(name)
        for fault in first_named:
            fault.note({"kernel_name": name} | ({"tiling_key": int(key[1])} if key else {}))
            fault.quote([line.evidence(kernel.start())])
        for fault in faults:
            fault.add("kernel_names", name)
        self._just_named = (process, first_named)


def _fold_in(record: CoreRecord, fault: LoggedFault) -> None:
    fault.count += 1
    fault.line = min(fault.line, record.line.number)
    fault.add("core_ids", record.core)
    if record.process:
        fault.add(*record.process)
    if device := _DEVICE.search(record.line.text, max(0, record.position - 200)):
        fault.add("chip_ids" if device[1] else "device_ids", int(device[1] or device[2]))
    if record.detail and (block := _BLOCK.search(record.detail[0].text, record.detail[1])):
        fault.add("block_ids", int(block[1]))
    if not record.cut_off:
        fault.facts.pop("cut_off", None)
    if fault.count == 1 or (record.core is not None and "core_kind" not in fault.facts):
        fault.note(_first_facts(record, is_first=fault.count == 1))
        places = [(record.line, record.position), *([record.detail] if record.detail else [])]
        fault.quote(line.evidence(position) for line, position in dict(places).items())


def _first_facts(record: CoreRecord, *, is_first: bool) -> dict[str, Any]:
    header, facts = record.line.text, dict[str, Any]()
    if record.core is not None:
        facts["core_kind"] = "vector" if re.search(r"aivec\b", header) else "aicore"
    if record.complete:
        facts["errcode"] = list(record.words)
    elif record.words:
        facts["error_code"] = record.words[0]
    if record.cut_off and is_first:
        facts["cut_off"] = True
    if sentence := _ERROR_TEXT.search(record.detail[0].text if record.detail else header):
        facts["error_text"] = sentence[1]
    if counters := _PROGRAM_COUNTERS.search(header, record.position):
        offset = int(counters[2], 16) - int(counters[1], 16)
        if 0 <= offset < _LARGEST_KERNEL:
            facts["kernel_offset"] = hex(offset)
    return facts


def process_of(line: LogLine) -> Process:
    found = _PROCESS.search(line.text, 0, 60)
    if found is None:
        return None
    return ("ranks", int(found[2])) if found[2] else ("pids", int(found[1] or found[3]))


def _is_telling(word: str) -> bool:
    """A single high bit, or an index that is too large for an exit status."""
    return int(word, 16).bit_count() == 1 and len(word) >= 8 if word.startswith("0x") else int(word) > 255


def _all_zero(words: tuple[str, ...]) -> bool:
    return not any(int(word, 16) for word in words)


def has_no_bits(undecoded: LoggedFault) -> bool:
    """All words are zero, which the runtime prints for a timeout and for a trap alike."""
    words = undecoded.facts.get("errcode")
    return _all_zero(words) if words else _NO_BITS in undecoded.facts.get("error_text", "")
