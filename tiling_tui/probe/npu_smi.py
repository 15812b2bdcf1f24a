"""Asks npu-smi for the devices, and for the exact model of the chosen one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tiling_tui.core.findings import Finding
from tiling_tui.probe.devices import VISIBLE_DEVICES, chosen_device, with_visibility
from tiling_tui.probe.install import driver_library_folders, find_npu_smi
from tiling_tui.probe.machine import HostMachine
from tiling_tui.probe.npu_smi_output import Device, read_board, read_devices, read_driver_version, with_board
from tiling_tui.probe.processes import ProgramRun, command_failures, run_program


class SmiListing(NamedTuple):
    """What npu-smi said."""

    devices: tuple[Device, ...] = ()
    driver_version: str | None = None
    findings: tuple[Finding, ...] = ()


def ask_npu_smi(machine: HostMachine, wanted: int | None, out_of_time: Callable[[], bool]) -> SmiListing | None:
    """None when npu-smi is not installed."""
    program = find_npu_smi(machine)
    return _Session(program, machine, out_of_time).listing(wanted) if program else None


class _Session:
    def __init__(self, program: str, machine: HostMachine, out_of_time: Callable[[], bool]) -> None:
        self._program, self._machine, self._out_of_time = program, machine, out_of_time
        self._environ = machine.environ
        self._findings: list[Finding] = []

    def listing(self, wanted: int | None) -> SmiListing:
        info = self._info()
        devices = read_devices(info.stdout)
        if not devices:
            devices = self._devices_by_other_queries(info)
            self._findings += command_failures("npu-smi info", info, "warning" if devices else None)
        listed = with_visibility(devices, self._machine.environ.get(VISIBLE_DEVICES))
        chosen = chosen_device(listed, wanted)
        completed = tuple(self._with_model(each) if each is chosen and not each.soc else each for each in listed)
        return SmiListing(completed, read_driver_version(info.stdout), tuple(self._findings))

    def _info(self) -> ProgramRun:
        """Shells without a login often lack the driver's libraries. Their usual folders get a second try."""
        outcome = self._run(["info"])
        if outcome.exit_status != 127 or not (folders := driver_library_folders(self._machine)):
            return outcome
        self._environ = self._machine.environ_with_libraries(folders)
        second = self._run(["info"])
        if second.exit_status != 127:
            self._findings += command_failures("npu-smi info", outcome, "warning")
        return second

    def _devices_by_other_queries(self, info: ProgramRun) -> list[Device]:
        if info.ending != "exited":
            return []
        return read_devices(self._run(["info", "-m"]).stdout) or read_devices(self._run(["info", "-l"]).stdout)

    def _with_model(self, device: Device) -> Device:
        """950 rejects `-c` and A3 needs it, so it is added only when the card's own answer does not settle it."""
        card_query = ["info", "-t", "board", "-i", str(device.card)]
        for query in (card_query, [*card_query, "-c", str(device.chip)]):
            outcome = self._run(query)
            device = with_board(device, read_board(outcome.stdout))
            if outcome.ending == "overran":
                self._findings += command_failures(" ".join(["npu-smi", *query]), outcome, "warning")
            if device.soc or outcome.ending != "exited":
                break
        return device

    def _run(self, arguments: Sequence[str]) -> ProgramRun:
        return run_program([self._program, *arguments], self._out_of_time, environ=self._environ)
