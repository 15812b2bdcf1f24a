"""Sets a tiling beside a log. It is blamed only for a fault that one of its own mistakes can cause."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding, Report, by_severity, errors
from tiling_tui.core.rulebook import finding, rule_book
from tiling_tui.core.rulebook_files import TilingLink
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.kinds import identify
from tiling_tui.inputs.problem import Reading, read_problem
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.diagnosis import Blame, Diagnosis
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.interface import MemoryUse, operator_for
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.operators.walks import walk_findings


class Examined(NamedTuple):
    """The verdict on the tiling at hand."""

    report: Report
    reading: Reading
    problem: Problem | None = None
    tiling: Tiling | None = None


def examine(given: Source | Mapping[str, Any], chip: Chip | None, control: Control | None) -> Examined:
    """Judges the input's tiling. When it has none, the solver's answer stands in, with a warning."""
    if isinstance(given, Source) and identify(given).holds_dump:
        from tiling_tui.jobs.check import check_dump  # It loads the readers of host code.

        report = check_dump(given, chip=chip, control=control)
        return Examined(
            report, report.sure_detail.reading, report.sure_detail.reading.problem, report.sure_detail.tiling
        )
    reading = read_problem(given, chip=chip, with_fixes=False)
    if reading.problem is None or reading.problem.tiling is not None:
        report = check_tiling(given, chip=chip, control=control)
        return Examined(report, reading, reading.problem, report.sure_detail.tiling)
    report = solve(given, chip=chip, control=control)
    if (best := report.sure_detail.best) is None:
        return Examined(report, reading, reading.problem)
    report = replace(report, findings=(finding("no-tiling-to-walk"), *report.findings))
    return Examined(report, reading, reading.problem, best.tiling)


def chip_of(given: Source | Mapping[str, Any]) -> Chip | None:
    """The chip that the input names, so that the log's advice suits it too."""
    reading = read_problem(given, with_fixes=False)
    return reading.chip if "soc" in reading.canonical or "soc" in reading.document else None


def bad_accesses(examined: Examined) -> list[Finding]:
    """The walk's findings. The solver's own answer has none, whatever tail handling it needs."""
    problem, tiling = examined.problem, examined.tiling
    return walk_findings(problem, tiling) if problem and tiling and problem.tiling is not None else []


def memories_to_draw(examined: Examined) -> tuple[MemoryUse, ...]:
    if not (examined.problem and examined.tiling) or any(value < 0 for value in examined.tiling.values()):
        return ()
    uses = operator_for(examined.problem).memory_use(examined.tiling)
    overflowing = tuple(use for use in uses if use.used > use.available)
    return overflowing or tuple(use for use in uses if use.memory == "UB" and use.used)


def join_tiling(
    logged: Report[Diagnosis], given: Source | Mapping[str, Any], *, chip: Chip | None, control: Control
) -> Report[Diagnosis]:
    examined = examine(given, chip, control)
    checked, reading = examined.report, examined.reading
    fields = {name: checked.fields[name] for name in ("id", "soc", "input") if name in checked.fields}
    fields.update(logged.fields)
    if checked.status == "error":
        return Report("error", (*checked.findings, *logged.findings), fields, checked.repair, Diagnosis(reading))

    main = next(iter(errors(logged.findings)), None)
    about_tiling = [*bad_accesses(examined), *checked.findings]
    about_tiling = [replace(f, tiling_related=True) if f.severity == "error" else f for f in about_tiling]
    if main and main.tiling_related is False:
        conclusion = finding("log-points-elsewhere", {"log_cause": main.cause})
        asides = [replace(mistake, severity="warning") for mistake in errors(about_tiling)]
        return Report("fault", _ordered([*logged.findings, *asides], [conclusion]), fields, detail=Diagnosis(reading))

    link = rule_book()[main.cause].tiling if main else None
    verdict = _verdict(main, link, about_tiling, reading)
    from_log, conclusions = list(logged.findings), []
    explains_log = main is not None and verdict in ("tiling", "likely_tiling")
    if main and explains_log:
        from_log[0] = _explained(main, is_certain=verdict == "tiling")
    elif main and link and verdict == "two_faults":
        conclusions = [finding("log-points-elsewhere", {"log_cause": main.cause}, variant="other_kind")]
    elif not errors(about_tiling):
        conclusions = [finding("tiling-not-at-fault", variant=link.checks if link else None)]
    findings = [*from_log[:1], *about_tiling, *from_log[1:], *_questions(examined), *_mismatch(main, examined)]
    is_about_ub = link is None or link.checks in ("on_chip", "exception")
    memories = tuple(use for use in memories_to_draw(examined) if is_about_ub or use.used > use.available)
    status = "fault" if errors(findings) else "ok"
    detail = Diagnosis(reading, memories, verdict, explains_log)
    return Report(status, _ordered(findings, conclusions), fields, checked.repair, detail)


def _verdict(
    main: Finding | None, link: TilingLink | None, about_tiling: Sequence[Finding], reading: Reading
) -> Blame | None:
    mistakes = {found.cause for found in errors(about_tiling)}
    if not mistakes:
        stood_in = any(found.cause == "no-tiling-to-walk" for found in about_tiling)
        return "legal" if main and not stood_in else None
    if main is None:
        return "tiling"
    if main.cause in mistakes:
        return "tiling"
    if link is None or mistakes.isdisjoint(link.mistakes):
        return "two_faults"
    # A kernel that shortens its last copy would stay inside the tensor, and this one is only assumed not to.
    is_assumed = link.checks == "gm" and "handles_tails" not in reading.canonical
    return "tiling" if link.certain and not is_assumed else "likely_tiling"


def _explained(main: Finding, *, is_certain: bool) -> Finding:
    """The repair takes the place of the rule's guesses. While there is doubt, the first of them stays."""
    remark = text("logs.remark.explained" if is_certain else "logs.remark.likely_explained")
    message = text("logs.join.sentences", first=main.message, second=remark)
    return replace(main, message=message, tiling_related=True, fixes=() if is_certain else main.fixes[:1])


def _ordered(findings: Sequence[Finding], conclusions: Sequence[Finding]) -> tuple[Finding, ...]:
    """What the join concludes is only a note, but it is the answer, so it comes right after the errors."""
    others = by_severity(found for found in findings if found.severity != "error")
    return (*errors(findings), *conclusions, *others)


def _questions(examined: Examined) -> Iterator[Finding]:
    for field in missing_kernel_facts(examined.reading):
        yield finding("kernel-facts-needed", {"missing": field}, variant=field)


def missing_kernel_facts(reading: Reading) -> list[str]:
    """A cube-only MatMul kernel has no UB, so it is not asked for buffers there."""
    has_no_ub = reading.problem is not None and not reading.problem.uses_ub
    wanted = ("handles_tails",) if has_no_ub else ("ub_buffers", "handles_tails")
    return [field for field in wanted if field not in reading.canonical]


def _mismatch(main: Finding | None, examined: Examined) -> Iterator[Finding]:
    tiling = examined.tiling or {}
    logged, blocks = main and main.facts.get("block_dim"), tiling.get("launch_blocks", tiling.get("block_dim"))
    if logged and blocks and logged != blocks:
        yield finding("tiling-differs-from-log", {"logged_blocks": logged, "blocks": blocks})
