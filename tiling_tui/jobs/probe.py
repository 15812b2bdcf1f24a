"""Describes this host and its chip, or another host from what was saved or pasted there."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control, Progress
from tiling_tui.core.findings import Finding, Report, errors
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.probe.binaries import inspect_binary, locate
from tiling_tui.probe.checklist import Check, checks_of, chip_check, in_order
from tiling_tui.probe.chip_file import ChipFigures, table_figures
from tiling_tui.probe.gathering import CHIP_PARTS, HOST_PARTS, Limits, Unanswered, answers, gather
from tiling_tui.probe.identification import Identification, identify_chip
from tiling_tui.probe.loading import NotAProbe, aimed_at, load_survey
from tiling_tui.probe.machine import HostMachine, this_machine
from tiling_tui.probe.npu_smi_output import Device
from tiling_tui.probe.saved import probe_document
from tiling_tui.probe.survey import StatedChip, Survey
from tiling_tui.probe.system import read_system
from tiling_tui.probe.verdicts import host_findings

LIMITS = Limits()


class Probed(NamedTuple):
    """The detail of a probe's report."""

    checks: tuple[Check, ...] = ()
    devices: tuple[Device, ...] = ()
    device: Device | None = None
    figures: ChipFigures | None = None

    @property
    def chip(self) -> Chip | None:
        """With the probed figures in `hardware`."""
        return self.figures.chip if self.figures else None


def probe(
    source: Source | None = None,
    *,
    device: int | None = None,
    binary: str | None = None,
    chip: Chip | None = None,
    control: Control | None = None,
    machine: HostMachine | None = None,
    limits: Limits = LIMITS,
) -> Report[Probed]:
    """Each check is reported as a Progress item when it comes in. `chip` stands in for the one that would be found."""
    control, machine, binary = control or Control(), machine or this_machine(), binary and locate(binary)
    try:
        if source is None:
            parts = [*HOST_PARTS, "binary"] if binary else list(HOST_PARTS)
            survey = _live_survey(machine, parts, device, binary, limits, control)
        else:
            survey = _loaded_survey(source, binary, machine)
            parts = [part for part in (*HOST_PARTS, "binary") if getattr(survey, part)]
    except NotAProbe as unusable:
        return _refusal(unusable.reason)
    if chip:
        survey = replace(survey, stated=StatedChip(table_figures(chip), "option"))
    if device is not None and survey.devices and device not in (present := [each.id for each in survey.devices]):
        reason = finding("no-such-device", {"device": device, "present": present, "first": present[0]})
        return _refusal(aimed_at(source, reason) if source else reason)
    found = _identify_in_time(survey, device, limits, control)
    checks = in_order([*(check for part in parts for check in checks_of(part, survey)), chip_check(found)])
    findings = tuple(aimed_at(source, each) if source else each for each in host_findings(survey, found))
    detail = Probed(checks, survey.devices, found.device, found.figures)
    return Report("fault" if errors(findings) else "ok", findings, probe_document(survey, found), detail=detail)


def probed_chip(machine: HostMachine | None = None) -> Chip | None:
    """For `--soc auto`. It asks only what decides the chip."""
    control = Control()
    survey = _live_survey(machine or this_machine(), CHIP_PARTS, None, None, LIMITS, control)
    figures = _identify_in_time(survey, None, LIMITS, control).figures
    return figures.chip if figures else None


def _live_survey(
    machine: HostMachine,
    parts: Collection[str],
    device: int | None,
    binary: str | None,
    limits: Limits,
    control: Control,
) -> Survey:
    survey = Survey()
    control.report(Progress("probing", 0.0))
    for done, (part, survey) in enumerate(gather(machine, parts, device, binary, limits, control), 1):
        for check in checks_of(part, survey):
            control.report(Progress("probing", done / len(parts), item=check))
    return survey


def _loaded_survey(source: Source, binary: str | None, machine: HostMachine) -> Survey:
    """A program is judged for the saved host when its versions are known, and for this one otherwise."""
    survey = load_survey(source)
    if not binary:
        return survey
    if survey.system:
        return replace(survey, binary=inspect_binary(binary, survey.system, None))
    return replace(survey, binary=inspect_binary(binary, read_system(machine), machine))


def _identify_in_time(survey: Survey, device: int | None, limits: Limits, control: Control) -> Identification:
    without_chip_file = replace(survey, cann=None)
    if survey.loaded_from or not survey.cann:
        return identify_chip(without_chip_file, device)
    _, answer = next(answers({"chip_file": lambda: identify_chip(survey, device)}, limits.grace, control))
    if isinstance(answer, Unanswered):
        return identify_chip(without_chip_file, device)._replace(findings=(answer.finding,))
    assert isinstance(answer, Identification)
    return answer


def _refusal(reason: Finding) -> Report[Probed]:
    return Report("error", (reason,), probe_document(Survey(), Identification()), detail=Probed())
