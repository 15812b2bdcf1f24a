"""A chip's hardware figures, each with the place that it came from."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from tiling_tui.base.chips import HARDWARE_FIELDS, Chip, chips_with, default_chip
from tiling_tui.problem.fields import FIELDS

FigureSource = Literal["chip-file", "table", "default", "npu-smi", "runtime", "vnpu", "pasted"]

_TELLING_FIELDS = ("L0A_SIZE", "L0C_SIZE", "L1_SIZE", "UB_SIZE", "aic_core_num", "aiv_core_num", "L2_SIZE", "HBM_SIZE")
"""From those that tell families apart to those that tell models apart."""


class Figures(NamedTuple):
    chip: Chip
    sources: Mapping[str, FigureSource]
    chip_file: str | None = None

    def overlaid(self, values: Mapping[str, int | None], source: FigureSource) -> "Figures":
        given = {field: value for field, value in values.items() if value is not None}
        published = self.chip.published_fields.union(given if source != "default" else ())
        chip = self.chip._replace(hardware=self.chip.hardware._replace(**given), published_fields=published)
        return self._replace(chip=chip, sources={**self.sources, **dict.fromkeys(given, source)})


def table_figures(chip: Chip) -> Figures:
    return Figures(chip, {field: "table" if field in chip.published_fields else "default" for field in HARDWARE_FIELDS})


def nearest_chips(values: Mapping[str, int]) -> list[Chip]:
    """The chips of the table that these figures fit best. A figure that would leave none is passed over."""
    matched: dict[str, int] = {}
    for field in _TELLING_FIELDS:
        if field in values and chips_with({**matched, field: values[field]}):
            matched[field] = values[field]
    chips = chips_with(matched) if matched else [default_chip()]
    return sorted(chips, key=lambda chip: (chip != default_chip(), not chip.is_a2_a3))


def is_plausible(field: str, value: object) -> bool:
    """Within the limits that a problem's own fields have, so that every probed chip can be solved for."""
    return type(value) is int and FIELDS[field].minimum <= value <= FIELDS[field].maximum
