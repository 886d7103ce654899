"""Loading a model that runs on this machine: one of ours, or a pretrained checkpoint."""

import logging
from functools import partial
from pathlib import Path

import torch

from ncls_cli.backends.adapter import AdapterGenerator
from ncls_cli.backends.chat import ChatGenerator
from ncls_cli.backends.core import CoreGenerator
from ncls_cli.backends.generator import Generator
from ncls_cli.backends.names import is_our_folder
from ncls_cli.backends.settings import Job, Runtime
from ncls_cli.backends.tasks import Chooser, choose_trained_task, make_pretrained_task
from ncls_cli.errors import NclsError, require
from ncls_cli.engines.compiled.library import WITH_VNNI, chosen_set
from ncls_cli.model.config import ModelConfig, TaskConfig
from ncls_cli.model.hardware import choose_device, choose_dtype
from ncls_cli.model.packing import choose_packer, ready_for_inference
from ncls_cli.model.pretrained.checkpoint import Pretrained, read_pretrained
from ncls_cli.model.pretrained.conversion import load_converted
from ncls_cli.model.pretrained.hub import is_decoder_only, read_network, read_tokenizer
from ncls_cli.model.pretrained.weights import Unconvertible
from ncls_cli.model.storage import load_model
from ncls_cli.engines.workers import count_workers
from ncls_cli.warnings import Warnings

log = logging.getLogger(__name__)


def load_local(place: str, runtime: Runtime) -> Generator:
    device = choose_device(runtime.device, runtime.precision)
    precision = runtime.precision
    if precision == "auto" and runtime.prefers_int8 and device.type == "cpu":
        precision = "int8" if chosen_set() in WITH_VNNI else precision
    pack = choose_packer(device, precision)
    choose: Chooser
    if is_our_folder(place):
        model = load_model(Path(place), runtime.checkpoint, pack)
        choose = partial(_trained_task, model.config)
    else:
        require(runtime.checkpoint is None, "--checkpoint is for folders from ncls train")
        if is_decoder_only(place):
            return _load_chat_model(place, runtime, device)
        try:
            pretrained, model = load_converted(place, pack, to_search=True)
        except Unconvertible:
            pretrained, network = read_pretrained(place)
            network.to(device, _transformers_dtype(place, runtime, device))
            return AdapterGenerator(pretrained, network, runtime.batch_size)
        choose = partial(_converted_task, pretrained)
    ready_for_inference(model.network, device, precision)
    return CoreGenerator(model, choose, runtime.batch_size, count_workers(device))


def _load_chat_model(place: str, runtime: Runtime, device: torch.device) -> Generator:
    if not (tokenizer := read_tokenizer(place)).chat_template:
        raise NclsError(f"{place} has no chat template; use a model that follows instructions")
    network = read_network(
        place, "AutoModelForCausalLM", _transformers_dtype(place, runtime, device)
    )
    return ChatGenerator(network.to(device), tokenizer, runtime.batch_size)


def _transformers_dtype(place: str, runtime: Runtime, device: torch.device) -> torch.dtype:
    if runtime.precision == "int8":
        log.warning(
            "%s runs through transformers, which has no int8 here; using --precision auto", place
        )
    return choose_dtype(runtime.precision, device)


def _trained_task(config: ModelConfig, job: Job) -> tuple[TaskConfig, Warnings]:
    require(
        job.prompt is None,
        "--prompt is for pretrained models and services; a model from ncls train takes none",
    )
    return choose_trained_task(config, job)


def _converted_task(pretrained: Pretrained, job: Job) -> tuple[TaskConfig, Warnings]:
    task, warnings = make_pretrained_task(pretrained, job)
    return pretrained.in_our_ids(task), warnings
