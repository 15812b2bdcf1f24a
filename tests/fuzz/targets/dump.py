"""Printed TCubeTilings, and the guess at what a paste holds."""

from pathlib import Path

from tiling_tui.cann.hostcode.dump import read_dump
from tiling_tui.core.source import source_from
from tiling_tui.inputs.kinds import identify
from tiling_tui.inputs.problem import read_problem

SEEDS = [
    (Path(__file__).parents[3] / "examples" / "tiling_dump.txt").read_bytes(),
    b"tiling.M = 64\ntiling.N = 64\ntiling.Ka = 64\ntiling.singleCoreM = 64\ntiling.baseM = 64\ntiling.dbL0C = 1\n",
    b'{"soc": "910B3", "a_dtype": "int8", "usedCoreNum": 40, "M": 1, "singleCoreM": 16, "baseM": 16, "isBias": true}',
    b"l1Size = 1048576, ubSize: 262144, baseM 16 baseN 16 baseK 16 depthA1 1 depthB1 1 shareL1Size 1024",
]


def feed(data: bytes) -> None:
    source = source_from("<paste>", data)
    identify(source)
    read_problem(read_dump(source, None, {}).document, with_fixes=False)
