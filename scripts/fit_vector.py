"""Fits the vector cores' cost model to times measured on boards, and writes each chip family's data file.

    python -m scripts.fit_vector MEASUREMENTS... [--dry-run]

A JSON Lines file is as for fit_matmul.py. A CSV has the columns group, soc, op, dtype, total_length, num_inputs,
num_outputs, block_dim, tile_length, buf_num, time_us and note; a row is used when it gives its cores and tile length.
Times without a tiling are a library's. The solver's best stands in for it, so run this twice after changing the model.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from scripts import fitting
from scripts.fitting import Row
from tiling_tui.core.control import Control
from tiling_tui.core.files import write_atomically
from tiling_tui.operators.calibration import BORROWED
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.problems import Problem, Tiling
from tiling_tui.operators.stream_cost import DATA_FOLDER, StreamCost, VectorConstants, VectorWork

CHIPS = {
    "910B": "Ascend910B3", "910B3": "Ascend910B3", "A2-48v": "Ascend910B1", "A2A3-48v": "Ascend910B1",
    "950": "Ascend950PR_9589",
}  # fmt: skip
"""The chip taken for each source's description of its board."""
OPS = {"mul": ["TMUL"], "relu": ["TMAXS"]}
FROM_FEW_TILINGS = (
    "launch_cycles",
    "core_start_cycles",
    "share_of_hbm",
    "core_hbm_bytes_per_cycle",
    "vector_scale",
    "norm_start_cycles",
    "norm_scale",
)
ENOUGH_SHAPES = 20
"""A family with fewer at known tilings keeps the constants of a copy that it borrows."""


def read_table(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table):
            # No problem describes a kernel that bypasses L2, or one that only reads.
            can_be_posed = "bypass L2" not in row["note"] and row["num_outputs"] != "0"
            if can_be_posed and row["soc"] in CHIPS and row["block_dim"] and row["tile_length"]:
                problem = {"type": "vector", "soc": CHIPS[row["soc"]], "dtype": "float16", "handles_tails": True}
                problem |= {field: int(row[field]) for field in ("total_length", "num_inputs", "num_outputs")}
                problem |= {"ops": OPS[row["op"]]} if row["op"] in OPS else {}
                problem["tiling"] = {field: int(row[field] or 1) for field in ("block_dim", "tile_length", "buf_num")}
                yield fitting.row_of(row["group"], float(row["time_us"]), problem)


def _best_for_each_core_count(problem: Problem) -> Iterator[Tiling]:
    for eighths in range(1, 9):
        pinned = replace(problem, fixed={"block_dim": problem.hardware.aiv_core_num * eighths // 8})
        if best := operator_for(pinned).search(Control()).best:
            yield best.tiling


class Works:
    """A tiling's work does not depend on the constants, so it is found once.

    The best tiling does. A library's row therefore has the best for each of several core counts, and takes the fastest.
    """

    def __init__(self) -> None:
        self._works: dict[int, list[VectorWork]] = {}

    def of(self, row: Row) -> list[VectorWork]:
        if id(row) not in self._works:
            tilings = [row.tiling, *(_best_for_each_core_count(row.problem) if row.is_library else ())]
            self._works[id(row)] = list(map(operator_for(row.problem).work, tilings))
        return self._works[id(row)]

    def predict(self, constants: fitting.Constants, row: Row) -> float:
        return min(map(StreamCost(row.problem, VectorConstants(**constants)).time_us, self.of(row)))

    def class_of(self, row: Row) -> str:
        return StreamCost(row.problem).class_of(self.of(row)[0])


def fit(works: Works, start: fitting.Constants, rows: Sequence[Row]) -> fitting.Constants:
    has_enough = len({row.group for row in rows if not row.is_library}) >= ENOUGH_SHAPES
    return fitting.fit(rows, works.predict, start, VectorConstants._fields if has_enough else FROM_FEW_TILINGS)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measurements", type=Path, nargs="+")
    parser.add_argument("--dry-run", action="store_true", help="print the data files instead of writing them")
    options = parser.parse_args(arguments)
    rows, works, start = [], Works(), VectorConstants()._asdict()
    for path in options.measurements:
        is_table = path.suffix == ".csv"
        rows += read_table(path) if is_table else fitting.read_rows(path, lambda r: r["problem"]["type"] != "matmul")
    for family, own in fitting.by_family(rows, BORROWED):
        constants = fit(works, start, own)
        errors = fitting.held_out_errors(own, partial(fit, works, start), works.predict, works.class_of)
        changed = {name: value for name, value in constants.items() if family == BORROWED or value != start[name]}
        content = fitting.data_file("fit_vector.py", own, {"constants": changed, "typical_error": errors})
        if options.dry_run:
            print(content)
        else:
            write_atomically(DATA_FOLDER / f"{family}.toml", content, overwrite=True)
        start = constants if family == BORROWED else start


if __name__ == "__main__":
    main()
