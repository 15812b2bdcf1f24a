#!/usr/bin/env bash
# Runs every command of an installed tiling-tui from an empty folder, and checks each answer.
#
# Usage: run_every_command.sh COMMAND...     such as: run_every_command.sh /opt/venv/bin/tiling-tui
set -euo pipefail
program=("$@")
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$project/examples" "$scratch/examples"
cd "$scratch"
unset PYTHONPATH
export HOME=$scratch XDG_CONFIG_HOME=$scratch/config XDG_STATE_HOME=$scratch/state LC_ALL=C.UTF-8

# expect STATUSES TEXT ARGUMENTS...
expect() {
    local statuses=$1 text=$2 status=0
    shift 2
    "${program[@]}" "$@" >output 2>&1 </dev/null || status=$?
    if [[ $statuses != *$status* ]] || ! grep -qF -- "$text" output; then
        cat output
        echo "FAILED: tiling-tui $* exited $status; expected $statuses and '$text'" >&2
        exit 1
    fi
    echo "ok: tiling-tui $*"
}

echo 'RuntimeError: ACL stream synchronize failed, error code:507035' >crash.log

expect 0 'tiling-tui' --version
expect 0 'solve' --help
expect 0 '"status": "ok"' solve examples/matmul.json
expect 0 '"status": "ok"' solve examples/vector.json
expect 0 'GetTiling' solve examples/matmul.json --emit cpp
# A repair is found only by Z3, so this shows that its library loads.
expect 1 '"verified": true' solve examples/unsat.json
expect 0 '"status": "ok"' validate examples/matmul.json -o input.json --json
expect 01 '"get_tiling"' check examples/calls.json --json
expect 01 '"get_tiling"' check examples/op_host_tiling.cpp --json
expect 0 '"buckets"' solve examples/range.json
expect 01 'problem,status' solve --csv examples/shapes.csv
expect 0 '"files"' solve examples/softmax.json --emit project -o softmax
expect 0 '"status": "ok"' check softmax --tensor x=3,1000 --json
expect 1 'ubSize / 6' check examples/gelu --tensor x=400000:float32 --diff
expect 1 'op_kernel/gelu.cpp' diagnose examples/gelu-crash.log --input examples/gelu --tensor x=400000:float32
expect 1 'error' diagnose examples/sanitizer.log
expect 0 '"kernels"' diagnose examples/profile --json
expect 1 'vector-core-exception' diagnose crash.log
expect 01 "\"arch\": \"${EXPECTED_ARCH:-}" probe --json
expect 0 'Ascend910B3' probe examples/npu-smi.txt
expect 1 'not-a-program' probe --binary crash.log
expect 0 'L0C' explain l0c-overflow
expect 0 '芯片' probe --chips --lang zh
expect 0 'actual=98' cycles TADD half -r 64 -c 64
expect 0 '' rules
expect 0 'complete -o' completion bash
python3 "$project/scripts/open_app.py" "${program[@]}"
