"""The probe's one way to the files and variables of a host, so that a test can hand it a made-up one."""

import os
import platform
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from tiling_tui.core.source import decode

FILE_LIMIT = 2**20
_ARCH_NAMES = {"arm64": "aarch64", "amd64": "x86_64"}


class HostMachine(NamedTuple):
    root: Path
    environ: Mapping[str, str]

    def path(self, absolute: str) -> Path:
        return self.root / absolute.lstrip("/")

    def read(self, absolute: str) -> str:
        return read_text(self.path(absolute))

    def environ_with_libraries(self, folders: Iterable[Path]) -> dict[str, str]:
        """The user's own library path stays first."""
        entries = [self.environ.get("LD_LIBRARY_PATH", ""), *map(str, folders)]
        return {**self.environ, "LD_LIBRARY_PATH": ":".join(filter(None, entries))}


def host_arch() -> str:
    name = platform.machine().lower()
    return _ARCH_NAMES.get(name, name)


def this_machine() -> HostMachine:
    return HostMachine(Path("/"), dict(os.environ))


def read_text(path: Path) -> str:
    """Empty for whatever cannot be read. Pipes and devices are never opened, since they can block."""
    if not os.path.isfile(path):
        return ""
    try:
        with path.open("rb") as file:
            return decode(file.read(FILE_LIMIT))
    except OSError:
        return ""


def matching(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(folder.glob(pattern))
    except OSError:
        return []


def settings(content: str, separator: str = "=") -> dict[str, str]:
    """`key=value` lines, by lower-case key. The first of a repeated key counts."""
    pairs = (line.partition(separator) for line in reversed(content.splitlines()))
    return {key.strip().lower(): value.strip().strip("\"'") for key, found, value in pairs if found}
