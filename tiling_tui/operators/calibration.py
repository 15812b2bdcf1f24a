"""The cost models' data files, which scripts/fit_*.py write: one for each chip family that has measured times."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tiling_tui.core import toml

BORROWED = "Ascend910B"
"""The best measured family. Any other takes from it each constant that it has no times for."""


class Calibration(NamedTuple):
    constants: Mapping[str, float]
    typical_errors: Mapping[str, float]
    """For each class of problem that was timed on this family, the median error on shapes left out of the fit."""
    largest: Mapping[str, int]
    """How far the measured shapes reach."""


@cache
def calibration_in(folder: Path, family: str) -> Calibration:
    """`family` is a chip's `calibration` trait, which is empty when nothing was measured."""
    table = toml.loads((folder / f"{family}.toml").read_text(encoding="utf-8")) if family else {}
    borrowed = {} if family == BORROWED else calibration_in(folder, BORROWED).constants
    return Calibration(
        {**borrowed, **table.get("constants", {})}, table.get("typical_error", {}), table.get("largest", {})
    )
