#!/usr/bin/env bash
# Install the last commit as a user would, with a C compiler and without, and use it offline with no
# checkout in reach: install.sh PYTHON [wheel] [archive] [git]
# EXTRAS names the extras to install and try.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=$1
shift
extras=${EXTRAS:-serve}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "failed: $BASH_COMMAND" >&2' ERR
cd "$work"

"$python" -m venv venv
export PATH="$work/venv/bin:$PATH" HF_HUB_OFFLINE=1
unset PYTHONPATH NCLS_KERNELS
git clone --quiet "$root" source
cp -rL source/examples source/tests/installed.py .
pip install --quiet build
python -m build --sdist --outdir . source > build.log 2>&1 || { cat build.log; exit 1; }
archive=$(echo ncls_cli-*.tar.gz)
rm -rf source

for route in "$@"; do
  for compiler in gcc /no/compiler; do
    export CC=$compiler LDSHARED="$compiler -shared"
    case $route in
      wheel)
        rm -f ./*.whl
        pip wheel --quiet --no-deps --no-cache-dir "$archive"
        package=$(echo ncls_cli-*.whl) ;;
      archive) package=$archive ;;
      git) package=git+file://$root ;;
    esac
    pip install --quiet --no-deps --no-cache-dir --force-reinstall "$package"
    unset CC LDSHARED
    pip install --quiet --no-compile --constraint "${CONSTRAINTS:-$root/constraints.txt}" \
      "ncls-cli[${extras// /,}]==$(python -c 'import ncls_cli; print(ncls_cli.__version__)')"

    kernels=$(ncls --kernels)
    if command -v $compiler > /dev/null && grep -qswE 'avx2|asimddp' /proc/cpuinfo; then
      [[ $kernels != torch:* ]]
    else
      [[ $kernels == torch:* ]]
    fi
    ncls summarize examples/articles > summaries.jsonl 2> notes.txt || { cat notes.txt; exit 1; }
    ncls decode -m starter --precision int8 < examples/en2zh.jsonl | ncls report > scores.jsonl
    python - << 'END'
import json

outputs = [json.loads(line)["output"] for line in open("summaries.jsonl", encoding="utf-8")]
assert len(outputs) == 2 and all(outputs), outputs
assert json.load(open("scores.jsonl", encoding="utf-8"))["rouge1"] > 30
END
    if [[ $compiler == gcc ]]; then rm -rf runs && python installed.py $extras; fi
    echo "$(python --version), from $route, with CC=$compiler: works, and int8 is ${kernels%%:*}"
  done
done
