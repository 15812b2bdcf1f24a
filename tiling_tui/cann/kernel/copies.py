"""The footprints of copies. Every stride in their parameters is the gap between two bursts."""

from typing import Any

from tiling_tui.cann.kernel.core import Core
from tiling_tui.cann.kernel.cube import copy_to_fractals
from tiling_tui.cann.kernel.memory import BLOCK, GlobalTensor, LocalTensor, whole_blocks
from tiling_tui.cann.kernel.overloads import call, is_in_ub, pointer_forms, struct
from tiling_tui.cann.kernel.pipes import COPY_IN, COPY_OUT, VECTOR_READ, VECTOR_WRITE
from tiling_tui.chips.dtypes import canonical_dtype
from tiling_tui.core.text import text
from tiling_tui.interpreter.ctype import U32, CType
from tiling_tui.interpreter.provenance import loss_of
from tiling_tui.interpreter.values import Braces, Pointer, Record

MOST_BURSTS = 4095
LONGEST_PADDED_BURST = 2**21 - 1

AnyTensor = LocalTensor | GlobalTensor


def _move(
    core: Core,
    dst: AnyTensor,
    src: AnyTensor,
    bursts: Any,
    lengths: tuple[Any, Any],
    gaps: tuple[Any, Any],
    *operands: Any,
) -> None:
    """`lengths` and `gaps` are in bytes, the destination's first."""
    stays_in_ub = type(dst) is type(src) and is_in_ub(dst) and is_in_ub(src)
    for tensor, writes in ((src, False), (dst, True)):
        length, gap = lengths[not writes], gaps[not writes]
        if isinstance(tensor, GlobalTensor):
            strides = ((length + gap, bursts),) if bursts > 1 else ()
            core.count("copies_out" if writes else "copies_in", length * bursts)
            core.access_global(tensor, length, *operands, strides=strides, write="copy" if writes else None)
        else:
            access = (VECTOR_WRITE if stays_in_ub else COPY_IN) if writes else VECTOR_READ if stays_in_ub else COPY_OUT
            size = (length + gap) * (bursts - 1) + length if bursts > 1 else length
            core.access_local(tensor, size, access, *operands)


@call("DataCopy", "LGn", "GLn", "LLn")
def _copy_count(core: Core, dst: AnyTensor, src: AnyTensor, count: Any) -> None:
    count = core.m.convert(count, U32)
    core.require_exact(count, "length")
    if length := count * src.width // BLOCK * BLOCK:
        _move(core, dst, src, 1, (length, length), (0, 0), count)


def _burst_fields(core: Core, params: Record) -> tuple[Any, Any, Any, Any] | None:
    """The count, the length, and the destination's and source's gaps. None for a copy of nothing."""
    bursts, length, src_gap, dst_gap = (params[name] for name in ("blockCount", "blockLen", "srcStride", "dstStride"))
    if length or loss_of(length):
        core.require_exact(bursts, "bursts")
    if bursts or loss_of(bursts):
        core.require_exact(length, "length")
    if not bursts or not length:
        return None
    if bursts > 1:
        core.require_exact(src_gap, "stride")
        core.require_exact(dst_gap, "stride")
        _require_range(core, bursts, MOST_BURSTS, "bursts")
    return bursts, length, dst_gap, src_gap


def _require_range(core: Core, value: Any, highest: int, what: str) -> None:
    if value > highest:
        facts = {"what": text(f"kernel.what.{what}"), "value": value, "highest": highest, "call": core.m.callee}
        core.report("value-truncated", "out_of_range", operands=(value,), **facts)


@call("DataCopy", "LGs", "GLs", "LLs")
def _copy_bursts(core: Core, dst: AnyTensor, src: AnyTensor, params: Record | Braces) -> None:
    is_nd_to_nz = len(params.items) == 8 if isinstance(params, Braces) else params.type.name == "Nd2NzParams"
    if is_nd_to_nz and isinstance(dst, LocalTensor) and isinstance(src, GlobalTensor):
        copy_to_fractals(core, dst, src, params)
        return
    if isinstance(params, Braces) and len(params.items) > 4:
        raise core.undecided()
    if any(isinstance(t, LocalTensor) and t.buffer and t.buffer.memory == "L0C" for t in (dst, src)):
        raise core.undecided()
    if fields := _burst_fields(core, struct(core, params, "DataCopyParams")):
        bursts, blocks, dst_gap, src_gap = fields
        _move(core, dst, src, bursts, (blocks * BLOCK,) * 2, (dst_gap * BLOCK, src_gap * BLOCK), *fields)


