"""The logical positions of TPosition, and the memories behind them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tiling_tui.chips.table import Chip
from tiling_tui.interpreter.model import Model

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

_MEMORIES = {
    "GM": "GM", "A1": "L1", "A2": "L0A", "B1": "L1", "B2": "L0B", "C1": "L1", "C2": "BT", "CO1": "L0C", "CO2": "UB",
    "VECIN": "UB", "VECOUT": "UB", "VECCALC": "UB", "SPM": "L1", "TSCM": "L1", "C2PIPE2GM": "FP", "C2PIPE2LOCAL": "FP",
    "MAX": "UB",
}  # fmt: skip
POSITIONS = tuple(_MEMORIES)
_NUMBERS = {name: number for number, name in enumerate(POSITIONS)}

model = Model()
TPOSITION = model.enum("TPosition", _NUMBERS | {"LCM": _NUMBERS["VECCALC"], "SHM": _NUMBERS["SPM"]})
model.alias("QuePosition", TPOSITION)


def position_name(m: Machine, position: Any) -> str:
    if not 0 <= position < len(POSITIONS):
        raise m.state.undecided()
    return POSITIONS[int(position)]


def memory_of(m: Machine, position: Any) -> str:
    return _MEMORIES[position_name(m, position)]


def memory_size(chip: Chip, memory: str) -> int:
    """Where the memory ends. One whose size is not known has no end."""
    if memory == "UB":
        return chip.ub_end
    size: int = getattr(chip.hardware, f"{memory}_SIZE", 0)
    return size + (chip.reserved_bytes if memory == "L1" else 0) if size else 2**32
