"""Reads one of CANN's platform_config/<SoC>.ini files as the vendor's PlatformAscendC does."""

import math
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from tiling_tui.chips.table import HARDWARE_FIELDS, Chip, Hardware, all_chips, chips_with, default_chip, find_chip
from tiling_tui.core.source import Source
from tiling_tui.operators.fields import COMMON_FIELDS
from tiling_tui.probe.machine import settings
from tiling_tui.probe.npu_smi_output import product_line

FigureSource = Literal["chip-file", "table", "default", "npu-smi", "runtime", "vnpu", "pasted"]

_TELLING_FIELDS = ("L0A_SIZE", "L0C_SIZE", "L1_SIZE", "UB_SIZE", "aic_core_num", "aiv_core_num", "L2_SIZE", "HBM_SIZE")
"""From those that tell families apart to those that tell models apart."""


class ChipFigures(NamedTuple):
    chip: Chip
    sources: Mapping[str, FigureSource]
    chip_file: str | None = None

    def overlaid(self, values: Mapping[str, int | None], source: FigureSource) -> "ChipFigures":
        given = {field: value for field, value in values.items() if value is not None}
        published = self.chip.published_fields.union(given if source != "default" else ())
        chip = self.chip._replace(hardware=self.chip.hardware._replace(**given), published_fields=published)
        return self._replace(chip=chip, sources={**self.sources, **dict.fromkeys(given, source)})


def table_figures(chip: Chip) -> ChipFigures:
    return ChipFigures(
        chip, {field: "table" if field in chip.published_fields else "default" for field in HARDWARE_FIELDS}
    )


def nearest_chips(values: Mapping[str, int]) -> list[Chip]:
    """The chips of the table that these figures fit best. A figure that would leave none is passed over."""
    matched: dict[str, int] = {}
    for field in _TELLING_FIELDS:
        if field in values and chips_with({**matched, field: values[field]}):
            matched[field] = values[field]
    chips = chips_with(matched) if matched else [default_chip()]
    return sorted(chips, key=lambda chip: (chip != default_chip(), not chip.traits.original_fields_suffice))


def is_plausible(field: str, value: object) -> bool:
    """Within the limits that a problem's own fields have, so that every probed chip can be solved for."""
    return type(value) is int and COMMON_FIELDS[field].minimum <= value <= COMMON_FIELDS[field].maximum


_KEYS = {
    "L0A_SIZE": "aicorespec.l0_a_size", "L0B_SIZE": "aicorespec.l0_b_size", "L0C_SIZE": "aicorespec.l0_c_size",
    "L1_SIZE": "aicorespec.l1_size", "UB_SIZE": "aicorespec.ub_size", "L2_SIZE": "socinfo.l2_size",
    "HBM_SIZE": "socinfo.memory_size", "BT_SIZE": "aicorespec.bt_size", "FP_SIZE": "aicorespec.fb0_size",
    "DATABLOCK_SIZE": "aicorespec.ubblock_size",
    "L2_BW": "aicorememoryrates.l2_rate", "HBM_BW": "aicorememoryrates.ddr_rate",
}  # fmt: skip
_SPLIT_CORE_KEYS = {"aic_core_num": "socinfo.cube_core_cnt", "aiv_core_num": "socinfo.vector_core_cnt"}
_COUPLED_CORE_KEYS = {"aic_core_num": "socinfo.ai_core_cnt", "aiv_core_num": "socinfo.ai_core_cnt"}
_REQUIRED = [field for field in Hardware._fields if field not in Hardware._field_defaults]
_SECTION = re.compile(r"(?m)^[ \t]*\[(\w{1,60})\][ \t\r]*(?:[#;].*|//.*)?$")
_COMMENT = re.compile(r"(?:[#;；]|//).*")


class BadChipFile(Exception):
    """`key` is missing, or holds a value that no chip has."""

    def __init__(self, key: str) -> None:
        super().__init__(key)
        self.key = key.rpartition(".")[2]


def is_chip_file(content: str) -> bool:
    return not {"socinfo", "aicorespec"}.isdisjoint(name.lower() for name in _SECTION.findall(content))


def read_chip_file(source: Source, soc: str | None = None) -> ChipFigures:
    """`soc` names the chip when the file does not. What the file leaves out comes from the table."""
    entries = _entries(source.text)
    soc = entries.get("version.soc_version") or soc or source.name.rpartition("/")[2].removesuffix(".ini")
    known = find_chip(soc)
    family = entries.get("version.short_soc_version") or (known.family if known else soc)
    core_types = entries.get("socinfo.core_type_list")
    is_split = core_types == "CubeCore,VectorCore" if core_types else bool(known and known.has_split_cores)
    reserved = next((chip.reserved_bytes for chip in all_chips() if chip.family == family), 0)
    keys = (_SPLIT_CORE_KEYS if is_split else _COUPLED_CORE_KEYS) | _KEYS
    values = {field: _figure(field, key, entries[key], reserved) for field, key in keys.items() if entries.get(key)}
    if not values or (not known and not values.keys() >= set(_REQUIRED)):
        raise BadChipFile(next(keys[field] for field in _REQUIRED if field not in values))
    if block := re.fullmatch(r"([1-9][0-9]?),([1-9][0-9]?),([1-9][0-9]?)", entries.get("dtypemkn.default", "")):
        values["CUBE_OPS_PER_CYCLE"] = math.prod(map(int, block.groups()))
    clock = entries.get("aicorespec.cube_freq", "")
    if not (known or re.fullmatch(r"[1-9][0-9]{1,4}", clock)):
        raise BadChipFile("cube_freq")
    chip = known or Chip(
        soc[:60], family, product_line(family), is_split, int(clock), reserved, Hardware(**values), frozenset()
    )
    return table_figures(chip).overlaid(values, "chip-file")._replace(chip_file=source.name)


def _entries(content: str) -> dict[str, str]:
    """By `section.key` in lower case. Unlike configparser, this puts up with a prompt or a cut line in a paste."""
    parts = _SECTION.split(_COMMENT.sub("", content))
    return {
        f"{section.lower()}.{key}": value
        for section, body in zip(parts[1::2], parts[2::2], strict=True)
        for key, value in settings(body).items()
    }


def _figure(field: str, key: str, written: str, reserved: int) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", written):
        raise BadChipFile(key)
    value = int(written) - (reserved if field in ("L1_SIZE", "UB_SIZE") else 0)
    if not is_plausible(field, value):
        raise BadChipFile(key)
    return value
