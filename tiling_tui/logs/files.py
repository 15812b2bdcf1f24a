"""Turns files, folders, archives, streams and pastes into chunks of bytes. What is not read is named."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from io import BytesIO
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple, cast

from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source, wide_encoding
from tiling_tui.logs.archives import Packing, members, packing_of
from tiling_tui.logs.blocks import BLOCK_BYTES

SOURCE_SUFFIXES = (".py", ".sh", ".c", ".cc", ".cpp", ".cppm", ".cce", ".h", ".hpp", ".asc", ".toml", ".cmake")
"""Source code quotes the very messages that the rules look for."""
DEEPEST_PACKING = 8
_PROGRAM = b"\x7fELF"
_CONTROL = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_MOST_NAMED, _MOST_LISTED = 6, 256


class Stream(NamedTuple):
    """A log that is already open, such as standard input."""

    name: str
    stream: IO[bytes]
    size: int | None = None


Log = Path | Source | Stream


class Part(NamedTuple):
    """A file of text, perhaps within an archive. Its chunks must be used before the next part is asked for."""

    name: str
    chunks: Iterator[bytes]


class Trouble(NamedTuple):
    kind: str
    """A variant of `log-unreadable`, or of `log-skipped` for what was left out on purpose."""
    name: str
    reason: str | None = None


class LogFile:
    """One file, read once. Afterwards `troubles` says what in it was not read to its end."""

    def __init__(self, log: Log, *, named: bool = True, trouble: Trouble | None = None) -> None:
        self.log = Stream(log.name, BytesIO(log.text.encode(errors="replace"))) if isinstance(log, Source) else log
        self.named = named
        self.name = str(log) if isinstance(log, Path) else log.name
        self.troubles = [trouble] if trouble else []
        self.size = 0 if trouble else _size(self.log)
        """In bytes as stored; None for a pipe."""
        self.bytes_read = 0
        self.has_text = False

    def parts(self) -> Iterator[Part]:
        if self.troubles:
            return
        try:
            with self.log.open("rb") if isinstance(self.log, Path) else nullcontext(self.log.stream) as stream:
                reader = _Reader(stream, self.name, self._count)
                yield from self._parts(reader, named=self.named, depth=0)
                self.troubles += filter(None, [stream.trouble] if isinstance(stream, _Reader) else [])
        except FileNotFoundError:
            self.troubles.append(Trouble("missing", self.name))
        except (OSError, ValueError) as error:
            self.troubles.append(_failure(self.name, error))

    def _parts(self, reader: "_Reader", *, named: bool, depth: int) -> Iterator[Part]:
        if packing := packing_of(reader.head):
            yield from self._unpacked(reader, packing, named=named, depth=depth + 1)
        elif reader.head.startswith(_PROGRAM) and named:
            self.troubles.append(Trouble("program", reader.name))
        elif reader.head.startswith(_PROGRAM) or (_is_binary(reader.head) and not named):
            self.troubles.append(Trouble("binary", reader.name))
        else:
            self.has_text = True
            yield Part(reader.name, _without_leading_zeros(iter(lambda: reader.read(BLOCK_BYTES), b"")))
        self.troubles += filter(None, [reader.trouble])

    def _unpacked(self, reader: "_Reader", packing: Packing, *, named: bool, depth: int) -> Iterator[Part]:
        if packing == "other" or depth > DEEPEST_PACKING:
            self.troubles.append(Trouble("archive" if packing == "other" else "nested", reader.name))
            return
        on_disk = self.log if depth == 1 and isinstance(self.log, Path) and self.log.is_file() else None
        try:
            for member, content in members(packing, reader, on_disk):
                name = f"{reader.name}/{member.removeprefix('./')}" if member else reader.name
                if isinstance(content, Exception):
                    self.troubles.append(_failure(name, content))
                elif kind := _left_out(PurePath(member)) if content else "special":
                    self.troubles.append(Trouble(kind, name))
                elif content:
                    inner = _Reader(content, name)
                    yield from self._parts(inner, named=named and not member, depth=depth)
        except Exception as error:  # Each format's reader has errors of its own, and raises others for bad data too.
            self.troubles.append(_failure(reader.name, error))

    def _count(self, size: int) -> None:
        self.bytes_read += size


def log_files(logs: Iterable[Log]) -> list[LogFile]:
    files: list[LogFile] = []
    visited: set[tuple[int, int]] = set()
    for log in logs:
        files += _files_under(log, visited) if isinstance(log, Path) and os.path.isdir(log) else [LogFile(log)]
    return files


def first_chunks(logs: Iterable[Log], wanted: Callable[[str], object]) -> tuple[list[Log], Iterator[bytes]]:
    """The logs, still unread, and the start of each text in them. In a folder only the `wanted` names are opened."""
    kept: list[Log] = []
    starts: list[Log] = []
    for log in map(_opened_if_a_pipe, logs):
        if isinstance(log, Stream):
            size, reader = _size(log), _Reader(log.stream, log.name)
            kept.append(Stream(log.name, cast(IO[bytes], reader), size))
            starts.append(Stream(log.name, BytesIO(reader.head)))
        else:
            kept.append(log)
            starts.append(log)
    files = (file for file in log_files(starts) if file.named or wanted(file.name))
    return kept, (next(part.chunks, b"") for file in files for part in file.parts())


def _opened_if_a_pipe(log: Log) -> Log:
    with suppress(OSError, ValueError):
        if isinstance(log, Path) and log.is_fifo():
            return Stream(str(log), log.open("rb"))
    return log


def unread_findings(files: Iterable[LogFile]) -> list[Finding]:
    """A warning for each file that could not be read, and one for each kind of file that was left out."""
    findings: list[Finding] = []
    skipped = defaultdict[str, list[str]](list)
    for kind, name, reason in dict.fromkeys(trouble for file in files for trouble in file.troubles):
        if kind in ("source", "binary", "hidden", "special"):
            skipped[kind].append(name)
        elif len(findings) < _MOST_NAMED:
            facts = {"file": name} | ({"reason": reason} if reason else {})
            findings.append(finding("log-unreadable", facts, variant=kind))
        else:
            skipped["unreadable"].append(name)
    for kind, names in skipped.items():
        shown = [*names[:_MOST_NAMED], *(["..."] if len(names) > _MOST_NAMED else [])]
        listed = {"count": len(names), "first_files": shown, "files": names[:_MOST_LISTED]}
        findings.append(finding("log-skipped", listed, variant=kind))
    return findings


class _Reader:
    """A stream whose first bytes can be looked at. One that breaks off still gives all that it holds."""

    def __init__(self, stream: Any, name: str, count: Callable[[int], None] | None = None) -> None:
        self.name, self._count = name, count
        self.trouble: Trouble | None = None
        self._read_some = getattr(stream, "read1", stream.read)
        self._has_ended = False  # A terminal would wait for a second Ctrl+D if it were read again after its end.
        self.head = self._fill(BLOCK_BYTES)
        self._unread = BytesIO(self.head)

    def read(self, size: int = BLOCK_BYTES, /) -> bytes:
        data = self._unread.read(size)
        return data + self._fill(size - len(data))

    def _fill(self, size: int) -> bytes:
        parts = []
        while size > 0 and not self._has_ended:
            try:
                part = self._read_some(size)
            except Exception as error:  # As in `_unpacked`.
                self.trouble = _failure(self.name, error)
                part = b""
            parts.append(part)
            size, self._has_ended = size - len(part), not part
            if self._count:
                self._count(len(part))
        return b"".join(parts)


def _failure(name: str, error: Exception) -> Trouble:
    if reason := getattr(error, "strerror", None):
        return Trouble("failed", name, reason)
    is_refusal = isinstance(error, RuntimeError | ValueError | ImportError)  # Such as a zip file's password.
    return Trouble("failed", name, str(error).replace("\n", " ")[-80:]) if is_refusal else Trouble("damaged", name)


def _without_leading_zeros(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A log that was emptied while its writer held it open starts with a hole."""
    for chunk in chunks:
        if text := chunk.lstrip(b"\0") if chunk.startswith(bytes(4)) else chunk:
            yield text
            break
    yield from chunks


