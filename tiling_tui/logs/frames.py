"""Finds the user's own line in a tool's stack, and that line's text when the file is at hand."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from operator import eq
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tiling_tui.core.findings import Evidence
from tiling_tui.core.rulebook_files import compiled
from tiling_tui.core.source import source_from

_LARGEST_SOURCE = 4 * 2**20
_MOST_FOLDERS = 2000
_FRAME = r"""(?<![^\s\["'`(])([^\s\[\]"'`():,]{1,400}\.(?:asc|cce|cppm?|cc|cxx|c|hpp|h|py))(?::|", line )(\d{1,7})\b"""
_NOT_THE_USERS = (
    r"ASCEND_HOME_PATH|ascend-toolkit/|/Ascend/(?:latest|cann[\w.-]*|compiler|toolkit)/|/(?:aarch64|x86_64)-linux/"
    r"|tikcpp/|tikcfw/|tikicpulib/|cpudebug/|/asc/(?:impl|include)/|/(?:basic|adv|highlevel)_api/|/include/pto/"
    r"|^/usr/(?:include|lib)|-packages/|sysdeps/|/csu/|/nptl/"
    r"|(?:^|/)(?:(?:inner_)?kernel_(?:operator|tpipe|tquebind|tensor|event|common|utils|log)\w*|kern_fwk|pto_tile)\."
)


class StackFrame(NamedTuple):
    file: str
    line: int
    position: int


def own_frame(text: str) -> StackFrame | None:
    """The first `file:line` in a line of a log that is outside CANN's headers and the system's."""
    frames = (StackFrame(found[1], int(found[2]), found.start()) for found in compiled(_FRAME).finditer(text))
    return next((frame for frame in frames if not compiled(_NOT_THE_USERS).search(frame.file)), None)


def source_line(file: str, line: int, folders: Sequence[Path]) -> Evidence | None:
    """The code may have been built elsewhere, so under `folders` the file whose path ends most alike stands in."""
    for path in (*filter(None, (_most_alike(PurePosixPath(file), folder) for folder in folders)), Path(file)):
        try:
            if path.is_file() and path.stat().st_size <= _LARGEST_SOURCE:
                quoted = source_from(str(path), path.read_bytes()).evidence(line)
                return quoted if quoted.text else None
        except (OSError, ValueError):
            continue
    return None


def _most_alike(logged: PurePosixPath, folder: Path) -> Path | None:
    """None when two are equally alike, as a project's host and kernel files often are by name alone."""
    namesakes = [(_shared_ending(logged, path), path) for path in _named(logged.name, folder)]
    best = [path for shared, path in namesakes if shared == max(namesakes)[0]]
    return best[0] if len(best) == 1 else None


def _named(name: str, folder: Path) -> Iterator[Path]:
    for parent, folders, names in islice(os.walk(folder), _MOST_FOLDERS):
        folders[:] = [inner for inner in folders if not re.match(r"\.|build", inner)]
        if name in names:
            yield Path(parent, name)


def _shared_ending(logged: PurePosixPath, path: Path) -> int:
    return len(list(takewhile(bool, map(eq, reversed(logged.parts), reversed(path.parts)))))