def _padded_fields(core: Core, element: CType, params: Record | Braces) -> tuple[Any, Any, Any, Any] | None:
    if not core.require_call("DataCopyPad", element):
        return None
    if len(core.m.targs) > 1 and not isinstance(core.m.targs[1], CType) and core.m.targs[1]:
        raise core.undecided()  # PaddingMode::Compact
    is_short = len(params.items) == 4 if isinstance(params, Braces) else params.type.name == "DataCopyParams"
    fields = _burst_fields(core, struct(core, params, "DataCopyParams" if is_short else "DataCopyExtParams"))
    if fields:
        _require_range(core, fields[1], LONGEST_PADDED_BURST, "length")
    return fields


@call("DataCopyPad", "LGss")
def _padded_copy_in(core: Core, dst: LocalTensor, src: GlobalTensor, params: Any, padding: Record | Braces) -> None:
    if fields := _padded_fields(core, dst.element, params):
        bursts, length, dst_gap, src_gap = fields
        if isinstance(padding, Braces):
            sides = padding.items[1:3]
        else:
            sides = padding.fields["leftPadding"].value, padding.fields["rightPadding"].value
        for side in sides:
            _require_range(core, side * dst.width, BLOCK, "padding")
        padded = whole_blocks(length + sum(sides) * dst.width)
        _move(core, dst, src, bursts, (padded, length), (dst_gap * BLOCK, src_gap), *fields)


@call("DataCopyPad", "GLs")
def _padded_copy_out(core: Core, dst: GlobalTensor, src: LocalTensor, params: Any) -> None:
    if fields := _padded_fields(core, src.element, params):
        bursts, length, dst_gap, src_gap = fields
        _move(core, dst, src, bursts, (length, whole_blocks(length)), (dst_gap, src_gap * BLOCK), *fields)


pointer_forms("DataCopyGM2UBImpl DataCopyUB2GMImpl DataCopyUB2UBImpl", same_as="DataCopy")
pointer_forms("DataCopyPadGm2UBImpl DataCopyPadUB2GMImpl", same_as="DataCopyPad")


@call("InitOutput", "Gn", "Gnn")
@call("InitGlobalMemory Fill", "Gnn")
def _fill(core: Core, dst: GlobalTensor, count: Any, value: Any = 0) -> None:
    core.require_exact(count, "length")
    if count:
        core.access_global(dst, count * dst.width, count, write="copy")


@call("ReadGmByPassDCache", "a")
@call("WriteGmByPassDCache AtomicAdd AtomicMax AtomicMin AtomicExch", "an")
@call("AtomicCas", "ann")
def _one_element(core: Core, address: Pointer, *values: Any) -> Any:
    """These go past the data cache, and are meant for words that cores share."""
    core.access_global(GlobalTensor.over(address), address.target.size, write="atomic" if values else None)
    return core.m.unknown("data", type=address.target)


@call("SetAtomicAdd SetAtomicMax SetAtomicMin", "")
def _start_atomic(core: Core) -> None:
    traits = core.launch.traits
    dtype = canonical_dtype(getattr(core.m.targs[0], "name", "")) if core.m.targs else None
    facts: dict[str, Any] = {"call": core.m.callee, "soc": core.launch.chip.soc}
    if not traits.has_call(core.m.callee):
        core.report("call-unsupported", "unsupported.call", **facts)
    elif traits.atomic_dtypes and dtype and dtype not in traits.atomic_dtypes:
        core.report("call-unsupported", "unsupported.type", dtype=dtype, **facts)
    core.m.store(core.is_atomic, True)


@call("SetAtomicNone DisableDmaAtomic", "")
def _end_atomic(core: Core) -> None:
    core.m.store(core.is_atomic, False)
