"""The accesses of a row reduction or of pdist. A tile is taken to fill its buffers, padding included."""

from collections.abc import Iterator

from tiling_tui.operators.accesses import (
    StoredTensor,
    WalkFault,
    misaligned_tile,
    physical_end,
    slot_access,
    slots_past,
)
from tiling_tui.operators.common_rules import ub_use
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.rows.constraints import row_ub
from tiling_tui.operators.rows.kernel import RowProblem
from tiling_tui.operators.rows.space import aligned_widths
from tiling_tui.terms.arithmetic import ceil_div, while_true


class RowWalk:
    def __init__(self, problem: RowProblem, tiling: Tiling) -> None:
        self._kernel = kernel = problem.row_kernel()
        self._problem, self._tiling = problem, tiling
        self._clips = self._problem.handles_tails is not False
        self._cores, self._height, self._width = tiling["block_dim"], tiling["tile_rows"], tiling["tile_cols"]
        self._chunks = ceil_div(self._problem.cols, self._width)
        self._share = len(kernel.share(0, self._cores))
        self._x = StoredTensor("x", self._problem.rows, self._problem.cols, kernel.element_bytes)

    def bad_accesses(self) -> Iterator[WalkFault]:
        if not self._clips:
            if found := self._kernel.first_past_rows(self._cores, self._height):
                core, row_tile, first_row = found
                yield self._x.past_last_row(core, row_tile * self._chunks, first_row, self._height, self._width)
            if self._problem.cols % self._width:
                yield self._x.past_last_column(0, self._chunks - 1, (self._chunks - 1) * self._width, self._width)
        if self._cores > (working := self._kernel.most_cores(self._problem.rows)):
            yield self._x.idle_core(working)
        first_buffer = self._kernel.buffers(self._tiling)[0].name
        yield from misaligned_tile(self._problem, 0, first_buffer, self._width * self._kernel.element_bytes)
        yield from sorted(self._past_ub(), key=lambda access: access.buffer == "y")

    def facts(self) -> dict[str, int]:
        values, ub = {**self._problem.shape, **self._tiling}, row_ub(self._kernel)
        safe = while_true(aligned_widths(self._kernel), lambda width: ub.holds({**values, "tile_cols": width}))
        last_share = self._kernel.share(self._cores - 1, self._cores)
        return {"largest_safe_tile_cols": safe[-1] if safe else 0, "last_core_elements": len(last_share)}

    def unwritten(self) -> int:
        """Shares follow from `block_dim` alone, so they always cover the outputs."""
        return 0

    def overlap(self) -> int:
        if self._clips or self._cores == 1 or self._kernel.shared_rows:
            return 0
        return -self._share % self._height * (self._problem.cols if self._kernel.writes_rows else 1)

    def _past_ub(self) -> Iterator[WalkFault]:
        use = ub_use(self._problem, self._tiling, self._kernel.buffers)
        limit = physical_end(self._problem, use)
        tiles = self._kernel.row_tiles(self._share, self._height) * self._chunks
        for slot in slots_past(use, limit):
            # The output is written once for all the chunks of its rows, after the last.
            is_result = slot.allocation.name == "y" and not self._kernel.writes_rows
            tile = (slot.copy + 1) * self._chunks - 1 if is_result else slot.copy
            if tile < tiles:
                remedy = "tile_cols" if self.facts()["largest_safe_tile_cols"] else None
                yield slot_access(use, slot, limit, 0, tile, slot.allocation.bytes)._replace(variant=remedy)


walk = RowWalk
