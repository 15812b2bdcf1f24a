"""What limits one kernel. Each sign is weighed against what would explain it away; docs/profile.md has the table.

The thresholds start from the published ones, which misfire when taken alone: a pipe's busy time includes its waiting.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tiling_tui.core.findings import Evidence, Finding, Severity
from tiling_tui.core.rulebook import finding
from tiling_tui.operators.stream_cost import hbm_bytes_per_us
from tiling_tui.profiles.chip_guess import ChipGuess
from tiling_tui.profiles.kernels import IDLE_SHARE, CoreGroup, Kernel
from tiling_tui.profiles.posing import problem_of, tensor_bytes

SHORT_US = 8.0
"""Below this, starting and stopping hide every other sign."""
LONG_US = 25.0
"""Below this, further cores cost about what they save."""
NEAR_ACHIEVABLE = 1.25
SLOW_CLOCK = 0.95
AT_BANDWIDTH = 0.75
"""Of what our model takes the memory to give."""
BEYOND_MEMORY = 1.35
"""A higher rate means that L2 served it, or that not all of each tensor was touched."""
POOR_BANDWIDTH = 0.4
SMALL_COPY_BYTES = 8 * 1024
SMALL_COPY_BYTES_PER_US = 32_000
"""What one core reaches with copies of about 4 KiB."""
IMBALANCE, EQUAL_WORK, LEAST_GAP_US = 1.2, 1.1, 2.0
CONFLICTS = 0.05
BUSY, SATURATED = 0.5, 0.75
NAME_LENGTH = 48


class Achievable(NamedTuple):
    time_us: float
    cache: str
    typical_error: float | None


def short_name(name: str) -> str:
    """Without the hash and the tiling key that a build appends."""
    name = re.sub(r"_[0-9a-f]{32}\w*", "", name)
    return name if len(name) <= NAME_LENGTH else f"{name[: NAME_LENGTH - 1]}…"


def counter_fault(kernel: Kernel) -> Finding | None:
    for side in kernel.sides:
        shares = side.shares.values()
        is_too_long = side.slowest_us > 2 * kernel.sampled_us + SHORT_US
        if is_too_long or side.time_us < 0 or not all(0 <= share <= 1.5 for share in shares):
            facts = {"kernel": short_name(kernel.name), "core_us": side.slowest_us, "duration_us": kernel.sampled_us}
            variant = None if is_too_long else "ratios"
            return finding("counters-unusable", facts, variant=variant, evidence=side.evidence[:1])
    return None


class Signs:
    def __init__(self, kernel: Kernel, guess: ChipGuess | None, achievable: Achievable | None) -> None:
        self._kernel, self._guess = kernel, guess
        self._peak = hbm_bytes_per_us(guess.chip) if guess and guess.is_firm else None
        is_trusted = achievable and achievable.typical_error and guess and guess.is_firm
        self._best = achievable if is_trusted else None

    def findings(self) -> list[Finding]:
        kernel = self._kernel
        if fault := counter_fault(kernel):
            return [fault, *self._slow_clock()]
        found = [*self._slow_clock(), *self._launch()]
        if kernel.duration_us < SHORT_US:
            return found
        limits = [*self._at_bandwidth(), *(f for side in kernel.working_sides for f in self._at_compute(side))]
        faults = [f for side in kernel.working_sides for f in self._imbalance(side)]
        faults += (f for side in kernel.sides for f in self._conflicts(side))
        if not any(limit.cause == "at-bandwidth-limit" for limit in limits) and not self._is_near_achievable():
            faults += self._few_cores()
            for side in kernel.working_sides:
                copies = list(self._small_copies(side))
                faults += (*copies, *self._no_overlap(side), *(() if copies else self._scalar(side)))
                faults += self._starved_cube(side)
            faults += self._behind_achievable()
        if any(fault.cause in ("core-imbalance", "too-few-cores") for fault in faults):
            limits = []  # A core that is at its limit is still not the chip's.
        return [*faults, *found, *limits, *self._waiting_side()]

    def is_at_a_limit(self) -> bool:
        found = self.findings()
        is_limited = any(sign.cause in ("at-bandwidth-limit", "at-compute-limit") for sign in found)
        return is_limited and all(sign.severity == "note" for sign in found)

    def _finding(
        self,
        cause: str,
        evidence: tuple[Evidence, ...],
        variant: str | None = None,
        severity: Severity | None = None,
        **facts: Any,
    ) -> Finding:
        figures = {"kernel": short_name(self._kernel.name), "duration_us": self._kernel.duration_us, **facts}
        rounded = {name: round(value, 3) if isinstance(value, float) else value for name, value in figures.items()}
        return finding(cause, rounded, variant=variant, severity=severity, evidence=evidence or [self._kernel.evidence])

    def _is_near_achievable(self) -> bool:
        return self._best is not None and self._kernel.duration_us <= NEAR_ACHIEVABLE * self._best.time_us

    def _cores(self, on_cube: bool) -> int | None:
        return self._guess.fewest_cores(on_cube) if self._guess else None

    def _blocks_at_once(self, side: CoreGroup) -> int:
        blocks = self._kernel.blocks(side) or 1
        return min(blocks, self._cores(side.compute_pipe == "cube") or blocks)

    def _has_waves(self, side: CoreGroup) -> bool:
        """With more blocks than cores, a block's time is not its core's."""
        blocks, chips = self._kernel.blocks(side) or 0, (self._guess.chip, *self._guess.others) if self._guess else ()
        field = "aic_core_num" if side.compute_pipe == "cube" else "aiv_core_num"
        return not blocks or blocks > max((getattr(chip.hardware, field) for chip in chips), default=blocks)

    def _slow_clock(self) -> Iterator[Finding]:
        clock, rated = self._kernel.clock_mhz, self._kernel.rated_mhz
        if clock and rated and clock <= SLOW_CLOCK * rated:
            yield self._finding("slow-clock", (), clock_mhz=clock, rated_mhz=rated, share=clock / rated)

    def _launch(self) -> Iterator[Finding]:
        kernel = self._kernel
        core_us = max((side.slowest_us for side in kernel.sides if not self._has_waves(side)), default=0)
        outside_us = kernel.sampled_us - core_us
        # A summary's core time is a mean, so a long gap there may as well be imbalance.
        if core_us and outside_us > 0.3 * kernel.sampled_us and (kernel.is_replayed or outside_us < LONG_US):
            yield self._finding("launch-dominates", (), outside_us=outside_us, share=outside_us / kernel.sampled_us)
        elif kernel.duration_us < SHORT_US:
            yield self._finding("launch-dominates", (), "short")

    def _imbalance(self, side: CoreGroup) -> Iterator[Finding]:
        if len(side.cores) < 2 or side.slowest_us < BUSY * self._kernel.sampled_us:
            return
        slowest, fastest = (pick(side.cores, key=lambda core: core.time_us) for pick in (max, min))
        even_us = side.time_us
        if self._has_waves(side):
            even_us *= max((self._kernel.blocks(side) or 1) / self._blocks_at_once(side), 1)
        if slowest.time_us < max(IMBALANCE * even_us, even_us + LEAST_GAP_US):
            return
        work = [core.compute_us for core in side.cores]
        if min(work) > 0.01 * side.time_us and max(work) < EQUAL_WORK * min(work):
            return  # They waited unevenly for memory, and no tiling deals that out.
        yield self._finding(
            "core-imbalance", side.evidence[:2], block=slowest.block, slowest_us=slowest.time_us,
            fastest_us=fastest.time_us, mean_us=side.time_us, gain_us=slowest.time_us - even_us,
            pipe=side.compute_pipe, most_work_us=max(work), least_work_us=min(work),
        )  # fmt: skip

    def _few_cores(self) -> Iterator[Finding]:
        kernel = self._kernel
        used = [(side.compute_pipe == "cube", kernel.blocks(side)) for side in kernel.working_sides]
        if not used and kernel.core_type:
            used = [(kernel.core_type != "vector", kernel.block_dim)]
        variant = "cube" if any(on_cube for on_cube, _ in used) else None
        shares = [(blocks / cores, blocks, cores) for cube, blocks in used if blocks and (cores := self._cores(cube))]
        if shares and kernel.duration_us >= LONG_US:
            share, blocks, cores = max(shares)
            # A mix kernel with one vector core to each cube already takes every core that it can.
            if share <= 1 / 2 and not (kernel.core_type == "mix" and share * 2 >= 1 and blocks == kernel.block_dim):
                yield self._finding("too-few-cores", (), variant, blocks=blocks, cores=cores)

    def _small_copies(self, side: CoreGroup) -> Iterator[Finding]:
        for pipe in sorted(("mte2", "mte3"), key=lambda pipe: -side.shares.get(pipe, 0)):
            moved, count = self._copies(side, pipe)
            share, active_us = side.shares.get(pipe, 0), side.pipes_us.get(pipe, 0)
            if not (moved and active_us) or share < 0.4 or share < side.shares.get(side.compute_pipe, 0):
                continue
            rate, cores = moved / active_us, self._blocks_at_once(side)
            # Many cores that share the memory are slow each, whatever the size of their copies.
            if self._guess and rate * cores > POOR_BANDWIDTH * hbm_bytes_per_us(self._guess.chip):
                continue
            facts = {"pipe": pipe, "share": share, "rate_gb_s": rate / 1000, "cores": cores}
            if count and count >= 4 and moved / count < SMALL_COPY_BYTES:
                facts |= {"copy_bytes": round(moved / count), "copies": round(count)}
                yield self._finding("copies-too-small", side.evidence[:1], "counted", None, **facts)
                return
            if not count and rate < SMALL_COPY_BYTES_PER_US and moved > 2 * SMALL_COPY_BYTES:
                yield self._finding("copies-too-small", side.evidence[:1], None, None, **facts)
                return

    def _copies(self, side: CoreGroup, pipe: str) -> tuple[float | None, float | None]:
        """A summary counts no bytes, but an elementwise kernel moves just its tensors."""
        kernel = self._kernel
        if pipe in side.copies:
            return side.copies[pipe]
        if (problem_of(kernel) or {}).get("type") == "vector" and kernel.block_dim:
            return tensor_bytes(kernel.inputs if pipe == "mte2" else kernel.outputs) / self._blocks_at_once(side), None
        return None, None

    def _no_overlap(self, side: CoreGroup) -> Iterator[Finding]:
        work = side.work
        compute, total = work.get(side.compute_pipe, 0), sum(work.values())
        # The sides of a mix kernel wait for each other, which looks the same.
        if len(self._kernel.working_sides) > 1 or min(compute, total - compute) < 0.15:
            return
        if 0.85 <= total <= 1.2 and max(work.values()) < 0.7:
            busiest = max(work, key=work.__getitem__)
            shares = [f"{pipe} {share:.0%}" for pipe, share in work.items() if share >= 0.01]
            facts = {"shares": shares, "total": total, "pipe": busiest, "gain": 1 - work[busiest]}
            yield self._finding("no-overlap", side.evidence[:1], None, None, **facts)

    def _scalar(self, side: CoreGroup) -> Iterator[Finding]:
        """A scalar unit that issues or waits is busy too, so its share counts only when the rest stand still."""
        scalar, others = side.shares.get("scalar", 0), sum(side.work.values())
        if scalar >= SATURATED and others < BUSY and len(self._kernel.working_sides) == 1:
            yield self._finding("scalar-bound", side.evidence[:1], share=scalar, others=others)

    def _conflicts(self, side: CoreGroup) -> Iterator[Finding]:
        if side.conflict_ratio and side.conflict_ratio > CONFLICTS:
            vector, busiest = side.shares.get("vector", 0), max(side.work.values(), default=0)
            if side.ratios and vector < min(busiest, SATURATED):
                yield self._finding(
                    "bank-conflicts", side.evidence[-1:], "hidden", "note", ratio=side.conflict_ratio, share=vector
                )
            else:
                gain_us = side.conflict_ratio * (side.time_us or self._kernel.duration_us)
                yield self._finding("bank-conflicts", side.evidence[-1:], ratio=side.conflict_ratio, gain_us=gain_us)

    def _starved_cube(self, side: CoreGroup) -> Iterator[Finding]:
        cube, loading = side.shares.get("cube", 0), side.shares.get("mte2", 0)
        if side.compute_pipe == "cube" and cube < BUSY and loading >= SATURATED and self._kernel.duration_us >= LONG_US:
            # With few rows a MatMul must look like this, and only the shapes tell.
            facts = {"share": cube, "mte2_share": loading}
            if self._best and self._best.cache == "cold":
                yield self._finding("cube-starved", side.evidence[:1], None, None, **facts)
            else:
                yield self._finding("cube-starved", side.evidence[:1], "no_shapes", "note", **facts)

    def _behind_achievable(self) -> Iterator[Finding]:
        best, kernel = self._best, self._kernel
        if best is None or best.cache == "warm":
            return  # Nothing shows that all of its data was in L2.
        if best.typical_error and kernel.duration_us > best.time_us * max(1.5, 1 + 4 * best.typical_error):
            facts = {"achievable_us": best.time_us, "times": kernel.duration_us / best.time_us}
            facts |= {"lost_us": kernel.calls * (kernel.duration_us - best.time_us), "calls": kernel.calls}
            yield self._finding("slower-than-achievable", (), None, None, typical_error=best.typical_error, **facts)

    def _at_bandwidth(self) -> Iterator[Finding]:
        kernel = self._kernel
        moved = sum((c.bytes or 0) * (kernel.blocks(s) or 1) for s in kernel.sides for c in s.copies.values())
        # A cube reads its inputs many times over from L2, so only its tensors tell what the memory gave.
        if kernel.core_type != "vector" or not moved:
            reads = not kernel.working_sides or any(s.shares.get("mte2", 0) > IDLE_SHARE for s in kernel.sides)
            moved = tensor_bytes(kernel.inputs * reads + kernel.outputs)
        copying = max((s.shares.get("mte2", 0) + s.shares.get("mte3", 0) for s in kernel.working_sides), default=None)
        is_known = problem_of(kernel) is not None
        if not self._peak or (copying is None and not is_known) or (copying is not None and copying < SATURATED):
            return
        share = moved / kernel.duration_us / self._peak
        if share >= AT_BANDWIDTH and (share <= BEYOND_MEMORY or is_known or kernel.is_replayed):
            facts = {"bytes": round(moved), "rate_gb_s": share * self._peak / 1000, "peak_gb_s": self._peak / 1000}
            yield self._finding("at-bandwidth-limit", (), None, None, **facts)

    def _at_compute(self, side: CoreGroup) -> Iterator[Finding]:
        pipe = side.compute_pipe
        if (share := side.shares.get(pipe, 0)) >= (SATURATED if pipe == "cube" else 0.7):
            yield self._finding("at-compute-limit", side.evidence[:1], None if pipe == "cube" else pipe, share=share)

    def _waiting_side(self) -> Iterator[Finding]:
        kernel = self._kernel
        for side in kernel.sides:
            if side.ratios and side not in kernel.working_sides and kernel.duration_us >= LONG_US:
                facts = {"share": sum(side.work.values()), "scalar_share": side.shares.get("scalar", 0)}
                yield self._finding("side-waits", side.evidence[:1], side.compute_pipe, None, **facts)
