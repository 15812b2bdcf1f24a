"""Carries a tiling function's results into the kernel: picks the entry that the key names, and launches it."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from tiling_tui.cann.hostcode.tiler import CUBE_TILING
from tiling_tui.cann.kernel.core import CUBE_ONLY, VECTOR_ONLY, CoreMix
from tiling_tui.cann.kernel.launch import DeviceMemory
from tiling_tui.cann.kernel.library import KERNEL_MODEL, kernel_defines
from tiling_tui.cann.kernel.memory import Region, TensorList
from tiling_tui.cann.kernel.outcome import KernelFault, LaunchOutcome, NotFollowed
from tiling_tui.cann.project.detail import CaseOutcome
from tiling_tui.cann.project.discovery import FoundOperator, folded, reached_files, units_for_chip
from tiling_tui.cann.project.dtypes import BY_NUMBER, DTYPES, ENUMERATORS
from tiling_tui.cann.project.files import ProjectFiles
from tiling_tui.cann.project.host import Tiled, gap_of, has_wrapped, project_loader, unfollowed
from tiling_tui.cann.project.template_keys import FORMATS, TILING_MACROS, is_built, unpacked
from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.operator_folders import code_of
from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.ctype import BOOL, U32, U64, ArrayType, FloatType, IntType
from tiling_tui.interpreter.loading import Loader, Program
from tiling_tui.interpreter.machine import Machine
from tiling_tui.interpreter.model import OUT, Model
from tiling_tui.interpreter.provenance import loss_of
from tiling_tui.interpreter.values import Array, Cell, Halt, Record, Unknown

LOADER_KEYS = range(10**8, 10**10)
"""Some hosts set the decimal key that CANN's loader gives a built kernel, by a rule that we do not know."""
SHAPE_OUT_BYTES = 9 * 8
"""For each output whose shape the kernel computes, it writes the rank and up to eight sizes to one more argument."""
GENERATED = "<tiling data>"
"""The header that CANN's build writes for the kernel from the host's macros."""

# The kernel's dtypes and formats are macros, since `#if` compares them.
ENTRY_MODEL = Model(
    KERNEL_MODEL,
    CUBE_TILING,
    TILING_MACROS,
    prelude="".join(f"#define {name} {number}\n" for name, number in ENUMERATORS.items())
    + "".join(f"#define FORMAT_{name} {number}\n" for name, number in FORMATS.items()),
)


class _Handover:
    """What the kernel's tiling macros read, and what they saw."""

    def __init__(self, tiled: Tiled) -> None:
        self.tiled = tiled
        self.tested_keys: dict[int, Any] = {}
        self.other_struct: str | None = None


@ENTRY_MODEL.function("__key_is", returns=BOOL)
def _key_is(m: Machine, key: Any) -> bool:
    handover: _Handover = m.state.launch.context
    handover.tested_keys.setdefault(int(key), m.place)
    return bool(key == handover.tiled.tiling_key)


@ENTRY_MODEL.function("__tiling_key", returns=U64)
def _tiling_key(m: Machine) -> Any:
    return m.state.launch.context.tiled.tiling_key


@ENTRY_MODEL.function("__read_tiling", params=(OUT,))
def _read_tiling(m: Machine, target: Cell) -> None:
    handover: _Handover = m.state.launch.context
    data = handover.tiled.data
    if isinstance(target.value, Record) and isinstance(data, Record):
        if _is_alike(target.value, data):
            return _fill(m, target, data)
        handover.other_struct = target.value.type.name
    m.store(
        target, m.unknown("name", "the tiling data") if not isinstance(data, Record) or handover.other_struct else data
    )


def _is_alike(ours: Record, theirs: Record) -> bool:
    """Bytes are copied, so fields pair up by position. A shorter struct reads the start."""
    pairs = zip(ours.fields.values(), theirs.fields.values(), strict=False)
    return len(ours.fields) <= len(theirs.fields) and all(
        a.type.size == b.type.size or not a.type.size * b.type.size for a, b in pairs
    )


def _fill(m: Machine, target: Cell, value: Any) -> None:
    if isinstance(value, Record) and isinstance(target.value, Record) and _is_alike(target.value, value):
        for inner, source in zip(target.value.fields.values(), value.fields.values(), strict=False):
            _fill(m, inner, source.value)
    elif isinstance(value, Array) and isinstance(value.element, IntType | FloatType):
        m.store(target, m.from_plain(target.type, value.values()))
    else:
        m.store(target, m.convert(value, target.type) if isinstance(target.type, IntType | FloatType) else value)


