"""Decides which chip a survey shows, and what its figures are."""

from typing import NamedTuple

from tiling_tui.chips.table import find_chip
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import source_from
from tiling_tui.probe.chip_file import BadChipFile, ChipFigures, is_plausible, read_chip_file, table_figures
from tiling_tui.probe.devices import chosen_device
from tiling_tui.probe.install import Cann, find_chip_file
from tiling_tui.probe.machine import read_text
from tiling_tui.probe.npu_smi_output import Device
from tiling_tui.probe.runtime import RuntimeAnswer
from tiling_tui.probe.survey import StatedChip, Survey
from tiling_tui.probe.system import MEBIBYTE


class Identification(NamedTuple):
    device: Device | None = None
    soc: str | None = None
    soc_source: str | None = None
    family: str | None = None
    figures: ChipFigures | None = None
    findings: tuple[Finding, ...] = ()


def identify_chip(survey: Survey, wanted: int | None) -> Identification:
    """It reads the installed chip file, so on a live host it can block."""
    stated = survey.stated
    if wanted is None and stated and stated.device:
        wanted = stated.device.id
    device = chosen_device(survey.devices, wanted)
    if stated and _describes(stated, device):
        soc, family = (stated.figures.chip.soc, stated.figures.chip.family) if stated.soc_source else (None, None)
        return Identification(device, soc, stated.soc_source, family, on_device(stated.figures, device))
    soc, soc_source = _soc(device, survey.runtime)
    figures, findings = _static_figures(soc, survey.cann) if soc else (None, ())
    if figures is None:
        return Identification(device, soc, soc_source, _family(device, survey), None, findings)
    chip = figures.chip
    figures = on_device(_with_runtime_counts(figures, survey.runtime), device)
    return Identification(device, chip.soc, soc_source, chip.family, figures, findings)


def on_device(figures: ChipFigures, device: Device | None) -> ChipFigures:
    """A chip file overstates a vNPU, and its memory size is often wrong. Another chip's device changes nothing."""
    if not device or (device.family or figures.chip.family) != figures.chip.family:
        return figures
    if (listed := find_chip(device.soc or "")) and listed.soc != figures.chip.soc:
        return figures
    if device.memory_mb:
        figures = figures.overlaid({"HBM_SIZE": device.memory_mb * MEBIBYTE}, "npu-smi")
    if cores := device.virtual_cores:
        hardware = figures.chip.hardware
        vectors_each = max(1, hardware.aiv_core_num // hardware.aic_core_num)
        figures = figures.overlaid({"aic_core_num": cores, "aiv_core_num": cores * vectors_each}, "vnpu")
    return figures


def _describes(stated: StatedChip, device: Device | None) -> bool:
    return stated.device is None or device is None or device.name == stated.device.name


def _soc(device: Device | None, runtime: RuntimeAnswer | None) -> tuple[str | None, str | None]:
    """The runtime's name is always a chip file's, so it beats a name from npu-smi that the table lacks."""
    listed = device.soc if device else None
    if runtime and runtime.soc and not (listed and find_chip(listed)):
        return runtime.soc, "runtime"
    return listed, "npu-smi" if listed else None


def _family(device: Device | None, survey: Survey) -> str | None:
    on_the_bus = set(survey.nodes.pci_families if survey.nodes else ())
    return (device.family if device else None) or (on_the_bus.pop() if len(on_the_bus) == 1 else None)


def _static_figures(soc: str, cann: Cann | None) -> tuple[ChipFigures | None, tuple[Finding, ...]]:
    findings: tuple[Finding, ...] = ()
    if cann and (path := find_chip_file(cann, soc)):
        try:
            return read_chip_file(source_from(str(path), read_text(path)), soc), ()
        except BadChipFile as bad:
            findings = (finding("chip-file-unusable", {"file": str(path), "key": bad.key}),)
    chip = find_chip(soc)
    return table_figures(chip) if chip else None, findings


def _with_runtime_counts(figures: ChipFigures, runtime: RuntimeAnswer | None) -> ChipFigures:
    """They are of no use if the runtime answered for another chip."""
    if not runtime or (runtime.soc or "").lower() != figures.chip.soc.lower():
        return figures
    is_split = figures.chip.has_split_cores
    answered = {
        "aic_core_num": runtime.cube_cores if is_split else runtime.ai_cores,
        "aiv_core_num": runtime.vector_cores if is_split else runtime.ai_cores,
        "HBM_SIZE": runtime.memory_bytes,
    }
    return figures.overlaid({field: n for field, n in answered.items() if n and is_plausible(field, n)}, "runtime")
