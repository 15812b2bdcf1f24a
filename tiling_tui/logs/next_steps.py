"""The fixes of log rules that depend on what was seen."""

import time
from collections.abc import Iterator
from dataclasses import replace

from tiling_tui.base.findings import Finding, Fix
from tiling_tui.base.text import text
from tiling_tui.logs.plogs import Plog

_JOIN = text("logs.fix.join")


def find_plog(found: Finding) -> Iterator[Fix]:
    pid = found.facts.get("pid")
    if isinstance(pid, int):
        yield Fix(text("logs.fix.plog_of_pid", pid=pid), commands=(f"tiling-tui diagnose --pid {pid}",))
    else:
        search = "grep -rn -e errorStr -e kernel_name -e tilingKey ~/ascend/log/debug/plog/"
        yield Fix(text("logs.fix.plog"), commands=("tiling-tui diagnose", search))


def read_plog(plog: Plog) -> Fix:
    written = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(plog.modified))
    title = text("logs.fix.read_plog", pid=plog.pid, time=written, size=plog.size)
    return Fix(title, commands=(f"tiling-tui diagnose --pid {plog.pid}",))


def join_input(logs: str, _: Finding) -> Iterator[Fix]:
    """`logs` is as it would be typed in a shell."""
    yield Fix(_JOIN, commands=(f"tiling-tui diagnose {logs} --input input.json",))


def without_join_command(found: Finding) -> Finding:
    """For the app, which has a key for it."""
    return replace(found, fixes=tuple(fix for fix in found.fixes if fix.title != _JOIN))


def shrink_block(found: Finding) -> Iterator[Fix]:
    needed, available = found.facts.get("bytes_needed"), found.facts.get("bytes_available")
    if isinstance(needed, int) and isinstance(available, int) and needed > available:
        yield Fix(text("logs.fix.shrink_to", needed=needed, available=available, percent=available * 100 // needed))
    else:
        yield Fix(text("logs.fix.shrink"))
