"""The result fields that code writes into the TCubeTiling after GetTiling."""

import re
from functools import lru_cache

from tiling_tui.hostcode.arithmetic import is_number
from tiling_tui.hostcode.places import CodeFile
from tiling_tui.hostcode.trace import Attempt, Write, are_compatible, plain_field
from tiling_tui.problem.problems import SCHEDULES, MatmulProblem

RESULT_FIELDS = {plain_field(field): field for field in MatmulProblem.result_fields}

_ROUND_ROBIN = re.compile(r"round[ _-]?robin", re.IGNORECASE)


def last_writes(attempt: Attempt) -> dict[str, Write]:
    writes = (write for write in attempt.writes if are_compatible(attempt.call.conditions, write.conditions))
    return {RESULT_FIELDS[write.field]: write for write in writes if write.field in RESULT_FIELDS}


def written_values(attempt: Attempt) -> dict[str, int]:
    """The values that are sure to be written, and the kernel's schedule."""
    sure = {field: write for field, write in last_writes(attempt).items() if _is_sure(write, attempt)}
    values = {field: int(write.operand.value or 0) for field, write in sure.items()}
    return values | {"schedule": SCHEDULES.index(_schedule(attempt.call.place.file))}


def _is_sure(write: Write, attempt: Attempt) -> bool:
    taken = {condition.branch for condition in attempt.call.conditions}
    always = all(condition.is_remainder or condition.branch in taken for condition in write.conditions)
    return always and is_number(write.operand.value) and not write.operand.origins


@lru_cache(maxsize=1)
def _schedule(file: CodeFile) -> str:
    """No setter states it, but code for a kernel that deals out shares in turn says so by name."""
    return "round_robin" if _ROUND_ROBIN.search(file.text) else "static"