def _is_binary(head: bytes) -> bool:
    sample = head.lstrip(b"\0")[:1024]
    return len(_CONTROL.findall(sample)) * 50 > len(sample) and not wide_encoding(head)


def _left_out(path: PurePath) -> str | None:
    return "hidden" if path.name.startswith(".") else "source" if path.suffix in SOURCE_SUFFIXES else None


def _files_under(folder: Path, visited: set[tuple[int, int]]) -> Iterator[LogFile]:
    """Links are followed, and what several of them lead to is read once."""
    waiting = [folder]
    while waiting:
        path = waiting.pop()
        try:
            status = path.stat()
            is_folder, kind = path.is_dir(), None if path == folder else _left_out(path)
            if kind == "hidden" or (not is_folder and (kind or not path.is_file())):
                yield LogFile(path, trouble=Trouble(kind or "special", str(path)))
            elif (status.st_dev, status.st_ino) not in visited:
                visited.add((status.st_dev, status.st_ino))
                if is_folder:
                    waiting += sorted(path.iterdir(), key=lambda one: (os.path.isdir(one), one.name), reverse=True)
                else:
                    yield LogFile(path, named=False)
        except OSError as error:
            yield LogFile(path, trouble=_failure(str(path), error))


def _size(log: Path | Stream) -> int | None:
    if isinstance(log, Path):
        return os.path.getsize(log) if os.path.isfile(log) else None
    return log.stream.getbuffer().nbytes if isinstance(log.stream, BytesIO) else log.size
