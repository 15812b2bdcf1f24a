"""Pins, conditions and the kernel's own buffers, in the same form as the hardware rules."""

from tiling_tui.base.terms import Number, larger, round_up
from tiling_tui.operators.interface import Constraint, Values
from tiling_tui.problem.expressions import Expression
from tiling_tui.problem.problems import Problem, UbBuffer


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
