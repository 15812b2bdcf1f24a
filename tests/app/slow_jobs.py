"""Stand-ins for a long search. They run in the app's real child process."""

import signal
import time

from tiling_tui.core.control import Progress
from tiling_tui.jobs.solve import solve


def search_until_stopped(given, *, chip, control, **_):
    control.start(given.get("timeout_ms", 0))
    while not control.should_stop():
        control.report(Progress("searching", 0.25, 123.0, 45.0))
        time.sleep(0.01)
    return solve({**given, "optimize": False, "timeout_ms": 0}, chip=chip)


def deaf_search(given, *, control, **_):
    """Like Z3 in the middle of a check: it answers neither orders nor signals."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    control.report(Progress("proving"))
    time.sleep(600)


def broken_search(given, *, control, **_):
    raise ZeroDivisionError("on purpose")
