from tiling_tui.core.source import decode
from tiling_tui.probe.original import RESULT_FIELDS, read_answer
from tiling_tui.probe.processes import ProgramRun

SEEDS = [
    b'log\n{"status": "ok", "result": {"block_dim": 8, "tile_num": 8, "buf_num": 2, "tile_length": 128}}',
    b"status: ok\nbase_m = 128, base_n = 256\nsingle_core_m (rows): 1,024\n",
    b"unsat\n",
]


def feed(data: bytes) -> None:
    for problem_type in RESULT_FIELDS:
        read_answer(ProgramRun("exited", 0, decode(data)), problem_type)
