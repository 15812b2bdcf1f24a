"""Decides what a file, a folder or a paste holds. That is done once, and passed on as an `Input`."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source, decode, source_from
from tiling_tui.core.text import text
from tiling_tui.inputs.files import HOST_CODE_LIMIT, UnusableFile, open_file, read_file
from tiling_tui.inputs.operator_folders import holds_project, is_launch_source

InputKind = Literal[
    "problem", "tiling", "dump", "calls", "code", "log", "batch", "platform", "profile", "project", "case"
]
"""A `case` is a JSON document that names a project."""

HEAD_CHARACTERS = 1 << 20
"""No more than this is looked at. It holds the whole of any problem."""

_ARCHIVE = re.compile(
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|PK\x03\x04(?!.{26}(?:\[Content_Types|_rels/|xl/|docProps))|.{257}ustar", re.DOTALL
)
_SEARCHED_FILES = 5000
CODE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".h", ".hpp", ".hh", ".inc", ".asc", ".cce", ".py")
_KIND_OF_SUFFIX: dict[str, InputKind] = {
    **dict.fromkeys(CODE_SUFFIXES, "code"),
    ".jsonl": "batch", ".ndjson": "batch", ".csv": "batch", ".tsv": "batch",
    ".ini": "platform", ".log": "log", ".plog": "log", ".gz": "log",
}  # fmt: skip

_LOG_LINE = re.compile(
    r"\[(?:DEBUG|INFO|WARN(?:ING)?|ERROR|EVENT)\]|Traceback \(most recent|RuntimeError|\bE[A-Z][0-9]{4}\b"
)
_TILING_API = re.compile(
    r"(?:\.|->) ?(?:Set[ABC]Type|Set(?:Org)?Shape|SetFixSplit|GetTiling"
    r"|set_[abc]_type|set_(?:org_)?shape|set_fix_split|get_tiling) ?\("
)
_CODE_LINE = re.compile(r"^[ \t]{0,40}(?:#[ \t]?include\b|using namespace |import asc\b|from asc\b)", re.MULTILINE)
_CHIP_REPORT = re.compile(r"npu-smi|\[SoCInfo\]|\[AICoreSpec\]|Chip Name|NPU Name|\| *NPU +Name")
_OBJECT_LINE = re.compile(r"\s*\{.*\}\s*")
_CSV_HEADER = re.compile(r"""["']?\w+["']?(?: ?[,;\t] ?["']?\w+["']?)+""")
_DUMPED_FIELDS = tuple(
    re.compile(rf"{name}(?:\(\))?[\"']?[ \t:=：(]{{1,24}}(?:is )?-?[0-9]", re.IGNORECASE)
    for name in ("base_?m", "single_?core_?m")
)
_PROBLEM_KEY = re.compile(
    r"""["'“](?:tiling|fixed|type|calls)["'”]\s{0,20}[:：]|\btype ?[:：] ?["']?matmul""", re.IGNORECASE
)
_PROFILE_COLUMN = re.compile(
    r"(?:^|[,;\t])\W{0,3}(?:(?:Task )?Duration ?[(（]us[)）]|ai[cv]_total_cycles|call_count\W+cycles)", re.IGNORECASE
)
_COMMAND_OF_KIND: dict[InputKind, str] = {
    "problem": "solve", "batch": "solve --batch", "platform": "probe", "log": "diagnose", "profile": "diagnose",
    "tiling": "check", "dump": "check", "calls": "check", "code": "check", "project": "check", "case": "check",
}  # fmt: skip
_SHAPE_COLUMNS = {"m", "total_length", "rows"}


class Input(NamedTuple):
    kind: InputKind
    source: Source
    """Only its start, where there is a `path`."""
    path: Path | None = None
    """For what has no size limit, and so stays on disk."""

    @property
    def content(self) -> Source | Path:
        return self.path or self.source

    @property
    def holds_dump(self) -> bool:
        """A log may quote a TCubeTiling among its other lines."""
        content = self.source.text
        return self.kind == "dump" or (self.kind == "log" and (_is_dump(content) or "MatmulTiling: baseM" in content))


def identify(given: Input | Source | Path) -> Input:
    """Raises UnusableFile for a path."""
    if isinstance(given, Input):
        return given
    if isinstance(given, Source):
        return Input("project" if is_launch_source(given.text) else _kind_of(given.name, given.text), given)
    if holds_project(given):
        return Input("project", Source(str(given), ""), given)
    if given.is_dir():
        return Input(_kind_of_folder(given), Source(str(given), ""), given)
    if not given.is_file():
        return identify(read_file(given, HOST_CODE_LIMIT))  # A pipe can be read only once.
    with open_file(given) as file:
        head = file.read(HEAD_CHARACTERS)
    if _ARCHIVE.match(head):
        return Input("log", Source(str(given), ""), given)
    start = identify(source_from(str(given), head))
    if start.kind in ("log", "batch", "profile"):
        return start._replace(path=given)
    return start._replace(source=read_file(given, HOST_CODE_LIMIT))


