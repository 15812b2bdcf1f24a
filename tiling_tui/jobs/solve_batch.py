"""Solves many problems, one after another."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from tiling_tui.base.chips import Chip
from tiling_tui.base.control import Cancelled, Control
from tiling_tui.base.findings import Report
from tiling_tui.base.source import Source
from tiling_tui.jobs.faults import internal_fault
from tiling_tui.jobs.solve import solve


def solve_batch(
    givens: Iterable[Source | Mapping[str, Any]], *, chip: Chip | None = None, control: Control | None = None
) -> Iterator[Report]:
    """One report for each problem, in order, each with its own time limit. A stop ends it after the current one."""
    control = control or Control()
    for given in givens:
        try:
            report = solve(given, chip=chip, control=control)
        except Cancelled:
            raise
        except Exception as error:
            report = replace(internal_fault(error), fields={"solve_time_ms": 0})
        yield report
        if control.stopped:
            return
