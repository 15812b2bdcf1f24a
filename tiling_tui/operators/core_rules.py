"""The rules that every tiling for the vector cores obeys, whatever its operator."""

from collections.abc import Mapping
from typing import Any

from tiling_tui.operators.interface import Constraint
from tiling_tui.operators.sizes import elements_in_step, tile_step_bytes
from tiling_tui.problem.problems import Problem

BUFFER_COUNTS = (1, 2)


def at_least_one(field: str) -> Constraint:
    return Constraint("vector-field", (field,), lambda v: v[field] >= 1, lambda v: {"field": field, "value": v[field]})


def buffer_count() -> Constraint:
    return Constraint(
        "vector-field",
        ("buf_num",),
        lambda v: (v["buf_num"] >= BUFFER_COUNTS[0]) & (v["buf_num"] <= BUFFER_COUNTS[-1]),
        lambda v: {"variant": "buf_num", "field": "buf_num", "value": v["buf_num"]},
    )


def core_limit(problem: Problem) -> Constraint:
    cores = problem.hardware.aiv_core_num
    return Constraint(
        "vector-cores",
        ("block_dim",),
        lambda v: v["block_dim"] <= cores,
        lambda v: {"block_dim": v["block_dim"], "cores": cores},
        ("aiv_core_num",),
    )


def tile_alignment(problem: Problem, field: str, element_bytes: int) -> Constraint:
    step = tile_step_bytes(problem.hardware)
    return Constraint(
        "vector-tile-alignment",
        (field,),
        lambda v: v[field] % elements_in_step(step, element_bytes) == 0,
        lambda v: alignment_facts(v, field, element_bytes, step),
        ("UB_ALIGN", "DATABLOCK_SIZE"),
    )


def indivisible_facts(problem: Problem, values: Mapping[str, int], field: str, element_bytes: int) -> dict[str, Any]:
    """When no aligned tile can divide a length, that is the thing to say. Empty otherwise."""
    facts = alignment_facts(values, field, element_bytes, tile_step_bytes(problem.hardware))
    return {**facts, "variant": "indivisible"} if facts["value"] % facts["multiple"] else {}


def alignment_facts(values: Mapping[str, int], field: str, element_bytes: int, step: int) -> dict[str, Any]:
    return {
        "field": field,
        "value": values[field],
        "element_bytes": element_bytes,
        "bytes": values[field] * element_bytes,
        "alignment": step,
        "multiple": elements_in_step(step, element_bytes),
    }
