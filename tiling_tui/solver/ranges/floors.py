"""What the solved sizes say about the best time of the others, and the stretches in which a range is priced."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from math import log

from tiling_tui.operators.grain import Grain
from tiling_tui.operators.interface import Candidate
from tiling_tui.terms.arithmetic import round_up

MOST_STEPS = 8192
"""A range with more steps of cost is priced at a sample of them."""
SAMPLED_STEPS = 1500


class Floors:
    """The best time is taken not to fall as the size grows, among sizes of one alignment, but for the type's dip."""

    def __init__(self, grain: Grain) -> None:
        self._grain = grain
        self.best_us: dict[int, float] = {}
        self.solved: list[int] = []
        self.floor_us: dict[int, float] = {}
        self._alike: defaultdict[Hashable, list[int]] = defaultdict(list)

    def add(self, size: int, best: Candidate) -> None:
        self.best_us[size] = best.estimate.time_us
        self.floor_us[size] = best.estimate.time_us / self._grain.dip(best.tiling)
        insort(self.solved, size)
        insort(self._alike[self._grain.alignment(size)], size)

    def witness(self, stretch: Sequence[int]) -> int | None:
        """The solved size whose floor lies under this stretch."""
        alike = self._alike[self._grain.alignment(stretch[-1])]
        place = bisect_right(alike, stretch[0])
        return alike[place - 1] if place else None


def has_few_steps(sizes: Sequence[int], grain: Grain) -> bool:
    return len(sizes) <= MOST_STEPS * (grain.step if isinstance(sizes, range) else 1)


def stretch_ends(sizes: Sequence[int], grain: Grain) -> list[int]:
    """A bucket takes longest at the end of a stretch. With too many steps, that is only likely."""
    if not isinstance(sizes, range):
        return list(sizes)
    low, high = sizes[0], sizes[-1]
    steps = range(round_up(low, grain.step), high + 1, grain.step)
    return sorted({high, *(steps if has_few_steps(sizes, grain) else _thinned(low, high, grain))})


def _thinned(low: int, high: int, grain: Grain) -> Iterator[int]:
    """Evenly spread by ratio."""
    growth, end = log(high / low) / SAMPLED_STEPS, round_up(low, grain.step)
    while end <= high:
        yield end
        stride = max(int(end * growth), 1)
        end = round_up(end + stride, grain.period if stride >= grain.period else grain.step)
