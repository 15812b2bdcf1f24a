"""Fits the MatMul cost model to times measured on boards, and writes the chip family's data file.

    python scripts/fit_matmul.py MEASUREMENTS.jsonl [--dry-run]

Each line is {"group": ..., "time_us": ..., "problem": {...}}, where the problem has a `soc` and a `tiling`, as for
`tiling-tui check`. Times are compared with each other only inside one group. The accuracy that is printed and stored
comes from cross-validation by shape: no row is predicted by a fit that saw its M, N and K.
"""

import argparse
import itertools
import json
import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from tiling_tui.core.files import write_atomically
from tiling_tui.inputs.problem import read_problem
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.matmul.calibration import DATA_FOLDER, Constants, Largest
from tiling_tui.operators.matmul.cost import CostModel
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.operators.matmul.problem import MatmulProblem
from tiling_tui.operators.problems import Tiling

FOLDS = 5
SEEDS = (0, 1, 2)
CLEARLY_SLOWER = 1.1
OUTLIER_SCALE = 0.06
"""Errors beyond this count for less and less, since kernels differ in ways that a tiling does not show."""
PRIOR_WEIGHT = 0.08
"""How firmly a constant is held to its starting value."""


class Row(NamedTuple):
    group: str
    time_us: float
    layout: Layout
    tiling: Tiling

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.layout.problem.shape.values())


class Accuracy(NamedTuple):
    median_error: float
    error_90th_percentile: float
    pairs_in_order: float
    loss_of_pick: float


def read_rows(path: Path) -> Iterator[Row]:
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            record = json.loads(line)
            group, time_us, problem = record["group"], float(record["time_us"]), read_problem(record["problem"]).problem
        except (ValueError, KeyError, TypeError) as error:
            raise SystemExit(f"{path}:{number}: not a measurement ({error!r})") from None
        if not isinstance(problem, MatmulProblem) or problem.tiling is None:
            raise SystemExit(f"{path}:{number}: not a MatMul problem with a tiling")
        yield Row(group, time_us, Layout(problem), operator_for(problem).complete(problem.tiling))


def predict(constants: Constants, rows: Sequence[Row]) -> list[float]:
    return [CostModel(row.layout, constants).times_us(row.tiling)[0] for row in rows]


def fit(rows: Sequence[Row]) -> Constants:
    """Robust least squares on log time, and on each row's difference from its group, which decides the ranking."""
    measured = np.array([row.time_us for row in rows])
    groups = np.unique([row.group for row in rows], return_inverse=True)[1]
    keys = [(row.group, *(v for field, v in row.tiling.items() if field != "iterate_order")) for row in rows]
    repeats = Counter(keys)
    shares = np.array([1 / repeats[key] for key in keys])

    def constants_at(logs: np.ndarray) -> Constants:
        return Constants(*(np.array(Constants()) * np.exp(logs)).tolist())

    def residuals(logs: np.ndarray) -> np.ndarray:
        errors = np.log(np.array(predict(constants_at(logs), rows)) / measured)
        group_means = np.bincount(groups, errors * shares) / np.bincount(groups, shares)
        weights = np.sqrt(shares)
        return np.concatenate([errors * weights, (errors - group_means[groups]) * weights, logs * PRIOR_WEIGHT])

    start = np.zeros(len(Constants._fields))
    logs = least_squares(residuals, start, loss="soft_l1", f_scale=OUTLIER_SCALE, ftol=1e-4).x
    return Constants(*(float(f"{value:.3g}") for value in constants_at(logs)))


def cross_validate(rows: Sequence[Row], seed: int) -> list[float]:
    shapes = sorted({row.shape for row in rows})
    random.Random(seed).shuffle(shapes)
    fold_of = {shape: index % FOLDS for index, shape in enumerate(shapes)}
    fits = [fit([row for row in rows if fold_of[row.shape] != fold]) for fold in range(FOLDS)]
    return [predict(fits[fold_of[row.shape]], [row])[0] for row in rows]


def accuracy(rows: Sequence[Row], predicted: Sequence[float]) -> Accuracy:
    groups = defaultdict(list)
    for row, estimate in zip(rows, predicted, strict=True):
        groups[row.group].append((row.time_us, estimate))
    errors = [abs(estimate / row.time_us - 1) for row, estimate in zip(rows, predicted, strict=True)]
    in_order, losses = [], []
    for pairs in map(sorted, groups.values()):
        for (fast, fast_estimate), (slow, slow_estimate) in itertools.combinations(pairs, 2):
            if slow > CLEARLY_SLOWER * fast:
                in_order.append(0.5 if fast_estimate == slow_estimate else float(fast_estimate < slow_estimate))
        if pairs[-1][0] > CLEARLY_SLOWER * pairs[0][0]:
            lowest = min(estimate for _, estimate in pairs)
            losses.append(statistics.mean(time for time, estimate in pairs if estimate == lowest) / pairs[0][0] - 1)
    if not losses:
        raise SystemExit("no group holds two clearly different times, so the ranking cannot be scored")
    worst_tenth = float(np.percentile(errors, 90))
    return Accuracy(statistics.median(errors), worst_tenth, statistics.mean(in_order), statistics.mean(losses))


def data_file(constants: Constants, held_out: Accuracy, rows: Sequence[Row]) -> str:
    shapes = len({row.shape for row in rows})
    largest = Largest(max(max(row.shape) for row in rows), max(row.layout.footprint for row in rows))
    lines = [
        f"# Written by scripts/fit_matmul.py from {len(rows)} times on {shapes} shapes. docs/model.md credits them.",
        "",
        "[constants]",
        *(f"{name} = {value}" for name, value in constants._asdict().items()),
        "",
        "# Of the measured shapes: M, N or K, and the bytes of A, B and C.",
        "[largest]",
        *(f"{name} = {value}" for name, value in largest._asdict().items()),
        "",
        f"# The mean of {len(SEEDS)} {FOLDS}-fold cross-validations by shape.",
        "[held_out]",
        *(f"{name} = {value:.3f}" for name, value in held_out._asdict().items()),
    ]
    return "\n".join(lines) + "\n"


def fit_family(rows: Sequence[Row]) -> str:
    if len({row.shape for row in rows}) < FOLDS:
        raise SystemExit(f"a family needs at least {FOLDS} shapes")
    constants = fit(rows)
    splits = [accuracy(rows, cross_validate(rows, seed)) for seed in SEEDS]
    held_out = Accuracy(*map(statistics.mean, zip(*splits, strict=True)))
    table = {
        "Starting constants": accuracy(rows, predict(Constants(), rows)),
        "Fitted rows": accuracy(rows, predict(constants, rows)),
        **{f"Unseen shapes, seed {seed}": split for seed, split in zip(SEEDS, splits, strict=True)},
        "Unseen shapes, mean": held_out,
    }
    print("| | " + " | ".join(Accuracy._fields) + " |")
    for name, figures in table.items():
        print(f"| {name} | " + " | ".join(f"{figure:.1%}" for figure in figures) + " |")
    return data_file(constants, held_out, rows)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measurements", type=Path)
    parser.add_argument("--dry-run", action="store_true", help="print the data file instead of writing it")
    options = parser.parse_args(arguments)
    families = defaultdict(list)
    for row in read_rows(options.measurements):
        families[row.layout.problem.chip.traits.calibration or row.layout.problem.chip.family].append(row)
    for family, rows in families.items():
        content = fit_family(rows)
        if options.dry_run:
            print(content)
        else:
            write_atomically(DATA_FOLDER / f"{family}.toml", content, overwrite=True)


if __name__ == "__main__":
    main()
