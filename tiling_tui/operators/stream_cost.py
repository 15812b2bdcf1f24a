"""The time that a vector core takes to stream tiles: copy in, compute, copy out. See docs/vector-model.md.

The time never falls when any figure of the work rises, so the least work in a box of tilings gives a lower bound.
Only + * / and the square root are used, which round alike on every machine.
"""

from collections.abc import Sequence
from math import sqrt
from pathlib import Path
from typing import NamedTuple

from tiling_tui.chips.table import Chip, default_chip
from tiling_tui.core.text import Text, text
from tiling_tui.operators.calibration import calibration_in
from tiling_tui.operators.interface import Estimate
from tiling_tui.operators.memory import cold_share, hbm_bytes, missed_share, quoted_hbm_rate
from tiling_tui.operators.problems import Problem

DATA_FOLDER = Path(__file__).parent / "data"
CORE_SHARE_OF_L2 = 1.27
"""One core's longest copies against L2_BW, from the published rates by copy size."""


class VectorConstants(NamedTuple):
    """Effective values for one vector core. A fit starts from the defaults: published figures and round guesses."""

    launch_cycles: float = 2000.0
    core_start_cycles: float = 100.0
    read_wait_cycles: float = 280.0
    """The fixed cost of one copy into UB, when no other is in flight."""
    write_wait_cycles: float = 150.0
    share_of_hbm: float = 1.0
    core_hbm_bytes_per_cycle: float = 40.0
    """What one core can draw from HBM, so that it takes many to reach the chip's rate."""
    vector_scale: float = 1.0
    """A real kernel's vector cycles against the cycle model's. Ascend 950 keeps a chain of them in registers."""
    norm_start_cycles: float = 2000.0
    """What a softmax or a norm takes beyond the launch before it streams."""
    norm_scale: float = 1.0
    """Their `vector_scale`, since they wait for each row's sum."""


class Traffic(NamedTuple):
    reads: int
    read_bytes: int
    vector_cycles: float
    writes: int
    write_bytes: int


class VectorWork(NamedTuple):
    """The members that end in `_bytes` are over all cores, whatever L2 holds."""

    cores: int
    in_flight: int
    """Tiles under way at once: 2 when there are two buffers and at least two tiles."""
    busiest_core: Traffic
    first_tile: Traffic
    read_bytes: int
    """Each input once."""
    written_bytes: int
    reread_bytes: int = 0
    """Read again soon after, and so from L2."""
    swept_bytes: int = 0
    """Read again after the whole input went by, and so from L2 only while the input fits."""
    charge: float = 1.0


def constants_for(chip: Chip) -> VectorConstants:
    return VectorConstants(**calibration_in(DATA_FOLDER, chip.traits.calibration).constants)


def hbm_bytes_per_us(chip: Chip) -> float:
    """What a kernel that only streams can get."""
    quoted = quoted_hbm_rate(chip, chip.hardware, chip.hardware.aic_core_num)
    return quoted * constants_for(chip).share_of_hbm * chip.running_clock_mhz


def _fourth_norm(one: float, other: float) -> float:
    """Two things side by side take a little longer than the slower."""
    one, other = one * one, other * other
    return sqrt(sqrt(one * one + other * other))


