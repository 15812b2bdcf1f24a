#!/bin/sh
# Installs tiling-tui from the wheels beside this script. It needs no network, compiler, pip or root.
#
# Usage: sh install.sh [FOLDER]     FOLDER is ~/.local/share/tiling-tui by default.
# PYTHON names the interpreter, which must be 3.10 to 3.13.
set -eu
wheels=$(cd "$(dirname "$0")/wheels" && pwd)
folder=${1:-$HOME/.local/share/tiling-tui}

# CANN's set_env.sh puts its own packages on this path, and pip would take them for installed ones.
unset PYTHONPATH

python=
for name in ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11 python3.10; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
        python=$name
        break
    elif [ -n "${PYTHON:-}" ]; then
        break
    fi
done
if [ -z "$python" ]; then
    echo "Python 3.10 or later is needed. Name one: PYTHON=/path/to/python sh install.sh" >&2
    exit 1
fi

arch=$("$python" -c 'import platform; print(platform.machine())')
if ! ls "$wheels"/*_"$arch".whl >/dev/null 2>&1; then
    echo "This bundle is not for $arch. Build that one with: make bundle ARCH=$arch" >&2
    exit 1
fi

"$python" -m venv --without-pip "$folder"
set -- "$wheels"/pip-*.whl
# The version never changes between two builds of one release, so a second install must replace the first.
"$folder/bin/python" "$1/pip" install --isolated --quiet --disable-pip-version-check --force-reinstall \
    --no-index --find-links "$wheels" --only-binary :all: tiling-tui

command=$(cd "$folder" && pwd)/bin/tiling-tui
echo "Installed: $command"
echo "To have it on PATH: mkdir -p ~/.local/bin && ln -sf '$command' ~/.local/bin/"
