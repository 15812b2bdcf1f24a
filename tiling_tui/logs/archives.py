"""Opens what the standard library can unpack, as streams. No member is written out under its own name."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import IO, Any, Literal

Packing = Literal["gzip", "bz2", "lzma", "tar", "zip", "other"]
ArchiveMember = tuple[str, IO[bytes] | Exception | None]
"""Its name, which is empty for a compressed file's only content. Then its bytes, why not, or None for a link."""

_MARKS: dict[Packing, bytes] = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](?:1AY|\x17rE)",
    "lzma": rb"\xfd7zXZ|\x5d\0\0.\0",
    "zip": rb"PK(?:\x03\x04|\x05\x06)",
    "tar": rb".{257}ustar[\0 ]",
    "other": rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18|\x1f\x9d|LZIP\x01|\x89LZO",
}


def packing_of(head: bytes) -> Packing | None:
    return next((packing for packing, mark in _MARKS.items() if re.match(mark, head, re.DOTALL)), None)


def members(packing: Packing, stream: Any, on_disk: Path | None) -> Iterator[ArchiveMember]:
    """`stream` need only be read forwards. `on_disk` is the same bytes as a file, where there is one."""
    if packing == "tar":
        import tarfile

        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for entry in archive:
                if not entry.isdir():
                    yield entry.name, archive.extractfile(entry) if entry.isfile() else None
    elif packing == "zip" and on_disk:
        yield from _zipped(on_disk)
    elif packing == "zip":
        import shutil
        import tempfile

        with tempfile.TemporaryFile() as copy:  # Its index is at its end.
            shutil.copyfileobj(stream, copy)
            yield from _zipped(copy)
    else:
        with import_module(packing).open(stream, "rb") as content:
            yield "", content


def _zipped(file: Path | IO[bytes]) -> Iterator[ArchiveMember]:
    import zipfile

    with zipfile.ZipFile(file) as archive:
        for entry in (entry for entry in archive.infolist() if not entry.is_dir()):
            try:
                content = archive.open(entry)
            except (RuntimeError, zipfile.BadZipFile) as error:
                yield entry.filename, error
            else:
                with content:
                    yield entry.filename, content
