"""Sets a profiled kernel beside the model of what its own code does in one case."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tiling_tui.cann.kernel.outcome import CoreWork
from tiling_tui.cann.project.cases import Request, TensorRequest
from tiling_tui.cann.project.detail import OperatorDetail, ProjectDetail
from tiling_tui.cann.project.discovery import folded
from tiling_tui.chips.table import Chip, find_chip
from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding, Fix, Report, errors
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.core.text import text
from tiling_tui.inputs.problem import read_problem
from tiling_tui.jobs.profile_input import Modelled, faster_tiling, model_notes, modelled_beside, other_launch
from tiling_tui.jobs.project import check_project
from tiling_tui.operators.calls import REPEAT_BYTES
from tiling_tui.operators.interface import Estimate
from tiling_tui.operators.op_rates import op_rate
from tiling_tui.operators.stream_cost import StreamCost, Traffic, VectorWork
from tiling_tui.profiles.chip_guess import ChipGuess
from tiling_tui.profiles.kernels import Kernel, ProfiledTensor
from tiling_tui.profiles.posing import posed
from tiling_tui.profiles.signs import short_name
from tiling_tui.terms.arithmetic import ceil_div

FIRST_LOOK_MS = 3000
"""For a project that is given with no case, which may turn out to have only one."""
TILE_UNIT_BYTES = 512
QUEUES = ("VECIN", "VECOUT")


class ProfiledProject(NamedTuple):
    given: Path | Source
    request: Request = Request()


class _Plan(NamedTuple):
    cores: int
    buffers: int
    tile: int
    """In elements."""


def project_beside(
    kernels: Sequence[Kernel], project: ProfiledProject, guess: ChipGuess | None, control: Control
) -> Modelled:
    request, chip = project.request._replace(fixes=False), guess.chip if guess else None
    is_open = not (request.tensors or request.values)
    first = request._replace(timeout_ms=FIRST_LOOK_MS) if is_open else request
    report = check_project(project.given, first, chip=chip, control=control)
    if report.detail is None:
        return Modelled(kernels[0], report.findings, is_unreadable=True)
    operator, kernel = _profiled_one(report.detail, kernels)
    is_named, has_shapes, _ = _likeness(operator, kernel)
    pair = {"op": operator.name, "kernel": short_name(kernel.name)}
    if not (is_named or has_shapes or len(kernels) == 1):
        return Modelled(kernel, (finding("input-not-profiled", pair, variant="name"),))
    taken = () if is_named else (finding("input-not-profiled", pair, variant="taken", severity="note"),)
    if is_open and len(operator.tried) > 1 and (tensors := _profiled_tensors(operator, kernel)):
        request = request._replace(op=operator.name, tensors=tensors)
        report = check_project(project.given, request, chip=chip, control=control)
        operator = report.detail.operators[0] if report.detail else operator
    if len(operator.tried) != 1 or operator.case is None:
        names = list(operator.case.tensors) if operator.case else []
        facts = {"op": operator.name, "tensor": f"{(names or ['x'])[0]}=8,2048:float16"}
        return Modelled(kernel, (finding("project-not-modelled", facts, variant="no_case"),))

    chip = find_chip(operator.case.soc) or chip
    faults = tuple(replace(found, tiling_related=True) for found in errors(report.findings))
    modelled = _modelled(kernel, operator, report, chip, control) if chip else Modelled(kernel, ())
    return modelled._replace(findings=faults + taken + modelled.findings, named_chip=chip if request.soc else None)


def _profiled_one(detail: ProjectDetail, kernels: Sequence[Kernel]) -> tuple[OperatorDetail, Kernel]:
    """The longest kernel that bears an operator's name and its case's shapes, as far as any does."""
    pairs = ((operator, kernel) for kernel in kernels for operator in detail.operators)
    return max(pairs, key=lambda pair: _likeness(*pair))


def _likeness(operator: OperatorDetail, kernel: Kernel) -> tuple[bool, bool, int]:
    is_named = folded(operator.name) in folded(kernel.name + kernel.op_type)
    shapes = {tensor.shape for tensor in operator.case.tensors.values()} if operator.case else set()
    has_shapes = len(operator.tried) == 1 and bool(kernel.inputs) and kernel.inputs[0].shape in shapes
    return is_named, has_shapes, len(operator.name) * is_named


def _profiled_tensors(operator: OperatorDetail, kernel: Kernel) -> dict[str, TensorRequest]:
    """A summary lists a kernel's inputs and outputs in the order of its definition."""
    names, seen = list(operator.case.tensors) if operator.case else [], kernel.inputs + kernel.outputs
    if len(names) != len(seen):
        return {}
    return {name: TensorRequest(tensor.shape, tensor.dtype) for name, tensor in zip(names, seen, strict=True)}


