from contextlib import suppress

from tiling_tui.core.source import decode
from tiling_tui.terms.expressions import ExpressionError, parse_amount, parse_condition

VALUES = {"M": 1000, "base_m": 128, "base_n": 0}
SEEDS = [b"M % base_m == 0 and not (16 <= baseN < 256 or -M // base_n != 3)", b"(base_m + 15) // 16 * base_n * 4"]


def feed(data):
    for parse in (parse_condition, parse_amount):
        with suppress(ExpressionError):
            parse(decode(data), VALUES).evaluate(VALUES)
