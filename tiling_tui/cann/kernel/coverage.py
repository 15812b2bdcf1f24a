"""What the cores' writes add up to: bytes that nobody writes, and bytes that two cores write."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import prod
from typing import Any

from tiling_tui.cann.kernel.extents import Extent, TooIrregular, extent, joined, union, union_size
from tiling_tui.cann.kernel.memory import Region, Write
from tiling_tui.cann.kernel.outcome import CoreShare, KernelFault
from tiling_tui.core.findings import Severity
from tiling_tui.core.text import text
from tiling_tui.interpreter.affine import Affine, Turns, first

CACHE_LINE = 64
MOST_SHARES = 4096


def _core_turns(write: Write) -> Turns | None:
    return write.core.terms[0][0] if type(write.core) is Affine else None


def _extent(write: Write, nth_core: int | None = None) -> Extent:
    """Of all the cores that the write stands for, or of one of them."""
    start, strides, cores = int(first(write.start)), list(write.strides), _core_turns(write)
    for turns, step in write.start.terms if type(write.start) is Affine else ():
        if turns is cores and nth_core is not None:
            start += step * nth_core
        else:
            strides.append((step, turns.count))
    return extent(start, write.length, strides) if strides else Extent(start, write.length)


def _runs_of(write: Write) -> int:
    """On all its cores, those that repeat one another included."""
    terms = [*getattr(write.start, "terms", ()), *getattr(write.core, "terms", ())]
    return prod(count for _, count in write.strides) * prod(turns.count for turns in {turns for turns, _ in terms})


def _by_like_cores(writes: Iterable[Write]) -> Iterator[tuple[int, int, int, list[Write]]]:
    """The first core's number, the step to the next, how many there are, and their writes."""
    groups = defaultdict(list)
    for write in writes:
        groups[int(first(write.core))].append(write)
    for number, group in sorted(groups.items()):
        turns, step = group[0].core.terms[0] if type(group[0].core) is Affine else (None, 1)
        yield number, step, turns.count if turns else 1, group


def _fault(cause: str, severity: Severity, key: str, write: Write | None, **facts: Any) -> KernelFault:
    message = text(f"kernel.{key}", **facts)
    if write is None:
        return KernelFault(cause, severity, message, None, None)
    tensor = write.tensor
    operands = (*write.operands, tensor.subscript, tensor.pointer.offset)
    return KernelFault(cause, severity, message, write.place, None, operands, (tensor.place,) if tensor.place else ())


def _settled(writes: Sequence[Write]) -> tuple[list[tuple[Extent, Write]], bool]:
    """The writes that surely happen, and whether that is all. One made on both sides of a condition is sure."""
    sure = []
    unsure: dict[Extent, set[frozenset[tuple[int, bool]]]] = defaultdict(set)
    for write in writes:
        piece, conditions = _extent(write), write.conditions
        others = unsure[piece] if conditions else set()
        while met := next((c for c in conditions if conditions ^ {c, (c[0], not c[1])} in others), None):
            others.remove(conditions ^ {met, (met[0], not met[1])})
            conditions -= {met}
        if conditions:
            others.add(conditions)
        else:
            sure.append((piece, write))
    return sure, not any(unsure.values())


def unwritten(region: Region, size: int, is_followed: bool) -> KernelFault | None:
    """An error only where every write to the region was followed."""
    sure, is_all = _settled(region.writes)
    last = region.writes[-1] if region.writes else None
    try:
        written, gap = union((piece for piece, _ in sure), 0, size)
    except TooIrregular:
        return _fault("dropped-tail", "note", "coverage.irregular", last, tensor=region.name)
    if gap is None:
        return None
    facts = {"tensor": region.name, "missing": size - written, "size": size, "start": gap}
    if not is_followed or region.unshaped or region.unfollowed_write or not is_all:
        fault = _fault("dropped-tail", "note", "coverage.undecided", last, **facts)
        return fault._replace(place=region.unfollowed_write or fault.place)
    before = [(piece.end != gap, write) for piece, write in reversed(sure) if piece.start < gap]
    blamed = min(before, key=lambda pair: pair[0])[1] if before else last
    facts |= {"elements": -((written - size) // region.element_bytes), "element": gap // region.element_bytes}
    return _fault("dropped-tail", "error", "coverage.missing" if written else "coverage.nothing", blamed, **facts)


def overlap(region: Region) -> KernelFault | None:
    phases = defaultdict(list)
    for write in region.writes:
        if not write.conditions and write.kind != "atomic" and write.phase is not None:
            phases[write.phase].append(write)
    try:
        found = (_shared_bytes(region, writes) or _shared_line(region, writes) for writes in phases.values())
        return next(filter(None, found), None)
    except TooIrregular:
        return None


def _sampled_cores(writes: Sequence[Write]) -> list[tuple[int, list[Extent], Write]]:
    """The first few and the last of each run of like cores: what holds for those holds for the ones between."""
    return [
        (number + step * nth, joined(_extent(write, nth) for write in group), group[-1])
        for number, step, count, group in _by_like_cores(writes)
        for nth in sorted({*range(min(count, 3)), count - 1})
    ]


def _shared_bytes(region: Region, writes: Sequence[Write]) -> KernelFault | None:
    runs = list(_by_like_cores(writes))
    if sum(count for _, _, count, _ in runs) < 2:
        return None
    extents = [_extent(write) for write in writes]
    together = union_size(extents)
    if together == sum(write.length * _runs_of(write) for write in writes):
        return None
    apart = sum(
        count * min(union_size([_extent(write, nth) for write in group]) for nth in {0, count - 1})
        for _, _, count, group in runs
    )
    if apart <= together:
        return None
    facts = {"tensor": region.name, "apart": apart, "together": together, "twice": apart - together}
    cores = sorted(_sampled_cores(writes), key=lambda core: min(piece.start for piece in core[1]))
    for (one, own, _), (other, others, write) in pairwise(cores):
        if shared := union_size(own) + union_size(others) - union_size(own + others):
            return _fault(
                "overlapping-cores", "warning", "overlap.pair", write, one=one, other=other, shared=shared, **facts
            )
    return _fault("overlapping-cores", "warning", "overlap.total", writes[-1], **facts)


def _shared_line(region: Region, writes: Sequence[Write]) -> KernelFault | None:
    """SetValue goes through a core's own cache, which writes back whole lines."""
    owners: dict[int, int] = {}
    for core, pieces, write in _sampled_cores([write for write in writes if write.kind == "scalar"]):
        for line in {at // CACHE_LINE for piece in pieces for at in (piece.start, piece.end - 1)}:
            if (one := owners.setdefault(line, core)) != core:
                facts = {"tensor": region.name, "one": one, "other": core, "start": line * CACHE_LINE}
                return _fault("overlapping-cores", "warning", "overlap.line", write, **facts)
    return None


def shares_of(region: Region, writes: Iterable[Write]) -> Iterator[CoreShare]:
    for number, step, count, group in _by_like_cores(writes):
        for nth in range(min(count, max(0, MOST_SHARES - number))):
            pieces = [_extent(write, nth) for write in group]
            try:
                written = union_size(pieces)
            except TooIrregular:
                written = sum(piece.volume for piece in pieces)
            start, end = min(piece.start for piece in pieces), max(piece.end for piece in pieces)
            yield CoreShare(number + step * nth, region.name, start, end, written)
