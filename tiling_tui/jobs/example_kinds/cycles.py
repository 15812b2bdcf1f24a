"""An example that is a cycle query: the arguments of the `cycles` job."""

from collections.abc import Mapping, Sequence
from typing import Any

from tiling_tui.base.findings import Finding
from tiling_tui.jobs.cycles import cycles


def run(content: Mapping[str, Any]) -> Sequence[Finding]:
    return cycles(**content).findings
