"""One profiled run, from however many tables."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tiling_tui.core.findings import Evidence, Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.profiles.kernels import Kernel
from tiling_tui.profiles.launches import Launches, is_core_table, is_launch_table
from tiling_tui.profiles.tables import ProfileTable
from tiling_tui.profiles.tasks import MOST_KERNELS, Tasks, is_task_table

NAMED_FILES = 5


class Run(NamedTuple):
    kernels: tuple[Kernel, ...]
    """Most total time first."""
    total_us: float
    findings: tuple[Finding, ...]
    """About the tables: what they lack, and what could not be read."""
    tables: int


class RunReader:
    def __init__(self) -> None:
        self._tasks, self._launches = Tasks(), Launches()
        self._findings: list[Finding] = []
        self._simulated: list[str] = []
        self._unused: list[str] = []
        self._tables = 0

    def read(self, name: str, chunks: Iterable[bytes]) -> None:
        """A table is told by its header, since people rename the files."""
        table = ProfileTable(name, chunks)
        self._tables += 1
        if is_launch_table(table):
            self._launches.read_launches(table)
        elif is_core_table(table):
            self._launches.read_cores(table)
        elif is_task_table(table) and table.has("^(?:task type|accelerator core|block dim|block num|op name)"):
            self._tasks.read(table)
        else:
            (self._simulated if table.has("^call_count") else self._unused).append(name)
        if table.skipped:
            facts = {"file": name, "rows": table.skipped, "line": table.first_skipped}
            self._findings.append(finding("profile-rows-skipped", facts))

    def run(self) -> Run:
        kernels = sorted((*self._tasks.kernels(), *self._launches.kernels()), key=lambda k: (-k.total_us, k.name))
        total_us = sum(kernel.total_us for kernel in kernels) + self._tasks.dropped_us
        return Run(
            tuple(kernels), total_us, (*self._findings[:NAMED_FILES], *self._gaps(kernels, total_us)), self._tables
        )

    def _gaps(self, kernels: list[Kernel], total_us: float) -> Iterator[Finding]:
        tasks = self._tasks
        if tasks.dropped_calls:
            facts = {"kept": MOST_KERNELS, "rows": tasks.dropped_calls, "share": tasks.dropped_us / (total_us or 1)}
            yield finding("profile-rows-skipped", facts, variant="too_many")
        if not kernels:
            variant = "simulator" if self._simulated else "no_kernels" if tasks.other_rows else "no_times"
            files = [Evidence(name, None, "") for name in (*self._simulated, *self._unused)[:1]]
            yield finding("profile-incomplete", {"rows": tasks.other_rows}, variant=variant, evidence=files)
        elif not any(side.ratios or side.pipes_us for kernel in kernels for side in kernel.sides):
            variant = "no_pipe_table" if kernels[0].is_replayed else "no_ratios"
            yield finding("profile-incomplete", variant=variant, evidence=[kernels[0].evidence])
        if self._launches.unnamed:
            yield finding("profile-incomplete", {"file": self._launches.unnamed[0]}, variant="no_task_time")
