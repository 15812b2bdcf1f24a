"""When an elementwise tiling is legal. None of these divides by a field, so a tiling of zeros can be judged too."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from math import lcm
from typing import Any

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.chips.table import tile_step_bytes
from tiling_tui.operators import common_rules
from tiling_tui.operators.calls import REPEAT_BYTES
from tiling_tui.operators.common_rules import is_left_to_us, ub_constraint, user_constraints
from tiling_tui.operators.interface import Allocation, Constraint, Values
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.vector.plan import MASK, MOST_LISTED, SCRATCH, Plan, tensor_names
from tiling_tui.operators.vector.problem import VectorProblem
from tiling_tui.terms.arithmetic import Number, Truth, ceil_div, choose, elements_in_step, larger


def queues(values: Values, prefix: str, dtypes: Sequence[str]) -> list[Allocation]:
    if len(dtypes) > MOST_LISTED:
        counts = Counter(dtypes)
        tensors = [(prefix if len(counts) == 1 else f"{prefix}_{dtype}", dtype, n) for dtype, n in counts.items()]
    else:
        tensors = [(name, dtype, 1) for name, dtype in zip(tensor_names(prefix, len(dtypes)), dtypes, strict=True)]
    return [Allocation(name, values["tile_length"] * BYTES[dtype], values["buf_num"] * n) for name, dtype, n in tensors]


def vector_buffers(problem: VectorProblem, plan: Plan, values: Values) -> list[Allocation]:
    """In the order in which the kernel sets them up."""
    length, (each, least) = values["tile_length"], plan.scratch
    temporaries = [(f"tmp{index}", dtype) for index, dtype in enumerate(problem.temp_buf_dtypes)]
    return [
        *queues(values, "x", problem.inputs),
        *queues(values, "y", problem.outputs),
        *(Allocation(name, length * BYTES[dtype]) for name, dtype in (*temporaries, *plan.work)),
        *([Allocation(MASK, length // 8)] if plan.compares else []),
        *([Allocation(SCRATCH, length * each + least if each else least)] if least else []),
    ]


def searched_plan(problem: VectorProblem) -> Plan:
    """The solver leaves room for high-level calls to work in one piece, and for arithmetic that `ops` does not name."""
    plan = problem.plan
    # A guess must not double the user's own temporaries, or rule out every exact tiling.
    is_in_the_way = plan.is_assumed and (problem.temp_buf_dtypes or (plan.compares and must_be_exact(problem)))
    return plan if is_left_to_us(problem) and not is_in_the_way else plan.lean()


def plan_for(problem: VectorProblem, tiling: Tiling) -> Plan:
    """The full plan wherever the tiling has room for it, but nothing is assumed of a user's own kernel."""
    plan = problem.plan
    is_invented = plan.is_assumed and plan.work and (problem.tiling is not None or plan != searched_plan(problem))
    fits = vector_ub(problem, plan).holds({**problem.shape, **tiling})
    return plan if fits and not is_invented else plan.lean()


