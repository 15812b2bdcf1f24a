"""Which core this is, the workspace, scalar helpers, and the calls that touch nothing."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from tiling_tui.cann.kernel.core import CUBE_ONLY, MIXED, VECTOR_ONLY, Core, CoreMix, OtherCores
from tiling_tui.cann.kernel.memory import Region
from tiling_tui.cann.kernel.overloads import call, model, set_unknown
from tiling_tui.interpreter.ctype import BFLOAT16, FLOAT, I32, I64, U32, U64, CType
from tiling_tui.interpreter.model import OUT
from tiling_tui.interpreter.values import Aborted, Pointer, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

TASK_TYPES = {
    "AIV_ONLY": VECTOR_ONLY, "AIC_ONLY": CUBE_ONLY, "MIX_AIV_1_0": VECTOR_ONLY, "MIX_AIC_1_0": CUBE_ONLY,
    "MIX_AIC_1_1": CoreMix(1, 1), "MIX_AIC_1_2": MIXED, "AICORE": VECTOR_ONLY, "VECTORCORE": VECTOR_ONLY,
    "MIX_AICORE": VECTOR_ONLY, "MIX_VECTOR_CORE": VECTOR_ONLY,
}  # fmt: skip
UNFOLLOWED_CUBE_CALLS = ("InitConstValue", "Conv2D", "Gemm")
WITHOUT_FOOTPRINT = """
    printf PRINTF DumpTensor DumpAccChkPoint PrintTimeStamp AscendCTimeStamp InitSocState SetSysWorkspace
    SetSysWorkSpacePtr SetSysWorkspaceForce DataCacheCleanAndInvalid DataCachePreload ICachePreLoad DataSyncBarrier
    Barrier dcci dsb SetDeqScale SetPadValue SetAtomicType SetHF32Mode SetHF32TransMode SetMMLayoutTransform
    SetOverflow SetSaturationFlag SetCtrlSpr ResetCtrlSpr SetNextTaskStart WaitPreTaskEnd MetricsProfStart
    MetricsProfStop TRACE_START TRACE_STOP Nop InitDump OOMCheckAddrRange SetFmatrix SetLoadDataPaddingValue
    SetLoadDataBoundary SetLoadDataRepeat clearWorkspace
""".split()  # noqa: SIM905
_OPAQUE_TYPES = {"complex32": 4, "complex64": 8, "complex128": 16}
_OPAQUE_TYPES |= dict.fromkeys(("hifloat8_t", "fp8_e5m2_t", "fp8_e4m3fn_t", "fp8_e8m0_t"), 1)
_AIC, _AIV = 1, 2

model.enum("KernelMetaType", [f"KERNEL_TYPE_{name}" for name in TASK_TYPES], scoped=False)
model.enum("Hardware", ("GM", "UB", "L1", "L0A", "L0B", "L0C", "BIAS", "FIXBUF"))
model.constant("AIC", _AIC)
model.constant("AIV", _AIV)
model.constant("MIX", 0)
for _name, _size in _OPAQUE_TYPES.items():
    model.alias(_name, CType(_name, _size))


@model.function(*WITHOUT_FOOTPRINT)
def _no_footprint(m: Machine, *arguments: Any) -> None:
    pass


@model.function("__task_type")
def _declare_task_type(m: Machine, kind: Any, is_default: Any) -> None:
    launch = m.state.launch
    mix = tuple(TASK_TYPES.values())[int(kind) % len(TASK_TYPES)]
    if launch.declared < (rank := 1 if is_default else 2) and launch.chip.has_split_cores:
        if mix != launch.mix:
            raise OtherCores(mix, rank)
        launch.declared = rank


def require_cube(core: Core, with_vectors: bool = False) -> None:
    """A kernel that names no task type gets the cores that its calls need."""
    launch = core.launch
    if launch.chip.has_split_cores and not launch.declared:
        raise OtherCores(MIXED if with_vectors or launch.asked_core_kind else CUBE_ONLY, 1)


@model.function(*UNFOLLOWED_CUBE_CALLS)
def _cube_call(m: Machine, *arguments: Any) -> None:
    require_cube(m.state)
    if m.state.is_cube or not m.state.launch.chip.has_split_cores:
        raise m.state.undecided()


@model.function("__core_kind", returns=I32)
def _core_kind(m: Machine) -> int:
    m.state.launch.asked_core_kind = True
    return (_AIC if m.state.is_cube else _AIV) if m.state.launch.chip.has_split_cores else 0


def _cores_per_block(core: Core) -> int:
    return 1 if core.is_cube else core.launch.mix.vectors


@model.function("GetBlockIdx", returns=I64)
def _core_index(m: Machine) -> Any:
    return m.state.index


@model.function("get_block_idx", returns=I64)
def _block_index(m: Machine) -> Any:
    return m.state.index // _cores_per_block(m.state)


@model.function("GetBlockNum", "get_block_num", returns=I64)
def _block_count(m: Machine) -> Any:
    return m.state.launch.blocks


def _built_in_variable(m: Machine, name: str) -> Any:
    if name in ("block_idx", "block_num"):
        return m.convert(_block_index(m) if name == "block_idx" else _block_count(m), I64)
    return None


model.on_missing = _built_in_variable


@model.function("GetSubBlockIdx", "get_subblockid", returns=I64)
def _sub_block_index(m: Machine) -> Any:
    return m.state.index % _cores_per_block(m.state)


@model.function("GetTaskRation", "GetTaskRatio", "GetSubBlockNum", "get_subblockdim", returns=I64)
def _ratio(m: Machine) -> int:
    return _cores_per_block(m.state)


@model.function("GetUBSizeInBytes", "GetRuntimeUBSize", returns=U32)
def _ub_size(m: Machine) -> Any:
    return m.state.launch.chip.ub_end


@model.function("GetUserWorkspace")
def _user_workspace(m: Machine, given: Any) -> Any:
    """In an operator with an OpDef the argument is ignored, for the entry's own already points there."""
    launch = m.state.launch
    if launch.workspace is not None:
        return launch.workspace.pointer
    if type(given) is not Pointer:
        return given
    return given._replace(offset=given.offset + launch.traits.kernel_workspace_bytes)


