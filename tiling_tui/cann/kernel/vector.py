"""The footprints of the basic vector calls."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tiling_tui.cann.kernel.buffers import require_scratch
from tiling_tui.cann.kernel.core import FULL_MASK, Core, VectorMask
from tiling_tui.cann.kernel.memory import BLOCK, REPEAT, LocalTensor, parts_of
from tiling_tui.cann.kernel.overloads import as_tensor, call, model, numbers, pointer_forms, set_unknown, struct
from tiling_tui.cann.kernel.pipes import VECTOR_READ, VECTOR_WRITE
from tiling_tui.chips.dtypes import canonical_dtype
from tiling_tui.core.text import text
from tiling_tui.interpreter.affine import first
from tiling_tui.interpreter.ctype import I32, U8, U16, U32
from tiling_tui.interpreter.values import Array, Cell, Pointer, Record

ELEMENTWISE = {
    "LL": "Abs Exp Ln Neg Not Reciprocal Relu Rsqrt Sqrt Truncate CastDeq CastDequant",
    "LLn": "Adds Ands Axpy Divs LeakyRelu Maxs Mins Muls MulsCast Ors ShiftLeft ShiftRight Subs",
    "LnL": "Adds Ands Divs Maxs Mins Muls Ors Subs",
    "LLL": "AbsSub Add AddDeqRelu AddRelu AddReluCast And Div ExpSub FusedAbsSub FusedExpSub FusedMulAdd "
    "FusedMulAddRelu Max Min Mul MulAddDst MulAddRelu MulCast Or Prelu ShiftLeft ShiftRight Sub SubRelu SubReluCast",
}
"""By the operands that come before the count, or before the mask, the repeats and the strides."""

ROUND_MODES = (
    "CAST_NONE",
    "CAST_RINT",
    "CAST_FLOOR",
    "CAST_CEIL",
    "CAST_ROUND",
    "CAST_TRUNC",
    "CAST_ODD",
    "CAST_HYBRID",
)
SELECT_MODES = ("VSEL_CMPMASK_SPR", "VSEL_TENSOR_SCALAR_MODE", "VSEL_TENSOR_TENSOR_MODE")
COMPARE_MODES = ("LT", "GT", "EQ", "LE", "GE", "NE")
model.enum("RoundMode", ROUND_MODES)
model.enum("SELMODE", SELECT_MODES)
model.enum("CMPMODE", COMPARE_MODES)
model.enum("MaskMode", ("NORMAL", "COUNTER"))

_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "|": "Or", "&": "And"}
_OPERATORS |= dict.fromkeys(("<", ">", "<=", ">=", "==", "!="), "Compare")
_STRIDE_NAMES = {
    "UnaryRepeatParams": (("dstBlkStride", "dstRepStride"), ("srcBlkStride", "srcRepStride")),
    "BinaryRepeatParams": tuple((f"{side}BlkStride", f"{side}RepStride") for side in ("dst", "src0", "src1")),
    "CopyRepeatParams": (("dstStride", "dstRepeatSize"), ("srcStride", "srcRepeatSize")),
}

Strides = tuple[Any, Any]
"""Between the blocks of a repeat and between repeats, start to start, in blocks."""


def _tensors(operands: Sequence[Any]) -> list[LocalTensor]:
    return [operand for operand in operands if type(operand) is LocalTensor]


def touch_each(core: Core, tensors: Sequence[LocalTensor], count: Any) -> None:
    """The first `count` elements of each. The first is written, so its overrun is the harmful one, and comes first."""
    core.require_exact(count, "count")
    if not count:
        return
    elements = count if count > 0 else count + 2**32  # The hardware takes the count as unsigned.
    core.access_local(tensors[0], elements * tensors[0].width, VECTOR_WRITE, count)
    for source in tensors[1:]:
        core.access_local(source, elements * source.width, VECTOR_READ, count)
    core.count("vector_calls", elements * tensors[0].width)


def _sets_mask(core: Core) -> bool:
    return all(argument is not False for argument in core.m.targs)


def _counted(core: Core, tensors: Sequence[LocalTensor], count: Any) -> None:
    if core.mask.value is not FULL_MASK and _sets_mask(core):
        core.m.store(core.mask, FULL_MASK)
    touch_each(core, tensors, core.m.convert(count, I32))


def _mask_length(core: Core, mask: Any, is_counter: bool) -> Any:
    if not isinstance(mask, Array | Pointer):
        return mask
    low, high = (*mask.values(), 0)[:2] if isinstance(mask, Array) else numbers(core, mask, 2)
    return low if is_counter else 64 + int(high).bit_length() if high else int(low).bit_length()


class Repeats:
    """The elements that a call in the repeat form works on, in either mask mode. A mask of None is the core's own."""

    def __init__(self, core: Core, mask: Any, times: Any, widest: Any) -> None:
        is_counter, elements = core.mask.value
        if mask is not None and _sets_mask(core):
            elements = _mask_length(core, mask, is_counter)
            core.m.store(core.mask, VectorMask(is_counter, elements))
        self.core, self.operands = core, (times, mask)
        self.whole = REPEAT // widest
        if is_counter:
            self.times = parts_of(elements, self.whole)
            self.last = elements - (self.times - 1) * self.whole
            self.each = self.whole
        else:
            core.require_exact(times, "repeats")
            self.times = times if elements else 0
            self.each = self.last = min(elements, self.whole)

    def touch(self, tensor: LocalTensor, strides: Strides, access: int = VECTOR_READ) -> None:
        if self.times <= 0:
            return
        block_stride, repeat_stride = strides
        size = self._reach(self.last * tensor.width, block_stride)
        if self.times > 1:
            self.core.require_exact(repeat_stride, "stride")
            before = self._reach(self.each * tensor.width, block_stride) + (self.times - 2) * repeat_stride * BLOCK
            size = max(before, size + (self.times - 1) * repeat_stride * BLOCK)
        self.core.access_local(tensor, size, access, *self.operands, *strides)
        if access == VECTOR_WRITE:
            self.core.count("vector_calls", self.times * self.each * tensor.width)

    def _reach(self, size: Any, block_stride: Any) -> Any:
        blocks = parts_of(size, BLOCK)
        if blocks > 1:
            self.core.require_exact(block_stride, "stride")
        return ((blocks - 1) * block_stride + 1) * BLOCK

    def touch_bits(self, tensor: LocalTensor, access: int) -> None:
        if self.times > 0:
            self.core.access_local(
                tensor, parts_of((self.times - 1) * self.whole + self.last, 8), access, *self.operands
            )


