"""What the chip's memory gives all cores together: HBM's rate, and how much of the traffic L2 spares it."""

from tiling_tui.chips.table import Chip, Hardware

HBM_SHARE_OF_CHIP = {"Ascend910B4": 0.7}
"""Its file gives the same bytes per cycle as its siblings', but profiles show 620 to 790 GB/s at most."""
WRITES_HELD = 0.4
"""The part of L2 in which output still waits when the kernel ends. Atlas A2 and Ascend 950 both show about this."""
ALL_MISSED = 1.5
"""Data of this many times L2's size that is read in turn finds nothing left there."""


def quoted_hbm_rate(chip: Chip, hardware: Hardware, cube_cores: int) -> float:
    """In bytes per cycle. HBM_BW is quoted for each cube core."""
    return max(hardware.HBM_BW, 1) * max(cube_cores, 1) * HBM_SHARE_OF_CHIP.get(chip.soc, 1.0)


def missed_share(footprint: float, l2_bytes: int) -> float:
    """Of data that was last touched one pass ago. It rises steadily from 0, where L2 just holds it all."""
    return min(max(footprint / max(l2_bytes, 1) - 1, 0) / (ALL_MISSED - 1), 1.0)


def cold_share(cache: str, footprint: float, l2_bytes: int) -> float:
    return 1.0 if cache == "cold" else missed_share(footprint, l2_bytes)


def hbm_bytes(cache: str, read: float, written: float, l2_bytes: int) -> float:
    """For one pass over the tensors. It never falls when `read` or `written` grows."""
    return cold_share(cache, read + written, l2_bytes) * (read + max(written - WRITES_HELD * l2_bytes, 0))
