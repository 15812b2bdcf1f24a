"""The first access of a tiling that goes wrong."""

from typing import Any

from tiling_tui.base.findings import Finding
from tiling_tui.operators.interface import operator_for
from tiling_tui.problem.problems import Problem, RowProblem, Tiling, VectorProblem
from tiling_tui.rulebook.engine import finding
from tiling_tui.walk.accesses import PAST_BUFFER, BadAccess
from tiling_tui.walk.walks import Walk, walk_of


def walk_findings(problem: Problem, tiling: Tiling) -> list[Finding]:
    """The earliest bad access of each kind, earliest first. `tiling` is complete; `problem.tiling` is as given."""
    walk = walk_of(problem, tiling)
    if walk is None:
        return []
    return [_finding(problem, tiling, access, walk.facts()) for access in first_of_each_kind(walk)]


def first_of_each_kind(walk: Walk) -> list[BadAccess]:
    firsts: dict[str, BadAccess] = {}
    for access in sorted(walk.bad_accesses(), key=lambda access: (access.core, access.tile)):
        firsts.setdefault(access.cause, access)
    return list(firsts.values())


def _finding(problem: Problem, tiling: Tiling, access: BadAccess, remedy: dict[str, int]) -> Finding:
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
    variant = access.variant
    if access.cause == PAST_BUFFER:
        use = next(use for use in operator_for(problem).memory_use(tiling) if use.memory == access.memory)
        facts |= {"bytes_needed": use.used, "bytes_available": use.available}
        variant = _remedy_variant(problem, remedy)
    # CANN's own tilings leave cores idle, and a MatMul kernel usually returns early on those.
    return finding(access.cause, facts, variant=variant, severity="warning" if variant == "surplus" else None)


def _remedy_variant(problem: Problem, remedy: dict[str, int]) -> str | None:
    if isinstance(problem, VectorProblem):
        return "tile_length" if remedy["largest_safe_tile_length"] else "no_room"
    if isinstance(problem, RowProblem) and remedy["largest_safe_tile_cols"]:
        return "tile_cols"
    return None
