"""Fits the MatMul cost model to times measured on boards, and writes each chip family's data file.

    python -m scripts.fit_matmul MEASUREMENTS.jsonl... [--dry-run]

Each line is {"group": ..., "time_us": ..., "problem": {...}}, where the problem has a `soc`. Times with a `tiling` fit
the core's constants. Times without one are a library's, and fit only what the others cannot show: a cold cache and
narrow types. The solver's best stands in for their tiling, so after a change to the model run this twice, and run
fit_vector.py first, which fits the memory's rate.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from scripts import fitting
from scripts.fitting import Row
from tiling_tui.core.files import write_atomically
from tiling_tui.operators.calibration import BORROWED
from tiling_tui.operators.matmul.calibration import DATA_FOLDER, CubeConstants
from tiling_tui.operators.matmul.cost import CostModel, class_of
from tiling_tui.operators.matmul.layout import Layout

FROM_LIBRARY = ("cold_stall", "narrow_cube_share")
FROM_TILINGS = tuple(name for name in CubeConstants._fields if name not in FROM_LIBRARY)
FROM_FEW_TIMES = ("launch_us", "request_cycles", "write_bytes_per_cycle", "narrow_cube_share")
ENOUGH_SHAPES = 30
"""A family with fewer keeps most of the constants that it borrows."""


def predict(constants: fitting.Constants, row: Row) -> float:
    return CostModel(Layout(row.problem), CubeConstants(**constants)).times_us(row.tiling)[0]


def fit(start: fitting.Constants, rows: Sequence[Row]) -> fitting.Constants:
    """A library's kernel is seldom our best, so its times are kept from bending the core's constants."""
    if len({row.shape for row in rows}) < ENOUGH_SHAPES:
        return fitting.fit(rows, predict, start, FROM_FEW_TIMES)
    library = [row for row in rows if row.is_library]
    narrow = [row for row in library if Layout(row.problem).a_bytes <= 1]
    constants = fitting.fit([row for row in rows if not row.is_library], predict, start, FROM_TILINGS)
    constants = fitting.fit([row for row in library if row not in narrow], predict, constants, FROM_LIBRARY[:1])
    return fitting.fit(narrow, predict, constants, FROM_LIBRARY[1:])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measurements", type=Path, nargs="+")
    parser.add_argument("--dry-run", action="store_true", help="print the data files instead of writing them")
    options = parser.parse_args(arguments)
    rows = [
        row
        for path in options.measurements
        for row in fitting.read_rows(path, lambda record: record["problem"]["type"] == "matmul")
    ]
    start = CubeConstants()._asdict()
    for family, own in fitting.by_family(rows, BORROWED):
        constants = fit(start, own)
        errors = fitting.held_out_errors(own, partial(fit, start), predict, lambda row: class_of(Layout(row.problem)))
        largest = {"side": max(max(r.shape) for r in own), "footprint": max(Layout(r.problem).footprint for r in own)}
        changed = {name: value for name, value in constants.items() if family == BORROWED or value != start[name]}
        tables = {"constants": changed, "typical_error": errors, "largest": largest}
        content = fitting.data_file("fit_matmul.py", own, tables)
        if options.dry_run:
            print(content)
        else:
            write_atomically(DATA_FOLDER / f"{family}.toml", content, overwrite=True)
        start = constants if family == BORROWED else start


if __name__ == "__main__":
    main()
