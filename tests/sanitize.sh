#!/usr/bin/env bash
# Build the kernels with warnings as errors, and test them under AddressSanitizer and UBSan.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${1:-python3}
if [[ ! $(uname -m) =~ ^(x86_64|aarch64)$ ]]; then echo "no kernels for $(uname -m)"; exit; fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export NCLS_STRICT_BUILD=1
build() { "$python" setup.py --quiet build_ext --build-lib "$work/$1" --build-temp "$work/$1"; }
build plain &
plain=$!
sanitizers="-fsanitize=address,undefined -fno-sanitize-recover=all"
CFLAGS=$sanitizers LDFLAGS=$sanitizers build sanitized
wait $plain

# The sanitizer must be loaded first, and needs the C++ library to follow torch's exceptions.
# Python frees little at its exit, so leaks are not looked for.
preload="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)"
LD_PRELOAD=$preload ASAN_OPTIONS=detect_leaks=0 \
  NCLS_KERNEL_FOLDER="$work/sanitized/ncls_cli/engines/compiled" \
  "$python" -m pytest -q --capture=sys --numprocesses 2 tests/test_kernels.py tests/test_training_kernels.py
