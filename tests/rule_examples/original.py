"""`original = { prints = "...", input = {...} }`: a stand-in for the original solver prints that text."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tiling_tui.core.findings import Finding
from tiling_tui.jobs.original import solve_with_original

_ADD = {"type": "vector", "total_length": 16384}


def run(content: Mapping[str, Any]) -> Iterable[Finding]:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "tiling_solver")
        program.write_text('#!/bin/sh\ncat "$0.txt"\n', encoding="utf-8")
        program.chmod(0o700)
        program.with_suffix(".txt").write_text(content["prints"], encoding="utf-8")
        return solve_with_original(content.get("input", _ADD), str(program)).findings
