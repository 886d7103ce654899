"""Opening a model that runs on this machine: one of ours, or a pretrained checkpoint."""

import logging
from pathlib import Path

from ncls_cli.backends.adapter import AdapterGenerator
from ncls_cli.backends.core import CoreGenerator
from ncls_cli.backends.generator import LocalGenerator
from ncls_cli.backends.names import is_our_folder, locate
from ncls_cli.backends.request import Request
from ncls_cli.backends.tasks import TaskChooser
from ncls_cli.errors import BadSetting, require
from ncls_cli.model.config import KINDS, Kind
from ncls_cli.model.folder import load_model
from ncls_cli.model.hardware import choose_device, choose_dtype, reuse_freed_memory
from ncls_cli.model.packing import ready_for_inference
from ncls_cli.model.pretrained import Checkpoint, Job
from ncls_cli.model.workers import count_workers
from ncls_cli.text.languages import base_language

log = logging.getLogger(__name__)

_T5_PROMPTS = {"mt": "translate {source} to {target}:", "ms": "summarize:"}


def open_local(name: str, request: Request) -> LocalGenerator:
    device = choose_device(request.device)
    place = locate(name)
    if is_our_folder(place):
        require(
            request.prompt is None, f"--prompt is for pretrained models and services, not {name}"
        )
        model = load_model(Path(place), request.checkpoint)
        wanted = request.task, request.source_lang, request.target_lang
        chooser = TaskChooser(model.config, *wanted, script=request.script)
    else:
        require(request.checkpoint is None, "--checkpoint is for folders from ncls train")
        checkpoint = Checkpoint(place)
        jobs = _jobs(checkpoint, request)
        if not checkpoint.runs_on_core():
            if request.precision == "int8":
                log.warning("%s runs on transformers, without int8; using --precision auto", name)
            checkpoint.network.to(device, choose_dtype(request.precision, device))
            return AdapterGenerator(checkpoint, jobs, request.batch_size)
        model = checkpoint.convert({job.source_lang: job for job in jobs})
        chooser = TaskChooser(model.config, source_lang=request.source_lang, script=request.script)
        del checkpoint  # its own copy of the weights
    ready_for_inference(model.network, device, request.precision)
    reuse_freed_memory()
    return CoreGenerator(model, chooser, request.batch_size, count_workers(device))


def _jobs(checkpoint: Checkpoint, request: Request) -> list[Job]:
    """One job for each language that the input may be in."""
    require(request.task in (None, *KINDS), "a pretrained model's --task is cls, ms or mt")
    kind: Kind = next(
        (k for k in KINDS if k == request.task), "mt" if checkpoint.translates else "ms"
    )
    if mismatch := checkpoint.mismatch(request.source_lang, request.target_lang):
        raise BadSetting(mismatch)
    source, target = checkpoint.languages
    source, target = request.source_lang or source, request.target_lang or target
    as_saved = request.task is None  # then a fine-tuned mBART keeps to its own languages
    if saved_source := getattr(checkpoint.tokenizer, "src_lang", None):
        if as_saved:
            source = source or (None if base_language(saved_source) == "en" else saved_source)
            target = target or getattr(checkpoint.tokenizer, "tgt_lang", None)
        unknown = request.script and request.direction()[0] is None
        require(not unknown, f"give --source-lang, because {checkpoint.name} must be told it")

    prompt = request.prompt
    if prompt is None and checkpoint.network.config.model_type == "t5":
        prompt = _T5_PROMPTS["mt" if kind == "mt" else "ms"]
    told = checkpoint.translates or request.prompt or "{target}" in (prompt or "")
    if not told and (request.target_lang or kind != "ms"):
        log.warning("%s cannot be told a language: it writes as it was trained to", checkpoint.name)

    def job(language: str) -> Job:
        if target or (as_saved and checkpoint.names_its_target):
            return Job(kind, language, target, prompt)
        other = Request(source_lang=language).direction()[1]
        return Job(kind, language, language if kind == "ms" else other, prompt)

    known = source or request.script
    return [job(language) for language in ([known] if known else ["en", "zh"])]
