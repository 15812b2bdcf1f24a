"""Says what a search had reached when its time ran out, and offers the ways on."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from tiling_tui.core.control import Control
from tiling_tui.core.findings import Applicability, Finding, Fix, Patch
from tiling_tui.core.rulebook import cause_of_status, finding
from tiling_tui.core.text import Text, text
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.problems import DEFAULT_TIMEOUT_MS, Tiling
from tiling_tui.solver.repair.edits import as_written
from tiling_tui.solver.repair.trials import ProblemCase, outcome_of
from tiling_tui.solver.searching import Searched

LONGER_BY = 3
TRIAL_LIMIT_MS = 500
"""For trying one fix. The user has just said how long they care to wait."""


def timeout_finding(case: ProblemCase, searched: Searched, control: Control, z3s: Tiling | None = None) -> Finding:
    """`z3s` is a tiling that Z3 found once the search had ended with none."""
    best, bound_us = searched.outcome.best, searched.outcome.bound_us
    facts: dict[str, Any] = {"limit_ms": control.limit_ms, "settled": searched.settled or 0.0}
    if best:
        facts["best_us"] = round(best.estimate.time_us, 3)
    if best and bound_us:
        facts |= {"bound_us": round(bound_us, 3), "gap": round(max(best.estimate.time_us / bound_us - 1, 0.0), 4)}
    reached = "gap" if "gap" in facts else "best" if best else "exists" if z3s else "nothing"
    return finding(
        cause_of_status("timeout"),
        facts,
        variant=f"stopped_{reached}" if control.stopped else reached,
        severity="warning" if best else "error",
        evidence=() if control.stopped else case.reading.evidence("timeout_ms"),
        functions={
            "keep_tiling": partial(_pin, case, control, text("logic.timeout.keep"), best.tiling if best else None),
            "longer_limit": partial(_longer_limit, case, control),
            "first_fit": partial(_first_fit, case, control),
            "keep_z3_tiling": partial(_pin, case, control, text("logic.timeout.keep_z3"), z3s),
        },
    )


def range_timeout_finding(case: ProblemCase, settled_up_to: int | None, control: Control) -> Finding:
    """`settled_up_to` is None when some sizes were left with no tiling at all."""
    assert case.problem.sizes
    limit_ms = max(control.limit_ms * LONGER_BY, DEFAULT_TIMEOUT_MS)
    longer = Fix(
        text("logic.timeout.longer", limit_ms=limit_ms), case.reading.user_patch({"timeout_ms": limit_ms}), "safe"
    )
    facts = {"limit_ms": control.limit_ms, "field": case.problem.sizes.field, "unsettled": (settled_up_to or 0) + 1}
    return finding(
        cause_of_status("timeout"),
        facts,
        variant="range_nothing" if settled_up_to is None else "range",
        severity="error" if settled_up_to is None else "warning",
        evidence=() if control.stopped else case.reading.evidence("timeout_ms"),
        functions={"longer_limit": lambda _: [] if control.stopped else [longer]},
    )


def _pin(case: ProblemCase, control: Control, title: Text, tiling: Tiling | None, _: Finding) -> Iterator[Fix]:
    if tiling:
        pins = {field: as_written(field, tiling[field]) for field in case.problem.result_fields}
        fix = _tried(case, control, title, {"fixed": pins}, "confirm")
        yield fix._replace(kernel_change=text("logic.timeout.keep_kernel"))


def _longer_limit(case: ProblemCase, control: Control, _: Finding) -> Iterator[Fix]:
    """It is verified only if the search turns out to need little more. Otherwise nobody knows what it needs."""
    if control.stopped:
        return
    limit_ms = max(control.limit_ms * LONGER_BY, DEFAULT_TIMEOUT_MS)
    title, change = text("logic.timeout.longer", limit_ms=limit_ms), {"timeout_ms": limit_ms}
    if control.limit_ms < TRIAL_LIMIT_MS:
        yield _tried(case, control, title, change, "safe")
    else:
        yield Fix(title, case.reading.user_patch(change), "safe")


def _first_fit(case: ProblemCase, control: Control, _: Finding) -> Iterator[Fix]:
    if case.problem.optimize:
        yield _tried(case, control, text("logic.timeout.first_fit"), {"optimize": False}, "safe")


def _tried(case: ProblemCase, control: Control, title: Text, change: Patch, applicability: Applicability) -> Fix:
    """Verified when the patched document is solved to the end within its own limit."""
    patch = case.reading.user_patch(change)
    if problem := case.patched(patch):
        operator = operator_for(problem)
        outcome = operator.search(control.side_job(min(problem.timeout_ms or TRIAL_LIMIT_MS, TRIAL_LIMIT_MS)))
        if outcome.best and (outcome.complete or not problem.optimize):
            return Fix(title, patch, applicability, verified=True, outcome=outcome_of(operator, *outcome.best))
    return Fix(title, patch, applicability)
