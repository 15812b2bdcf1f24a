"""Makes a virtual environment that has pip, also where Python was installed without ensurepip or pip.

Usage: python3 scripts/make_venv.py FOLDER

PIP_ZIPAPP names a pip.pyz or a pip wheel, by path or URL, for a host that has no pip and cannot fetch one.
"""

import glob
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
import venv
from collections.abc import Iterator
from pathlib import Path

PIP_ZIPAPP = "https://bootstrap.pypa.io/pip/pip.pyz"
SYSTEM_WHEELS = "/usr/share/python*-wheels/pip-*.whl"
# Editable installs need pip 21.3 or later.
INSTALL_PIP = ["install", "--quiet", "--disable-pip-version-check", "pip>=21.3"]


def main(folder: Path) -> None:
    python = str(folder / "bin" / "python")
    if not os.path.exists(python):
        venv.create(folder, symlinks=True)
    if succeeds([python, "-m", "pip", "--version"]) or succeeds([python, "-m", "ensurepip"]):
        sys.exit(subprocess.run([python, "-m", "pip", *INSTALL_PIP]).returncode)
    with tempfile.TemporaryDirectory() as scratch:
        for borrowed_pip in other_pips(Path(scratch)):
            if subprocess.run([python, borrowed_pip, *INSTALL_PIP, "--ignore-installed"]).returncode == 0:
                return
    sys.exit("pip could not be set up. Install python3-venv or python3-pip, or set PIP_ZIPAPP to a copy of pip.pyz.")


def other_pips(scratch: Path) -> Iterator[str]:
    """Each is a path that the new environment's Python can run as pip."""
    if named := os.environ.get("PIP_ZIPAPP"):
        yield from fetched(named, scratch)
    if (installed := importlib.util.find_spec("pip")) and installed.origin:
        # A copy, because running it in place would put the system's other packages on the path.
        yield shutil.copytree(Path(installed.origin).parent, scratch / "copy" / "pip").as_posix()
    yield from (f"{wheel}/pip" for wheel in glob.glob(SYSTEM_WHEELS))
    if not named:
        yield from fetched(PIP_ZIPAPP, scratch)


def fetched(place: str, scratch: Path) -> Iterator[str]:
    copy = scratch / place.rpartition("/")[2]
    try:
        with urllib.request.urlopen(place if "://" in place else Path(place).resolve().as_uri(), timeout=60) as source:
            copy.write_bytes(source.read())
    except OSError as error:
        print(f"{place}: {error}", file=sys.stderr)
    else:
        yield f"{copy}/pip" if copy.suffix == ".whl" else str(copy)


def succeeds(command: list[str]) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


if __name__ == "__main__":
    main(Path(sys.argv[1]))
