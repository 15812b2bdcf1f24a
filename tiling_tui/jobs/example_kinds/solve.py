"""An example that is a problem to solve: a table, or the text of an input file."""

from collections.abc import Mapping
from typing import Any

from tiling_tui.base.findings import Finding
from tiling_tui.base.source import source_from
from tiling_tui.jobs.solve import solve


def run(content: str | Mapping[str, Any]) -> tuple[Finding, ...]:
    return solve(source_from("input.json", content) if isinstance(content, str) else content).findings
