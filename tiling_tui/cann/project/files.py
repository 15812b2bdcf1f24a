"""A project's source files: which are read, how includes find them, and what an edit does to their bytes."""

import difflib
import os
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path

from tiling_tui.core.findings import Edit, Evidence, Finding
from tiling_tui.core.source import Source, encoding_of, source_from
from tiling_tui.inputs.operator_folders import MAX_FILE_BYTES, skipped_source, source_names, too_large

MAX_FILES = 4_000
MAX_BYTES_READ = 64 << 20


class ProjectFiles:
    """Files are named by their path from the root, with `/`, and are read once, when first asked for."""

    def __init__(self, root: Path, names: Iterable[str], skipped: Iterable[Finding] = ()) -> None:
        self.root = root
        self.names = tuple(sorted(names))
        self.skipped = list(skipped)
        """A warning for each source that was left unread."""
        self._known = frozenset(self.names)
        self._content: dict[str, bytes] = {}
        self._sources: dict[str, Source] = {}

    @classmethod
    def under(cls, root: Path) -> "ProjectFiles":
        skipped: list[Finding] = []
        names = []
        for name in source_names(root, skipped):
            names.append(name)
            if len(names) > MAX_FILES:
                raise too_large(root, "files", MAX_FILES)
        return cls(root, names, skipped)

    @classmethod
    def around(cls, root: Path, named: list[Path]) -> "ProjectFiles":
        """A lone file may lie in a home folder, of which only its neighbours and their headers matter."""
        if (root / "op_kernel").is_dir():
            return cls.under(root)
        near = [*source_names(root, [], deep=False), *(path.name for path in named)]
        for folder in ("include", "inc"):
            near += [f"{folder}/{name}" for name in source_names(root / folder, []) if not (root / folder).is_symlink()]
        return cls(root, set(near))

    @classmethod
    def holding(cls, texts: Mapping[str, str]) -> "ProjectFiles":
        """Files that are on no disk, such as a paste."""
        files = cls(Path(), texts)
        files._content = {name: text.encode(errors="replace") for name, text in texts.items()}
        return files

    def content(self, name: str) -> bytes:
        if name not in self._content:
            try:
                with (self.root / name).open("rb") as file:
                    data = file.read(MAX_FILE_BYTES + 1)
            except OSError as error:
                self.skipped.append(skipped_source(name, "unreadable", reason=error.strerror))
                data = b""
            if len(data) > MAX_FILE_BYTES:
                self.skipped.append(skipped_source(name, "large", limit=MAX_FILE_BYTES))
                data = b""
            if sum(map(len, self._content.values())) + len(data) > MAX_BYTES_READ:
                raise too_large(self.root, "bytes", MAX_BYTES_READ)
            self._content[name] = data
        return self._content[name]

    def source(self, name: str) -> Source:
        if name not in self._sources:
            self._sources[name] = source_from(name, self.content(name))
        return self._sources[name]

    @property
    def opened(self) -> list[str]:
        return list(self._sources)

    def __contains__(self, name: str) -> bool:
        return name in self._known

    def line(self, name: str, number: int) -> str:
        lines = self.source(name).text.split("\n", number)
        return lines[number - 1] if 0 < number <= len(lines) else ""

    def evidence(self, name: str, number: int) -> Evidence:
        return self.source(name).evidence(number)

    def included(self, wanted: str, includer: str) -> str | None:
        """The build's include paths are not known, so the nearest file whose path ends that way is taken."""
        wanted = wanted.replace("\\", "/")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), wanted))
        if beside in self._known:
            return beside
        parts = [part for part in wanted.split("/") if part not in ("", ".", "..")]
        # A library's operator names its own headers from the library's root, which lies above ours.
        own = next((i for i, part in enumerate(parts) if part in ("op_host", "op_kernel")), 0)
        tail = "/" + "/".join(parts[own:])
        matches = [name for name in self.names if f"/{name}".endswith(tail) and name != includer]
        return max(matches, key=lambda name: len(posixpath.commonpath([name, includer])), default=None)

    def edited(self, edits: Iterable[Edit]) -> "ProjectFiles":
        """A copy in memory. Only the edited lines' bytes change, so encodings and line ends stay."""
        copy = ProjectFiles(self.root, self.names)
        copy._content, copy._sources = dict(self._content), dict(self._sources)
        for edit in edits:
            copy._content[edit.file] = _with_line(copy.content(edit.file), edit)
            copy._sources[edit.file] = source_from(edit.file, copy._content[edit.file])
        return copy

    def diff(self, edits: Iterable[Edit]) -> bytes:
        """A unified diff in the files' own bytes."""
        edits = list(edits)
        after = self.edited(edits)
        lines: list[bytes] = []
        for name in sorted({edit.file for edit in edits}):
            old, new = (_git_lines(files.content(name)) for files in (self, after))
            lines.append(diff_header(name))
            for line in list(difflib.diff_bytes(difflib.unified_diff, old, new))[2:]:
                lines.append(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n")
        return b"".join(lines)


def diff_header(name: str) -> bytes:
    path = os.fsencode(name) + (b"\t" if " " in name else b"")  # git ends a name that holds a space with a tab.
    return b"--- a/%s\n+++ b/%s\n" % (path, path)


def _with_line(content: bytes, edit: Edit) -> bytes:
    encoding = encoding_of(content)
    if "\n".encode(encoding)[-2:].count(0):  # UTF-16 and UTF-32 cannot be split as bytes.
        return _with_line(content.decode(encoding, errors="replace").encode(), edit).decode().encode(encoding)
    lines = content.splitlines(keepends=True)
    old = lines[edit.line - 1]
    mark = b"\xef\xbb\xbf" if old.startswith(b"\xef\xbb\xbf") else b""
    new = edit.new.encode(encoding, errors="replace").removeprefix(b"\xef\xbb\xbf")
    lines[edit.line - 1] = mark + new + old[len(old.rstrip(b"\r\n")) :]
    return b"".join(lines)


def _git_lines(content: bytes) -> list[bytes]:
    *whole, last = content.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])
