"""Reads rule files.

A file is cut at its `[[rule]]` lines and each entry is parsed only when it is needed. That keeps the start quick,
and lets the other rules of a file work when one is broken.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tiling_tui.base import toml
from tiling_tui.base.source import source_from
from tiling_tui.rulebook.rule import Rule
from tiling_tui.rulebook.schema import RuleError, build_rule

FORMAT = 1

_HEADER = re.compile(r"\n[ \t]*\[\[[ \t]*rule[ \t]*\]\]")
_CAUSE = re.compile(r"""\n[ \t]*cause[ \t]*=[ \t]*["']([^"'\n]*)""")


class BrokenRule(Exception):
    def __init__(self, file: str, line: int, reason: str, key: str = "", detail: str = "") -> None:
        super().__init__(file, line, reason, key, detail)
        self.file, self.line, self.reason, self.key, self.detail = file, line, reason, key, detail


class Entry(NamedTuple):
    """One rule, still unparsed."""

    cause: str
    text: str
    file: str
    line: int

    def parse(self) -> Rule:
        table = _parse_toml(self.text, self.file, self.line)
        try:
            if stray := [key for key in table if key != "rule"]:
                raise RuleError("unknown", stray[0], "rule")
            return build_rule(table["rule"][0], self.file, self.line)
        except RuleError as error:
            raise self.broken(error.reason, error.key, error.detail) from None

    def broken(self, reason: str, key: str, detail: str) -> BrokenRule:
        place = re.search(rf"(?m)^[^#\n\"']*?\b{re.escape(key)}\b[\w. \t]*[=\]]", self.text)
        line = self.line + (self.text.count("\n", 0, place.start()) if place else 0)
        return BrokenRule(self.file, line, reason, key, detail)


def built_in_folder() -> Path:
    """Inside the package when installed from a wheel, and the checkout's own otherwise."""
    package = Path(__file__).resolve().parent.parent
    return package / "_rules" if (package / "_rules").is_dir() else package.parent / "rules"


def rule_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.toml") if not path.name.startswith("."))


def entries_of(path: Path, *, check_format: bool = True) -> Iterator[Entry]:
    try:
        content = "\n" + source_from(str(path), path.read_bytes()).text
    except OSError as error:
        raise BrokenRule(str(path), 1, "unreadable", detail=error.strerror or "") from None
    starts = [header.start() for header in _HEADER.finditer(content)]
    if check_format:
        _check_format(content[1 : starts[0] if starts else None], str(path))
    line, counted_to = 1, 0
    for start, end in zip(starts, [*starts[1:], len(content)], strict=False):
        line, counted_to = line + content.count("\n", counted_to, start), start
        cause = _CAUSE.search(content, start, end)
        yield Entry(cause[1] if cause else "", content[start + 1 : end], str(path), line)


def _check_format(preamble: str, file: str) -> None:
    table = _parse_toml(preamble, file, 1)
    if table.get("format") != FORMAT:
        raise BrokenRule(file, 1, "format", "format", str(FORMAT))
    if stray := [key for key in table if key != "format"]:
        raise BrokenRule(file, 1, "unknown", stray[0], "format, [[rule]]")


def _parse_toml(text: str, file: str, first_line: int) -> dict[str, Any]:
    try:
        return toml.loads(text)
    except (ValueError, RecursionError) as error:
        detail, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        offset = int(line[1]) - 1 if line else text.rstrip().count("\n")
        raise BrokenRule(file, first_line + offset, "syntax", detail=detail) from None
