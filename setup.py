"""Compiles the kernels, where there is a compiler. pyproject.toml says all the rest."""

import os
import platform
from pathlib import Path

from setuptools import Extension, setup

SOURCE = Path("ncls_cli/engines/compiled/c")
TRAINING_SOURCE = Path("ncls_cli/training/fused/c")
AVX2 = ["avx2", "fma", "f16c"]
AVX512 = [*AVX2, "avx512f", "avx512bw", "avx512dq"]
# library.py names these too.
X86 = {
    "amx": [*AVX512, "avx512vnni", "amx-tile", "amx-int8"],
    "avx512_vnni": [*AVX512, "avx512vnni"],
    "avx_vnni": [*AVX2, "avxvnni"],
    "avx512": AVX512,
    "avx2": AVX2,
}
# What the training kernels need besides, for the sets that they are built for.
TRAINING = {
    "amx": ["avx512vl", "avx512bf16", "amx-bf16"],
    "avx512_vnni": ["avx512vl"],
    "avx2": [],
}
ARM = {"neon": ["arch=armv8.2-a+dotprod"]}
MACHINE = platform.machine()
INSTRUCTION_SETS = {"x86_64": X86, "aarch64": ARM, "arm64": ARM}.get(MACHINE, {})
# Apple's compiler has no OpenMP. Its -arch stops a universal Python from also compiling for the
# other architecture, which would refuse these instructions.
SYSTEM_FLAGS = ["-arch", MACHINE] if platform.system() == "Darwin" else ["-fopenmp"]
# With contraction, a compiler could round one row otherwise than the next.
FLAGS = ["-std=gnu11", "-O2", "-g0", "-ffp-contract=off", "-fno-math-errno"]
FLAGS += ["-fvisibility=hidden", "-Wall", "-Wextra"]
# For developers: a warning is an error, and so is a build that fails.
STRICT = bool(os.environ.get("NCLS_STRICT_BUILD"))
if STRICT:
    FLAGS.append("-Werror")


def library(name: str, source: Path, features: list[str]) -> Extension:
    """A plain shared library, which uses neither Python's headers nor torch's."""
    return Extension(
        f"ncls_cli.engines.compiled.lib{name}",
        [str(source)],
        depends=sorted(map(str, {*SOURCE.glob("*.h"), *source.parent.glob("*.h")})),
        extra_compile_args=[*FLAGS, *SYSTEM_FLAGS, *(f"-m{feature}" for feature in features)],
        extra_link_args=SYSTEM_FLAGS,
        libraries=["m"],
        optional=not STRICT,
        py_limited_api=True,
    )


libraries = [library(name, SOURCE / "kernels.c", each) for name, each in INSTRUCTION_SETS.items()]
for name in sorted(TRAINING.keys() & INSTRUCTION_SETS.keys()):
    features = [*INSTRUCTION_SETS[name], *TRAINING[name]]
    libraries.append(library(f"training_{name}", TRAINING_SOURCE / "training.c", features))
setup(ext_modules=libraries, options={"bdist_wheel": {"py_limited_api": "cp311"}})
