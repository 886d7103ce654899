"""Opening a model that runs on this machine: one of ours, or a pretrained checkpoint."""

from pathlib import Path

from ncls_cli.backends.adapter import AdapterGenerator
from ncls_cli.backends.core import CoreGenerator
from ncls_cli.backends.generator import Generator
from ncls_cli.backends.names import is_our_folder, locate
from ncls_cli.backends.request import Request
from ncls_cli.backends.tasks import TaskChooser
from ncls_cli.model.config import KINDS, Kind
from ncls_cli.model.folder import load_model
from ncls_cli.model.hardware import choose_device, choose_dtype
from ncls_cli.model.hub import language_tokens
from ncls_cli.model.pretrained import Checkpoint, Job
from ncls_cli.schema import require


def open_local(name: str, request: Request) -> Generator:
    device = choose_device(request.device)
    dtype = choose_dtype(request.precision, device)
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
            checkpoint.network.to(device, dtype)
            return AdapterGenerator(checkpoint, jobs, request.batch_size)
        model = checkpoint.convert({job.source_lang: job for job in jobs})
        chooser = TaskChooser(model.config, source_lang=request.source_lang, script=request.script)
    model.network.to(device, dtype)
    return CoreGenerator(model, chooser, request.batch_size)


def _jobs(checkpoint: Checkpoint, request: Request) -> list[Job]:
    """One job for each language that the input may be in."""
    require(request.task in (None, *KINDS), "a pretrained model's --task is cls, ms or mt")
    kind: Kind = next(
        (k for k in KINDS if k == request.task), "mt" if checkpoint.translates else "ms"
    )
    checkpoint.check_languages(request.source_lang, request.target_lang)
    own_source, own_target = checkpoint.languages
    known = request.source_lang or own_source or request.script
    # A fine-tuned mBART names the language that it writes, and decode leaves that be.
    generation = checkpoint.generation
    fixed = (
        bool(language_tokens(checkpoint.tokenizer)) and generation.forced_bos_token_id is not None
    )
    jobs = []
    for source in [known] if known else ["en", "zh"]:
        target = request.target_lang or own_target
        if target is None and not (fixed and request.task is None):
            target = source if kind == "ms" else Request(source_lang=source).direction()[1]
        jobs.append(Job(kind, source, target, request.prompt))
    return jobs
