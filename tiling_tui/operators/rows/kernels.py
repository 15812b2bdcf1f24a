"""Chooses the kernel for a row problem's type."""

from tiling_tui.operators.pdist.operator import PdistKernel
from tiling_tui.operators.reduce.operator import ReduceKernel
from tiling_tui.operators.rows.kernel import RowKernel
from tiling_tui.problem.problems import PdistProblem, RowProblem


def kernel_of(problem: RowProblem) -> RowKernel:
    return PdistKernel(problem) if isinstance(problem, PdistProblem) else ReduceKernel(problem)
