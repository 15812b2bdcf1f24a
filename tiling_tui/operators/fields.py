"""The fields of a problem document: what describes one, and those that every operator type has.

The catalogue words each one: `fields.NAME.help` and `fields.NAME.detail`, and `fields.NAME.speed` for a result field.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.chips.table import HARDWARE_FIELDS

MAX_DIMENSION = 2**31 - 1
MAX_TOTAL_LENGTH = 2**48
MAX_CORES = 4096
MAX_BUFFER_BYTES = 2**30
MAX_MEMORY_BYTES = 2**48
MAX_BUFFER_COUNT = 1024
MAX_TIMEOUT_MS = 2**31 - 1

FieldKind = Literal[
    "id", "soc", "choice", "flag", "count", "bytes", "milliseconds", "norm", "ratio", "dtype", "dtypes", "ops",
    "pins", "conditions", "buffers", "tiling",
]  # fmt: skip
Group = Literal["document", "shape", "types", "kernel", "hardware", "search"]

DTYPES = tuple(BYTES)
CORE_FIELDS = ("aic_core_num", "aiv_core_num")
BUFFER_FIELDS = ("L0A_SIZE", "L0B_SIZE", "L0C_SIZE", "L1_SIZE", "UB_SIZE", "BT_SIZE", "FP_SIZE")


class Field(NamedTuple):
    name: str
    kind: FieldKind
    group: Group
    default: Any = None
    """The registry takes it from the problem's class. None when there is none, or when the chip supplies it."""
    required: bool = False
    choices: tuple[str, ...] = ()
    minimum: int = 1
    maximum: int = MAX_DIMENSION
    original: bool = False
    """Whether the original solver reads it."""
    aliases: Mapping[str, str] = {}
    """Other words for its choices."""
    follows: str | None = None
    """The field whose value the wizard gives it until it is set. A file keeps the original's default."""


def dtype_field(name: str, *, original: bool = False, follows: str | None = None) -> Field:
    return Field(name, "dtype", "types", choices=DTYPES, original=original, follows=follows)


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


COMMON_FIELDS = {
    field.name: field
    for field in (
        Field("id", "id", "document"),
        Field("type", "choice", "document", required=True, original=True),
        Field("soc", "soc", "document"),
        Field("handles_tails", "flag", "kernel"),
        Field("fixed", "pins", "kernel"),
        Field("require", "conditions", "kernel"),
        Field("ub_buffers", "buffers", "kernel"),
        Field("tiling", "tiling", "kernel"),
        *map(_hardware_field, HARDWARE_FIELDS),
        Field("cache", "choice", "search", choices=("warm", "cold")),
        Field("tolerance", "ratio", "search"),
        Field("optimize", "flag", "search", original=True),
        Field("timeout_ms", "milliseconds", "search", minimum=0, maximum=MAX_TIMEOUT_MS, original=True),
    )
}

REPORT_FIELDS = (
    "status", "optimal", "estimate", "buffers", "buckets", "findings", "repair", "repair_applicability",
    "solve_time_ms", "range", "batch_mode", "batches_per_core",
)  # fmt: skip
"""The members of a result besides its type's result fields."""
