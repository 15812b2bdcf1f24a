"""The capacity of the Unified Buffer, for every operator type."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tiling_tui.base.terms import Number, round_up
from tiling_tui.operators.interface import Allocation, Constraint, MemoryUse, Values
from tiling_tui.operators.user_constraints import own_buffer_bytes, own_ub_fields
from tiling_tui.problem.problems import Problem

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


def ub_constraint(problem: Problem, buffers: Buffers = no_buffers, fields: Sequence[str] = ()) -> Constraint:
    """`fields` are those that `buffers` reads."""

    def needed(values: Values) -> Number:
        return sum(size * copies for _, size, copies in ub_allocations(problem, values, buffers))

    def facts(values: Mapping[str, int]) -> dict[str, Any]:
        use = ub_use(problem, values, buffers)
        return {"arithmetic": arithmetic(use), "bytes_needed": use.used, "bytes_available": use.available}

    return Constraint(
        name="ub",
        fields=tuple(dict.fromkeys((*fields, *own_ub_fields(problem)))),
        holds=lambda values: needed(values) <= problem.hardware.UB_SIZE,
        facts=facts,
        hardware_fields=("UB_SIZE", "UB_ALIGN"),
        needed=needed,
    )


def arithmetic(use: MemoryUse) -> str:
    """Such as `2 x 65536 (x) + 131072 (tmp)`."""
    return " + ".join(
        f"{size} ({name})" if copies == 1 else f"{copies} x {size} ({name})" for name, size, copies in use.allocations
    )
