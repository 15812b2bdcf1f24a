"""Judges a finished tiling: each broken rule with its figures and a repair, or its time beside our best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control, Progress
from tiling_tui.core.findings import Finding, Report, by_severity
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.inputs.problem import Reading, read_problem
from tiling_tui.jobs.results import chip_notes, echoed_id, estimate_fields, unreadable
from tiling_tui.operators.interface import Candidate, Estimate, operator_for
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.solver.demands import Demand, FieldPath
from tiling_tui.solver.judging import Judgement, constraint_finding, evidence_for, judge, judged_outcome, offering
from tiling_tui.solver.repair.edits import assignment
from tiling_tui.solver.repair.repairs import Remedy, fixes_about, repair_from
from tiling_tui.solver.repair.retiling import solvers_remedy, tiling_remedies
from tiling_tui.solver.repair.trials import Outcome, ProblemCase, outcome_of
from tiling_tui.solver.searching import Budget, run_search

MOST_SIZES_JUDGED = 8192
NOTABLY_SLOWER = 1.15
"""About twice the cost model's typical error."""


class Checked(NamedTuple):
    reading: Reading
    tiling: Tiling | None = None
    """The user's, with the fields filled in that follow from it. None when some are missing."""
    estimate: Estimate | None = None
    best: Candidate | None = None
    """The solver's own answer for the same kernel."""

    @property
    def outcome(self) -> Outcome | None:
        return judged_outcome(self.reading.problem) if self.reading.problem else None


def check_tiling(
    given: Source | Mapping[str, Any], *, chip: Chip | None = None, control: Control | None = None
) -> Report[Checked]:
    control = control or Control()
    control.report(Progress("checking"))
    reading = read_problem(given, chip=chip)
    if reading.problem is None:
        report = replace(
            unreadable(reading, partial(check_tiling, chip=chip, control=control)), detail=Checked(reading)
        )
    elif reading.problem.sizes:
        report = _check_range(ProblemCase(reading, reading.problem, chip), control)
    else:
        report = _check_case(ProblemCase(reading, reading.problem, chip), control)
    return replace(report, findings=by_severity(report.findings), fields={**echoed_id(reading), **report.fields})


def _check_range(case: ProblemCase, control: Control) -> Report[Checked]:
    """One tiling for many sizes is judged in full at the first that it fails, or else at the largest."""
    from tiling_tui.solver.ranges.buckets import sample_of

    problem = case.problem
    assert problem.sizes
    field, sizes = problem.sizes
    tried = sizes if len(sizes) <= MOST_SIZES_JUDGED else sample_of(sizes)
    failing = next((size for size in tried if not judge(problem.at(size)).is_legal), None)
    size = failing or sizes[-1]
    report = _check_case(case._replace(problem=problem.at(size), size=size), control)
    if report.status == "error":
        return report
    facts = {"field": field, "size": size, "tried": len(tried), "size_count": len(sizes)}
    variant = "illegal" if failing else None if len(tried) == len(sizes) else "sampled"
    findings = [
        replace(found, fixes=()) if failing and found.severity == "error" else found for found in report.findings
    ]
    return replace(report, findings=(*findings, finding("tiling-over-range", facts, variant=variant)), repair=None)


def _check_case(case: ProblemCase, control: Control) -> Report[Checked]:
    reading, problem = case.reading, case.problem
    judgement = judge(problem)
    if judgement.missing:
        variant = None if problem.tiling else "absent"
        missing = finding(
            "tiling-incomplete", {"missing": judgement.missing}, variant=variant, evidence=reading.evidence("tiling")
        )
        return Report("error", (missing, *reading.findings), detail=Checked(reading))

    operator, tiling = judgement.operator, judgement.tiling
    estimate = operator.estimate(tiling)
    best = _best(problem, estimate if judgement.is_legal else None, control)
    remedies = tiling_remedies(case, judgement, best, Budget(control)) if judgement.broken else []
    findings = [*_broken_rules(case, judgement, remedies), *_reserved_warnings(case, judgement), *reading.findings]
    findings += [*(operator.advice(tiling) if judgement.is_legal else ()), *chip_notes(reading, problem)]

    if judgement.is_legal and estimate and best and estimate.time_us >= NOTABLY_SLOWER * best.estimate.time_us:
        findings.insert(0, _slower(case, judgement, estimate, best))

    fields: dict[str, Any] = {"soc": problem.chip.soc}
    if estimate:
        fields["estimate"] = estimate_fields(estimate)
    if best:
        fields["best"] = outcome_of(operator, *best)
    status = "ok" if judgement.is_legal else "illegal"
    return Report(status, tuple(findings), fields, repair_from(remedies), Checked(reading, tiling, estimate, best))


def _best(problem: Problem, to_beat: Estimate | None, control: Control) -> Candidate | None:
    """A legal tiling may use what only the extended search tries, and "our best" should not lose to it."""
    best = run_search(problem, operator_for(problem), control).outcome.best
    is_beaten = to_beat and (best is None or to_beat.time_us < best.estimate.time_us)
    if is_beaten and (wide := problem.widened()):
        wider = operator_for(wide).search(control).best
        return min(filter(None, (best, wider)), key=lambda found: found.estimate.time_us, default=None)
    return best


def _slower(case: ProblemCase, judgement: Judgement, estimate: Estimate, best: Candidate) -> Finding:
    written = judgement.operator.result_fields(best.tiling)
    changes = [assignment(f, written[f]) for f in case.problem.result_fields if best.tiling[f] != judgement.tiling[f]]
    facts = {"time_us": round(estimate.time_us, 1), "best_us": round(best.estimate.time_us, 1), "changes": changes}
    facts |= {"ratio": round(estimate.time_us / best.estimate.time_us, 2), "bound": estimate.bound}
    remedy = solvers_remedy(case, judgement, best)
    functions = offering([remedy.fix] if remedy else [])
    return finding("faster-tiling-exists", facts, evidence=case.reading.evidence("tiling"), functions=functions)


def _broken_rules(case: ProblemCase, judgement: Judgement, remedies: Sequence[Remedy]) -> Iterator[Finding]:
    values = {**case.problem.shape, **judgement.tiling}
    for place, demand in enumerate(judgement.broken):
        paths = _tiling_paths(demand)
        fixes = fixes_about(remedies, [*paths, demand.path] if place else None)
        yield constraint_finding(demand.constraint, values, evidence_for(case, [demand], paths), fixes)


def _reserved_warnings(case: ProblemCase, judgement: Judgement) -> Iterator[Finding]:
    for demand, memory, needed, available in judgement.reserved:
        facts = {"memory": memory, "bytes_needed": needed, "bytes_available": available}
        facts |= {"bytes_over": needed - available, "reserved_bytes": case.problem.chip.reserved_bytes}
        variant = "mix" if case.problem.is_fused else None
        evidence = evidence_for(case, [demand], _tiling_paths(demand))
        yield finding("reserved-bytes-used", facts, variant=variant, evidence=evidence)


def _tiling_paths(demand: Demand) -> list[FieldPath]:
    return [("tiling", field) for field in demand.constraint.fields]
