"""The result fields that code writes into the TCubeTiling after GetTiling."""

from tiling_tui.cann.gettiling.calls import plain_spelling
from tiling_tui.cann.hostcode.trace import Attempt, FieldWrite, MissingValue, are_compatible
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.problems import SCHEDULES

RESULT_FIELDS = {plain_spelling(field): field for field in MatmulProblem.result_fields}


def last_writes(attempt: Attempt) -> dict[str, FieldWrite]:
    writes = (write for write in attempt.writes if are_compatible(attempt.call.conditions, write.conditions))
    return {RESULT_FIELDS[write.field]: write for write in writes if write.field in RESULT_FIELDS}


def written_values(attempt: Attempt) -> dict[str, int]:
    """The values that are sure to be written, and the kernel's schedule."""
    sure = {field: write for field, write in last_writes(attempt).items() if _is_sure(write, attempt)}
    values = {field: int(write.operand.value or 0) for field, write in sure.items()}
    return values | {"schedule": SCHEDULES.index(attempt.schedule)}


def depends_on(write: FieldWrite, attempt: Attempt) -> list[MissingValue]:
    """The unknown values that decide whether the write happens, and what it writes."""
    taken = {condition.branch for condition in attempt.call.conditions}
    undecided = (c for c in write.conditions if not c.is_remainder and c.branch not in taken)
    return [*(origin for condition in undecided for origin in condition.origins), *write.operand.origins]


def _is_sure(write: FieldWrite, attempt: Attempt) -> bool:
    return isinstance(write.operand.value, int) and not depends_on(write, attempt)
