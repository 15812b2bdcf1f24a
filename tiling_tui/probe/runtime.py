"""Asks CANN's runtime library for the SoC name and the live core counts, in a child process."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from tiling_tui.core.findings import Finding
from tiling_tui.probe import runtime_child
from tiling_tui.probe.devices import VISIBLE_DEVICES
from tiling_tui.probe.install import driver_library_folders, find_cann, find_runtime_library
from tiling_tui.probe.machine import HostMachine
from tiling_tui.probe.processes import command_failures, run_program


class RuntimeAnswer(NamedTuple):
    soc: str | None = None
    ai_cores: int | None = None
    cube_cores: int | None = None
    vector_cores: int | None = None
    memory_bytes: int | None = None
    is_virtual: int | None = None
    findings: tuple[Finding, ...] = ()


def ask_runtime(machine: HostMachine, wanted: int | None, out_of_time: Callable[[], bool]) -> RuntimeAnswer | None:
    """None when the library is not installed."""
    cann = find_cann(machine)
    if not (cann and (library := find_runtime_library(cann))):
        return None
    environ = machine.environ_with_libraries([library.parent, *driver_library_folders(machine)])
    # Otherwise the library leaves a plog behind. CANN 9.2 renames the variable.
    environ |= {"ASCEND_SLOG_PRINT_TO_STDOUT": "1", "ASCEND_LOG_PRINT_TO_STDOUT": "1"}
    if wanted is not None:
        environ[VISIBLE_DEVICES] = str(wanted)
    # Isolated, because set_env.sh can put the current folder on PYTHONPATH.
    command = [sys.executable, "-I", "-S", runtime_child.__file__, str(library)]
    outcome = run_program(command, out_of_time, environ=environ)
    answers: dict[str, Any] = {}
    for line in outcome.stdout.splitlines():
        if line.startswith(runtime_child.MARK):
            with suppress(ValueError):  # The end of a flood can cut a line short.
                answers |= json.loads(line.removeprefix(runtime_child.MARK))
    if "soc" not in answers:
        return RuntimeAnswer(findings=tuple(command_failures("aclrtGetSocName", outcome, "warning")))
    return RuntimeAnswer(**answers)
