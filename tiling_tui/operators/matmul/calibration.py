"""The cost model's fitted constants. scripts/fit_matmul.py writes one file of them for each measured chip family."""

from pathlib import Path
from typing import NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.operators.calibration import Calibration, calibration_in

DATA_FOLDER = Path(__file__).parent / "data"


class CubeConstants(NamedTuple):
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
    repack_bytes_per_cycle: float = 16.0
    """Rewriting an input whose rows are unaligned."""
    cold_stall: float = 1.0
    """How much of reading from HBM and multiplying take turns, at a deep K."""
    narrow_cube_share: float = 1.0
    """The part of the cube's rate that inputs of 8 bits or fewer reach, with their dequantisation."""


def calibration_for(chip: Chip) -> Calibration:
    return calibration_in(DATA_FOLDER, chip.traits.calibration)


def constants_for(chip: Chip) -> CubeConstants:
    return CubeConstants(**calibration_for(chip).constants)
