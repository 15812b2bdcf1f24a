"""Reads what a program needs from its ELF file, as the loader does: by segments, since sections may be stripped."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

from elftools.elf.elffile import ELFFile

MAGIC = b"\x7fELF"

_MOST_ENTRIES = 256
_LONGEST_NAME = 4096
_WEAK = 2
_MACHINES = {"EM_AARCH64": "aarch64", "EM_X86_64": "x86_64", "EM_386": "i686", "EM_PPC64": "ppc64le"}


class BadElf(Exception):
    """The file is cut short or damaged."""


class Elf(NamedTuple):
    arch: str
    interpreter: str | None = None
    libraries: tuple[str, ...] = ()
    search_path: tuple[str, ...] = ()
    versions: tuple[str, ...] = ()
    """The symbol versions that it cannot start without, such as GLIBC_2.38."""


def read_elf(file: BinaryIO) -> Elf:
    try:
        return _Reader(file).read()
    except Exception as error:  # On a damaged file pyelftools raises many kinds besides its own.
        raise BadElf from error


class _Reader:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = file.seek(0, os.SEEK_END)
        elf = ELFFile(file)
        self._header, self._structs = elf.header, elf.structs
        count, start, step = min(elf["e_phnum"], _MOST_ENTRIES), elf["e_phoff"], elf["e_phentsize"]
        self._segments = [self._parse(elf.structs.Elf_Phdr, start + index * step) for index in range(count)]

    def read(self) -> Elf:
        if not self._segments or any(each.p_offset + each.p_filesz > self._size for each in self._of_type("PT_LOAD")):
            raise BadElf
        machine = str(self._header.e_machine)
        tags = list(islice(self._dynamic_tags(), _MOST_ENTRIES))
        addresses = dict(tags)
        strings = self._offset(addresses["DT_STRTAB"]) if "DT_STRTAB" in addresses else 0
        paths = [self._string(strings + value) for tag, value in tags if tag in ("DT_RPATH", "DT_RUNPATH")]
        needs = self._version_names(self._offset(addresses["DT_VERNEED"])) if "DT_VERNEED" in addresses else iter(())
        return Elf(
            arch=_MACHINES.get(machine, machine.removeprefix("EM_").lower()),
            interpreter=next((self._string(each.p_offset) for each in self._of_type("PT_INTERP")), None),
            libraries=tuple(self._string(strings + value) for tag, value in tags if tag == "DT_NEEDED"),
            search_path=tuple(folder for path in paths for folder in path.split(":") if folder),
            versions=tuple(self._string(strings + name) for name in islice(needs, _MOST_ENTRIES)),
        )

    def _dynamic_tags(self) -> Iterator[tuple[str, int]]:
        layout = self._structs.Elf_Dyn
        for segment in self._of_type("PT_DYNAMIC"):
            for offset in range(segment.p_offset, segment.p_offset + segment.p_filesz, layout.sizeof()):
                entry = self._parse(layout, offset)
                if entry.d_tag == "DT_NULL":
                    return
                yield entry.d_tag, entry.d_val

    def _version_names(self, offset: int) -> Iterator[int]:
        for library_offset, library in self._chain(self._structs.Elf_Verneed, offset, "vn_next"):
            for _, version in self._chain(self._structs.Elf_Vernaux, library_offset + library.vn_aux, "vna_next"):
                if not version.vna_flags & _WEAK:
                    yield version.vna_name

    def _chain(self, layout: Any, offset: int, link: str) -> Iterator[tuple[int, Any]]:
        for _ in range(_MOST_ENTRIES):
            entry = self._parse(layout, offset)
            yield offset, entry
            if not entry[link]:
                return
            offset += entry[link]

    def _of_type(self, kind: str) -> list[Any]:
        return [segment for segment in self._segments if segment.p_type == kind]

    def _offset(self, address: int) -> int:
        for segment in self._of_type("PT_LOAD"):
            if segment.p_vaddr <= address < segment.p_vaddr + segment.p_filesz:
                return int(address - segment.p_vaddr + segment.p_offset)
        raise BadElf

    def _string(self, offset: int) -> str:
        self._file.seek(offset)
        return self._file.read(_LONGEST_NAME).partition(b"\0")[0].decode(errors="replace")

    def _parse(self, layout: Any, offset: int) -> Any:
        self._file.seek(offset)
        return layout.parse_stream(self._file)
