"""The losses of a batch's tasks."""

from torch import Tensor

from ncls_cli.model.kernels import NO_DROPOUT, Dropout
from ncls_cli.model.transformer import Transformer
from ncls_cli.training.batches import Batch


def task_losses(
    network: Transformer, batch: Batch, smoothing: float, dropout: Dropout = NO_DROPOUT
) -> dict[str, tuple[Tensor, Tensor]]:
    """The smoothed and the plain loss of each task, from one pass of the encoder."""
    encoded = network.encoder(batch.source, dropout)
    losses = {}
    for name, target in batch.targets.items():
        decoder = network.decoder(target.decoder)
        states = decoder(target.inputs, encoded, dropout)
        source = decoder.head.read(encoded.tokens, encoded.states)
        losses[name] = decoder.head.loss(
            states, source, target.places, target.labels, smoothing, target.sample
        )
    return losses
