"""Solves with the original tiling_solver, checks its answer against our rules, and sets our own beside it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding, Report, by_severity, errors
from tiling_tui.core.rulebook import cause_of_status, finding
from tiling_tui.core.source import Source
from tiling_tui.jobs.results import chip_notes, echoed_id, estimate_fields
from tiling_tui.jobs.solve import Solved, solve
from tiling_tui.operators.interface import Estimate
from tiling_tui.operators.problems import Problem
from tiling_tui.operators.registry import fields_of
from tiling_tui.probe.binaries import inspect_binary, locate
from tiling_tui.probe.machine import this_machine
from tiling_tui.probe.original import RESULT_FIELDS, OriginalAnswer, run_original
from tiling_tui.probe.processes import how_it_ended, last_lines, recognised_failures
from tiling_tui.probe.system import read_system
from tiling_tui.solver.judging import constraint_finding, judge

_HARMLESS_TO_LEAVE_OUT = ("id", "soc", "tiling", "extended", "ops")
"""Without these the original's answer is still an answer to the user's problem."""


class _Verdict(NamedTuple):
    status: str
    findings: list[Finding]
    fields: Mapping[str, Any] = {}
    """The original's tiling as a result."""
    is_legal: bool | None = None


def solve_with_original(
    given: Source | Mapping[str, Any], program: str, *, chip: Chip | None = None, control: Control | None = None
) -> Report:
    """The status and the top-level tiling are the program's. `built_in` and the detail hold our own answer."""
    control, program = control or Control(), locate(program)
    ours = solve(given, chip=chip, control=control)
    solved: Solved = ours.sure_detail
    reading, problem = solved.reading, solved.reading.problem
    if problem is None:
        return ours
    if problem.type in RESULT_FIELDS:
        answer = run_original(program, problem, control)
        verdict = _verdict(answer, program, problem, ours, control)
    else:
        answer, verdict = None, _Verdict("error", [finding("original-unsupported-type", {"type": problem.type})])
    elapsed_ms = round(answer.outcome.seconds * 1000, 1) if answer else 0.0
    original = {
        "program": program,
        "status": verdict.status,
        "exit_status": answer.outcome.exit_status if answer else None,
        "tiling": answer.tiling if answer and verdict.status == "ok" else None,
        "legal": verdict.is_legal,
    }
    fields = {**echoed_id(reading), "soc": problem.chip.soc, **verdict.fields, "solve_time_ms": elapsed_ms}
    fields |= {"original": original, "built_in": {"status": ours.status, **ours.fields}}
    # Advice on our own tiling would be taken for advice on the original's.
    about_the_problem = [*reading.findings, *chip_notes(reading, problem)] if solved.best else ours.findings
    findings = [*verdict.findings, *_left_out(problem, reading.canonical if answer else {}), *about_the_problem]
    return Report(verdict.status, by_severity(findings), fields, ours.repair, solved)


def _verdict(answer: OriginalAnswer, program: str, problem: Problem, ours: Report, control: Control) -> _Verdict:
    outcome = answer.outcome
    facts: dict[str, Any] = {"program": program, "limit_ms": control.limit_ms}
    evidence = last_lines(program, outcome.output)
    missing = [field for field in RESULT_FIELDS[problem.type] if field not in answer.tiling]
    if answer.status == "ok" and not missing:
        return _checked(answer, problem, ours.sure_detail)
    if answer.status == "ok":
        made = finding("original-failed", facts | {"missing": missing}, variant="incomplete", evidence=evidence)
        return _Verdict("error", [made])
    if answer.status == "unsat":
        variant = {"ok": "disputed", "unsat": "agreed"}.get(ours.status)
        # When both agree, the main finding is our reason for it.
        made = finding(
            cause_of_status("original-unsat"), variant=variant, severity="note" if variant == "agreed" else None
        )
        return _Verdict("unsat", [made])
    if answer.status == "timeout" or outcome.ending == "overran":
        variant = None if answer.status else "stopped" if control.stopped else "overran"
        return _Verdict("timeout", [finding(cause_of_status("original-timeout"), facts, variant=variant)])
    known = recognised_failures(program, outcome.output, {"command": program, "path": program})
    known = [each for each in known if each.cause != "npu-no-permission"]  # The solver opens no device.
    if answer.status == "error":
        return _Verdict("error", [*known, finding(cause_of_status("original-error"), facts, evidence=evidence)])
    variant, figures = how_it_ended(outcome)
    failed = finding("original-failed", facts | figures, variant=variant, evidence=evidence)
    return _Verdict("error", [*(_reasons_in_the_file(program, answer) or known), failed])


def _reasons_in_the_file(program: str, answer: OriginalAnswer) -> list[Finding]:
    """The file says more than the loader does. It is read only after a failure, so a misreading never blocks a run."""
    if answer.outcome.ending == "flooded" or answer.outcome.exit_status == 0:
        return []
    machine = this_machine()
    return errors(inspect_binary(program, read_system(machine), machine).findings)


def _checked(answer: OriginalAnswer, problem: Problem, ours: Solved) -> _Verdict:
    judgement = judge(replace(problem, tiling=answer.tiling))
    operator, tiling = judgement.operator, judgement.tiling
    estimate = None if judgement.missing else operator.estimate(tiling)
    fields: dict[str, Any] = operator.result_fields(tiling) if judgement.is_legal else dict(answer.tiling)
    fields["optimal"] = False  # The original proves nothing under our cost model.
    if estimate:
        fields["estimate"] = estimate_fields(estimate)
    if judgement.is_legal:
        return _Verdict("ok", [_comparison(estimate, ours), *operator.advice(tiling)], fields, True)
    values = {**problem.shape, **tiling}
    broken = [constraint_finding(demand.constraint, values, (), ()) for demand in judgement.broken]
    summary = finding("original-tiling-illegal", {"broken": [each.cause for each in broken] or judgement.missing})
    return _Verdict("ok", [summary, *broken], fields, False)


def _comparison(estimate: Estimate | None, ours: Solved) -> Finding:
    if not (estimate and ours.best):
        return finding("original-tiling-legal")
    facts = {"time_us": round(estimate.time_us, 3), "built_in_time_us": round(ours.best.estimate.time_us, 3)}
    return finding("original-tiling-legal", facts, variant="compared")


def _left_out(problem: Problem, given: Mapping[str, Any]) -> Iterator[Finding]:
    ours_only = [field for field in fields_of(problem.type) if not field.original]
    names = [
        f.name for f in ours_only if f.name not in _HARMLESS_TO_LEAVE_OUT and _says_more(given.get(f.name), f.default)
    ]
    if names:
        yield finding("original-ignores-fields", {"fields": names})


def _says_more(value: Any, default: Any) -> bool:
    return value not in (None, default, [], {})
