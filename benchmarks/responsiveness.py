"""What a user waits for, in wall time: `solve` as a whole process, the app's first frame, and a cancel.

`solve` and a bare Python take turns, PAIRS times, because a shared machine's speed drifts from one second to the next.
Each other figure is the median of RUNS runs, after one that warms the caches.

The app runs in an 80x24 pseudo-terminal. The first frame counts from launch until the home screen's last entry is
written. A cancel counts from Ctrl+C until "Cancelled" is written, which happens once the child is gone, during a solve
by a stand-in program that never answers.
"""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

RUNS = 15
PAIRS = 61
PROGRAM = str(Path(sys.executable).parent / "tiling-tui")
EXAMPLE = str(Path(__file__).parent.parent / "examples" / "matmul.json")


def median_s(measure: Callable[[], float]) -> float:
    return statistics.median([measure() for _ in range(RUNS + 1)][1:])


def process_s(*command: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


@contextmanager
def app_terminal(*arguments: str) -> Iterator[int]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    environment = os.environ | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
    with subprocess.Popen([PROGRAM, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as app:
        try:
            yield ours
        finally:
            app.kill()
            os.close(ours)
            os.close(theirs)


def wait_for(terminal: int, wanted: bytes) -> None:
    written = b""
    while wanted not in written:
        if not select.select([terminal], [], [], 30)[0]:
            raise TimeoutError(wanted)
        written += os.read(terminal, 1 << 16)


def first_frame_s() -> float:
    started = time.perf_counter()
    with app_terminal() as terminal:
        wait_for(terminal, b"Search every explanation")
        return time.perf_counter() - started


def cancel_s(solver: Path) -> float:
    with app_terminal(EXAMPLE, "--solver-bin", str(solver)) as terminal:
        wait_for(terminal, b"Running the original solver")
        started = time.perf_counter()
        os.write(terminal, b"\x03")
        wait_for(terminal, b"Cancelled")
        return time.perf_counter() - started


def main() -> None:
    pairs = [(process_s(PROGRAM, "solve", EXAMPLE), process_s(sys.executable, "-c", "pass")) for _ in range(PAIRS)]
    solve_s = statistics.median(solve for solve, _ in pairs)
    ratio = statistics.median(solve / bare for solve, bare in pairs)
    measured = f"{solve_s * 1000:.0f} ms, {ratio:.1f} x `python -c pass`"
    print(f"| `solve` on the example, whole process | {measured} | 8 x |")
    print(f"| The app's first frame | {median_s(first_frame_s):.2f} s | 0.8 s |")
    with tempfile.TemporaryDirectory() as folder:
        solver = Path(folder) / "tiling_solver"
        solver.write_text("#!/bin/sh\nexec sleep 600\n", encoding="utf-8")
        solver.chmod(0o755)
        print(f"| Cancelling a solve in the app | {median_s(lambda: cancel_s(solver)) * 1000:.0f} ms | 200 ms |")


if __name__ == "__main__":
    main()
