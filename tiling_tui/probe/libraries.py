"""Finds shared libraries where the loader would, without running it."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tiling_tui.probe.machine import Machine, matching, read_text
from tiling_tui.probe.versions import newest

_LIBRARY_LIMIT = 64 * 2**20


def library_folders(machine: Machine, arch: str) -> list[Path]:
    configured = [
        line.partition("#")[0].strip()
        for file in (machine.path("/etc/ld.so.conf"), *matching(machine.path("/etc/ld.so.conf.d"), "*.conf"))
        for line in read_text(file).splitlines()
        if line.lstrip().startswith("/")
    ]
    # A multiarch system configures the folders of other architectures too.
    native = [f"/lib/{arch}-linux-gnu", f"/usr/lib/{arch}-linux-gnu"]
    ours = [folder for folder in configured if not re.search(r"-linux-gnu|32$", folder)]
    system = [*ours, *native, "/lib64", "/usr/lib64", "/lib", "/usr/lib"]
    chosen = filter(None, machine.environ.get("LD_LIBRARY_PATH", "").split(":"))
    return [*map(Path, chosen), *map(machine.path, system)]


def find_library(name: str, folders: Iterable[Path]) -> Path | None:
    return next((folder / name for folder in folders if os.path.isfile(folder / name)), None)


def libstdcxx_version(folders: Sequence[Path]) -> str | None:
    if not (library := find_library("libstdc++.so.6", folders)):
        return None
    try:
        with library.open("rb") as file:
            content = file.read(_LIBRARY_LIMIT)
    except OSError:
        return None
    return newest(version.decode() for version in re.findall(rb"GLIBCXX_([0-9.]{3,12})\0", content))
