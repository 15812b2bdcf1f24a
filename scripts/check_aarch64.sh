#!/usr/bin/env bash
# Installs the aarch64 bundle into an emulated Debian that has no pip and no compiler, and runs every command there.
#
# Usage: make check-aarch64     It needs Debian's qemu-user-static and mmdebstrap.
set -euo pipefail
archive=$(realpath "$1")
project=$(cd "$(dirname "$0")/.." && pwd)
root=$project/build/aarch64-root
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for tool in qemu-aarch64-static mmdebstrap; do
    command -v "$tool" >/dev/null || { echo "Missing $tool: apt-get install qemu-user-static mmdebstrap" >&2; exit 1; }
done
if [[ ! -x $root/usr/bin/python3.11 ]]; then
    mkdir -p "$(dirname "$root")"
    mmdebstrap --quiet --variant=extract --architectures=arm64 --include=python3.11,libstdc++6 bookworm "$root"
fi

# Python takes this script for its own executable (-0), so that a virtual environment links to it and child processes
# start through it. The kernel then needs no binfmt entry, which a container cannot add.
python=$root/usr/bin/emulated-python
cat >"$python" <<SCRIPT
#!/bin/sh
exec qemu-aarch64-static -L "$root" -0 "\$0" "$root/usr/bin/python3.11" "\$@"
SCRIPT
chmod +x "$python"

tar -xzf "$archive" -C "$scratch"
PYTHON=$python sh "$scratch"/tiling-tui-aarch64/install.sh "$scratch/venv"
EXPECTED_ARCH=aarch64 bash "$project/scripts/run_every_command.sh" "$scratch/venv/bin/python" -m tiling_tui
