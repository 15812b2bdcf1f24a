"""`PlatformAscendC`, for any host code that is followed. The machine's state says which chip it is on."""

from typing import Any, Protocol

from tiling_tui.chips.table import Chip
from tiling_tui.interpreter.ctype import U32, U64, model_type
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import OUT, Model
from tiling_tui.interpreter.values import Pointer

SOC_VERSIONS = (
    "ASCEND910",
    "ASCEND910B",
    "ASCEND310P",
    "ASCEND310B",
    "ASCEND950",
    "ASCEND910_55",
    "AS31XM1",
    "ASCEND031",
    "ASCEND035",
    "ASCEND310",
    "ASCEND610",
    "ASCEND610Lite",
    "ASCEND910_93",
    "KIRINX90",
    "KIRIN9030",
    "RESERVED_VERSION",
)
NPU_ARCHES = {f"DAV_{number}": number for number in (1001, 2002, 2201, 3002, 3003, 3102, 3113, 3510, 5102)}
MEMORY_FIELDS = {
    "L0_A": "L0A_SIZE",
    "L0_B": "L0B_SIZE",
    "L0_C": "L0C_SIZE",
    "L1": "L1_SIZE",
    "L2": "L2_SIZE",
    "UB": "UB_SIZE",
    "HBM": "HBM_SIZE",
    "FB": "FP_SIZE",
    "BT": "BT_SIZE",
}
RESERVED_KIB = (8, 16, 32)


class OnChip(Protocol):
    """What `Machine.state` must have."""

    chip: Chip


class Platform:
    """It also stands for what `context->GetPlatformInfo()` points at."""

    type = model_type("PlatformAscendC")

    def __init__(self, m: Machine) -> None:
        state: OnChip = m.state
        self.chip = state.chip
        self.reserved = m.cell(0)
        """The bytes that ReserveLocalMemory has taken off UB."""


PLATFORM = Model(prelude="#define ASCEND910_95 ASCEND950\n")
_SOC_VERSION = PLATFORM.enum("SocVersion", SOC_VERSIONS)
_NPU_ARCH = PLATFORM.enum("NpuArch", NPU_ARCHES | {"DAV_RESV": 0xFFFF})
PLATFORM.enum("CoreMemType", MEMORY_FIELDS.keys())
PLATFORM.enum("LocalMemType", MEMORY_FIELDS.keys())
PLATFORM.enum("ReservedSize", [f"RESERVED_SIZE_{size}K" for size in RESERVED_KIB])


def pointer_to(m: Machine, value: Any) -> Pointer:
    return Pointer(m.cell(value, value.type), 0, value.type)


@PLATFORM.type("PlatformAscendC")
def _platform(m: Machine, *_: Any) -> Platform:
    return Platform(m)


@PLATFORM.function("PlatformAscendCManager::GetInstance")
def _instance(m: Machine, *_: Any) -> Pointer:
    return pointer_to(m, Platform(m))


@PLATFORM.method(Platform, "GetCoreNumAiv", "GetCoreNum", returns=U32)
def _vector_cores(m: Machine, platform: Platform) -> int:
    hardware = platform.chip.hardware
    return hardware.aiv_core_num if platform.chip.has_split_cores else hardware.aic_core_num


@PLATFORM.method(Platform, "GetCoreNumAic", returns=U32)
def _cube_cores(m: Machine, platform: Platform) -> int:
    return platform.chip.hardware.aic_core_num


@PLATFORM.method(Platform, "CalcTschBlockDim", "CalcTschNumBlocks", params=(U32, U32, U32), returns=U32)
def _blocks_for_slices(m: Machine, platform: Platform, slices: int, cube_cores: int, vector_cores: int) -> int:
    if not cube_cores or not vector_cores or cube_cores > vector_cores:
        return slices
    ratio = vector_cores // cube_cores
    blocks = -(-slices // ratio)
    return 0 if ratio == 2 and blocks > cube_cores else blocks


@PLATFORM.method(Platform, "GetCoreMemSize", "GetLocalMemSize", params=(None, OUT))
def _memory_size(m: Machine, platform: Platform, memory: Any, size: Any) -> None:
    field = list(MEMORY_FIELDS.values())[memory]
    figure = getattr(platform.chip.hardware, field) - (platform.reserved.value if field == "UB_SIZE" else 0)
    m.assign(size, U64.of(figure))


@PLATFORM.method(Platform, "ReserveLocalMemory")
def _reserve(m: Machine, platform: Platform, size: int) -> None:
    m.store(platform.reserved, RESERVED_KIB[size] * 1024)


@PLATFORM.method(Platform, "GetLibApiWorkSpaceSize", returns=U32)
def _library_workspace(m: Machine, platform: Platform) -> int:
    return platform.chip.traits.host_workspace_bytes


@PLATFORM.method(Platform, "GetSocVersion")
def _soc_version(m: Machine, platform: Platform) -> Any:
    return _SOC_VERSION.members.get(platform.chip.traits.soc_version or "", _SOC_VERSION.members["RESERVED_VERSION"])


@PLATFORM.method(Platform, "GetCurNpuArch")
def _npu_arch(m: Machine, platform: Platform) -> Any:
    return _NPU_ARCH.of(platform.chip.traits.npu_arch or 0xFFFF)
