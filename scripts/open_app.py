"""Opens the installed app on a problem in a pseudo-terminal, waits for the answer, and quits with Ctrl+Q.

Usage: open_app.py COMMAND...
"""

import os
import pty
import select
import subprocess
import sys
import time
from pathlib import Path

PROBLEM = Path(__file__).resolve().parent.parent / "examples" / "matmul.json"
ANSWER = b"base_m"
QUIT = b"\x11"
PATIENCE_S = 300


def main() -> None:
    ours, theirs = pty.openpty()
    environ = {**os.environ, "TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
    command = [*sys.argv[1:], "--lang", "en", str(PROBLEM)]
    app = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environ)
    shown, deadline = b"", time.monotonic() + PATIENCE_S
    try:
        while app.poll() is None and time.monotonic() < deadline:
            if select.select([ours], [], [], 0.5)[0]:
                shown += os.read(ours, 65536)
            elif ANSWER in shown:
                os.write(ours, QUIT)
    finally:
        app.kill()
    if ANSWER not in shown or app.wait() != 0:
        sys.exit(f"{shown[-2000:]!r}\nFAILED: the app did not show an answer and quit")
    print("ok: the app")


if __name__ == "__main__":
    main()
