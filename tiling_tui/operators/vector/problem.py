"""The vector type: its fields, and the combinations of them that a chip cannot run."""

from collections.abc import Iterator
from dataclasses import dataclass

from tiling_tui.chips.table import Chip
from tiling_tui.operators.common_rules import doubtful_dtype
from tiling_tui.operators.fields import DTYPES, MAX_BUFFER_COUNT, MAX_TOTAL_LENGTH, Field, dtype_field
from tiling_tui.operators.problems import Document, Objection, Problem


@dataclass(frozen=True, kw_only=True)
class VectorProblem(Problem):
    type = "vector"
    package = __package__
    own_fields = (
        Field("total_length", "count", "shape", required=True, maximum=MAX_TOTAL_LENGTH, original=True),
        dtype_field("dtype", original=True),
        Field("num_inputs", "count", "types", minimum=0, maximum=MAX_BUFFER_COUNT, original=True),
        Field("num_outputs", "count", "types", maximum=MAX_BUFFER_COUNT, original=True),
        Field("temp_buf_dtypes", "dtypes", "types", choices=DTYPES, original=True),
        Field("ops", "ops", "types"),
    )
    shape_fields = ("total_length",)
    original_results = ("block_dim", "tile_num", "buf_num", "tile_length")
    result_fields = (*original_results, "block_length", "last_block_length", "exact")
    examples = ("tile_length % 128 == 0", "tile_length * 4")

    total_length: int
    dtype: str = "float16"
    num_inputs: int = 2
    num_outputs: int = 1
    temp_buf_dtypes: tuple[str, ...] = ()
    ops: tuple[str, ...] = ()

    @classmethod
    def objections(cls, given: Document, complete: Document, chip: Chip) -> Iterator[Objection]:
        from tiling_tui.cycles.pricing import op_refusal

        for index, op in enumerate(complete["ops"]):
            if refusal := op_refusal(op, complete["dtype"]):
                facts = {
                    "field": (label := f"ops[{index}]"),
                    "value": op,
                    "dtype": complete["dtype"],
                    "reason": refusal,
                }
                yield Objection("op-unsupported", facts, None, [label], [(label, None)])
        yield from doubtful_dtype(chip, "dtype", complete["dtype"])
