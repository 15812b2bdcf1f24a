"""How long a MatMul takes, and the least that it can take while part of its tiling is still open.

docs/model.md has the formulas. Time never falls when a member of `Work` grows, which is what makes the bounds sound;
`blocks` is the exception, and `bound_us` allows for it.
Only + - * / and sqrt are used: IEEE 754 rounds them alike everywhere, so every machine picks the same tiling.
"""

from collections.abc import Iterator, Mapping
from math import sqrt
from typing import NamedTuple

from tiling_tui.chips.table import Hardware
from tiling_tui.core.text import Text, text
from tiling_tui.operators import stream_cost
from tiling_tui.operators.interface import Estimate
from tiling_tui.operators.matmul.calibration import CubeConstants, calibration_for, constants_for
from tiling_tui.operators.matmul.layout import Layout, pieces
from tiling_tui.operators.matmul.workload import Cut, StoredInput, Work, Workloads, is_power_of_two
from tiling_tui.operators.memory import cold_share, hbm_bytes, quoted_hbm_rate
from tiling_tui.operators.problems import Tiling
from tiling_tui.terms.arithmetic import ceil_div

# Published figures, which the measurements cannot tell apart from the fitted constants.
LAUNCH_US_PER_BLOCK = 0.045
MIX_LAUNCH_US = 2.0
WRITE_START_CYCLES = 300.0
DEEP_K = 16384
CUBE_RATE_BY_BITS = {4: 4.0, 8: 2.0, 16: 1.0, 32: 0.25}

# Caution about what was never measured.
CAUTION = 0.03
"""Added for each feature of a tiling that few or none of the measured ones have."""
IDLE_CORES_SLOW_MEMORY = 0.1
"""Fewer cores keep fewer requests in flight. With nearly all of them idle, memory takes this much longer."""
ATOMIC_WRITE_FACTOR = 2.0
ZEROING_LAUNCH_US = 2.0


class Compute(NamedTuple):
    """The cycles of the pipes behind L1."""

    cube: float
    mte1: float
    fixpipe: float
    overlapped: float
    """The eighth powers of what runs side by side, added up."""
    exposed: float
    """The last tile's write, which nothing hides."""
    is_unusual: bool
    """L0 is single buffered. That looks free while memory sets the time, but leaves no slack when it does not."""


class Load(NamedTuple):
    """The cycles spent copying one input, or both, from GM to L1."""

    total: float
    exposed: float
    """The first panel, or everything when there is one buffer."""


class Reach(NamedTuple):
    """The most that staging can still do for a base block."""

    least_base_k: int
    double_base_k: int
    """The largest base_k with L0 double buffered, or 0 when there is none. `single_base_k` is alike."""
    single_base_k: int
    doubles_l0c: bool
    panels: tuple[int, int]
    """For A and B, the most of K that one copy can bring."""
    doubles_l1: tuple[bool, bool]


