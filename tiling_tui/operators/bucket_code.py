"""The buckets of a range as one function to paste into host code, for any type."""

from collections.abc import Iterator, Sequence

from tiling_tui.core.catalogue import t
from tiling_tui.operators.interface import Bucket
from tiling_tui.operators.listing import comment, indented
from tiling_tui.operators.problems import SCHEDULES, Problem
from tiling_tui.operators.project import choice_function


def bucket_code(problem: Problem, buckets: Sequence[Bucket], language: str) -> str:
    assert problem.sizes
    field = problem.sizes.field
    facts = {"soc": problem.chip.soc, "field": field, "first": buckets[0].first, "last": buckets[-1].last}
    body = _cpp(problem, buckets, field) if language == "cpp" else _python(buckets, field)
    return "\n".join([*comment(t("logic.range.code", type=problem.type, **facts), language), *body]) + "\n"


def in_numbers(bucket: Bucket) -> Bucket:
    """With `schedule` and `exact` as C++ holds them."""
    numbers = {
        f: SCHEDULES.index(v) if v in SCHEDULES else v if isinstance(v, str) else int(v)
        for f, v in bucket.tiling.items()
    }
    return bucket._replace(tiling=numbers)


def _cpp(problem: Problem, buckets: Sequence[Bucket], field: str) -> Iterator[str]:
    yield from ("#include <algorithm>", "#include <cstdint>", "")
    yield "inline int64_t CeilDiv(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }"
    yield from ("inline int64_t AlignUp(int64_t value, int64_t unit) { return CeilDiv(value, unit) * unit; }", "")
    yield from choice_function(problem.result_fields, problem.shape_fields, list(map(in_numbers, buckets)), field)


def _python(buckets: Sequence[Bucket], field: str) -> Iterator[str]:
    yield from ("def ceil_div(value, divisor):", "    return -(-value // divisor)", "", "")
    yield from ("def round_up(value, unit):", "    return ceil_div(value, unit) * unit", "", "")
    yield f"def choose({field}):"
    for bucket in buckets:
        steps = [
            f"{name} = {value!r}" if name == "schedule" else f"{name} = {value}"
            for name, value in bucket.tiling.items()
        ]
        yield from indented([f"if {bucket.first} <= {field} <= {bucket.last}:", *indented([*steps, "return locals()"])])
    yield f'    raise ValueError(f"no tiling was solved for {field} = {{{field}}}")'
