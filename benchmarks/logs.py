"""The CPU time and peak memory of `tiling-tui diagnose`, whole process, on large logs.

Each log is generated with a seed and piped in, so none is kept on disk. The generator is another process, and its time
is not counted. The typical log is an INFO plog, mixed with a server's coloured console, that ends in one crash. The
dense log is that of a failing test suite: a third of its lines are crashes, other faults and numbers like codes.

With a folder as the argument, the causes that its `expected.json` gives for the logs under `cases/` are scored too.
"""

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle, islice, repeat
from pathlib import Path
from typing import NamedTuple

from tiling_tui.core.findings import errors
from tiling_tui.jobs.diagnose import diagnose

MB = 10**6
CRASH = (Path(__file__).parent.parent / "examples" / "crash.log").read_bytes()

_HEALTHY_LINES = (
    "[INFO] RUNTIME({pid},python3):{time} [api_impl.cc:2011]{pid} DevMalloc: size={n}, type=1024, moduleId=33.",
    "[INFO] RUNTIME({pid},python3):{time} [context.cc:1206]{pid} LaunchKernel: kernel_name=Add_{x:x}_1, task_id={n}.",
    "[INFO] RUNTIME({pid},python3):{time} [stream.cc:1475]{pid} rtStreamSynchronizeWithTimeout: result=0x0.",
    "[INFO] ASCENDCKERNEL({pid},python3):{time} [matmul_tiling.cpp:799][PrintTilingDataInfo] MatmulTiling: M = {n}",
    "[DEBUG] OP({pid},python3):{time} [op_executor.cpp:310][NNOP][Run] workspace addr=0x{x:x}, size={n}",
    "[WARNING] ASCENDCL({pid},python3):{time} [memory.cpp:88]{pid} aclrtMemcpy: the stream is busy, retry {n}",
    "\x1b[1;36m(Worker_TP0 pid={pid})\x1b[0;0m INFO {time} [loggers.py:116] step {n}: 吞吐 {n} tokens/s, loss=0.{n}",
)
_FAILING_LINES = (
    "[ERROR] {time} (PID:{pid}, Device:0, RankID:-1) call aclnnCast failed, error code is 161002",
    "EZ1001: [PID: {pid}] {time} self not implemented for DT_BFLOAT16, should be in dtype support list [DT_FLOAT].",
    "[ERROR] OP({pid},python3):{time} [indv_bininfo.cpp:103] BinaryGetFunctionByEntry failed, funcEntry={n}",
    "RuntimeError: NPU out of memory. Tried to allocate {n} MiB",
    "[rank3]: EI0006: [PID: {pid}] {time} Getting socket times out.",
    'loc("/tmp/{x:x}/kernel.mlir":2:3): error: ub overflow, requires {n} bits while 1572864 bits available!',
    '{{"time": "{time}", "msg": "case {n}\\nsync failed: 507015\\n"}}',
    "(Worker pid=507035) {time} step {n} read 561002 tokens",
    *CRASH.decode().replace("{", "{{").replace("}", "}}").splitlines(),
)


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def megabyte(kinds: Sequence[str], seed: int, pid: int) -> bytes:
    numbers, lines, size = random.Random(seed), [], 0
    while size < MB:
        time = f"2026-03-14-10:{numbers.randrange(60):02}:07.{numbers.randrange(1000):03}.{numbers.randrange(1000):03}"
        line = numbers.choice(kinds)
        lines.append(line.format(pid=pid, time=time, n=numbers.randrange(10**6), x=numbers.getrandbits(48)).encode())
        size += len(lines[-1]) + 1
    return b"\n".join(lines) + b"\n"


def typical(megabytes: int, pid: int = 41872) -> Iterator[bytes]:
    return chain(islice(cycle([megabyte(_HEALTHY_LINES, seed, pid) for seed in range(8)]), megabytes), [CRASH])


def dense(megabytes: int) -> Iterator[bytes]:
    kinds = (*_HEALTHY_LINES * 8, *_FAILING_LINES)
    return chain([CRASH], islice(cycle([megabyte(kinds, seed, 41872) for seed in range(8)]), megabytes))


def only_faults(megabytes: int) -> Iterator[bytes]:
    return repeat(CRASH * (MB // len(CRASH)), megabytes)


def one_line(megabytes: int) -> Iterator[bytes]:
    return (part.replace(b"\n", b" ") for part in typical(megabytes))


def cost_of(log: Iterable[bytes]) -> Cost:
    command = [sys.executable, "-m", "tiling_tui", "diagnose", "--json", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        child.stdin.writelines(log)
        child.stdin.close()
        found = json.load(child.stdout)["findings"][0]["cause"]
        _, _, usage = os.wait4(child.pid, 0)
    assert found == "ub-out-of-bounds", found
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / MB)


def accuracy_rows(folder: Path) -> Iterator[str]:
    right = faults = blamed = negatives = 0
    for case in json.loads((folder / "expected.json").read_text(encoding="utf-8")):
        found = errors(diagnose([folder / "cases" / case["file"]]).findings)
        if case["cause"]:
            # A failed GetTiling is reported after its specific cause.
            accepted = found if case["cause"] == "get-tiling-failed" else found[:1]
            faults, right = faults + 1, right + any(finding.cause == case["cause"] for finding in accepted)
        if case["negative"]:
            negatives, blamed = negatives + 1, blamed + any(finding.tiling_related for finding in found)
    yield f"| diagnose: right cause | {right} of {faults} | 94% |"
    yield f"| diagnose: tiling blamed for something else | {blamed} of {negatives} | 0 |"


def rows() -> Iterator[str]:
    small, large = cost_of(typical(100)), cost_of(typical(1000))
    yield f"| diagnose, 100 MB log: CPU | {small.cpu_s:.2f} s | 1.5 s |"
    yield f"| diagnose, 100 MB log from PID 507035: CPU | {cost_of(typical(100, pid=507035)).cpu_s:.2f} s | 1.5 s |"
    yield f"| diagnose, dense 100 MB log: CPU | {cost_of(dense(100)).cpu_s:.2f} s | 1.5 s |"
    yield f"| diagnose, 1 GB log: CPU against 100 MB | {large.cpu_s / small.cpu_s:.1f} times | 10 times |"
    yield f"| diagnose, 1 GB log: peak memory | {large.peak_mb:.0f} MB | 100 MB |"
    for name, log in (("100 MB of nothing but faults", only_faults(100)), ("one line of 100 MB", one_line(100))):
        cost = cost_of(log)
        yield f"| diagnose, {name}: peak memory (CPU) | {cost.peak_mb:.0f} MB ({cost.cpu_s:.2f} s) | 100 MB |"


if __name__ == "__main__":
    for row in chain(rows(), accuracy_rows(Path(sys.argv[1])) if sys.argv[1:] else ()):
        print(row, flush=True)
