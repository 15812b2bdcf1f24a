"""Asks all the questions about a live host side by side, and stops waiting when the time is up."""

import queue
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from tiling_tui.core.control import Control
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.probe.binaries import inspect_binary
from tiling_tui.probe.devices import read_nodes
from tiling_tui.probe.install import find_cann, find_driver
from tiling_tui.probe.machine import HostMachine
from tiling_tui.probe.npu_smi import ask_npu_smi
from tiling_tui.probe.runtime import ask_runtime
from tiling_tui.probe.survey import Survey
from tiling_tui.probe.system import read_cpu, read_resources, read_system

HOST_PARTS = ("system", "cpu", "resources", "cann", "driver", "nodes", "npu_smi", "runtime")
CHIP_PARTS = ("cann", "npu_smi", "runtime")

_POLL_S = 0.02


class Limits(NamedTuple):
    """In seconds. The longest path through them leaves room to start and to print within 10 s."""

    commands: float = 7.0
    cpu: float = 4.0
    grace: float = 0.6
    """For a check to report on a command that was stopped, and then once more for reading the chip file."""


class Unanswered(NamedTuple):
    finding: Finding


def gather(
    machine: HostMachine,
    parts: Collection[str],
    device: int | None,
    binary: str | None,
    limits: Limits,
    control: Control,
) -> Iterator[tuple[str, Survey]]:
    """The survey as it grows, each time with the name of the part that has just come in."""
    started, abandoned = time.monotonic(), threading.Event()

    def past(seconds: float) -> Callable[[], bool]:
        return lambda: abandoned.is_set() or control.stopped or time.monotonic() - started >= seconds

    questions: dict[str, Callable[[], Any]] = {
        "system": lambda: read_system(machine),
        "cpu": lambda: read_cpu(machine, past(min(limits.cpu, limits.commands))),
        "resources": lambda: read_resources(machine),
        "cann": lambda: find_cann(machine),
        "driver": lambda: find_driver(machine),
        "nodes": lambda: read_nodes(machine),
        "npu_smi": lambda: ask_npu_smi(machine, device, past(limits.commands)),
        "runtime": lambda: ask_runtime(machine, device, past(limits.commands)),
        "binary": lambda: inspect_binary(binary or "", read_system(machine), machine),
    }
    survey = Survey(environ=machine.environ)
    try:
        for part, answer in answers({part: questions[part] for part in parts}, limits.commands + limits.grace, control):
            if isinstance(answer, Unanswered):
                findings = (*survey.findings, answer.finding)
                survey = replace(survey, unanswered=(*survey.unanswered, part), findings=findings)
            else:
                survey = replace(survey, **{part: answer})
            yield part, survey
    finally:
        abandoned.set()


def answers(questions: Mapping[str, Callable[[], Any]], seconds: float, control: Control) -> Iterator[tuple[str, Any]]:
    """Each answer as it arrives, and `Unanswered` for the rest.

    The threads are daemons, because a read from a dead network mount can be neither interrupted nor joined.
    """
    arrived: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
    for name, question in questions.items():
        threading.Thread(target=_answer, args=(name, question, arrived), daemon=True).start()
    deadline, waiting = time.monotonic() + seconds, list(questions)
    while waiting and (time.monotonic() < deadline or not arrived.empty()):
        control.raise_if_cancelled()
        try:
            name, answer = arrived.get(timeout=_POLL_S)
        except queue.Empty:
            continue
        if isinstance(answer, Exception):
            raise answer
        waiting.remove(name)
        yield name, answer
    for name in waiting:
        yield name, Unanswered(finding("check-unanswered", {"check": name, "seconds": seconds}))


def _answer(name: str, question: Callable[[], Any], arrived: "queue.SimpleQueue[tuple[str, Any]]") -> None:
    try:
        arrived.put((name, question()))
    except OSError as error:
        facts = {"check": name, "reason": str(error)}
        arrived.put((name, Unanswered(finding("check-unanswered", facts, variant="failed"))))
    except Exception as error:  # A fault of ours: the waiting thread raises it.
        arrived.put((name, error))