def _strides(core: Core, params: Any, name: str) -> list[Strides]:
    record = struct(core, params, name)
    return [(record[block], record[repeat]) for block, repeat in _STRIDE_NAMES[name]]


def _repeated(core: Core, tensors: Sequence[LocalTensor], mask: Any, times: Any, strides: Sequence[Strides]) -> None:
    repeats = Repeats(core, mask, core.m.convert(times, U8), max(tensor.width for tensor in tensors))
    repeats.touch(tensors[0], strides[0], VECTOR_WRITE)
    for source, source_strides in zip(tensors[1:], strides[1:], strict=False):
        repeats.touch(source, source_strides)


def _checked(core: Core, operands: Sequence[Any]) -> list[LocalTensor]:
    tensors, name = _tensors(operands), core.m.callee
    traits = core.launch.traits
    if name in ("And", "Or", "Not") and not traits.computes(name, "int32") and name not in traits.unlisted_dtypes:
        return [tensor._replace(width=2) for tensor in tensors]  # Whatever the type, they count in 16 bits.
    core.require_call(name, tensors[-1].element)
    if name == "AddDeqRelu":
        require_scratch(core)
    return tensors


def _elementwise_count(core: Core, *arguments: Any) -> None:
    _counted(core, _checked(core, arguments), arguments[-1])


def _elementwise_repeats(core: Core, *arguments: Any) -> None:
    *operands, mask, times, params = arguments
    tensors = _checked(core, operands)
    name = "BinaryRepeatParams" if len(tensors) == 3 else "UnaryRepeatParams"
    _repeated(core, tensors, mask, times, _strides(core, params, name))


for _operands, _names in ELEMENTWISE.items():
    call(_names, _operands + "n")(_elementwise_count)
    call(_names, _operands + "nns", _operands + "ans")(_elementwise_repeats)
call("Duplicate CreateVecIndex", "Lnn")(_elementwise_count)
call("Copy", "LLn")(_elementwise_count)


