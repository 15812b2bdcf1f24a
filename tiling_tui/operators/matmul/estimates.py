"""An estimate, with how far it can be trusted."""

from collections.abc import Iterator

from tiling_tui.base.terms import ceil_div
from tiling_tui.base.text import Text, text
from tiling_tui.operators.interface import Estimate
from tiling_tui.operators.matmul.calibration import calibration_for, family_of
from tiling_tui.operators.matmul.cost import CostModel
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.problem.problems import Tiling

RATE_FIELDS = (
    "L2_BW", "HBM_BW", "L1_TO_L0_BW", "FIXPIPE_BW", "CUBE_OPS_PER_CYCLE", "GM_TRANSFER_GRANULARITY",
    "MIN_TRANSFER_FOR_PEAK_BW",
)  # fmt: skip


class Estimator:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._calibration = calibration_for(family_of(layout.problem.chip))
        self.model = CostModel(layout, self._calibration.constants)

    def estimate(self, tiling: Tiling) -> Estimate:
        time_us, pipes = self.model.times_us(tiling)
        unmeasured = tuple(self._unmeasured(tiling))
        return Estimate(
            time_us=time_us,
            bound=max(pipes, key=pipes.__getitem__),
            pipes_us=pipes,
            typical_error=None if unmeasured else self._calibration.median_error,
            caveats=(*unmeasured, *self._doubts(tiling, pipes["launch"] / time_us)),
        )

    def _unmeasured(self, tiling: Tiling) -> Iterator[Text]:
        problem, largest = self._layout.problem, self._calibration.largest
        if self._calibration.median_error is None:
            yield text("matmul.unmeasured.chip", soc=problem.chip.soc)
        elif max(problem.shape.values()) > largest.side or self._layout.footprint > largest.footprint:
            yield text("matmul.unmeasured.size", longest_side=largest.side, mib=ceil_div(largest.footprint, 2**20))
        if self._layout.b_bytes == 1 or self._layout.is_quantised:
            yield text("matmul.unmeasured.int8")
        if problem.has_bias:
            yield text("matmul.unmeasured.bias")
        if problem.kernel == "mix":
            yield text("matmul.unmeasured.mix")
        if tiling["single_core_k"] < problem.K:
            yield text("matmul.unmeasured.split_k")
        if tiling["step_m"] > 1 or tiling["step_n"] > 1:
            yield text("matmul.unmeasured.steps")
        if changed := [f for f in RATE_FIELDS if getattr(problem.hardware, f) != getattr(problem.chip.hardware, f)]:
            yield text("matmul.unmeasured.rates", fields=changed)

    def _doubts(self, tiling: Tiling, launch_share: float) -> Iterator[Text]:
        workloads = self.model.workloads
        if repacked := [name for name, matrix in (("A", workloads.a), ("B", workloads.b)) if matrix.is_repacked]:
            yield text("matmul.doubt.repacked", operands=repacked)
        work = workloads.of_tiling(tiling)
        if work.m.is_unusual or work.n.is_unusual:
            yield text("matmul.doubt.block", base_m=tiling["base_m"], base_n=tiling["base_n"])
        if launch_share > 0.5:
            yield text("matmul.doubt.launch")
