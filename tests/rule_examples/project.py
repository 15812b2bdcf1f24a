"""An example that changes a small, correct operator, and checks it as a batch document says."""

import shutil
import tempfile
from pathlib import Path

from tiling_tui.jobs.project import check_project_document

OPERATOR = Path(__file__).parents[2] / "benchmarks/cases/projects/copy_all"


def run(content):
    document = dict(content)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(OPERATOR, Path(scratch, "op")))
        host = folder / "op_host/copy_all.cpp"
        if change := document.pop("change", None):
            host.write_text(host.read_text(encoding="utf-8").replace(*change), encoding="utf-8")
        if link := document.pop("link", None):
            (folder / link).symlink_to(OPERATOR / "op_host/copy_all.cpp")
        for number in range(document.pop("empty_headers", 0)):
            (folder / f"{number}.h").touch()
        if (size := document.pop("size", None)) is not None:
            document["tensors"] = {"x": [size], "y": [size]}
        return check_project_document({"project": str(folder), "fixes": False, **document}).findings
