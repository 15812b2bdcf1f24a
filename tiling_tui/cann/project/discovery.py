"""Finds the operators in a folder by their text alone, before any of it is parsed."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tiling_tui.cann.project.files import ProjectFiles
from tiling_tui.chips.table import Chip
from tiling_tui.inputs.operator_folders import ENTRY, HALVES, LAUNCH, MAIN, TEST_FOLDERS, UNIT_SUFFIXES, code_of

_OPDEF = re.compile(r"\b(?:class|struct)\s+(\w+)\s*(?:final\s*)?:\s*(?:public\s+)?(?:\w+::)*OpDef\b")
_REGISTERED = re.compile(r"\b(?:IMPL_OP(?:_OPTILING|_INFERSHAPE)?|REGISTER_(?:OPS_)?TILING_TEMPLATE\w*)\s*\(\s*(\w+)")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)
_CHIP_FOLDER = re.compile(r"(?:^|/)arch(\d+)/")
ARCH_ALIASES = {32: 22}
"""The vendor's libraries have also named Atlas A2's folder arch32."""


class FoundOperator(NamedTuple):
    name: str
    """The OpDef's name, or the first kernel's where there is none."""
    folder: str
    host_units: tuple[str, ...]
    kernel_units: tuple[str, ...]
    """With an OpDef, the files that may hold its entry, one for each kind of chip."""
    kernels: tuple[str, ...]
    has_opdef: bool

    def is_called(self, name: str) -> bool:
        return folded(name) in map(folded, (self.name, *self.kernels))

    def is_logged_as(self, kernel: str) -> bool:
        """A log adds a hash and the tiling key to the name, or shows it mangled."""
        parts = kernel.removeprefix("aclnn").split("_")
        is_mangled = any(f"{len(name)}{name}" in kernel for name in self.kernels)
        return is_mangled or any(self.is_called("".join(parts[: count + 1])) for count in range(len(parts)))


def folded(name: str) -> str:
    """`AddCustom` and `add_custom` are one name."""
    return name.replace("_", "").lower()


def find_operators(files: ProjectFiles) -> list[FoundOperator]:
    halves: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    loose = []
    for name in files.names:
        parts = name.split("/")
        at = next((i for i, part in enumerate(parts) if part in HALVES), None)
        if at is None:
            loose += [name] if name.endswith(UNIT_SUFFIXES) else []
        elif TEST_FOLDERS.isdisjoint(parts[at:]):
            halves["/".join(parts[:at])][parts[at]].append(name)

    def is_test(name: str) -> bool:
        inside = [
            name.removeprefix(folder).split("/") for folder in halves if name.startswith(folder) and name != folder
        ]
        return any(not TEST_FOLDERS.isdisjoint(parts) for parts in inside)

    found = [
        operator
        for folder, half in halves.items()
        if not is_test(folder)
        for operator in _defined(files, folder, half["op_host"], half["op_kernel"])
    ]
    defined = {operator.folder for operator in found}
    loose += [
        name for folder, half in halves.items() if folder not in defined for names in half.values() for name in names
    ]
    return found + list(
        _launched(files, [n for n in loose if n.endswith(UNIT_SUFFIXES) and not (found and is_test(n))])
    )


def reached_files(files: ProjectFiles, units: tuple[str, ...]) -> list[str]:
    """The units and all that they may include, whatever the conditions around an include."""
    reached = list(units)
    for name in reached:
        for wanted in _INCLUDE.findall(files.source(name).text):
            if (header := files.included(wanted, name)) and header not in reached:
                reached.append(header)
    return reached


def units_for_chip(units: tuple[str, ...], chip: Chip | None) -> tuple[str, ...]:
    """The units that are built for a chip, its own first. A folder `arch35` is for `__NPU_ARCH__` 35xx."""

    def arch_of(unit: str) -> int | None:
        found = _CHIP_FOLDER.search(unit)
        return (
            ARCH_ALIASES.get(int(found[1]), int(found[1]))
            if found
            else 35
            if unit.endswith(("_apt.cpp", "_arch35.cpp"))
            else None
        )

    own = [unit for unit in units if chip and arch_of(unit) == (chip.traits.npu_arch or 0) // 100]
    return (*own, *(unit for unit in units if arch_of(unit) is None)) or units


def entries_in(text: str) -> list[str]:
    return ENTRY.findall(code_of(text))


def _defined(files: ProjectFiles, folder: str, host: list[str], kernel: list[str]) -> Iterator[FoundOperator]:
    units = [
        name for name in host if name.endswith(UNIT_SUFFIXES) and not posixpath.basename(name).startswith("aclnn_")
    ]
    code = {name: code_of(files.source(name).text) for name in units}
    claims = {name: {*_OPDEF.findall(text), *_REGISTERED.findall(text)} for name, text in code.items()}
    names = list(dict.fromkeys(name for text in code.values() for name in _OPDEF.findall(text)))
    entries = {
        unit: found
        for unit in kernel
        if unit.endswith(UNIT_SUFFIXES) and (found := entries_in(files.source(unit).text))
    }
    for name in names:
        own = [unit for unit in units if name in claims[unit] or claims[unit].isdisjoint(names)]
        own.sort(key=lambda unit: name not in claims[unit])
        by_entry = [unit for unit, found in entries.items() if folded(name) in map(folded, found)]
        by_file = [unit for unit in entries if _stem(unit) == folded(name)]
        chosen = (
            sorted(by_entry, key=lambda unit: unit not in by_file)
            or by_file
            or list(entries if len(names) == 1 else ())
        )
        kernels = tuple(dict.fromkeys(entry for unit in chosen for entry in entries[unit]))
        yield FoundOperator(name, folder, tuple(own), tuple(chosen), kernels, has_opdef=True)


def _launched(files: ProjectFiles, units: list[str]) -> Iterator[FoundOperator]:
    """A `main` with the kernels that it launches, from its own file or from the files beside it."""
    code = {name: code_of(files.source(name).text) for name in units}
    mains = [name for name, text in code.items() if MAIN.search(text)]
    for main in mains:
        folder = posixpath.dirname(main)
        own = reached_files(files, (main,))
        if not any(entries_in(files.source(name).text) for name in own):
            near = posixpath.dirname(folder) if posixpath.basename(folder) in (*HALVES, "src", "host") else folder
            others = [
                posixpath.dirname(other) + "/" for other in mains if posixpath.dirname(other) not in (folder, near)
            ]
            beside = [
                name
                for name in units
                if name.startswith(f"{near}/".lstrip("/")) and name not in (*mains, *own)
                if not any(name.startswith(other) and other.startswith(near) for other in others)
            ]
        else:
            beside = []
        text = "\n".join(code_of(files.source(name).text) for name in reached_files(files, (*beside, main)))
        launched = {direct or by_macro for direct, by_macro in LAUNCH.findall(text)}
        entries = dict.fromkeys(ENTRY.findall(text))
        # A launch that names no entry goes through a variable, which may hold any.
        if kernels := tuple(entry for entry in entries if entry in launched) or tuple(entries if launched else ()):
            yield FoundOperator(kernels[0], folder, (*beside, main), (), kernels, has_opdef=False)


def _stem(name: str) -> str:
    return folded(posixpath.splitext(posixpath.basename(name))[0].removesuffix("_apt"))
