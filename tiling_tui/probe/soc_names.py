"""From the names that npu-smi prints to SoC names and families."""

import re
from typing import NamedTuple

from tiling_tui.base.chips import all_chips, find_chip

PCI_FAMILIES = {
    "0xd100": "Ascend310", "0xd105": "Ascend310B", "0xd500": "Ascend310P", "0xd801": "Ascend910",
    "0xd802": "Ascend910B", "0xd803": "Ascend910_93", "0xd806": "Ascend950",
}  # fmt: skip

# Names that several chips share. `910` is A3, while `910B` is a chip of the first generation.
_FAMILY_ONLY = {
    "910": "Ascend910_93", "950": "Ascend950", "950PR": "Ascend950", "950DT": "Ascend950",
    "310P": "Ascend310P", "310B": "Ascend310B",
}  # fmt: skip

_RENAMED = {"A2G": "910B", "I2": "310P"}
"""One build of the driver prints these instead."""


class Identity(NamedTuple):
    soc: str | None = None
    family: str | None = None
    virtual_cores: int | None = None
    """The AI cores of a vNPU."""


def identify(chip_name: str, npu_name: str | None = None) -> Identity:
    """`npu_name` is the model number that the board query adds on A3 and 950."""
    name = re.sub(r"(?i)^(ascend|alan)\s*", "", chip_name.strip())
    virtual_cores = None
    if template := re.search(r"vir([0-9]{1,3})", name):
        name, virtual_cores = name[: template.start()].rstrip("_ "), int(template[1]) or None
    for alias, real in _RENAMED.items():
        if name.startswith(alias):
            name = real + name.removeprefix(alias)
    family = _FAMILY_ONLY.get(name.upper())
    if family and npu_name and re.fullmatch(r"[0-9]{2}[0-9A-Za-z]{2,4}", npu_name):
        name = f"{name}_{npu_name}"
    elif family:
        return Identity(None, family, virtual_cores)
    if chip := find_chip(name):
        return Identity(chip.soc, chip.family, virtual_cores)
    is_a_model = re.fullmatch(r"[0-9]{3}[0-9A-Za-z_-]{0,20}", name)
    return Identity(f"Ascend{name}" if is_a_model else None, family, virtual_cores)


def product_line(family: str) -> str:
    """What people call a family. The family `Ascend910B` is Atlas A2, and not the chip of that name."""
    return next((chip.product_line for chip in all_chips() if chip.family == family and chip.product_line), family)
