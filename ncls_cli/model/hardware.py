"""Choosing a device, and a precision that suits it."""

from functools import cache

import torch

from ncls_cli.errors import BadSetting, NclsError
from ncls_cli.workers import Workers, count_workers


def choose_device(name: str, precision: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda" if precision != "int8" and torch.cuda.is_available() else "cpu"
    kind, colon, index = name.partition(":")
    if name != "cpu" and (kind != "cuda" or (colon and not index.isdecimal())):
        raise BadSetting(f'the device must be auto, cpu, cuda or cuda:N, not "{name}"')
    if kind == "cuda" and int(index or 0) >= (visible := torch.cuda.device_count()):
        raise NclsError(f"there is no {name}: torch sees {visible} GPUs; try --device cpu")
    if kind == "cpu":
        return torch.device("cpu")
    # On Hopper and later torch prefers cuDNN's attention, which plans anew for every shape. Our
    # batches and beams change shape all the time.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device("cuda", int(index or 0))


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """`auto` is bf16 only where the hardware has it: emulated, it is slower than fp32.

    So is int8, where torch has to stand in for the kernels.
    """
    bf16 = has_bf16(device) if precision in ("auto", "int8") else precision == "bf16"
    return torch.bfloat16 if bf16 else torch.float32


def generation_dtype(precision: str) -> torch.dtype:
    """bf16 only if it is asked for, because in it an output depends on the rest of its batch."""
    return torch.bfloat16 if precision == "bf16" else torch.float32


def describe_arithmetic(network: torch.nn.Module) -> str:
    """Its precision and its kind of device, such as "fp32 on cpu"."""
    weight = next(network.parameters())
    return f"{'bf16' if weight.dtype == torch.bfloat16 else 'fp32'} on {weight.device.type}"


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    probe = getattr(torch.cpu, "_is_avx512_bf16_supported", None)  # private, so it may go
    return bool(probe and probe()) and torch.backends.cpu.get_cpu_capability() == "AVX512"


@cache
def is_amd_with_avx512() -> bool:
    probe = getattr(torch.cpu, "get_capabilities", None)  # an older torch lacks it
    wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and probe is not None and "AMD" in probe().get("cpu_name", "")


def torch_workers(device: torch.device, most: int | None = None) -> Workers:
    """Several for a CPU, each with its share of torch's threads, and one for a GPU."""
    threads = torch.get_num_threads()
    count = count_workers(threads) if device.type == "cpu" else 1
    return Workers(min(count, most or count), threads, _set_threads)


def _set_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first use resets its count, so that must come first
    torch.set_num_threads(count)


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16)
