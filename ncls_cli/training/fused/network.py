"""The losses of a Transformer by the training kernels. It follows model/transformer.py."""

import torch
from torch import Tensor
from torch.nn import functional as F

from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.copying import copy_gates
from ncls_cli.model.head import OutputHead
from ncls_cli.model.layers import Linear
from ncls_cli.model.operations import Dropout
from ncls_cli.model.transformer import (
    CrossAttention,
    Decoder,
    DecoderLayer,
    Encoder,
    EncoderLayer,
    FeedForward,
    SelfAttention,
    Sublayer,
    Transformer,
)
from ncls_cli.text.vocabulary import PAD
from ncls_cli.training.batches import Batch, Target
from ncls_cli.training.fused import library
from ncls_cli.training.fused.operations import Attention, Lexicon, attend, cross_entropy, project


def can_fuse(config: NetworkConfig) -> bool:
    sizes = config.width, config.feed_forward, 2 * config.width // config.heads
    return all(size % library.BLOCK == 0 for size in sizes) and library.is_available()


def fused_losses(
    network: Transformer, batch: Batch, smoothing: float, dropout: Dropout
) -> dict[str, tuple[Tensor, Tensor]]:
    """As `task_losses` does in bf16."""
    one_pass = _Pass(network.config, batch.source, dropout)
    losses = {}
    with torch.autocast("cpu", enabled=False):
        encoded = one_pass.encode(network.encoder)
        for name, target in batch.targets.items():
            decoder = network.decoder(target.decoder)
            states = one_pass.decode(decoder, target.inputs, encoded)
            losses[name] = one_pass.loss(decoder.head, states, encoded, target, smoothing)
    return losses


class _Pass:
    def __init__(self, config: NetworkConfig, source: Tensor, dropout: Dropout) -> None:
        self._config = config
        self._source = source
        self._to_source = Attention(config.heads, lengths=(source != PAD).sum(dim=1))
        self._dropout = dropout

    def encode(self, encoder: Encoder) -> Tensor:
        states, rotation = encoder.embed(self._source)
        states, attention = self._dropout(states), self._to_source._replace(rotation=rotation)
        for layer in encoder.layers:
            assert isinstance(layer, EncoderLayer)
            states = self._self_attention(layer.self_attention, states, attention)
            states = self._feed_forward(layer.feed_forward, states)
        return encoder.norm(states)

    def decode(self, decoder: Decoder, tokens: Tensor, encoded: Tensor) -> Tensor:
        states, rotation = decoder.embed(tokens)
        states = self._dropout(states)
        attention = Attention(self._config.heads, lengths=None, causal=True, rotation=rotation)
        for layer in decoder.layers:
            assert isinstance(layer, DecoderLayer)
            states = self._self_attention(layer.self_attention, states, attention)
            states = self._cross_attention(layer.cross_attention, states, encoded)
            states = self._feed_forward(layer.feed_forward, states)
        return decoder.norm(states)

    def loss(
        self, head: OutputHead, states: Tensor, encoded: Tensor, target: Target, smoothing: float
    ) -> tuple[Tensor, Tensor]:
        def scored(each: Tensor) -> Tensor:
            return each.flatten(0, 1).index_select(0, target.places)

        copier, source, copying = head.copier, self._source, None
        tokens = None if copier is None else copier.tokens[source].long()
        weight, bias, labels, tokens = head.restrict(target.sample, target.labels, tokens)
        chosen = scored(states)
        if copier is not None and tokens is not None:
            queries, keys = project(states, copier.query), project(encoded, copier.key)
            scores = queries.float() @ keys.float().mT * states.size(2) ** -0.5
            attention = scores.masked_fill((source == PAD)[:, None], -torch.inf).softmax(dim=2)
            texts = target.places // states.size(1)
            lexicon = Lexicon(texts, tokens, copier.strengths[source])
            copying = scored(attention), copy_gates(copier.gates(chosen)), lexicon
        return cross_entropy(chosen, weight, bias, labels, smoothing, copying)

    def _self_attention(
        self, sublayer: SelfAttention, states: Tensor, attention: Attention
    ) -> Tensor:
        projected = _enter(sublayer, states, sublayer.query_key_value)
        return self._leave(sublayer, states, attend(attention, projected))

    def _cross_attention(self, sublayer: CrossAttention, states: Tensor, encoded: Tensor) -> Tensor:
        query = _enter(sublayer, states, sublayer.query)
        attended = attend(self._to_source, query, project(encoded, sublayer.key_value))
        return self._leave(sublayer, states, attended)

    def _feed_forward(self, sublayer: FeedForward, states: Tensor) -> Tensor:
        inner = _enter(sublayer, states, sublayer.up)
        if sublayer.activation is F.relu:
            return self._leave(sublayer, states, inner, rectifies=True)
        return self._leave(sublayer, states, sublayer.activation(inner))

    def _leave(
        self, sublayer: Sublayer, states: Tensor, inner: Tensor, rectifies: bool = False
    ) -> Tensor:
        if self._config.dropout:
            states = states + self._dropout(project(inner, sublayer.out, rectifies=rectifies))
        else:
            states = project(inner, sublayer.out, rectifies=rectifies, residual=states)
        return states if sublayer.pre_norm else sublayer.norm(states)


def _enter(sublayer: Sublayer, states: Tensor, linear: Linear) -> Tensor:
    return project(states, linear, norm=sublayer.norm if sublayer.pre_norm else None)
