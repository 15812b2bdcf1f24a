"""What the host's `GetSinMaxMinTmpSize` and its kin answer, for the elementwise calls whose scratch space is known."""

import math
from typing import Any, NamedTuple

from tiling_tui.interpreter.ctype import U32, U64
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import OUT, Model
from tiling_tui.interpreter.values import Cell, plain
from tiling_tui.operators.calls import CALLS, REPEAT_BYTES

SCRATCH_SIZES = Model()

_KNOWN = ("Sigmoid", "Tanh", "Sin", "Cos", "Erf", "Sign", "Asinh", "Ceil", "Floor", "Log")


class _Sizes(NamedTuple):
    dims: tuple[Any, ...]


@SCRATCH_SIZES.type("ge::Shape")
def _shape(m: Machine, _: Any, dims: Any = None) -> _Sizes:
    return _Sizes(tuple(getattr(dims, "dims", None) or plain(dims) or ()))


@SCRATCH_SIZES.function(*(f"Get{name}MaxMinTmpSize" for name in _KNOWN), params=(None, U32, None, OUT, OUT))
def _scratch(m: Machine, shape: Any, width: int, _: Any, most: Cell, least: Cell) -> None:
    half, single = CALLS[m.callee.removeprefix("Get").removesuffix("MaxMinTmpSize")].scratch
    factor = half if width == 2 else single
    m.assign(most, U64.of(U64.wrapped(int(max(REPEAT_BYTES, math.prod(shape.dims) * width) * factor))))
    m.assign(least, U32.of(REPEAT_BYTES * factor))