class KernelHalf:
    def __init__(self, files: ProjectFiles, operator: FoundOperator, control: Control) -> None:
        self._files, self._operator, self._control = files, operator, control
        self._loaders: dict[str, Loader] = {}
        self._prepared: dict[Any, tuple[Machine, Program]] = {}

    @cached_property
    def file_names(self) -> list[str]:
        return reached_files(self._files, self._operator.kernel_units)

    @cached_property
    def _code(self) -> str:
        return "\n".join(code_of(self._files.source(name).text) for name in self.file_names)

    @cached_property
    def keys(self) -> set[int]:
        """Those that the kernel tests for, as far as its text tells."""
        constants = dict(re.findall(r"(\w+)[ \t]*[= \t][ \t]*(\d+)[uUlL]*[ \t]*(?:;|$)", self._code, re.MULTILINE))
        tested = (
            constants.get(key, key.rstrip("uUlL")) for key in re.findall(r"TILING_KEY_IS\(\s*(\w+)\s*\)", self._code)
        )
        return {int(key) for key in tested if re.fullmatch(r"\d{1,20}", key)}

    def run(self, host: CaseOutcome, tiled: Tiled, chip: Chip, *, traced: bool, with_shares: bool) -> CaseOutcome:
        def stopped(outcome: CaseOutcome) -> CaseOutcome:
            return with_kernel(host, outcome, is_sure=tiled.is_sure)

        m, program = self._machine(tiled, chip, traced)
        entries = [f for f in program.functions() if "__global__" in f.decorators]
        entry = next(
            (f for f in entries if folded(f.name) == folded(self._operator.name)), entries[0] if entries else None
        )
        if entry is None:
            return stopped(unfollowed(None, "no_entry", op=self._operator.name))
        targs = _template_arguments(m, program, entry, tiled)
        if isinstance(targs, CaseOutcome):
            return stopped(targs)
        device = DeviceMemory(chip)
        arguments, outputs = _arguments(device, tiled)
        if len(arguments) != len(entry.parameters):
            return stopped(unfollowed(entry.place, "parameters", taken=len(entry.parameters), given=len(arguments)))
        handover = _Handover(tiled)
        options: dict[str, Any] = {
            "targs": targs,
            "context": handover,
            "mix": mix_of(entry),
            "with_shares": with_shares,
        }
        launched = device.launch(m, entry.name, arguments, tiled.block_dim, **options)
        # The keys that are tested for are those that are built, unless the entry has template keys.
        keys = {} if targs or "TILING_KEY_VAR" in self._code else handover.tested_keys
        if keys and tiled.tiling_key not in keys:
            return stopped(_key_fault(tiled, "key_untested", next(iter(keys.values())), keys=list(keys)))
        outcome = kernel_outcome(m, [launched], tuple(_unless_initialised(f, tiled) for f in device.coverage(outputs)))
        if handover.other_struct:
            gap = unfollowed(entry.place, "other_struct", kernel=handover.other_struct, host=tiled.data.type.name)
            outcome = outcome._replace(not_followed=gap.not_followed + outcome.not_followed)
        return stopped(outcome._replace(faults=(*_truncations(host, outcome), *outcome.faults)))

    def _machine(self, tiled: Tiled, chip: Chip, traced: bool) -> tuple[Machine, Program]:
        data = tiled.data if isinstance(tiled.data, Record) else None
        generated = "".join(dict.fromkeys(self._struct_texts(data))) if data else ""
        key = (chip.soc, *((name, tensor.dtype) for name, tensor in tiled.case.tensors.items()), generated, traced)
        if key not in self._prepared:
            units = units_for_chip(self._operator.kernel_units, chip)[:1]
            defines = kernel_defines(chip) | _tensor_defines(tiled, chip)
            registered = re.search(r"REGISTER_TILING_DEFAULT\s*\(\s*([\w:]+)\s*\)", self._code)
            defines["__TILING_STRUCT"] = registered[1] if registered else data.type.name if data else "int"
            program = self._loader(generated).load((GENERATED, *units), ENTRY_MODEL, defines)
            self._prepared[key] = Machine(program, traced=traced, control=self._control), program
        return self._prepared[key]

    def _loader(self, generated: str) -> Loader:
        def read(name: str) -> Source | None:
            return (
                Source(name, generated)
                if name == GENERATED
                else self._files.source(name)
                if name in self._files
                else None
            )

        return self._loaders.get(generated) or self._loaders.setdefault(generated, project_loader(self._files, read))

    def _struct_texts(self, record: Record) -> Iterator[str]:
        """Declares the host's structs that the kernel does not, the inner ones first."""
        if record.type.name in self._own_structs:
            return
        members = []
        for name, cell in record.fields.items():
            yield from self._struct_texts(cell.value) if isinstance(cell.value, Record) else ()
            is_array = isinstance(cell.type, ArrayType)
            members.append(
                f"{cell.type.element.name} {name}[{cell.type.length}];" if is_array else f"{cell.type.name} {name};"
            )
        yield f"struct {record.type.name} {{ {' '.join(members)} }};\n"

    @cached_property
    def _own_structs(self) -> set[str]:
        return {
            "TCubeTiling",
            *re.findall(r"\b(?:struct|class)\s+(?:alignas\(\w+\)\s+)?(\w+)\s*[:{]", self._code),
            *re.findall(r"\}\s*(\w+)\s*;", self._code),
        }


