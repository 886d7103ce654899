#!/usr/bin/env bash
# Build the kernels for ARM as setup.py would there, and compare them with x86 under an emulator.
# ARM_CC names another compiler, such as "clang --target=aarch64-linux-gnu".
set -euo pipefail
cd "$(dirname "$0")/.."
python=${1:-python3}
gcc=aarch64-linux-gnu-gcc
if [ "$(uname -m)" != x86_64 ] || ! command -v $gcc > /dev/null \
  || ! command -v qemu-aarch64 > /dev/null; then
  echo "skipped: it needs x86-64, gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user"
  exit
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The driver may have more threads than there are cores, and then spinning ones only hold it up.
export NCLS_STRICT_BUILD=1 OMP_WAIT_POLICY=passive QEMU_LD_PREFIX=/usr/aarch64-linux-gnu

# The flags of this Python's own build are for x86, so they are replaced.
build() { # SYSTEM MACHINE COMPILER
  CC=$3 LDSHARED="$3 -shared" CFLAGS=-fwrapv "$python" -c "
import platform, runpy
platform.system, platform.machine = lambda: '$1', lambda: '$2'
runpy.run_path('setup.py')" --quiet build_ext --build-lib "$work/$1-$2" --build-temp "$work/$1-$2"
}
library() { echo "$work/$1"/ncls_cli/engines/compiled/lib"$2".*so; }

# This stands in for Apple's compiler only in that it takes -arch and refuses OpenMP.
cat > "$work/like-apple" << END
#!/usr/bin/env bash
flags=()
for flag; do
  case \$flag in -fopenmp) exit 1 ;; -arch | arm64) ;; *) flags+=("\$flag") ;; esac
done
exec ${ARM_CC:-$gcc} "\${flags[@]}"
END
chmod +x "$work/like-apple"

build Linux x86_64 gcc
build Linux aarch64 $gcc
build Darwin arm64 "$work/like-apple"
driver=(-std=gnu11 -O1 -ffp-contract=off -Wall -Wextra -Werror -Incls_cli/engines/compiled/c)
gcc "${driver[@]}" tests/drive_kernels.c -o "$work/x86" -lm -ldl
$gcc "${driver[@]}" tests/drive_kernels.c -o "$work/arm" -lm -ldl

# AVX2 is the x86 build that runs nearly anywhere.
"$work/x86" "$(library Linux-x86_64 avx2)" write "$work/results"
for build in Linux-aarch64 Darwin-arm64; do
  echo "neon, with the flags for $build, against avx2"
  neon=$(library $build neon)
  # The Cortex-A76 has dot products but no i8mm, and the A53 has neither.
  qemu-aarch64 -cpu cortex-a76 "$work/arm" "$neon" compare "$work/results"
  [ "$(qemu-aarch64 -cpu cortex-a53 "$work/arm" "$neon" probe)" = 0 ] \
    || { echo "the probe must refuse a processor that has no dot products"; exit 1; }
done
