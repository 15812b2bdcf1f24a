import tempfile
from pathlib import Path

from tests.probe.made_up_elf import made_up_elf
from tiling_tui.probe.binaries import inspect_binary
from tiling_tui.probe.machine import HostMachine
from tiling_tui.probe.system import System
from tiling_tui.render.plain_text import findings_text

SEEDS = [
    made_up_elf("aarch64", ("GLIBC_2.17", "GLIBC_2.38", "GLIBCXX_3.4.32"), ("libc.so.6", "libz3.so"), "$ORIGIN/lib"),
    made_up_elf("aarch64"),
    made_up_elf("x86_64"),
]


def feed(data: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "tiling_solver")
        program.write_bytes(data)
        findings_text(inspect_binary(str(program), System("aarch64", "2.28"), HostMachine(Path(folder), {})).findings)