def _modelled(
    kernel: Kernel, operator: OperatorDetail, report: Report[ProjectDetail], chip: Chip, control: Control
) -> Modelled:
    launch, busiest = operator.launch, operator.busiest
    if any(buffer.memory != "UB" for buffer in operator.layout) or kernel.core_type in ("cube", "mix"):
        return _on_the_cube(kernel, operator, chip, control)
    if report.fields.get("unknown") or not (launch and busiest and busiest.copies_in.calls):
        return Modelled(kernel, (finding("project-not-modelled", {"op": operator.name}),))

    streamed = _Streamed(operator, busiest, launch.block_dim, chip, "cold" if kernel.is_replayed else "warm")
    own, plan = streamed.own_estimate(), streamed.best_plan()
    modelled = Modelled(kernel, (), own, streamed.estimate(plan) if plan else None)
    findings = [*other_launch(kernel, {"block_dim": launch.block_dim})]
    if plan and modelled.best and not findings:
        title = text("profile.fix.code", **plan._asdict(), own_cores=launch.block_dim, own_tile=streamed.tile)
        findings += faster_tiling(own, modelled.best, kernel, lambda _: [Fix(title)])
    return modelled._replace(findings=(*findings, *model_notes(modelled)))


def _on_the_cube(kernel: Kernel, operator: OperatorDetail, chip: Chip, control: Control) -> Modelled:
    """A MatMul, where the first two tensors and the last fit one. Its tiling is the TCubeTiling in the tiling data."""
    tensors = [ProfiledTensor(*tensor, "ND") for tensor in operator.case.tensors.values()] if operator.case else []
    data = operator.launch.tiling_data if operator.launch else {}
    tiling = next((part for part in (data, *data.values()) if isinstance(part, Mapping) and "baseM" in part), {})
    known = {name: value for name, value in tiling.items() if isinstance(value, int)}
    problem = posed("MatMul", tuple(tensors[:2]), tuple(tensors[2:][-1:])) or {}
    guess, gap = ChipGuess(chip, is_given=True), finding("project-not-modelled", {"op": operator.name}, variant="cube")
    if problem and known:
        modelled = modelled_beside([kernel], problem | {"extended": False, "tiling": known}, guess, control)
        if modelled.own:
            return _without_patches(modelled)
    return Modelled(kernel, (gap,), best=modelled_beside([kernel], problem, guess, control).best if problem else None)


def _without_patches(modelled: Modelled) -> Modelled:
    """A patch is to a problem's file, and a project has none. What the tiling breaks, its own check has said."""

    def as_steps(found: Finding) -> Iterator[Fix]:
        for fix in found.fixes:
            title = text("profile.sentences", first=text("profile.stop", words=fix.title), second=fix.kernel_change)
            yield Fix(title, outcome=fix.outcome) if fix.patch and fix.kernel_change else fix._replace(patch=None)

    kept = (replace(found, fixes=tuple(as_steps(found))) for found in modelled.findings if found.severity != "error")
    return modelled._replace(findings=tuple(kept), reading=None, repair=None, is_unreadable=False)


