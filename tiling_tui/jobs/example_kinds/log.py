"""`log`: the text of a log, or a table with `text` or `files` and perhaps an `input` to join it to."""

from pathlib import Path
from typing import Any

from tiling_tui.base.findings import Finding
from tiling_tui.base.source import source_from
from tiling_tui.jobs.diagnose import diagnose
from tiling_tui.logs.files import Log


def run(content: Any) -> tuple[Finding, ...]:
    table = content if isinstance(content, dict) else {"text": content}
    logs: list[Log] = [Path(str(name)) for name in table.get("files", ())]
    if "text" in table:
        logs.append(source_from("example.log", str(table["text"])))
    return diagnose(logs, given=table.get("input")).findings
