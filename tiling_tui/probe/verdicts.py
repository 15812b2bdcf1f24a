"""What is wrong with a surveyed host, or worth knowing about it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tiling_tui.core.findings import Finding, Severity, by_severity
from tiling_tui.core.rulebook import finding
from tiling_tui.probe.devices import VISIBLE_DEVICES, visible_ids
from tiling_tui.probe.identification import Identification
from tiling_tui.probe.npu_smi_output import product_line
from tiling_tui.probe.survey import Survey
from tiling_tui.probe.versions import is_older

ORIGINAL_GLIBC = "2.38"
"""What the original solver's programs need."""


def host_findings(survey: Survey, found: Identification) -> tuple[Finding, ...]:
    """The main one first."""
    findings = [
        *(survey.binary.findings if survey.binary else ()),
        *_access(survey),
        *_failed_queries(survey, found),
        *survey.findings,
        *found.findings,
        *_health(survey, found),
        *_visibility(survey),
        *_unidentified(found),
        *_virtual(survey, found),
        *_names_in_conflict(survey, found),
        *_choice(survey, found),
    ]
    if not survey.loaded_from:
        findings += [*_cann_install(survey), *_npu_smi_install(survey)]
    return by_severity([*findings, *_original_solver(survey)])


def _access(survey: Survey) -> Iterator[Finding]:
    if not (nodes := survey.nodes):
        return
    severity: Severity = "warning" if survey.devices else "error"
    if nodes.denied:
        facts = {"node": nodes.denied[0], "group": nodes.group or "HwHiAiUser"}
        yield finding("npu-no-permission", facts, variant="nodes", severity=severity)
    if nodes.pci_families and not nodes.paths and not survey.devices:
        variant = "container" if survey.system and survey.system.container else "nodes"
        yield finding("npu-driver-not-started", {"count": len(nodes.pci_families)}, variant=variant)


def _failed_queries(survey: Survey, found: Identification) -> Iterator[Finding]:
    """One way of asking may fail while the other shows that the NPU works."""
    for failure in survey.npu_smi.findings if survey.npu_smi else ():
        is_harmless = found.soc_source == "runtime" and failure.severity == "error"
        yield replace(failure, severity="warning") if is_harmless else failure
    yield from survey.runtime.findings if survey.runtime else ()


def _health(survey: Survey, found: Identification) -> Iterator[Finding]:
    healthy = next((device.id for device in survey.devices if device.health == "OK"), None)
    for health in dict.fromkeys(device.health for device in survey.devices):
        if health is None or health.upper() in ("OK", "NA", "-"):
            continue
        unwell = [device for device in survey.devices if device.health == health]
        facts = {"health": health, "devices": [device.id for device in unwell]}
        is_in_the_way = health.lower() == "critical" and found.device in unwell
        place = {"card": unwell[0].card, "chip": unwell[0].chip, "healthy_device": healthy}
        variant = None if healthy is None else "spare"
        yield finding("npu-unhealthy", facts | place, variant=variant, severity="error" if is_in_the_way else None)


def _visibility(survey: Survey) -> Iterator[Finding]:
    setting, present = survey.environ.get(VISIBLE_DEVICES), [device.id for device in survey.devices]
    if setting is None or not present:
        return
    ids, bad_entry = visible_ids(setting, present)
    if bad_entry is not None:
        facts = {"setting": setting, "entry": bad_entry, "visible": ids, "present": present, "first": present[0]}
        yield finding("visible-devices-cut-short", facts, variant=None if ids else "none")


def _unidentified(found: Identification) -> Iterator[Finding]:
    device = found.device
    if found.figures:
        return
    if found.soc:
        yield finding("chip-not-identified", {"soc": found.soc}, variant="no_figures")
    elif found.family or device:
        place = {"card": device.card, "chip": device.chip} if device else {"card": 0, "chip": 0}
        line = {"family": found.family, "product_line": product_line(found.family)} if found.family else {}
        yield finding("chip-not-identified", place | line, variant="family" if found.family else "unnamed")


def _virtual(survey: Survey, found: Identification) -> Iterator[Finding]:
    if not found.figures:
        if found.device and found.device.virtual_cores:
            yield finding("virtual-npu", {"cube_cores": found.device.virtual_cores}, variant="share")
        return
    source, hardware = found.figures.sources["aic_core_num"], found.figures.chip.hardware
    if source == "vnpu" or (found.soc_source != "option" and survey.runtime and survey.runtime.is_virtual):
        facts = {"cube_cores": hardware.aic_core_num, "vector_cores": hardware.aiv_core_num}
        yield finding("virtual-npu", facts, variant="figures")


def _names_in_conflict(survey: Survey, found: Identification) -> Iterator[Finding]:
    if not found.soc or found.soc_source == "option":
        return
    runtime_soc, variable = survey.runtime and survey.runtime.soc, survey.environ.get("SOC_VERSION")
    if runtime_soc and runtime_soc.lower() != found.soc.lower():
        yield finding(
            "soc-name-conflict", {"soc": found.soc, "other": runtime_soc}, variant="runtime", severity="warning"
        )
    if variable and variable.lower() != found.soc.lower():
        yield finding("soc-name-conflict", {"soc": found.soc, "other": variable}, variant="variable")


def _choice(survey: Survey, found: Identification) -> Iterator[Finding]:
    others = [device for device in survey.devices if device.visible and device != found.device]
    if found.device and others:
        facts = {"count": len(survey.devices), "device": found.device.id, "other": others[0].id}
        yield finding("several-devices", facts)


def _cann_install(survey: Survey) -> Iterator[Finding]:
    if "cann" in survey.unanswered:
        return
    named = survey.environ.get("ASCEND_HOME_PATH")
    if survey.cann:
        if named and not Path(survey.cann.home).is_relative_to(named):
            yield finding("cann-not-found", {"path": named, "home": survey.cann.home}, variant="elsewhere")
    elif named:
        yield finding("cann-not-found", {"path": named}, variant="variable")
    elif survey.shows_an_npu:
        yield finding("cann-not-found")


def _npu_smi_install(survey: Survey) -> Iterator[Finding]:
    if not survey.npu_smi and "npu_smi" not in survey.unanswered:
        yield finding("npu-smi-missing", variant="probed") if survey.shows_an_npu else finding("no-npu")


def _original_solver(survey: Survey) -> Iterator[Finding]:
    glibc = survey.system.glibc if survey.system else None
    if glibc and not survey.binary and is_older(glibc, ORIGINAL_GLIBC):
        yield finding("original-needs-newer-glibc", {"glibc": glibc, "required": ORIGINAL_GLIBC})
