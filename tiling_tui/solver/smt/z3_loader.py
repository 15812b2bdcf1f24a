"""The one import of Z3, with the two things that z3-solver 4.12.2.0 needs around it."""

import builtins
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

_ABSENT = object()


class Z3Unavailable(Exception):
    """Z3 is not installed, or its library does not load on this host."""


@cache
def load_z3() -> Any:
    spec = find_spec("z3")
    if spec is None or spec.origin is None:
        raise Z3Unavailable("z3-solver is not installed")
    library_folder = Path(spec.origin).parent / "lib"
    _load_bundled_library(library_folder)

    # Z3 imports pkg_resources without declaring it, only to find this folder. New setuptools has no such module.
    stand_in = ModuleType("pkg_resources")
    vars(stand_in)["resource_filename"] = lambda package, name: str(library_folder)
    # Without Z3_LIB_DIRS, Z3 would load any libz3.so that lies in the current directory.
    with _lent(sys.modules, "pkg_resources", stand_in), _lent(vars(builtins), "Z3_LIB_DIRS", [str(library_folder)]):
        import z3
    return z3


def _load_bundled_library(folder: Path) -> None:
    """Z3 hides the loader's message, prints advice on standard output and falls back to any copy on the system."""
    import ctypes

    suffix = {"darwin": "dylib", "win32": "dll"}.get(sys.platform, "so")
    try:
        ctypes.CDLL(str(folder / f"libz3.{suffix}"))
    except OSError as error:
        raise Z3Unavailable(str(error)) from None


@contextmanager
def _lent(table: dict[str, Any], name: str, value: Any) -> Iterator[None]:
    before = table.get(name, _ABSENT)
    table[name] = value
    try:
        yield
    finally:
        if before is _ABSENT:
            del table[name]
        else:
            table[name] = before
