"""Sets a tiling beside a log. It is blamed only for a fault that one of its own mistakes can cause."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tiling_tui.base.chips import Chip
from tiling_tui.base.control import Control
from tiling_tui.base.findings import Finding, Report, by_severity, errors
from tiling_tui.base.source import Source
from tiling_tui.base.text import text
from tiling_tui.jobs.check_tiling import check_tiling
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.interface import MemoryUse, operator_for
from tiling_tui.problem.problems import MatmulProblem, Problem, Tiling
from tiling_tui.reading.problem import Reading, read_problem
from tiling_tui.rulebook.engine import finding
from tiling_tui.walk.faults import walk_findings

_UB = {"ub-overflow"}
_L0 = {"l0a-overflow", "l0b-overflow", "l0c-overflow"}
_L1 = {"l1-overflow"}
_ALIGNMENT = {"access-misaligned", "tile-misaligned", "block-unaligned"}
_GM = {"access-past-tensor"}
_COPY = {"copy-too-large", "core-without-work", "tiling-field-out-of-range"}


class _Link(NamedTuple):
    kind: str
    """The variant of `tiling-not-at-fault` that ranks what else to check."""
    mistakes: set[str] | None
    """The causes in a tiling that can give this fault; None for any that makes an access go wrong."""


_LINKS = {
    "ub-out-of-bounds": _Link("on_chip", _UB),
    "scalar-buffer-out-of-bounds": _Link("on_chip", _UB),
    "ub-overflow-at-compile": _Link("on_chip", _UB | _L0 | _L1),
    "mte-onchip-out-of-bounds": _Link("on_chip", _UB | _L1),
    "l0-out-of-bounds": _Link("general", _L0),
    "l1-out-of-bounds": _Link("general", _L1),
    "ub-misaligned": _Link("alignment", _ALIGNMENT),
    "illegal-instruction": _Link("alignment", _ALIGNMENT),
    "gm-out-of-range": _Link("gm", _GM),
    "scalar-gm-invalid": _Link("gm", _GM),
    "mte-illegal-config": _Link("general", _COPY),
    "vec-illegal-config": _Link("general", _COPY),
    "core-timeout": _Link("general", {"too-many-vector-cores", "matmul-core-limit"}),
    "vector-core-exception": _Link("exception", None),
    "aicore-exception": _Link("exception", None),
}
_ANY_BAD_ACCESS = _UB | _L0 | _L1 | _ALIGNMENT | _GM | _COPY | {"bias-table-overflow"}


class Joined(NamedTuple):
    reading: Reading
    memories: tuple[MemoryUse, ...] = ()
    """Those worth a map: the ones that overflow, or else UB."""


class Examined(NamedTuple):
    """The verdict on the tiling at hand."""

    report: Report
    reading: Reading
    problem: Problem | None = None
    tiling: Tiling | None = None


def examine(given: Source | Mapping[str, Any], chip: Chip | None, control: Control | None) -> Examined:
    """Judges the input's tiling. When it has none, the solver's answer stands in, with a warning."""
    reading = read_problem(given, chip=chip, with_fixes=False)
    if reading.problem is None or reading.problem.tiling is not None:
        report = check_tiling(given, chip=chip, control=control)
        return Examined(report, reading, reading.problem, report.detail.tiling)
    report = solve(given, chip=chip, control=control)
    if report.detail.best is None:
        return Examined(report, reading, reading.problem)
    report = replace(report, findings=(finding("no-tiling-to-walk"), *report.findings))
    return Examined(report, reading, reading.problem, report.detail.best.tiling)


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


def join_tiling(logged: Report, given: Source | Mapping[str, Any], *, chip: Chip | None, control: Control) -> Report:
    examined = examine(given, chip, control)
    checked, reading = examined.report, examined.reading
    fields = {name: checked.fields[name] for name in ("id", "soc") if name in checked.fields} | dict(logged.fields)
    if checked.status == "error":
        return Report("error", (*checked.findings, *logged.findings), fields, checked.repair, Joined(reading))

    main = next(iter(errors(logged.findings)), None)
    about_tiling = [*bad_accesses(examined), *checked.findings]
    about_tiling = [replace(f, tiling_related=True) if f.severity == "error" else f for f in about_tiling]
    if main and main.tiling_related is False:
        findings = (*logged.findings, *_beside_the_point(main, about_tiling))
        return Report("fault", by_severity(findings), fields, detail=Joined(reading))

    questions = [*_questions(examined), *_mismatch(main, examined)]
    if errors(about_tiling):
        findings = _blamed(main, logged.findings, about_tiling)
    else:
        findings = _cleared(main, logged.findings, about_tiling)
    ordered = by_severity([*findings, *questions])
    detail = Joined(reading, memories_to_draw(examined))
    return Report("fault" if errors(ordered) else "ok", ordered, fields, checked.repair, detail)


def _beside_the_point(main: Finding, about_tiling: Sequence[Finding]) -> Iterator[Finding]:
    yield finding("log-points-elsewhere", {"log_cause": main.cause})
    yield from (replace(mistake, severity="warning") for mistake in errors(about_tiling))


def _blamed(main: Finding | None, logged: Sequence[Finding], about_tiling: Sequence[Finding]) -> tuple[Finding, ...]:
    link = _LINKS.get(main.cause) if main else None
    if main is None or link is None:
        return (*logged, *about_tiling)
    culprits = [found for found in errors(about_tiling) if found.cause in (link.mistakes or _ANY_BAD_ACCESS)]
    if not culprits:
        return (
            *logged,
            *about_tiling,
            finding("log-points-elsewhere", {"log_cause": main.cause}, variant="other_kind"),
        )
    # The repair takes the place of the rule's guesses. It stands with the finding that it was seen to remove.
    remark = text("logs.remark.explained" if link.mistakes else "logs.remark.likely_explained")
    message = text("logs.join.sentences", first=main.message, second=remark)
    explained = replace(main, message=message, tiling_related=True, fixes=() if link.mistakes else main.fixes[:1])
    return (explained, *about_tiling, *(found for found in logged if found is not main))


def _cleared(main: Finding | None, logged: Sequence[Finding], about_tiling: Sequence[Finding]) -> tuple[Finding, ...]:
    link = _LINKS.get(main.cause) if main else None
    verdict = finding("tiling-not-at-fault", variant=link.kind if link else None)
    return (*logged, verdict, *about_tiling)


def _questions(examined: Examined) -> Iterator[Finding]:
    for field in missing_kernel_facts(examined.reading):
        yield finding("kernel-facts-needed", {"missing": field}, variant=field)


def missing_kernel_facts(reading: Reading) -> list[str]:
    """A cube-only MatMul kernel has no UB, so it is not asked for buffers there."""
    is_cube_only = isinstance(reading.problem, MatmulProblem) and reading.problem.kernel == "cube"
    has_no_ub = is_cube_only and reading.chip.has_split_cores
    wanted = ("handles_tails",) if has_no_ub else ("ub_buffers", "handles_tails")
    return [field for field in wanted if field not in reading.canonical]


def _mismatch(main: Finding | None, examined: Examined) -> Iterator[Finding]:
    tiling = examined.tiling or {}
    logged, blocks = main and main.facts.get("block_dim"), tiling.get("launch_blocks", tiling.get("block_dim"))
    if logged and blocks and logged != blocks:
        yield finding("tiling-differs-from-log", {"logged_blocks": logged, "blocks": blocks})
