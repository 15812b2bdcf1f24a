"""What is wrong with the GetTiling calls of one case of an operator project."""

from collections.abc import Iterator, Sequence
from typing import Any

from tiling_tui.cann.gettiling.calls import CallError, plain_spelling
from tiling_tui.cann.gettiling.result_flaws import MDL_RULES
from tiling_tui.cann.gettiling.verdict import judge
from tiling_tui.cann.hostcode.steps import call_of
from tiling_tui.cann.hostcode.tiler import TILER, Ledger, ledger_of, lose_track_of
from tiling_tui.cann.hostcode.trace import Attempt, TilerStep
from tiling_tui.cann.hostcode.writes import RESULT_FIELDS
from tiling_tui.cann.kernel.outcome import KernelFault
from tiling_tui.cann.project.dtypes import ENUMERATORS
from tiling_tui.core.findings import errors
from tiling_tui.core.text import text
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import Model

_LEFT_TO_THE_KERNEL = ("shares-outnumber-cores", "set-dim-mismatch")
"""The kernel is followed too, and shows whether its cores cover C."""


def with_tiler(host: Model) -> Model:
    def on_unfollowed(m: Machine, name: str, arguments: Sequence[Any]) -> None:
        lose_track_of(m, name, arguments)
        if host.on_unfollowed:
            host.on_unfollowed(m, name, arguments)

    model = Model(TILER, host)  # In one file with a kernel, `TPosition` alone is the kernel's.
    if "DataType" not in model.names:
        model.enum("matmul_tiling::DataType", ENUMERATORS)
    model.on_unfollowed = on_unfollowed
    return model


def tiler_faults(m: Machine, *, refused: bool, kernel_sets_shapes: bool = False) -> tuple[KernelFault, ...]:
    """Call it once the host has ended. Where the tiling function then refused the case, a failure is only a warning."""
    ledger = ledger_of(m)
    faults = (fault for attempt in ledger.attempts for fault in _faults(ledger, attempt, refused))
    return tuple(fault for fault in faults if not (kernel_sets_shapes and fault.cause == "org-shape-mismatch"))


def _faults(ledger: Ledger, attempt: Attempt, refused: bool) -> Iterator[KernelFault]:
    steps = [event for event in attempt.history if isinstance(event, TilerStep)]
    if len(steps) < len(attempt.history) or any(
        step.conditions or any(o.origins for o in step.operands) for step in steps
    ):
        return
    written = {
        field: int(cell.value)
        for name, (cell, filled) in ledger.filled.get(attempt, {}).items()
        if (field := RESULT_FIELDS.get(plain_spelling(name))) and isinstance(cell.value, int) and cell.value != filled
    }
    try:
        verdict = judge(attempt.chip, attempt.api, [call_of(step, "cpp") for step in steps], written)
    except CallError:
        return
    # A host that goes on to another GetTiling has dealt with this one's failure.
    if (verdict.code == 0 and refused) or (verdict.code != 0 and attempt is not ledger.attempts[-1] and not refused):
        return
    is_sure = verdict.certain if verdict.code != 0 else verdict.tiling_is_certain
    for found in errors(verdict.findings)[: 1 if verdict.code != 0 else None]:
        if found.cause in _LEFT_TO_THE_KERNEL:
            continue
        place, *related = (*(steps[index].place for index in found.facts["calls"]), attempt.call.place)
        key = (
            "gettiling.project.crashes"
            if verdict.code is None
            else "gettiling.project.fails"
            if verdict.code
            else "gettiling.project.passes"
        )
        facts = {name: value for name, value in found.facts.items() if name != "calls"}
        message = text(key, **facts | {"code": verdict.code, "reason": found.message})
        # Only the MDL template minds these, and the vendor's own samples break them with another.
        is_error = is_sure and found.cause not in MDL_RULES and (not refused or verdict.code is None)
        yield KernelFault(found.cause, "error" if is_error else "warning", message, place, None, (), tuple(related))
