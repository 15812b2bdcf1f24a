"""A roofline with nominal rates."""

from tiling_tui.base.terms import ceil_div
from tiling_tui.operators.interface import Estimate
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.problem.problems import Tiling


class CostModel:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def estimate(self, t: Tiling) -> Estimate:
        layout, clock = self._layout, self._layout.problem.chip.clock_mhz
        m, n, k = t["single_core_m"], t["single_core_n"], t["single_core_k"]
        loaded = (ceil_div(n, t["base_n"]) * m + ceil_div(m, t["base_m"]) * n) * k * layout.a_bytes
        pipes = {"cube": m * n * k / 4096 / clock, "mte2": loaded / 110 / clock}
        return Estimate(3 + max(pipes.values()), max(pipes, key=pipes.__getitem__), pipes)
