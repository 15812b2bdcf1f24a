from tiling_tui.core.source import source_from
from tiling_tui.inputs.problem import read_problem
from tiling_tui.render.documents import finding_document, json_text

SEEDS = [
    b"""Layer 3
```json
{"id": 1, "type": "matmul", "M": "1,024", "N": 640, "K": 256, // depth
 "a_dtype": "torch.half", "has_bias": true, "soc": "910B3", "L0C_SIZE": "128 KiB", "UB_SIZE": 192,
 "fixed": {"baseM": 128, "schedule": "static"}, "require": ["M % base_m == 0", "base_n / 2 = 64"],
 "ub_buffers": [{"name": "c", "bytes": "base_m * base_n * 4", "count": 2}], "tiling": {"Ka": 256, "isBias": 1}}
```""",
    "｛“type”：“vector”，“total_length”：２**20，'ops': ('TEXP',), temp_buf_dtypes: 'fp32 fp16'｝".encode(),
    b"{type: pdist, rows: 1.024, cols: 4K, cols: 1e3, p: inf, timeout_ms: 30 s, aiv_core_num: 8, UB_SIZE: 262144}",
]


def feed(data):
    reading = read_problem(source_from("input.json", data))
    json_text([finding_document(found) for found in reading.findings])
