"""The model's constants, as pto-isa had them at commits 033fbbb9 (2026-04) and f35e7f60 (2026-07)."""

from collections.abc import Mapping
from typing import NamedTuple

CLOCK_HZ = 1.85e9


class Primitive(NamedTuple):
    head: int
    slope: int
    """Cycles for each repeat."""
    tail: int
    mask_penalty: int = 0
    """Extra cycles for an issue under a mask or a count."""


class CycleCalibration(NamedTuple):
    name: str
    primitives: Mapping[str, Primitive]
    tail_is_of_last_issue: bool
    """Otherwise a run of issues pays the tail of its first one."""
    convert_setups: int
    integer_row_cycles: int
    """What ends each row of an integer row reduction."""


_UNCALIBRATED = Primitive(6, 2, 0)

_APRIL = {
    "add": Primitive(14, 1, 18),
    "sub": Primitive(13, 2, 18),
    "mul": Primitive(13, 2, 19),
    "div": Primitive(13, 8, 25),
    "max": Primitive(14, 2, 16),
    "min": Primitive(14, 2, 16),
    "adds": Primitive(13, 1, 18),
    "muls": Primitive(14, 1, 19),
    "maxs": _UNCALIBRATED,
    "mins": Primitive(14, 1, 16),
    "exp": Primitive(13, 4, 24),
    "sqrt": Primitive(14, 2, 25),
    "rsqrt": _UNCALIBRATED,
    "abs": Primitive(13, 1, 16),
    "fill": Primitive(11, 1, 13),
    "sel": Primitive(13, 2, 14),
    "cmp": _UNCALIBRATED,
    "cmp-slow": Primitive(14, 2, 22),
    "conv": Primitive(14, 2, 18),
    "fold-sum": Primitive(14, 7, 32),
    "fold-extreme": _UNCALIBRATED,
}
_JULY = _APRIL | {
    "add": Primitive(10, 2, 14, 16),
    "sub": Primitive(10, 2, 14, 16),
    "mul": Primitive(10, 2, 15, 16),
    "div": Primitive(11, 4, 19, 16),
    "max": Primitive(10, 2, 14, 16),
    "min": Primitive(10, 2, 14, 16),
    "muls": Primitive(11, 1, 15),
    "maxs": Primitive(10, 1, 13),
    "exp": Primitive(13, 2, 18),
    "rsqrt": Primitive(10, 1, 14),
    "conv": Primitive(14, 1, 13),
}

APRIL = CycleCalibration("2026-04", _APRIL, tail_is_of_last_issue=True, convert_setups=2, integer_row_cycles=1)
JULY = CycleCalibration("2026-07", _JULY, tail_is_of_last_issue=False, convert_setups=0, integer_row_cycles=4)
CALIBRATIONS = {calibration.name: calibration for calibration in (APRIL, JULY)}

GIB_PER_SECOND = {
    ("GM", "UB"): 100.9,
    ("GM", "L1"): 135,
    ("UB", "GM"): 188.46,
    ("L1", "GM"): 32,
    ("UB", "UB"): 1024,
    ("L0C", "GM"): 70,
    ("L0C", "L1"): 128,
    ("L1", "L0A"): 441,
    ("L1", "L0B"): 220.5,
    ("L1", "BT"): 32,
    ("L1", "FB"): 32,
}

SIZED_BANDWIDTHS = {
    ("GM", "UB"): (247.16, 30643),
    ("GM", "L1"): (28.61, 1107),
    ("UB", "GM"): (28.19, 1755),
    ("L0C", "GM"): (41.25, 29104),
}
"""The opt-in mode of 2026-07: the peak in GiB/s, and the bytes at which a move reaches half of it."""


def is_uncalibrated(primitive: Primitive) -> bool:
    return primitive == _UNCALIBRATED


def move_cycles(size: int, gib_per_second: float) -> int:
    return int(size / 2**30 / gib_per_second * CLOCK_HZ)
