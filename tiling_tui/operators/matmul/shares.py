"""How the shares of C fall on the cores. As in the vendor's samples, M runs fastest, then N, then K."""

from math import gcd

from tiling_tui.operators.matmul.batches import group_count
from tiling_tui.operators.matmul.constraints import Figures
from tiling_tui.operators.matmul.layout import ROUND_ROBIN, pieces
from tiling_tui.terms.arithmetic import ceil_div


def core_loads(v: Figures, chip_cores: int) -> list[int]:
    """The output elements of each core, counted without visiting each share, since there may be billions."""
    cores = v["used_core_num"]
    if min(cores, v["single_core_m"], v["single_core_n"]) < 1:
        return [0] * chip_cores
    rows, columns = pieces(v["M"], v["single_core_m"]), pieces(v["N"], v["single_core_n"])
    layers = pieces(v["K"], v["single_core_k"])
    full_m, full_n = v["single_core_m"], v["single_core_n"]
    missing_m, missing_n = rows * full_m - v["M"], columns * full_n - v["N"]
    layer = rows * columns
    if v["schedule"] != ROUND_ROBIN:
        groups = group_count(v)
        return [
            (full_m - missing_m * (core % rows == rows - 1))
            * (full_n - missing_n * (core % layer >= layer - rows))
            * ceil_div(v["batch"] - core // (layer * layers), groups)
            if core < min(cores, groups * layer * layers)
            else 0
            for core in range(chip_cores)
        ]
    layers *= v["batch"]

    def dealt(first: int, stride: int, count: int) -> list[int]:
        """How many of the shares first, first + stride, ... fall on each core."""
        tally, period = [0] * cores, cores // gcd(stride, cores)
        for turn in range(min(period, count)):
            tally[(first + turn * stride) % cores] += ceil_div(count - turn, period)
        return tally

    cores = min(cores, chip_cores)
    everything = dealt(0, 1, layer * layers)
    last_row = dealt(rows - 1, rows, columns * layers)
    corner = dealt(layer - 1, layer, layers)
    last_column = [0] * cores
    for first, repeats in enumerate(dealt(layer - rows, layer, layers)):
        for core, count in enumerate(dealt(first, 1, rows) if repeats else ()):
            last_column[core] += repeats * count
    loads = [
        shares * full_m * full_n
        - short * missing_m * full_n
        - narrow * full_m * missing_n
        + both * missing_m * missing_n
        for shares, short, narrow, both in zip(everything, last_row, last_column, corner, strict=True)
    ]
    return loads + [0] * (chip_cores - cores)
