"""What `diagnose` hands to the screens beside its findings."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from tiling_tui.core.findings import Report

if TYPE_CHECKING:  # A log alone needs none of them.
    from tiling_tui.cann.project.cases import Request
    from tiling_tui.inputs.problem import Reading
    from tiling_tui.operators.interface import MemoryUse

Blame = Literal["tiling", "likely_tiling", "two_faults", "legal", "code", "likely_code", "other_code", "code_only"]


class GivenProject(NamedTuple):
    """An operator's folder or file, with the cases to check."""

    path: Path
    request: "Request"


class Diagnosis(NamedTuple):
    reading: "Reading | None" = None
    """Of the problem that was given with the log or the symptom."""
    memories: "tuple[MemoryUse, ...]" = ()
    """Those worth a map: the ones that overflow, or else UB."""
    verdict: Blame | None = None
    """How far the tiling, or the code, explains the failure."""
    explains_log: bool = False
    """The first finding is the log's, and the tiling's mistakes that follow it account for it."""
    project: GivenProject | None = None


def diagnosis_of(report: Report) -> Diagnosis:
    """Empty for a report that has no tiling in it."""
    return report.detail if isinstance(report.detail, Diagnosis) else Diagnosis()
