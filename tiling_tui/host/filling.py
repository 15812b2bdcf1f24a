"""A legal tiling from our solver that honours the calls."""

from collections.abc import Iterator
from dataclasses import replace

from tiling_tui.cann.gettiling.calls import ITERATE_ORDERS
from tiling_tui.cann.gettiling.comparison import best_for, problem_within
from tiling_tui.cann.gettiling.tiling_object import TilingObject
from tiling_tui.operators.matmul.constraints import share_count
from tiling_tui.operators.matmul.layout import ROUND_ROBIN, STATIC
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.problems import Tiling


def solved_tiling(tiler: TilingObject) -> Tiling | None:
    """None when no legal tiling honours the calls."""
    return next((best.tiling for problem in _problems(tiler) if (best := best_for(problem))), None)


def _problems(tiler: TilingObject) -> Iterator[MatmulProblem]:
    """CANN ignores a fixed baseK, so it is kept only where that costs no solution."""
    if (problem := problem_within(tiler)) is None:
        return
    pins = _block_pins(tiler) | _share_pins(tiler, problem)
    extended = tiler.split_k or pins["schedule"] == ROUND_ROBIN or pins.get("single_core_k", problem.K) < problem.K
    yield replace(problem, extended=extended, fixed=pins)
    if "base_k" in pins:
        yield replace(problem, extended=extended, fixed={f: value for f, value in pins.items() if f != "base_k"})


def _block_pins(tiler: TilingObject) -> dict[str, int]:
    """What an earlier GetTiling left on the object is CANN's block, not the user's."""
    pins = {
        name: side
        for name, side in zip(("base_m", "base_n", "base_k"), tiler.fixed, strict=True)
        if side > 0 and tiler.calls[tiler.set_by[name]].name == "set_fix_split"
    }
    return pins | ({"iterate_order": ITERATE_ORDERS[tiler.traverse]} if tiler.traverse in ITERATE_ORDERS else {})


def _share_pins(tiler: TilingObject, problem: MatmulProblem) -> dict[str, int]:
    if not tiler.has_single_shape:
        return {"schedule": STATIC}
    pins = dict(zip(("single_core_m", "single_core_n", "single_core_k"), tiler.region, strict=True))
    if share_count(problem.shape | pins) <= tiler.dim:
        return pins | {"schedule": STATIC}
    return pins | {"schedule": ROUND_ROBIN, "used_core_num": min(tiler.dim, tiler.core_limit)}
