"""A fine-tuned checkpoint, written back in transformers' format."""

import logging
from pathlib import Path
from typing import Any

import torch

from ncls_cli.errors import NclsError
from ncls_cli.model.config import ModelConfig, NetworkConfig, TaskConfig
from ncls_cli.model.pretrained.families import (
    FAMILIES,
    USUAL_POSITIONS,
    Framing,
    WeightLayout,
    framing_of,
    language_tokens,
)
from ncls_cli.model.pretrained.hub import import_transformers
from ncls_cli.model.pretrained.layout import STACKS, weight_names
from ncls_cli.model.pretrained.tokenizer import PretrainedTokenizer
from ncls_cli.model.storage import Model
from ncls_cli.model.transformer import Transformer
from ncls_cli.search.options import DEFAULT_SEARCH

log = logging.getLogger(__name__)


def check_exportable(config: ModelConfig) -> None:
    if config.source_vocabulary.endswith(".jsonl"):
        reason = "it was not fine-tuned from a Marian, BART, mBART or NLLB checkpoint"
    elif config.network.copy:
        reason = "it was trained with --copy, for which transformers has no layer"
    elif config.prefix_tokens:
        reason = "its tasks share a decoder, and start with tokens that its tokenizer lacks"
    else:
        return
    raise NclsError(f"the model cannot be exported to transformers, because {reason}")


def export_model(model: Model, task: TaskConfig, folder: Path) -> None:
    """One task of it, with that task's decoder, languages and search settings."""
    transformers, vocabulary = import_transformers(), model.vocabularies[task.vocabulary]
    assert isinstance(vocabulary, PretrainedTokenizer)
    tokenizer, theirs = vocabulary.tokenizer, vocabulary.their_ids
    model_type, layout = _family_of(model.config.network)
    frame = [theirs[token] for token in (*task.source_start, *task.source_end)]
    generation = _generation(task, theirs, tokenizer)
    longest = max(task.max_source_length + len(frame), generation["max_length"])
    special = {key: value for key, value in generation.items() if key.endswith("_token_id")}
    del special["forced_eos_token_id"], special["forced_bos_token_id"]
    config = transformers.AutoConfig.for_model(
        model_type, **_shape(model.config.network, longest), **special
    )
    network = transformers.AutoModelForSeq2SeqLM.from_config(config)
    weights = _their_weights(model.network, task.decoder, layout, theirs)
    network.load_state_dict(network.state_dict() | weights)  # it has made its own sinusoids
    network.generation_config = transformers.GenerationConfig(**generation)
    network.save_pretrained(folder)
    tokenizer.model_max_length = task.max_source_length + len(frame)
    _keep_languages(tokenizer, frame, [theirs[token] for token in task.start])
    tokenizer.save_pretrained(folder)


def _their_weights(
    network: Transformer, decoder: str, layout: WeightLayout, their_ids: list[int]
) -> dict[str, torch.Tensor]:
    """The reverse of `ConvertedWeights`, with one of the decoders."""
    stacks = {"encoder": network.encoder, "decoders.0": network.decoder(decoder)}
    ours = {
        f"{name}.{key}": value
        for name, s in stacks.items()
        for key, value in s.state_dict().items()
    }
    theirs = {
        part: piece
        for name, parts in weight_names(network.config).items()
        for part, piece in zip(parts, ours[name].chunk(len(parts)), strict=True)
    }
    table = ours["encoder.embedding.weight"]
    rows = torch.tensor([*their_ids, *range(len(their_ids), len(table))]).argsort()
    theirs["lm_head.weight"] = theirs["model.shared.weight"] = table[rows]
    if network.config.output_bias:
        theirs["final_logits_bias"] = ours["decoders.0.output_bias"][None, rows]
    for stack, their_stack in STACKS.items():
        theirs[f"{their_stack}.embed_tokens.weight"] = theirs["lm_head.weight"]
        if layout.unused_positions is not None:
            unused = table.new_zeros(layout.unused_positions, table.size(1))
            positions = torch.cat([unused, ours[f"{stack}.positions.weight"]])
            theirs[f"{their_stack}.embed_positions.weight"] = positions
    return theirs


def _family_of(network: NetworkConfig) -> tuple[str, WeightLayout]:
    own = (
        network.pre_norm,
        network.embedding_norm,
        not network.learned_positions,
        network.fairseq_sinusoids,
    )
    return next(
        (name, layout)
        for name, family in FAMILIES.items()
        if (layout := family.layout)
        and own
        == (
            layout.pre_norm,
            layout.embedding_norm,
            layout.unused_positions is None,
            layout.fairseq_sinusoids,
        )
    )


def _shape(network: NetworkConfig, longest: int) -> dict[str, Any]:
    stacks = ("encoder", "decoder")
    return {
        "vocab_size": network.source_size,
        "d_model": network.width,
        "encoder_layers": network.encoder_layers,
        "decoder_layers": network.decoder_layers,
        **{f"{stack}_attention_heads": network.heads for stack in stacks},
        **{f"{stack}_ffn_dim": network.feed_forward for stack in stacks},
        **{f"{stack}_layerdrop": 0.0 for stack in stacks},
        "activation_function": "swish" if network.activation == "silu" else network.activation,
        "scale_embedding": network.scale_embedding,
        "dropout": network.dropout,
        "max_position_embeddings": network.learned_positions or max(longest, USUAL_POSITIONS),
        "normalize_before": network.pre_norm,  # only CTranslate2 reads it
    }


def _generation(task: TaskConfig, theirs: list[int], tokenizer: Any) -> dict[str, Any]:
    """transformers counts the start tokens in a length, and the end token in the greatest."""
    search, start = task.search.over(DEFAULT_SEARCH), [theirs[token] for token in task.start]
    beams = {"length_penalty": search.length_penalty, "early_stopping": task.rules.early_stopping}
    return {
        **{
            f"{kind}_token_id": getattr(tokenizer, f"{kind}_token_id")
            for kind in ("pad", "bos", "eos")
        },
        "decoder_start_token_id": start[0],
        "forced_bos_token_id": start[1] if start[1:] else None,
        "forced_eos_token_id": tokenizer.eos_token_id,
        "num_beams": search.beam,
        **({} if search.beam == 1 else beams),
        "min_length": (search.min_length or 0) + len(start),
        "max_length": (search.max_length or 0) + len(start) + 1,
        "no_repeat_ngram_size": search.no_repeat_ngram,
        "bad_words_ids": [[theirs[token]] for token in task.rules.banned] or None,
        "renormalize_logits": task.rules.renormalize,
    }


def _keep_languages(tokenizer: Any, frame: list[int], start: list[int]) -> None:
    """So that the saved tokenizer puts the source's language around a text by itself."""
    tags = language_tokens(tokenizer)
    for setting, ids in (("src_lang", frame), ("tgt_lang", start)):
        for tag in (token for token in tokenizer.convert_ids_to_tokens(ids) if token in tags):
            if framing_of(tokenizer) == Framing.TAG_IN_SOURCE:
                log.info(
                    'when you use the exported model, begin each input with "%s ", as for the '
                    "original",
                    tag,
                )
            else:
                tokenizer.init_kwargs[setting] = tag.strip("_")
                setattr(tokenizer, setting, tag.strip("_"))