class StreamCost:
    def __init__(self, problem: Problem, constants: VectorConstants | None = None) -> None:
        chip, hardware = problem.chip, problem.hardware
        fitted, self._problem, self._clock = constants or constants_for(chip), problem, chip.running_clock_mhz
        slow_start = hardware.MIN_TRANSFER_FOR_PEAK_BW / default_chip().hardware.MIN_TRANSFER_FOR_PEAK_BW
        self._launch, self._core_start = fitted.launch_cycles, fitted.core_start_cycles
        self._read_wait = fitted.read_wait_cycles * slow_start
        self._write_wait = fitted.write_wait_cycles * slow_start
        self._copy_rate = hardware.L2_BW * CORE_SHARE_OF_L2
        self._vector_scale, self._core_hbm_rate = fitted.vector_scale, fitted.core_hbm_bytes_per_cycle
        # Both rates are quoted for each cube core, and the memory is no slower for a user who asks for fewer cores.
        self._hbm_rate = quoted_hbm_rate(chip, hardware, chip.hardware.aic_core_num) * fitted.share_of_hbm
        self._kind = "norm" if hasattr(problem, "steps") else "elementwise"  # Passes over each row.
        if self._kind == "norm":
            self._launch += fitted.norm_start_cycles
            self._vector_scale = fitted.norm_scale
        self._l2_rate = hardware.L2_BW * chip.hardware.aic_core_num

    def time_us(self, work: VectorWork) -> float:
        load, compute, store = self._stages(work)
        first_load, first_compute, first_store = self._unhidden(work.first_tile)
        if work.in_flight > 1:
            ramp = min(first_load + first_compute, first_load + first_store, first_compute + first_store)
            core = max(load, compute, store) + ramp
        else:
            # Inputs and outputs have separate queues, so one tile's store still overlaps the next one's load.
            core = max(load, store) + compute + min(first_load, first_store)
        hbm, l2 = self._memory(work)
        # In the profiles of the vendor's norms the pipes' shares add up to 1: they hide none of HBM's time.
        busy = _fourth_norm(core + hbm, l2) if self._kind == "norm" else _fourth_norm(core, max(hbm, l2))
        return (self._start(work) + busy) * work.charge / self._clock

    def class_of(self, work: VectorWork) -> str:
        """Tensors that overflow L2 are cold whatever `cache` says."""
        problem = self._problem
        cold = cold_share(problem.cache, work.read_bytes + work.written_bytes, problem.hardware.L2_SIZE)
        return f"{self._kind}_{'cold' if cold >= 0.5 else 'warm'}"

    def estimate(self, work: VectorWork, caveats: Sequence[Text] = (), *, measured: bool = True) -> Estimate:
        (load, compute, store), (hbm, l2), chip = self._stages(work), self._memory(work), self._problem.chip
        cycles = {"mte2": load, "vector": compute, "mte3": store, "l2": l2, "hbm": hbm, "launch": self._start(work)}
        errors, kind = calibration_in(DATA_FOLDER, chip.traits.calibration).typical_errors, self.class_of(work)
        notes = list(caveats)
        if not errors:
            notes.append(text("vector.caveat.chip", soc=chip.soc))
        elif measured and kind not in errors:
            notes.append(text("estimate.only_cold", soc=chip.soc))
        if kind.endswith("warm"):
            notes.append(text("estimate.warm"))
        return Estimate(
            time_us=self.time_us(work),
            bound=max(cycles, key=cycles.__getitem__),
            pipes_us={pipe: spent / self._clock for pipe, spent in cycles.items()},
            typical_error=errors.get(kind) if measured else None,
            caveats=tuple(notes),
            cache=self._problem.cache,
        )

    def _memory(self, work: VectorWork) -> tuple[float, float]:
        """The cycles of HBM and of L2, through which everything passes."""
        read, written, l2_bytes = work.read_bytes, work.written_bytes, self._problem.hardware.L2_SIZE
        from_hbm = hbm_bytes(self._problem.cache, read, written, l2_bytes)
        if work.swept_bytes:
            from_hbm += work.swept_bytes * missed_share(read, l2_bytes)
        hbm = _fourth_norm(from_hbm / self._hbm_rate, from_hbm / (self._core_hbm_rate * work.cores))
        return hbm, (read + written + work.reread_bytes + work.swept_bytes) / self._l2_rate

    def _start(self, work: VectorWork) -> float:
        return self._launch + self._core_start * work.cores

    def _stages(self, work: VectorWork) -> tuple[float, float, float]:
        """The busiest core's time in copying in, computing and copying out."""
        load, compute, store = self._unhidden(work.busiest_core)
        if work.in_flight == 1:
            return load, compute, store
        # One copy's wait passes while the other moves. The first is not hidden, and the bytes move no faster.
        whole, first = work.busiest_core, work.first_tile
        least_load = first.reads * self._read_wait + whole.read_bytes / self._copy_rate
        least_store = first.writes * self._write_wait + whole.write_bytes / self._copy_rate
        return max(load / work.in_flight, least_load), compute, max(store / work.in_flight, least_store)

    def _unhidden(self, traffic: Traffic) -> tuple[float, float, float]:
        reads, read_bytes, vector_cycles, writes, write_bytes = traffic
        load = reads * self._read_wait + read_bytes / self._copy_rate
        return load, vector_cycles * self._vector_scale, writes * self._write_wait + write_bytes / self._copy_rate
