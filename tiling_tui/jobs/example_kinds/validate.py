"""An example that is a problem, as a table or as the text of a file."""

from collections.abc import Mapping, Sequence
from typing import Any

from tiling_tui.base.findings import Finding
from tiling_tui.base.source import source_from
from tiling_tui.jobs.validate import validate


def run(content: str | Mapping[str, Any]) -> Sequence[Finding]:
    return validate(source_from("input.json", content) if isinstance(content, str) else content).findings
