"""A whole operator, with its files in one text. One case is followed, from the tiling function to the last core."""

import re
from pathlib import Path

from tiling_tui.cann.project.cases import Request, TensorRequest
from tiling_tui.core.source import decode
from tiling_tui.jobs.project import check_project
from tiling_tui.render.documents import json_text, report_document

_GELU = Path(__file__).parents[3] / "examples" / "gelu"
_NAME = re.compile(r"^//// (op_\w{1,10}/\w{1,20}\.(?:cpp|h))\n", re.MULTILINE)
_CASE = Request(tensors={"x": TensorRequest((100_003,), "float16")}, fixes=False, timeout_ms=5000)

SEEDS = [
    b"".join(f"//// {path.relative_to(_GELU)}\n".encode() + path.read_bytes() for path in sorted(_GELU.glob("op_*/*")))
]
MUTATIONS = 40


def feed(data):
    _, *parts = _NAME.split(decode(data))
    if files := dict(zip(parts[::2], parts[1::2], strict=True)):
        json_text(report_document(check_project(files, _CASE)))
