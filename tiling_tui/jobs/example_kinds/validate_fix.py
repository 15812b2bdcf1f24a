"""An example that is a problem for `validate --fix`."""

from collections.abc import Mapping, Sequence
from typing import Any

from tiling_tui.base.findings import Finding
from tiling_tui.jobs.validate import validate


def run(content: Mapping[str, Any]) -> Sequence[Finding]:
    return validate(content, fix=True).findings
