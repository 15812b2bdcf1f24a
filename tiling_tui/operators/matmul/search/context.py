"""What every level of the search shares, with the best tilings found so far."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from tiling_tui.core.control import Control, Progress
from tiling_tui.operators.matmul.cost import CostModel
from tiling_tui.operators.matmul.layout import Layout
from tiling_tui.operators.matmul.search.conditions import Domain

PLACES = 4
"""The answer and its runners-up."""
RUNNER_UP_MARGIN = 1.5
"""A tiling that is slower than this times the best is not looked for."""
RUNNER_UP_CHECKS = 10_000
"""Runners-up are a courtesy. A search that has taken this many steps looks only for the best."""
REAL_GAIN = 1 - 1e-9
"""A smaller gain is rounding noise. The first of equals wins, and the search meets the plainest first."""
CHECKS_BETWEEN_POLLS = 32


class SearchStopped(Exception):
    """Time ran out, or the first tiling was all that was wanted."""


class TimedTiling(NamedTuple):
    time_us: float
    tiling: dict[str, int]


def _kind(base_m: int, base_n: int) -> tuple[int, int]:
    """Each side's nearest power of two. Blocks of one kind ask much the same of a kernel, and only the best is kept."""
    return (base_m * base_m).bit_length() // 2, (base_n * base_n).bit_length() // 2


class BestFound:
    def __init__(self, control: Control, optimize: bool, runners_up: bool) -> None:
        self._control, self._optimize = control, optimize
        self._places = PLACES if runners_up else 1
        self.entries: list[TimedTiling] = []
        self.cutoff_us = inf
        """Whatever cannot get under this is pruned."""
        self.floor_us: float | None = None
        """No block that is still to be searched is faster."""
        self._share_under: Callable[[float], float] = lambda _: 1.0
        self._checks = 0

    def offer(self, time_us: float, tiling: dict[str, int]) -> None:
        kind = _kind(tiling["base_m"], tiling["base_n"])
        others = [entry for entry in self.entries if _kind(entry.tiling["base_m"], entry.tiling["base_n"]) != kind]
        place = sum(entry.time_us * REAL_GAIN <= time_us for entry in others)
        self.entries = [*others[:place], TimedTiling(time_us, tiling), *others[place:]][: self._places]
        self.cutoff_us = min(self._entry_fee_us(), time_us * REAL_GAIN)
        if not self._optimize:
            raise SearchStopped

    def watch(self, share_under: Callable[[float], float]) -> None:
        """Progress is told by the share of the blocks that are still open and whose bound is under a time."""
        self._share_under = share_under

    def start_block(self, base_m: int, base_n: int) -> None:
        """It has to beat any tiling of its own kind."""
        alike = (e for e in self.entries if _kind(e.tiling["base_m"], e.tiling["base_n"]) == _kind(base_m, base_n))
        self.cutoff_us = min([self.cutoff_us, *(entry.time_us * REAL_GAIN for entry in alike)])

    def finish_block(self, next_bound_us: float) -> None:
        self.floor_us = max(self.floor_us or 0, next_bound_us)
        self.cutoff_us = self._entry_fee_us()
        self.poll()

    def keep_going(self) -> None:
        """Called from every loop that may run long."""
        if self._checks % CHECKS_BETWEEN_POLLS == 0:
            self.poll()
        self._checks += 1

    def poll(self) -> None:
        best_us = self.entries[0].time_us if self.entries else None
        self._control.report(
            Progress("searching", 1 - self._share_under(self._entry_fee_us()), best_us, self.bound_us())
        )
        if self._control.should_stop():
            raise SearchStopped

    def bound_us(self) -> float | None:
        """No tiling is faster: blocks are searched in the order of their bounds."""
        candidates = [self.floor_us] if self.floor_us and self.floor_us < inf else []
        return min(candidates + [entry.time_us for entry in self.entries], default=None)

    def is_proved(self) -> bool:
        return bool(self.entries) and self.bound_us() == self.entries[0].time_us

    def standings(self) -> list[TimedTiling]:
        return [entry for entry in self.entries if entry.time_us <= self.entries[0].time_us * RUNNER_UP_MARGIN]

    def _entry_fee_us(self) -> float:
        if not self.entries:
            return inf
        best_us = self.entries[0].time_us
        if self._checks > RUNNER_UP_CHECKS:
            return best_us * REAL_GAIN
        last_us = self.entries[-1].time_us if len(self.entries) == self._places else inf
        return min(last_us * REAL_GAIN, best_us * RUNNER_UP_MARGIN)


class SearchContext(NamedTuple):
    layout: Layout
    model: CostModel
    domain: Domain
    best: BestFound

    def holds(self, *fields: str) -> bool:
        """Whether the user may need one of these fields to be larger than it has to be."""
        return not self.domain.held.isdisjoint(fields)
