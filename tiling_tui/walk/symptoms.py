"""What a tiling can show about wrong results and slowness, which leave nothing in a log."""

from collections.abc import Iterator
from dataclasses import replace

from tiling_tui.base.control import Control
from tiling_tui.base.findings import Finding
from tiling_tui.operators.interface import operator_for
from tiling_tui.problem.problems import MatmulProblem, Problem, Tiling
from tiling_tui.rulebook.engine import finding
from tiling_tui.walk.walks import walk_of

WELL_USED_UB = 0.8
WORTH_RETILING = 0.95
"""A tiling is worth naming when its estimate is at most this share of the user's."""
LONG_TAIL = 1.2
"""The busiest core against the mean of those that work."""
SEARCH_LIMIT_MS = 2000

_SETTINGS = ("block_dim", "buf_num", "tile_num", "tile_length", "tile_rows", "tile_cols")


def symptom_findings(problem: Problem, tiling: Tiling) -> list[Finding]:
    walk = walk_of(problem, tiling)
    if walk is None:
        return []
    findings = []
    if unwritten := walk.unwritten():
        findings.append(finding("dropped-tail", {"elements": unwritten}))
    if overlap := walk.overlap():
        findings.append(finding("overlapping-cores", {"elements": overlap}))
    return [*findings, *_low_ub_use(problem, tiling), *_long_tail(problem, tiling)]


def _low_ub_use(problem: Problem, tiling: Tiling) -> Iterator[Finding]:
    """A small tensor cannot fill UB and need not, so this warns only when a fuller tiling is estimated faster."""
    if isinstance(problem, MatmulProblem):
        return
    operator = operator_for(replace(problem, optimize=True))
    (use,), own = operator.memory_use(tiling), operator.estimate(tiling)
    if own is None or use.used >= WELL_USED_UB * use.available:
        return
    facts = {"bytes_used": use.used, "bytes_available": use.available, "share": use.used / use.available}
    best = operator.search(Control().side_job(SEARCH_LIMIT_MS)).best
    if best is None:
        yield finding("low-ub-use", facts, variant="plain")
    elif best.estimate.time_us <= WORTH_RETILING * own.time_us and operator.memory_use(best.tiling)[0].used > use.used:
        better = ", ".join(f"{field} {value}" for field, value in best.tiling.items() if field in _SETTINGS)
        yield finding(
            "low-ub-use", facts | {"better": better, "time_us": own.time_us, "better_us": best.estimate.time_us}
        )
    else:
        yield finding("low-ub-use", facts, variant="harmless", severity="note")


def _long_tail(problem: Problem, tiling: Tiling) -> Iterator[Finding]:
    loads = list(operator_for(problem).core_loads(tiling))
    working = [load for load in loads if load > 0]
    if working and max(working) * len(working) > LONG_TAIL * sum(working):
        facts = {"core": loads.index(max(loads)), "elements": max(loads), "mean": sum(working) // len(working)}
        yield finding("long-tail", facts | {"cores": len(working)})
