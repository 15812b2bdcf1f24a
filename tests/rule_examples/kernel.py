"""`kernel = "statements"`: the body of a kernel that has a pipe, two queues, a TBuf, and two tensors of 1024 floats."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from tiling_tui.cann.kernel.launch import DeviceMemory
from tiling_tui.cann.kernel.library import KERNEL_MODEL, kernel_defines
from tiling_tui.cann.kernel.outcome import KernelFault, LaunchOutcome
from tiling_tui.chips.table import find_chip
from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.interpreter.loading import Loader
from tiling_tui.interpreter.machine import Machine

KERNEL = """using namespace AscendC; {before}
__global__ __aicore__ void example(GM_ADDR input, GM_ADDR output) {{
    TPipe pipe; TQue<TPosition::VECIN, 2> in; TQue<TPosition::VECOUT, 2> out; TBuf<TPosition::VECCALC> buf;
    GlobalTensor<float> x, y; x.SetGlobalBuffer((__gm__ float*)input); y.SetGlobalBuffer((__gm__ float*)output);
    {body}
}}"""


class Followed(NamedTuple):
    outcome: LaunchOutcome
    coverage: tuple[KernelFault, ...]


def follow(body: str, before: str = "", soc: str = "910B3", blocks: int = 1, floats: int = 1024, **options: Any):
    chip, source = find_chip(soc), Source("example.cpp", KERNEL.format(body=body, before=before))
    program = Loader({source.name: source}.get).load([source.name], KERNEL_MODEL, kernel_defines(chip))
    device = DeviceMemory(chip)
    x, y = device.allocate("x", 4 * floats, "input", 4), device.allocate("y", 4 * floats, "output", 4)
    device.allocate_workspace(options.pop("workspace", 0))
    m = Machine(program)
    m.strict = True
    outcome = device.launch(m, "example", [x.pointer, y.pointer], blocks, **options)
    return Followed(outcome, device.coverage([y]))


def run(content: str) -> Iterable[Finding]:
    return [
        replace(finding(fault.cause, fault.facts, severity=fault.severity), message=fault.message)
        for fault in follow(content).outcome.faults
    ]