class TensorExpression(NamedTuple):
    """`a + b` on tensors, which does its work when it is assigned."""

    call: str
    operands: tuple[LocalTensor, LocalTensor]


@model.method(LocalTensor, *(sign.replace("*", "operator*") for sign in _OPERATORS))
def _expression(m: Any, left: LocalTensor, right: Any) -> TensorExpression:
    if type(right) is not LocalTensor:
        raise m.state.undecided()
    return TensorExpression(_OPERATORS.get(m.callee, m.callee), (left, right))


@model.method(LocalTensor, "=", in_place=True)
def _assign(m: Any, cell: Cell, value: Any) -> Cell:
    if type(value) is not TensorExpression:
        m.store(cell, value)
    elif not m.state.skips_vector_calls:
        m.callee = value.call
        _evaluate(m.state, cell.value, *value.operands)
    return cell


def _evaluate(core: Core, dst: LocalTensor, left: LocalTensor, right: LocalTensor) -> None:
    if core.m.callee == "Compare":
        _compare_count(core, dst, left, right, None, left.length // left.width)
    else:
        is_wide = core.m.callee in ("And", "Or") and dst.element in (I32, U32)  # The operator doubles its count.
        tensors = [dst, left, right] if is_wide else _checked(core, (dst, left, right))
        touch_each(core, tensors, dst.length // dst.width)


@call("ShiftRight", "LLnnnsn", "LLnansn")
def _shift_with_rounding(core: Core, *arguments: Any) -> None:
    _elementwise_repeats(core, *arguments[:-1])


@call("Duplicate CreateVecIndex", "Lnnnnn", "Lnannn")
def _fill_repeats(core: Core, dst: LocalTensor, value: Any, mask: Any, times: Any, block: Any, repeat: Any) -> None:
    strides = core.m.convert(block, U16), core.m.convert(repeat, U8)
    _repeated(core, _checked(core, [dst]), mask, times, [strides])


pointer_forms("DuplicateImpl", same_as="Duplicate")


@call("Copy", "LLnns", "LLans")
def _copy(core: Core, dst: LocalTensor, src: LocalTensor, mask: Any, times: Any, params: Any) -> None:
    _repeated(core, [dst, src], mask, times, _strides(core, params, "CopyRepeatParams"))


@call("Cast", "LLnn", "LLnnns", "LLnans")
def _cast(core: Core, dst: LocalTensor, src: LocalTensor, mode: Any, *extent: Any) -> None:
    if (key := (src.type, dst.type, mode)) not in core.launch.judged_calls and _can_cast(core, dst, src, mode):
        core.launch.judged_calls.add(key)
    if len(extent) == 1:
        _counted(core, [dst, src], extent[0])
    else:
        _repeated(core, [dst, src], extent[0], extent[1], _strides(core, extent[2], "UnaryRepeatParams"))


def _can_cast(core: Core, dst: LocalTensor, src: LocalTensor, mode: Any) -> bool:
    casts, source, target = (
        core.launch.traits.casts,
        canonical_dtype(src.element.name),
        canonical_dtype(dst.element.name),
    )
    if casts is None or source is None or target is None or "bool" in (source, target):
        return True
    facts: dict[str, Any] = {"source": source, "target": target, "soc": core.launch.chip.soc}
    facts["severity"] = "error" if core.launch.traits.casts_verified else "warning"
    if target not in casts.get(source, ()):
        core.report("call-unsupported", "unsupported.cast", **facts)
    elif (modes := core.launch.traits.cast_takes_modes.get(f"{source} {target}")) and ROUND_MODES[mode] not in modes:
        core.report("call-unsupported", "unsupported.cast_mode", mode=ROUND_MODES[mode], modes=modes, **facts)
    else:
        return True
    return False


@call("Compare", "LLLnn")
@call("CompareScalar Compares", "LLnnn", "LnLnn")
def _compare_count(core: Core, bits: LocalTensor, left: Any, right: Any, mode: Any, count: Any) -> None:
    sources, traits = _checked(core, (left, right)), core.launch.traits
    count = core.m.convert(count, U32)
    core.require_exact(count, "count")
    size = count * sources[0].width
    if traits.compare_drops_tail and (rest := size % REPEAT):
        facts = {
            "call": core.m.callee,
            "count": count,
            "width": sources[0].width,
            "size": size,
            "soc": core.launch.chip.soc,
        }
        core.report(
            "call-unsupported", "unsupported.ragged", operands=(count,), left=first(rest) // sources[0].width, **facts
        )
    if count:
        for source in sources:
            core.access_local(source, size, VECTOR_READ, count)
        core.access_local(bits, parts_of(count, 8), VECTOR_WRITE, count)
        core.count("vector_calls", size)


@call("Compare", "LLLnnns", "LLLnans")
@call("CompareScalar Compares", "LLnnnns", "LLnnans")
def _compare_repeats(core: Core, bits: LocalTensor, left: Any, right: Any, mode: Any, *extent: Any) -> None:
    sources = _checked(core, (left, right))
    strides = _strides(core, extent[2], "BinaryRepeatParams" if len(sources) == 2 else "UnaryRepeatParams")
    repeats = Repeats(core, extent[0], core.m.convert(extent[1], U8), sources[0].width)
    for source, source_strides in zip(sources, strides[1:], strict=True):
        repeats.touch(source, source_strides)
    repeats.touch_bits(bits, VECTOR_WRITE)


@call("Select", "LLLLnn", "LLLnnn", "LLnLnn", "LLLLnnns", "LLLnnnns", "LLLLnans", "LLLnnans")
def _select(core: Core, dst: LocalTensor, bits: LocalTensor, left: Any, right: Any, mode: Any, *extent: Any) -> None:
    if mode == SELECT_MODES.index("VSEL_TENSOR_SCALAR_MODE") and type(left) is type(right) is LocalTensor:
        config = next((argument for argument in core.m.targs if type(argument) is Record), None)
        scalar, left, right = (
            (left, None, right) if config and config["scalarTensorIndex"] == 0 else (right, left, None)
        )
        core.access_local(scalar, scalar.width, VECTOR_READ, boundary=scalar.width)
    tensors = _checked(core, (dst, left, right))
    reuses_bits = mode == SELECT_MODES.index("VSEL_CMPMASK_SPR")
    if not reuses_bits:
        core.require_call(SELECT_MODES[mode], dst.element)
        require_scratch(core)
    if len(extent) == 1:
        _counted(core, tensors, extent[0])
        elements = extent[0]
    else:
        _repeated(core, tensors, extent[0], extent[1], _strides(core, extent[2], "BinaryRepeatParams"))
        repeats = Repeats(core, extent[0], core.m.convert(extent[1], U8), dst.width)
        elements = (repeats.times - 1) * repeats.whole + repeats.last
    if elements > 0:
        used = min(elements, REPEAT // dst.width) if reuses_bits else elements
        core.access_local(bits, parts_of(used, 8), VECTOR_READ, extent[0])


@call("Compare", "LLnns", "LLnas")
def _compare_into_register(
    core: Core, left: LocalTensor, right: LocalTensor, mode: Any, mask: Any, params: Any
) -> None:
    sources, repeats = _checked(core, (left, right)), Repeats(core, mask, 1, left.width)
    for source, strides in zip(sources, _strides(core, params, "BinaryRepeatParams")[1:], strict=True):
        repeats.touch(source, strides)


@call("GetCmpMask SetCmpMask", "L")
def _compare_register(core: Core, bits: LocalTensor) -> None:
    core.access_local(bits, 16, VECTOR_WRITE if core.m.callee == "GetCmpMask" else VECTOR_READ)


@call("Brcb", "LLns")
def _broadcast_blocks(core: Core, dst: LocalTensor, src: LocalTensor, times: Any, params: Any) -> None:
    record, times = struct(core, params, "BrcbRepeatParams"), core.m.convert(times, U8)
    core.require_exact(times, "repeats")
    require_scratch(core)
    if times:
        core.access_local(src, times * 8 * src.width, VECTOR_READ, times)
        blocks = (times - 1) * record["dstRepStride"] + 7 * record["dstBlkStride"] + 1
        core.access_local(dst, blocks * BLOCK, VECTOR_WRITE, times)
        core.count("vector_calls", times * REPEAT)


@call("Gather", "LLLnn")
def _gather(core: Core, dst: LocalTensor, src: LocalTensor, offsets: LocalTensor, base: Any, count: Any) -> None:
    _counted(core, [dst, offsets], count)
    if count:
        _read_by_offsets(core, src, base)


@call("Scatter", "LLLnn")
def _scatter(core: Core, dst: LocalTensor, src: LocalTensor, offsets: LocalTensor, base: Any, count: Any) -> None:
    for source in (src, offsets) if count else ():
        core.access_local(source, count * source.width, VECTOR_READ, count)
    _indexed_by_data(core, dst)


@call("Gather", "LLLnnnn", "LLLnann")
def _gather_repeats(core: Core, dst: LocalTensor, src: LocalTensor, offsets: LocalTensor, *extent: Any) -> None:
    _repeated(core, [dst], extent[1], extent[2], [(1, extent[3])])
    if extent[2]:
        _read_by_offsets(core, src, extent[0])


def _read_by_offsets(core: Core, src: LocalTensor, base: Any) -> None:
    """Offsets are values, so only the base can be checked."""
    core.access_local(src, base + src.width, VECTOR_READ, base)
    _indexed_by_data(core, src)


def _indexed_by_data(core: Core, tensor: LocalTensor) -> None:
    core.not_followed(text("kernel.unknown.address", name=tensor.buffer.name if tensor.buffer else ""))


@call("GatherMask", "LLnnnsn", "LLLnnsn")
def _gather_mask(core: Core, dst: LocalTensor, src: LocalTensor, pattern: Any, *extent: Any) -> None:
    is_counter, mask, params, kept_count = extent
    record: Record = struct(core, params, "GatherMaskParams")
    times, block_stride = record["repeatTimes"], record["src0BlockStride"]
    core.require_exact(times, "repeats")
    set_unknown(core, kept_count)
    each = mask if is_counter else REPEAT // src.width
    if not times or not each:
        return
    blocks = (times - 1) * record["src0RepeatStride"] + (parts_of(each * src.width, BLOCK) - 1) * block_stride + 1
    core.access_local(src, blocks * BLOCK, VECTOR_READ, times, mask)
    if isinstance(pattern, LocalTensor):
        most = times * each * dst.width
        if dst.buffer and dst.offset + most <= dst.buffer.size:
            core.access_local(dst, most, VECTOR_WRITE, times, mask)
        else:
            _indexed_by_data(core, dst)
    else:
        kept = times * each // (1 if pattern == 7 else 2 if pattern <= 2 else 4)
        core.access_local(dst, kept * dst.width, VECTOR_WRITE, times, mask)
        if type(kept_count) is Cell:
            core.m.store(kept_count, core.m.convert(kept, kept_count.type))


@call("Transpose", "LL")
def _transpose(core: Core, dst: LocalTensor, src: LocalTensor) -> None:
    touch_each(core, [dst, src], 16 * 16)


@call("TransDataTo5HD TransDataTo5HDImpl", "aas")
def _transpose_blocks(core: Core, targets: Any, sources: Any, params: Any) -> None:
    """Each list holds where 16 blocks start, as tensors or as their addresses."""
    record = struct(core, params, "TransDataTo5HDParams")
    times = record["repeatTimes"]
    core.require_exact(times, "repeats")
    for starts, side, access in ((sources, "src", VECTOR_READ), (targets, "dst", VECTOR_WRITE)) if times else ():
        for start in (as_tensor(core.m, given) for given in numbers(core, starts, 16)):
            if type(start) is not LocalTensor:
                raise core.undecided()
            core.access_local(start, ((times - 1) * record[f"{side}RepStride"] + 1) * BLOCK, access, times)


@call("SetVectorMask SetMask set_vector_mask", "n", "nn")
def _set_mask(core: Core, *words: Any) -> None:
    is_counter, _ = core.mask.value
    if len(words) == 1 or is_counter or any(mode == 1 and not isinstance(mode, bool) for mode in core.m.targs[1:]):
        elements = words[-1]
    else:
        elements = ((int(words[0]) % 2**64) << 64 | int(words[1]) % 2**64).bit_length()
    core.m.store(core.mask, VectorMask(is_counter, elements))


@call("SetMaskCount set_mask_count SetMaskNorm set_mask_norm ResetMask", "")
def _set_mask_mode(core: Core) -> None:
    is_counter, elements = core.mask.value
    name = core.m.callee.lower()
    mask = VectorMask(is_counter, FULL_MASK.elements) if name == "resetmask" else VectorMask("count" in name, elements)
    core.m.store(core.mask, mask)
