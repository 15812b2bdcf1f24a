"""Follows an operator's host half: its declarations once, then its tiling function or InferShape for each case."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from tiling_tui.cann.hostcode.in_project import tiler_faults, with_tiler
from tiling_tui.cann.kernel.outcome import KernelFault, NotFollowed
from tiling_tui.cann.platform import pointer_to
from tiling_tui.cann.project.cases import MAX_SIZE, Case
from tiling_tui.cann.project.detail import CaseOutcome, Launch
from tiling_tui.cann.project.discovery import FoundOperator, reached_files, units_for_chip
from tiling_tui.cann.project.files import ProjectFiles
from tiling_tui.cann.project.host_api import HOST_API, HostCall, note_failure
from tiling_tui.cann.project.opdef import Definition
from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.core.text import text
from tiling_tui.inputs.operator_folders import code_of
from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.loading import Loader, Program, Reader
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.places import Place, TooComplex
from tiling_tui.interpreter.provenance import Loss
from tiling_tui.interpreter.values import (
    Aborted,
    BadAccess,
    DivisionByZero,
    Gap,
    Halt,
    LimitReached,
    Record,
    Unknown,
    plain,
)

MAX_BLOCKS = 65535
HOST_MODEL = with_tiler(HOST_API)


class Tiled(NamedTuple):
    """What a tiling function hands to the kernel, as the interpreter's own values."""

    definition: Definition
    case: Case
    block_dim: Any
    tiling_key: Any
    data: Any
    workspace: Any
    places: dict[str, Place]
    is_sure: bool
    """False where the host may have done something else in code that was not followed."""
    prefilled: tuple[str, ...]
    """The outputs that the runtime fills before the launch, which takes both InitValue and SetNeedAtomic."""


def project_loader(files: ProjectFiles, read: Reader | None = None) -> Loader:
    """Finds headers as discovery does. `read` may stand between it and the files."""
    source = read or (lambda name: files.source(name) if name in files else None)
    return Loader(source, lambda includer, wanted: source(name) if (name := files.included(wanted, includer)) else None)


class HostHalf:
    def __init__(self, files: ProjectFiles, operator: FoundOperator, control: Control) -> None:
        self._files, self._operator, self._control = files, operator, control
        self._loader = project_loader(files)
        self._prepared: dict[tuple[tuple[str, ...], bool], tuple[Machine, Definition]] = {}

    @cached_property
    def file_names(self) -> list[str]:
        return reached_files(self._files, self._operator.host_units)

    @cached_property
    def definition(self) -> Definition:
        try:
            return self._machine(None, False)[1]
        except TooComplex:
            return Definition(self._operator.name)

    @cached_property
    def _kernel_sets_shapes(self) -> bool:
        """The shapes that the host gave its MatMul are then not those that are computed."""
        sources = (self._files.source(name).text for name in reached_files(self._files, self._operator.kernel_units))
        return any(re.search(r"\bSet(?:Tail|SingleShape|OrgShape)\b", code_of(source)) for source in sources)

    def inferred_shapes(self, case: Case, chip: Chip) -> dict[str, tuple[int, ...]]:
        m, definition = self._machine(chip, False)
        if "InferShape" not in definition.functions:
            return {}
        call = _started(m, definition, case, chip)
        try:
            status = m.call(definition.functions["InferShape"], [pointer_to(m, call)])
        except Halt:
            return {}
        outputs = [tensor.name for tensor in definition.tensors if tensor.is_output]
        shapes: dict[str, Any] = {
            outputs[i]: getattr(shape.memory.value, "dims", (None,))
            for (is_output, i), shape in call.shapes.items()
            if is_output
        }
        known = {
            n: tuple(map(int, dims))
            for n, dims in shapes.items()
            if all(isinstance(d, int) and 0 <= d <= MAX_SIZE for d in dims)
        }
        return known if isinstance(status, int) and status == 0 and m.uncertain is None else {}

    def run(self, case: Case, chip: Chip, *, traced: bool) -> tuple[CaseOutcome, Tiled | None]:
        m, definition = self._machine(chip, traced)
        if "Tiling" not in definition.functions:
            return unfollowed(None, "no_tiling", op=definition.name, soc=chip.soc), None
        if not definition.tensors:
            return unfollowed(None, "no_tensors", op=definition.name), None
        call = _started(m, definition, case, chip)
        try:
            if parse := definition.functions.get("TilingParse"):
                m.call(parse, [pointer_to(m, call)])
                call.handed_over.clear()
            status = m.call(definition.functions["Tiling"], [pointer_to(m, call)])
            outcome, tiled = self._result(m, call, status)
        except Halt as halt:
            outcome, tiled = halted(m, halt), None
        if faults := tiler_faults(m, refused=outcome.refused, kernel_sets_shapes=self._kernel_sets_shapes):
            outcome = outcome._replace(faults=(*faults, *outcome.faults))
            tiled = None if any(fault.severity == "error" for fault in faults) else tiled
        losses = tuple(m.losses)
        return outcome._replace(losses=losses, wrapped=has_wrapped(losses), read_past_rank=call.read_past_rank), tiled

    def _result(self, m: Machine, call: HostCall, status: Any) -> tuple[CaseOutcome, Tiled | None]:
        blocks, key, data = call.block_dim.value, call.tiling_key.value, call.data.value
        doubts = [gap_of(value) for value in (status, m.uncertain) if isinstance(value, Unknown)]
        doubts += [NotFollowed(place, text("project.unfollowed.call", name=name)) for place, name in call.handed_over]
        # A host may complain of the shapes, drop that status, and launch nothing.
        has_given_up = call.first_complaint and not isinstance(blocks, Unknown) and not blocks
        if isinstance(status, int) and (status != 0 or has_given_up):
            return CaseOutcome(refused=not doubts, refused_at=call.first_complaint, not_followed=tuple(doubts)), None
        if unknown := [gap_of(value) for value in (blocks, key, data) if isinstance(value, Unknown)]:
            return CaseOutcome(not_followed=(*doubts, *unknown)), None
        if blocks is None:
            gaps = doubts or [gap_of(gap) for gap in m.gaps]
            return CaseOutcome(not_followed=tuple(gaps)) if gaps else unfollowed(None, "blocks_unset"), None
        fields = plain(data) if isinstance(data, Record) else {}
        workspace = m.deref(call.workspaces).value if call.workspaces else 0
        launch = Launch(int(blocks), int(key), as_json(fields))
        outcome = CaseOutcome(launch, not_followed=tuple(doubts), sent=(*leaves(fields), blocks), places=call.places)
        if fault := blocks_fault(blocks, call.places.get("blocks")):
            return outcome._replace(faults=(fault._replace(severity="warning") if doubts else fault,)), None
        fills = isinstance(call.need_atomic.value, Unknown) or call.need_atomic.value
        prefilled = tuple(tensor.name for tensor in call.definition.tensors if tensor.has_init_value and fills)
        sent = blocks, key, data, workspace
        return outcome, Tiled(call.definition, call.case, *sent, call.places, not doubts, prefilled)

    def _machine(self, chip: Chip | None, traced: bool) -> tuple[Machine, Definition]:
        units = units_for_chip(self._operator.host_units, chip)
        if (units, traced) not in self._prepared:
            program = self._loader.load(units, HOST_MODEL)
            m = Machine(program, traced=traced, control=self._control)
            m.on_return = note_failure
            self._prepared[units, traced] = m, _declared(m, program, self._operator.name)
        return self._prepared[units, traced]


