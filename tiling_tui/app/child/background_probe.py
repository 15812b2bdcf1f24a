"""The probe as a job that the app can name without importing it."""

from tiling_tui.core.control import Control
from tiling_tui.core.findings import Report


def probe_this_host(*, control: Control) -> Report:
    from tiling_tui.jobs.probe import probe

    return probe(control=control)
