"""The built-in chip table. Its figures come from CANN's platform_config files (hicann/runtime)."""

import csv
from collections.abc import Mapping
from functools import cache, lru_cache
from math import lcm
from pathlib import Path
from typing import NamedTuple

from tiling_tui.chips.traits import Traits, described_families, traits_of
from tiling_tui.core.spelling import plain_name

DEFAULT_SOC = "Ascend910B4-1"
"""The chip of the original solver's example input."""


class Hardware(NamedTuple):
    """The original solver's hardware fields, under its names. Sizes are bytes and rates are bytes per cycle.

    The defaults are the figures that no chip file gives, as in the original's example.
    """

    aic_core_num: int
    aiv_core_num: int
    L0A_SIZE: int
    L0B_SIZE: int
    L0C_SIZE: int
    L1_SIZE: int
    UB_SIZE: int
    L2_SIZE: int
    HBM_SIZE: int = 34359738368
    BT_SIZE: int = 0
    FP_SIZE: int = 0
    L0A_ALIGN: int = 512
    L0B_ALIGN: int = 512
    L0C_ALIGN: int = 64
    UB_ALIGN: int = 32
    FRACTAL_DIM: int = 16
    DATABLOCK_SIZE: int = 32
    L2_BW: int = 110
    HBM_BW: int = 32
    L1_TO_L0_BW: int = 64
    FIXPIPE_BW: int = 64
    GM_TRANSFER_GRANULARITY: int = 512
    MIN_TRANSFER_FOR_PEAK_BW: int = 16384
    CUBE_OPS_PER_CYCLE: int = 4096


HARDWARE_FIELDS = Hardware._fields


def tile_step_bytes(hardware: Hardware) -> int:
    """A tile is copied in whole data blocks, and whatever follows it in UB starts on a boundary."""
    return lcm(hardware.UB_ALIGN, hardware.DATABLOCK_SIZE)


class Chip(NamedTuple):
    soc: str
    family: str
    product_line: str
    has_split_cores: bool
    """Whether cube and vector cores are separate units."""
    clock_mhz: int
    reserved_bytes: int
    """Held back from each of L1 and UB; `hardware` already leaves them out."""
    hardware: Hardware
    published_fields: frozenset[str]
    """The hardware fields that the chip's own file gives. The others hold Hardware's defaults."""
    stands_for: str = ""
    """The name of the family, when that is all that the user gave."""

    @property
    def traits(self) -> Traits:
        return traits_of(self.family)

    @property
    def ub_end(self) -> int:
        return self.hardware.UB_SIZE + self.reserved_bytes

    @property
    def running_clock_mhz(self) -> int:
        return self.traits.measured_clocks_mhz.get(self.soc, self.clock_mhz)


@cache
def all_chips() -> tuple[Chip, ...]:
    with (Path(__file__).parent / "chips.csv").open(encoding="utf-8", newline="") as table:
        return tuple(_chip(row) for row in csv.DictReader(table))


def find_chip(name: str) -> Chip | None:
    """By its own name, as a driver gives it: in any letter case or width, with or without `Ascend` and separators."""
    wanted = bare_name(name)
    return next((chip for chip in all_chips() if bare_name(chip.soc) == wanted), None)


def usual_member(name: str) -> Chip | None:
    """The chip that stands for a family, as projects write it: `ascend910b` is Atlas A2."""
    bare = bare_name(name)
    for traits in map(traits_of, described_families()):
        if bare in map(bare_name, traits.names):
            named = [soc for soc in traits.usual_members if bare_name(soc).startswith(bare)]
            return find_chip((named or traits.usual_members)[0])
    return None


def named_chip(name: str) -> Chip | None:
    """What a person means by a name. The first-generation chip called `Ascend910B` is not it."""
    chip = find_chip(name)
    if chip and all(other.family != chip.soc for other in all_chips()):
        return chip
    member = usual_member(name)
    return member._replace(stands_for=name.strip()) if member else chip


def default_chip() -> Chip:
    return next(chip for chip in all_chips() if chip.soc == DEFAULT_SOC)


def chips_with(figures: Mapping[str, int]) -> list[Chip]:
    """The chips that have all of these hardware figures."""
    return [chip for chip in all_chips() if all(getattr(chip.hardware, f) == value for f, value in figures.items())]


def chip_fields(chip: Chip) -> dict[str, int | str]:
    """What a document must hold to mean this chip. A probed one may differ from the table, or be missing from it."""
    figures = chip.hardware._asdict()
    if (named := named_chip(chip.soc)) and named.stands_for:
        return {"soc": chip.soc, **figures}  # Its name alone would mean a family.
    if listed := find_chip(chip.soc):
        return {"soc": chip.soc, **{f: value for f, value in figures.items() if value != getattr(listed.hardware, f)}}
    return figures


@lru_cache(maxsize=1024)
def bare_name(name: str) -> str:
    return plain_name(name).removeprefix("ascend").removeprefix("昇腾").removeprefix("atlas")


def _chip(row: Mapping[str, str]) -> Chip:
    published = {field: int(row[field]) for field in HARDWARE_FIELDS if row.get(field)}
    return Chip(
        soc=row["soc"],
        family=row["family"],
        product_line=row["product_line"],
        has_split_cores=row["architecture"] == "split",
        clock_mhz=int(row["clock_mhz"]),
        reserved_bytes=int(row["reserved_bytes"]),
        hardware=Hardware(**published),
        published_fields=frozenset(published),
    )
