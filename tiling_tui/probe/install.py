"""Where CANN, the driver, npu-smi and shared libraries are installed, in every layout from CANN 7 to 9."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tiling_tui.probe.machine import HostMachine, host_arch, matching, read_text, settings
from tiling_tui.probe.versions import newest, version_key

_PREFIXES = ("/usr/local/Ascend", "/opt/Ascend", "/opt/conda/Ascend", "/home/Ascend")
_SIGNS_OF_CANN = ("*-linux", "compiler", "lib64", "version.cfg", "data/platform_config", "share/info/runtime")


class Cann(NamedTuple):
    home: str
    version: str | None = None


class Driver(NamedTuple):
    home: str | None = None
    version: str | None = None


def find_cann(machine: HostMachine) -> Cann | None:
    home = next((folder for folder in _cann_homes(machine) if holds_cann(folder)), None)
    return Cann(str(home), _cann_version(home)) if home else None


def holds_cann(folder: Path) -> bool:
    return any(matching(folder, sign) for sign in _SIGNS_OF_CANN)


def find_driver(machine: HostMachine) -> Driver | None:
    for prefix in (*_recorded_prefix(machine), *map(machine.path, _PREFIXES)):
        if os.path.isdir(home := prefix / "driver"):
            versions = settings(read_text(home / "version.info"))
            return Driver(str(home), versions.get("version") or versions.get("package_version"))
    return None


def driver_library_folders(machine: HostMachine) -> list[Path]:
    driver = find_driver(machine)
    if not (driver and driver.home):
        return []
    return [Path(driver.home, folder) for folder in ("lib64", "lib64/common", "lib64/driver")]


def find_npu_smi(machine: HostMachine) -> str | None:
    """One that cannot be executed is found too, so that the reason can be told."""
    folders = [machine.environ.get("PATH", ""), machine.path("/usr/local/bin"), machine.path("/usr/local/sbin")]
    # An empty entry would mean the current folder, and nothing there is run unasked.
    path = ":".join(filter(None, ":".join(map(str, folders)).split(":")))
    return shutil.which("npu-smi", path=path) or shutil.which("npu-smi", mode=os.F_OK, path=path)


def find_runtime_library(cann: Cann) -> Path | None:
    places = (Path(cann.home, folder, "libascendcl.so") for folder in ("lib64", f"{host_arch()}-linux/lib64"))
    return next(filter(os.path.isfile, places), None)


def find_chip_file(cann: Cann, soc: str) -> Path | None:
    folders = [Path(cann.home, part) for part in (f"{host_arch()}-linux", "compiler", "")]
    if library := find_runtime_library(cann):
        folders.append(Path(os.path.realpath(library)).parent.parent)  # Where the runtime itself looks.
    folders += matching(Path(cann.home), "*-linux")
    files = (file for folder in folders for file in matching(folder, "data/platform_config/*.ini"))
    return next((file for file in files if file.stem.lower() == soc.lower()), None)


def _cann_homes(machine: HostMachine) -> Iterator[Path]:
    for variable in ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"):
        if named := machine.environ.get(variable):
            yield Path(named)
            yield from _homes_under(Path(named))  # It is often set to the prefix by mistake.
    if user_home := machine.environ.get("HOME"):
        yield from _homes_under(Path(user_home, "Ascend"))
    for prefix in (*map(machine.path, _PREFIXES), *_recorded_prefix(machine)):
        yield from _homes_under(prefix)


def _recorded_prefix(machine: HostMachine) -> list[Path]:
    """Where the driver's installer says that it went, if it says so."""
    recorded = settings(machine.read("/etc/ascend_install.info")).get("driver_install_path_param")
    return [machine.path(recorded)] if recorded else []


def _homes_under(prefix: Path) -> list[Path]:
    releases = [*matching(prefix, "cann-*"), *matching(prefix, "ascend-toolkit/[0-9]*")]
    newest_first = sorted(releases, key=lambda folder: version_key(folder.name), reverse=True)
    return [prefix / "cann", prefix / "ascend-toolkit/latest", prefix / "latest", *newest_first]


def _cann_version(home: Path) -> str | None:
    """A folder's name is no evidence: it has been seen to differ from the release inside."""
    records = [
        *matching(home, "*-linux/ascend_toolkit_install.info"),
        home / "compiler/version.info",
        home / "share/info/runtime/version.info",
    ]
    stated = [settings(read_text(record)).get("version") for record in records]
    running = re.findall(r"(?m)^toolkit_running_version=\[[^:\n]*:([^\]\n]+)\]", read_text(home / "version.cfg"))
    return next(filter(None, (*running, *stated)), None)


_LIBRARY_LIMIT = 64 * 2**20


def library_folders(machine: HostMachine, arch: str) -> list[Path]:
    configured = [
        line.partition("#")[0].strip()
        for file in (machine.path("/etc/ld.so.conf"), *matching(machine.path("/etc/ld.so.conf.d"), "*.conf"))
        for line in read_text(file).splitlines()
        if line.lstrip().startswith("/")
    ]
    # A multiarch system configures the folders of other architectures too.
    native = [f"/lib/{arch}-linux-gnu", f"/usr/lib/{arch}-linux-gnu"]
    ours = [folder for folder in configured if not re.search(r"-linux-gnu|32$", folder)]
    system = [*ours, *native, "/lib64", "/usr/lib64", "/lib", "/usr/lib"]
    chosen = filter(None, machine.environ.get("LD_LIBRARY_PATH", "").split(":"))
    return [*map(Path, chosen), *map(machine.path, system)]


def find_library(name: str, folders: Iterable[Path]) -> Path | None:
    return next((folder / name for folder in folders if os.path.isfile(folder / name)), None)


def libstdcxx_version(folders: Sequence[Path]) -> str | None:
    if not (library := find_library("libstdc++.so.6", folders)):
        return None
    try:
        with library.open("rb") as file:
            content = file.read(_LIBRARY_LIMIT)
    except OSError:
        return None
    return newest(version.decode() for version in re.findall(rb"GLIBCXX_([0-9.]{3,12})\0", content))
