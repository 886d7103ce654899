"""Adam, Muon, and the learning-rate schedules."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from ncls_cli.model.transformer import Transformer
from ncls_cli.training.settings import Settings
from ncls_cli.workers import Workers

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al. 2024
_NEWTON_SCHULZ_STEPS = 4
_MAX_WARMUP_SHARE = 0.1


def orthogonalize(matrix: Tensor) -> Tensor:
    """The same singular vectors, with all but the smallest singular values brought near 1.

    It takes one matrix, or a stack of them.
    """
    rows, columns = matrix.shape[-2:]
    if rows > columns:
        return orthogonalize(matrix.mT).mT
    a, b, c = _NEWTON_SCHULZ
    add_product = torch.addmm if matrix.ndim == 2 else torch.baddbmm
    gram = matrix @ matrix.mT
    # This bound on the largest singular value is tighter than the Frobenius norm.
    bound = gram.norm(dim=(-2, -1), keepdim=True, dtype=torch.float32).clamp(min=1e-30)
    matrix, gram = (matrix * bound.rsqrt()).to(matrix.dtype), (gram / bound).to(matrix.dtype)
    # A step multiplies the matrix by a polynomial of its Gram matrix. A wide matrix is cheaper to
    # multiply once by their product, but in bf16 the errors of that would grow.
    deferred = matrix.dtype == torch.float32 and columns >= 2 * rows
    product = None if deferred else matrix
    for steps_left in reversed(range(_NEWTON_SCHULZ_STEPS)):
        factor = add_product(gram, gram, gram, beta=b, alpha=c)
        factor.diagonal(dim1=-2, dim2=-1).add_(a)
        product = factor if product is None else factor @ product
        if steps_left:
            gram = factor @ gram @ factor if deferred else product @ product.mT
    assert product is not None
    return product @ matrix if deferred else product


class Muon(torch.optim.Optimizer):
    """Orthogonalized Nesterov momentum, scaled to share a learning rate with AdamW.

    torch's own always multiplies in bf16, which a processor without it must slowly emulate.
    """

    def __init__(
        self, matrices: Iterable[Tensor], settings: Settings, dtype: torch.dtype, workers: Workers
    ) -> None:
        super().__init__(matrices, {"lr": settings.learning_rate})
        self._momentum, self._decay = settings.muon_momentum, settings.weight_decay
        self._dtype = dtype
        self._workers = workers

    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        matrices = [matrix for matrix in group["params"] if matrix.grad is not None]
        for matrix in matrices:
            if matrix not in self.state:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        if all(matrix.is_cpu for matrix in matrices):
            list(self._workers.map(partial(self._move, group["lr"]), matrices))
            return
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        for alike in by_shape.values():
            self._move_together(group["lr"], alike)

    @torch.no_grad()
    def _move(self, rate: float, matrix: Tensor) -> None:
        assert matrix.grad is not None
        momentum = self.state[matrix]["momentum"].lerp_(matrix.grad, 1 - self._momentum)
        update = orthogonalize(matrix.grad.lerp_(momentum, self._momentum).to(self._dtype))
        matrix.mul_(1 - rate * self._decay)
        matrix.add_(update, alpha=-rate * 0.2 * math.sqrt(max(matrix.shape)))

    @torch.no_grad()
    def _move_together(self, rate: float, matrices: list[Tensor]) -> None:
        """As `_move`, for matrices of one shape. A GPU would wait for so many small launches."""
        gradients = [matrix.grad for matrix in matrices if matrix.grad is not None]
        momenta = [self.state[matrix]["momentum"] for matrix in matrices]
        torch._foreach_lerp_(momenta, gradients, 1 - self._momentum)
        torch._foreach_lerp_(gradients, momenta, self._momentum)
        updates = orthogonalize(torch.stack(gradients).to(self._dtype)).float().contiguous()
        torch._foreach_mul_(matrices, 1 - rate * self._decay)
        step = rate * 0.2 * math.sqrt(max(matrices[0].shape))
        torch._foreach_add_(matrices, updates.unbind(), alpha=-step)


class Optimizers:
    """The optimizers of a run, as one. A parameter with no gradient is left exactly as it is."""

    def __init__(
        self, network: Transformer, settings: Settings, dtype: torch.dtype, workers: Workers
    ) -> None:
        modules = list(network.modules())
        matrices = [module.weight for module in modules if isinstance(module, nn.Linear)]
        tables = [module.weight for module in modules if isinstance(module, nn.Embedding)]
        vectors = [parameter for parameter in network.parameters() if parameter.ndim == 1]
        factor = settings.embedding_rate_factor  # AdamW's decay grows with the rate, so undo that
        # Decay would erase all that an encoder knew of the tokens which training seldom shows.
        decay = 0.0 if network.config.pretrained_embeddings else settings.weight_decay / factor
        if orphans := set(network.parameters()) - {*matrices, *tables, *vectors}:
            names = [name for name, each in network.named_parameters() if each in orphans]
            raise ValueError(f"no optimizer would train {', '.join(names)}")
        groups: list[dict[str, Any]] = [
            {"params": tables, "factor": factor, "weight_decay": decay},
            {"params": vectors, "weight_decay": 0.0},
        ]
        self._all: list[torch.optim.Optimizer] = []
        if settings.optimizer == "muon":
            self._all.append(Muon(matrices, settings, dtype, workers))
        else:
            groups.append({"params": matrices})
        adam = torch.optim.AdamW(
            groups,
            betas=(settings.adam_beta1, settings.adam_beta2),
            eps=settings.adam_epsilon,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self._all.append(adam)

    def step(self, rate: float) -> None:
        for optimizer in self._all:
            for group in optimizer.param_groups:
                group["lr"] = rate * group.get("factor", 1.0)
            optimizer.step()

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{index}.{parameter}.{key}": tensor
            for index, optimizer in enumerate(self._all)
            for parameter, state in optimizer.state_dict()["state"].items()
            for key, tensor in state.items()
        }

    def load_tensors(self, tensors: dict[str, Tensor]) -> None:
        saved = [{**optimizer.state_dict(), "state": {}} for optimizer in self._all]
        for name, tensor in tensors.items():
            index, parameter, key = name.split(".")
            saved[int(index)]["state"].setdefault(int(parameter), {})[key] = tensor
        for optimizer, state in zip(self._all, saved, strict=True):
            optimizer.load_state_dict(state)


def learning_rate(settings: Settings, step: int, progress: float) -> float:
    """The rate of update number `step` (from 1), once `progress` of the budget has been used."""
    warmth = step / max(settings.warmup_steps, 1)
    if settings.schedule == "trapezoid" or settings.minutes:
        warmth = max(warmth, progress / _MAX_WARMUP_SHARE)  # a short run is not all warm-up
    if settings.schedule == "noam":
        return settings.learning_rate * min(warmth, warmth**-0.5)
    coolness = (1 - progress) / settings.cooldown if settings.cooldown else 1.0
    return settings.learning_rate * max(0.0, min(warmth, 1.0, coolness))