def mix_of(entry: syntax.Function) -> CoreMix | None:
    if mixed := re.search(r"__mix__\s*\(\s*(\d)\s*,\s*(\d)", entry.place.text[:300]):
        return CoreMix(int(mixed[1]), int(mixed[2]))
    return CUBE_ONLY if "__cube__" in entry.decorators else VECTOR_ONLY if "__vector__" in entry.decorators else None


def kernel_outcome(m: Machine, launches: list[LaunchOutcome], coverage: tuple[KernelFault, ...]) -> CaseOutcome:
    first = launches[0]
    gaps = tuple(gap for launched in launches for gap in launched.not_followed)
    undecided = [fault for fault in coverage if (fault.cause, fault.severity) == ("dropped-tail", "note")]
    if not gaps and not any(fault.severity == "error" for launched in launches for fault in launched.faults):
        gaps = tuple(NotFollowed(fault.place, text("project.unfollowed.coverage")) for fault in undecided[:1])
    losses = tuple(loss for launched in launches for loss in launched.losses)
    return CaseOutcome(
        faults=(*(fault for launched in launches for fault in launched.faults), *coverage),
        not_followed=gaps,
        wrapped=has_wrapped(losses),
        cut_short=any(".limit." in gap.what.key for gap in gaps),
        ub_bytes=first.ub_bytes,
        layout=first.layout,
        shares=first.shares,
        busiest=first.busiest,
        losses=losses,
        executed=tuple(m.executed),
    )


def with_kernel(host: CaseOutcome, kernel: CaseOutcome, *, is_sure: bool) -> CaseOutcome:
    """After host code that was not followed, what the kernel does with its figures is only a warning."""
    gaps = [
        NotFollowed(gap.place, text("project.unfollowed.attr", name=name.removeprefix("--attr ")))
        if (name := str(gap.what.figures.get("name"))).startswith("--attr ")
        else gap
        for gap in kernel.not_followed
    ]
    hidden = [gap_of(value) for value in host.sent if isinstance(value, Unknown) and value.reason != "unset"]
    return kernel._replace(
        launch=host.launch and host.launch._replace(ub_bytes=kernel.ub_bytes),
        faults=host.faults
        + tuple(f._replace(severity="warning") if f.severity == "error" and not is_sure else f for f in kernel.faults),
        not_followed=(*host.not_followed, *(hidden if kernel.not_followed else ()), *gaps),
        wrapped=host.wrapped or kernel.wrapped,
        read_past_rank=host.read_past_rank,
        sent=host.sent,
        places=host.places,
        losses=host.losses + kernel.losses,
    )


def _unless_initialised(fault: KernelFault, tiled: Tiled) -> KernelFault:
    """The manual wants SetNeedAtomic with InitValue, but some of the vendor's own operators do without it."""
    initialised = [tensor.name for tensor in tiled.definition.tensors if tensor.has_init_value]
    if (fault.cause, fault.severity) != ("dropped-tail", "error") or fault.facts["tensor"] not in initialised:
        return fault
    return fault._replace(
        severity="warning", message=text("project.host.init_value", fault=fault.message, **fault.facts)
    )


def _tensor_defines(tiled: Tiled, chip: Chip) -> dict[str, str]:
    """An optional tensor that is absent still has a type: that of a column which fits the others."""
    given = {name: tensor.dtype for name, tensor in tiled.case.tensors.items()}
    column = next((c for c in tiled.definition.columns(chip) if given.items() <= c.items()), {}) | given
    defines = {}
    for name, dtype in column.items():
        defines[f"DTYPE_{name.upper()}"] = DTYPES[dtype].kernel_type
        defines[f"ORIG_DTYPE_{name.upper()}"] = str(DTYPES[dtype].number)
        defines[f"FORMAT_{name.upper()}"] = str(FORMATS[tiled.definition.format_of(name)])
    return defines


