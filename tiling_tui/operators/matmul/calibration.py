"""The cost model's fitted constants. scripts/fit_matmul.py writes one file of them for each measured chip family."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from tiling_tui.core import toml

DATA_FOLDER = Path(__file__).parent / "data"
A2_A3 = "Ascend910B"
"""Atlas A3 has the same core as A2, and families with no measurements borrow these constants too."""


class Constants(NamedTuple):
    """Effective values for one cube core. A fit starts from the defaults: published figures and round guesses."""

    launch_us: float = 3.0
    mmad_cycles: float = 20.0
    """What a cube instruction takes beyond its arithmetic."""
    issue_cycles: float = 130.0
    """Issuing one block's two moves from L1 to L0."""
    l0_wait_cycles: float = 60.0
    """The handover between a move and a multiply when L0 is single buffered."""
    l0a_bytes_per_cycle: float = 256.0
    l0b_bytes_per_cycle: float = 128.0
    request_cycles: float = 4.0
    """One request for a piece of a row in GM, of up to 512 bytes."""
    copy_cycles: float = 200.0
    """Starting one copy from GM to L1."""
    write_bytes_per_cycle: float = 110.0
    first_touch_bytes_per_cycle: float = 50.0
    """The rate at which the matrices reach the cores at all, when they fit L2."""
    spill_bytes_per_cycle: float = 32.0
    """The rate for the part of the matrices that L2 cannot hold."""
    repack_bytes_per_cycle: float = 16.0
    """Rewriting an input whose rows are unaligned."""


class Largest(NamedTuple):
    """How far the measured shapes reach."""

    side: int
    footprint: int


class Calibration(NamedTuple):
    constants: Constants
    largest: Largest
    median_error: float | None = None
    """On shapes that were left out of the fit. None when the constants were measured on another family."""


@cache
def calibration_for(family: str) -> Calibration:
    path = DATA_FOLDER / f"{family}.toml"
    if family != A2_A3 and not path.exists():
        return calibration_for(A2_A3)._replace(median_error=None)
    table = toml.loads(path.read_text(encoding="utf-8"))
    return Calibration(Constants(**table["constants"]), Largest(**table["largest"]), table["held_out"]["median_error"])