class _Streamed:
    """A vector kernel as the copies and calls of its busiest core. Each call is priced as an Add of its bytes."""

    def __init__(self, operator: OperatorDetail, busiest: CoreWork, blocks: int, chip: Chip, cache: str) -> None:
        problem = read_problem({"type": "vector", "total_length": 1, "cache": cache}, chip=chip).problem
        assert problem and operator.case
        self._cost, self._busiest, self._blocks = StreamCost(problem), busiest, blocks
        self._cores, self._ub_bytes, self._layout = chip.hardware.aiv_core_num, chip.hardware.UB_SIZE, operator.layout
        written, self._tensors = {share.tensor for share in operator.shares}, operator.case.tensors
        self._inputs = [tensor for name, tensor in self._tensors.items() if name not in written]
        self._input_bytes = sum(tensor.bytes for tensor in self._inputs) or busiest.copies_in.size * blocks
        queues = [buffer for buffer in operator.layout if buffer.position == QUEUES[0]]
        self._buffers = min((buffer.copies for buffer in queues), default=1)
        self._tiles = max(busiest.copies_in.calls // max(len(queues), 1), 1)
        self._length = self._inputs[0].elements if self._inputs else 0
        self._share = busiest.copies_in.size * self._length / self._input_bytes
        self.tile = queues[0].size * self._length // self._inputs[0].bytes if queues and self._length else 0

    def own_estimate(self) -> Estimate:
        waves = ceil_div(self._blocks, self._cores)
        return self._estimate(min(self._blocks, self._cores), self._buffers, self._tiles * waves, waves)

    def estimate(self, plan: _Plan) -> Estimate:
        share = ceil_div(self._length, plan.cores)
        return self._estimate(plan.cores, plan.buffers, ceil_div(share, plan.tile), share / self._share)

    def best_plan(self) -> _Plan | None:
        """Only for a kernel that reads tensors of one length once. Every buffer is taken to grow with the tile."""
        is_elementwise = {tensor.elements for tensor in self._tensors.values()} == {self._length}
        if not (is_elementwise and self.tile) or self._share * self._blocks > 2 * self._length:
            return None
        unit = TILE_UNIT_BYTES * self._length // min(tensor.bytes for tensor in self._tensors.values())
        plans = []
        for buffers in (2, 1):
            ub_bytes = sum(b.size * (buffers if b.position in QUEUES else b.copies) for b in self._layout)
            tile = self._ub_bytes * self.tile // ub_bytes // unit * unit
            while tile:
                plans += [_Plan(cores, buffers, tile) for cores in range(self._cores, 0, -1)]
                tile = tile // 2 // unit * unit
        return min(plans, key=lambda plan: self.estimate(plan).time_us, default=None)

    def _estimate(self, cores: int, buffers: int, tiles: int, scale: float) -> Estimate:
        """For a core with `scale` times the bytes of the one that was followed."""
        reads, writes, calls = self._busiest
        each_tile, rate = tiles / self._tiles, op_rate("TADD", "float16")

        def traffic(part: float) -> Traffic:
            cycles = calls.calls * each_tile * rate.per_call + calls.size * scale / REPEAT_BYTES * rate.per_repeat
            copies = (round(each.calls * each_tile * part) for each in (reads, writes))
            read_bytes, write_bytes = (round(each.size * scale * part) for each in (reads, writes))
            return Traffic(next(copies), read_bytes, cycles * part, next(copies), write_bytes)

        whole = traffic(1)
        read_bytes = min(self._input_bytes, whole.read_bytes * cores)
        work = VectorWork(
            cores, 2 if buffers > 1 and tiles > 1 else 1, whole, traffic(1 / tiles), read_bytes=read_bytes,
            written_bytes=whole.write_bytes * cores, reread_bytes=whole.read_bytes * cores - read_bytes,
        )  # fmt: skip
        return self._cost.estimate(work, measured=False)
