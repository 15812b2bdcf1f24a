from tiling_tui.core.control import Control
from tiling_tui.core.source import source_from
from tiling_tui.jobs.solve import solve
from tiling_tui.render.documents import json_text, report_document

SEEDS = [
    b'{"type": "vector", "soc": "910B3", "total_length": "1..40", "tolerance": 0.2, "ops": ["Add"]}',
    b'{"type": "matmul", "M": [1, 16, 100], "N": 64, "K": 64, "require": ["round_up(M, 16) >= base_m"]}',
    b'{"type": "reduce", "rows": "2..9", "cols": 1000, "soc": "310P3", "fixed": {"buf_num": 2}}',
]
MUTATIONS = 60


def feed(data):
    control = Control()
    control.set_limit(1000)
    json_text(report_document(solve(source_from("input.json", data), control=control)))
