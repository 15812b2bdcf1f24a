"""One line for each thing that the probe looked at, in the manner of `brew doctor`."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from tiling_tui.core.findings import Finding, errors
from tiling_tui.core.text import Text, text
from tiling_tui.probe.identification import Identification
from tiling_tui.probe.npu_smi_output import product_line
from tiling_tui.probe.survey import Survey
from tiling_tui.probe.system import MEBIBYTE
from tiling_tui.probe.verdicts import ORIGINAL_GLIBC
from tiling_tui.probe.versions import is_older

State = Literal["ok", "absent", "warning", "error"]
_Line = tuple[State, Text] | None


class Check(NamedTuple):
    name: str
    """Worded by the catalogue key `probe.check.<name>`."""
    state: State
    summary: Text


def checks_of(part: str, survey: Survey) -> list[Check]:
    """The lines that one part of a survey gives."""
    names = ("system", "glibc") if part == "system" else (part,)
    if part in survey.unanswered:
        return [Check(name, "warning", text("probe.unanswered")) for name in names]
    return [Check(name, *(_LINES[name](survey) or ("absent", text("probe.not_found")))) for name in names]


def chip_check(found: Identification) -> Check:
    if found.soc and found.figures:
        source = text(f"probe.soc_source.{found.soc_source}")
        line = product_line(found.figures.chip.family)
        return Check("chip", "ok", text("probe.chip.known", soc=found.soc, line=line, source=source))
    if found.soc:
        return Check("chip", "warning", text("probe.chip.no_figures", soc=found.soc))
    if found.figures:
        return Check("chip", "warning", text("probe.chip.like", soc=found.figures.chip.soc))
    if found.family:
        return Check("chip", "warning", text("probe.chip.family", line=product_line(found.family)))
    return Check("chip", "absent", text("probe.chip.unknown"))


def in_order(checks: Iterable[Check]) -> tuple[Check, ...]:
    return tuple(sorted(checks, key=lambda check: CHECK_NAMES.index(check.name)))


def _system(survey: Survey) -> _Line:
    if not (system := survey.system):
        return None
    parts = [system.os, system.arch, text("probe.container") if system.container else None]
    return "ok", _listed(parts)


def _glibc(survey: Survey) -> _Line:
    if not (survey.system and (glibc := survey.system.glibc)):
        return None
    if is_older(glibc, ORIGINAL_GLIBC):
        return "ok", text("probe.glibc.old", glibc=glibc, required=ORIGINAL_GLIBC)
    return "ok", text("probe.glibc.new", glibc=glibc)


def _cpu(survey: Survey) -> _Line:
    return ("ok", _listed([survey.cpu])) if survey.cpu else ("absent", text("probe.cpu_unnamed"))


def _resources(survey: Survey) -> _Line:
    if not (have := survey.resources):
        return None
    return "ok", _listed(
        [
            text("probe.cores", count=have.cores) if have.cores else None,
            text("probe.memory", size=have.memory_mb * MEBIBYTE) if have.memory_mb else None,
            text("probe.core_limit", count=have.core_limit) if have.core_limit else None,
            text("probe.memory_limit", size=have.memory_limit_mb * MEBIBYTE) if have.memory_limit_mb else None,
        ]
    )


def _cann(survey: Survey) -> _Line:
    return ("ok", _listed([survey.cann.version, survey.cann.home])) if survey.cann else None


def _driver(survey: Survey) -> _Line:
    home = survey.driver.home if survey.driver else None
    return ("ok", _listed([survey.driver_version, home])) if survey.driver_version or home else None


def _nodes(survey: Survey) -> _Line:
    if not (nodes := survey.nodes):
        return None
    if nodes.denied:
        return "error", text("probe.nodes.denied", denied=len(nodes.denied), count=len(nodes.paths))
    if nodes.paths:
        return "ok", text("probe.nodes.open", count=len(nodes.paths))
    return ("warning", text("probe.nodes.bus_only", count=len(nodes.pci_families))) if nodes.pci_families else None


def _npu_smi(survey: Survey) -> _Line:
    if not (listing := survey.npu_smi):
        return None
    if not listing.devices:
        return _failed(listing.findings)
    healthy = sum(device.health == "OK" for device in listing.devices)
    if all(device.health is None for device in listing.devices):
        return "ok", text("probe.devices.listed", count=len(listing.devices))
    state: State = "ok" if healthy == len(listing.devices) and not listing.findings else "warning"
    return state, text("probe.devices.healthy", count=len(listing.devices), healthy=healthy)


def _runtime(survey: Survey) -> _Line:
    if not (answer := survey.runtime):
        return None
    if answer.soc:
        return "ok", _listed([answer.soc])
    return _failed(answer.findings) if answer.findings else ("absent", text("probe.runtime_silent"))


def _binary(survey: Survey) -> _Line:
    if not (binary := survey.binary):
        return None
    if binary.findings:
        return "error", text("probe.binary.cannot_run", path=binary.path)
    if not binary.arch:
        return "ok", text("probe.binary.script", path=binary.path)
    needs = [binary.arch, binary.glibc and f"GLIBC_{binary.glibc}", binary.libstdcxx and f"GLIBCXX_{binary.libstdcxx}"]
    return "ok", text("probe.binary.can_run", path=binary.path, needs=_listed(needs))


def _failed(findings: tuple[Finding, ...]) -> _Line:
    if all(each.severity == "note" for each in findings):
        return "absent", text("probe.devices.none")
    return "error" if errors(findings) else "warning", text("probe.failed", cause=findings[0].cause)


def _listed(parts: Iterable[str | Text | None]) -> Text:
    return text("probe.listed", parts=[part for part in parts if part])


_LINES: dict[str, Callable[[Survey], _Line]] = {
    "system": _system, "glibc": _glibc, "cpu": _cpu, "resources": _resources, "cann": _cann, "driver": _driver,
    "nodes": _nodes, "npu_smi": _npu_smi, "runtime": _runtime, "binary": _binary,
}  # fmt: skip

CHECK_NAMES = (*(name for name in _LINES if name != "binary"), "chip", "binary")
"""In the order shown."""