@model.function("GetSysWorkSpacePtr")
def _system_workspace(m: Machine) -> Pointer:
    return Region("workspace", m.state.launch.traits.kernel_workspace_bytes, "workspace").pointer


@model.function("Trap", "trap")
def _trap(m: Machine) -> None:
    raise Aborted(m.place)


@model.function(
    "GetSystemCycle", "GetAccVal", "GetReduceRepeatSumSpr", "get_acc_val", "GetScalarBitcodeValue", "GetCtrlSpr"
)
def _reading(m: Machine, *arguments: Any) -> Unknown:
    return m.unknown("data")


@model.function("GetReduceMaxMinCount", "GetReduceRepeatMaxMinSpr", params=(OUT, OUT))
def _readings(m: Machine, *targets: Any) -> None:
    set_unknown(m.state, *targets)


@call("Ceil", "nn")
def _quotient_rounded_up(core: Core, *operands: Any) -> Any:
    return core.m.call("__ceil_quotient", operands)


@call("ToFloat", "n")
def _to_float(core: Core, value: Any) -> Any:
    return core.m.convert(value, FLOAT)


@call("ToBfloat16", "n")
def _to_bfloat16(core: Core, value: Any) -> Any:
    return core.m.convert(value, BFLOAT16)


@call("ScalarCast Cast", "n")
def _cast_scalar(core: Core, value: Any) -> Any:
    targs = core.m.targs
    if len(targs) < 3:
        return core.m.convert(value, FLOAT if getattr(value, "type", None) is BFLOAT16 else BFLOAT16)
    if isinstance(value, float) and math.isfinite(value) and hasattr(targs[1], "bits"):
        rounding: dict[str, Any] = {
            "CAST_FLOOR": math.floor,
            "CAST_CEIL": math.ceil,
            "CAST_RINT": round,
            "CAST_TRUNC": math.trunc,
        }
        value = rounding.get(targs[2].name, lambda x: int(math.copysign(abs(x) + 0.5, x)))(value)
    return core.m.convert(value, targs[1])


@call("ScalarCountLeadingZero CountLeadingZero", "n")
def _leading_zeros(core: Core, value: Any) -> Any:
    return value if type(value) is Unknown else I64.of(64 - int(core.m.convert(value, U64)).bit_length())


@call("ScalarGetCountOfValue GetBitCount ScalarGetSFFValue GetSFFValue", "n")
def _count_bits(core: Core, value: Any) -> Any:
    if type(value) is Unknown:
        return value
    bits = int(value if any(core.m.targs) else ~value) % 2**64
    return I64.of((bits & -bits).bit_length() - 1 if "SFF" in core.m.callee else bits.bit_count())
