"""From a file or a paste to its Program, whichever language it is in."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from tiling_tui.core.source import Source
from tiling_tui.inputs.files import HOST_CODE_LIMIT, UnusableFile, read_file
from tiling_tui.interpreter.syntax import Language, Program

HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".inc")

_CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".asc", ".cce", *HEADER_SUFFIXES)
_PYASC_CALL = re.compile(
    r"\.(?:set_[abc]_type|get_tiling|set_(?:org_)?shape|set_fix_split) ?\(|^(?:import|from) asc\b", re.M
)
_CPP_CALL = re.compile(r"Set[ABC]Type|Set(?:Org)?Shape|SetFixSplit|#\s?include")


def language_of(source: Source) -> Language:
    suffix = PurePath(source.name).suffix.lower()
    if suffix == ".py" or suffix in _CPP_SUFFIXES:
        return "pyasc" if suffix == ".py" else "cpp"
    return "pyasc" if len(_PYASC_CALL.findall(source.text)) > len(_CPP_CALL.findall(source.text)) else "cpp"


def read_program(source: Source, settings: Mapping[str, Any], headers: "Headers") -> Program:
    """Raises BadSyntax or TooComplex."""
    # Each parser is slow to import, and only one is needed.
    if language_of(source) == "pyasc":
        from tiling_tui.interpreter.pyasc import read_pyasc

        return read_pyasc(source)
    from tiling_tui.interpreter.cpp.reader import read_cpp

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
