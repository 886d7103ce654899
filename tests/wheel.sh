#!/usr/bin/env bash
# Build the wheel, install it elsewhere, and use it with no checkout in reach.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${1:-python3}" -m venv "$work/venv"
pip="$work/venv/bin/pip --quiet"
mkdir "$work/source"
cp -r "$root"/{pyproject.toml,README.md,LICENSE,ncls_cli} "$work/source"
$pip wheel --no-deps --wheel-dir "$work" "$work/source"
rm -r "$work/source"
$pip install --no-compile --constraint "$root/constraints.txt" "$work"/ncls_cli-*.whl

cd "$work"
export PATH="$work/venv/bin:$PATH" HF_HUB_OFFLINE=1
ncls --version | grep -E '^ncls, version [0-9]'
ncls decode --beam 4 < "$root/examples/en2zh.jsonl" | ncls report > scores.jsonl
python -c 'import json, sys; sys.exit(json.load(sys.stdin)["rouge1"] < 30)' < scores.jsonl
echo "the wheel works on $(python --version)"