def _arguments(device: DeviceMemory, tiled: Tiled) -> tuple[list[Any], list[Region]]:
    regions: dict[str, Region] = {}
    arguments: list[Any] = []
    outputs = []
    for declared in tiled.definition.tensors:
        name, tensor = declared.name, tiled.case.tensors.get(declared.name)
        if tensor and name not in regions:  # An output with an input's name is that input, changed in place.
            width = max(1, DTYPES[tensor.dtype].bits // 8)
            regions[name] = device.allocate(name, tensor.bytes, "output" if declared.is_output else "input", width)
            regions[name].unshaped = declared.depends_on_data
            outputs += [regions[name]] * (declared.is_output and name not in tiled.prefilled)
        if tensor and declared.is_list:
            arguments.append(TensorList([(regions[name], tensor.shape)]).pointer)
        else:
            arguments.append(regions[name].pointer if tensor else None)
    if computed := sum(tensor.depends_on_data for tensor in tiled.definition.tensors):
        arguments.append(device.allocate("shape_out", computed * SHAPE_OUT_BYTES, "output", 8).pointer)
    workspace = device.allocate_workspace(0 if isinstance(tiled.workspace, Unknown) else int(tiled.workspace))
    workspace.unshaped = isinstance(tiled.workspace, Unknown)
    tiling = device.allocate("tiling", getattr(getattr(tiled.data, "type", None), "size", 0), "input")
    tiling.contents, tiling.unshaped = tiled.data, True
    return [*arguments, workspace.pointer, tiling.pointer], outputs


def _template_arguments(m: Machine, program: Program, entry: syntax.Function, tiled: Tiled) -> list[Any] | CaseOutcome:
    functions = {function.name: function for function in program.functions()}
    if not entry.template:
        return []
    m.reset(None)
    try:
        declared, built = (
            m.call(name, []) if name in functions else None for name in ("__declared_key", "__built_keys")
        )
    except Halt as halt:
        return unfollowed(halt.place, "other")
    if not isinstance(declared, list) or m.gaps:
        return unfollowed(entry.place, "name", name=m.gaps[0].name if m.gaps else "ASCENDC_TPL_ARGS_DECL")
    arguments = unpacked(declared, int(tiled.tiling_key))
    if arguments is None and int(tiled.tiling_key) in LOADER_KEYS:
        return unfollowed(tiled.places.get("key"), "loader_key", key=int(tiled.tiling_key))
    if arguments is None:
        return _key_fault(tiled, "key_undeclared", functions["__declared_key"].place)
    if isinstance(built, list) and not is_built(built, declared, arguments):
        chosen = [f"{part.name} = {value}" for part, value in zip(declared, arguments, strict=True)]
        return _key_fault(tiled, "key_unbuilt", functions["__built_keys"].place, arguments=chosen)
    return [
        m.find(DTYPES[BY_NUMBER.get(value, "uint8")].kernel_type)
        if part.kind == "type"
        else bool(value)
        if part.kind == "bool"
        else U32.of(value)
        for part, value in zip(declared, arguments, strict=True)
    ]


def _key_fault(tiled: Tiled, what: str, declared_at: Any, **facts: Any) -> CaseOutcome:
    message = text(f"project.host.{what}", tiling_key=int(tiled.tiling_key), **facts)
    place = tiled.places.get("key", declared_at)
    return CaseOutcome(
        faults=(
            KernelFault("tiling-key-not-found", "error", message, place, None, (tiled.tiling_key,), (declared_at,)),
        )
    )


def _truncations(host: CaseOutcome, kernel: CaseOutcome) -> Iterator[KernelFault]:
    """A figure that lost its value in the host counts once the kernel goes wrong with it."""
    reached = {loss_of(operand) for fault in kernel.errors for operand in fault.operands}
    # What is left unwritten has no operand that could carry the loss.
    is_untraceable = any(fault.cause in ("dropped-tail", "division-by-zero") for fault in kernel.errors)
    for value in host.sent:
        loss = loss_of(value)
        if loss and (
            loss in reached or (is_untraceable and loss.exact > loss.type.highest and loss.kind == "narrowed")
        ):
            message = text(
                "project.host.truncated",
                name=loss.name or loss.place.excerpt,
                kept=int(loss.kept),
                exact=int(loss.exact),
                type=loss.type.name,
            )
            yield KernelFault("value-truncated", "error", message, loss.place, None, (value,))
            return
