"""The app's side of a job that runs in a child process."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from tiling_tui.app.child.worker import Job, JobRequest, SetLimit, Stop
from tiling_tui.core.catalogue import language
from tiling_tui.core.control import Progress
from tiling_tui.core.findings import Report
from tiling_tui.core.rulebook import named_rule_folders
from tiling_tui.jobs.crashes import fault_report

GRACE_S = 0.1
"""How long a cancelled child may clean up. One that is inside Z3 does not answer, and is killed."""

# The child gets the app's own import path, so that a json.py in the user's folder is never imported.
_START = (
    "import gc, sys; gc.set_threshold(100_000); sys.path[:] = sys.argv[1:]; "
    "from tiling_tui.app.child.worker import main; main()"
)


class ChildJob:
    """Starts at once. Both callbacks come from another thread, and `on_done` only when the child is gone."""

    def __init__(self, job: Job, on_progress: Callable[[Progress], None], on_done: Callable[[Report], None]) -> None:
        self._on_progress, self._on_done = on_progress, on_done
        self._cancelled = False
        self._sending = threading.Lock()
        self._orders: list[object] = [JobRequest(job, named_rule_folders(), language())]
        self._process: subprocess.Popen[bytes] | None = None
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def stop(self) -> None:
        self._send(Stop())

    def set_limit(self, limit_ms: int) -> None:
        self._send(SetLimit(limit_ms))

    def cancel(self) -> None:
        self._cancelled = True
        if process := self._process:
            process.terminate()
            killer = threading.Timer(GRACE_S, process.kill)
            killer.daemon = True
            killer.start()

    def _run(self) -> None:
        try:
            report = self._report_from_child()
        except OSError as error:
            report = fault_report(f"the worker process could not start: {error}", "")
        self._on_done(report)

    def _report_from_child(self) -> Report:
        import tempfile  # Slow to import, and the first frame does not need it.

        with tempfile.TemporaryFile() as stderr:
            command = [sys.executable, "-c", _START, *sys.path]
            # In a session of its own the child ends by one route only, whatever the terminal does: its input closes.
            self._process = process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, start_new_session=True
            )
            assert process.stdin and process.stdout
            self._send()
            report = None if self._cancelled else self._read_answers(process.stdout)
            process.kill()
            process.wait()
            process.stdout.close()
            with self._sending, suppress(OSError):
                process.stdin.close()
            if self._cancelled:
                return Report("cancelled")
            stderr.seek(0)
            details = stderr.read(100_000).decode(errors="replace")
        return report or fault_report(f"the worker process died with status {process.returncode}", details)

    def _read_answers(self, answers: IO[bytes]) -> Report | None:
        with suppress(EOFError, pickle.UnpicklingError):
            while isinstance(answer := pickle.load(answers), Progress):
                self._on_progress(answer)
            return answer if isinstance(answer, Report) else None
        return None

    def _send(self, *orders: object) -> None:
        """Orders given before the child is up wait behind the request. A dead child is noticed by the reader."""
        with self._sending, suppress(OSError, ValueError):
            self._orders += orders
            while self._orders and self._process and self._process.stdin:
                self._process.stdin.write(pickle.dumps(self._orders.pop(0)))
                self._process.stdin.flush()
