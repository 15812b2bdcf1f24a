"""A host file's language, and the files beside it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path, PurePath

from tiling_tui.core.source import Source
from tiling_tui.inputs.files import HOST_CODE_LIMIT, UnusableFile, read_file
from tiling_tui.interpreter.syntax import Language

HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".inc")
MOST_SIBLINGS = 64

_UNIT_SUFFIXES = (".cpp", ".cc", ".cxx", ".c", ".asc", ".cce")
_CPP_SUFFIXES = (*_UNIT_SUFFIXES, *HEADER_SUFFIXES)
_PYASC_CALL = re.compile(
    r"\.(?:set_[abc]_type|get_tiling|set_(?:org_)?shape|set_fix_split) ?\(|^(?:import|from) asc\b", re.M
)
_CPP_CALL = re.compile(r"Set[ABC]Type|Set(?:Org)?Shape|SetFixSplit|#\s?include")


def language_of(source: Source) -> Language:
    suffix = PurePath(source.name).suffix.lower()
    if suffix == ".py" or suffix in _CPP_SUFFIXES:
        return "pyasc" if suffix == ".py" else "cpp"
    return "pyasc" if len(_PYASC_CALL.findall(source.text)) > len(_CPP_CALL.findall(source.text)) else "cpp"


class Headers:
    """The user's own headers, found by their path from the file that includes them."""

    def __init__(self, known: Mapping[str, Source] | None = None) -> None:
        self.sources = dict(known or {})

    def find(self, including: str, quoted: str) -> Source | None:
        path = Path(including).parent / quoted
        # A paste has a name but is no file, so it has nothing beside it.
        if path.suffix in HEADER_SUFFIXES and os.path.isfile(including) and (header := self._read(path)):
            self.sources[str(path)] = header
        return self.sources.get(str(path))

    def only_includer(self, header: Source) -> Source | None:
        """For a header, the one source file beside it that includes it: its functions' callers are there."""
        path = Path(header.name)
        if path.suffix not in HEADER_SUFFIXES or not os.path.isfile(path):
            return None
        self.sources[str(path)] = header
        include = re.compile(rf'#\s*include\s*"(?:\./)?{re.escape(path.name)}"')
        beside = sorted(other for other in path.parent.iterdir() if other.suffix in _UNIT_SUFFIXES)[:MOST_SIBLINGS]
        found = [source for other in beside if (source := self._read(other)) and include.search(source.text)]
        if len(found) != 1:
            return None
        self.sources[found[0].name] = found[0]
        return found[0]

    def _read(self, path: Path) -> Source | None:
        room = HOST_CODE_LIMIT - sum(len(source.text) for source in self.sources.values())
        try:
            return self.sources.get(str(path)) or (read_file(path, max(room, 0)) if path.is_file() else None)
        except (UnusableFile, OSError, ValueError):
            return None
