"""What a vector problem's `ops` cost: the 2026-07 constants, with every repeat that the chip really runs."""

from tiling_tui.core.text import Text, text
from tiling_tui.cycles import lowering
from tiling_tui.cycles.calibrations import JULY
from tiling_tui.cycles.instructions import INSTRUCTIONS, Signature
from tiling_tui.cycles.lowering import total_cycles
from tiling_tui.terms.arithmetic import ceil_div

VECTOR_OPS = tuple(name for name, instruction in INSTRUCTIONS.items() if instruction.lower)

_REDUCTIONS = (lowering.row_reduction, lowering.column_sum, lowering.column_extreme)


def op_refusal(op: str, dtype: str) -> Text | None:
    """Why the operation cannot be priced for this canonical dtype, if it cannot."""
    if op not in VECTOR_OPS:
        return text("cycles.not_a_vector_op", op=op)
    if _signature(op, dtype) is None:
        taken = list(dict.fromkeys(signature[-1] for signature in INSTRUCTIONS[op].signatures))
        return text("cycles.op_types", op=op, dtype=dtype, taken=taken)
    return None


def vector_op_cycles(op: str, dtype: str, elements: int) -> int:
    """On a tile rounded up to whole repeats, so that more elements never cost less. Raises ValueError if refused."""
    instruction, signature = INSTRUCTIONS.get(op), _signature(op, dtype)
    if not (instruction and instruction.lower and signature):
        raise ValueError(f"{op} cannot be priced for {dtype}")
    tile = lowering.Tile(1, 1, signature, JULY)
    repeats = max(ceil_div(elements, tile.per_repeat), 1)
    rows = repeats if instruction.lower in _REDUCTIONS else 1
    tile = tile._replace(rows=rows, cols=repeats // rows * tile.per_repeat)
    return total_cycles(instruction.lower(instruction.primitive, tile), JULY, with_missed=True)


def _signature(op: str, dtype: str) -> Signature | None:
    """A conversion is priced from this type to its most usual partner."""
    signatures = INSTRUCTIONS[op].signatures if op in INSTRUCTIONS else ()
    return next((signature for signature in signatures if signature[-1] == dtype), None)
