"""Solves a problem, or many in turn: reads it, searches it, and explains it when that fails."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Cancelled, Control, Progress
from tiling_tui.core.findings import Finding, Fix, Repair, Report, by_severity
from tiling_tui.core.rulebook import finding, with_fixes
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.problem import Reading, read_problem
from tiling_tui.jobs.crashes import internal_fault
from tiling_tui.jobs.results import chip_notes, echoed_id, estimate_fields, unreadable
from tiling_tui.operators.interface import Candidate, Operator, operator_for
from tiling_tui.solver.repair.trials import Outcome, ProblemCase, outcome_of
from tiling_tui.solver.searching import Budget, Searched, run_search

if TYPE_CHECKING:
    from tiling_tui.solver.ranges.buckets import Ranged

# The modules that explain a failure are imported where they are needed: a problem that simply solves starts faster
# without them, and never loads Z3.


class Solved(NamedTuple):
    reading: Reading
    best: Candidate | None = None
    optimal: bool = False
    bound_us: float | None = None
    runners_up: tuple[Candidate, ...] = ()
    tail_free: Candidate | None = None
    ranged: "Ranged | None" = None

    @property
    def outcome(self) -> Outcome | None:
        problem = self.reading.problem
        return outcome_of(operator_for(problem), *self.best) if problem and self.best else None


def solve(
    given: Source | Mapping[str, Any],
    *,
    chip: Chip | None = None,
    control: Control | None = None,
    runners_up: bool = False,
) -> Report[Solved]:
    """`runners_up` nearly doubles the search, and only the detail holds them."""
    started, control = time.perf_counter(), control or Control()
    control.report(Progress("reading"))
    reading = read_problem(given, chip=chip)
    if reading.problem is None:
        report = replace(
            unreadable(reading, partial(solve, chip=chip, control=Budget(control))), detail=Solved(reading)
        )
    else:
        report = _solve_case(ProblemCase(reading, replace(reading.problem, tiling=None), chip), control, runners_up)
    elapsed_ms = round((time.perf_counter() - started) * 1000, 1)
    fields = {**echoed_id(reading), **report.fields, "solve_time_ms": elapsed_ms}
    return replace(report, findings=by_severity(report.findings), fields=fields)


def _solve_case(case: ProblemCase, control: Control, runners_up: bool) -> Report[Solved]:
    report = _solve_range(case, control) if case.problem.sizes else _solve_one_size(case, control, runners_up)
    return replace(
        report,
        findings=(*report.findings, *case.reading.findings, *chip_notes(case.reading, case.problem)),
        fields={"soc": case.problem.chip.soc, **report.fields},
    )


def _solve_one_size(case: ProblemCase, control: Control, runners_up: bool) -> Report[Solved]:
    operator = operator_for(case.problem)
    searched = run_search(case.problem, operator, control, runners_up)
    if searched.outcome.best:
        return _answer(case, operator, searched, searched.outcome.best, control)
    return _unsat(case, control) if searched.is_unsat else _out_of_time(case, searched, control)


def _solve_range(case: ProblemCase, control: Control) -> Report[Solved]:
    from tiling_tui.solver.ranges.buckets import BucketSearch, NoTiling
    from tiling_tui.solver.ranges.schemes import OutOfTime
    from tiling_tui.solver.timeouts import range_timeout_finding

    problem = case.problem
    control.start(problem.timeout_ms)
    try:
        ranged = BucketSearch(problem, control).run()
    except OutOfTime:
        return Report("timeout", (range_timeout_finding(case, None, control),), detail=Solved(case.reading))
    except NoTiling as failure:
        from tiling_tui.solver.ranges.unsat import explain_range

        findings, repair = explain_range(case, failure.size, Budget(control))
        return Report("unsat", findings, repair=repair, detail=Solved(case.reading))

    operator, largest, last = operator_for(problem), ranged.largest, ranged.points[-1]
    is_optimal = last.size == ranged.buckets[-1].last and last.time_us <= last.best_us
    method = {
        "field": ranged.field,
        "tolerance": problem.tolerance,
        "legality": "proved" if ranged.used_a_proof else "exhaustive",
        "worst_ratio": ranged.ratio_method,
        "sizes": ranged.size_count,
        "sizes_solved": ranged.sizes_solved,
    }
    fields = operator.result_fields(largest.tiling) | {
        "optimal": is_optimal,
        "estimate": estimate_fields(largest.estimate),
        "buckets": [
            {"from": first, "to": last, "tiling": dict(tiling), "worst_ratio": ratio}
            for first, last, tiling, ratio in ranged.buckets
        ],
        "range": method,
    }
    facts = {**method, "buckets": len(ranged.buckets), "ratio": max(bucket.worst_ratio for bucket in ranged.buckets)}
    variant = None if ranged.ratio_method == "exhaustive" else f"{method['legality']}_{ranged.ratio_method}"
    notes = [*ranged.advice, finding("range-method", facts, variant=variant)]
    if ranged.settled_up_to is not None:
        notes.insert(0, range_timeout_finding(case, ranged.settled_up_to, control))
    return Report("ok", tuple(notes), fields, detail=Solved(case.reading, largest, is_optimal, ranged=ranged))


def _answer(
    case: ProblemCase, operator: Operator, searched: Searched, best: Candidate, control: Control
) -> Report[Solved]:
    outcome = searched.outcome
    fields = operator.result_fields(best.tiling)
    fields |= {"optimal": outcome.complete, "estimate": estimate_fields(best.estimate)}
    findings = list(operator.advice(best.tiling))
    if outcome.tail_free:
        fields["tail_free"] = outcome_of(operator, *outcome.tail_free)
        functions = {"tail_free": partial(_tail_free_fix, case.reading, fields["tail_free"])}
        findings = [with_fixes(f, functions) if f.cause == "tail-handling-needed" else f for f in findings]
    if searched.was_cut_short:
        from tiling_tui.solver.timeouts import timeout_finding

        findings.insert(0, timeout_finding(case, searched, control))
    detail = Solved(case.reading, best, outcome.complete, outcome.bound_us, outcome.runners_up, outcome.tail_free)
    return Report("ok", tuple(findings), fields, detail=detail)


def _tail_free_fix(reading: Reading, outcome: Outcome, _: Finding) -> Iterator[Fix]:
    """The search has already solved the problem with tails ruled out, so there is nothing left to try."""
    yield Fix(
        text("logic.tail_free.title", time_us=outcome["time_us"]),
        reading.user_patch({"handles_tails": False}),
        "confirm",
        verified=True,
        kernel_change=text("logic.tail_free.kernel"),
        outcome=outcome,
    )


def _unsat(case: ProblemCase, control: Control) -> Report[Solved]:
    from tiling_tui.solver.unsat import explain_unsat

    explanation = explain_unsat(case, Budget(control))
    return Report("unsat", explanation.findings, repair=explanation.repair, detail=Solved(case.reading))


def _out_of_time(case: ProblemCase, searched: Searched, control: Control) -> Report[Solved]:
    """With no tiling in hand there may be none at all, and then a longer limit would be bad advice."""
    from tiling_tui.solver.smt.model import Feasibility, feasibility
    from tiling_tui.solver.timeouts import timeout_finding

    budget = Budget(control)
    budget.begin("proving", 0.4)
    answer = Feasibility() if control.stopped else feasibility(case.problem, budget)
    if answer.is_refuted:
        return _unsat(case, control)
    found = timeout_finding(case, searched, control, answer.tiling)
    working = (Repair(fix.patch, fix.applicability) for fix in found.fixes if fix.verified and fix.patch)
    repair = min(working, key=lambda repair: repair.applicability != "safe", default=None)
    return Report("timeout", (found,), repair=repair, detail=Solved(case.reading, bound_us=searched.outcome.bound_us))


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
