"""The enums and the plain objects that a pyasc tiling function passes around."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, make_dataclass
from enum import Enum, IntEnum
from typing import Any

from tiling_tui.cann.gettiling.calls import ENUMS, SECOND_BFLOAT16_CODE, cann_name
from tiling_tui.cann.gettiling.pyasc_limits import lacking
from tiling_tui.cann.gettiling.tiling_struct import MEMBERS, pyasc_name
from tiling_tui.chips.table import Chip, default_chip, named_chip
from tiling_tui.core.catalogue import word
from tiling_tui.core.findings import Finding
from tiling_tui.inputs.chips import unknown_chip


def _enum(kind: str, **other_names: int) -> Any:
    members = {cann_name(kind, member): code for member, code in ENUMS[kind].items()}
    return IntEnum(kind, members | other_names, module=__name__)


TPosition = _enum("TPosition", LCM=ENUMS["TPosition"]["VECCALC"], SHM=ENUMS["TPosition"]["SPM"], MAX=14)
CubeFormat = _enum("CubeFormat", ROW_MAJOR=ENUMS["CubeFormat"]["ND"])
DataType = _enum("DataType", DT_BFLOAT16=SECOND_BFLOAT16_CODE)
MatrixTraverse = _enum("MatrixTraverse")
ScheduleType = _enum("ScheduleType")
DequantType = _enum("DequantType")
MatrixMadType = _enum("MatrixMadType")


class RaisesUnderPyasc(UserWarning):
    """The line runs here, but the real pyasc refuses it."""


def warn_of(faults: Iterable[Finding], stacklevel: int) -> None:
    for fault in faults:
        warnings.warn(word(fault.message), RaisesUnderPyasc, stacklevel=stacklevel + 1)


@dataclass(frozen=True)
class PlatformAscendC:
    chip: Chip
    is_assumed: bool = False

    def get_core_num_aic(self) -> int:
        warn_of([lacking("PlatformAscendC.get_core_num_aic")], 2)
        return self.chip.hardware.aic_core_num

    def get_core_num_aiv(self) -> int:
        warn_of([lacking("PlatformAscendC.get_core_num_aiv")], 2)
        return self.chip.hardware.aiv_core_num


class PlatformAscendCManager:
    @staticmethod
    def get_instance(soc_version: str | None = None) -> PlatformAscendC:
        return get_ascendc_platform(soc_version)


def get_ascendc_platform(soc: str | None = None) -> PlatformAscendC:
    """pyasc asks the device. Here the chip is named, or else assumed, and then a finding says so."""
    if soc is None:
        return PlatformAscendC(default_chip(), is_assumed=True)
    if (chip := named_chip(soc)) is None:
        raise ValueError(word(unknown_chip(soc).message))
    return PlatformAscendC(chip)


@dataclass
class MatmulConfigParams:
    mm_config_type: int = 1
    enable_l1_cache_ub: bool = False
    schedule_type: Enum = ScheduleType.INNER_PRODUCT
    traverse: Enum = MatrixTraverse.NOSET
    en_vec_nd2nz: bool = False


_FIRST_MEMBERS = (
    *MEMBERS[: MEMBERS.index("isBias")], "stepKa", "stepKb", "dbL0A", "dbL0B", "dbL0C", "isBias", "iterateOrder",
    "transLength", "shareL1Size", "shareL0CSize", "shareUbSize",
)  # fmt: skip
"""The order of the constructor's arguments, which programs may rely on."""

TCubeTiling: Any = make_dataclass(
    "TCubeTiling",
    [(pyasc_name(member), int, 0) for member in dict.fromkeys((*_FIRST_MEMBERS, *MEMBERS))],
    namespace={"__doc__": "Stands in for `asc.adv.TCubeTiling`."},
)
TCubeTiling.__module__ = __name__
