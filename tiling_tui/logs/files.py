"""Turns files, folders, streams and pastes into chunks of bytes."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple

from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source, wide_encoding
from tiling_tui.logs.blocks import BLOCK_BYTES

_GZIP = b"\x1f\x8b"
_OTHER_ARCHIVES = (b"PK\x03\x04", b"\xfd7zXZ", b"BZh91AY", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!\x1a")
_PROGRAM = b"\x7fELF"
_SOURCE_SUFFIXES = (".py", ".sh", ".c", ".cc", ".cpp", ".h", ".hpp", ".asc", ".toml", ".cmake")
"""Source code quotes the very messages that the rules look for."""


class Stream(NamedTuple):
    """A log that is already open, such as standard input."""

    name: str
    stream: IO[bytes]


Log = Path | Source | Stream


class LogFile:
    """One log, read once. Afterwards `trouble` says why it could not be read to its end."""

    def __init__(self, log: Log, *, named: bool = True) -> None:
        self._log = Stream(log.name, BytesIO(log.text.encode(errors="replace"))) if isinstance(log, Source) else log
        self._named = named
        self.name = str(log) if isinstance(log, Path) else log.name
        self.size = _size(self._log)
        """In bytes as stored; None for a pipe."""
        self.bytes_read = 0
        self.trouble: Finding | None = None
        self.is_text = False

    def chunks(self) -> Iterator[bytes]:
        try:
            with self._log.open("rb") if isinstance(self._log, Path) else nullcontext(self._log.stream) as stream:
                yield from self._unpacked(_Counted(stream, self))
        except (EOFError, zlib.error, gzip.BadGzipFile):
            self._complain("damaged")
        except FileNotFoundError:
            self._complain("missing")
        except (OSError, ValueError) as error:
            self._complain(None, getattr(error, "strerror", None) or str(error))

    def _unpacked(self, stream: "_Counted") -> Iterator[bytes]:
        if stream.head.startswith(_GZIP):
            self.is_text = True
            yield from _gunzipped(stream)
        elif stream.head.startswith(_OTHER_ARCHIVES):
            self._complain("archive")
        elif stream.head.startswith(_PROGRAM) and self._named:
            self._complain("program")
        elif self._named or b"\0" not in stream.head[:256] or wide_encoding(stream.head):
            self.is_text = True
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")

    def _complain(self, variant: str | None, reason: str | None = None) -> None:
        facts = {"file": self.name} | ({"reason": reason} if reason else {})
        self.trouble = finding("log-unreadable", facts, variant=variant)


def log_files(logs: Iterable[Log]) -> list[LogFile]:
    files = []
    for log in logs:
        if isinstance(log, Path) and os.path.isdir(log):
            files += [LogFile(path, named=False) for path in _files_under(log)]
        else:
            files.append(LogFile(log))
    return files


class _Counted:
    """A stream whose first bytes can be looked at, and which tells its file how far it has been read."""

    def __init__(self, stream: IO[bytes], file: LogFile) -> None:
        self._stream, self._file = stream, file
        self.head = self._unread = stream.read(BLOCK_BYTES)

    def read(self, size: int = -1, /) -> bytes:
        # A terminal would wait for a second Ctrl+D if it were read again after its end.
        has_ended = len(self.head) < BLOCK_BYTES
        data = self._unread[:size] or (b"" if has_ended else self._stream.read(size))
        self._unread = self._unread[size:]
        self._file.bytes_read += len(data)
        return data

    def seek(self, offset: int, /) -> int:
        raise OSError("a log is read only forwards")


def _gunzipped(stream: _Counted) -> Iterator[bytes]:
    """A file that was cut short still gives all that it holds, before the error."""
    chunk = bytearray()
    try:
        with gzip.GzipFile(fileobj=stream, mode="rb") as unpacked:
            while part := unpacked.read1(BLOCK_BYTES - len(chunk)):
                chunk += part
                if len(chunk) == BLOCK_BYTES:
                    yield bytes(chunk)
                    chunk.clear()
    except (EOFError, zlib.error, gzip.BadGzipFile):
        yield bytes(chunk)
        raise
    yield bytes(chunk)


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            path = Path(parent, name)
            if not name.startswith(".") and path.suffix not in _SOURCE_SUFFIXES and os.path.isfile(path):
                yield path


def _size(log: Path | Stream) -> int | None:
    if isinstance(log, Path):
        return os.path.getsize(log) if os.path.isfile(log) else None
    return log.stream.getbuffer().nbytes if isinstance(log.stream, BytesIO) else None
