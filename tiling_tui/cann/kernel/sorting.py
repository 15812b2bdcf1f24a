"""The footprints of the sorting calls. They work on records: a score and an index in 8 bytes, or a proposal."""

from typing import Any

from tiling_tui.cann.kernel.core import Core
from tiling_tui.cann.kernel.memory import LocalTensor
from tiling_tui.cann.kernel.overloads import call, numbers, struct
from tiling_tui.cann.kernel.pipes import VECTOR_READ, VECTOR_WRITE
from tiling_tui.interpreter.ctype import U32
from tiling_tui.interpreter.values import Cell

PAIR_BYTES, PAIRS_IN_A_REPEAT = 8, 32
PROPOSAL_FIELDS, PROPOSALS_IN_A_REPEAT = 8, 16

_OPERANDS = {"Sort32": "RVV", "Sort": "RVV", "Extract": "VVR", "RpSort16": "RR", "ProposalConcat": "RV"}
_OPERANDS |= {"ProposalExtract": "VR"}
"""Whether each tensor holds records or plain values. The first is written."""


def _on_proposals(core: Core) -> bool:
    return core.launch.traits.sorts_proposals or core.m.callee.startswith(("Proposal", "RpSort", "MrgSort4"))


def _record_bytes(core: Core, width: Any) -> Any:
    return PROPOSAL_FIELDS * width if _on_proposals(core) else PAIR_BYTES


def _touch(core: Core, tensors: tuple[LocalTensor, ...], kinds: str, times: Any) -> None:
    count = times * (PROPOSALS_IN_A_REPEAT if _on_proposals(core) else PAIRS_IN_A_REPEAT)
    for i, (tensor, kind) in enumerate(zip(tensors, kinds, strict=False)):
        if count and tensor.buffer:  # An index tensor may be left empty.
            each = _record_bytes(core, tensor.width) if kind == "R" else tensor.width
            core.access_local(tensor, count * each, VECTOR_READ if i else VECTOR_WRITE, times)


@call("Sort32 Extract", "LLLn")
@call("Sort", "LLLLn")
@call("RpSort16", "LLn")
def _by_repeats(core: Core, *arguments: Any) -> None:
    _touch(core, arguments[:-1], _OPERANDS[core.m.callee], arguments[-1])


@call("ProposalConcat ProposalExtract", "LLnn")
def _move_field(core: Core, dst: LocalTensor, src: LocalTensor, times: Any, field: Any) -> None:
    _touch(core, (dst, src), _OPERANDS[core.m.callee], times)


@call("Concat", "nLLn")
def _concat(core: Core, result: Cell, src: LocalTensor, work: LocalTensor, times: Any) -> None:
    """Where records are pairs, Sort takes the scores as they are."""
    if core.launch.traits.sorts_proposals:
        _touch(core, (work, src), "RV", times)
    core.m.store(result, work if core.launch.traits.sorts_proposals else src)


@call("MrgSort MrgSort4", "Lss")
def _merge(core: Core, dst: LocalTensor, sources: Any, info: Any) -> None:
    info = struct(core, info, "MrgSort4Info")
    lengths = numbers(core, info["elementLengths"], int(info["validBit"]).bit_length())
    if info["ifExhaustedSuspension"] or info["repeatTimes"] != 1:
        raise core.undecided()
    each = _record_bytes(core, dst.width)
    for number, length in enumerate(lengths, 1):
        if length:
            core.access_local(sources[f"src{number}"], length * each, VECTOR_READ, length)
    core.access_local(dst, sum(lengths) * each, VECTOR_WRITE, *lengths)


@call("GetSortLen GetSortOffset", "n")
def _sorted_length(core: Core, count: Any) -> Any:
    width = core.m.targs[0].size
    return core.m.convert(core.m.operate("*", count, U32.of(_record_bytes(core, width) // width)), U32)
