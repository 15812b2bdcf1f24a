"""Makes a virtual environment that has pip, also where Python was installed without ensurepip or pip.

Usage: python3 scripts/make_venv.py FOLDER

PIP_ZIPAPP is the path of a pip.pyz or a pip wheel, for a host that has no pip at all.
"""

import glob
import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterator
from pathlib import Path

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
        yield f"{named}/pip" if named.endswith(".whl") else named
    if (installed := importlib.util.find_spec("pip")) and installed.origin:
        # A copy, because running it in place would put the system's other packages on the path.
        yield shutil.copytree(Path(installed.origin).parent, scratch / "copy" / "pip").as_posix()
    yield from (f"{wheel}/pip" for wheel in glob.glob(SYSTEM_WHEELS))


def succeeds(command: list[str]) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


if __name__ == "__main__":
    main(Path(sys.argv[1]))
