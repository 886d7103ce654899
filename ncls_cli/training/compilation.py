"""torch.compile for training on a GPU.

Each layer is compiled alone and for any shape. The layers of a stack then share one program, so
compiling takes no longer for a deep network than for a shallow one.
"""

from contextlib import AbstractContextManager, nullcontext

import torch

from ncls_cli.model.transformer import DecoderLayer, EncoderLayer, Transformer


def compile_layers(network: Transformer) -> None:
    from torch.fx.experimental import _config

    _config.use_duck_shape = False  # else two sizes that were equal at first must stay so
    for module in network.modules():
        if isinstance(module, EncoderLayer | DecoderLayer):
            module.compile(dynamic=True)


def uncompiled(was_compiled: bool) -> AbstractContextManager[object]:
    """For validation, whose searches would each be compiled anew."""
    return torch.compiler.set_stance("force_eager") if was_compiled else nullcontext()
