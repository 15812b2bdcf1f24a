"""What the two fits share: reading measurements, robust least squares, cross-validation and the data file."""

import itertools
import json
import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from tiling_tui.core.control import Control
from tiling_tui.inputs.problem import read_problem
from tiling_tui.operators.interface import operator_for
from tiling_tui.operators.problems import Problem, Tiling

FOLDS = 5
SEEDS = (0, 1, 2)
CLEARLY_SLOWER = 1.1
OUTLIER_SCALE = 0.06
"""Errors beyond this count for less and less, since kernels differ in ways that a tiling does not show."""
PRIOR_WEIGHT = 0.08
"""How firmly a constant is held to its starting value."""
FEW_TIMES, LEAST_ERROR_OF_FEW = 10, 0.1
"""A handful of times from one source can agree by luck."""

Constants = dict[str, float]


class Row(NamedTuple):
    group: str
    """Times are ranked against each other only inside one."""
    time_us: float
    problem: Problem
    tiling: Tiling
    is_library: bool
    """Its tiling is unknown, and the solver's best under the present data files stands in for it."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.problem.shape.values())

    @property
    def family(self) -> str:
        return self.problem.chip.traits.calibration or self.problem.chip.family


Predict = Callable[[Constants, Row], float]
Fit = Callable[[Sequence[Row]], Constants]


def row_of(group: str, time_us: float, document: Mapping[str, Any]) -> Row:
    problem = read_problem(document, with_fixes=False).problem
    if problem is None:
        raise ValueError("its problem cannot be read")
    operator = operator_for(problem)
    if problem.tiling is not None:
        return Row(group, time_us, problem, operator.complete(problem.tiling), False)
    if best := operator.search(Control()).best:
        return Row(group, time_us, problem, best.tiling, True)
    raise ValueError("its problem has no tiling")


def read_rows(path: Path, wanted: Callable[[Mapping[str, Any]], bool]) -> Iterator[Row]:
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            record = json.loads(line)
            if wanted(record):
                yield row_of(record.get("group", f"{path}:{number}"), float(record["time_us"]), record["problem"])
        except (ValueError, KeyError, TypeError) as error:
            raise SystemExit(f"{path}:{number}: not a measurement ({error!r})") from None


def fit(rows: Sequence[Row], predict: Predict, start: Constants, free: Sequence[str]) -> Constants:
    """Robust least squares on log time, and on each row's difference from its group, which decides the ranking."""
    if not rows:
        return start
    measured = np.array([row.time_us for row in rows])
    groups = np.unique([row.group for row in rows], return_inverse=True)[1]
    keys = [(row.group, *(v for field, v in row.tiling.items() if field != "iterate_order")) for row in rows]
    repeats = Counter(keys)
    shares = np.array([1 / repeats[key] for key in keys])

    def constants_at(logs: np.ndarray) -> Constants:
        return start | {name: start[name] * float(np.exp(log)) for name, log in zip(free, logs, strict=True)}

    def residuals(logs: np.ndarray) -> np.ndarray:
        constants = constants_at(logs)
        errors = np.log(np.array([predict(constants, row) for row in rows]) / measured)
        group_means = np.bincount(groups, errors * shares) / np.bincount(groups, shares)
        weights = np.sqrt(shares)
        return np.concatenate([errors * weights, (errors - group_means[groups]) * weights, logs * PRIOR_WEIGHT])

    logs = least_squares(residuals, np.zeros(len(free)), loss="soft_l1", f_scale=OUTLIER_SCALE, ftol=1e-4).x
    return {name: float(f"{value:.3g}") for name, value in constants_at(logs).items()}


def cross_validate(rows: Sequence[Row], fit_to: Fit, predict: Predict, seed: int) -> list[float]:
    """No row is predicted by a fit that saw its shape, in any type or with any tiling."""
    shapes = sorted({row.shape for row in rows})
    random.Random(seed).shuffle(shapes)
    fold_of = {shape: index % FOLDS for index, shape in enumerate(shapes)}
    fits = [fit_to([row for row in rows if fold_of[row.shape] != fold]) for fold in range(min(FOLDS, len(shapes)))]
    return [predict(fits[fold_of[row.shape]], row) for row in rows]


def held_out_errors(
    rows: Sequence[Row], fit_to: Fit, predict: Predict, class_of: Callable[[Row], str]
) -> dict[str, float]:
    """Prints the accuracy of each class, as the mean over the shuffles, and returns the median errors."""
    splits = [cross_validate(rows, fit_to, predict, seed) for seed in SEEDS]
    classes, medians = [class_of(row) for row in rows], {}
    print(f"| {rows[0].family} | Times | Shapes | Median error | 90th percentile | Pairs in order | Lost by its pick |")
    for name in sorted(set(classes)):
        own = [index for index, kind in enumerate(classes) if kind == name]
        scores = [_accuracy([(rows[i], split[i]) for i in own]) for split in splits]
        means = [None if None in figures else statistics.mean(figures) for figures in zip(*scores, strict=True)]
        figures = " | ".join("" if mean is None else f"{mean:.1%}" for mean in means)
        print(f"| {name} | {len(own)} | {len({rows[i].shape for i in own})} | {figures} |")
        median = round(statistics.mean(score[0] for score in scores), 3)
        medians[name] = median if len(own) >= FEW_TIMES else max(median, LEAST_ERROR_OF_FEW)
    return medians


def _accuracy(predictions: Sequence[tuple[Row, float]]) -> tuple[float, float, Any, Any]:
    groups = defaultdict(list)
    for row, estimate in predictions:
        groups[row.group].append((row.time_us, estimate))
    errors = [abs(estimate / row.time_us - 1) for row, estimate in predictions]
    in_order, losses = [], []
    for pairs in map(sorted, groups.values()):
        for (fast, fast_estimate), (slow, slow_estimate) in itertools.combinations(pairs, 2):
            if slow > CLEARLY_SLOWER * fast:
                in_order.append(0.5 if fast_estimate == slow_estimate else float(fast_estimate < slow_estimate))
        if pairs[-1][0] > CLEARLY_SLOWER * pairs[0][0]:
            lowest = min(estimate for _, estimate in pairs)
            losses.append(statistics.mean(time for time, estimate in pairs if estimate == lowest) / pairs[0][0] - 1)
    ranking = (statistics.mean(in_order), statistics.mean(losses)) if losses else (None, None)
    return statistics.median(errors), float(np.percentile(errors, 90)), *ranking


def by_family(rows: Sequence[Row], first: str) -> list[tuple[str, list[Row]]]:
    """`first` lends its constants to the others."""
    families = sorted({row.family for row in rows}, key=lambda family: (family != first, family))
    return [(family, [row for row in rows if row.family == family]) for family in families]


def data_file(script: str, rows: Sequence[Row], tables: Mapping[str, Mapping[str, float]]) -> str:
    shapes = len({row.shape for row in rows})
    lines = [f"# Written by scripts/{script} from {len(rows)} times on {shapes} shapes. The model's page credits them."]
    for name, table in tables.items():
        lines += ["", f"[{name}]", *(f"{key} = {value}" for key, value in table.items())]
    return "\n".join(lines) + "\n"
