"""Every field of a problem document. The reader, the wizard, `validate` and `explain` all work from this table.

The catalogue words each one: `fields.NAME.help` and `fields.NAME.detail`, and `fields.NAME.speed` for a result field.
"""

from functools import cache
from typing import Any, Literal, NamedTuple

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.chips.table import HARDWARE_FIELDS
from tiling_tui.operators.problems import DEFAULT_TIMEOUT_MS, PROBLEM_TYPES

MAX_DIMENSION = 2**31 - 1
MAX_TOTAL_LENGTH = 2**48
MAX_CORES = 4096
MAX_BUFFER_BYTES = 2**30
MAX_MEMORY_BYTES = 2**48
MAX_BUFFER_COUNT = 1024
MAX_TIMEOUT_MS = 2**31 - 1

Kind = Literal[
    "id", "soc", "choice", "flag", "count", "bytes", "milliseconds", "norm", "dtype", "dtypes", "ops",
    "pins", "conditions", "buffers", "tiling",
]  # fmt: skip
Group = Literal["document", "shape", "types", "kernel", "hardware", "search"]

ALL_TYPES = tuple(PROBLEM_TYPES)
DTYPES = tuple(BYTES)
CORE_FIELDS = ("aic_core_num", "aiv_core_num")
BUFFER_FIELDS = ("L0A_SIZE", "L0B_SIZE", "L0C_SIZE", "L1_SIZE", "UB_SIZE", "BT_SIZE", "FP_SIZE")


class Field(NamedTuple):
    name: str
    kind: Kind
    group: Group
    types: tuple[str, ...] = ALL_TYPES
    default: Any = None
    """None when there is none, or when the chip supplies it. int8 inputs make `c_dtype` and `bias_dtype` int32."""
    required: bool = False
    choices: tuple[str, ...] = ()
    minimum: int = 1
    maximum: int = MAX_DIMENSION
    original: bool = False
    """Whether the original solver reads it."""


def _hardware_field(name: str) -> Field:
    field = Field(name, "bytes", "hardware", maximum=MAX_BUFFER_BYTES, original=True)
    if name in CORE_FIELDS:
        return field._replace(kind="count", maximum=MAX_CORES)
    if name in ("FRACTAL_DIM", "CUBE_OPS_PER_CYCLE"):
        return field._replace(kind="count")
    if name in ("L2_SIZE", "HBM_SIZE"):
        return field._replace(minimum=0, maximum=MAX_MEMORY_BYTES)
    # Some chips have no cube buffers or no bias table at all.
    return field._replace(minimum=0) if name in BUFFER_FIELDS else field


_MATMUL, _VECTOR, _ROWS = ("matmul",), ("vector",), ("reduce", "pdist")

FIELDS: dict[str, Field] = {
    field.name: field
    for field in (
        Field("id", "id", "document"),
        Field("type", "choice", "document", required=True, choices=ALL_TYPES, original=True),
        Field("soc", "soc", "document"),
        *(Field(name, "count", "shape", _MATMUL, required=True, original=True) for name in "MNK"),
        Field("total_length", "count", "shape", _VECTOR, required=True, maximum=MAX_TOTAL_LENGTH, original=True),
        Field("rows", "count", "shape", _ROWS, required=True),
        Field("cols", "count", "shape", _ROWS, required=True),
        Field("a_dtype", "dtype", "types", _MATMUL, "float16", choices=DTYPES, original=True),
        Field("b_dtype", "dtype", "types", _MATMUL, "float16", choices=DTYPES, original=True),
        Field("c_dtype", "dtype", "types", _MATMUL, "float32", choices=DTYPES, original=True),
        Field("has_bias", "flag", "types", _MATMUL, False, original=True),
        Field("bias_dtype", "dtype", "types", _MATMUL, "float32", choices=DTYPES),
        Field("trans_a", "flag", "types", _MATMUL, False),
        Field("trans_b", "flag", "types", _MATMUL, False),
        Field("dequant", "choice", "types", _MATMUL, choices=("scalar", "tensor")),
        Field("dtype", "dtype", "types", _VECTOR + _ROWS, "float16", choices=DTYPES, original=True),
        Field("num_inputs", "count", "types", _VECTOR, 2, minimum=0, maximum=MAX_BUFFER_COUNT, original=True),
        Field("num_outputs", "count", "types", _VECTOR, 1, maximum=MAX_BUFFER_COUNT, original=True),
        Field("temp_buf_dtypes", "dtypes", "types", _VECTOR, (), choices=DTYPES, original=True),
        Field("ops", "ops", "types", _VECTOR, ()),
        Field("op", "choice", "types", ("reduce",), "sum", choices=("sum", "max", "min")),
        Field("p", "norm", "types", ("pdist",), 2),
        Field("kernel", "choice", "kernel", _MATMUL, "cube", choices=("cube", "mix")),
        Field("handles_tails", "flag", "kernel"),
        Field("fixed", "pins", "kernel"),
        Field("require", "conditions", "kernel", default=()),
        Field("ub_buffers", "buffers", "kernel", default=()),
        Field("tiling", "tiling", "kernel"),
        *map(_hardware_field, HARDWARE_FIELDS),
        Field("extended", "flag", "search", _MATMUL, False),
        Field("optimize", "flag", "search", default=True, original=True),
        Field(
            "timeout_ms", "milliseconds", "search",
            default=DEFAULT_TIMEOUT_MS, minimum=0, maximum=MAX_TIMEOUT_MS, original=True,
        ),
    )
}  # fmt: skip

RESULT_FIELDS = tuple(dict.fromkeys(name for kind in PROBLEM_TYPES.values() for name in kind.result_fields))
REPORT_FIELDS = (
    "status", "optimal", "estimate", "buffers", "findings", "repair", "repair_applicability", "solve_time_ms",
)  # fmt: skip
"""The other members of a result."""


@cache
def fields_of(problem_type: str) -> tuple[Field, ...]:
    """In the order in which a document is written."""
    return tuple(field for field in FIELDS.values() if problem_type in field.types)
