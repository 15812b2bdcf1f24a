"""Values given as a range or a list, as in `--set M=1..64`: which are tried, and which of them fail."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import groupby, product
from typing import Any

from tiling_tui.cann.project.cases import sizes_from

Axes = Mapping[str, Sequence[int]]

MOST_POINTS, FEWEST_POINTS = 128, 8
STEPS_FOR_ALL_POINTS = 100_000
MOST_AXES = 4
_RUNS_SHOWN = 6

_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
_SEVERAL = re.compile(r"[\[(]?\s*-?\d+\s*(?:\.\.|,)")


def axes_in(values: Mapping[str, Any]) -> Axes:
    """Those of the values that are a range or a list. Raises UnusableProject."""
    return {name: sizes_from(name, given) for name, given in values.items() if _is_several(given)}


def _is_several(given: Any) -> bool:
    if isinstance(given, str):
        plain = unicodedata.normalize("NFKC", given).strip()
        return bool(_SEVERAL.match(plain)) and not _THOUSANDS.fullmatch(plain)
    return isinstance(given, list | tuple)


def count_of(axes: Axes) -> int:
    return math.prod(map(len, axes.values()))


def points_of(axes: Axes, steps_each: int) -> list[dict[str, int]]:
    """All of them if they are few, smallest first. Else the ends, and the sizes at which tilings tend to change."""
    most = max(FEWEST_POINTS, min(MOST_POINTS, STEPS_FOR_ALL_POINTS // max(steps_each, 1)))
    chosen, room = {}, most
    for done, name in enumerate(sorted(axes, key=lambda name: len(axes[name]))):
        share = room if count_of(axes) <= most else int(room ** (1 / (len(axes) - done)) + 1e-9)
        chosen[name] = _telling(axes[name], max(share, 2 if done < MOST_AXES else 1))
        room = max(room // len(chosen[name]), 1)
    return [dict(zip(axes, sizes, strict=True)) for sizes in product(*(chosen[name] for name in axes))]


def _telling(sizes: Sequence[int], most: int) -> list[int]:
    if len(sizes) <= most:
        return list(sizes)
    powers = [2**power for power in (4, 7, 10, 8, 6, 12, 5, 9, *range(11, 31))]
    edges = (size + offset for offset in (0, 1, -1) for size in powers if size + offset in sizes)
    evenly = (sizes[len(sizes) * part // most] for part in range(1, most))
    return sorted(list(dict.fromkeys((sizes[0], sizes[-1], *edges, *evenly)))[:most])


def described(points: Sequence[Mapping[str, int]], failing: Sequence[Mapping[str, int]]) -> list[str]:
    """With one axis, as runs among the values tried."""
    if len(points[0]) > 1:
        parts = ["(" + ", ".join(f"{name} = {size}" for name, size in point.items()) + ")" for point in failing]
    else:
        (name,) = points[0]
        runs = ([point[name] for point in run] for fails, run in groupby(points, failing.__contains__) if fails)
        parts = [f"{name} = {run[0]}" + (f"..{run[-1]}" if len(run) > 1 else "") for run in runs]
    return parts[:_RUNS_SHOWN] + ["…"] * (len(parts) > _RUNS_SHOWN)
