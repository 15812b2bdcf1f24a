"""What the results of solving and of checking a problem have in common."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

from tiling_tui.core.findings import Finding, Fix, Patch, Repair, Report, errors, riskiest
from tiling_tui.core.patches import apply_patch, rebased
from tiling_tui.core.rulebook import finding
from tiling_tui.core.text import text
from tiling_tui.inputs.problem import Reading
from tiling_tui.operators.interface import Candidate, Estimate
from tiling_tui.operators.problems import Problem


@runtime_checkable
class AboutAProblem(Protocol):
    """The detail of any job that read a problem."""

    @property
    def reading(self) -> Reading | None: ...


@runtime_checkable
class Timed(Protocol):
    """The detail of any job that judged a finished tiling."""

    @property
    def estimate(self) -> Estimate | None: ...

    @property
    def best(self) -> Candidate | None: ...


def reading_of(report: Report[object]) -> Reading | None:
    return report.detail.reading if isinstance(report.detail, AboutAProblem) else None


def echoed_id(reading: Reading) -> dict[str, Any]:
    return {"id": reading.canonical["id"]} if "id" in reading.canonical else {}


def estimate_fields(estimate: Estimate) -> dict[str, Any]:
    return {
        "time_us": round(estimate.time_us, 3),
        "bound": estimate.bound,
        "pipes_us": {pipe: round(time_us, 3) for pipe, time_us in estimate.pipes_us.items()},
        "typical_error": estimate.typical_error,
        "cache": estimate.cache,
        "caveats": list(estimate.caveats),
    }


def chip_notes(reading: Reading, problem: Problem) -> Iterator[Finding]:
    chip = problem.chip
    if not chip.traits.rules_verified:
        facts = {"soc": chip.soc, "family": chip.family}
        yield finding("chip-rules-unverified", facts, evidence=reading.evidence("soc"))


def unreadable(reading: Reading, run: Callable[[Mapping[str, Any]], Report]) -> Report:
    """The reader's repair only makes the document readable, so the job is run on it to see that it passes."""
    first = reading.repair
    if first is None:
        return Report("error", reading.findings)
    mended = apply_patch(reading.document, first.patch)
    report = run(mended)
    if report.status == "ok":
        outcome = report.sure_detail.outcome
        return Report("error", tuple(_with_outcome(f, first.patch, outcome) for f in reading.findings), repair=first)

    def after_first(patch: Patch) -> Patch:
        return rebased(patch, mended, reading.document)

    def after_others(fix: Fix) -> Fix:
        if fix.patch is None:
            return fix
        applicability = riskiest([first.applicability, fix.applicability])
        title = text("logic.title.after_others", title=fix.title)
        changes = (f.kernel_change for found in errors(reading.findings) for f in found.fixes[:1])
        kernel_change = fix.kernel_change or next(filter(None, changes), None)
        return fix._replace(
            title=title, patch=after_first(fix.patch), applicability=applicability, kernel_change=kernel_change
        )

    hidden = [replace(found, fixes=tuple(map(after_others, found.fixes))) for found in errors(report.findings)]
    second = report.repair
    repair = second and Repair(after_first(second.patch), riskiest([first.applicability, second.applicability]))
    return Report("error", (*reading.findings, *hidden), repair=repair)


def _with_outcome(found: Finding, patch: Patch, outcome: Mapping[str, Any]) -> Finding:
    fixes = (fix._replace(outcome=outcome) if fix.patch == patch else fix for fix in found.fixes)
    return replace(found, fixes=tuple(fixes))
