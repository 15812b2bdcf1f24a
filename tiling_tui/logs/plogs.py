"""Finds the logs that CANN keeps for each process on this host."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

_NAME = re.compile(r"plog-(\d+)_\w*\.log")


class Plog(NamedTuple):
    path: Path
    pid: int
    modified: float
    size: int


def plog_folders() -> list[Path]:
    """The one that CANN would write to now comes first. The job may have run with other variables, so all are tried."""
    named, work = os.environ.get("ASCEND_PROCESS_LOG_PATH"), os.environ.get("ASCEND_WORK_PATH")
    roots = [named, work and os.path.join(work, "log"), os.path.expanduser("~/ascend/log")]
    return list(dict.fromkeys(Path(root, part) for root in roots if root for part in ("debug/plog", "plog")))


def plogs_of(pids: Collection[int]) -> list[Plog]:
    """Oldest first, since a process's files roll over."""
    return sorted((plog for plog in _all_plogs() if plog.pid in pids), key=lambda plog: plog.path.name)


def newest_plogs(most: int = 5) -> list[Plog]:
    """The latest file of each process, newest first."""
    latest: dict[int, Plog] = {}
    for plog in sorted(_all_plogs(), key=lambda plog: (plog.modified, plog.path.name), reverse=True):
        latest.setdefault(plog.pid, plog)
    return list(latest.values())[:most]


def _all_plogs() -> Iterator[Plog]:
    for folder in plog_folders():
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        for name in names:
            if (found := _NAME.fullmatch(name)) and (plog := _plog(folder / name, int(found[1]))):
                yield plog


def _plog(path: Path, pid: int) -> Plog | None:
    try:
        status = path.stat()
    except OSError:  # CANN removes old files while it runs.
        return None
    return Plog(path, pid, status.st_mtime, status.st_size) if status.st_size else None
