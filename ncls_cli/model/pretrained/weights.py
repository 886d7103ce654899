"""A network with BART's weight names, laid out as ours."""

from typing import Any

import torch

from ncls_cli.errors import NclsError
from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.pretrained.checkpoint import DECODER
from ncls_cli.model.pretrained.families import FAMILIES, Layout
from ncls_cli.model.transformer import Transformer

_ACTIVATIONS: dict[str, Any] = {"relu": "relu", "gelu": "gelu", "swish": "silu", "silu": "silu"}
_STACKS = {"encoder": "model.encoder", "decoders.0": "model.decoder"}
# Our modules by theirs. Several of theirs make one fused projection of ours.
_ENCODER_LAYER = {
    "self_attention.query_key_value": "self_attn.q_proj self_attn.k_proj self_attn.v_proj",
    "self_attention.out": "self_attn.out_proj",
    "self_attention.norm": "self_attn_layer_norm",
    "feed_forward.up": "fc1",
    "feed_forward.out": "fc2",
    "feed_forward.norm": "final_layer_norm",
}
_DECODER_LAYER = _ENCODER_LAYER | {
    "cross_attention.query": "encoder_attn.q_proj",
    "cross_attention.key_value": "encoder_attn.k_proj encoder_attn.v_proj",
    "cross_attention.out": "encoder_attn.out_proj",
    "cross_attention.norm": "encoder_attn_layer_norm",
}


class Unconvertible(NclsError):
    """The core cannot hold this checkpoint, or would not write what transformers writes."""


def layout_of(model_type: str) -> Layout:
    if model_type not in FAMILIES or not (layout := FAMILIES[model_type].layout):
        known = ", ".join(name for name, family in FAMILIES.items() if family.layout)
        raise Unconvertible(f"its model type is {model_type}, not one of {known}")
    return layout


def weight_names(config: NetworkConfig) -> dict[str, list[str]]:
    """Their names for each of our weights, but for the embeddings and the output's bias."""
    modules = {}
    layers = (config.encoder_layers, _ENCODER_LAYER), (config.decoder_layers, _DECODER_LAYER)
    for (ours, theirs), (count, layer) in zip(_STACKS.items(), layers, strict=True):
        if config.embedding_norm:
            modules[f"{ours}.embedding_norm"] = [f"{theirs}.layernorm_embedding"]
        if config.pre_norm:
            modules[f"{ours}.norm"] = [f"{theirs}.layer_norm"]
        for place in (f"layers.{index}" for index in range(count)):
            for name, parts in layer.items():
                modules[f"{ours}.{place}.{name}"] = [f"{theirs}.{place}.{p}" for p in parts.split()]
    return {
        f"{name}.{kind}": [f"{part}.{kind}" for part in parts]
        for name, parts in modules.items()
        for kind in ("weight", "bias")
    }


def convert_network(network: Any, their_ids: list[int]) -> Transformer:
    """`their_ids` gives the old row of each of the embedding's first rows."""
    config, layout = network.config, layout_of(network.config.model_type)
    theirs = network.state_dict()
    _check(config, theirs)
    size = len(theirs["lm_head.weight"])
    rows = torch.tensor([*their_ids, *range(len(their_ids), size)])
    bias = theirs.get("final_logits_bias", torch.zeros(1, size))[0, rows]
    ours = NetworkConfig(
        width=config.d_model,
        heads=config.encoder_attention_heads,
        feed_forward=config.encoder_ffn_dim,
        encoder_layers=config.encoder_layers,
        decoder_layers=config.decoder_layers,
        source_size=size,
        decoders={DECODER: size},
        shared_embedding=True,
        activation=_ACTIVATIONS[config.activation_function],
        pre_norm=layout.pre_norm,
        embedding_norm=layout.embedding_norm,
        scale_embedding=config.scale_embedding,
        learned_positions=0 if layout.unused_positions is None else config.max_position_embeddings,
        output_bias=bool(bias.any()),
        fairseq_sinusoids=layout.fairseq_sinusoids,
    )
    weights = {
        name: torch.cat([theirs[part] for part in parts]) if parts[1:] else theirs[parts[0]]
        for name, parts in weight_names(ours).items()
    }
    weights["encoder.embedding.weight"] = theirs["lm_head.weight"][rows]
    if ours.output_bias:
        weights["decoders.0.output_bias"] = bias
    for stack, their_stack in _STACKS.items() if ours.learned_positions else ():
        positions = theirs[f"{their_stack}.embed_positions.weight"]
        weights[f"{stack}.positions.weight"] = positions[layout.unused_positions :].clone()
    converted = Transformer(ours)
    converted.load_weights(weights, adopt=True)
    return converted


def restore_weights(
    network: Transformer, decoder: str, layout: Layout, their_ids: list[int]
) -> dict[str, torch.Tensor]:
    """The reverse of `convert_network`, with one of the decoders."""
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
    for stack, their_stack in _STACKS.items():
        theirs[f"{their_stack}.embed_tokens.weight"] = theirs["lm_head.weight"]
        if layout.unused_positions is not None:
            unused = table.new_zeros(layout.unused_positions, table.size(1))
            positions = torch.cat([unused, ours[f"{stack}.positions.weight"]])
            theirs[f"{their_stack}.embed_positions.weight"] = positions
    return theirs


def _check(config: Any, weights: dict[str, torch.Tensor]) -> None:
    if config.activation_function not in _ACTIVATIONS:
        raise Unconvertible(
            f"its activation function, {config.activation_function}, is not supported"
        )
    encoder = config.encoder_attention_heads, config.encoder_ffn_dim
    if encoder != (config.decoder_attention_heads, config.decoder_ffn_dim):
        raise Unconvertible("its encoder and decoder differ in shape")
    tables = (weights[f"{stack}.embed_tokens.weight"] for stack in _STACKS.values())
    if not all(table.equal(weights["lm_head.weight"]) for table in tables):
        raise Unconvertible("its embeddings are not tied")