def passes(own: Cut, other: Cut, own_step: int, other_step: int, stays: bool) -> int:
    """How often a core reads its share of an input that has all of K in L1. Otherwise it is `other.tiles`."""
    return 1 if stays or own_step >= own.tiles else -(-other.tiles // other_step)


def unusual_staging(base_k: int, k_blocks: int, step_m: int = 1, step_n: int = 1) -> int:
    return (k_blocks > 1 and not is_power_of_two(base_k)) + (step_m > 1 or step_n > 1)


def _eighth_power(x: float) -> float:
    x *= x
    x *= x
    return x * x


def _memory_cycles(
    layout: Layout, a: StoredInput, b: StoredInput, constants: CubeConstants, cube: float
) -> tuple[float, float]:
    """The chip's memory traffic that runs beside the other pipes, and that which stalls them.

    A few buffers ahead hide L2's delay, but not HBM's once a panel's rows lie far apart. Reading and multiplying then
    take turns, and the shorter of the two is lost.
    """
    problem, l2_bytes, inputs = layout.problem, layout.problem.hardware.L2_SIZE, a.bytes + b.bytes
    quoted = quoted_hbm_rate(problem.chip, problem.hardware, problem.hardware.aic_core_num)
    hbm_rate = quoted * stream_cost.constants_for(problem.chip).share_of_hbm
    cores = max(problem.hardware.aic_core_num, 1)
    hbm = hbm_bytes(problem.cache, inputs, layout.footprint - inputs, l2_bytes) / hbm_rate
    first_touch = layout.footprint / constants.first_touch_bytes_per_cycle / cores
    reading = cold_share(problem.cache, layout.footprint, l2_bytes) * inputs / hbm_rate
    waiting = constants.cold_stall * min(reading, cube) * min(problem.K / DEEP_K, 1)
    repacking = sum(matrix.bytes for matrix in (a, b) if matrix.is_repacked) / constants.repack_bytes_per_cycle
    return max(first_touch, hbm), waiting + repacking / cores


class CostModel:
    def __init__(self, layout: Layout, constants: CubeConstants) -> None:
        problem, hardware = layout.problem, layout.problem.hardware
        self.workloads = Workloads(layout)
        self._a, self._b = self.workloads.a, self.workloads.b
        self._constants, self._clock = constants, problem.chip.running_clock_mhz
        self._has_bias, self._groups_tiles = problem.has_bias, problem.extended

        def relative(field: str) -> float:
            """The input's figure against that of a normal A2 chip, which the constants were fitted on."""
            return float(max(getattr(hardware, field), 1) / Hardware._field_defaults[field])

        # Each of these is in cycles for one element, request or copy.
        rate = CUBE_RATE_BY_BITS.get(layout.a_bits, 0.25)
        rate *= constants.narrow_cube_share if layout.a_bytes <= 1 else 1
        self._mac = 1 / (max(hardware.CUBE_OPS_PER_CYCLE, 1) * rate)
        self._to_l0a = layout.a_bytes / (constants.l0a_bytes_per_cycle * relative("L1_TO_L0_BW"))
        self._to_l0b = layout.b_bytes / (constants.l0b_bytes_per_cycle * relative("L1_TO_L0_BW"))
        self._write = layout.c_bytes / (constants.write_bytes_per_cycle * relative("FIXPIPE_BW"))
        self._request = constants.request_cycles * relative("GM_TRANSFER_GRANULARITY") / relative("L2_BW")
        self._copy = constants.copy_cycles * relative("MIN_TRANSFER_FOR_PEAK_BW")

        self._cores = max(hardware.aic_core_num, 1)
        cube_cycles = problem.batch * problem.M * problem.N * problem.K * self._mac / self._cores
        self._streaming, stalled = _memory_cycles(layout, self._a, self._b, constants, cube_cycles)
        self._stall_us = stalled / self._clock
        # A bound's blocks may be half a block short, where two vector cores make one.
        self._blocks_slack = (layout.cores_per_block - 1) / 2
        self._launch_us = constants.launch_us + (MIX_LAUNCH_US if problem.kernel == "mix" else 0)
        c_share = problem.M * problem.N * layout.c_bytes / layout.footprint
        self._zeroing_us = ZEROING_LAUNCH_US + self._streaming * c_share / self._clock

    def times_us(self, tiling: Tiling) -> tuple[float, dict[str, float]]:
        """The whole time, and the time for which each pipe is busy."""
        work, base_k = self.workloads.of_tiling(tiling), tiling["base_k"]
        k_blocks = pieces(work.k, base_k)
        step_m, step_n, a_stays = tiling["step_m"], tiling["step_n"], tiling["iterate_order"] == 1
        compute = self.compute(work, k_blocks, min(tiling["db_l0a"], tiling["db_l0b"]) > 1, tiling["db_l0c"] > 1)
        total = exposed = 0.0
        for side, k_step, step, depth, reads in (
            (0, tiling["step_ka"], step_m, tiling["depth_a1"], passes(work.m, work.n, step_m, step_n, a_stays)),
            (1, tiling["step_kb"], step_n, tiling["depth_b1"], passes(work.n, work.m, step_n, step_m, not a_stays)),
        ):
            load = self.load(work, side, k_step * base_k, step, reads)
            total += load.total
            exposed += load.exposed if depth >= 2 * step * k_step else load.total
        cycles = {"cube": compute.cube, "mte1": compute.mte1, "mte2": total, "fixpipe": compute.fixpipe}
        pipes = {pipe: count / self._clock for pipe, count in cycles.items()}
        pipes["hbm"] = self._streaming_on(work.blocks - work.idle_blocks) / self._clock + self._stall_us
        pipes["launch"] = self._launch_us_of(work, work.blocks)
        return self.time_us(work, compute, total, exposed, unusual_staging(base_k, k_blocks, step_m, step_n)), pipes

    def time_us(self, work: Work, compute: Compute, loading: float, exposed: float, unusual: int = 0) -> float:
        """Pipes that run side by side take a little longer than the slowest: the 8-norm of their times."""
        streaming = self._streaming_on(work.blocks - work.idle_blocks)
        powers = compute.overlapped + _eighth_power(streaming) + _eighth_power(loading - exposed)
        cycles = sqrt(sqrt(sqrt(powers))) + compute.exposed + exposed
        return (
            self._launch_us_of(work, work.blocks)
            + self._stall_us
            + cycles * self._us_per_cycle(work, unusual + compute.is_unusual)
        )

    def compute(self, work: Work, k_blocks: int, doubles_l0: bool, doubles_l0c: bool) -> Compute:
        constants, multiplies = self._constants, work.tiles * k_blocks
        cube = work.area * work.k * self._mac + multiplies * constants.mmad_cycles
        moves = work.k * (work.a_rows * self._to_l0a + work.b_rows * self._to_l0b)
        mte1 = moves + multiplies * constants.issue_cycles
        write = self._write * ATOMIC_WRITE_FACTOR if work.splits_k else self._write
        fixpipe = work.area * write + work.tiles * WRITE_START_CYCLES
        last_write = work.m.first * work.n.first * write + WRITE_START_CYCLES
        other_writes = fixpipe - last_write if fixpipe > last_write else 0.0
        in_turn = cube if doubles_l0 else cube + moves + multiplies * constants.l0_wait_cycles
        # The writes count once, in turn or beside the cube. Twice, a bound with a smaller last write would be too high.
        if doubles_l0c:
            overlapped = _eighth_power(in_turn) + _eighth_power(other_writes) + _eighth_power(mte1)
        else:
            overlapped = _eighth_power(in_turn + other_writes) + _eighth_power(mte1)
        return Compute(cube, mte1, fixpipe, overlapped, last_write, not doubles_l0)

    def load(self, work: Work, side: int, panel_k: int, step: int, resident_passes: int) -> Load:
        """With two buffers. `side` is 0 for A and 1 for B; one copy brings `step` tiles' `panel_k` of K."""
        matrix, own, other, rows = self._side(work, side)
        copies = -(-work.k // panel_k)
        if not matrix.rows_run_along_k:
            requests, first_requests = work.tiles * work.k * own.requests, min(panel_k, work.k) * own.requests
        else:
            row = matrix.requests(panel_k) if copies > 1 else matrix.fewest_requests(work.k)
            requests, first_requests = rows * copies * row, own.first * row
        total = requests * self._request + work.tiles * copies * self._copy
        if copies == 1:
            total *= resident_passes / other.tiles
        first = min(first_requests * self._request * step + self._copy, total)
        return Load(total + work.tiles * self._copy if side and self._has_bias else total, first)

    def least_loads(self, work: Work, reach: Reach, least_k: int) -> tuple[Load, Load, Load]:
        """Bounds for A, for B, and for both. `least_k` is the least of K that a core may be left with."""
        a, a_saving = self._least_load(work, 0, reach, least_k)
        b, b_saving = self._least_load(work, 1, reach, least_k)
        # Without step_m and step_n, only the input that stays in L1 is reused.
        lost = 0.0 if self._groups_tiles else min(a_saving, b_saving)
        return a, b, Load(a.total + b.total + lost, a.exposed + b.exposed)

    def bound_us(self, work: Work, reach: Reach, least_k: int, fewest_blocks: float) -> float:
        """No staging of this work is faster, nor of the same work spread over fewer blocks."""
        compute = self._least_compute(work, reach)
        _, _, load = self.least_loads(work, reach, least_k)
        shared = compute.overlapped + _eighth_power(load.total - load.exposed)
        us_per_cycle = self._us_per_cycle(work, not reach.double_base_k)
        streaming = _eighth_power(self._streaming_on(work.blocks + self._blocks_slack))
        busy_us, blocks = sqrt(sqrt(sqrt(shared + streaming))) * us_per_cycle, work.blocks
        if fewest_blocks < blocks:
            # Fewer blocks launch sooner, but each has more to do.
            one_block_us = sqrt(sqrt(sqrt(shared))) * us_per_cycle * blocks
            blocks = max(min(one_block_us / busy_us, sqrt(one_block_us / LAUNCH_US_PER_BLOCK)), fewest_blocks)
            busy_us = max(busy_us, one_block_us / blocks)
        return (
            self._launch_us_of(work, blocks)
            + self._stall_us
            + busy_us
            + (compute.exposed + load.exposed) * us_per_cycle
        )

    def _least_compute(self, work: Work, reach: Reach) -> Compute:
        if not reach.double_base_k:
            return self.compute(work, -(-work.k // reach.single_base_k), False, reach.doubles_l0c)
        double = self.compute(work, -(-work.k // reach.double_base_k), True, reach.doubles_l0c)
        if min(reach.single_base_k, work.k) <= reach.double_base_k:
            return double
        single = self.compute(work, -(-work.k // reach.single_base_k), False, reach.doubles_l0c)
        return single if single.overlapped < double.overlapped else double

    def _least_load(self, work: Work, side: int, reach: Reach, least_k: int) -> tuple[Load, float]:
        """The bound, and how much of its fall is owed to reuse."""
        matrix, own, other, rows = self._side(work, side)
        copies, first_k = -(-work.k // reach.panels[side]), min(reach.least_base_k, least_k)
        if not matrix.rows_run_along_k:
            requests, first_requests = work.tiles * work.k * own.requests, first_k * own.requests
        else:
            first_row = matrix.fewest_requests(first_k)
            requests, first_requests = (
                rows * max(matrix.fewest_requests(work.k), copies * first_row),
                own.first * first_row,
            )
        first = first_requests * self._request + self._copy
        unshared = max(requests * self._request + work.tiles * copies * self._copy, first)
        total = max(unshared / other.tiles, first) if least_k <= reach.panels[side] else unshared
        return Load(total, first if reach.doubles_l1[side] else total), unshared - total

    def _streaming_on(self, blocks: float) -> float:
        idle = 1 - blocks / self._cores
        return self._streaming * (1 + IDLE_CORES_SLOW_MEMORY * idle) if idle > 0 else self._streaming

    def _side(self, work: Work, side: int) -> tuple[StoredInput, Cut, Cut, float]:
        return (self._b, work.n, work.m, work.b_rows) if side else (self._a, work.m, work.n, work.a_rows)

    def _us_per_cycle(self, work: Work, unusual: int) -> float:
        return (1 + CAUTION * (unusual + work.m.is_unusual + work.n.is_unusual + work.splits_k)) / self._clock

    def _launch_us_of(self, work: Work, blocks: float) -> float:
        launch_us = self._launch_us + LAUNCH_US_PER_BLOCK * blocks
        return launch_us + self._zeroing_us if work.splits_k else launch_us


MEASURED_DTYPES = ("float16", "bfloat16", "float32", "int8")
DECODE_ROWS = 64
RATE_FIELDS = (
    "L2_BW", "HBM_BW", "L1_TO_L0_BW", "FIXPIPE_BW", "CUBE_OPS_PER_CYCLE", "GM_TRANSFER_GRANULARITY",
    "MIN_TRANSFER_FOR_PEAK_BW",
)  # fmt: skip


def class_of(layout: Layout) -> str:
    """Problems whose measured times share one typical error."""
    problem = layout.problem
    if layout.b_bytes <= 1:
        return f"int8_{problem.cache}"
    return "decode_cold" if problem.cache == "cold" and problem.M <= DECODE_ROWS else f"float_{problem.cache}"


class Estimator:
    """An estimate, with how far it can be trusted."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._calibration = calibration_for(layout.problem.chip)
        self.model = CostModel(layout, constants_for(layout.problem.chip))

    def estimate(self, tiling: Tiling) -> Estimate:
        time_us, pipes = self.model.times_us(tiling)
        cache, unmeasured, untimed = self._layout.problem.cache, tuple(self._unmeasured()), tuple(self._untimed(tiling))
        # The cold errors are those of the solver's best against a library, whatever that best was made of.
        is_measured = not unmeasured and (cache == "cold" or not untimed)
        return Estimate(
            time_us=time_us,
            bound=max(pipes, key=pipes.__getitem__),
            pipes_us=pipes,
            typical_error=self._calibration.typical_errors[class_of(self._layout)] if is_measured else None,
            caveats=(*unmeasured, *untimed, *self._doubts(tiling, pipes, time_us)),
            cache=cache,
        )

    def _unmeasured(self) -> Iterator[Text]:
        layout, problem, (_, errors, largest) = self._layout, self._layout.problem, self._calibration
        has_measured_types = problem.a_dtype == problem.b_dtype and problem.b_dtype in MEASURED_DTYPES
        if not errors:
            yield text("matmul.unmeasured.chip", soc=problem.chip.soc)
        elif not has_measured_types or (layout.is_quantised and layout.b_bytes > 1):
            yield text("estimate.dtype", dtype=problem.b_dtype, c_dtype=problem.c_dtype)
        elif (kind := class_of(layout)) not in errors:
            is_timed_cold = kind.replace("warm", "cold") in errors
            yield text("estimate.only_cold" if is_timed_cold else "estimate.other_kinds", soc=problem.chip.soc)
        elif max(problem.shape.values()) > largest["side"] or layout.footprint > largest["footprint"]:
            yield text(
                "matmul.unmeasured.size", longest_side=largest["side"], mib=ceil_div(largest["footprint"], 2**20)
            )
        if layout.is_nz:
            yield text("estimate.nz")
        if problem.batch > 1:
            yield text("estimate.batch")
        if problem.mx:
            yield text("estimate.mx")
        if problem.has_bias:
            yield text("matmul.unmeasured.bias")
        if problem.kernel == "mix":
            yield text("matmul.unmeasured.mix")
        if changed := [f for f in RATE_FIELDS if getattr(problem.hardware, f) != getattr(problem.chip.hardware, f)]:
            yield text("matmul.unmeasured.rates", fields=changed)

    def _untimed(self, tiling: Tiling) -> Iterator[Text]:
        if tiling["single_core_k"] < self._layout.problem.K:
            yield text("matmul.unmeasured.split_k")
        if tiling["step_m"] > 1 or tiling["step_n"] > 1:
            yield text("matmul.unmeasured.steps")

    def _doubts(self, tiling: Tiling, pipes: Mapping[str, float], time_us: float) -> Iterator[Text]:
        workloads = self.model.workloads
        if repacked := [name for name, matrix in (("A", workloads.a), ("B", workloads.b)) if matrix.is_repacked]:
            yield text("matmul.doubt.repacked", operands=repacked)
        work = workloads.of_tiling(tiling)
        if work.m.is_unusual or work.n.is_unusual:
            yield text("matmul.doubt.block", base_m=tiling["base_m"], base_n=tiling["base_n"])
        inputs_us = (workloads.a.bytes + workloads.b.bytes) / stream_cost.hbm_bytes_per_us(self._layout.problem.chip)
        if pipes["launch"] > time_us / 2:
            yield text("matmul.doubt.launch")
        elif self._layout.problem.cache == "warm" and inputs_us > time_us:
            yield text("estimate.warm")
