"""A legal tiling from our solver that honours the calls."""

from collections.abc import Iterator
from dataclasses import replace

from tiling_tui.cann.gettiling.as_problem import matmul_problem
from tiling_tui.cann.gettiling.calls import ITERATE_ORDERS, field_name
from tiling_tui.cann.gettiling.tiling_object import MEMORIES, TilingObject
from tiling_tui.core.control import Control
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.matmul.constraints import share_count
from tiling_tui.operators.matmul.layout import ROUND_ROBIN, STATIC
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.problems import Tiling
from tiling_tui.terms.expressions import parse_condition

_NOT_IN_THE_STRUCT = ("launch_blocks", "schedule")


def solved_fields(tiler: TilingObject) -> dict[str, int] | None:
    """The members of TCubeTiling under pyasc's names, or None when no legal tiling honours the calls."""
    for problem in _problems(tiler):
        control = Control()
        control.start(problem.timeout_ms)
        if best := operator_for(problem).search(control).best:
            return _struct_fields(tiler, problem, best.tiling)
    return None


def _problems(tiler: TilingObject) -> Iterator[MatmulProblem]:
    """CANN ignores a fixed baseK, so it is kept only where that costs no solution."""
    if (problem := matmul_problem(tiler)) is None or tiler.dim < 1:
        return
    pins = _block_pins(tiler) | _share_pins(tiler, problem)
    limited = replace(
        problem,
        hardware=problem.hardware._replace(**{f"{memory}_SIZE": _usable(tiler, memory) for memory in MEMORIES}),
        require=(parse_condition(f"used_core_num <= {tiler.dim}", problem.result_fields),),
        extended=tiler.split_k or pins["schedule"] == ROUND_ROBIN or pins.get("single_core_k", problem.K) < problem.K,
        fixed=pins,
    )
    yield limited
    if "base_k" in pins:
        yield replace(limited, fixed={field: value for field, value in pins.items() if field != "base_k"})


def _usable(tiler: TilingObject, memory: str) -> int:
    """To the solver, a size of 0 would mean a chip that has no BiasTable to overflow."""
    return max(tiler.sizes[memory], min(tiler.full_size(memory), 1))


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


def _struct_fields(tiler: TilingObject, problem: MatmulProblem, tiling: Tiling) -> dict[str, int]:
    uses = {use.memory: use for use in operator_for(problem).memory_use(tiling)}
    tile_bytes = tiler.c.bytes_of(tiling["base_m"] * tiling["base_n"])
    largest_block = max(tile_bytes, *(uses[memory].allocations[0].bytes for memory in ("L0A", "L0B")))
    return {
        **{field_name(name, "pyasc"): value for name, value in tiling.items() if name not in _NOT_IN_THE_STRUCT},
        **dict(zip(("m", "n", "k_a", "k_b"), (*tiler.org_shape, tiler.org_kb), strict=True)),
        "is_bias": int(tiler.has_bias),
        "trans_length": 0 if tiler.chip.has_split_cores else largest_block,
        "share_l1_size": uses["L1"].used,
        "share_l0c_size": uses["L0C"].allocations[0].bytes,
        "share_ub_size": uses["UB"].used,
    }
