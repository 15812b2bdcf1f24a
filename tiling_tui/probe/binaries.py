"""Says whether a program can run on a host, without running it."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tiling_tui.core.findings import Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.probe.elf import MAGIC, BadElf, Elf, read_elf
from tiling_tui.probe.install import find_library, library_folders, libstdcxx_version
from tiling_tui.probe.machine import HostMachine
from tiling_tui.probe.system import System
from tiling_tui.probe.versions import is_older, newest

_RELEASES = "https://gitcode.com/HIT1920/TilingSolver/releases/download/latest"
_WEB_PAGE = re.compile(rb"(?i)<!doctype|<html|<head|<body|<\?xml|^\s*\{\s*\"")


class Executable(NamedTuple):
    path: str
    arch: str | None = None
    """None for a script, and for a file that is no program."""
    glibc: str | None = None
    libstdcxx: str | None = None
    findings: tuple[Finding, ...] = ()


def locate(program: str) -> str:
    """A bare name means the file in this folder if there is one, and the one on PATH otherwise."""
    path = os.path.expanduser(program)
    return path if os.path.lexists(path) else shutil.which(path) or path


def download_facts(path: str, arch: str) -> dict[str, Any]:
    """The figures for a fix that shows how to fetch the right build."""
    program = "platform_info" if "platform" in os.path.basename(path).lower() else "tiling_solver"
    return {"path": path, "host_arch": arch, "program": program, "url": f"{_RELEASES}/{program}_{arch}"}


def inspect_binary(path: str, system: System, machine: HostMachine | None) -> Executable:
    """With no `machine` the system is another host's, of which only the versions are known."""
    facts = download_facts(path, system.arch)
    try:
        elf = _read_program(path)
    except _NotAProgram as refusal:
        made = finding("not-a-program", facts | {"reason": refusal.reason}, variant=refusal.variant)
        return Executable(path, findings=(made,))
    findings = list(_unmet_needs(elf, system, machine, facts)) if elf else []
    if not os.access(path, os.X_OK):
        has_execute_bit = os.stat(path).st_mode & 0o111
        findings.append(finding("not-executable", facts, variant="denied" if has_execute_bit else "bit"))
    if elf is None:
        return Executable(path, findings=tuple(findings))
    return Executable(path, elf.arch, _needed(elf, "GLIBC"), _needed(elf, "GLIBCXX"), tuple(findings))


class _NotAProgram(Exception):
    def __init__(self, variant: str, reason: str | None = None) -> None:
        super().__init__(variant)
        self.variant, self.reason = variant, reason


def _read_program(path: str) -> Elf | None:
    """None for a script."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise _NotAProgram("not_a_file")
    try:
        with open(path, "rb") as file:
            head = file.read(1024)
            if head.startswith(MAGIC):
                return read_elf(file)
    except BadElf:
        raise _NotAProgram("damaged") from None
    except OSError as error:
        raise _NotAProgram("unreadable", error.strerror) from None
    if head.startswith(b"#!"):
        return None
    raise _NotAProgram("web_page" if _WEB_PAGE.search(head) else "other" if head else "empty")


def _unmet_needs(elf: Elf, system: System, machine: HostMachine | None, facts: dict[str, Any]) -> Iterator[Finding]:
    if elf.arch != system.arch:
        # Its other needs would be judged against the wrong libraries.
        yield finding("wrong-architecture", facts | {"binary_arch": elf.arch}, variant="binary")
        return
    offered = {"GLIBC": system.glibc, "GLIBCXX": system.libstdcxx}
    missing: list[str] = []
    if machine:
        origin = os.path.dirname(os.path.realpath(facts["path"]))
        own = [Path(re.sub(r"\$ORIGIN|\$\{ORIGIN\}", lambda _: origin, folder)) for folder in elf.search_path]
        folders = own + library_folders(machine, system.arch)
        offered["GLIBCXX"] = libstdcxx_version(folders)
        needed = filter(None, (elf.interpreter, *elf.libraries))
        missing = [library for library in needed if not find_library(library, folders)]
    for prefix, variant in (("GLIBC", "binary"), ("GLIBCXX", "libstdcxx")):
        wanted, present = _needed(elf, prefix), offered[prefix]
        if wanted and present and is_older(present, wanted):
            versions = {"required_version": f"{prefix}_{wanted}", "host_version": f"{prefix}_{present}"}
            yield finding("glibc-too-old", facts | versions, variant=variant)
    for library in missing:
        yield finding("missing-library", facts | {"library": library}, variant="binary")


def _needed(elf: Elf, prefix: str) -> str | None:
    return newest(name.removeprefix(f"{prefix}_") for name in elf.versions if re.fullmatch(rf"{prefix}_[0-9.]+", name))
