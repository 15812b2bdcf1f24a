"""The UB buffers of an elementwise kernel, in the order in which it sets them up."""

from tiling_tui.base.dtypes import BYTES
from tiling_tui.operators.interface import Allocation, Values
from tiling_tui.problem.problems import VectorProblem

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
