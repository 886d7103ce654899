import argparse
import platform
import sys

import torch

from benchmarks.speed.common import DEVICE, GPU
from benchmarks.speed.decoding_parts import (
    avx2,
    bart,
    copy_decoding,
    memory,
    shapes,
    single,
    start_up,
    vnni,
)
from benchmarks.speed.process import CORES
from benchmarks.speed.quality_parts import bart_quality, quality
from benchmarks.speed.training_parts import copy_training, training
from ncls_cli.engines.compiled.library import chosen_set
from ncls_cli.errors import NclsError
from ncls_cli.model.hardware import has_bf16

_DECODING = shapes, vnni, avx2, single, bart, copy_decoding, memory, start_up
PARTS = {
    part.__name__: part for part in (*_DECODING, quality, bart_quality, training, copy_training)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("parts", nargs="*", help=f"of: {' '.join(PARTS)}")
    parser.add_argument("--repeats", type=int, default=2, help="the fastest is reported")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)}")
    capability = f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
    capability += f", int8 by {chosen_set()}"
    hardware = torch.cuda.get_device_name() if GPU else f"{CORES} cores, {capability}"
    print(f"{hardware}, {'with' if has_bf16(DEVICE) else 'no'} bf16, torch {torch.__version__}")
    for part in options.parts or PARTS:
        try:
            PARTS[part](options.repeats)
        except (SystemExit, NclsError) as missing:
            print(f"\n{part} was not run: {missing}")
        sys.stdout.flush()
