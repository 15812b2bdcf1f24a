"""Sets a profiled kernel beside the model of it, and predicts what a better tiling would gain."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any, NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control
from tiling_tui.core.findings import Evidence, Finding, Fix, Repair, Report, errors
from tiling_tui.core.rulebook import finding
from tiling_tui.core.text import text
from tiling_tui.inputs.problem import Given, Reading, read_problem
from tiling_tui.jobs.check_tiling import Checked, check_tiling
from tiling_tui.jobs.solve import solve
from tiling_tui.operators.interface import Candidate, Estimate, operator_for
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.profiles.chip_guess import ChipGuess
from tiling_tui.profiles.kernels import Kernel
from tiling_tui.profiles.posing import problem_of
from tiling_tui.profiles.signs import counter_fault, short_name

WORTH_RETILING = 0.9
"""A smaller gain is within the model's error."""
HARD_LIMITS = ("hbm", "l2", "cube")
DISAGREEMENT = 2.0
TAIL_FREE_MARGIN = 1.1
SEARCH_LIMIT_MS = 5000


class PipeTimes(NamedTuple):
    pipe: str
    measured_us: float | None
    modelled_us: float | None


class Modelled(NamedTuple):
    kernel: Kernel
    findings: tuple[Finding, ...]
    own: Estimate | None = None
    """Of the user's tiling."""
    best: Estimate | None = None
    reading: Reading | None = None
    named_chip: Chip | None = None
    """Where the input names one."""
    repair: Repair | None = None
    is_unreadable: bool = False

    @property
    def predicted_us(self) -> float | None:
        return predicted_us(self.kernel.duration_us, self.own, self.best) if self.own and self.best else None

    def pipes(self) -> list[PipeTimes]:
        """The side that the model describes: the cube's for a MatMul."""
        modelled = as_profiled(self.own) if self.own else {}
        sides = () if counter_fault(self.kernel) else self.kernel.sides
        measured = next((side.pipes_us for side in sides if side.compute_pipe in modelled and side.time_us), {})
        names = dict.fromkeys((*modelled, *(pipe for pipe, time_us in measured.items() if time_us >= 0.05)))
        return [PipeTimes(pipe, measured.get(pipe), modelled.get(pipe)) for pipe in names]

    def fields(self) -> dict[str, Any]:
        def rounded(time_us: float | None) -> float | None:
            return None if time_us is None else round(time_us, 3)

        return {
            "kernel": self.kernel.name,
            "measured_us": rounded(self.kernel.duration_us),
            "modelled_us": rounded(self.own.time_us if self.own else None),
            "best_us": rounded(self.best.time_us if self.best else None),
            "predicted_us": rounded(self.predicted_us),
            "cache": estimate.cache if (estimate := self.own or self.best) else None,
            "pipes": {p: {"measured_us": rounded(a), "modelled_us": rounded(b)} for p, a, b in self.pipes()},
        }


def as_profiled(estimate: Estimate) -> dict[str, float]:
    """The model keeps the memory's time apart, while a profiler counts a copy as busy when it waits for memory."""
    pipes = estimate.pipes_us
    return {**pipes, "mte2": max(pipes["mte2"], pipes["hbm"])}


def predicted_us(measured_us: float, own: Estimate, best: Estimate) -> float:
    """The best tiling's time, scaled as the user's own is to its measurement, but not past what the hardware gives."""
    floor_us = max(best.pipes_us.get(pipe, 0) for pipe in HARD_LIMITS) + best.pipes_us.get("launch", 0)
    return min(max(measured_us * best.time_us / own.time_us, min(floor_us, best.time_us)), measured_us)


