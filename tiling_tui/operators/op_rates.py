"""The price of vector instructions as a rate, which a search can bound."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from tiling_tui.chips.dtypes import BYTES
from tiling_tui.cycles.pricing import vector_op_cycles
from tiling_tui.terms.arithmetic import ceil_div

REPEAT_BYTES = 256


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


def total_rate(ops: Iterable[str], dtype: str) -> Rate:
    rates = [op_rate(op, dtype) for op in ops]
    return Rate(sum(rate.per_call for rate in rates), sum(rate.per_repeat for rate in rates))


def fewest_repeats(length: int, pieces: Sequence[int], repeat: int) -> int:
    """For `length` elements cut into any one of these sizes. Each piece begins a repeat of its own."""
    if pieces[0] != pieces[-1]:
        return int(ceil_div(length, repeat))
    whole, rest = divmod(length, pieces[0])
    return int(whole * ceil_div(pieces[0], repeat) + ceil_div(rest, repeat))
