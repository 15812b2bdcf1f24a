"""The time that a vector core takes to stream tiles: copy in, compute, copy out. See docs/vector-model.md.

The time never falls when any figure of the work rises, so the least work in a box of tilings gives a lower bound.
Only + * / and the square root are used, which round alike on every machine.
"""

from collections.abc import Sequence
from functools import cache
from math import sqrt
from pathlib import Path
from typing import NamedTuple

from tiling_tui.chips.table import default_chip
from tiling_tui.core import toml
from tiling_tui.core.text import Text, text
from tiling_tui.operators.interface import Estimate
from tiling_tui.operators.problems import Problem

CALIBRATION_FILE = Path(__file__).parent / "data" / "vector_cost.toml"
FITTED_ON = "Ascend910B"


class Constants(NamedTuple):
    launch_cycles: float
    core_start_cycles: float
    read_wait_cycles: float
    """The fixed cost of one copy into UB, when no other is in flight."""
    write_wait_cycles: float
    share_of_l2: float
    """The part of L2_BW that one core's copies reach."""
    share_of_hbm: float


class Calibration(NamedTuple):
    constants: Constants
    typical_error: float


class Traffic(NamedTuple):
    reads: int
    read_bytes: int
    vector_cycles: float
    writes: int
    write_bytes: int


class Work(NamedTuple):
    cores: int
    in_flight: int
    """Tiles under way at once: 2 when there are two buffers and at least two tiles."""
    busiest_core: Traffic
    first_tile: Traffic
    hbm_bytes: int
    """Over all cores; 0 when L2 holds the tensors."""
    charge: float = 1.0


@cache
def calibration() -> Calibration:
    table = toml.loads(CALIBRATION_FILE.read_text(encoding="utf-8"))
    return Calibration(Constants(**table["constants"]), table["typical_error"])


class StreamCost:
    def __init__(self, problem: Problem, constants: Constants | None = None) -> None:
        fitted, hardware, self._chip = constants or calibration().constants, problem.hardware, problem.chip
        slow_start = hardware.MIN_TRANSFER_FOR_PEAK_BW / default_chip().hardware.MIN_TRANSFER_FOR_PEAK_BW
        self._launch, self._core_start = fitted.launch_cycles, fitted.core_start_cycles
        self._read_wait = fitted.read_wait_cycles * slow_start
        self._write_wait = fitted.write_wait_cycles * slow_start
        self._copy_rate = hardware.L2_BW * fitted.share_of_l2
        # HBM_BW is quoted for each cube core, and the memory is no slower for a user who asks for fewer cores.
        self._hbm_rate = hardware.HBM_BW * self._chip.hardware.aic_core_num * fitted.share_of_hbm

    def time_us(self, work: Work) -> float:
        load, compute, store = self._stages(work)
        first_load, first_compute, first_store = self._unhidden(work.first_tile)
        if work.in_flight > 1:
            ramp = min(first_load + first_compute, first_load + first_store, first_compute + first_store)
            core = max(load, compute, store) + ramp
        else:
            # Inputs and outputs have separate queues, so one tile's store still overlaps the next one's load.
            core = max(load, store) + compute + min(first_load, first_store)
        hbm = work.hbm_bytes / self._hbm_rate
        return (self._start(work) + sqrt(core * core + hbm * hbm)) * work.charge / self._chip.clock_mhz

    def estimate(self, work: Work, caveats: Sequence[Text] = (), *, measured: bool = True) -> Estimate:
        load, compute, store = self._stages(work)
        hbm = work.hbm_bytes / self._hbm_rate
        cycles = {"mte2": load, "vector": compute, "mte3": store, "hbm": hbm, "launch": self._start(work)}
        notes = list(caveats)
        is_fitted = self._chip.traits.calibration == FITTED_ON
        if not is_fitted:
            notes.append(text("vector.caveat.chip", soc=self._chip.soc))
        if not work.hbm_bytes:
            notes.append(text("vector.caveat.warm_l2"))
        return Estimate(
            time_us=self.time_us(work),
            bound=max(cycles, key=cycles.__getitem__),
            pipes_us={pipe: spent / self._chip.clock_mhz for pipe, spent in cycles.items()},
            typical_error=calibration().typical_error if measured and is_fitted else None,
            caveats=tuple(notes),
        )

    def _start(self, work: Work) -> float:
        return self._launch + self._core_start * work.cores

    def _stages(self, work: Work) -> tuple[float, float, float]:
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
        return load, vector_cycles, writes * self._write_wait + write_bytes / self._copy_rate
