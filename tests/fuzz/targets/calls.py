"""Lists of setter calls, through the verdict and its repairs."""

import json

from tiling_tui.core.source import source_from
from tiling_tui.jobs.check_calls import check_calls
from tiling_tui.render.documents import json_text, report_document

_TYPES = [["set_a_type", "GM", "ND", "int8", False], ["set_b_type", "TSCM", "NZ", "int8", True]]
_DOCUMENTS = [
    {"soc": "910B3", "calls": [["set_dim", 20], ["set_shape", 512, 512, 512], ["set_fix_split", 128, 256, -1]]},
    {"soc": "310P3", "calls": [*_TYPES, ["set_org_shape", 64, 100, 8, 9], ["set_buffer_space", 65536, -1, 256, 0]]},
    {
        "api": "MatmulApiTiling",
        "calls": [["SetShape", 96, 48, 64], ["get_tiling"], ["set_shape", {"m": 1, "n": 2, "k": 3}]],
    },
    {"id": 7, "calls": [["set_matmul_config_params", 1, False, "N_BUFFER_33"], ["set_single_shape", 640, 256, 128]]},
]
SEEDS = [json.dumps(document).encode() for document in _DOCUMENTS]


def feed(data: bytes) -> None:
    json_text(report_document(check_calls(source_from("calls.json", data))))
