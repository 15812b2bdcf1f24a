"""Makes a survey of another host from what was saved or pasted there."""

import os
import re
import shlex
from dataclasses import replace

from tiling_tui.chips.table import HARDWARE_FIELDS, find_chip
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.inputs.kinds import identify
from tiling_tui.probe.chip_file import (
    BadChipFile,
    is_chip_file,
    is_plausible,
    nearest_chips,
    read_chip_file,
    table_figures,
)
from tiling_tui.probe.loose_output import json_objects, named_values, whole_number
from tiling_tui.probe.npu_smi import SmiListing
from tiling_tui.probe.npu_smi_output import board_device, read_board, read_devices, read_driver_version, with_board
from tiling_tui.probe.processes import recognised_failures
from tiling_tui.probe.saved import BadSavedProbe, is_saved_probe, saved_survey
from tiling_tui.probe.survey import StatedChip, Survey

SIZE_LIMIT = 2**20

_SOC_KEYS = ("soc", "soc_version", "soc_name")
_MOST_CHIPS_NAMED = 4
_PROBE_WITH_AN_OPTION = re.compile(r"^tiling-tui probe (?=--device|--binary|--soc)")


class NotAProbe(Exception):
    def __init__(self, reason: Finding) -> None:
        super().__init__(reason.cause)
        self.reason = reason


def load_survey(source: Source) -> Survey:
    """From `probe --json`, a chip file, or the output of npu-smi or platform_info. Raises Unusable."""
    facts = {"file": source.name}
    if len(source.text) > SIZE_LIMIT:
        raise NotAProbe(finding("not-platform-output", facts | {"limit": SIZE_LIMIT}, variant="too_large"))
    if identify(source).kind in ("code", "project"):  # Its `ubSize = ...` would be read as a chip's figure.
        raise NotAProbe(finding("not-platform-output", facts))
    try:
        if document := next(filter(is_saved_probe, json_objects(source.text)), None):
            return saved_survey(source.name, document)
        survey = Survey(loaded_from=source.name, npu_smi=_listing(source))
        survey = _with_chip_file(survey, source) if is_chip_file(source.text) else _with_figures(survey, source)
    except BadSavedProbe as bad:
        raise NotAProbe(finding("not-platform-output", facts | {"key": bad.field}, variant="field")) from None
    except BadChipFile as bad:
        raise NotAProbe(finding("chip-file-unusable", facts | {"key": bad.key}, severity="error")) from None
    if survey.npu_smi or survey.stated:
        return survey
    if failures := recognised_failures(source.name, source.text, {"command": "npu-smi"}):
        return replace(survey, npu_smi=SmiListing(findings=tuple(failures)))
    raise NotAProbe(finding("not-platform-output", facts))


def aimed_at(source: Source, made: Finding) -> Finding:
    """The rules' commands ask this host. For a loaded one they must name its file."""
    file = shlex.quote(source.name) if os.path.isfile(source.name) else "FILE"

    def aimed(command: str) -> str:
        command = command.replace("--soc auto", f"--soc {file}")
        return _PROBE_WITH_AN_OPTION.sub(lambda start: f"{start[0]}{file} ", command)

    return replace(made, fixes=tuple(fix._replace(commands=tuple(map(aimed, fix.commands))) for fix in made.fixes))


def _listing(source: Source) -> SmiListing | None:
    """A paste may hold a device table, a board query, or both."""
    devices, board = read_devices(source.text), read_board(source.text)
    if board and devices:
        queried = board_device(board)
        # Cards of one name in one host are taken to be one model, since a paste holds one board query.
        name = next((device.name for device in devices if device.card == queried.card), devices[0].name)
        devices = [with_board(each, board) if each.name == name and not each.soc else each for each in devices]
    elif board:
        devices = [board_device(board)]
    return SmiListing(tuple(devices), read_driver_version(source.text)) if devices else None


def _with_chip_file(survey: Survey, source: Source) -> Survey:
    return replace(survey, stated=StatedChip(read_chip_file(source), "chip-file"))


def _with_figures(survey: Survey, source: Source) -> Survey:
    """platform_info's output, or an input.json that has hardware fields."""
    written = named_values(source.text, (*HARDWARE_FIELDS, *_SOC_KEYS))
    numbers = {field: whole_number(written[field]) for field in HARDWARE_FIELDS if field in written}
    if bad := [field for field, number in numbers.items() if not is_plausible(field, number)]:
        raise BadSavedProbe(bad[0])
    values = {field: number for field, number in numbers.items() if number is not None}
    if not values:
        return survey
    names = [re.split(r"[^\w-]", written[key])[0] for key in _SOC_KEYS if key in written]
    names += [device.soc for device in survey.devices if device.soc]
    if chip := next(filter(None, map(find_chip, names)), None):
        return replace(survey, stated=StatedChip(table_figures(chip).overlaid(values, "pasted"), "pasted"))
    nearest = nearest_chips(values)
    facts = {"nearest": [chip.soc for chip in nearest[:_MOST_CHIPS_NAMED]], "soc": nearest[0].soc}
    return replace(
        survey,
        stated=StatedChip(table_figures(nearest[0]).overlaid(values, "pasted"), None),
        findings=(finding("chip-not-identified", facts, variant="nearest", severity="note"),),
    )
