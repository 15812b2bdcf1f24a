"""Turns a fault of our own into a result with a saved report."""

import os
import sys
import time

from tiling_tui.core.files import state_folder, write_atomically
from tiling_tui.core.findings import Report
from tiling_tui.core.rulebook import finding


def internal_fault(error: BaseException) -> Report:
    import traceback  # Slow to import, and needed only here.

    summary = f"{type(error).__name__}: {error}"[:200]
    return fault_report(summary, "".join(traceback.format_exception(error)))


def fault_report(summary: str, details: str) -> Report:
    path = state_folder() / "faults" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.txt"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, f"Python {sys.version}\nArguments: {sys.argv[1:]}\n{summary}\n\n{details}")
    except OSError:
        return Report("error", (finding("internal-fault", {"summary": summary}, variant="unsaved"),))
    return Report("error", (finding("internal-fault", {"summary": summary, "report": str(path)}, variant="saved"),))
