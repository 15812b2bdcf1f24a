"""Runs an outside program so that it can neither hang us, flood us nor outlive us."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, Literal, NamedTuple

from tiling_tui.base.source import decode

OUTPUT_LIMIT = 4 * 2**20
_POLL_S = 0.02
_REAP_S = 0.2

# Signal handlers cannot cover SIGKILL or os._exit, but a pipe closes however its owner ends.
_GUARD = """
if read group; then read never; kill -s KILL -- "-$group"; fi
[ -z "$1" ] || command -p rm -rf -- "$1"
"""

Ending = Literal["exited", "overran", "flooded", "not-started"]


class Outcome(NamedTuple):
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
) -> Outcome:
    """However this returns or raises, the program's whole process group has been killed.

    `scratch` is a temporary folder of the caller's, which is removed if our process is killed meanwhile.
    """
    started = time.monotonic()
    try:
        with _process_group(command, environ, folder, scratch) as process:
            ending, stdout, stderr = _collect(process, out_of_time)
            exit_status = process.returncode if ending == "exited" else None
    except OSError as error:
        return Outcome("not-started", stderr=f"{command[0]}: {error.strerror}")
    return Outcome(ending, exit_status, decode(stdout), decode(stderr), time.monotonic() - started)


@contextmanager
def _process_group(
    command: Sequence[str], environ: Mapping[str, str] | None, folder: str | None, scratch: str
) -> Iterator["subprocess.Popen[bytes]"]:
    silent, piped = subprocess.DEVNULL, subprocess.PIPE
    guarding = ["/bin/sh", "-c", _GUARD, "guard", scratch]
    with subprocess.Popen(
        guarding, bufsize=0, stdin=piped, stdout=silent, stderr=silent, start_new_session=True
    ) as guard:
        process = subprocess.Popen(
            command, stdin=silent, stdout=piped, stderr=piped, env=environ, cwd=folder, start_new_session=True
        )
        try:
            assert guard.stdin
            guard.stdin.write(b"%d\n" % process.pid)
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
