"""Tells what a file or a paste holds, from its name and its first characters."""

import re
from pathlib import PurePath
from typing import Literal

Kind = Literal["problem", "tiling", "calls", "code", "log", "batch", "platform"]

HEAD_CHARACTERS = 1 << 20
"""No more than this is looked at. It holds the whole of any problem."""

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


def kind_of(name: str, head: str) -> Kind:
    """A pasted TCubeTiling dump counts as a `tiling`. Text that is nothing else is a `log`."""
    if kind := _KIND_OF_SUFFIX.get(PurePath(name).suffix.lower()):
        return kind
    head = head[:HEAD_CHARACTERS]
    if _is_batch(head):
        return "batch"
    if name.lower().endswith(".json") or not head.strip():
        return kind_of_document(head)
    if _is_code(head):
        return "code"
    if _LOG_LINE.search(head):
        return "tiling" if _is_only_a_dump(head) else "log"
    if _CHIP_REPORT.search(head) and not _has_key(head, "type"):
        return "platform"
    if is_dump(head):
        return "tiling"
    if _has_key(head, "type", "calls", "M", "total_length", "rows", "glibc", "aic_core_num", "L1_SIZE"):
        return kind_of_document(head)
    return "log"


def is_dump(head: str) -> bool:
    """Whether it lists TCubeTiling's fields by themselves, as opposed to within a problem."""
    has_fields = all(field.search(head) for field in _DUMPED_FIELDS)
    return has_fields and not _PROBLEM_KEY.search(head)


def kind_of_document(head: str) -> Kind:
    if _has_key(head, "tiling") or is_dump(head):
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
    return is_dump(head) and all("MatmulTiling:" in line for line in head.split("\n") if line.strip())


def _is_batch(head: str) -> bool:
    lines = [line for line in head.split("\n", 4)[:4] if line.strip()][:2]
    if len(lines) < 2:
        return False
    if all(_OBJECT_LINE.fullmatch(line) for line in lines):
        return _has_key(lines[0], "type", "calls", "M", "total_length", "rows")
    header = lines[0].strip()
    return bool(_CSV_HEADER.fullmatch(header)) and not _SHAPE_COLUMNS.isdisjoint(re.findall(r"\w+", header.lower()))
