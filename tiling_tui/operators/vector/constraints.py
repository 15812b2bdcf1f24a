"""When an elementwise tiling is legal. None of these divides by a field, so a tiling of zeros can be judged too."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.operators import common_rules
from tiling_tui.operators.common_rules import ub_constraint
from tiling_tui.operators.interface import Allocation, Constraint, Values
from tiling_tui.operators.vector.problem import VectorProblem
from tiling_tui.terms.arithmetic import Number, Truth, ceil_div, choose, elements_in_step

MOST_LISTED = 16
"""More inputs or outputs than this are budgeted as one entry."""


def tensor_names(prefix: str, count: int) -> list[str]:
    return [prefix] if count == 1 or count > MOST_LISTED else [f"{prefix}{index}" for index in range(count)]


def queues(problem: VectorProblem, values: Values, prefix: str, count: int) -> list[Allocation]:
    names = tensor_names(prefix, count)
    size = values["tile_length"] * BYTES[problem.dtype]
    return [Allocation(name, size, values["buf_num"] * (count // len(names))) for name in names]


def vector_buffers(problem: VectorProblem, values: Values) -> list[Allocation]:
    temporaries = [
        Allocation(f"tmp{index}", values["tile_length"] * BYTES[dtype])
        for index, dtype in enumerate(problem.temp_buf_dtypes)
    ]
    inputs, outputs = (
        queues(problem, values, "x", problem.num_inputs),
        queues(problem, values, "y", problem.num_outputs),
    )
    return inputs + outputs + temporaries


LOOP_FIELDS = ("tile_num", "buf_num", "tile_length")
PRODUCT_FIELDS = ("block_dim", *LOOP_FIELDS, "total_length")
SHARE_FIELDS = ("block_dim", "block_length", "last_block_length", "total_length")


def must_be_exact(problem: VectorProblem) -> bool:
    """A user's own tiling vouches for tail handling only by giving `last_block_length`."""
    if problem.handles_tails is not None:
        return not problem.handles_tails
    return problem.tiling is not None and "last_block_length" not in problem.tiling


def round_length(values: Values) -> Number:
    """One tile for each buffer."""
    return values["buf_num"] * values["tile_length"]


def loop_length(values: Values) -> Number:
    """What one core goes through when it treats every tile as full."""
    return values["tile_num"] * round_length(values)


def is_exact(values: Values) -> Truth:
    return values["block_dim"] * loop_length(values) == values["total_length"]


def vector_rules(problem: VectorProblem) -> list[Constraint]:
    return [
        *map(common_rules.at_least_one, ("block_dim", "tile_num", "tile_length")),
        common_rules.buffer_count(),
        common_rules.core_limit(problem),
        vector_ub(problem),
        common_rules.tile_alignment(problem, "tile_length", BYTES[problem.dtype]),
        _core_alignment(problem),
        *([_no_tails(problem)] if must_be_exact(problem) else []),
        *_COVERAGE,
    ]


def vector_ub(problem: VectorProblem) -> Constraint:
    return ub_constraint(problem, partial(vector_buffers, problem), ("tile_length", "buf_num"))


def _core_alignment(problem: VectorProblem) -> Constraint:
    element_bytes, step = BYTES[problem.dtype], problem.hardware.DATABLOCK_SIZE
    return Constraint(
        "vector-core-alignment",
        ("block_dim", "block_length"),
        lambda v: (v["block_dim"] == 1) | (v["block_length"] % elements_in_step(step, element_bytes) == 0),
        lambda v: common_rules.alignment_facts(v, "block_length", element_bytes, step),
        ("DATABLOCK_SIZE",),
    )


def _no_tails(problem: VectorProblem) -> Constraint:
    return Constraint(
        "vector-no-tails",
        PRODUCT_FIELDS,
        is_exact,
        lambda v: _product_facts(v) | common_rules.indivisible_facts(problem, v, "total_length", BYTES[problem.dtype]),
    )


def _shared_out(values: Values) -> Number:
    return (values["block_dim"] - 1) * values["block_length"] + values["last_block_length"]


def _product_facts(values: Mapping[str, int]) -> dict[str, Any]:
    facts = {field: values[field] for field in PRODUCT_FIELDS}
    return facts | {"covered": values["block_dim"] * loop_length(values)}


def _share_facts(values: Mapping[str, int], **more: Any) -> dict[str, Any]:
    return {field: values[field] for field in SHARE_FIELDS} | more


def _idle_core_facts(values: Mapping[str, int]) -> dict[str, Any]:
    start = (values["block_dim"] - 1) * values["block_length"]
    if start < values["total_length"]:
        return _share_facts(values, variant="last_block_length")
    return _share_facts(values, last_start=start)


def _tile_count_facts(values: Mapping[str, int]) -> dict[str, Any]:
    facts = {field: values[field] for field in (*LOOP_FIELDS, "block_length")}
    return facts | {"expected": ceil_div(values["block_length"], max(round_length(values), 1))}


NO_EMPTY_ROUND = Constraint(
    "vector-no-empty-round",
    (*LOOP_FIELDS, "total_length"),
    lambda v: loop_length(v) - round_length(v) < v["total_length"],
    lambda v: {"variant": "empty_round", **{field: v[field] for field in (*LOOP_FIELDS, "total_length")}},
)
"""A lone core's share may be padded, but not by a whole turn of its loop."""

_COVERAGE = (
    Constraint("vector-last-core", ("last_block_length",), lambda v: v["last_block_length"] >= 1, _idle_core_facts),
    Constraint(
        "vector-coverage",
        SHARE_FIELDS,
        lambda v: _shared_out(v) == v["total_length"],
        lambda v: _share_facts(v, covered=_shared_out(v)),
    ),
    Constraint(
        "vector-coverage",
        ("block_length", "last_block_length"),
        lambda v: v["last_block_length"] <= v["block_length"],
        lambda v: _share_facts(v, variant="long_last", covered=v["block_dim"] * v["block_length"]),
    ),
    Constraint(
        "vector-tile-count",
        (*LOOP_FIELDS, "block_length"),
        lambda v: (loop_length(v) - round_length(v) < v["block_length"]) & (v["block_length"] <= loop_length(v)),
        _tile_count_facts,
    ),
    Constraint(
        "vector-exact-flag",
        (*PRODUCT_FIELDS, "exact"),
        lambda v: v["exact"] == choose(is_exact(v), 1, 0),
        lambda v: {"variant": "exact", "exact": bool(v["exact"]), **_product_facts(v)},
    ),
)
