"""Which chip a document means, and the usual slips in its hardware figures."""

from collections.abc import Iterator, Mapping
from typing import Any

from tiling_tui.chips.table import HARDWARE_FIELDS, Chip, all_chips, default_chip, find_chip, named_chip
from tiling_tui.core.text import text
from tiling_tui.inputs.checker import Checker
from tiling_tui.inputs.faults import InputFault, as_guess, offer, offer_value
from tiling_tui.operators.fields import BUFFER_FIELDS, CORE_FIELDS
from tiling_tui.operators.registry import problem_class

HardwareFigures = Mapping[str, int]

# HBM_SIZE is left out: real cards often have another amount than their chip file says.
_TELLING_FIELDS = (*CORE_FIELDS, *BUFFER_FIELDS, "L2_SIZE", "L2_BW", "HBM_BW")
# No chip file gives these, so no value of theirs is wrong.
_TUNING_FIELDS = ("L1_TO_L0_BW", "FIXPIPE_BW", "GM_TRANSFER_GRANULARITY", "MIN_TRANSFER_FOR_PEAK_BW")
_UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
_OVERWHELMING = 4
"""This many of another family's figures name it even when the rest do not agree."""
_UNIT_TOLERANCE = 0.01
_SMALLEST_HBM = 2**30


def given_figures(canonical: Mapping[str, Any]) -> dict[str, int]:
    return {name: canonical[name] for name in HARDWARE_FIELDS if name in canonical}


def chip_of_name(checker: Checker) -> Chip | None:
    """A name that is both a family's and one old chip's means the chip only beside that chip's own figures."""
    if "soc" not in checker.canonical:
        return None
    written = str(checker.member("soc").raw)
    chip, exact = named_chip(written) or find_chip(checker.canonical["soc"]), find_chip(written)
    if exact and exact != chip and chip_of_figures(given_figures(checker.canonical)).family == exact.family:
        chip = exact
    if chip:
        checker.canonical["soc"] = chip.soc
    return chip


def chip_of_figures(figures: HardwareFigures) -> Chip:
    """The chip that a document with no `soc` describes: the default one, unless another fits its figures better."""
    default = default_chip()
    telling = [name for name in _TELLING_FIELDS if name in figures]
    own = {name: figures[name] for name in telling if not _agrees(default, name, figures[name])}
    if not own:
        return default

    def is_candidate(chip: Chip) -> bool:
        # Cores alone may be a share of an A2, and a buffer alone may be a slip. Together they name another family.
        agreeing = {name for name, value in own.items() if _agrees(chip, name, value)}
        if (
            chip.traits.original_fields_suffice
            or agreeing.isdisjoint(CORE_FIELDS)
            or agreeing.isdisjoint(BUFFER_FIELDS)
        ):
            return chip.traits.original_fields_suffice
        return len(agreeing) >= _OVERWHELMING or all(_agrees(chip, name, figures[name]) for name in telling)

    def fit(chip: Chip) -> tuple[int, bool, bool, bool]:
        agreeing = sum(_agrees(chip, name, figures[name]) for name in telling)
        return (
            agreeing,
            chip == default,
            chip.traits.original_fields_suffice,
            figures.get("HBM_SIZE") == chip.hardware.HBM_SIZE,
        )

    return max(filter(is_candidate, all_chips()), key=fit)


def hardware_faults(checker: Checker, chip: Chip, *, is_named: bool) -> Iterator[InputFault]:
    figures = given_figures(checker.canonical)
    for name, value in figures.items():
        if name not in _TUNING_FIELDS and value != getattr(chip.hardware, name) and (slip := _slip(chip, name, value)):
            cause, variant, facts = slip
            member, real = checker.member(name), getattr(chip.hardware, name)
            facts |= {"field": name, "value": value, "chip": chip.soc, "chip_value": real}
            yield InputFault(cause, facts, variant, [member.place], [offer_value(checker.document, member, real)])
    if chip.stands_for:
        facts = {"field": "soc", "chip": chip.soc, "value": chip.stands_for, "line": chip.product_line}
        yield InputFault("chip-assumed", facts, "family", [checker.member("soc").place])
    if is_named:
        return
    if not chip.traits.original_fields_suffice:
        yield _inferred(checker, chip)
        return
    that_matter = problem_class(checker.type or "").hardware_that_matters(checker.canonical)
    if defaulted := [name for name in that_matter if name not in figures]:
        variant = None if chip == default_chip() else "from-figures"
        yield InputFault("chip-assumed", {"field": "soc", "chip": chip.soc, "defaulted": defaulted}, variant)


def _slip(chip: Chip, name: str, value: int) -> tuple[str, str | None, dict[str, Any]] | None:
    """The cause, its variant and its own facts."""
    real = getattr(chip.hardware, name)
    if name.endswith("_SIZE") and (unit := _unit_left_out(value, real)):
        return "hardware-unit-slip", None, {"unit": unit}
    if name == "HBM_SIZE":
        return ("hardware-unit-slip", "tiny", {}) if 0 < value < _SMALLEST_HBM else None
    if name in ("L1_SIZE", "UB_SIZE") and value == real + chip.reserved_bytes:
        return "hardware-mismatch", "reserved", {"reserved": chip.reserved_bytes}
    if name in _TELLING_FIELDS and value < real:
        return "hardware-below-chip", None, {}
    others = [other for other in all_chips() if name in other.published_fields and _agrees(other, name, value)]
    if owners := list(dict.fromkeys(other.family if other.family != chip.family else other.soc for other in others)):
        return "hardware-mismatch", "other-chip", {"owners": owners[:3]}
    return "hardware-mismatch", None, {}


def _unit_left_out(value: int, real: int) -> str | None:
    """192 stands for 196352 too, which is 256 bytes short of 192 KiB."""
    for unit, scale in _UNITS.items():
        if real >= scale and value and abs(value * scale - real) <= real * _UNIT_TOLERANCE:
            return unit
    return None


def _agrees(chip: Chip, name: str, value: int) -> bool:
    real = getattr(chip.hardware, name)
    with_reserve = real + chip.reserved_bytes if name in ("L1_SIZE", "UB_SIZE") else real
    return value in (real, with_reserve) or (name.endswith("_SIZE") and _unit_left_out(value, real) is not None)


def _inferred(checker: Checker, chip: Chip) -> InputFault:
    title = text("reading.fix.set", field="soc", value=chip.soc)
    fix = as_guess(offer(title, {str(checker.member("soc").place[0]): chip.soc}, "soc"))
    places = [checker.member(name).place for name in (*CORE_FIELDS, "L0C_SIZE", "UB_SIZE")]
    return InputFault("chip-inferred", {"field": "soc", "chip": chip.soc, "family": chip.family}, None, places, [fix])
