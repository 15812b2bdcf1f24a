"""Values that are fine alone, but that the chip cannot run together."""

from collections.abc import Iterator, Mapping
from typing import Any

from tiling_tui.chips.table import Chip
from tiling_tui.core.findings import Fix
from tiling_tui.core.text import text
from tiling_tui.inputs.checker import Checker
from tiling_tui.inputs.faults import InputFault, offer, offer_removal, offer_value
from tiling_tui.inputs.sizes import size_values
from tiling_tui.operators.registry import problem_class, with_defaults

_COMBINED = ("dtype", "dtypes", "flag", "count")


def combination_faults(checker: Checker, problem_type: str, chip: Chip) -> Iterator[InputFault]:
    kind, given = problem_class(problem_type), checker.canonical
    ranged = [name for name in kind.shape_fields if not isinstance(given.get(name, 0), int)]
    if len(ranged) > 1:
        places = [checker.member(name).place for name in ranged]
        largest = [_fix(checker, (name, size_values(given[name])[-1])) for name in reversed(ranged)]
        yield InputFault("range-not-allowed", {"field": ranged[-1], "fields": ranged}, None, places, largest, False)
    if all(checker.is_settled(f.name) for f in kind.own_fields if f.group == "types" and f.kind in _COMBINED):
        for cause, facts, variant, fields, remedies in kind.objections(given, with_defaults(given, problem_type), chip):
            places = [checker.member(name).place for name in dict.fromkeys(fields)]
            yield InputFault(cause, facts, variant, places, [_fix(checker, remedy) for remedy in remedies])


def _fix(checker: Checker, remedy: tuple[str, Any] | Mapping[str, Any]) -> Fix:
    if isinstance(remedy, tuple):
        member, value = checker.member(remedy[0]), remedy[1]
        return (
            offer_removal(checker.document, member) if value is None else offer_value(checker.document, member, value)
        )
    title = text(
        "reading.fix.change", changes=[text("reading.assignment", field=f, value=v) for f, v in remedy.items()]
    )
    patch = {str(checker.member(name).place[0]): value for name, value in remedy.items()}
    return offer(title, patch, next(iter(remedy)))
