"""The CPU time and peak memory of `tiling-tui diagnose`, whole process, on an `op_summary` of a million rows.

Each table is generated with a seed and piped in. The generator is another process, and its time is not counted. The
training run repeats 300 kernels, a third of them MatMuls that are solved; in the other, no two rows share a shape.
"""

import json
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

ROWS = 1_000_000
MB = 10**6
HEADER, *_EXAMPLES = (Path(__file__).parent.parent / "examples" / "op_summary.csv").read_text().splitlines()
_FIRST_COUNTER = HEADER.split(",")[::-1].index("aicore_time(us)") + 1


def row(kind: str, inputs: str, outputs: str) -> str:
    """With places for the start and the duration, and the counters of the example's kernel of that side."""
    core = "AI_CORE" if kind == "MatMulV3" else "AI_VECTOR_CORE"
    counters = next(line for line in _EXAMPLES if f",{core}," in line).split(",")[-_FIRST_COUNTER:]
    tensors = [
        f'"""{shapes}""",{";".join(["FLOAT16"] * count)},{";".join(["ND"] * count)}'
        for shapes, count in ((inputs, inputs.count(";") + 1), (outputs, 1))
    ]
    start = f"0,4294967295,1270,46,aclnn{kind}_{kind}AiCore_{kind},{kind},dynamic,{core},%.3f\t,%.3f,0,20,0,NO"
    return ",".join([start, *tensors, "N/A", *counters]) + "\n"


def training(numbers: random.Random) -> Callable[[int], str]:
    kernels = []
    for _ in range(100):
        m, n, k = (256 * numbers.randint(1, 32) for _ in range(3))
        kernels += [row("MatMulV3", f"{m},{k};{n},{k}", f"{m},{n}"), row("Transpose", f"{m},{n}", f"{n},{m}")]
        kernels.append(row("Add", f"{m},{n};{m},{n}", f"{m},{n}"))
    return lambda index: kernels[index % len(kernels)]


def all_different(numbers: random.Random) -> Callable[[int], str]:
    template = row("Transpose", "SIZE,4096", "4096,SIZE")
    return lambda index: template.replace("SIZE", str(index + 1))


def table(kernel_at: Callable[[int], str], numbers: random.Random) -> Iterator[bytes]:
    yield f"{HEADER}\n".encode()
    for first in range(0, ROWS, 1000):
        lines = (kernel_at(i) % (1.78e15 + 400 * i, numbers.uniform(250, 300)) for i in range(first, first + 1000))
        yield "".join(lines).encode()


def rows() -> Iterator[str]:
    command = [sys.executable, "-m", "tiling_tui", "diagnose", "--json", "-"]
    for name, kernels in (("a training run", training), ("all different", all_different)):
        numbers = random.Random(0)
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
            assert child.stdin and child.stdout
            child.stdin.writelines(table(kernels(numbers), numbers))
            child.stdin.close()
            result = json.load(child.stdout)
            _, _, usage = os.wait4(child.pid, 0)
        peak_mb = usage.ru_maxrss * 1024 / MB
        assert abs(result["total_us"] / (275 * ROWS) - 1) < 0.01, result["total_us"]
        yield f"| diagnose, a million-row profile, {name}: CPU | {usage.ru_utime + usage.ru_stime:.1f} s | 15 s |"
        yield f"| diagnose, a million-row profile, {name}: peak memory | {peak_mb:.0f} MB | 200 MB |"


if __name__ == "__main__":
    for line in rows():
        print(line, flush=True)
