"""An example of kind `calls` is a list of setter calls, or a table with `calls` and perhaps `soc` and `api`."""

from typing import Any

from tiling_tui.base.findings import Finding
from tiling_tui.jobs.check_calls import check_calls


def run(content: Any) -> tuple[Finding, ...]:
    return check_calls(content if isinstance(content, dict) else {"calls": content}).findings
