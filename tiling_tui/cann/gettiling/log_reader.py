"""Reads what CANN logs about GetTiling. At INFO level it names some causes; at DEBUG level it echoes the calls too."""

import re
from dataclasses import dataclass, field, replace

from tiling_tui.cann.gettiling.calls import GET_TILING, SETTERS, Call, CallError, Setter, find_setter, make_call
from tiling_tui.cann.gettiling.flaws import OVER_CORE_SHARE, REUSED
from tiling_tui.cann.gettiling.tiling_object import UNSET
from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import Evidence, Finding
from tiling_tui.core.rulebook import rule_book
from tiling_tui.core.rulebook_files import Observation
from tiling_tui.core.source import EVIDENCE_WIDTH

FAILED = "get-tiling-failed"
NO_BLOCK_LINE = "ml0/nl0/kl0 is zero"
USED_SIZE_LINE = "L1/L0C/UB used size should less then"

REASONS: dict[str, tuple[str, ...]] = {
    "bias not support TSCM pos": ("bias-tscm-unsupported",),
    "baseM * baseK is larger than L0ASize": ("fix-split-exceeds-l0a",),
    "baseN * baseK is larger than l0BSize": ("fix-split-exceeds-l0b",),
    "baseM * baseN is larger than L0CSize": ("fix-split-exceeds-l0c",),
    "singleM/N/K can not be zero": ("shape-zero",),
    "check baseM/baseN not success": ("bias-base-n-over-256", "fix-split-single-dim-too-large"),
    NO_BLOCK_LINE: (
        OVER_CORE_SHARE, "no-block-base-m-over-m", "no-block-base-n-over-n", "no-block-base-m-without-base-n", REUSED,
        "no-block-shape-unset-or-negative", "no-block-single-shape-partial", "no-block-fix-split-negative",
        "no-block-l1-too-small", "no-block-l0c-too-small", "no-block-bt-too-small", "no-block-fix-split-no-l0-room",
        "no-block-bias-base-n-over-1024", "no-block-nbuffer33-half-l0c",
    ),
    "matrix c pos is VECCACL": ("c-veccalc-n-unaligned",),
    "Unsupported scheduleType is OUTER_PRODUCT": ("outer-product-k-not-single-block",),
    "should greater then zeros": ("step-or-depth-zero",),
    "stepM/N should less then depthA1/B1": ("step-exceeds-depth",),
    USED_SIZE_LINE: ("used-ub-exceeds", "used-l1-exceeds"),
    "size of batch mm should less then L1Size": ("batch-exceeds-l1",),
    "does not satisfy NBuffer33 requirements": ("nbuffer33-k-needs-split",),
    "should be less than or equal to 3": ("nbuffer33-m-blocks",),
    "L0A load size": ("nbuffer33-l0a",),
    "L0B load size": ("nbuffer33-l0b",),
    "L0C load size": ("nbuffer33-l0c",),
    "exceeds L1Size limit": ("nbuffer33-l1",),
    "B TSCM full loaded is not success": ("b-tscm-multicore-split",),
}  # fmt: skip
"""Each line of CANN's, with the causes that print it, the most usual first."""


@dataclass
class LoggedAttempt:
    """What the log shows of one tiling object, up to a GetTiling."""

    sizes: dict[str, int] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    echoes: list[tuple[Evidence, ...]] = field(default_factory=list)
    """The lines of each call. An earlier GetTiling is a call whose arguments are the block that it printed."""
    has_gaps: bool = False
    is_multi_core: bool = False
    refusal: Evidence | None = None
    reason: tuple[str, Evidence] | None = None
    closing: Evidence | None = None

    def add_call(self, call: Call, lines: tuple[Evidence, ...]) -> None:
        self.calls.append(call)
        self.echoes.append(lines)

    def add_result(self, axis: str, side: int, line: Evidence) -> None:
        """Only the last result matters, so a loop of successes takes no more memory than one."""
        if not self.calls or self.calls[-1].name != GET_TILING.name:
            if axis != "M":
                return
            self._forget_results()
            self.add_call(Call(GET_TILING.name, UNSET), (line,))
        self.calls[-1] = self.calls[-1].with_args({"MNK".index(axis): side})

    def continued(self) -> "LoggedAttempt":
        return replace(self, calls=[*self.calls], echoes=[*self.echoes], refusal=None, reason=None, closing=None)

    def _forget_results(self) -> None:
        last = {call.name: index for index, call in enumerate(self.calls) if call.name != GET_TILING.name}
        kept = sorted(last.values())
        self.calls, self.echoes = [self.calls[i] for i in kept], [self.echoes[i] for i in kept]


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
    attempt: LoggedAttempt = field(default_factory=LoggedAttempt)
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
        self._failures: list[LoggedAttempt] = []
        self._reported: Evidence | None = None
        """The first line in which the user's own program says that GetTiling failed."""

    def feed(self, number: int, line: str) -> None:
        line = line[:LONGEST_LINE]
        process, evidence = self._process(line), Evidence(self._file, number, _shortened(line))
        if size := _SIZE.search(line):
            if size[1] == "l1":
                process.attempt, process.echoes = LoggedAttempt(), {}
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
        from tiling_tui.cann.gettiling.log_diagnosis import diagnosis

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

    def _fail(self, process: _Process) -> LoggedAttempt:
        process.finish_call()
        attempt = self._resume(process)
        if len(self._failures) < MOST_FAILURES:
            self._failures.append(attempt)
        return attempt

    def _resume(self, process: _Process) -> LoggedAttempt:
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
