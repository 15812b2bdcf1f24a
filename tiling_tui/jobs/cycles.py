"""The cycles of one PTO instruction, from a question as the user typed it."""

from collections.abc import Mapping, Sequence
from typing import Any

from tiling_tui.chips.dtypes import canonical_dtype
from tiling_tui.core.findings import Finding, Report
from tiling_tui.core.spelling import closest, tidy
from tiling_tui.cycles.calibrations import APRIL, CALIBRATIONS, CLOCK_HZ
from tiling_tui.cycles.instructions import INSTRUCTIONS, PTO_NAMES, Route, route_text
from tiling_tui.cycles.query import Query, answer, refusal, refused
from tiling_tui.inputs.values import ValueFault, shown, whole_number
from tiling_tui.operators.fields import MAX_DIMENSION


class _Refused(Exception):
    def __init__(self, reason: Finding) -> None:
        super().__init__(reason)
        self.finding = reason


def instruction_named(written: str) -> str | None:
    """In any letter case, with or without its T."""
    name = tidy(written).upper()
    return next((spelling for spelling in (name, f"T{name}") if spelling in INSTRUCTIONS), None)


def size_names(instruction: str) -> tuple[str, ...]:
    return ("m", "k", "n") if instruction == "TMATMUL" else ("rows", "cols")


def cycles(
    instruction: str,
    dtypes: Sequence[str],
    sizes: Mapping[str, Any],
    *,
    calibration: str = APRIL.name,
    variant: str | None = None,
    source: str | None = None,
    destination: str | None = None,
) -> Report:
    """`sizes` holds rows and cols, or m, k and n. `fields["line"]` is the answer as the upstream tool prints it."""
    try:
        name = _instruction(instruction)
        query = Query(
            name,
            _dtypes(name, dtypes),
            _shape(name, {size: value for size, value in sizes.items() if value is not None}),
            CALIBRATIONS[calibration],
            _variant(name, variant),
            _route(name, source, destination),
        )
    except _Refused as error:
        return Report("error", (error.finding,))
    if reason := refusal(query):
        return Report("error", (reason,))
    found = answer(query)
    fields = {
        "line": f"[CYCLE] {query.label} actual={found.cycles}",
        "calibration": calibration,
        "cycles": found.cycles,
        "corrected_cycles": found.corrected,
        "time_us": round(found.cycles / CLOCK_HZ * 1e6, 6),
    }
    return Report("ok", found.warnings, fields, detail=query)


def _instruction(written: str) -> str:
    if name := instruction_named(written):
        return name
    near = closest(written, INSTRUCTIONS)
    raise _Refused(refused("instruction", written[:40], taken=[near] if near else list(INSTRUCTIONS)))


def _dtypes(name: str, written: Sequence[str]) -> tuple[str, ...]:
    needed = len(INSTRUCTIONS[name].signatures[0])
    if len(written) != needed:
        raise _Refused(refused(f"needs-{needed}", name, count=len(written)))
    dtypes = []
    for spelling in written:
        if not (dtype := canonical_dtype(tidy(spelling))):
            raise _Refused(refused("dtype", name, given=spelling[:40], taken=list(PTO_NAMES.values())))
        dtypes.append(dtype)
    return tuple(dtypes)


def _shape(name: str, sizes: Mapping[str, Any]) -> tuple[int, ...]:
    needed = size_names(name)
    if set(sizes) != set(needed):
        raise _Refused(refused("sizes", name, taken=[f"--{size}" for size in needed]))
    return tuple(_size(name, size, sizes[size]) for size in needed)


def _size(name: str, size: str, written: Any) -> int:
    try:
        number = whole_number(written)
    except ValueFault:
        number = None
    if number is None or number > MAX_DIMENSION:
        raise _Refused(refused("number", name, size=size, given=shown(written), limit=MAX_DIMENSION))
    return number


def _variant(name: str, written: str | None) -> str | None:
    """None for the default, which the label leaves out."""
    if written is None:
        return None
    variant, variants = tidy(written).upper(), INSTRUCTIONS[name].variants
    if variant not in variants:
        raise _Refused(refused("variant" if variants else "no-variants", name, given=written[:40], taken=variants))
    return None if variant == variants[0] else variant


def _route(name: str, source: str | None, destination: str | None) -> Route | None:
    routes = INSTRUCTIONS[name].routes
    wanted = [tidy(end).upper() if end else None for end in (source, destination)]
    if not routes and not any(wanted):
        return None
    for route in routes:
        if all(end in (None, actual) for end, actual in zip(wanted, route, strict=True)):
            return route
    raise _Refused(refused("route" if routes else "no-routes", name, taken=list(map(route_text, routes))))
