"""The tiling that CANN will pick, with its estimated time, beside the best that our own solver finds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from tiling_tui.cann.gettiling.as_problem import is_solvable, limited, matmul_problem
from tiling_tui.cann.gettiling.tiling_object import TilingObject
from tiling_tui.cann.gettiling.verdict import Verdict
from tiling_tui.core.control import Control
from tiling_tui.core.findings import errors
from tiling_tui.operators.interface import Candidate, Estimate
from tiling_tui.operators.matmul.operator import bind
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.terms.expressions import parse_condition

_SOLVING_MS = 2000


class Comparison(NamedTuple):
    tiling: Mapping[str, int]
    is_certain: bool
    estimate: Estimate | None = None
    """None for an illegal tiling, and for a kind of MatMul that the cost model lacks."""
    best: Candidate | None = None


def compared(verdict: Verdict, *, solves: bool = True) -> Comparison | None:
    """None unless GetTiling succeeds."""
    if not verdict.tiling:
        return None
    comparison, tiler = Comparison(verdict.tiling, verdict.tiling_is_certain), verdict.settings
    causes = {found.cause for found in errors(verdict.findings)}
    if causes & {"dtype-combination", "mx-mismatch"} or (problem := problem_within(tiler)) is None:
        return comparison
    if not causes:
        operator = bind(problem)
        comparison = comparison._replace(estimate=operator.estimate(operator.complete(verdict.tiling)))
    if not solves:
        return comparison
    # CANN uses steps in M and N freely, so ours may too, but K is split only where the calls allow it.
    whole_k = {} if tiler.split_k else {"single_core_k": problem.K}
    return comparison._replace(best=best_for(replace(problem, extended=True, fixed={"schedule": 0, **whole_k})))


def problem_within(tiler: TilingObject) -> MatmulProblem | None:
    """With no more cores and no more of each buffer than the calls allow. None for what the solver does not model."""
    if tiler.dim < 1 or not is_solvable(tiler) or (problem := matmul_problem(tiler)) is None:
        return None
    cores = parse_condition(f"used_core_num <= {tiler.dim}", problem.result_fields)
    return replace(limited(tiler, problem), require=(cores,))


def best_for(problem: MatmulProblem) -> Candidate | None:
    control = Control()
    control.start(_SOLVING_MS)
    return bind(problem).search(control).best
