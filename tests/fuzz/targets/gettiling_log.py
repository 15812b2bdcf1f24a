"""CANN's log of a GetTiling."""

from pathlib import Path

from tiling_tui.cann.gettiling.log_reader import LogReader
from tiling_tui.core.source import decode
from tiling_tui.render.plain_text import findings_text

SEEDS = [
    (Path(__file__).parents[3] / "examples" / "gettiling.log").read_bytes(),
    b"l1Size = 1048576\nMatmulTiling: baseM = 128\nMatmulTiling: baseN = 256\nMatmulTiling: baseK = 64\n"
    b"Set Single M: 16\nSet Single N: 32\nSet Single K: 64\nml0/nl0/kl0 is zero\nCannot deduce tiling params\n",
]


def feed(data: bytes) -> None:
    reader = LogReader()
    for number, line in enumerate(decode(data).split("\n"), 1):
        reader.feed(number, line)
    findings_text(reader.findings())