def tile_step(problem: VectorProblem, plan: Plan) -> int:
    """Compare takes whole repeats only."""
    step = elements_in_step(tile_step_bytes(problem.hardware), problem.narrowest_bytes)
    compared = [BYTES[step.dtype] for step in plan.steps if step.target == MASK]
    return lcm(step, *(REPEAT_BYTES // size for size in compared))


LOOP_FIELDS = ("tile_num", "buf_num", "tile_length")
PRODUCT_FIELDS = ("block_dim", *LOOP_FIELDS, "total_length")
SHARE_FIELDS = ("block_dim", "block_length", "last_block_length", "total_length")


def must_be_exact(problem: VectorProblem) -> bool:
    """A user's own tiling vouches for tail handling only by giving `last_block_length`."""
    if problem.handles_tails is not None:
        return not problem.handles_tails
    return problem.tiling is not None and "last_block_length" not in problem.tiling


def counts_every_tile(problem: VectorProblem) -> bool:
    """Whether a user's `tile_num` is the count of the loop itself. In the Add sample it is that over `buf_num`."""
    given = problem.tiling or {}
    if min(given.get(field, 0) for field in ("block_dim", "tile_num", "tile_length")) < 1 or given.get("buf_num") != 2:
        return False
    share = ceil_div(problem.total_length, given["block_dim"])
    if given["block_dim"] > 1 and "last_block_length" in given:
        share = (problem.total_length - given["last_block_length"]) // (given["block_dim"] - 1)
    share = given.get("block_length", share)
    tiles = ceil_div(share, given["tile_length"])
    is_whole = given["block_dim"] * share == problem.total_length and share % given["tile_length"] == 0
    return bool(tiles == given["tile_num"] and (is_whole or (tiles > 1 and not must_be_exact(problem))))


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
        vector_ub(problem, problem.plan.lean()),
        common_rules.tile_alignment(problem, "tile_length", problem.narrowest_bytes),
        *_whole_repeats(problem, problem.plan.lean()),
        _core_alignment(problem),
        *([_no_tails(problem)] if must_be_exact(problem) else []),
        *_COVERAGE,
    ]


def vector_space(problem: VectorProblem) -> list[Constraint]:
    plan, lean = searched_plan(problem), problem.plan.lean()
    roomy = (
        [vector_ub(problem, plan)]
        if (plan.work, plan.scratch, plan.selects) != (lean.work, lean.scratch, lean.selects)
        else []
    )
    # With too many tensors for single buffers too, the user's kernel must share queues, and gets a warning.
    avoidable = [
        rule for rule in queue_limits(problem) if rule.holds({"buf_num": 1}) and not rule.holds({"buf_num": 2})
    ]
    whole_repeats = _whole_repeats(problem, plan) if plan.is_assumed else []
    is_asked_for = any("buf_num" in demand.fields for demand in user_constraints(problem))
    return [NO_EMPTY_ROUND, *roomy, *whole_repeats, *([] if is_asked_for else avoidable)]


def vector_ub(problem: VectorProblem, plan: Plan) -> Constraint:
    buffers = partial(vector_buffers, problem, plan)
    return ub_constraint(problem, buffers, ("tile_length", "buf_num"), selects=plan.selects)


def queue_limits(problem: VectorProblem) -> list[Constraint]:
    """A buffer of a queue holds one of the core's few events."""
    traits, plan = problem.chip.traits, problem.plan.lean()

    def limit(tensors: int, others: int, most: int, **facts: str) -> Constraint:
        figures = {"tensors": tensors, "limit": most, "soc": problem.chip.soc, **facts}
        return Constraint(
            "vector-queues",
            ("buf_num",),
            lambda v: tensors * v["buf_num"] + others <= most,
            lambda v: {**figures, "buf_num": v["buf_num"], "count": tensors * v["buf_num"] + others},
        )

    inputs, outputs = len(problem.inputs), len(problem.outputs)
    single = len(problem.temp_buf_dtypes) + len(plan.work) + plan.compares + bool(plan.scratch[1])
    return [
        limit(inputs, 0, traits.queue_buffers, variant="tiling", position="VECIN"),
        limit(outputs, 0, traits.queue_buffers, variant="tiling", position="VECOUT"),
        limit(
            inputs + outputs,
            single + sum(own.copies for own in problem.ub_buffers),
            traits.kernel_buffers,
            variant="total",
        ),
    ]


def _whole_repeats(problem: VectorProblem, plan: Plan) -> list[Constraint]:
    step = tile_step(problem, plan)
    rule = Constraint(
        "vector-tile-alignment",
        ("tile_length",),
        lambda v: v["tile_length"] % step == 0,
        lambda v: {"variant": "compare", "field": "tile_length", "value": v["tile_length"], "multiple": step},
    )
    return [rule] if plan.compares else []


def _core_alignment(problem: VectorProblem) -> Constraint:
    element_bytes, step = problem.narrowest_bytes, problem.hardware.DATABLOCK_SIZE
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
        (lambda v: is_exact(v) | _whole_tiles(v)) if counts_every_tile(problem) else is_exact,
        lambda v: (
            _product_facts(v) | common_rules.indivisible_facts(problem, v, "total_length", problem.narrowest_bytes)
        ),
    )


def _whole_tiles(values: Values) -> Truth:
    """An odd count of tiles leaves no tail in a loop that counts each one."""
    is_even = values["block_dim"] * values["block_length"] == values["total_length"]
    return is_even & (values["block_length"] % larger(values["tile_length"], 1) == 0)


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
