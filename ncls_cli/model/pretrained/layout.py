"""A network with BART's weight names, laid out as ours."""

from typing import Any

import numpy as np

from ncls_cli.errors import NclsError
from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.pretrained.checkpoint import DECODER
from ncls_cli.model.pretrained.families import FAMILIES, WeightLayout
from ncls_cli.model.weights import StoredArray, Weights, WeightsFile

_ACTIVATIONS: dict[str, Any] = {"relu": "relu", "gelu": "gelu", "swish": "silu", "silu": "silu"}
STACKS = {"encoder": "model.encoder", "decoders.0": "model.decoder"}
_TABLES = [
    *(f"{stack}.embed_tokens.weight" for stack in STACKS.values()),
    *("model.shared.weight", "lm_head.weight"),
]
_SHAPE = [
    *("vocab_size", "d_model", "activation_function", "max_position_embeddings"),
    *(f"encoder_{size}" for size in ("layers", "attention_heads", "ffn_dim")),
    *(f"decoder_{size}" for size in ("layers", "attention_heads", "ffn_dim")),
]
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


def layout_of(model_type: str) -> WeightLayout:
    if model_type not in FAMILIES or not (layout := FAMILIES[model_type].layout):
        known = ", ".join(name for name, family in FAMILIES.items() if family.layout)
        raise Unconvertible(f"its model type is {model_type}, not one of {known}")
    return layout


def weight_names(config: NetworkConfig) -> dict[str, list[str]]:
    """Their names for each of our weights, but for the embeddings and the output's bias."""
    modules = {}
    layers = (config.encoder_layers, _ENCODER_LAYER), (config.decoder_layers, _DECODER_LAYER)
    for (ours, theirs), (count, layer) in zip(STACKS.items(), layers, strict=True):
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


class ConvertedWeights(Weights):
    """Reads a checkpoint's file by our names. `their_ids` has the old rows of our first tokens."""

    def __init__(self, file: WeightsFile, config: dict[str, Any], their_ids: list[int]) -> None:
        self._file, self._layout = file, layout_of(config["model_type"])
        self._size: int = config["vocab_size"]
        self._rows = np.array([*their_ids, *range(len(their_ids), self._size)])
        self._bias = np.zeros(self._size, np.float32)
        if "final_logits_bias" in file.names:
            self._bias = file.read("final_logits_bias", 1, self._size).floats()[0, self._rows]
        self.config = _network_config(config, self._layout, bool(self._bias.any()))
        self._names = weight_names(self.config)

    def read(self, name: str, *shape: int) -> StoredArray:
        if name == "encoder.embedding.weight":
            return StoredArray(self._embedding(shape)[self._rows])
        if name == "decoders.0.output_bias":
            return StoredArray(self._bias)
        if name.endswith(".positions.weight"):
            stack, unused = STACKS[name.rsplit(".", 2)[0]], self._layout.unused_positions or 0
            table = self._theirs(f"{stack}.embed_positions.weight", shape[0] + unused, shape[1])
            return StoredArray(table[unused:])
        parts = self._names[name]
        rows = shape[0] // len(parts)
        return StoredArray(np.concatenate([self._theirs(p, rows, *shape[1:]) for p in parts]))

    def check_all_were_read(self) -> None:
        """A checkpoint may hold more, such as sinusoids."""

    def _embedding(self, shape: tuple[int, ...]) -> np.ndarray:
        """Tables that are tied are mostly stored once, under any of their names."""
        first, *others = [name for name in _TABLES if self._stored_name(name)] or _TABLES
        table = self._theirs(first, *shape)
        if not all(np.array_equal(table, self._theirs(name, *shape)) for name in others):
            raise Unconvertible("its embeddings are not tied")
        return table

    def _theirs(self, name: str, *shape: int) -> np.ndarray:
        if not (stored := self._stored_name(name)):
            raise NclsError(f"{self._file.path} has no weights for {name}")
        return self._file.read(stored, *shape).values

    def _stored_name(self, name: str) -> str | None:
        """A checkpoint that was saved without its output layer has no "model." in its names."""
        return next((n for n in (name, name.removeprefix("model.")) if n in self._file.names), None)


def check_convertible(config: dict[str, Any]) -> None:
    """Unconvertible, unless our network can hold the one that this config.json describes."""
    layout_of(config.get("model_type", "unknown"))
    if missing := [key for key in _SHAPE if key not in config]:
        raise Unconvertible(f"its config.json does not state {missing[0]}")
    if (activation := config["activation_function"]) not in _ACTIVATIONS:
        raise Unconvertible(f"its activation function, {activation}, is not supported")
    for size in ("attention_heads", "ffn_dim"):
        if config[f"encoder_{size}"] != config[f"decoder_{size}"]:
            raise Unconvertible("its encoder and decoder differ in shape")
    if False in (config.get("tie_word_embeddings"), config.get("share_encoder_decoder_embeddings")):
        raise Unconvertible("its embeddings are not tied")


def _network_config(config: dict[str, Any], layout: WeightLayout, has_bias: bool) -> NetworkConfig:
    learns_positions = layout.unused_positions is not None
    return NetworkConfig(
        width=config["d_model"],
        heads=config["encoder_attention_heads"],
        feed_forward=config["encoder_ffn_dim"],
        encoder_layers=config["encoder_layers"],
        decoder_layers=config["decoder_layers"],
        source_size=config["vocab_size"],
        decoders={DECODER: config["vocab_size"]},
        shared_embedding=True,
        activation=_ACTIVATIONS[config["activation_function"]],
        pre_norm=layout.pre_norm,
        embedding_norm=layout.embedding_norm,
        scale_embedding=config.get("scale_embedding", layout.fairseq_sinusoids),
        learned_positions=config["max_position_embeddings"] if learns_positions else 0,
        output_bias=has_bias,
        fairseq_sinusoids=layout.fairseq_sinusoids,
    )
