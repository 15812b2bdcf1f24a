"""An example that is text for `check`: host code or a dump, alone or in a table with its `soc` and values to `set`."""

from collections.abc import Mapping
from typing import Any

from tiling_tui.base.chips import find_chip
from tiling_tui.base.findings import Finding
from tiling_tui.base.source import source_from
from tiling_tui.jobs.check import check


def run(content: str | Mapping[str, Any]) -> tuple[Finding, ...]:
    table: Mapping[str, Any] = {"text": content} if isinstance(content, str) else content
    source = source_from("example", table.get("text", ""))
    return check(source, chip=find_chip(table.get("soc", "")), values=table.get("set")).findings
