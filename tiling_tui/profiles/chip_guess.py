"""Which chip wrote a profile. No table names it, but the columns, the clock and the core counts narrow it down."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from tiling_tui.chips.table import Chip, find_chip
from tiling_tui.profiles.kernels import Kernel

CHIPS_BY_LAYOUT = {
    "A2": ("Ascend910B3", "Ascend910B4", "Ascend910B2", "Ascend910B1"),
    "950": ("Ascend950PR_9589", "Ascend950PR_9579", "Ascend950PR_9599"),
    "310P": ("Ascend310P3", "Ascend310P1"),
    "310B": ("Ascend310B1", "Ascend310B4"),
}
"""The usual one first. Each A2 part has a twin in Atlas A3 that a profile cannot tell from it."""
CLOCK_TOLERANCE = 0.012
"""1800 and 1850 MHz are different chips."""


class ChipGuess(NamedTuple):
    chip: Chip
    others: tuple[Chip, ...] = ()
    """Those that fit the profile as well."""
    clock_mhz: int | None = None
    cube_cores: int | None = None
    is_given: bool = False
    fits_clock: bool = False

    @property
    def is_firm(self) -> bool:
        """Whether a time that is estimated for it may be held against a kernel."""
        return self.is_given or self.fits_clock

    def fewest_cores(self, on_cube: bool) -> int:
        return min(c.hardware.aic_core_num if on_cube else c.hardware.aiv_core_num for c in (self.chip, *self.others))


def guess_chip(kernels: Sequence[Kernel]) -> ChipGuess | None:
    layouts = Counter(kernel.layout for kernel in kernels if kernel.layout)
    if not layouts:
        return None
    chips = [chip for name in CHIPS_BY_LAYOUT[layouts.most_common(1)[0][0]] if (chip := find_chip(name))]
    clocks = [clock for kernel in kernels if (clock := kernel.rated_mhz or kernel.clock_mhz)]
    clock_mhz = round(median(clocks)) if clocks else None
    at_clock = [chip for chip in chips if clock_mhz and abs(clock_mhz / chip.running_clock_mhz - 1) <= CLOCK_TOLERANCE]
    chips = at_clock or chips
    cube_cores = _cube_cores(kernels, {chip.hardware.aic_core_num for chip in chips})
    chips = [chip for chip in chips if chip.hardware.aic_core_num == cube_cores] or chips
    return ChipGuess(chips[0], tuple(chips[1:]), clock_mhz, cube_cores, fits_clock=bool(at_clock))


def _cube_cores(kernels: Sequence[Kernel], possible: set[int]) -> int | None:
    """From `cube_utilization`, or else from the block count that the kernels launch most: most take every core."""
    derived = [kernel.cube_cores for kernel in kernels if kernel.cube_cores]
    if derived and (cores := round(median(derived))) in possible:
        return cores
    launched = Counter(
        kernel.block_dim / 2 if kernel.core_type == "vector" and kernel.layout in ("A2", "950") else kernel.block_dim
        for kernel in kernels
        if kernel.block_dim and kernel.core_type
    )
    return next((int(cores) for cores, _ in launched.most_common() if cores in possible), None)