def blocks_fault(blocks: Any, place: Place | None) -> KernelFault | None:
    if 1 <= blocks <= MAX_BLOCKS:
        return None
    message = text("project.host.blocks", block_dim=int(blocks), limit=MAX_BLOCKS)
    return KernelFault("block-dim-out-of-range", "error", message, place, None, (blocks,))


def halted(m: Machine, halt: Halt) -> CaseOutcome:
    if isinstance(halt, DivisionByZero):
        message = text("project.host.division", dividend=as_json(halt.dividend))
        return CaseOutcome(
            faults=(KernelFault("division-by-zero", "error", message, halt.place, None, (halt.divisor, halt.dividend)),)
        )
    if isinstance(halt, BadAccess):
        what = "null" if halt.index is None else "index"
        return unfollowed(halt.place, what, index=as_json(halt.index), length=as_json(halt.length))
    if isinstance(halt, Aborted):
        return CaseOutcome(refused=True, refused_at=halt.place)
    limit = halt.limit if isinstance(halt, LimitReached) else "form"
    return CaseOutcome(not_followed=(NotFollowed(halt.place, text(f"kernel.unknown.limit.{limit}")),), cut_short=True)


def unfollowed(place: Place | None, what: str, **facts: Any) -> CaseOutcome:
    return CaseOutcome(not_followed=(NotFollowed(place, text(f"project.unfollowed.{what}", **facts)),))


def gap_of(gap: Gap | Unknown) -> NotFollowed:
    if gap.name.startswith("--attr "):
        return NotFollowed(gap.place, text("project.unfollowed.attr", name=gap.name.removeprefix("--attr ")))
    reason = gap.reason if gap.reason in ("data", "call", "name", "unset") else "other"
    return NotFollowed(gap.place, text(f"project.unfollowed.{reason}", name=gap.name))


def has_wrapped(losses: tuple[Loss, ...]) -> bool:
    """A negative number in an unsigned type is another kind of mistake."""
    return any(loss.type.bits == 32 and loss.type.highest < loss.exact < 2**62 for loss in losses)


def as_json(value: Any) -> Any:
    """In Python's own types, with None for what is not known."""
    if isinstance(value, dict):
        return {name: as_json(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(as_json, value))
    return next((kind(value) for kind in (bool, int, float) if isinstance(value, kind)), None)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from leaves(inner)
    else:
        yield value


def _started(m: Machine, definition: Definition, case: Case, chip: Chip) -> HostCall:
    m.reset(None)
    m.state = call = HostCall(m, definition, case, chip)
    return call


def _declared(m: Machine, program: Program, name: str) -> Definition:
    """Constructs the OpDef, and evaluates each registration beside it."""
    m.reset(definition := Definition(name))
    for node in program.declarations():
        try:
            if isinstance(node, syntax.Class) and node.name == name:
                m.new(m.class_of(node), name)
            elif isinstance(node, syntax.Declare) and node.name.startswith("__registered_"):
                m.find(node.name)
        except Halt:
            continue
    return definition
