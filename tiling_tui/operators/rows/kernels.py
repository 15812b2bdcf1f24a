"""Chooses the kernel for a row problem's type."""

from tiling_tui.operators.pdist.operator import PdistKernel
from tiling_tui.operators.problems import PdistProblem, RowProblem
from tiling_tui.operators.reduce.operator import ReduceKernel
from tiling_tui.operators.rows.kernel import RowKernel


def kernel_of(problem: RowProblem) -> RowKernel:
    return PdistKernel(problem) if isinstance(problem, PdistProblem) else ReduceKernel(problem)
