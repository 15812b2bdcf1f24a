"""The footprints of the basic reductions."""

from collections.abc import Sequence
from typing import Any

from tiling_tui.cann.kernel.core import Core
from tiling_tui.cann.kernel.memory import BLOCK, REPEAT, LocalTensor, parts_of, whole_blocks
from tiling_tui.cann.kernel.overloads import as_tensor, call, model
from tiling_tui.cann.kernel.pipes import VECTOR, VECTOR_READ, VECTOR_WRITE
from tiling_tui.cann.kernel.vector import Repeats
from tiling_tui.interpreter.ctype import U8, U16

REDUCE_ORDERS = ("ORDER_VALUE_INDEX", "ORDER_INDEX_VALUE", "ORDER_ONLY_VALUE", "ORDER_ONLY_INDEX")
model.enum("ReduceOrder", REDUCE_ORDERS)
model.enum("ReduceType", ("SUM", "MAX", "MIN"))


@call("ReduceSum", "LLLn")
@call("ReduceMax ReduceMin", "LLLn", "LLLnn")
def _reduce_count(
    core: Core, dst: LocalTensor, src: LocalTensor, work: LocalTensor, count: Any, index: Any = 0
) -> None:
    core.require_exact(count, "count")
    if count:
        size = (count if count > 0 else count + 2**32) * src.width
        core.access_local(src, size, VECTOR_READ, count)
        core.count("vector_calls", size)
        is_direct = core.m.callee == "ReduceSum" and core.launch.traits.sums_without_work
        _reduction_results(core, dst, None if is_direct else work, max(1, size // REPEAT), index, count)
        if is_direct:
            core.order.wait(VECTOR, None)  # It waits for its own result, to store it as a scalar.


@call("ReduceSum", "LLLnnn", "LLLann")
@call("ReduceMax ReduceMin", "LLLnnn", "LLLann", "LLLnnnn", "LLLannn")
def _reduce_repeats(core: Core, dst: LocalTensor, src: LocalTensor, work: LocalTensor, *extent: Any) -> None:
    mask, times, stride, index = (*extent, False)[:4]
    repeats = Repeats(core, mask, times, src.width)
    repeats.touch(src, (1, stride))
    if repeats.times > 0:
        _reduction_results(core, dst, work, repeats.times, index, times)


def _reduction_results(
    core: Core, dst: LocalTensor, work: LocalTensor | None, rounds: Any, index: Any, count: Any
) -> None:
    width = dst.width
    core.access_local(dst, width * (2 if index else 1), VECTOR_WRITE, boundary=width)
    if work is None or not core.launch.traits.reductions_use_work:
        return
    size = rounds * width * (1 if core.m.callee == "ReduceSum" else 2)
    needed = whole_blocks(size)
    while index and size > 2 * width and (size := 2 * parts_of(size, REPEAT) * width):
        needed += whole_blocks(size)
    core.access_local(work, needed, VECTOR_WRITE, count)


def _reduce_each(core: Core, dst: LocalTensor, src: LocalTensor, extent: Sequence[Any], result: Any, used: Any) -> None:
    """Each repeat gives `result` bytes, and the destination's stride counts those. The last gives `used` bytes."""
    mask, times, dst_stride, src_block, src_repeat = extent[:5]
    counter = U16 if core.launch.traits.reduces_in_a_loop else U8
    repeats = Repeats(core, mask, core.m.convert(times, counter) if times > counter.highest else times, src.width)
    repeats.touch(src, (src_block, src_repeat))
    if repeats.times > 0:
        size = (repeats.times - 1) * dst_stride * result + used
        core.access_local(dst, size, VECTOR_WRITE, times, dst_stride, boundary=min(result, BLOCK))
        core.count("vector_calls", repeats.times * REPEAT)


@call("WholeReduceSum WholeReduceMax WholeReduceMin ReduceRepeat", "LLnnnnn", "LLannnn", "LLnnnnnn", "LLannnnn")
def _reduce_each_repeat(core: Core, dst: LocalTensor, src: LocalTensor, *extent: Any) -> None:
    name, targs = core.m.callee, core.m.targs
    is_sum = name == "WholeReduceSum" or (name == "ReduceRepeat" and (not targs or targs[0] == 0))
    order = REDUCE_ORDERS[extent[5] if len(extent) > 5 else 0]
    result = dst.width if is_sum or order == "ORDER_ONLY_VALUE" else 4 if order == "ORDER_ONLY_INDEX" else 2 * dst.width
    _reduce_each(core, dst, src, extent, result, result)


@call("BlockReduceSum BlockReduceMax BlockReduceMin PairReduceSum", "LLnnnnn", "LLnannn")
@call("ReduceDataBlock ReducePairElem", "LLnnnnn", "LLannnn")
def _reduce_each_block(core: Core, dst: LocalTensor, src: LocalTensor, *extent: Any) -> None:
    name = core.m.callee
    if not name.startswith("Reduce"):  # The older names take the repeats before the mask.
        extent = (extent[1], extent[0], *extent[2:])
    _reduce_each(core, dst, src, extent, REPEAT // 2 if "Pair" in name else 8 * dst.width, dst.width)


@call("vcadd", "aannnn", "aannnnn")
def _sum_by_intrinsic(core: Core, target: Any, source: Any, *extent: Any) -> None:
    """The instruction behind WholeReduceSum. With its last argument set, it sums into a register instead."""
    dst, src = as_tensor(core.m, target), as_tensor(core.m, source)
    if type(dst) is not LocalTensor or type(src) is not LocalTensor or any(extent[4:]):
        raise core.undecided()
    if not core.skips_vector_calls:
        _reduce_each(core, dst, src, (None, *extent[:4]), dst.width, dst.width)


@call("RepeatReduceSum", "LLnnnnnn")
def _sum_each_repeat(core: Core, dst: LocalTensor, src: LocalTensor, times: Any, mask: Any, *strides: Any) -> None:
    _, src_block, dst_repeat, src_repeat = strides
    _reduce_each(core, dst, src, (mask, times, dst_repeat, src_block, src_repeat), dst.width, dst.width)
