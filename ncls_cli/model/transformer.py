"""A Transformer with one encoder and any number of decoders."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ncls_cli.model.config import NetworkConfig
from ncls_cli.model.copying import Copier
from ncls_cli.model.decoder_cache import DecoderCache, LayerCache
from ncls_cli.model.head import OutputHead
from ncls_cli.model.layers import Embedding, Linear
from ncls_cli.model.operations import NO_DROPOUT, Dropout, Mask, attend
from ncls_cli.model.positions import fairseq_sinusoids, rotate, rotations, sinusoids
from ncls_cli.text.vocabulary import PAD

_PIECE_TOKENS = 512


@dataclass
class Encoded:
    tokens: Tensor  # (batch, source)
    states: Tensor  # (batch, source, width)
    mask: Tensor | None  # (batch, 1, 1, source), true where there is a token; None with no padding
    # Each decoder's keys and values, layer by layer. Tasks that share a decoder share these.
    projected: dict[nn.Module, list[tuple[Tensor, Tensor]]] = field(default_factory=dict)


def split_heads(projected: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """(batch, length, parts * width) into `parts` of (batch, heads, length, head width)."""
    return tuple(
        part.transpose(1, 2) for part in projected.unflatten(2, (parts, heads, -1)).unbind(2)
    )


def merge_heads(attended: Tensor) -> Tensor:
    return attended.transpose(1, 2).flatten(2)


class Sublayer(nn.Module):
    """A residual branch, with its norm either at its start or after the sum."""

    def __init__(self, config: NetworkConfig, inner_width: int) -> None:
        super().__init__()
        self.heads = config.heads
        self.pre_norm = config.pre_norm
        self.norm = nn.LayerNorm(config.width)
        self.out = Linear(inner_width, config.width)

    def enter(self, states: Tensor) -> Tensor:
        return self.norm(states) if self.pre_norm else states

    def leave(self, states: Tensor, inner: Tensor, dropout: Dropout) -> Tensor:
        states = states + dropout(self.out(inner))
        return states if self.pre_norm else self.norm(states)


class SelfAttention(Sublayer):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config, config.width)
        self.query_key_value = Linear(config.width, 3 * config.width)

    def forward(
        self,
        states: Tensor,
        mask: Mask,
        rotation: Tensor | None,
        dropout: Dropout,
        cache: LayerCache | None = None,
    ) -> Tensor:
        query, key, value = split_heads(self.query_key_value(self.enter(states)), 3, self.heads)
        if rotation is not None:
            query, key = rotate(query, rotation), rotate(key, rotation)
        attended = (attend if cache is None else cache.attend)(query, key, value, mask)
        return self.leave(states, merge_heads(attended), dropout)


class CrossAttention(Sublayer):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config, config.width)
        self.query = Linear(config.width, config.width)
        self.key_value = Linear(config.width, 2 * config.width)

    def project(self, source: Tensor) -> tuple[Tensor, Tensor]:
        key, value = split_heads(self.key_value(source), 2, self.heads)
        return key.contiguous(), value.contiguous()

    def forward(
        self, states: Tensor, source: tuple[Tensor, Tensor], mask: Mask, dropout: Dropout
    ) -> Tensor:
        (query,) = split_heads(self.query(self.enter(states)), 1, self.heads)
        return self.leave(states, merge_heads(attend(query, *source, mask)), dropout)


class FeedForward(Sublayer):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__(config, config.feed_forward)
        self.up = Linear(config.width, config.feed_forward)
        self.activation = getattr(F, config.activation)

    def forward(self, states: Tensor, dropout: Dropout) -> Tensor:
        return self.leave(states, self.activation(self.up(self.enter(states))), dropout)


class EncoderLayer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config)
        self.feed_forward = FeedForward(config)

    def forward(
        self, states: Tensor, mask: Mask, rotation: Tensor | None, dropout: Dropout
    ) -> Tensor:
        return self.feed_forward(self.self_attention(states, mask, rotation, dropout), dropout)


class DecoderLayer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config)
        self.cross_attention = CrossAttention(config)
        self.feed_forward = FeedForward(config)

    def forward(
        self,
        states: Tensor,
        mask: Mask,
        rotation: Tensor | None,
        source: tuple[Tensor, Tensor],
        source_mask: Mask,
        dropout: Dropout,
        cache: LayerCache | None = None,
    ) -> Tensor:
        states = self.self_attention(states, mask, rotation, dropout, cache)
        states = self.cross_attention(states, source, source_mask, dropout)
        return self.feed_forward(states, dropout)


class Stack(nn.Module):
    """What the encoder and a decoder have in common: embeddings and a closing norm."""

    def __init__(self, config: NetworkConfig, embedding: nn.Embedding) -> None:
        super().__init__()
        width, positions = config.width, config.learned_positions
        self.embedding = embedding
        self.scale = math.sqrt(width) if config.scale_embedding else 1.0
        self.positions = Embedding(positions, width) if positions else None
        self.sinusoids = fairseq_sinusoids if config.fairseq_sinusoids else sinusoids
        self.rotary_width = width // config.heads if config.rotary else 0
        self.embedding_norm = nn.LayerNorm(width) if config.embedding_norm else nn.Identity()
        self.norm = nn.LayerNorm(width) if config.pre_norm else nn.Identity()

    def embed(self, tokens: Tensor, position: int | None = None) -> tuple[Tensor, Tensor | None]:
        """States, and any rotations. Tokens stand one after another, or all at one position."""
        start, length = (0, tokens.size(1)) if position is None else (position, 1)
        vectors = self.embedding(tokens)
        if vectors.dtype == torch.float16:  # only the table is kept so, to save memory
            vectors = vectors.float()
        vectors = vectors * self.scale
        if self.positions is None:
            places = self.sinusoids(start, length, vectors.size(2), tokens.device).to(vectors)
        else:
            places = self.positions.weight[start : start + length]
        rotation = None
        if self.rotary_width:
            rotation = rotations(start, length, self.rotary_width, tokens.device)
        return self.embedding_norm(vectors + places), rotation


class Encoder(Stack):
    def __init__(self, config: NetworkConfig, embedding: nn.Embedding) -> None:
        super().__init__(config, embedding)
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))

    def forward(
        self, tokens: Tensor, dropout: Dropout = NO_DROPOUT, padded: bool = True
    ) -> Encoded:
        """The caller says whether any token is padding, since to look would wait for a GPU."""
        mask = _padding_mask(tokens, padded)
        states, rotation = self.embed(tokens)
        states = dropout(states)
        for layer in self.layers:
            states = layer(states, mask, rotation, dropout)
        return Encoded(tokens, self.norm(states), mask)


class Decoder(Stack):
    def __init__(self, config: NetworkConfig, embedding: nn.Embedding) -> None:
        super().__init__(config, embedding)
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        zeros = torch.zeros(embedding.num_embeddings)  # a bias that training leaves be
        self.output_bias = nn.Parameter(zeros, requires_grad=False) if config.output_bias else None
        copier = Copier(config.width, config.source_size) if config.copy else None
        self.head = OutputHead(embedding, self.output_bias, copier)

    def forward(self, tokens: Tensor, encoded: Encoded, dropout: Dropout = NO_DROPOUT) -> Tensor:
        """Teacher forcing: (batch, target) tokens to (batch, target, width) states."""
        states, rotation = self.embed(tokens)
        states = dropout(states)
        for layer, source in zip(self.layers, self._project(encoded), strict=True):
            states = layer(states, "causal", rotation, source, encoded.mask, dropout)
        return self.norm(states)

    def start(self, encoded: Encoded) -> DecoderCache:
        sources = self._project(encoded)
        del encoded.projected[self]  # the cache frees them as inputs finish
        return DecoderCache(sources, encoded.mask, self.head.read(encoded.tokens, encoded.states))

    def step(self, tokens: Tensor, cache: DecoderCache) -> Tensor:
        """One position: (batch, beam) tokens to (batch, beam, width) states.

        Beams stand where a sequence's positions would, so they share one copy of the source.
        """
        states, rotation = self.embed(tokens, cache.position)
        mask = cache.advance(beam=tokens.size(1))
        for layer, own in zip(self.layers, cache.layers, strict=True):
            states = layer(states, mask, rotation, own.source, cache.source_mask, NO_DROPOUT, own)
        return self.norm(states)

    def _project(self, encoded: Encoded) -> list[tuple[Tensor, Tensor]]:
        if self not in encoded.projected:
            attentions = (each for each in self.modules() if isinstance(each, CrossAttention))
            encoded.projected[self] = [each.project(encoded.states) for each in attentions]
        return encoded.projected[self]


class Transformer(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        source = Embedding(config.source_size, config.width)
        source.requires_grad_(config.shared_embedding or not config.pretrained_embeddings)
        self.encoder = Encoder(config, source)
        # A list, because a user's name for a decoder need not be a valid attribute.
        self.decoders = nn.ModuleList(
            Decoder(config, source if config.shared_embedding else Embedding(size, config.width))
            for size in config.decoders.values()
        )

    def decoder(self, name: str) -> Decoder:
        decoder = self.decoders[list(self.config.decoders).index(name)]
        assert isinstance(decoder, Decoder)
        return decoder

    def encode(self, tokens: Tensor) -> Encoded:
        """For inference. A CPU takes a few inputs at a time, which then stay in its cache."""
        padded = bool((tokens == PAD).any())
        if not tokens.is_cpu:
            return self.encoder(tokens, padded=padded)
        pieces = tokens.split(max(1, _PIECE_TOKENS // tokens.size(1)))
        states = torch.cat([self.encoder(rows, padded=padded).states for rows in pieces])
        return Encoded(tokens, states, _padding_mask(tokens, padded))

    @property
    def device(self) -> torch.device:
        return self.encoder.embedding.weight.device

    def weights(self) -> dict[str, Tensor]:
        """Every parameter and buffer once, however many modules share it."""
        return {name: tensor.detach() for name, tensor in self.named_tensors().items()}

    def load_weights(self, weights: dict[str, Tensor]) -> None:
        own = self.named_tensors()
        shapes = [{(name, t.shape) for name, t in each.items()} for each in (own, weights)]
        if unlike := shapes[0] ^ shapes[1]:
            raise ValueError(f"the weights do not fit the network at {min(unlike)[0]}")
        for name, tensor in own.items():
            tensor.data.copy_(weights[name])

    def named_tensors(self) -> dict[str, Tensor]:
        return {**dict(self.named_parameters()), **dict(self.named_buffers())}


def _padding_mask(tokens: Tensor, padded: bool) -> Tensor | None:
    return (tokens != PAD)[:, None, None, :] if padded else None


def pad(sequences: Sequence[list[int]]) -> Tensor:
    length = max(map(len, sequences))
    return torch.tensor([sequence + [PAD] * (length - len(sequence)) for sequence in sequences])
