"""What a pretrained checkpoint can do, and the tokens that tell it to."""

from dataclasses import replace

from ncls_cli.backends.routing import Capability, Route
from ncls_cli.model.config import KINDS, Kind, TaskConfig
from ncls_cli.model.pretrained.checkpoint import Pretrained
from ncls_cli.text.languages import base_language


def pretrained_capabilities(model: Pretrained) -> list[Capability]:
    """A checkpoint does not say what it was trained for, so it may be asked for any kind."""
    usual: Kind = "ms"
    if model.family.translates:
        usual = "mt"
    elif model.start_tokens:
        usual = "cls"
    saved_source, saved_target = model.saved_languages
    source, target = model.languages
    writes = [*model.tags, *model.start_tokens]
    if target:
        writes.append(target)
    capabilities = [
        Capability(
            kind,
            reads=tuple(sorted(model.reads)),
            writes=tuple(writes),
            usual_source=source,
            usual_target=target,
            may_read_more=not (source or saved_source),
            needs_source=bool(saved_source),
            takes_target=bool(model.family.translates or model.start_tokens)
            or "{target}" in model.family.prompts.get(kind, ""),
        )
        for kind in sorted(KINDS, key=lambda kind: kind != usual)
    ]
    if not saved_source:
        return capabilities
    # Unless a task is named, a fine-tuned mBART keeps to the languages that it was saved with.
    # English is what any tokenizer starts with, so that source says nothing.
    as_saved = replace(
        capabilities[0],
        usual_source=None if base_language(saved_source) == "en" else saved_source,
        usual_target=saved_target or model.start_tag,
        only_by_default=True,
    )
    return [as_saved, *capabilities]


def pretrained_task(model: Pretrained, route: Route) -> TaskConfig:
    """In the checkpoint's own token ids."""
    kind, job = route.capability.kind, route.job
    prompt = model.family.prompts.get(kind, "") if job.prompt is None else job.prompt
    keeps_its_start = route.capability.only_by_default and route.target == model.start_tag
    target = None if keeps_its_start else route.target
    return model.task(kind, route.source or "en", target, prompt)