def modelled_beside(kernels: Sequence[Kernel], given: Given, guess: ChipGuess | None, control: Control) -> Modelled:
    """The input's own chip and `cache` hold. Without them, the profile's chip does, and `msprof op` means cold."""
    chip = guess.chip if guess and guess.is_given else None
    reading = read_problem(given, chip=chip)
    if reading.problem is None:
        return Modelled(kernels[0], reading.findings, reading=reading, is_unreadable=True)
    names_chip = not {"soc", *reading.problem.hardware._fields}.isdisjoint(reading.canonical)
    kernel, doubts = _kernel_of(reading.problem, kernels)
    implied: dict[str, Any] = {"cache": "cold"} if kernel.is_replayed and "cache" not in reading.canonical else {}
    if guess and not names_chip:
        implied["soc"] = guess.chip.soc
    document = {**reading.document, **implied}
    modelled = Modelled(kernel, doubts, reading=reading, named_chip=reading.chip if names_chip else None)

    if reading.problem.tiling is None:
        solved = solve(document, chip=chip, control=control)
        best = solved.detail.best if solved.detail else None
        return modelled._replace(findings=(*errors(solved.findings), *doubts), best=best.estimate if best else None)
    checked = check_tiling(document, chip=chip, control=control)
    if checked.status != "ok":
        faults = check_tiling(given, chip=chip or (None if names_chip or not guess else guess.chip), control=control)
        findings = tuple(replace(found, tiling_related=True) for found in errors(faults.findings))
        return modelled._replace(findings=findings, repair=faults.repair, is_unreadable=checked.status == "error")

    own, best = checked.sure_detail.estimate, _better(checked.sure_detail, control)
    modelled = modelled._replace(own=own, best=best.estimate if best else None)
    doubts += tuple(other_launch(kernel, checked.sure_detail.tiling or {}))
    faster = None if doubts else _faster(checked.sure_detail, best, kernel, reading, implied)
    warnings = (found for found in reading.findings if found.severity == "warning")
    return modelled._replace(findings=(*doubts, *filter(None, [faster]), *warnings, *model_notes(modelled)))


def better_tiling(checked: Report[Checked], control: Control | None = None) -> Finding | None:
    """With no measurement to scale it to: the model's gain for a legal tiling, if it is worth having."""
    if checked.status != "ok" or checked.detail is None:
        return None
    return _faster(checked.detail, _better(checked.detail, control or Control()), None, checked.detail.reading, {})


def model_notes(modelled: Modelled) -> Iterator[Finding]:
    kernel, own, best = modelled.kernel, modelled.own, modelled.best
    if own is None:
        return
    times = kernel.duration_us / own.time_us
    facts = {"kernel": short_name(kernel.name), "duration_us": round(kernel.duration_us, 3)}
    facts |= {"modelled_us": round(own.time_us, 3), "times": round(times, 2)}
    if not 1 / DISAGREEMENT <= times <= DISAGREEMENT:
        gaps = [(a - b, pipe, a, b) for pipe, a, b in modelled.pipes() if a is not None and b is not None]
        gap_us, pipe, measured_us, modelled_us = max(gaps, default=(0, "", 0, 0))
        explains = times > 1 and gap_us > (kernel.duration_us - own.time_us) / 2
        figures = {"pipe": pipe, "pipe_us": round(measured_us, 3), "pipe_modelled_us": round(modelled_us, 3)}
        variant = "pipe" if explains else None if times > 1 else "faster"
        yield finding("model-disagrees", facts | (figures if explains else {}), variant=variant)
    if best and best.time_us > WORTH_RETILING * own.time_us:
        yield finding("tiling-near-best", facts | {"best_us": round(best.time_us, 3)})


def _kernel_of(problem: Problem, kernels: Sequence[Kernel]) -> tuple[Kernel, tuple[Finding, ...]]:
    """By its shapes where the profile has them, and else the longest that ran on the right kind of core."""
    is_on_the_cube = "aic_core_num" in problem.hardware_that_matters({})
    cores = ("cube" if is_on_the_cube else "vector", "mix", "")
    size = prod(problem.shape.values())

    def has_shape(kernel: Kernel) -> bool:
        posed = problem_of(kernel) or {}
        if posed.get("type") == problem.type:
            return all(posed.get(field, 1) == value for field, value in problem.shape.items())
        if is_on_the_cube:
            sides = {side for tensor in kernel.inputs for side in tensor.shape}
            return {problem.shape[field.name] for field in problem.own_fields if field.required} <= sides
        return any(prod(tensor.shape) == size for tensor in kernel.inputs)

    on_cores = [kernel for kernel in kernels if kernel.core_type in cores]
    fitting = [k for k in on_cores if has_shape(k)] or [k for k in on_cores if not k.inputs]
    if fitting:
        return fitting[0], ()
    kernel = (on_cores or kernels)[0]
    facts = {"kernel": short_name(kernel.name), "type": problem.type, "shapes": kernel.input_shapes[:80]}
    variant = "shapes" if on_cores else None
    return kernel, (finding("input-not-profiled", facts, variant=variant, evidence=[kernel.evidence]),)


