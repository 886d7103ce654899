"""Which engine runs a network. torch takes seconds to import, so it waits until it is needed."""

import ctypes
import logging

from ncls_cli.engines.compiled.engine import CompiledEngine
from ncls_cli.engines.compiled.library import chosen_library
from ncls_cli.engines.interface import Engine
from ncls_cli.errors import require
from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.weights import Weights

log = logging.getLogger(__name__)

# The kernels list each beam's best tokens, which grows with the square of the beam.
WIDEST_COMPILED_BEAM = 128


def open_engine(config: NetworkConfig, weights: Weights, device: str, precision: str) -> Engine:
    """The compiled one on a processor that has it, unless a GPU or a float precision is wanted."""
    if precision == "int8":
        require(device in ("auto", "cpu"), "--precision int8 needs --device cpu")
        device = "cpu"
    if device == "auto" and not _has_a_gpu():
        device = "cpu"
    if device == "cpu" and precision in ("auto", "int8"):
        if library := chosen_library():
            return CompiledEngine(config, weights, library)
        if precision == "int8":
            log.warning("int8 needs the compiled kernels (see ncls --kernels); using floats")
    return open_torch_engine(config, weights, device, precision)


def open_torch_engine(
    config: NetworkConfig, weights: Weights, device: str, precision: str
) -> Engine:
    from ncls_cli.engines.torch_engine import TorchEngine
    from ncls_cli.model.hardware import choose_device, generation_dtype
    from ncls_cli.model.storage import load_network

    chosen = choose_device(device, precision)
    network = load_network(config, weights).requires_grad_(False)
    return TorchEngine(network.to(chosen, generation_dtype(precision)))


def _has_a_gpu() -> bool:
    for driver in ("libcuda.so.1", "libamdhip64.so"):
        try:
            ctypes.CDLL(driver)
        except OSError:
            continue
        import torch

        return torch.cuda.is_available()
    return False
