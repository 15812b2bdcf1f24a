"""Opens users' files, within a size limit."""

import os
from pathlib import Path
from typing import BinaryIO

from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source, source_from

PROBLEM_LIMIT = 2**20
HOST_CODE_LIMIT = 4 * 2**20

_BINARY_KINDS = (
    (b"PK\x03\x04", "workbook"),
    (b"\xd0\xcf\x11\xe0", "workbook"),
    (b"\x1f\x8b", "binary"),
    (b"\x7fELF", "binary"),
    (b"%PDF", "binary"),
    (b"\x89PNG", "binary"),
)
_FAILURES: dict[type, str] = {FileNotFoundError: "missing", IsADirectoryError: "folder", PermissionError: "denied"}


class UnusableFile(Exception):
    def __init__(self, reason: Finding) -> None:
        super().__init__(reason)
        self.finding = reason


def open_file(path: str | Path) -> BinaryIO:
    try:
        return open(os.path.expanduser(path), "rb")
    except (OSError, ValueError) as error:
        raise UnusableFile(_unreadable(str(path), error)) from None


def read_file(path: str | Path, limit: int = PROBLEM_LIMIT) -> Source:
    with open_file(path) as stream:
        return read_stream(stream, str(path), limit)


def read_stream(stream: BinaryIO, name: str, limit: int = PROBLEM_LIMIT) -> Source:
    try:
        data = stream.read(limit + 1)
    except OSError as error:
        raise UnusableFile(_unreadable(name, error)) from None
    if refusal := not_text(name, data) or (too_large(name, limit) if len(data) > limit else None):
        raise UnusableFile(refusal)
    return source_from(name, data)


def too_large(name: str, limit: int) -> Finding:
    return finding("input-too-large", {"file": name, "limit": limit})


def not_text(name: str, head: bytes) -> Finding | None:
    kind = next((kind for mark, kind in _BINARY_KINDS if head.startswith(mark)), None)
    return finding("input-unreadable", {"file": name}, variant=kind) if kind else None


def _unreadable(name: str, error: Exception) -> Finding:
    facts = {"file": name, "reason": getattr(error, "strerror", None) or str(error)}
    return finding("input-unreadable", facts, variant=_FAILURES.get(type(error)))
