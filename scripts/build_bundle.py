"""Builds dist/tiling-tui-ARCH.tar.gz: every wheel that an offline host needs, and a script that installs them.

Usage: make bundle ARCH=aarch64

It runs on any architecture, since it only downloads and packs.
"""

import argparse
import io
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from packaging.metadata import Metadata

from tiling_tui.probe.elf import MAGIC, read_elf
from tiling_tui.probe.versions import is_older

PROJECT = Path(__file__).resolve().parent.parent
PYTHONS = ("3.10", "3.11", "3.12", "3.13")
NEWEST_ALLOWED = {"GLIBC": "2.17", "GLIBCXX": "3.4.19"}
"""What a manylinux2014 system has."""
PLATFORMS = ("manylinux2014", "manylinux_2_17", "manylinux_2_12", "manylinux_2_5")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arch", choices=("aarch64", "x86_64"))
    arch = parser.parse_args().arch
    archive = PROJECT / "dist" / f"tiling-tui-{arch}.tar.gz"
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch, f"tiling-tui-{arch}")
        wheels = bundle / "wheels"
        pip("wheel", "--no-deps", "--wheel-dir", str(wheels), str(PROJECT))
        for python in PYTHONS:
            download_for(python, arch, wheels)
        if faults := [fault for wheel in sorted(wheels.iterdir()) for fault in library_faults(wheel, arch)]:
            sys.exit("\n".join(faults))
        shutil.copy(PROJECT / "scripts" / "bundle_install.sh", bundle / "install.sh")
        archive.parent.mkdir(exist_ok=True)
        with tarfile.open(archive, "w:gz") as packed:
            packed.add(bundle, bundle.name, filter=without_owner)
    print(f"{archive} ({archive.stat().st_size / 2**20:.0f} MiB)")


def download_for(python: str, arch: str, wheels: Path) -> None:
    """pip reads environment markers for the Python that runs it, so those of the target are followed here."""
    target = ["--python-version", python, *(f"--platform={platform}_{arch}" for platform in PLATFORMS)]
    fetched: set[str] = set()
    while not fetched >= (wanted := {"pip", *requirements(wheels, python, arch)}):
        pip("download", *target, "--only-binary=:all:", "--dest", str(wheels), "--find-links", str(wheels), *wanted)
        fetched |= wanted


def requirements(wheels: Path, python: str, arch: str) -> Iterator[str]:
    """Those of our own wheel, and those of any wheel that hold only under a marker."""
    environment = {
        "python_version": python, "python_full_version": f"{python}.0", "platform_machine": arch,
        "sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "extra": "",
    }  # fmt: skip
    for wheel in wheels.iterdir():
        with zipfile.ZipFile(wheel) as content:
            name = next(name for name in content.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
            metadata = Metadata.from_email(content.read(name), validate=False)
        for needed in metadata.requires_dist or ():
            if needed.marker.evaluate(environment) if needed.marker else metadata.name == "tiling-tui":
                needed.marker = None
                yield str(needed)


def library_faults(wheel: Path, arch: str) -> Iterator[str]:
    """A wheel's tag can lie, as z3-solver 4.13.0.0's does, so its libraries are read themselves."""
    with zipfile.ZipFile(wheel) as content:
        for name in content.namelist():
            if not (data := content.read(name)).startswith(MAGIC):
                continue
            elf = read_elf(io.BytesIO(data))
            if elf.arch != arch:
                yield f"{wheel.name}: {name} is built for {elf.arch}"
            for needed in sorted(set(elf.versions)):
                library, _, version = needed.partition("_")
                if library in NEWEST_ALLOWED and is_older(NEWEST_ALLOWED[library], version):
                    yield f"{wheel.name}: {name} needs {needed}"


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def pip(*arguments: str) -> None:
    command = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments]
    if subprocess.run(command).returncode:
        sys.exit(f"pip {arguments[0]} failed")


if __name__ == "__main__":
    main()
