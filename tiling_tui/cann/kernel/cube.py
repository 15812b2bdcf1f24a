"""The footprints of the raw cube calls, in their two-dimensional forms."""

from typing import Any

from tiling_tui.cann.kernel.core import Core
from tiling_tui.cann.kernel.memory import BLOCK, GlobalTensor, LocalTensor
from tiling_tui.cann.kernel.overloads import call, struct
from tiling_tui.cann.kernel.pipes import COPY_IN, COPY_OUT
from tiling_tui.cann.kernel.system import require_cube
from tiling_tui.interpreter.values import Record

FRACTAL = 512
FRACTAL_ROWS = 16


def _runs_here(core: Core) -> bool:
    require_cube(core)
    return core.is_cube or not core.launch.chip.has_split_cores


def _used(core: Core, params: Record, what: str, *names: str) -> list[Any]:
    for name in names:
        core.require_exact(params[name], what)
    return [params[name] for name in names]


def _stride(core: Core, params: Record, name: str, count: Any) -> Any:
    return _used(core, params, "stride", name)[0] if count > 1 else 0


def copy_to_fractals(core: Core, dst: LocalTensor, src: GlobalTensor, params: Any) -> None:
    """DataCopy with Nd2NzParams."""
    if dst.buffer and dst.buffer.memory != "UB" and not _runs_here(core):
        return
    params, width = struct(core, params, "Nd2NzParams"), src.width
    matrices, rows, columns = _used(core, params, "count", "ndNum", "nValue", "dValue")
    if not (matrices and rows and columns):
        return
    pitch, apart = _stride(core, params, "srcDValue", rows), _stride(core, params, "srcNdMatrixStride", matrices)
    strides = (pitch * width, rows), (apart * width, matrices)
    core.access_global(src, columns * width, rows, columns, pitch, strides=strides)
    blocks = (columns * width - 1) // BLOCK * params["dstNzC0Stride"] + (rows - 1) * params["dstNzNStride"] + 1
    core.access_local(
        dst, (matrices - 1) * params["dstNzMatrixStride"] * width + blocks * BLOCK, COPY_IN, rows, columns
    )


@call("LoadData", "LLs", "LGs")
def _load_fractals(core: Core, dst: LocalTensor, src: LocalTensor | GlobalTensor, params: Any) -> None:
    if not _runs_here(core):
        return
    params = struct(core, params, "LoadData2DParams")
    (times,) = _used(core, params, "repeats", "repeatTimes")
    if params["addrMode"]:
        raise core.undecided()
    if times:
        read = (params["startIndex"] + (times - 1) * _stride(core, params, "srcStride", times) + 1) * FRACTAL
        if isinstance(src, GlobalTensor):
            core.access_global(src, read, times)
        else:
            core.access_local(src, read, COPY_OUT, times)
        core.access_local(dst, ((times - 1) * (params["dstGap"] + 1) + 1) * FRACTAL, COPY_IN, times, boundary=FRACTAL)


@call("LoadDataWithTranspose", "LLs")
def _load_squares(core: Core, dst: LocalTensor, src: LocalTensor, params: Any) -> None:
    """Each repeat turns one square: a fractal of 16-bit elements, or two fractals of the others."""
    if not _runs_here(core):
        return
    params = struct(core, params, "LoadData2dTransposeParams")
    (times,) = _used(core, params, "repeats", "repeatTimes")
    if params["addrMode"]:
        raise core.undecided()
    if times:
        fractals = 1 if src.width == 2 else 2
        squares = params["startIndex"] + (times - 1) * _stride(core, params, "srcStride", times) + 1
        core.access_local(src, squares * fractals * FRACTAL, COPY_OUT, times)
        last = (times - 1) * (params["dstGap"] + 1) + (fractals - 1) * (params["dstFracGap"] + 1)
        core.access_local(dst, (last + 1) * FRACTAL, COPY_IN, times, boundary=FRACTAL)


@call("Mmad", "LLLs", "LLLLs")
def _multiply(core: Core, c: LocalTensor, a: LocalTensor, b: LocalTensor, *rest: Any) -> None:
    if not _runs_here(core):
        return
    m, n, k = _used(core, struct(core, rest[-1], "MmadParams"), "count", "m", "n", "k")
    if m and n and k:
        rows, columns, depth = -(-m // FRACTAL_ROWS), -(-n // FRACTAL_ROWS), -(-k * a.width // BLOCK)
        core.access_local(a, k * a.width if m == 1 else rows * depth * FRACTAL, COPY_OUT, m, k, boundary=FRACTAL)
        core.access_local(b, columns * depth * FRACTAL, COPY_OUT, n, k, boundary=FRACTAL)
        core.access_local(c, rows * columns * FRACTAL_ROWS**2 * c.width, COPY_IN, m, n)


@call("Fixpipe", "GLs", "GLLs")
def _write_result(core: Core, dst: GlobalTensor, src: LocalTensor, *rest: Any) -> None:
    if not _runs_here(core) or not core.require_call("Fixpipe", src.element):
        return
    if any(core.m.targs[2:]):  # Any layout but CFG_ROW_MAJOR.
        raise core.undecided()
    params, width = struct(core, rest[-1], "FixpipeParamsV220"), dst.width
    matrices, rows, columns = _used(core, params, "count", "ndNum", "mSize", "nSize")
    if matrices and rows and columns:
        last_row = (columns - 1) // FRACTAL_ROWS * params["srcStride"] + rows
        core.access_local(src, last_row * FRACTAL_ROWS * src.width, COPY_OUT, rows, columns)
        pitch, apart = _stride(core, params, "dstStride", rows), _stride(core, params, "dstNdStride", matrices)
        strides = (pitch * width, rows), (apart * width, matrices)
        core.access_global(dst, columns * width, rows, columns, pitch, strides=strides, write="copy")
