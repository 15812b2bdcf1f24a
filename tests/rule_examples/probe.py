"""`probe = "pasted text"`, or a table: `paste` and `device`; or `files` of a made-up host and a `binary`'s content.

No file is made executable, so an example never runs anything.
"""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tiling_tui.core.findings import Finding
from tiling_tui.core.source import source_from
from tiling_tui.jobs.probe import probe
from tiling_tui.probe.gathering import Limits
from tiling_tui.probe.machine import HostMachine


def run(content: str | Mapping[str, Any]) -> Iterable[Finding]:
    example: Mapping[str, Any] = {"paste": content} if isinstance(content, str) else content
    if "paste" in example:
        return probe(source_from("example", example["paste"]), device=example.get("device")).findings
    with tempfile.TemporaryDirectory() as folder:
        machine = HostMachine(Path(folder), {})
        for name, text in example.get("files", {}).items():
            _write(machine, name, text)
        binary = str(_write(machine, "/tiling_solver", example["binary"])) if "binary" in example else None
        return probe(binary=binary, machine=machine, limits=Limits(cpu=0)).findings


def _write(machine: HostMachine, name: str, text: str) -> Path:
    path = machine.root.joinpath(*(part for part in name.split("/") if part != ".."))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
