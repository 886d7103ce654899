"""Loading a model that runs on this machine: one of ours, or a pretrained checkpoint."""

import logging
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from ncls_cli.backends.generator import Generator
from ncls_cli.backends.names import is_our_folder
from ncls_cli.backends.pretrained_tasks import pretrained_capabilities, pretrained_task
from ncls_cli.backends.routing import Route, trained_capabilities
from ncls_cli.backends.seq2seq import EngineGenerator
from ncls_cli.backends.settings import Runtime
from ncls_cli.engines.compiled.engine import CompiledEngine
from ncls_cli.engines.interface import Engine
from ncls_cli.engines.selection import WIDEST_COMPILED_BEAM, open_engine, open_torch_engine
from ncls_cli.errors import NclsError, require
from ncls_cli.model.config import ModelConfig, TaskConfig
from ncls_cli.model.folder import StoredModel, open_folder
from ncls_cli.model.pretrained.checkpoint import read_pretrained
from ncls_cli.model.pretrained.conversion import open_checkpoint
from ncls_cli.model.pretrained.hub import is_decoder_only, read_network, read_tokenizer
from ncls_cli.model.pretrained.layout import Unconvertible

log = logging.getLogger(__name__)


def load_local(place: str, runtime: Runtime) -> Generator:
    """On our own engines wherever they can hold the network, and else on transformers."""
    if is_our_folder(place):
        model = open_folder(Path(place), runtime.checkpoint)
        capabilities = trained_capabilities(model.config)
        task_for: Callable[[Route], TaskConfig] = partial(_trained_task, model.config)
        engine_for = _engines(model, runtime)
    else:
        require(runtime.checkpoint is None, "--checkpoint is for folders from ncls train")
        if is_decoder_only(place):
            return _load_chat_model(place, runtime)
        try:
            pretrained, model = open_checkpoint(place, to_search=True)
            engine_for = _engines(model, runtime)
        except Unconvertible:
            return _load_adapter(place, runtime)
        capabilities = pretrained_capabilities(pretrained)

        def task_for(route: Route) -> TaskConfig:
            return pretrained.in_our_ids(pretrained_task(pretrained, route))

    generator = EngineGenerator(
        model.config, model.vocabularies, capabilities, task_for, engine_for, runtime.batch_size
    )
    generator.arithmetic = engine_for(1).arithmetic
    generator.is_pretrained = not is_our_folder(place)
    return generator


def _engines(model: StoredModel, runtime: Runtime) -> Callable[[int], Engine]:
    """The engine for a beam of each width."""
    network = model.config.network
    usual = open_engine(network, model.weights, runtime.device, runtime.precision)
    for_wide_beams = cache(partial(open_torch_engine, network, model.weights, "cpu", "auto"))

    def engine_for(beam: int) -> Engine:
        if beam > WIDEST_COMPILED_BEAM and isinstance(usual, CompiledEngine):
            return for_wide_beams()
        return usual

    return engine_for


def _trained_task(config: ModelConfig, route: Route) -> TaskConfig:
    require(
        route.job.prompt is None,
        "--prompt is for pretrained models and services; a model from ncls train takes none",
    )
    return config.tasks[route.capability.name]


def _load_adapter(place: str, runtime: Runtime) -> Generator:
    from ncls_cli.backends.adapter import AdapterGenerator

    pretrained, network = read_pretrained(place)
    network.to(*_device_and_dtype(place, runtime))
    return AdapterGenerator(pretrained, network, runtime.batch_size)


def _load_chat_model(place: str, runtime: Runtime) -> Generator:
    from ncls_cli.backends.chat import ChatGenerator
    from ncls_cli.model.hardware import choose_dtype

    if not (tokenizer := read_tokenizer(place)).chat_template:
        raise NclsError(f"{place} has no chat template; use a model that follows instructions")
    device, dtype = _device_and_dtype(place, runtime)
    batch_size = runtime.batch_size
    if device.type == "cuda" and runtime.precision == "auto":
        # Few GPUs hold a large model in fp32, and in bf16 a reply would depend on its batch.
        dtype, batch_size = choose_dtype("auto", device), 1
    network = read_network(place, "AutoModelForCausalLM", dtype)
    return ChatGenerator(network.to(device), tokenizer, batch_size)


def _device_and_dtype(place: str, runtime: Runtime) -> tuple[Any, Any]:
    from ncls_cli.model.hardware import choose_device, generation_dtype

    if runtime.precision == "int8":
        log.warning("%s runs through transformers, which has no int8 here; using floats", place)
    device = choose_device(runtime.device, runtime.precision)
    return device, generation_dtype(runtime.precision)
