"""The footprints of the high-level calls. One that is given no work buffer takes the UB after the last buffer."""

from math import prod
from typing import Any

from tiling_tui.cann.kernel.buffers import require_stack
from tiling_tui.cann.kernel.core import Core
from tiling_tui.cann.kernel.memory import LocalTensor
from tiling_tui.cann.kernel.overloads import call, numbers, struct
from tiling_tui.cann.kernel.pipes import VECTOR_READ, VECTOR_WRITE
from tiling_tui.cann.kernel.vector import touch_each
from tiling_tui.interpreter.values import Braces
from tiling_tui.operators.calls import CALLS

ELEMENTWISE = {
    "LL": "Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Cos Cosh Digamma Erf Erfc FasterGelu FasterGeluV2 "
    "Floor Frac Gelu IsFinite IsInf IsNan Lgamma Log Log10 Log2 LogicalNot Rint Round Sigmoid Sign Silu Sin Sinh Tan "
    "Tanh Trunc",
    "LLL": "BitwiseAnd BitwiseOr BitwiseXor Fmod GeGLU Hypot LogicalAnd LogicalOr LogicalXor Power ReGlu Xor",
    "LLn": "Power",
    "LnL": "Power",
}
"""By the operands that come before an optional work buffer and an optional count."""


def _elementwise(operand_count: int) -> Any:
    def footprint(core: Core, *arguments: Any) -> None:
        tensors = [operand for operand in arguments[:operand_count] if type(operand) is LocalTensor]
        rest, source = arguments[operand_count:], tensors[-1]
        core.require_call(core.m.callee, source.element)
        has_count = bool(rest) and type(rest[-1]) is not LocalTensor
        touch_each(core, tensors, rest[-1] if has_count else min(t.length // t.width for t in tensors))
        _use_work(core, rest[0] if len(rest) > has_count else None, source)

    return footprint


def _use_work(core: Core, work: LocalTensor | None, source: LocalTensor) -> None:
    """With the least that it needs, a call works in as many pieces as it must."""
    name, dtype = core.m.callee, "float16" if source.width == 2 else "float32"
    is_known = name in CALLS and name != "Power" and core.launch.traits.scratch_calls  # Power's need is only estimated.
    size = CALLS[name].scratch_bytes(dtype)[1] if is_known else 0
    if work is None:
        require_stack(core, size)
    elif size:
        core.access_local(work, size, VECTOR_WRITE)


for _operands, _names in ELEMENTWISE.items():
    call(_names, *(_operands + rest for rest in ("", "n", "L", "Ln")))(_elementwise(len(_operands)))
call("Fma", "LLLLn", "LLLLLn")(_elementwise(4))
call("Where", "LLLLn", "LnLLn", "LLnLn", "LnnLn")(_elementwise(4))
call("Interleave DeInterleave", "LLLLn")(_elementwise(4))
call("SwiGLU", "LLLnn", "LLLnLn")(_elementwise(4))
call("Exp", "LLLn")(_elementwise(2))
call("Axpy", "LLnLn")(_elementwise(3))


@call("ClampMax ClampMin", "LLnn", "LLLnn")
@call("Clamp", "LLnnn")
def _clamp(core: Core, dst: LocalTensor, src: LocalTensor, *rest: Any) -> None:
    touch_each(core, [dst, src], rest[-1])


@call("Swish", "LLnn")
def _swish(core: Core, dst: LocalTensor, src: LocalTensor, count: Any, beta: Any) -> None:
    touch_each(core, [dst, src], count)


@call("ArithProgression Arange", "Lnnn")
def _progression(core: Core, dst: LocalTensor, start: Any, step: Any, count: Any) -> None:
    touch_each(core, [dst], count)


def _read_and_write(core: Core, dst: LocalTensor, written: Any, src: LocalTensor, read: Any, *operands: Any) -> None:
    if read and written:
        core.access_local(dst, written * dst.width, VECTOR_WRITE, *operands)
        core.access_local(src, read * src.width, VECTOR_READ, *operands)
        core.count("vector_calls", max(read, written) * src.width)


@call("Sum Mean", "LLs", "LLLs")
def _sum_rows(core: Core, dst: LocalTensor, src: LocalTensor, *rest: Any) -> None:
    params = struct(core, rest[-1], f"{core.m.callee}Params")
    rows, pitch = params["outter"], params["inner"]
    _read_and_write(core, dst, rows, src, (rows - 1) * pitch + params["n"], rows, pitch)


@call("SelectWithBytesMask Select", "LLnLLs", "LnLLLs")
def _select_by_bytes(core: Core, dst: LocalTensor, left: Any, right: Any, mask: LocalTensor, *rest: Any) -> None:
    shape = struct(core, rest[-1], "SelectWithBytesMaskShapeInfo")
    rows, columns = shape["firstAxis"], shape["srcLastAxis"]
    touch_each(core, [dst, left if type(left) is LocalTensor else right], rows * columns)
    _read_and_write(core, dst, 1, mask, (rows - 1) * shape["maskLastAxis"] + columns if rows else 0, rows)


@call("BroadCast Broadcast", "LLaa", "LLaaL", "LLss", "LLssL")
def _broadcast(core: Core, dst: LocalTensor, src: LocalTensor, dst_shape: Any, src_shape: Any, *work: Any) -> None:
    if len(core.m.targs) < 2:
        raise core.undecided()
    wide, narrow = (numbers(core, shape, int(core.m.targs[1])) for shape in (dst_shape, src_shape))
    _read_and_write(core, dst, prod(wide), src, prod(narrow), *wide)


@call("ReduceSum ReduceMax ReduceMin ReduceMean ReduceProd ReduceAny ReduceAll", "LLan", "LLLan")
def _reduce_axis(core: Core, dst: LocalTensor, src: LocalTensor, *rest: Any) -> None:
    pattern = getattr(core.m.targs[1], "name", "") if len(core.m.targs) > 1 else ""
    if pattern not in ("AR", "RA"):
        raise core.undecided()
    rows, columns = numbers(core, rest[-2], 2)
    _read_and_write(core, dst, rows if pattern == "AR" else columns, src, rows * columns, rows, columns)


@call("SoftMax", *(f"{tensors}{rest}" for tensors in ("LL", "LLL", "LLLL", "LLLLL") for rest in ("ss", "ns")))
def _softmax(core: Core, dst: LocalTensor, *rest: Any) -> None:
    *tensors, _, shape = rest
    if isinstance(shape, Braces) and not shape.items:
        raise core.undecided()
    record = struct(core, shape, "SoftMaxShapeInfo")
    rows, count = record["srcM"], record["srcM"] * record["srcK"]
    _read_and_write(core, dst, count, tensors[2 if len(tensors) > 2 else 0], count, rows, record["srcK"])
    for statistic in tensors[:2] if len(tensors) > 2 else ():
        core.access_local(statistic, rows * statistic.width, VECTOR_WRITE, rows)
