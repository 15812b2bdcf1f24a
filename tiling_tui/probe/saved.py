"""The document that `probe --json` prints, and reading it back on another machine."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args, get_type_hints

from tiling_tui.chips.table import HARDWARE_FIELDS, find_chip
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.probe.chip_file import FigureSource, is_plausible, nearest_chips, table_figures
from tiling_tui.probe.devices import Nodes
from tiling_tui.probe.identification import Identification
from tiling_tui.probe.install import Cann, Driver
from tiling_tui.probe.npu_smi import SmiListing
from tiling_tui.probe.npu_smi_output import MOST_DEVICES, Device
from tiling_tui.probe.survey import StatedChip, Survey
from tiling_tui.probe.system import Resources, System

SOC_SOURCES = ("npu-smi", "runtime", "chip-file", "pasted", "option")

_FOUND_AGAIN = ("npu-unhealthy", "chip-not-identified")
"""Causes that follow from the saved figures, so that loading would repeat them."""

AnyRecord = TypeVar("AnyRecord", System, Resources, Cann, Driver, Device)


class BadSavedProbe(Exception):
    def __init__(self, field: str) -> None:
        super().__init__(field)
        self.field = field


def probe_document(survey: Survey, found: Identification) -> dict[str, Any]:
    system = survey.system._asdict() if survey.system else {}
    figures, nodes = found.figures, survey.nodes or Nodes()
    document = {
        "arch": system.pop("arch", None),
        "glibc": system.pop("glibc", None),
        "soc": found.soc,
        "soc_source": found.soc_source,
        "family": found.family,
        "device": found.device.id if found.device else None,
        "devices": [device._asdict() for device in survey.devices],
        "hardware": figures.chip.hardware._asdict() if figures else None,
        "hardware_sources": dict(figures.sources) if figures else None,
        "chip_file": figures.chip_file if figures else None,
        "host": {**system, "cpu": survey.cpu, **(survey.resources or Resources())._asdict()} if system else None,
        "cann": survey.cann._asdict() if survey.cann else None,
        "driver": _driver_document(survey),
        "device_nodes": [{"path": path, "accessible": path not in nodes.denied} for path in nodes.paths],
        "loaded_from": survey.loaded_from,
    }
    if binary := survey.binary:
        needs = {name: value for name, value in binary._asdict().items() if name != "findings"}
        document["binary"] = needs | {"can_run": not binary.findings}
    return document


def is_saved_probe(document: Any) -> bool:
    return isinstance(document, dict) and document.keys() >= {"soc", "devices", "hardware"}


def saved_survey(name: str, document: Mapping[str, Any]) -> Survey:
    """Raises BadSavedProbe, naming the field. Fields that a later release may add are passed over."""
    host = _member(document, "host", dict) or {}
    system = {**host, "arch": document.get("arch"), "glibc": document.get("glibc")}
    entries = (_member(document, "devices", list) or [])[:MOST_DEVICES]
    devices = tuple(_record(Device, {"id": n, "card": n} | _table(each), "devices") for n, each in enumerate(entries))
    return Survey(
        loaded_from=name,
        system=_record(System, system, "host") if system["arch"] else None,
        resources=_record(Resources, host, "host") if host else None,
        cpu=_member(host, "cpu", str),
        cann=_record(Cann, document["cann"], "cann") if document.get("cann") else None,
        driver=_record(Driver, document["driver"], "driver") if document.get("driver") else None,
        npu_smi=SmiListing(devices) if devices else None,
        stated=_stated_chip(document, devices),
        findings=tuple(_saved_findings(document)),
    )


def _driver_document(survey: Survey) -> dict[str, Any] | None:
    if not (survey.driver or survey.driver_version):
        return None
    return (survey.driver or Driver())._replace(version=survey.driver_version)._asdict()


def _stated_chip(document: Mapping[str, Any], devices: tuple[Device, ...]) -> StatedChip | None:
    soc, hardware = _member(document, "soc", str), _member(document, "hardware", dict) or {}
    values = {field: hardware[field] for field in HARDWARE_FIELDS if field in hardware}
    if bad := [field for field, value in values.items() if not is_plausible(field, value)]:
        raise BadSavedProbe(f"hardware.{bad[0]}")
    known = find_chip(soc) if soc else None
    if not (known or values):
        return None
    chip = known or nearest_chips(values)[0]
    if soc and not known:  # A chip newer than our table, which that host knew from its chip file.
        chip = chip._replace(soc=soc, family=_member(document, "family", str) or chip.family)
    figures = table_figures(chip)._replace(chip_file=_member(document, "chip_file", str))
    sources = _member(document, "hardware_sources", dict) or {}
    for field, value in values.items():
        source: Any = sources.get(field)
        figures = figures.overlaid({field: value}, source if source in get_args(FigureSource) else "pasted")
    soc_source = document.get("soc_source") if document.get("soc_source") in SOC_SOURCES else "pasted"
    device = next((device for device in devices if device.id == document.get("device")), None)
    return StatedChip(figures, soc_source if soc else None, device)


def _saved_findings(document: Mapping[str, Any]) -> Iterator[Finding]:
    """Only their words are carried over. A command from a file is never offered as a fix."""
    for entry in map(_table, _member(document, "findings", list) or []):
        cause, message = _member(entry, "cause", str), _member(entry, "message", str)
        if cause and message and entry.get("severity") != "note" and cause not in _FOUND_AGAIN:
            yield finding("found-on-saved-host", {"saved_cause": cause, "saved_message": message})


def _record(kind: type[AnyRecord], table: Any, field: str) -> AnyRecord:
    values = {name: _table(table)[name] for name in kind._fields if _table(table).get(name) is not None}
    for name, hint in get_type_hints(kind).items():
        value = values.get(name, kind._field_defaults.get(name))
        is_in_range = not isinstance(value, int | float) or 0 <= value < 2**28
        if not (is_in_range and (isinstance(value, hint) or (type(value) is int and isinstance(0.0, hint)))):
            raise BadSavedProbe(f"{field}.{name}")
    return kind(**values)


def _member(table: Mapping[str, Any], field: str, kind: type) -> Any:
    if table.get(field) is not None and not isinstance(table[field], kind):
        raise BadSavedProbe(field)
    return table.get(field)


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
