#!/usr/bin/env bash
# Installs a wheel built from this folder, and then the last commit through git, and runs every command of each.
#
# Usage: make check-install
set -euo pipefail
python=$1
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

check() {
    local venv=$scratch/$1
    echo "== $2"
    "$python" "$project/scripts/make_venv.py" "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary z3-solver "$2"
    bash "$project/scripts/run_every_command.sh" "$venv/bin/tiling-tui"
    (cd "$scratch" && "$venv/bin/python" -m tiling_tui --version)
}

"$python" -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$scratch" "$project"
check from-wheel "$scratch"/tiling_tui-*.whl
check from-git "git+file://$project"
