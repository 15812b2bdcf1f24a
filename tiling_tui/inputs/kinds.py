"""Decides what a file, a folder or a paste holds. That is done once, and passed on as an `Input`."""

import re
from pathlib import Path, PurePath
from typing import Literal, NamedTuple

from tiling_tui.core.source import Source, source_from
from tiling_tui.inputs.files import HOST_CODE_LIMIT, open_file, read_file

Kind = Literal["problem", "tiling", "dump", "calls", "code", "log", "batch", "platform"]

HEAD_CHARACTERS = 1 << 20
"""No more than this is looked at. It holds the whole of any problem."""

_GZIP_MARK = b"\x1f\x8b"
CODE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".h", ".hpp", ".hh", ".inc", ".asc", ".cce", ".py")
_KIND_OF_SUFFIX: dict[str, Kind] = {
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
_SHAPE_COLUMNS = {"m", "total_length", "rows"}


class Input(NamedTuple):
    kind: Kind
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
        return Input(_kind_of(given.name, given.text), given)
    if given.is_dir():
        return Input("log", Source(str(given), ""), given)
    if not given.is_file():
        return identify(read_file(given, HOST_CODE_LIMIT))  # A pipe can be read only once.
    with open_file(given) as file:
        head = file.read(HEAD_CHARACTERS)
    if head.startswith(_GZIP_MARK):
        return Input("log", Source(str(given), ""), given)
    start = identify(source_from(str(given), head))
    if start.kind in ("log", "batch"):
        return start._replace(path=given)
    return start._replace(source=read_file(given, HOST_CODE_LIMIT))


def identify_document(row: Source) -> Input:
    """For one JSON object, such as a row of a batch, whatever its file's name suggests."""
    return Input(_kind_of_document(row.text), row)


def _kind_of(name: str, head: str) -> Kind:
    """Text that is nothing else is a `log`."""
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
    if _has_key(head, "type", "calls", "M", "total_length", "rows", "glibc", "aic_core_num", "L1_SIZE"):
        return _kind_of_document(head)
    return "log"


def _is_dump(head: str) -> bool:
    """Whether it lists TCubeTiling's fields by themselves, as opposed to within a problem."""
    has_fields = all(field.search(head) for field in _DUMPED_FIELDS)
    return has_fields and not _PROBLEM_KEY.search(head)


def _kind_of_document(head: str) -> Kind:
    if _is_dump(head):
        return "dump"
    if _has_key(head, "tiling"):
        return "tiling"
    if _has_key(head, "calls"):
        return "calls"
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
        return _has_key(lines[0], "type", "calls", "M", "total_length", "rows")
    header = lines[0].strip()
    return bool(_CSV_HEADER.fullmatch(header)) and not _SHAPE_COLUMNS.isdisjoint(re.findall(r"\w+", header.lower()))
