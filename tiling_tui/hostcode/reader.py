"""From a file or a paste to its trace, whichever language it is in."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from tiling_tui.base.chips import Chip, all_chips, find_chip
from tiling_tui.base.source import Source
from tiling_tui.gettiling.enums import enum_member
from tiling_tui.hostcode.syntax import Language, Program
from tiling_tui.reading.files import HOST_CODE_LIMIT, UnusableFile, read_file

HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".inc")

_CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".asc", ".cce", *HEADER_SUFFIXES)
_PYASC_CALL = re.compile(
    r"\.(?:set_[abc]_type|get_tiling|set_(?:org_)?shape|set_fix_split) ?\(|^(?:import|from) asc\b", re.M
)
_CPP_CALL = re.compile(r"Set[ABC]Type|Set(?:Org)?Shape|SetFixSplit|#\s?include")
_CHIP_NAME = re.compile(r"\bascend[0-9][\w-]{2,20}", re.IGNORECASE)
# As `solve --emit` words it in either language, where the comment may wrap.
_STATED_SCHEDULE = re.compile(r"(?:\bschedule|调度方式) ?[:=：]?[\s/#]{0,16}(round_robin)\b")


def language_of(source: Source) -> Language:
    suffix = PurePath(source.name).suffix.lower()
    if suffix == ".py" or suffix in _CPP_SUFFIXES:
        return "pyasc" if suffix == ".py" else "cpp"
    return "pyasc" if len(_PYASC_CALL.findall(source.text)) > len(_CPP_CALL.findall(source.text)) else "cpp"


def read_program(source: Source, settings: Mapping[str, Any], headers: "Headers") -> Program:
    """Raises BadSyntax or TooComplex."""
    # Each parser is slow to import, and only one is needed.
    if language_of(source) == "pyasc":
        from tiling_tui.hostcode.pyasc import read_pyasc

        return read_pyasc(source)
    from tiling_tui.hostcode.cpp.reader import read_cpp

    return read_cpp(source, settings, headers.find)


class Headers:
    """The user's own headers, found by their path from the file that includes them."""

    def __init__(self, known: Mapping[str, Source] | None = None) -> None:
        self.sources = dict(known or {})

    def find(self, including: str, quoted: str) -> Source | None:
        path = Path(including).parent / quoted
        if str(path) in self.sources:
            return self.sources[str(path)]
        room = HOST_CODE_LIMIT - sum(len(source.text) for source in self.sources.values())
        try:
            # A paste has a name but is no file, so it has nothing beside it.
            if path.suffix in HEADER_SUFFIXES and Path(including).is_file() and path.is_file():
                self.sources[str(path)] = read_file(path, max(room, 0))
        except (UnusableFile, OSError, ValueError):
            return None
        return self.sources.get(str(path))


def chip_named_in(source: Source) -> Chip | None:
    """The one chip that the code or its comments name. `ascend910b` in an OpDef means the family, not that old chip."""
    families = {chip.family.lower() for chip in all_chips()}
    names = list(dict.fromkeys(name.lower() for name in _CHIP_NAME.findall(source.text)))[:32]
    chips = {chip.soc: chip for name in names if name not in families and (chip := find_chip(name))}
    return next(iter(chips.values())) if len(chips) == 1 else None


def schedule_stated_in(source: Source) -> str:
    stated = _STATED_SCHEDULE.search(source.text)
    return stated[1] if stated else "static"


def setting_value(given: Any) -> Any:
    """A value as typed after `--set NAME=`: a number, true or false, or an enum's member."""
    if not isinstance(given, str):
        return given
    spelling = unicodedata.normalize("NFKC", given).strip().strip("\"'")[:64]
    if spelling.lower() in ("true", "false"):
        return spelling.lower() == "true"
    for parse in (int, partial(int, base=0), float):
        with suppress(ValueError):
            return parse(spelling.replace(",", ""))
    name = spelling.replace("::", ".").rpartition(".")[2]
    return (enum_member("DataType", name) if name != spelling or name.startswith("DT_") else None) or name
