"""The price of vector instructions as a rate, which a search can bound."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.cycles.pricing import op_refusal, vector_op_cycles
from tiling_tui.operators.calls import REPEAT_BYTES
from tiling_tui.terms.arithmetic import ceil_div

STAND_IN_DTYPE = "float16"
"""Prices the repeats of a dtype that the cycle model lacks."""


class Rate(NamedTuple):
    """In cycles."""

    per_call: int
    per_repeat: int

    def cycles(self, calls: int, repeats: int) -> int:
        return calls * self.per_call + repeats * self.per_repeat


@cache
def op_rate(op: str, dtype: str) -> Rate:
    repeat = REPEAT_BYTES // BYTES[dtype]
    two, three = (vector_op_cycles(op, dtype, repeats * repeat) for repeats in (2, 3))
    # A column reduction only copies its first row, which would make the fixed part negative.
    return Rate(max(two - 2 * (three - two), 0), three - two)


def is_priced(op: str, dtype: str) -> bool:
    return op_refusal(op, dtype) is None


class Rates:
    """Of instructions that each run once over a tile, with their types."""

    def __init__(self, instructions: Iterable[tuple[str, str]]) -> None:
        self._by_repeat: dict[int, Rate] = {}
        for op, dtype in instructions:
            rate, repeat = op_rate(op, dtype if is_priced(op, dtype) else STAND_IN_DTYPE), REPEAT_BYTES // BYTES[dtype]
            so_far = self._by_repeat.get(repeat, Rate(0, 0))
            self._by_repeat[repeat] = Rate(so_far.per_call + rate.per_call, so_far.per_repeat + rate.per_repeat)

    def cycles(self, calls: int, length: int, pieces: Sequence[int], rows: int = 1) -> int:
        """For `rows` runs of `length` elements, each cut into any one of these sizes."""
        rates = self._by_repeat.items()
        return sum(rate.cycles(calls, rows * fewest_repeats(length, pieces, repeat)) for repeat, rate in rates)


def fewest_repeats(length: int, pieces: Sequence[int], repeat: int) -> int:
    """For `length` elements cut into any one of these sizes. Each piece begins a repeat of its own."""
    if pieces[0] != pieces[-1]:
        return int(ceil_div(length, repeat))
    whole, rest = divmod(length, pieces[0])
    return int(whole * ceil_div(pieces[0], repeat) + ceil_div(rest, repeat))
