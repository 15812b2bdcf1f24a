"""The enums and the plain objects that a pyasc tiling function passes around."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from tiling_tui.cann.gettiling.calls import ENUMS, cann_name
from tiling_tui.chips.table import Chip, default_chip, named_chip
from tiling_tui.core.catalogue import word
from tiling_tui.inputs.chips import unknown_chip


def _enum(kind: str, **other_names: str) -> Any:
    members = {cann_name(kind, member): member for member in ENUMS[kind]}
    return Enum(kind, members | other_names, module=__name__)


TPosition = _enum("TPosition", LCM="VECCALC", SHM="SPM")
CubeFormat = _enum("CubeFormat")
DataType = _enum("DataType", DT_BFLOAT16="bfloat16")
MatrixTraverse = _enum("MatrixTraverse")
ScheduleType = _enum("ScheduleType")
DequantType = _enum("DequantType")
MatrixMadType = _enum("MatrixMadType")


@dataclass(frozen=True)
class PlatformAscendC:
    chip: Chip
    is_assumed: bool = False

    def get_core_num_aic(self) -> int:
        return self.chip.hardware.aic_core_num

    def get_core_num_aiv(self) -> int:
        return self.chip.hardware.aiv_core_num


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


@dataclass
class TCubeTiling:
    """Stands in for `asc.adv.TCubeTiling`."""

    used_core_num: int = 0
    m: int = 0
    n: int = 0
    k_a: int = 0
    k_b: int = 0
    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    base_m: int = 0
    base_n: int = 0
    base_k: int = 0
    depth_a1: int = 0
    depth_b1: int = 0
    step_m: int = 0
    step_n: int = 0
    step_k_a: int = 0
    step_k_b: int = 0
    db_l0a: int = 0
    db_l0b: int = 0
    db_l0c: int = 0
    is_bias: int = 0
    iterate_order: int = 0
    trans_length: int = 0
    share_l1_size: int = 0
    share_l0c_size: int = 0
    share_ub_size: int = 0
