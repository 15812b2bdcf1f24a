"""The price of vector instructions as a rate, which a search can bound."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from tiling_tui.base.dtypes import BYTES
from tiling_tui.base.terms import ceil_div
from tiling_tui.cycles.pricing import vector_op_cycles

REPEAT_BYTES = 256


class Rate(NamedTuple):
    """In cycles."""

    per_call: int
    per_repeat: int
    per_ragged_call: int
    """For masking a last repeat that is only partly filled."""

    def cycles(self, calls: int, size_bytes: int, *, ragged: bool) -> int:
        masking = calls * self.per_ragged_call if ragged else 0
        return calls * self.per_call + ceil_div(size_bytes, REPEAT_BYTES) * self.per_repeat + masking


@cache
def op_rate(op: str, dtype: str) -> Rate:
    repeat = REPEAT_BYTES // BYTES[dtype]
    two, three, ragged = (
        vector_op_cycles(op, dtype, elements) for elements in (2 * repeat, 3 * repeat, 2 * repeat + 1)
    )
    per_repeat = three - two
    return Rate(two - 2 * per_repeat, per_repeat, max(ragged - two, 0))


def total_rate(ops: Iterable[str], dtype: str) -> Rate:
    rates = [op_rate(op, dtype) for op in ops]
    return Rate(*(sum(rate[part] for rate in rates) for part in range(len(Rate._fields))))