def other_launch(kernel: Kernel, tiling: Tiling) -> Iterator[Finding]:
    """A MatMul is often launched on every core, whatever its tiling uses."""
    blocks = tiling.get("block_dim") or tiling.get("launch_blocks")
    launched = {kernel.block_dim, kernel.mix_block_dim}
    if blocks and kernel.block_dim and blocks not in launched and ("block_dim" in tiling or blocks > kernel.block_dim):
        facts = {"kernel": short_name(kernel.name), "blocks": blocks, "launched": kernel.block_dim}
        yield finding("input-not-profiled", facts, variant="blocks", evidence=[kernel.evidence])


def _better(checked: Checked, control: Control) -> Candidate | None:
    """A kernel that has shown no tail handling is kept to exact tilings, unless that costs much."""
    problem, best = checked.reading.problem, checked.best
    if problem and best and problem.handles_tails is None and (checked.tiling or {}).get("exact", 0):
        operator = operator_for(replace(problem, handles_tails=False, tiling=None))
        exact = operator.search(control.side_job(SEARCH_LIMIT_MS)).best
        if exact and exact.estimate.time_us <= TAIL_FREE_MARGIN * best.estimate.time_us:
            return exact
    return best


def faster_tiling(
    own: Estimate,
    best: Estimate,
    kernel: Kernel | None,
    fixes: Callable[[Finding], Iterable[Fix]],
    evidence: Sequence[Evidence] = (),
) -> Iterator[Finding]:
    measured_us = kernel.duration_us if kernel else own.time_us
    time_us = predicted_us(measured_us, own, best)
    if time_us >= WORTH_RETILING * measured_us:
        return
    facts: dict[str, Any] = {"modelled_us": round(own.time_us, 3), "best_us": round(best.time_us, 3)}
    facts |= {"gain": round(1 - time_us / measured_us, 3), "predicted_us": round(time_us, 3)}
    if kernel:
        facts |= {"kernel": short_name(kernel.name), "duration_us": round(kernel.duration_us, 3)}
    variant = None if kernel else "unmeasured"
    yield finding("faster-tiling", facts, variant=variant, evidence=evidence, functions={"faster_tiling": fixes})


def _faster(
    checked: Checked, best: Candidate | None, kernel: Kernel | None, reading: Reading, implied: Mapping[str, Any]
) -> Finding | None:
    own, problem = checked.estimate, checked.reading.problem
    if not (own and best and problem and checked.tiling):
        return None
    fixes = partial(_retiling, problem, checked.tiling, best, reading, implied)
    return next(faster_tiling(own, best.estimate, kernel, fixes, reading.evidence("tiling")), None)


def _retiling(
    problem: Problem, own: Tiling, best: Candidate, reading: Reading, implied: Mapping[str, Any], made: Finding
) -> Iterator[Fix]:
    """Never `verified`: only a board can show that it is faster."""
    operator = operator_for(problem)
    old, new = operator.result_fields(own), operator.result_fields(best.tiling)
    fields = {field: new[field] for field in problem.result_fields if field != "exact"}
    changed = [f"{field} {old[field]} → {value}" for field, value in fields.items() if old[field] != value]
    known = {found.cause for found in operator.advice(own)}
    change = text("profile.fix.kernel", changes=changed)
    for advice in operator.advice(best.tiling):
        if advice.cause not in known:
            change = text("profile.sentences", first=change, second=advice.message)
    yield Fix(
        text("profile.fix.title", predicted_us=made.facts["predicted_us"]),
        reading.user_patch({"tiling": fields}) | dict(implied),
        "confirm",
        kernel_change=change,
        outcome=fields | {"time_us": made.facts["best_us"], "predicted_us": made.facts["predicted_us"]},
    )
