"""Ways to stretch one size's tiling of rows over its neighbours."""

from collections.abc import Iterator

from tiling_tui.chips.table import tile_step_bytes
from tiling_tui.operators.grain import Grain
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.rows.kernel import RowProblem
from tiling_tui.terms.arithmetic import ceil_div, elements_in_step


def formulas(problem: RowProblem, tiling: Tiling, field: str) -> Iterator[dict[str, int | str]]:
    """Each holds the fields that differ from `tiling`. The caller finds out where it is legal."""
    height, width, cores = tiling["tile_rows"], tiling["tile_cols"], problem.hardware.aiv_core_num
    if field == "rows":
        each = ceil_div(problem.rows, tiling["block_dim"])
        for block_dim in (
            f"min({cores}, rows)",
            f"min({cores}, ceil_div(rows, {each}))",
            f"min({tiling['block_dim']}, rows)",
        ):
            yield {"block_dim": block_dim}
            yield {"block_dim": block_dim, "tile_rows": f"ceil_div(rows, block_dim * {ceil_div(each, height)})"}
    else:
        step = elements_in_step(tile_step_bytes(problem.hardware), problem.row_kernel().element_bytes)
        chunks = ceil_div(problem.cols, width)
        yield {"tile_cols": f"min({width}, round_up(cols, {step}))"}
        yield {"tile_cols": f"round_up({f'ceil_div(cols, {chunks})' if chunks > 1 else 'cols'}, {step})"}


def grain(problem: RowProblem, field: str) -> Grain:
    """Rows of whole granules are read with no waste."""
    if field == "rows":
        return Grain()
    granule = elements_in_step(problem.hardware.GM_TRANSFER_GRANULARITY, problem.row_kernel().element_bytes)
    return Grain(alignment=lambda cols: cols % granule == 0, period=granule)
