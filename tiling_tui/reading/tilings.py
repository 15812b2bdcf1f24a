"""The members of a pasted tiling that are no result fields: the rest of CANN's TCubeTiling, or of our own result."""

from collections.abc import Iterator, Mapping
from typing import Any

from tiling_tui.problem.fields import REPORT_FIELDS
from tiling_tui.reading.faults import Fault
from tiling_tui.reading.lenient_json import Path
from tiling_tui.reading.spelling import plain_name

PROBLEM_MEMBERS = ("M", "N", "Ka", "Kb", "is_bias", "total_length", "rows", "cols")

_CUBE_MEMBERS = """
    k translength sharemode sharel1size sharel0csize shareubsize usedl1size usedl0csize usedubsize batchm batchn
    singlebatchm singlebatchn batchnum depthal1cacheub depthbl1cacheub mxtypepara reserved
    l1ratio l0cratio l0aratio l0bratio
"""
_LAYOUT_MEMBERS = [f"{matrix}layoutinfo{axis}" for matrix in "abc" for axis in ("b", "s", "s1", "s2", "n", "g", "d")]
_RESULT_MEMBERS = map(plain_name, (*REPORT_FIELDS, "id", "soc", "tail_free"))

OTHER_MEMBERS = frozenset([*_CUBE_MEMBERS.split(), *_LAYOUT_MEMBERS, *_RESULT_MEMBERS])
"""As plain names."""


def disagreements(
    stated: Mapping[str, int], canonical: Mapping[str, Any], places: Mapping[Path, Path]
) -> Iterator[Fault]:
    """Where a tiling says that it was made for another problem."""
    for member, value in stated.items():
        field = {"Ka": "K", "Kb": "K", "is_bias": "has_bias"}.get(member, member)
        if field in canonical and canonical[field] != value:
            facts = {"field": f"tiling.{member}", "value": value, "other": field, "other_value": canonical[field]}
            yield Fault("tiling-disagrees", facts, places=[places["tiling", member], places[field,]])
