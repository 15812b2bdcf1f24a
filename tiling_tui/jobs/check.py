"""The `check` job: hands each kind of input to the job that judges it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tiling_tui.base.chips import Chip
from tiling_tui.base.control import Cancelled, Control
from tiling_tui.base.findings import Report
from tiling_tui.base.source import Source
from tiling_tui.jobs.faults import internal_fault
from tiling_tui.jobs.sniff import kind_of

Given = Source | Mapping[str, Any]

CODE_LIMIT_BYTES = 4 << 20


def check(
    given: Given,
    *,
    chip: Chip | None = None,
    values: Mapping[str, Any] | None = None,
    control: Control | None = None,
) -> Report:
    """`values` supplies what host code learns only at run time, or what a dump leaves out."""
    # Each branch imports its own job, so that a list of calls does not wait for the solver or a C++ parser.
    kind = kind_of(given.name, given.text) if isinstance(given, Source) else "calls" if "calls" in given else "tiling"
    if kind == "calls":
        from tiling_tui.jobs.check_calls import check_calls

        return check_calls(given, chip=chip)
    from tiling_tui.jobs.check_tiling import check_tiling

    return check_tiling(given, chip=chip, control=control)


def check_batch(
    givens: Iterable[Given],
    *,
    chip: Chip | None = None,
    values: Mapping[str, Any] | None = None,
    control: Control | None = None,
) -> Iterator[Report]:
    """One report for each input, in order. A fault of our own on one of them does not stop the rest."""
    for given in givens:
        try:
            yield check(given, chip=chip, values=values, control=control)
        except Cancelled:
            raise
        except Exception as error:
            yield internal_fault(error)
