"""Walks a tiling to its first bad access, and says what it can show about wrong results and slowness."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Protocol, cast

from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding, Severity
from tiling_tui.core.rulebook import finding
from tiling_tui.operators.accesses import PAST_BUFFER, WalkFault
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.operators.registry import part

_MAY_BE_ZERO = ("last_block_length", "exact", "iterate_order", "schedule")


class Walk(Protocol):
    def bad_accesses(self) -> Iterator[WalkFault]:
        """The first of each kind is among them. Those of one tile come in the order in which they happen."""

    def facts(self) -> dict[str, int]:
        """What helps to mend the tiling."""

    def unwritten(self) -> int:
        """How many outputs no core finishes."""

    def overlap(self) -> int:
        """How many of a neighbour's outputs the first core writes too."""


def walk_of(problem: Problem, tiling: Tiling) -> Walk | None:
    """None when a field is missing, or is a size under 1, for then there is no loop to follow."""
    if any(field not in tiling or (tiling[field] < 1 and field not in _MAY_BE_ZERO) for field in problem.result_fields):
        return None
    return cast(Walk, part(problem, "walk").walk(problem, tiling))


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
    operator = operator_for(replace(problem, optimize=True))
    (use, *other_memories), own = operator.memory_use(tiling), operator.estimate(tiling)
    if other_memories or own is None or use.used >= WELL_USED_UB * use.available:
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


def walk_findings(problem: Problem, tiling: Tiling) -> list[Finding]:
    """The earliest bad access of each kind, earliest first. `tiling` is complete; `problem.tiling` is as given."""
    walk = walk_of(problem, tiling)
    if walk is None:
        return []
    return [_finding(problem, tiling, access, walk.facts()) for access in first_of_each_kind(walk)]


def first_of_each_kind(walk: Walk) -> list[WalkFault]:
    firsts: dict[str, WalkFault] = {}
    for access in sorted(walk.bad_accesses(), key=lambda access: (access.core, access.tile)):
        firsts.setdefault(access.cause, access)
    return list(firsts.values())


def _finding(problem: Problem, tiling: Tiling, access: WalkFault, remedy: dict[str, int]) -> Finding:
    facts: dict[str, Any] = {
        "core": access.core,
        "tile": access.tile,
        "memory": access.memory,
        "buffer": access.buffer,
        "byte_offset": access.start,
        "byte_end": access.end,
        "limit": access.limit,
        **remedy,
    }
    if access.cause == PAST_BUFFER:
        use = next(use for use in operator_for(problem).memory_use(tiling) if use.memory == access.memory)
        facts |= {"bytes_needed": use.used, "bytes_available": use.available}
    # CANN's own tilings leave cores idle, and a MatMul kernel usually returns early on those.
    severity: Severity | None = "warning" if access.variant == "surplus" else None
    return finding(access.cause, facts, variant=access.variant, severity=severity)
