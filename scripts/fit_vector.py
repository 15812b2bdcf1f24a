"""Fits the vector cost model to measured times, and prints its accuracy.

    python scripts/fit_vector.py MEASUREMENTS.csv [--write]

The file needs the columns group, soc, op, dtype, total_length, num_inputs, num_outputs, block_dim, tile_length,
buf_num, kernel_style, time_us and note. A row is used when it comes from an A2 or A3 part and gives its cores and
tile length. Errors are cross-validated: each shape (one operator and length) is predicted by a model fitted to the
other folds. `--write` regenerates the model's data file.
"""

import argparse
import csv
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from tiling_tui.chips.dtypes import canonical_dtype
from tiling_tui.chips.table import find_chip
from tiling_tui.core.control import Control
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.stream_cost import CALIBRATION_FILE, Constants
from tiling_tui.operators.vector.operator import VectorOperator
from tiling_tui.operators.vector.problem import VectorProblem
from tiling_tui.operators.vector.space import VectorCost

FOLDS = 5
CLEARLY_SLOWER = 1.1
START = Constants(2000, 100, 280, 150, 1.0, 1.0)
PULL_TO_START = 0.1
"""Holds a constant that the data says little about near its physical value."""
CHIPS = {"910B": "Ascend910B3", "910B3": "Ascend910B3", "A2-48v": "Ascend910B1", "A2A3-48v": "Ascend910B1"}
"""The chip taken for each source's description of its board."""
OPS = {"mul": ("TMUL",), "relu": ("TMAXS",)}


class Measurement(NamedTuple):
    group: str
    problem: VectorProblem
    tiling: Tiling
    time_us: float

    @property
    def source(self) -> str:
        return self.group.partition(":")[0]

    @property
    def shape(self) -> str:
        """The group, but with 16-bit dtypes as one: they time alike, so holding one out would prove nothing."""
        return self.group.replace("bf16", "fp16")

    def predicted(self, constants: Constants) -> float:
        return VectorCost(self.problem, constants).estimate(self.tiling).time_us


Prediction = tuple[Measurement, float]


def read_measurements(path: Path) -> Iterator[Measurement]:
    with path.open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table):
            # Bypassing L2 is a choice of the kernel that no tiling describes.
            if row["soc"] in CHIPS and row["block_dim"] and row["tile_length"] and "bypass L2" not in row["note"]:
                yield _measurement(row)


def library_ratios(path: Path) -> Iterator[float]:
    """Our best estimate against the time of the vendor's library, whose tiling is unknown and is never fitted to."""
    with path.open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table):
            if row["kernel_style"] == "vendor_default" and row["soc"] in CHIPS:
                best = VectorOperator(_problem(row)).search(Control()).best
                assert best
                yield best.estimate.time_us / float(row["time_us"])


def _problem(row: Mapping[str, str]) -> VectorProblem:
    chip, dtype = find_chip(CHIPS[row["soc"]]), canonical_dtype(row["dtype"])
    assert chip and dtype
    sizes = {field: int(row[field]) for field in ("total_length", "num_inputs", "num_outputs")}
    return VectorProblem(chip=chip, hardware=chip.hardware, dtype=dtype, ops=OPS.get(row["op"], ()), **sizes)


def _measurement(row: Mapping[str, str]) -> Measurement:
    problem = _problem(row)
    given = {field: int(row[field] or 1) for field in ("block_dim", "tile_length", "buf_num")}
    return Measurement(row["group"], problem, VectorOperator(problem).complete(given), float(row["time_us"]))


def fit(measurements: Sequence[Measurement]) -> Constants:
    def constants_at(logs: np.ndarray) -> Constants:
        return Constants(*(np.array(START) * np.exp(logs)).tolist())

    def residuals(logs: np.ndarray) -> np.ndarray:
        constants = constants_at(logs)
        ratios = [one.predicted(constants) / one.time_us for one in measurements]
        return np.concatenate([np.log(ratios), PULL_TO_START * logs])

    found = least_squares(residuals, np.zeros(len(START)), loss="soft_l1", f_scale=0.05)
    return Constants(*(float(f"{value:.3g}") for value in constants_at(found.x)))


def held_out(measurements: Sequence[Measurement], fold_of: Callable[[Measurement], object]) -> list[Prediction]:
    predictions = []
    for fold in dict.fromkeys(map(fold_of, measurements)):
        constants = fit([one for one in measurements if fold_of(one) != fold])
        predictions += [(one, one.predicted(constants)) for one in measurements if fold_of(one) == fold]
    return predictions


def errors(predictions: Sequence[Prediction]) -> list[float]:
    return [abs(time_us / one.time_us - 1) for one, time_us in predictions]


def accuracy_row(name: str, predictions: Sequence[Prediction]) -> str:
    groups = defaultdict(list)
    for one, time_us in predictions:
        groups[one.group].append((one.time_us, time_us))
    pairs = (pair for group in groups.values() for pair in combinations(sorted(group), 2))
    ordered = [fast[1] < slow[1] for fast, slow in pairs if slow[0] > CLEARLY_SLOWER * fast[0]]
    losses = [min(g, key=lambda times: times[1])[0] / min(g)[0] - 1 for g in groups.values() if len(g) > 1]
    off = errors(predictions)
    return (
        f"| {name} | {statistics.median(off):.1%} | {np.quantile(off, 0.9):.0%} | {max(off):.0%} "
        f"| {sum(ordered)} of {len(ordered)} | {statistics.mean(losses):.1%} |"
    )


def data_file(constants: Constants, typical_error: float) -> str:
    lines = ["# Written by scripts/fit_vector.py from times measured on Atlas A2/A3; see docs/vector-model.md."]
    lines += [f"typical_error = {typical_error:.3f}", "", "[constants]"]
    return "\n".join(lines + [f"{name} = {value}" for name, value in constants._asdict().items()]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measurements", type=Path)
    parser.add_argument("--write", action="store_true")
    args = parser.parse_args()
    measurements = list(read_measurements(args.measurements))
    shapes = sorted({one.shape for one in measurements})
    constants = fit(measurements)
    by_shape = held_out(measurements, lambda one: shapes.index(one.shape) % FOLDS)
    print(f"{len(measurements)} times of {len(shapes)} shapes\n")
    print("| Predicted times | Median error | 90th percentile | Worst | Pairs in order | Loss of its pick |")
    print("|---|---|---|---|---|---|")
    print(accuracy_row("Fitted to all", [(one, one.predicted(constants)) for one in measurements]))
    print(accuracy_row(f"Shapes held out, {FOLDS} folds", by_shape))
    print(accuracy_row("A whole source held out", held_out(measurements, lambda one: one.source)))
    content = data_file(constants, statistics.median(errors(by_shape)))
    print(f"\n{content}")
    if args.write:
        CALIBRATION_FILE.write_text(content, encoding="utf-8")
    if ratios := sorted(library_ratios(args.measurements)):
        spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}, median {statistics.median(ratios):.2f}"
        print(f"With the data file's constants, the optimum against {len(ratios)} library times: {spread}")


if __name__ == "__main__":
    main()