def identify_document(row: Source) -> Input:
    """For one JSON object, such as a row of a batch, whatever its file's name suggests."""
    return Input(_kind_of_document(row.text), row)


def command_for(given: Input) -> str:
    return _COMMAND_OF_KIND[given.kind]


def wrong_command(command: str, given: Input | Source | Path) -> Finding | None:
    """For an input that `command` could not read. None unless it is plainly another command's."""
    subject = identify(given)
    right, (name, content) = command_for(subject), subject.source
    if subject.path and subject.path.is_dir():
        is_a_guess = not any(path.suffix in (".log", ".plog") for path in _files_under(subject.path))
    else:
        is_a_guess = bool(content) and not (_LOG_LINE.search(content) or name.endswith("log"))
    is_only_text = subject.kind == "log" and is_a_guess
    is_a_problem = subject.kind in ("problem", "tiling") or (subject.kind == "batch" and content.lstrip()[:1] in "{[")
    if right == command or is_only_text or (is_a_problem and command in ("solve", "validate")):
        return None
    facts = {"file": "-" if name == "stdin" else name, "kind": text(f"reading.kind.{subject.kind}"), "command": command}
    return finding("wrong-command", facts | {"right": right}, variant="batch" if subject.kind == "batch" else "other")


def is_profile(head: str) -> bool:
    return any(_PROFILE_COLUMN.search(line[:8192]) for line in head.lstrip().split("\n", 3)[:3])


def _files_under(folder: Path) -> Iterator[Path]:
    return islice((Path(parent, name) for parent, _, names in os.walk(folder) for name in names), _SEARCHED_FILES)


def _kind_of_folder(folder: Path) -> InputKind:
    for path in _files_under(folder):
        if path.suffix.lower() == ".csv" and path.is_file():
            with suppress(UnusableFile), open_file(path) as file:
                if is_profile(decode(file.read(8192))):
                    return "profile"
    return "log"


def _kind_of(name: str, head: str) -> InputKind:
    """Text that is nothing else is a `log`."""
    if is_profile(head[:HEAD_CHARACTERS]):
        return "profile"
    if kind := _KIND_OF_SUFFIX.get(PurePath(name).suffix.lower()):
        return kind
    head = head[:HEAD_CHARACTERS]
    if _is_batch(head):
        return "batch"
    if name.lower().endswith(".json") or not head.strip():
        return _kind_of_document(head)
    if _is_code(head):
        return "code"
    if _LOG_LINE.search(head):
        return "dump" if _is_only_a_dump(head) else "log"
    if _CHIP_REPORT.search(head) and not _has_key(head, "type"):
        return "platform"
    if _is_dump(head):
        return "dump"
    is_object = head.lstrip().startswith("{")
    if _has_key(head, "type", "calls", "M", "total_length", "rows", "glibc", "aic_core_num", "L1_SIZE") or (
        is_object and _has_key(head, "project")
    ):
        return _kind_of_document(head)
    return "log"


def _is_dump(head: str) -> bool:
    """Whether it lists TCubeTiling's fields by themselves, as opposed to within a problem."""
    has_fields = all(field.search(head) for field in _DUMPED_FIELDS)
    return has_fields and not _PROBLEM_KEY.search(head)


def _kind_of_document(head: str) -> InputKind:
    if _has_key(head, "project") and not _has_key(head, "type", "calls", "tiling", "M", "total_length"):
        return "case"
    if _has_key(head, "calls"):
        return "calls"
    if _is_dump(head):
        return "dump"
    if _has_key(head, "tiling"):
        return "tiling"
    has_shape = _has_key(head, "type", "M", "total_length", "rows")
    if _has_key(head, "glibc", "soc_source") or (_has_key(head, "aic_core_num", "L1_SIZE") and not has_shape):
        return "platform"
    return "problem"


def _has_key(head: str, *names: str) -> bool:
    return bool(re.search(rf"(?<![A-Za-z0-9_])(?:{'|'.join(names)})[\"'”’]?\s{{0,20}}[:=：]", head, re.IGNORECASE))


def _is_code(head: str) -> bool:
    """A traceback quotes a line of code, and code may print `[ERROR]`, so one sign alone does not decide."""
    calls = len(_TILING_API.findall(head))
    if _CODE_LINE.search(head) or calls:
        return not _LOG_LINE.search(head) or (calls > 2 and "Traceback (" not in head)
    return False


def _is_only_a_dump(head: str) -> bool:
    return _is_dump(head) and all("MatmulTiling:" in line for line in head.split("\n") if line.strip())


def _is_batch(head: str) -> bool:
    lines = [line for line in head.split("\n", 4)[:4] if line.strip()][:2]
    if len(lines) < 2:
        return False
    if all(_OBJECT_LINE.fullmatch(line) for line in lines):
        return _has_key(lines[0], "type", "calls", "project", "M", "total_length", "rows")
    header = lines[0].strip()
    return bool(_CSV_HEADER.fullmatch(header)) and not _SHAPE_COLUMNS.isdisjoint(re.findall(r"\w+", header.lower()))
