"""Chooses the walk for a problem's type."""

from collections.abc import Iterator
from typing import Protocol

from tiling_tui.operators.rows.kernels import kernel_of
from tiling_tui.problem.problems import MatmulProblem, Problem, RowProblem, Tiling, VectorProblem
from tiling_tui.walk.accesses import BadAccess
from tiling_tui.walk.matmul_walk import MatmulWalk
from tiling_tui.walk.row_walk import RowWalk
from tiling_tui.walk.vector_walk import VectorWalk

_MAY_BE_ZERO = ("last_block_length", "exact", "iterate_order", "schedule")


class Walk(Protocol):
    def bad_accesses(self) -> Iterator[BadAccess]:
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
    if isinstance(problem, VectorProblem):
        return VectorWalk(problem, tiling)
    if isinstance(problem, MatmulProblem):
        return MatmulWalk(problem, tiling)
    assert isinstance(problem, RowProblem)
    return RowWalk(kernel_of(problem), tiling)
