"""The whole kernel API as one model for the interpreter."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiling_tui.cann.kernel import (
    buffers,
    copies,
    cube,
    high_level,
    matmul,
    overloads,
    positions,
    reductions,
    sorting,
    sync,
    system,
    tensors,
)
from tiling_tui.cann.kernel.memory import GlobalTensor, Region
from tiling_tui.chips.table import Chip
from tiling_tui.interpreter.model import Model
from tiling_tui.interpreter.values import Array, Cell, Pointer, Record

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

_TABLES_OF_CALLS = (copies, cube, high_level, reductions, sorting, sync, system)
"""Importing these fills `overloads.model`."""

KERNEL_MODEL = Model(
    *(part.model for part in (positions, tensors, buffers, matmul, overloads)),
    prelude=(Path(__file__).parent / "prelude.h").read_text(encoding="utf-8"),
)


def kernel_defines(chip: Chip) -> dict[str, str]:
    """The macros that the compiler sets for this chip."""
    traits = chip.traits
    defines = {
        "__CCE_AICORE__": traits.cce_aicore,
        "__NPU_ARCH__": traits.npu_arch,
        "TOTAL_UB_SIZE": chip.ub_end,
        "TMP_UB_OFFSET": traits.scratch_start or chip.ub_end,
        "TOTAL_VEC_LOCAL_SIZE": traits.scratch_start or chip.ub_end,
        "RESERVED_WORKSPACE": traits.kernel_workspace_bytes,
    }
    defines |= dict.fromkeys(traits.compiler_macros, 1)
    defines |= {f"TOTAL_{name}_SIZE": positions.memory_size(chip, name) for name in ("L1", "L0A", "L0B", "L0C")}
    return {name: str(value) for name, value in defines.items() if value is not None}


def _spoil(m: Machine, name: str, arguments: Any, depth: int = 3) -> None:
    """A call that was not followed may have written to any tensor that it could reach, and used any queue."""
    for value in arguments:
        value = value.value if type(value) is Cell else value
        value = value.pointer if type(value) is GlobalTensor else value
        if type(value) is Pointer and type(value.memory) is Region:
            value.memory.unfollowed_write = m.place
        elif type(value) in (buffers.Queue, buffers.TBuf) and name not in ("EnQue", "Get", "GetWithOffset"):
            m.store(value.state, m.unknown("call", name))
        elif type(value) is Record and depth:
            _spoil(m, name, value.fields.values(), depth - 1)
        elif type(value) is Array and depth:
            _spoil(m, name, value.cells.values(), depth - 1)
        elif type(value) is Pointer and type(value.memory) is Cell and depth:
            _spoil(m, name, (value.memory,), depth - 1)
    m.state.order.wait(None, None)


KERNEL_MODEL.on_unfollowed = _spoil
