"""Tells an operator project from other inputs, and lists its sources, without parsing any."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import decode

HALVES = ("op_host", "op_kernel")
UNIT_SUFFIXES = (".cpp", ".cc", ".cxx", ".asc", ".cce")
SOURCE_SUFFIXES = (*UNIT_SUFFIXES, ".h", ".hpp", ".inc")
STALE_FOLDERS = frozenset({"build", "build_out", "cmake", "framework", "op_api", "out", "output", "third_party"})
TEST_FOLDERS = frozenset({"test", "tests", "examples"})

MAX_ENTRIES = 50_000
MAX_FILE_BYTES = 4 << 20

_NOT_CODE = re.compile(r"""/\*.*?(?:\*/|\Z)|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL)
ENTRY = re.compile(r"\b__global__\b[^;{}]{0,200}?\bvoid\b[\s\w]{0,80}?\b(\w+)\s*\([^;{}]{0,4000}\{")
LAUNCH = re.compile(r"\b(\w+)\s*(?:<[^;{}()]{0,200}?>\s*)?<<<|\bACLRT_LAUNCH_KERNEL\s*\(\s*(\w+)")
MAIN = re.compile(r"\b(?:int|int32_t)\s+main\s*\(")


class UnusableProject(Exception):
    """The project, or what was asked of it, cannot be checked."""

    def __init__(self, why: Finding) -> None:
        super().__init__(why.cause)
        self.finding = why


def code_of(text: str) -> str:
    """The text with comments and literals blanked, and every position kept."""
    return _NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def is_launch_source(text: str) -> bool:
    """Whether this one text holds a kernel and its launch."""
    code = code_of(text) if "__global__" in text else ""
    return bool(ENTRY.search(code) and LAUNCH.search(code) and MAIN.search(code))


def holds_project(path: Path) -> bool:
    """A file inside an operator stands for that operator, unless it is host code with a GetTiling call of its own."""
    try:
        if path.is_dir():
            return path.name in HALVES or any(
                "op_kernel/" in name or (name.endswith(UNIT_SUFFIXES) and "__global__" in _head(path / name))
                for name in source_names(path, [])
            )
        if not path.name.endswith(SOURCE_SUFFIXES) or not path.is_file():
            return False
        text = _head(path)
    except (OSError, UnusableProject):
        return False
    if re.search(r"\bGetTiling\s*\(", text):
        return is_launch_source(text)
    return "__global__" in text or project_root(path) != path.parent


def project_root(path: Path) -> Path:
    """The folder that holds `op_host` and `op_kernel` where the path is inside one; else the nearest folder."""
    for inner in (path, *path.parents)[:4] + (path.absolute(), *path.absolute().parents)[:4]:
        if inner.name in HALVES and all((inner.parent / half).is_dir() for half in HALVES):
            return inner.parent
    return path if path.is_dir() else path.parent


def source_names(root: Path, skipped: list[Finding], *, deep: bool = True) -> Iterator[str]:
    """Shallow files first. Stale and hidden folders are passed over, and no link is followed out of the root."""
    real_root, folders, entries = root.resolve(), [""], 0
    for folder in folders:
        try:
            listed = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError as error:
            skipped.append(skipped_source(folder or str(root), "unreadable", reason=error.strerror))
            continue
        entries += len(listed)
        if entries > MAX_ENTRIES:
            raise too_large(root, "entries", MAX_ENTRIES)
        for entry in listed:
            name, is_source = posixpath.join(folder, entry.name), entry.name.endswith(SOURCE_SUFFIXES)
            if entry.name.startswith(".") or entry.name in STALE_FOLDERS:
                continue
            if entry.is_symlink() and not Path(os.path.realpath(entry.path)).is_relative_to(real_root):
                if is_source or os.path.isdir(entry.path):
                    skipped.append(skipped_source(name, "link"))
            elif entry.is_dir(follow_symlinks=False):
                folders += [name] if deep else []
            elif is_source and os.path.isfile(entry.path):
                yield name


def skipped_source(name: str, why: str, **facts: object) -> Finding:
    return finding("source-skipped", {"file": name, **facts}, variant=why)


def too_large(root: Path, what: str, limit: int) -> UnusableProject:
    return UnusableProject(finding("project-too-large", {"folder": str(root), "limit": limit}, variant=what))


def _head(path: Path) -> str:
    with path.open("rb") as file:
        return decode(file.read(MAX_FILE_BYTES))
