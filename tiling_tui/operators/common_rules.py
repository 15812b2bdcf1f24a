"""The rules that operator types share: the vector cores', UB's capacity, and the user's pins and conditions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tiling_tui.chips.table import Chip, tile_step_bytes
from tiling_tui.operators.interface import Allocation, Constraint, MemoryUse, Values
from tiling_tui.operators.problems import Objection, Problem, UbBuffer
from tiling_tui.terms.arithmetic import Number, elements_in_step, larger, round_up
from tiling_tui.terms.expressions import Expression

BUFFER_COUNTS = (1, 2)


def doubtful_dtype(chip: Chip, field: str, dtype: str) -> list[Objection]:
    doubt = Objection("dtype-doubtful", {"field": field, "chip": chip.soc}, None, [field], [(field, "float16")])
    return [doubt] if dtype in chip.traits.lacks_dtypes else []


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


def pin_constraint(field: str, value: int) -> Constraint:
    return Constraint("pin", (field,), lambda v: v[field] == value, lambda v: {"field": field, "pinned": value})


def condition_constraint(condition: Expression) -> Constraint:
    fields = tuple(sorted(condition.names))
    return Constraint(
        "require", fields, condition.evaluate, lambda v: {"condition": condition.text, **{f: v[f] for f in fields}}
    )


def user_constraints(problem: Problem) -> list[Constraint]:
    pins = [pin_constraint(field, value) for field, value in problem.fixed.items()]
    return pins + [condition_constraint(condition) for condition in problem.require]


def own_buffer_bytes(problem: Problem, buffer: UbBuffer, values: Values) -> Number:
    """One copy, rounded up as InitBuffer does."""
    return round_up(larger(buffer.bytes.evaluate(values), 0), problem.hardware.UB_ALIGN)


def own_ub_fields(problem: Problem) -> tuple[str, ...]:
    return tuple(sorted({name for buffer in problem.ub_buffers for name in buffer.bytes.names}))


Buffers = Callable[[Values], Sequence[Allocation]]
"""The buffers that an operator type itself holds in UB, before rounding. Their sizes may be symbolic."""


def no_buffers(values: Values) -> Sequence[Allocation]:
    return ()


def ub_allocations(problem: Problem, values: Values, buffers: Buffers = no_buffers) -> list[Allocation]:
    """The type's buffers and then the kernel's own, each rounded up as InitBuffer does."""
    unit = problem.hardware.UB_ALIGN
    built_in = [Allocation(name, round_up(size, unit), copies) for name, size, copies in buffers(values)]
    own = [Allocation(own.name, own_buffer_bytes(problem, own, values), own.copies) for own in problem.ub_buffers]
    return built_in + own


def ub_use(problem: Problem, tiling: Values, buffers: Buffers = no_buffers) -> MemoryUse:
    allocations = ub_allocations(problem, {**problem.shape, **tiling}, buffers)
    return MemoryUse("UB", problem.hardware.UB_SIZE, tuple(allocations))


def ub_constraint(
    problem: Problem, buffers: Buffers = no_buffers, fields: Sequence[str] = (), *, selects: bool = False
) -> Constraint:
    """`fields` are those that `buffers` reads. A kernel that `selects` must stay below Select's scratch space."""
    reserved = select_scratch(problem) if selects else ()
    limit = problem.hardware.UB_SIZE - sum(allocation.bytes for allocation in reserved)

    def needed(values: Values) -> Number:
        return sum(size * copies for _, size, copies in ub_allocations(problem, values, buffers))

    def facts(values: Mapping[str, int]) -> dict[str, Any]:
        use = ub_use(problem, values, buffers)
        sums = {"arithmetic": arithmetic(use), "bytes_needed": use.used, "bytes_available": limit}
        return sums | ({"variant": "select"} if reserved else {})

    return Constraint(
        name="ub",
        fields=tuple(dict.fromkeys((*fields, *own_ub_fields(problem)))),
        holds=lambda values: needed(values) <= limit,
        facts=facts,
        # Neither a larger UB_SIZE nor the bytes held back from it would move the scratch space.
        hardware_fields=("UB_ALIGN",) if reserved else ("UB_SIZE", "UB_ALIGN"),
        needed=needed,
    )


def select_scratch(problem: Problem) -> tuple[Allocation, ...]:
    """The end of UB, on the chips where Select takes it for itself."""
    traits = problem.chip.traits
    size = problem.hardware.UB_SIZE - (traits.scratch_start or 0)
    return (Allocation("select_scratch", size),) if "Select" in traits.scratch_calls and size > 0 else ()


def ub_budget(problem: Problem, tiling: Values, buffers: Buffers, *, selects: bool) -> MemoryUse:
    use = ub_use(problem, tiling, buffers)
    return use._replace(allocations=use.allocations + select_scratch(problem)) if selects else use


def listed_buffers(use: MemoryUse) -> list[dict[str, Any]]:
    return [{"name": name, "bytes": size, "count": copies} for name, size, copies in use.allocations]


def pads_copies(problem: Problem, dtypes: Iterable[str]) -> bool:
    """Whether DataCopyPad can move these tensors. DataCopy moves only whole blocks."""
    return all(problem.chip.traits.computes("DataCopyPad", dtype) for dtype in dtypes)


def is_left_to_us(problem: Problem) -> bool:
    """What is only a preference must not make a user's own demands impossible."""
    return not (problem.fixed or problem.require or problem.ub_buffers)


def arithmetic(use: MemoryUse) -> str:
    """Such as `2 x 65536 (x) + 131072 (tmp)`."""
    return " + ".join(
        f"{size} ({name})" if copies == 1 else f"{copies} x {size} ({name})" for name, size, copies in use.allocations
    )
