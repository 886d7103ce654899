"""Marian, BART and mBART networks, laid out as ours."""

from typing import Any

import torch
from torch import Tensor

from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.hardware import release_mapped
from ncls_cli.model.transformer import Transformer

DECODER = "pretrained"

_ACTIVATIONS: dict[str, Any] = {"relu": "relu", "gelu": "gelu", "swish": "silu", "silu": "silu"}
_POSITION_OFFSET = 2  # BART's first two rows are never used


def obstacle(pretrained: Any) -> str | None:
    """Why the core cannot hold this network, if it cannot."""
    config = pretrained.config
    if config.model_type not in ("marian", "bart", "mbart"):
        return f"it is {config.model_type}, and not Marian, BART or mBART"
    if config.activation_function not in _ACTIVATIONS:
        return f"its activation is {config.activation_function}"
    encoder, decoder = (
        (getattr(config, f"{stack}_attention_heads"), getattr(config, f"{stack}_ffn_dim"))
        for stack in ("encoder", "decoder")
    )
    if encoder != decoder:
        return "its encoder and decoder differ in shape"
    stacks = pretrained.model.encoder, pretrained.model.decoder
    if not all(stack.embed_tokens.weight.equal(pretrained.lm_head.weight) for stack in stacks):
        return "its embeddings are not tied"
    return None


def convert_network(pretrained: Any, their_ids: list[int]) -> Transformer:
    """`their_ids` gives the old row of each of the embedding's first rows.

    A network that was read from a file must not be used afterwards.
    """
    config, family = pretrained.config, pretrained.config.model_type
    size = len(pretrained.lm_head.weight)
    rows = torch.tensor([*their_ids, *range(len(their_ids), size)])
    bias = pretrained.final_logits_bias[0, rows]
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
        pre_norm=family == "mbart",
        embedding_norm=family != "marian",
        scale_embedding=config.scale_embedding,
        learned_positions=0 if family == "marian" else config.max_position_embeddings,
        output_bias=bool(bias.any()),
    )
    weights = {"encoder.embedding.weight": pretrained.lm_head.weight[rows]}
    release_mapped(pretrained.lm_head.weight)
    if ours.output_bias:
        weights["decoders.0.output_bias"] = bias
    stacks = {"encoder": pretrained.model.encoder, "decoders.0": pretrained.model.decoder}
    for prefix, stack in stacks.items():
        weights |= {f"{prefix}.{name}": each for name, each in _stack(stack, ours).items()}
    network = Transformer(ours).eval()
    network.load_weights({name: weight.detach() for name, weight in weights.items()}, adopt=True)
    return network


def _stack(stack: Any, config: NetworkConfig) -> dict[str, Tensor]:
    modules: dict[str, list[Any]] = {}  # several of theirs make one fused projection of ours
    if config.embedding_norm:
        modules["embedding_norm"] = [stack.layernorm_embedding]
    if config.pre_norm:
        modules["norm"] = [stack.layer_norm]
    for index, layer in enumerate(stack.layers):
        own = layer.self_attn
        parts = {
            "self_attention.query_key_value": [own.q_proj, own.k_proj, own.v_proj],
            "self_attention.out": [own.out_proj],
            "self_attention.norm": [layer.self_attn_layer_norm],
            "feed_forward.up": [layer.fc1],
            "feed_forward.out": [layer.fc2],
            "feed_forward.norm": [layer.final_layer_norm],
        }
        if cross := getattr(layer, "encoder_attn", None):
            parts["cross_attention.query"] = [cross.q_proj]
            parts["cross_attention.key_value"] = [cross.k_proj, cross.v_proj]
            parts["cross_attention.out"] = [cross.out_proj]
            parts["cross_attention.norm"] = [layer.encoder_attn_layer_norm]
        modules |= {f"layers.{index}.{name}": each for name, each in parts.items()}
    weights = {
        f"{name}.{kind}": _fuse([getattr(module, kind).detach() for module in theirs])
        for name, theirs in modules.items()
        for kind in ("weight", "bias")
    }
    if config.learned_positions:
        weights["positions.weight"] = stack.embed_positions.weight[_POSITION_OFFSET:].clone()
    return weights


def _fuse(parts: list[Tensor]) -> Tensor:
    if len(parts) == 1 and parts[0].dim() == 2:
        return parts[0]  # it stays in its file until it is packed
    fused = torch.cat(parts)
    for part in parts:
        release_mapped(part)  # so that the weights are never in memory twice
    return fused
