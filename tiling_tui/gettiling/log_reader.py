"""Reads what CANN logs about GetTiling. At INFO level it names some causes; at DEBUG level it echoes the calls too."""

import re
from dataclasses import dataclass, field

from tiling_tui.base.chips import Chip
from tiling_tui.base.findings import Evidence, Finding
from tiling_tui.base.source import EVIDENCE_WIDTH
from tiling_tui.gettiling.calls import SETTERS, CallError, Setter, find_setter, make_call
from tiling_tui.gettiling.log_attempt import FAILED, REASONS, Attempt
from tiling_tui.rulebook.book import rule_book
from tiling_tui.rulebook.rule import Observation

MARKERS = tuple(marker.encode() for marker in ("iling", "Size", "size is out", "Set ", " matrix ", "Bias ", *REASONS))
"""A line that holds none of these is of no interest."""

LONGEST_LINE = 2000
MOST_PROCESSES = 256
MOST_CALLS = 200
MOST_FAILURES = 20

_PROCESS = re.compile(r"ASCENDCKERNEL\((\d{1,10})")
_FUNCTION = re.compile(r"\]\[(\w{1,40})\]")
_SIZE = re.compile(r"\b(l1|l0C|ub|l0A|l0B|bt)Size = (\d{1,10})\b")
_RESULT = re.compile(r"MatmulTiling: base([MNK]) *= (\d{1,10})\b")
_ECHO = re.compile(r"((?:Set|[ABC] matrix|Bias) [\w ]{1,40}?) ?: ?(-?\d{1,10})\s*$")
_SETTER_OF_LABEL = {
    "A matrix": "set_a_type", "B matrix": "set_b_type", "C matrix": "set_c_type", "Bias ": "set_bias_type",
    "Set Original": "set_org_shape", "Set Single ": "set_shape", "Set fixed split": "set_fix_split",
    "Set Size": "set_buffer_space", "Set bias": "enable_bias",
}  # fmt: skip
_CLOSING = "Cannot deduce tiling params"


@dataclass
class _Process:
    attempt: Attempt = field(default_factory=Attempt)
    setter: Setter | None = None
    echoes: dict[str, tuple[int, Evidence]] = field(default_factory=dict)
    """The arguments of the setter being echoed, by label."""

    def echo(self, setter: Setter, label: str, value: int, evidence: Evidence) -> None:
        if setter != self.setter or label in self.echoes:
            self.finish_call()
        self.setter, self.echoes[label] = setter, (value, evidence)
        if len(self.echoes) == len(setter.longer_form or setter.parameters):
            self.finish_call()

    def finish_call(self) -> None:
        echoes, self.echoes = list(self.echoes.values()), {}
        if not (self.setter and echoes) or len(self.attempt.calls) >= MOST_CALLS:
            return
        try:
            call = make_call(self.setter.name, [value for value, _ in echoes], evidence=echoes[0][1])
        except CallError:
            self.attempt.has_gaps = True
        else:
            self.attempt.add_call(call, tuple(evidence for _, evidence in echoes))


class LogReader:
    """Takes a log line by line, in bounded memory. Processes may be interleaved."""

    def __init__(self, file: str = "", chip: Chip | None = None) -> None:
        self._file, self._chip = file, chip
        self._processes: dict[str, _Process] = {}
        self._failures: list[Attempt] = []
        self._reported: Evidence | None = None
        """The first line in which the user's own program says that GetTiling failed."""

    def feed(self, number: int, line: str) -> None:
        line = line[:LONGEST_LINE]
        process, evidence = self._process(line), Evidence(self._file, number, _shortened(line))
        if size := _SIZE.search(line):
            if size[1] == "l1":
                process.attempt, process.echoes = Attempt(), {}
            process.attempt.sizes[f"{size[1].upper()}_SIZE"] = int(size[2])
        elif result := _RESULT.search(line):
            process.finish_call()
            self._resume(process).add_result(result[1], int(result[2]), evidence)
        elif (echo := _ECHO.search(line)) and (setter := _echoed_setter(line, echo[1])):
            self._resume(process).is_multi_core |= "bmm_tiling" in line
            process.echo(setter, echo[1], int(echo[2]), evidence)
        elif "size is out of range" in line:
            self._resume(process).refusal = evidence
        else:
            self._read_failure(process, line, evidence)

    def findings(self) -> list[Finding]:
        """None at all unless a GetTiling failed."""
        if not (self._failures or self._reported):
            return []
        # The whole model is slow to import, and most logs have no use for it.
        from tiling_tui.gettiling.log_diagnosis import diagnosis

        return diagnosis(self._failures, self._reported, self._chip)

    def _read_failure(self, process: _Process, line: str, evidence: Evidence) -> None:
        if reason := next((fragment for fragment in REASONS if fragment in line), None):
            self._fail(process).reason = reason, evidence
        elif _CLOSING in line:
            attempt = process.attempt if process.attempt.reason and not process.attempt.closing else self._fail(process)
            attempt.closing = evidence
            attempt.is_multi_core |= "bmm_tiling" in line
        elif not self._reported and rule_book()[FAILED].trigger.match(Observation(line=line)) is not None:
            self._reported = evidence

    def _fail(self, process: _Process) -> Attempt:
        process.finish_call()
        attempt = self._resume(process)
        if len(self._failures) < MOST_FAILURES:
            self._failures.append(attempt)
        return attempt

    def _resume(self, process: _Process) -> Attempt:
        """Lines after a failure belong to the next GetTiling on the same object."""
        if process.attempt.reason or process.attempt.closing:
            process.attempt = process.attempt.continued()
        return process.attempt

    def _process(self, line: str) -> _Process:
        pid = found[1] if (found := _PROCESS.search(line)) else ""
        if pid not in self._processes:
            if len(self._processes) >= MOST_PROCESSES:
                del self._processes[next(iter(self._processes))]
            self._processes[pid] = _Process()
        return self._processes[pid]


def _echoed_setter(line: str, label: str) -> Setter | None:
    """By the function that logged the line or, where that was cut off, by the label."""
    if (function := _FUNCTION.search(line)) and (setter := find_setter(function[1])) and setter.parameters:
        return setter
    return next((SETTERS[name] for start, name in _SETTER_OF_LABEL.items() if label.startswith(start)), None)


def _shortened(line: str) -> str:
    """The end of a line says more than its prefix."""
    return line.strip()[-EVIDENCE_WIDTH:]
