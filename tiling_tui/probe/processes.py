"""Runs an outside program so that it can neither hang us, flood us nor outlive us, and explains its failure."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Any, Literal, NamedTuple

from tiling_tui.core.findings import Evidence, Finding, Severity
from tiling_tui.core.rulebook import finding, rule_book
from tiling_tui.core.rulebook_files import Observation
from tiling_tui.core.source import EVIDENCE_WIDTH, decode

OUTPUT_LIMIT = 4 * 2**20
_POLL_S = 0.02
_REAP_S = 0.2

# Signal handlers cannot cover SIGKILL or os._exit, but a pipe closes however its owner ends.
_GUARD = """
if read group; then read never; kill -s KILL -- "-$group"; fi
[ -z "$1" ] || command -p rm -rf -- "$1"
"""

Ending = Literal["exited", "overran", "flooded", "not-started"]


class ProgramRun(NamedTuple):
    ending: Ending
    exit_status: int | None = None
    """Negative for a signal, and None unless the program ended by itself."""
    stdout: str = ""
    stderr: str = ""
    """For a program that did not start, the system's reason."""
    seconds: float = 0.0

    @property
    def output(self) -> str:
        return "\n".join(filter(None, (self.stdout, self.stderr)))

    @property
    def signal_name(self) -> str | None:
        if self.exit_status is None or self.exit_status >= 0:
            return None
        return next((known.name for known in signal.Signals if known == -self.exit_status), str(-self.exit_status))


def run_program(
    command: Sequence[str],
    out_of_time: Callable[[], bool],
    *,
    environ: Mapping[str, str] | None = None,
    folder: str | None = None,
    scratch: str = "",
) -> ProgramRun:
    """However this returns or raises, the program's whole process group has been killed.

    `scratch` is a temporary folder of the caller's, which is removed if our process is killed meanwhile.
    """
    started = time.monotonic()
    try:
        with _process_group(command, environ, folder, scratch) as process:
            ending, stdout, stderr = _collect(process, out_of_time)
            exit_status = process.returncode if ending == "exited" else None
    except OSError as error:
        return ProgramRun("not-started", stderr=f"{command[0]}: {error.strerror}")
    return ProgramRun(ending, exit_status, decode(stdout), decode(stderr), time.monotonic() - started)


@contextmanager
def _process_group(
    command: Sequence[str], environ: Mapping[str, str] | None, folder: str | None, scratch: str
) -> Iterator["subprocess.Popen[bytes]"]:
    silent, piped = subprocess.DEVNULL, subprocess.PIPE
    guarding = ["/bin/sh", "-c", _GUARD, "guard", scratch]
    with subprocess.Popen(
        guarding, bufsize=0, stdin=piped, stdout=silent, stderr=silent, start_new_session=True
    ) as guard:
        assert guard.stdin
        to_guard = guard.stdin.fileno()
        process = subprocess.Popen(
            command,
            stdin=silent,
            stdout=piped,
            stderr=piped,
            env=environ,
            cwd=folder,
            start_new_session=True,
            # The child names itself before the program starts, since we may be killed before we could.
            preexec_fn=lambda: os.write(to_guard, b"%d\n" % os.getpid()),
        )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            guard.kill()
            for pipe in _pipes(process):
                pipe.close()
            with suppress(subprocess.TimeoutExpired):  # A program that is stuck inside the driver ignores SIGKILL.
                process.wait(_REAP_S)


def _collect(process: "subprocess.Popen[bytes]", out_of_time: Callable[[], bool]) -> tuple[Ending, bytes, bytes]:
    stdout, stderr = bytearray(), bytearray()
    ending: Ending | None = None
    with selectors.DefaultSelector() as selector:
        for pipe, collected in zip(_pipes(process), (stdout, stderr), strict=True):
            selector.register(pipe, selectors.EVENT_READ, collected)
        while ending is None:
            # The end of the pipes is not awaited: a child that the program left behind may hold them open.
            has_exited = process.poll() is not None
            got_more = _read_ready(selector, 0 if has_exited else _POLL_S)
            if len(stdout) + len(stderr) > OUTPUT_LIMIT:
                ending = "flooded"
            elif has_exited and not got_more:
                ending = "exited"
            elif out_of_time():
                ending = "overran"
    return ending, bytes(stdout), bytes(stderr)


def _read_ready(selector: selectors.BaseSelector, wait_s: float) -> bool:
    ready = selector.select(wait_s)
    for key, _ in ready:
        if chunk := os.read(key.fd, 65536):
            key.data.extend(chunk)
        else:
            selector.unregister(key.fileobj)
    return bool(ready)


def _pipes(process: "subprocess.Popen[bytes]") -> list[IO[bytes]]:
    return [pipe for pipe in (process.stdout, process.stderr) if pipe]


_LINES_MATCHED = 100
_LINES_QUOTED = 3


def recognised_failures(
    name: str, output: str, facts: Mapping[str, Any], severity: Severity | None = None
) -> list[Finding]:
    """One finding for each rule that a line near the start or the end of the output triggers."""
    rules = rule_book().triggered_by("output")
    found: dict[str, Finding] = {}
    for line in _quotable_lines(name, output):
        for rule in rules:
            if rule.cause not in found and (captured := rule.trigger.match(Observation(output=line.text))) is not None:
                found[rule.cause] = finding(rule.cause, {**facts, **captured}, evidence=[line], severity=severity)
    return list(found.values())


def command_failures(command: str, outcome: ProgramRun, severity: Severity | None = None) -> list[Finding]:
    """For a command that did not give what was asked of it. The list is never empty."""
    facts: dict[str, Any] = {"command": command}
    if outcome.ending == "overran":
        return [timeout_finding(command, outcome.seconds, severity)]
    if known := recognised_failures(command, outcome.output, facts, severity):
        return known
    variant, figures = how_it_ended(outcome)
    evidence = last_lines(command, outcome.output)
    return [finding("command-failed", facts | figures, variant=variant, evidence=evidence, severity=severity)]


def timeout_finding(command: str, seconds: float, severity: Severity | None = None) -> Finding:
    return finding("command-timeout", {"command": command, "seconds": round(seconds, 1)}, severity=severity)


def how_it_ended(outcome: ProgramRun) -> tuple[str | None, dict[str, Any]]:
    """The variant and figures for a rule about a program that gave no answer."""
    if outcome.ending == "not-started":
        return "not_started", {}
    if outcome.ending == "flooded":
        return "flood", {"output_limit": OUTPUT_LIMIT}
    if outcome.signal_name:
        return "crash", {"signal": outcome.signal_name}
    return None, {"exit_status": outcome.exit_status}


def last_lines(name: str, output: str) -> list[Evidence]:
    return _quotable_lines(name, output)[-_LINES_QUOTED:]


def _quotable_lines(name: str, output: str) -> list[Evidence]:
    """Only both ends of a flood are kept."""
    lines = output.splitlines()
    indexes = range(len(lines))
    ends = [*indexes[:_LINES_MATCHED], *indexes[_LINES_MATCHED:][-_LINES_MATCHED:]]
    return [Evidence(name, index + 1, lines[index].strip()[:EVIDENCE_WIDTH]) for index in ends if lines[index].strip()]
